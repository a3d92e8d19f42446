//! The document that `list`, `lint` and `plan` share.

use std::sync::Arc;

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_core::{Problem, Skill, Suite, SuiteKind};

use crate::output::SCHEMA;

/// The `--json` document of `list` and `lint`, and the start of that of `plan`.
#[derive(Serialize)]
pub struct Listing<'a> {
    schema: u32,
    skills: Vec<ListedSkill<'a>>,
    cases: Vec<ListedCase<'a>>,
    pub problems: Vec<Problem>,
}

#[derive(Serialize)]
struct ListedSkill<'a> {
    name: &'a str,
    description: &'a str,
}

#[derive(Serialize)]
struct ListedCase<'a> {
    id: &'a str,
    suite: &'a str,
    kind: SuiteKind,
    prompt: &'a str,
    should_trigger: Option<bool>,
    checks: usize,
}

impl<'a> Listing<'a> {
    pub fn new(skills: &'a [Arc<Skill>], suites: &'a [Suite], problems: Vec<Problem>) -> Self {
        let cases = suites.iter().flat_map(|suite| {
            suite.cases.iter().map(move |case| ListedCase {
                id: &case.id,
                suite: &suite.id,
                kind: suite.kind,
                prompt: &case.prompt,
                should_trigger: case.should_trigger(),
                checks: case.checks.len(),
            })
        });
        let skills = skills.iter().map(|skill| ListedSkill {
            name: &skill.name,
            description: &skill.description,
        });
        Self {
            schema: SCHEMA,
            skills: skills.collect(),
            cases: cases.collect(),
            problems,
        }
    }

    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }

    /// Counts the skills and cases, as in `1 skill, 24 cases`.
    pub fn totals(&self) -> String {
        format!(
            "{}, {}",
            count(self.skills.len(), "skill"),
            count(self.cases.len(), "case")
        )
    }
}
