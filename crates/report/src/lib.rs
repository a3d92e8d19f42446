//! Views of a run's summary. They compute no figure of their own, and users' and agents' text stays
//! text.

mod audit_export;
mod csv;
pub mod html;
mod json;
mod junit;
mod markdown;
mod skill_creator;
mod terminal;
pub mod words;

pub use audit_export::AuditDocument;
pub use csv::csv;
pub use json::SummaryDocument;
pub use junit::{junit, junit_of_problems};
pub use markdown::{MarkdownPage, audit_markdown, coverage_markdown, markdown};
pub use skill_creator::{
    IterationError, SkillCreatorExport, WrittenIteration, skill_creator_files,
    write_skill_creator_iteration,
};
pub use terminal::{
    Style, audit, coverage, floors, grouped_problems, plan, problems, request_to_label,
    run_comparison, terminal, usage, usage_counts,
};
pub use words::comparison::detectable;
pub use words::routing::crowding;
pub use words::{neutralise, number};
