//! Puts drafts through the readers and lint, as if they were saved.

use std::io;
use std::path::Path;

use serde_json::{Map, Value};
use skilltrial_agents::supervisor::Scratch;
use skilltrial_agents::{Host, files};
use skilltrial_core::{Code, Problem, Severity, Skill, Source, Suite};
use skilltrial_formats::Project;

use crate::Proposal;
use crate::desk::AuthorSession;
use crate::outcome::Stop;

/// Notes that a person may overlook in their own tests, and that a draft can do without.
const ALSO_REFUSED: [Code; 3] = [Code::SimilarRequest, Code::NamesSkill, Code::TrivialRequest];
/// These are about a suite, though lint may point at one of its cases.
const ABOUT_THE_WHOLE: [Code; 6] = [
    Code::FarNegatives,
    Code::NoNegatives,
    Code::NoPositives,
    Code::KeywordsPass,
    Code::FewCases,
    Code::CannotFire,
];

pub struct Draft {
    /// An object with the case's keys other than its checks.
    pub fields: Value,
    pub checks: Vec<Map<String, Value>>,
}

pub struct Fault {
    /// The positions of the draft and, if one is to blame, of its check.
    pub draft: usize,
    pub check: Option<usize>,
    pub message: String,
}

/// What lint would say of the drafts if they followed the skill's own tests.
pub fn faults(desk: &AuthorSession<'_>, drafts: &[Draft]) -> Vec<Fault> {
    // Each case and each check gets a line of its own, so that a finding's line tells whose it is.
    let (mut text, mut owners) = ("[".to_owned(), Vec::new());
    for (position, Draft { fields, checks }) in drafts.iter().enumerate() {
        let fields = fields.to_string();
        let open = fields.strip_suffix('}').unwrap_or(&fields);
        text += &format!(
            "{}\n{open}, \"assertions\": [",
            if position > 0 { "," } else { "" }
        );
        owners.push((position, None));
        for (number, check) in checks.iter().enumerate() {
            text += &format!(
                "{}\n{}",
                if number > 0 { "," } else { "" },
                Value::from(check.clone())
            );
            owners.push((position, Some(number)));
        }
        text += "]}";
    }
    let existing = desk
        .project
        .suites
        .iter()
        .filter(|suite| desk.is_about_the_skill(suite))
        .cloned()
        .collect();
    let found = lint(
        desk.studio.host,
        &desk.skill,
        Path::new("drafts.json"),
        &(text + "]"),
        existing,
    );
    let is_refused = |problem: &&Problem| {
        (problem.severity != Severity::Note || ALSO_REFUSED.contains(&problem.code))
            && !ABOUT_THE_WHOLE.contains(&problem.code)
    };
    let fault = |problem: &Problem| {
        let &(draft, check) = owners.get((problem.line? as usize).checked_sub(2)?)?;
        Some(Fault {
            draft,
            check,
            message: problem.message.clone(),
        })
    };
    found.iter().filter(is_refused).filter_map(fault).collect()
}

/// What the readers and lint have against the test files of a proposal, as after a person has edited them.
pub fn faults_in_tests(proposal: &Proposal, host: &Host) -> Vec<Problem> {
    let of_file = |change: &crate::FileChange| {
        lint(
            host,
            &proposal.skill,
            &change.file,
            change.after.as_deref().unwrap_or_default(),
            Vec::new(),
        )
    };
    let mut problems = Vec::from_iter(proposal.changes.iter().flat_map(of_file));
    // The copy that was read lies apart from the inputs that it names.
    problems.retain(|problem| ![Code::MissingFile, Code::PathEscapes].contains(&problem.code));
    problems
}

/// The last guard before a proposal is offered: its files must load.
pub fn report_on_the_whole(desk: &AuthorSession<'_>, proposal: &Proposal) -> Result<(), Stop> {
    let mut before = proposal.clone();
    before.changes.retain(|change| change.before.is_some());
    before
        .changes
        .iter_mut()
        .for_each(|change| change.after = change.before.clone());
    let known = faults_in_tests(&before, desk.studio.host);
    for problem in faults_in_tests(proposal, desk.studio.host) {
        if problem.is_error() && !known.iter().any(|old| old.code == problem.code) {
            return Err(Stop::Unusable(format!(
                "the drafts would not load: {}",
                problem.message
            )));
        } else if ABOUT_THE_WHOLE.contains(&problem.code) && problem.code != Code::FewCases {
            desk.report(problem);
        }
    }
    Ok(())
}

/// The problems of one file that holds `text`, read after the suites in `existing`.
fn lint(host: &Host, skill: &Skill, file: &Path, text: &str, existing: Vec<Suite>) -> Vec<Problem> {
    let read = || {
        let scratch = Scratch::new(host)?;
        let (home, name) = (
            scratch.path().canonicalize()?,
            Path::new("evals").join(file.file_name().unwrap_or_default()),
        );
        files::write_into(&home, &name, text)?;
        let copy = home.join(name);
        let mut read = skilltrial_formats::read(&skilltrial_formats::Request {
            paths: vec![copy.to_string_lossy().into_owned()],
            skill: Some(skill.dir.clone()),
            cwd: home,
            ..Default::default()
        });
        let suites = existing.into_iter().chain(read.suites).collect();
        let project = Project {
            skills: Vec::new(),
            suites,
            config: read.config,
            problems: Vec::new(),
        };
        read.problems.extend(skilltrial_lint::lint(&project));
        read.problems
            .retain(|problem| problem.file.as_ref() == Some(&copy));
        io::Result::Ok(read.problems)
    };
    let problems = read().unwrap_or_else(|error| {
        vec![Problem::error(Code::NoTempDir, error.to_string()).at(&Source::file(file))]
    });
    problems
        .into_iter()
        .map(|problem| Problem {
            file: Some(file.to_owned()),
            ..problem
        })
        .collect()
}
