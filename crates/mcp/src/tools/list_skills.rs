//! `list_skills`: the skills and sub-agents of the project.

use schemars::JsonSchema;
use serde::Deserialize;
use skilltrial_core::text::count;
use skilltrial_core::{Code, Problem, Skill, Suite, TestCounts};
use skilltrial_project::{Environment, Project, Target};

use super::text::{self, FULL_PAGE_BYTES, brief};
use super::{Arguments, CallContext, ToolResult};

const ERRORS_SHOWN: usize = 3;
const OUTSIDE_FILES_SHOWN: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListSkills {
    /// A folder to look in instead of the project
    path: Option<String>,
    /// Where to go on, when a reply was cut
    #[serde(default)]
    offset: usize,
}

impl Arguments for ListSkills {
    const DESCRIPTION: &str =
        "Lists the project's skills with their descriptions and how many tests each has.";
    const EXAMPLE: &str = "{}";

    fn carry_out(self, call: &CallContext) -> ToolResult {
        let environment = call.environment();
        let path = self.path.as_deref().unwrap_or(".");
        let project = Project::open(&Target::path(path), environment);
        let mut errors = project.errors().cloned();
        if project.skills().is_empty() {
            let reason = errors.next();
            return Err(reason.unwrap_or_else(|| no_skill(path, environment)).into());
        }
        let mut entries = Vec::new();
        for (skill, suites) in project.skills_with_suites() {
            entries.push(entry(skill, &suites, environment));
        }
        let errors: Vec<Problem> = errors.take(ERRORS_SHOWN).collect();
        Ok(format!(
            "{}\n{}{}",
            count(entries.len(), "skill"),
            text::page(&entries, self.offset, FULL_PAGE_BYTES, "skills"),
            text::problems(&errors, environment)
        ))
    }
}

fn entry(skill: &Skill, suites: &[&Suite], environment: &Environment) -> String {
    let mut entry = format!(
        "- {}, {}: {}",
        text::skill_heading(skill, environment),
        TestCounts::of(suites.iter().copied()),
        brief(&skill.description, 1024)
    );
    // The skill's name alone does not find every test file that lies far from it.
    let files = suites.iter().map(|suite| &suite.source.file);
    let outside = files.filter(|file| !file.starts_with(&skill.dir));
    for file in outside.take(OUTSIDE_FILES_SHOWN) {
        entry += &format!("\n  tests in {}", environment.display_path(file));
    }
    entry
}

fn no_skill(path: &str, environment: &Environment) -> Problem {
    let folder = environment.cwd.join(path);
    let message = format!("there is no skill under {}", folder.display());
    Problem::error(Code::NoSkill, message)
        .remedy("pass the `path` of a folder with skills, or ask the user where theirs are")
}
