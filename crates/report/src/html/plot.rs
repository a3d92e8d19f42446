//! Draws an estimate with its interval on a line. The pages always give the figures beside it.

use maud::{Markup, html};
use skilltrial_summary::IntervalEstimate;

/// A plot from 0 to 100%, with a tick at the floor.
pub fn rate(estimate: &IntervalEstimate, floor: Option<f64>) -> Markup {
    line(estimate, floor, |share| share)
}

/// A plot from −100 to +100 points, with a tick at no change.
pub fn change(estimate: &IntervalEstimate) -> Markup {
    line(estimate, Some(0.0), |change| (change + 1.0) / 2.0)
}

/// `scale` maps a value to its place on the line, from 0 to 1.
fn line(estimate: &IntervalEstimate, tick: Option<f64>, scale: fn(f64) -> f64) -> Markup {
    let x = |value: f64| format!("{:.1}%", scale(value).clamp(0.0, 1.0) * 100.0);
    html! {
        svg.plot height="16" aria-hidden="true" {
            line.track x1="0" x2="100%" y1="8" y2="8" {}
            @if let Some((low, high)) = estimate.low.zip(estimate.high) {
                line.range x1=(x(low)) x2=(x(high)) y1="8" y2="8" {}
            }
            @if let Some(tick) = tick { line.tick x1=(x(tick)) x2=(x(tick)) y1="0" y2="16" {} }
            @if let Some(value) = estimate.value { circle cx=(x(value)) cy="8" r="4" {} }
        }
    }
}

/// Several rates side by side, each with its interval, on a scale from 0 to 100%.
pub fn trend(rates: &[IntervalEstimate]) -> Markup {
    let x = |position: usize| {
        format!(
            "{:.1}%",
            (position as f64 + 1.0) / (rates.len() as f64 + 0.5) * 100.0
        )
    };
    let y = |rate: f64| format!("{:.1}%", (1.0 - rate) * 100.0);
    html! {
        svg.plot.trend height="110" aria-hidden="true" {
            @for level in [0.0, 0.5, 1.0] {
                line.track x1="38" x2="100%" y1=(y(level)) y2=(y(level)) {}
                text x="0" y=(y(level)) dy="4" { (level * 100.0) "%" }
            }
            @for (position, rate) in rates.iter().enumerate() {
                @if let Some((low, high)) = rate.low.zip(rate.high) {
                    line.range x1=(x(position)) x2=(x(position)) y1=(y(low)) y2=(y(high)) {}
                }
                @if let Some(value) = rate.value { circle cx=(x(position)) cy=(y(value)) r="4" {} }
            }
        }
    }
}

/// The labels for the left end, the middle and the right end of a column of plots.
pub fn axis(labels: [&str; 3]) -> Markup {
    html! { div.axis aria-hidden="true" { @for label in labels { span { (label) } } } }
}
