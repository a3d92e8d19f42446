//! The rules for skills.

mod agents;
mod audience;
mod fields;
mod file;
mod keys;
mod links;
mod mend;
mod references;
mod syntax;
mod template;

use skilltrial_core::{Code, Form};
use skilltrial_formats::{Frontmatter, ReadResult};

use crate::findings::Findings;
use audience::Audience;
use file::SkillFile;

/// The length of `SKILL.md` that the specification advises staying within.
const MAX_LINES: usize = 500;

pub fn lint(project: &ReadResult, findings: &mut Findings) {
    let mut real_skills = Vec::new();
    // These are the rules of `SKILL.md`, which do not bind a sub-agent.
    for skill in project.skills.iter().filter(|it| it.form == Form::Skill) {
        let file = SkillFile {
            skill,
            front: Frontmatter::parse(&skill.text),
            audience: Audience::of(skill, &project.config),
        };
        if template::is_template(&file) || template::is_fragment(&file, &project.skills) {
            let mut own = Findings::default();
            lint_file(&file, &mut own);
            findings.extend_as_notes(own);
        } else {
            lint_file(&file, findings);
            real_skills.push(&**skill);
        }
    }
    agents::lint_neighbours(&real_skills, findings);
}

fn lint_file(file: &SkillFile<'_>, findings: &mut Findings) {
    // If no field can be read, that is one fault, and the fields are not checked one by one.
    if syntax::lint(file, findings) == syntax::FieldsState::Read {
        fields::lint(file, findings);
        keys::lint(file, findings);
        agents::lint(file, findings);
    }
    body(file, findings);
    links::lint(file, findings);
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
