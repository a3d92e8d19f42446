//! What waza and Vally have in common. Both were written for Copilot, and give each case typed
//! graders and settings of its own.

mod graders;
mod settings;
mod stray_keys;
mod suites;
pub mod tools;

pub use graders::{
    any_case, exists, has_reply, literal, read_typed, reply_matches, rubric, strict_check,
};
pub use settings::{drop_repeated_notes, report_agent, report_judge_model, servers};
pub use stray_keys::report_stray_keys;
pub use suites::{CaseSetup, NamedSkill, PendingCase, SuiteOutline, every_trial_passes};
