//! `list`: the skills and cases that were found, also when some could not be read.

use std::path::Path;

use serde::Serialize;
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Problem, Skill, Suite, SuiteKind};
use skilltrial_engine::select;
use skilltrial_report::{Style, neutralise};

use super::Outcome;
use crate::cli::{Filters, Target};
use crate::output::{Exit, SCHEMA};
use crate::session::Session;

/// Of each suite, unless `--verbose`.
const CASES_SHOWN: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub filters: Filters,
}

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
    pub fn new(
        skills: &'a [std::sync::Arc<Skill>],
        suites: &'a [Suite],
        problems: Vec<Problem>,
    ) -> Self {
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

    /// Such as `1 skill, 24 cases`.
    pub fn totals(&self) -> String {
        format!(
            "{}, {}",
            count(self.skills.len(), "skill"),
            count(self.cases.len(), "case")
        )
    }
}

pub(super) fn list(args: Args, session: &Session) -> Outcome {
    let selection = select(
        args.target.request(args.filters.into(), &session.cwd),
        &session.host,
    );
    let listing = Listing::new(
        &selection.skills,
        &selection.suites,
        session.tidy(selection.problems.clone()),
    );
    session.output.show(&listing, |style| {
        let suites: String = selection
            .suites
            .iter()
            .map(|suite| describe(suite, &session.cwd, style))
            .collect();
        format!(
            "{suites}{}{}\n",
            skilltrial_report::problems(&listing.problems, style),
            listing.totals()
        )
    });
    Ok(if listing.has_errors() {
        Exit::INVALID
    } else {
        Exit::OK
    })
}

fn describe(suite: &Suite, cwd: &Path, style: &Style) -> String {
    let clean = |text: &str, limit: usize| shorten(&neutralise(&one_line(text)), limit);
    let file = suite
        .source
        .file
        .strip_prefix(cwd)
        .unwrap_or(&suite.source.file)
        .to_string_lossy();
    let kind = if suite.kind == SuiteKind::Trigger {
        "trigger case"
    } else {
        "task case"
    };
    let title = console::style(clean(&suite.id, 80))
        .bold()
        .force_styling(style.colour);
    let mut text = format!(
        "{title}   {}   {}\n",
        count(suite.cases.len(), kind),
        clean(&file, 200)
    );
    let shown = suite.cases.iter().take(if style.verbose {
        usize::MAX
    } else {
        CASES_SHOWN
    });
    let id_width = shown
        .clone()
        .map(|case| case.id.chars().count())
        .max()
        .unwrap_or(0)
        .min(28);
    for case in shown.clone() {
        let label = match (suite.kind, case.should_trigger()) {
            (SuiteKind::Trigger, Some(true)) => "fires".to_owned(),
            (SuiteKind::Trigger, _) => "quiet".to_owned(),
            (SuiteKind::Task, _) => count(case.checks.len(), "check"),
        };
        let room = if style.verbose {
            usize::MAX
        } else {
            style.width.saturating_sub(id_width + 16).max(20)
        };
        text += &format!(
            "  {:id_width$}  {label:9}  {}\n",
            clean(&case.id, 28),
            clean(&case.prompt, room)
        );
    }
    if shown.len() < suite.cases.len() {
        text += &format!(
            "  … and {} more; --verbose shows all\n",
            suite.cases.len() - shown.len()
        );
    }
    text + "\n"
}
