//! The rules for skills.

mod agents;
mod fields;
mod file;
mod links;
mod mend;
mod syntax;

use std::sync::Arc;

use skilltrial_core::{Code, Form, Skill};
use skilltrial_formats::Frontmatter;

use crate::findings::Findings;
use file::SkillFile;

/// The length of `SKILL.md` that the specification advises staying within.
const MAX_LINES: usize = 500;

pub fn lint(skills: &[Arc<Skill>], findings: &mut Findings) {
    // These are the rules of `SKILL.md`, which do not bind a sub-agent.
    let skills = &Vec::from_iter(skills.iter().filter(|it| it.form == Form::Skill).cloned());
    for skill in skills {
        let file = SkillFile {
            skill,
            front: Frontmatter::parse(&skill.text),
        };
        // If no field can be read, that is one fault, and the fields are not checked one by one.
        if syntax::lint(&file, findings) == syntax::FieldsState::Read {
            fields::lint(&file, findings);
            agents::lint(&file, findings);
        }
        body(&file, findings);
        links::lint(&file, findings);
    }
    agents::lint_neighbours(skills, findings);
}

fn body(file: &SkillFile<'_>, findings: &mut Findings) {
    let lines = file.skill.text.lines().count();
    if file.front.body.trim().is_empty() {
        findings.add(
            Code::EmptyBody,
            &file.line(1),
            "the skill has no instructions, so loading it tells the agent nothing",
            "Write them below the frontmatter.",
        );
    } else if lines > MAX_LINES {
        findings.add(
            Code::LongBody,
            &file.line(file.front.body_line),
            format!(
                "the file has {lines} lines, all paid for at each use; the specification advises {MAX_LINES}"
            ),
            "Move detail into files under references/ and link to them.",
        );
    }
}
