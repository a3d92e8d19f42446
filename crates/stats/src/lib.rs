//! Metrics, intervals, tests and the verdict rule. `docs/statistics.md` gives the reasons for each
//! method.
//!
//! A [`Series`] of numbers or a [`Confusion`] of labels yields a [`Figure`] for each metric, whose
//! [`Figure::against`] is the verdict rule. Two arms that share cases are compared as [`Paired`].

mod confusion;
mod figure;
pub mod interval;
mod paired;
mod permutation;
pub mod power;
mod repeats;
pub mod sample;
mod sequential_bound;
mod series;

pub use confusion::{Confusion, ObservedLabel};
pub use figure::{Decision, Figure, Range, meets};
pub use paired::{Paired, Tails, holm};
pub use repeats::{pass_at_k, pass_hat_k};
pub use sequential_bound::{Prior, SequentialBound};
pub use series::{Observation, Series, mean, sample_sd};

/// The chance of a false verdict that every test and interval allows.
pub const RISK: f64 = 0.05;
