//! What the user's own conversations say of a project's skills.
//!
//! `agents::logs` reads the conversations. `requests` joins them into one list in which each real
//! request stands once, and `signals` says what each request means for each skill. A log is never a
//! label: a [`RealRequest`] becomes a test only through [`TestAdder`], when a person has labelled it.

mod add;
mod mask;
mod read;
mod requests;
mod signals;
mod wording;

pub use add::{Added, TestAdder};
pub use read::{UsageOptions, read};
pub use signals::{RealRequest, Signal, SkillUse, Usage, WhyNot};
