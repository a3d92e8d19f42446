//! What the reader of a criterion knows of its task.

use std::sync::Arc;

use skilltrial_core::Skill;

use super::reference::TaskReference;

pub struct CriterionContext<'a> {
    /// The installed skills, if they are known.
    pub skills: Option<&'a [Arc<Skill>]>,
    pub reference: &'a TaskReference,
    pub judge_model: Option<String>,
    pub has_agent: bool,
}
