//! Numbers as people read them. Rounding never turns "nearly" into "always" or "never".

use skilltrial_core::{Cost, Spend};
use skilltrial_summary::{BenchmarkChange, Interval, IntervalEstimate, Spread, UsdRange};

pub const UNDEFINED: &str = "n/a";

/// A share in percentage points, with the fewest decimals that tell it from each of `landmarks`.
fn points_apart_from(share: f64, landmarks: &[f64]) -> String {
    let round = |share: f64, decimals: usize| format!("{:.decimals$}", share * 100.0);
    let is_clear = |decimals: &usize| {
        let confusable = |&mark: &f64| {
            (share - mark).abs() > 1e-9 && round(share, *decimals) == round(mark, *decimals)
        };
        !landmarks.iter().any(confusable)
    };
    round(share, (0..6).find(is_clear).unwrap_or(6))
}

pub fn percent(share: f64) -> String {
    percent_beside(share, 0.0)
}

/// A share that cannot be mistaken for the floor beside it.
pub fn percent_beside(share: f64, floor: f64) -> String {
    format!("{}%", points_apart_from(share, &[0.0, 1.0, floor]))
}

/// A share as a percentage, with the decimals that its author gave it.
pub fn exact_percent(share: f64) -> String {
    format!("{}%", (share * 1e6).round() / 1e4)
}

pub fn percent_if_any(share: Option<f64>) -> String {
    share.map_or(UNDEFINED.to_owned(), percent)
}

pub fn decimal(value: Option<f64>) -> String {
    value.map_or(UNDEFINED.to_owned(), |value| format!("{value:.2}"))
}

/// `(35–93)`, or nothing.
pub fn interval(estimate: &IntervalEstimate) -> String {
    let ends = estimate.low.zip(estimate.high);
    ends.map(|(low, high)| format!("({:.0}–{:.0})", low * 100.0, high * 100.0))
        .unwrap_or_default()
}

/// `70% (35–93)`.
pub fn rate(estimate: &IntervalEstimate) -> String {
    format!("{} {}", percent_if_any(estimate.value), interval(estimate))
        .trim_end()
        .to_owned()
}

/// `+47`, `−3` or `0`, in percentage points.
pub fn signed_points(share: f64) -> String {
    signed(share, points_apart_from(share.abs(), &[0.0]))
}

fn signed(value: f64, size: String) -> String {
    if value.abs() < 1e-9 {
        size
    } else if value > 0.0 {
        format!("+{size}")
    } else {
        format!("−{size}")
    }
}

/// `(+12 to +70)`.
pub fn signed_interval(Interval { low, high }: Interval) -> String {
    format!("({} to {})", signed_points(low), signed_points(high))
}

/// `+47 points (+12 to +70)`.
pub fn delta(delta: &IntervalEstimate) -> String {
    match *delta {
        IntervalEstimate {
            value: Some(value),
            low: Some(low),
            high: Some(high),
        } => {
            format!(
                "{} points {}",
                signed_points(value),
                signed_interval(Interval { low, high })
            )
        }
        _ => UNDEFINED.to_owned(),
    }
}

/// `+81%`, or nothing.
pub fn relative(change: &BenchmarkChange) -> String {
    let shown = |share: f64| {
        signed(
            (share * 100.0).round(),
            format!("{:.0}%", share.abs() * 100.0),
        )
    };
    change.relative().map(shown).unwrap_or_default()
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 {
        "p < 0.001".to_owned()
    } else {
        format!("p = {p:.3}")
    }
}

pub fn tokens(count: f64) -> String {
    match count {
        ..999.5 => format!("{count:.0}"),
        ..9950.0 => format!("{:.1}k", count / 1e3),
        ..999_500.0 => format!("{:.0}k", count / 1e3),
        _ => format!("{:.1}M", count / 1e6),
    }
}

pub fn seconds(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        ..10 => format!("{seconds:.1}s"),
        10..60 => format!("{whole}s"),
        60..3600 => format!("{}m {}s", whole / 60, whole % 60),
        _ => format!("{}h {}m", whole / 3600, whole % 3600 / 60),
    }
}

pub fn dollars(usd: f64) -> String {
    match usd {
        _ if usd <= 0.0 => "$0".to_owned(),
        ..0.0001 => "<$0.0001".to_owned(),
        ..0.01 => format!("${usd:.4}"),
        ..0.1 => format!("${usd:.3}"),
        _ => format!("${usd:.2}"),
    }
}

/// `$1.20 ($0.40 to $5.10)`.
pub fn dollar_range(usd: UsdRange) -> String {
    format!(
        "{} ({} to {})",
        dollars(usd.likely),
        dollars(usd.low),
        dollars(usd.high)
    )
}

pub fn cost(spend: Spend) -> String {
    match (spend.cost, spend.estimated_usd) {
        (Cost::Exact(usd), _) => dollars(usd),
        (_, Some(usd)) if spend.tokens_complete => format!("{} (estimated)", dollars(usd)),
        (_, Some(usd)) => format!("at least {} (estimated)", dollars(usd)),
        (Cost::AtLeast(usd), None) => format!("at least {}", dollars(usd)),
        (Cost::Unknown, None) => "cost unknown".to_owned(),
    }
}

/// How to write an amount of something.
pub type Unit = fn(f64) -> String;

/// The mean, marked with `≥` if it is a lower bound.
pub fn mean(spread: Option<Spread>, unit: Unit) -> String {
    spread.map_or(UNDEFINED.to_owned(), |spread| {
        format!(
            "{}{}",
            if spread.at_least { "≥" } else { "" },
            unit(spread.mean)
        )
    })
}

pub fn mean_and_sd(spread: Option<Spread>, unit: Unit) -> String {
    let sd = spread
        .and_then(|spread| spread.sd)
        .map(|sd| format!(" ± {}", unit(sd)));
    mean(spread, unit) + &sd.unwrap_or_default()
}
