//! Puts drafts through the readers and lint, as if they were saved.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde_json::{Map, Value};
use skilltrial_agents::Host;
use skilltrial_agents::supervisor::Scratch;
use skilltrial_core::{Code, Problem, Severity, Source, Suite};
use skilltrial_project::{Environment, Project, SkillUnderTest, Target};

use crate::error::AuthorError;
use crate::proposal::Proposal;
use crate::session::AuthorSession;

/// A person may overlook these notes in their own tests, but a draft can do without them.
const REFUSED_NOTES: [Code; 6] = [
    Code::CopiedDescription,
    Code::DuplicateRequest,
    Code::IdlePasses,
    Code::SimilarRequest,
    Code::NamesSkill,
    Code::TrivialRequest,
];
/// These findings are about a whole suite, though lint may point at one of its cases.
const ABOUT_THE_SUITE: [Code; 6] = [
    Code::FarNegatives,
    Code::NoNegatives,
    Code::NoPositives,
    Code::KeywordsPass,
    Code::FewCases,
    Code::CannotFire,
];

/// A drafted case, as it would stand in a test file.
pub struct DraftEntry {
    /// An object with the case's keys other than its checks.
    pub fields: Value,
    pub checks: Vec<Map<String, Value>>,
}

/// Why lint refuses a draft, or one of its checks.
pub struct DraftFault {
    /// The position of the draft.
    pub draft: usize,
    /// The position of its check, if one is to blame.
    pub check: Option<usize>,
    pub message: String,
}

/// What lint would refuse in the drafts, if they followed the skill's own tests.
pub fn lint_drafts(session: &AuthorSession<'_>, drafts: &[DraftEntry]) -> Vec<DraftFault> {
    let file = DraftFile::new(drafts);
    let linter = Linter {
        tested: &session.tested,
        host: session.context.host,
    };
    let existing = session.all_suites().cloned().collect();
    let problems = linter.lint(Path::new("drafts.json"), &file.text, existing);
    problems
        .into_iter()
        .filter(refuses_a_draft)
        .filter_map(|problem| file.blame(problem))
        .collect()
}

/// What the readers and lint say of a proposal's test files, as after a person has edited them.
pub fn lint_proposal(proposal: &Proposal, host: &Host) -> Vec<Problem> {
    let linter = Linter {
        tested: &proposal.tested,
        host,
    };
    let mut problems = Vec::new();
    for change in &proposal.changes {
        let text = change.after.as_deref().unwrap_or_default();
        problems.extend(linter.lint_whole_file(&change.file, text));
    }
    problems
}

/// The last guard before drafts are offered: their files must have no new kind of error. Findings
/// about a whole suite are passed on to the user.
pub fn check_proposal(session: &AuthorSession<'_>, proposal: &Proposal) -> Result<(), AuthorError> {
    let host = session.context.host;
    let linter = Linter {
        tested: &session.tested,
        host,
    };
    let mut known = Vec::new();
    for change in &proposal.changes {
        if let Some(text) = &change.before {
            known.extend(linter.lint_whole_file(&change.file, text));
        }
    }
    for problem in lint_proposal(proposal, host) {
        if problem.is_error() && !known.iter().any(|old| old.code == problem.code) {
            let why = format!("the drafts would not load: {}", problem.message);
            return Err(AuthorError::UnusableReply(why));
        }
        if ABOUT_THE_SUITE.contains(&problem.code) && problem.code != Code::FewCases {
            session.report(problem);
        }
    }
    Ok(())
}

fn refuses_a_draft(problem: &Problem) -> bool {
    let is_serious = problem.severity != Severity::Note || REFUSED_NOTES.contains(&problem.code);
    is_serious && !ABOUT_THE_SUITE.contains(&problem.code)
}

/// A test file in which each draft and each check has a line of its own, so that a finding's line
/// tells what it is about.
struct DraftFile {
    text: String,
    /// For each line after the first, the position of its draft and of its check.
    owners: Vec<(usize, Option<usize>)>,
}

impl DraftFile {
    fn new(drafts: &[DraftEntry]) -> Self {
        let mut entries = Vec::new();
        let mut owners = Vec::new();
        for (draft, entry) in drafts.iter().enumerate() {
            owners.push((draft, None));
            let mut checks = Vec::new();
            for (position, check) in entry.checks.iter().enumerate() {
                owners.push((draft, Some(position)));
                checks.push(format!("\n{}", Value::from(check.clone())));
            }
            let fields = entry.fields.to_string();
            let unclosed = fields.strip_suffix('}').unwrap_or(&fields);
            entries.push(format!(
                "\n{unclosed}, \"assertions\": [{}]}}",
                checks.join(",")
            ));
        }
        Self {
            text: format!("[{}]", entries.join(",")),
            owners,
        }
    }

    fn blame(&self, problem: Problem) -> Option<DraftFault> {
        let line = problem.line? as usize;
        let &(draft, check) = self.owners.get(line.checked_sub(2)?)?;
        Some(DraftFault {
            draft,
            check,
            message: problem.message,
        })
    }
}

/// Lints a test file that is not saved, by reading a copy in a scratch folder.
struct Linter<'a> {
    tested: &'a SkillUnderTest,
    host: &'a Host,
}

impl Linter<'_> {
    fn lint_whole_file(&self, file: &Path, text: &str) -> Vec<Problem> {
        let mut problems = self.lint(file, text, Vec::new());
        // The copy lies apart from the input files that it names.
        problems.retain(|problem| !matches!(problem.code, Code::MissingFile | Code::PathEscapes));
        problems
    }

    /// The problems that `file` would have with this text, if it were read after `existing`.
    fn lint(&self, file: &Path, text: &str, existing: Vec<Suite>) -> Vec<Problem> {
        match self.lint_copy(file, text, existing) {
            Ok(mut problems) => {
                for problem in &mut problems {
                    problem.file = Some(file.to_owned());
                }
                problems
            }
            Err(error) => {
                vec![Problem::error(Code::NoTempDir, error.to_string()).at(&Source::file(file))]
            }
        }
    }

    fn lint_copy(&self, file: &Path, text: &str, existing: Vec<Suite>) -> io::Result<Vec<Problem>> {
        let scratch = Scratch::new(self.host)?;
        let folder = scratch.path().canonicalize()?;
        let name = Path::new("evals").join(file.file_name().unwrap_or_default());
        skilltrial_files::write_into(&folder, &name, text)?;
        let copy = folder.join(name);

        let skill = &self.tested.skill;
        let target = Target {
            skill: Some(skill.dir.clone()),
            ..Target::path(&copy)
        };
        let project = Project::open(&target, &Environment::new(&folder, &BTreeMap::new()));
        let mut problems = project.lint_tests_after(existing);
        problems.retain(|problem| problem.file.as_ref() == Some(&copy));
        problems.retain(|problem| !self.tested.silence.hides_about(problem, skill));
        Ok(problems)
    }
}
