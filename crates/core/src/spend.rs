//! Tokens and money. What is not known is never counted as zero.

use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::Price;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Input that was neither read from nor written to the provider's cache.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Usage {
    pub fn total(self) -> u64 {
        [self.input, self.output, self.cache_read, self.cache_write]
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
        }
    }
}

/// In US dollars.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "is", content = "usd")]
pub enum Cost {
    Exact(f64),
    AtLeast(f64),
    Unknown,
}

impl Cost {
    pub fn known(self) -> Option<f64> {
        match self {
            Self::Exact(usd) | Self::AtLeast(usd) => Some(usd),
            Self::Unknown => None,
        }
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if let (Self::Exact(a), Self::Exact(b)) = (self, other) {
            return Self::Exact(a + b);
        }
        let floor = self.known().unwrap_or(0.0) + other.known().unwrap_or(0.0);
        if floor > 0.0 {
            Self::AtLeast(floor)
        } else {
            Self::Unknown
        }
    }
}

/// What some model requests took.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    /// Requests that the model answered.
    pub requests: u64,
    pub tokens: Usage,
    /// False when some tokens went unreported, which makes `tokens` a lower bound.
    pub tokens_complete: bool,
    pub cost: Cost,
    /// The whole cost, with the part that nobody reported priced from its tokens. It is `None` if
    /// the cost is exact, or if that part has no price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimated_usd: Option<f64>,
}

impl Spend {
    /// No request was made.
    pub const NOTHING: Self = Self {
        requests: 0,
        tokens: Usage {
            input: 0,
            output: 0,
            cache_read: 0,
            cache_write: 0,
        },
        tokens_complete: true,
        cost: Cost::Exact(0.0),
        estimated_usd: None,
    };

    /// The exact cost, or else the estimated one.
    pub fn usd(self) -> Option<f64> {
        match self.cost {
            Cost::Exact(usd) => Some(usd),
            _ if self.requests == 0 => Some(self.cost.known().unwrap_or(0.0)),
            _ => self.estimated_usd,
        }
    }

    /// The best figure that there is, which may be only a part of the cost.
    pub fn best_usd(self) -> Option<f64> {
        self.usd().or(self.cost.known())
    }

    pub fn usd_at_least(self) -> f64 {
        self.best_usd().unwrap_or(0.0)
    }

    /// Prices the tokens, unless the cost is exact or no tokens were reported.
    pub fn estimate_cost(&mut self, price: Option<Price>) {
        self.estimated_usd = None;
        if let Some(price) = price
            && !matches!(self.cost, Cost::Exact(_))
            && self.tokens.total() > 0
        {
            let reported = self.cost.known().unwrap_or(0.0);
            self.estimated_usd = Some(price.usd_for(self.tokens).max(reported));
        }
    }
}

impl Add for Spend {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let mut estimated_usd = None;
        if self.estimated_usd.is_some() || other.estimated_usd.is_some() {
            estimated_usd = self.usd().zip(other.usd()).map(|(one, other)| one + other);
        }
        Self {
            estimated_usd,
            requests: self.requests.saturating_add(other.requests),
            tokens: self.tokens + other.tokens,
            tokens_complete: self.tokens_complete && other.tokens_complete,
            cost: self.cost + other.cost,
        }
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(spends: I) -> Self {
        spends.fold(Self::NOTHING, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::Cost::{AtLeast, Exact, Unknown};

    #[test]
    fn an_unknown_part_makes_a_sum_a_lower_bound() {
        assert_eq!(Exact(1.0) + Exact(0.5), Exact(1.5));
        assert_eq!(Exact(1.0) + Unknown, AtLeast(1.0));
        assert_eq!(AtLeast(1.0) + Exact(0.5), AtLeast(1.5));
        assert_eq!(Exact(0.0) + Unknown, Unknown);
    }
}
