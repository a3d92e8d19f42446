//! What draws without replacement show of a whole population, however early the drawing stops.

use statrs::function::factorial::ln_binomial;

/// What a bound expects of its population: some shares of marked members, each with its weight. The
/// rest of the weight is spread evenly over all shares.
pub type Prior = &'static [(f64, f64)];

/// A confidence sequence for how many members of a population are marked: the prior-posterior ratio
/// of Waudby-Smith and Ramdas (2020). Any prior is valid, and a fitting one needs fewer draws.
///
/// The members must be drawn in random order. Then the chance that the bound is ever wrong is at
/// most `risk`. A second bound that counts the unmarked members of the same draws, under the
/// mirrored prior, adds no risk: it gives the other end of the same interval.
#[derive(Clone, Copy, Debug)]
pub struct SequentialBound {
    size: u64,
    risk: f64,
    prior: Prior,
    drawn: u64,
    marked: u64,
    at_least: u64,
}

impl SequentialBound {
    pub fn new(size: usize, risk: f64, prior: Prior) -> Self {
        Self {
            size: size as u64,
            risk,
            prior,
            drawn: 0,
            marked: 0,
            at_least: 0,
        }
    }

    pub fn draw(&mut self, is_marked: bool) {
        self.drawn += 1;
        self.marked += u64::from(is_marked);
        self.at_least = self.at_least.max(self.marked);
        while self.is_too_few(self.at_least) {
            self.at_least += 1;
        }
    }

    /// How many of the whole population are marked, at the least. It never falls.
    pub fn at_least(&self) -> usize {
        self.at_least as usize
    }

    fn is_too_few(&self, total: u64) -> bool {
        let Self {
            size,
            risk,
            drawn,
            marked,
            ..
        } = *self;
        if drawn > size || total * drawn >= marked * size {
            return false;
        }
        let mut under_prior = 0.0;
        let mut even_weight = 1.0;
        for (share, weight) in self.prior {
            under_prior += weight * self.ln_chance((share * size as f64) as u64).exp();
            even_weight -= weight;
        }
        // Under the even part, each of the `drawn + 1` possible counts is as likely as the others.
        under_prior += even_weight / (drawn + 1) as f64;
        self.ln_chance(total) <= (risk * under_prior).ln()
    }

    /// The logarithm of the chance of the count so far, if `total` members are marked.
    fn ln_chance(&self, total: u64) -> f64 {
        ln_binomial(total, self.marked) + ln_binomial(self.size - total, self.drawn - self.marked)
            - ln_binomial(self.size, self.drawn)
    }
}
