//! `list`: the skills and cases that were found, also when some could not be read.

use std::path::Path;

use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Case, Suite, SuiteKind};
use skilltrial_engine::select;
use skilltrial_report::{Style, neutralise};

use super::CommandResult;
use super::listing::Listing;
use crate::cli::{Filters, Target};
use crate::invocation::Invocation;
use crate::output::Exit;

/// Without `--verbose`, this many cases of each suite are shown.
const CASES_SHOWN: usize = 30;
const MAX_ID_WIDTH: usize = 28;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub filters: Filters,
}

pub(super) fn list(args: Args, invocation: &Invocation) -> CommandResult {
    let request = args.target.request(args.filters.into(), &invocation.cwd);
    let selection = select(request, &invocation.host);
    let problems = invocation.tidy(selection.problems.clone());
    let listing = Listing::new(&selection.skills, &selection.suites, problems);
    invocation.output.show(&listing, |style| {
        let mut text = String::new();
        for suite in &selection.suites {
            text += &heading(suite, &invocation.cwd, style);
            text += &case_lines(suite, style);
            text += "\n";
        }
        text += &skilltrial_report::grouped_problems(&listing.problems, style);
        format!("{text}{}\n", listing.totals())
    });
    Ok(Exit::invalid_if_errors(&listing.problems))
}

fn heading(suite: &Suite, cwd: &Path, style: &Style) -> String {
    let title = console::style(printable(&suite.id, 80))
        .bold()
        .force_styling(style.colour);
    let noun = match suite.kind {
        SuiteKind::Trigger => "trigger case",
        SuiteKind::Task => "task case",
    };
    let cases = count(suite.cases.len(), noun);
    let file = &suite.source.file;
    let file = file.strip_prefix(cwd).unwrap_or(file).to_string_lossy();
    format!("{title}   {cases}   {}\n", printable(&file, 200))
}

fn case_lines(suite: &Suite, style: &Style) -> String {
    let shown = match suite.cases.get(..CASES_SHOWN) {
        Some(first) if !style.verbose => first,
        _ => &suite.cases,
    };
    let longest_id = shown.iter().map(|case| case.id.chars().count()).max();
    let id_width = longest_id.unwrap_or(0).min(MAX_ID_WIDTH);
    let prompt_width = if style.verbose {
        usize::MAX
    } else {
        style.width.saturating_sub(id_width + 16).max(20)
    };
    let mut text = String::new();
    for case in shown {
        let id = printable(&case.id, MAX_ID_WIDTH);
        let label = label(suite.kind, case);
        let prompt = printable(&case.prompt, prompt_width);
        text += &format!("  {id:id_width$}  {label:9}  {prompt}\n");
    }
    let left_out = suite.cases.len() - shown.len();
    if left_out > 0 {
        text += &format!("  … and {left_out} more; --verbose shows all\n");
    }
    text
}

fn label(kind: SuiteKind, case: &Case) -> String {
    match (kind, case.should_trigger()) {
        (SuiteKind::Trigger, Some(true)) => "fires".to_owned(),
        (SuiteKind::Trigger, _) => "quiet".to_owned(),
        (SuiteKind::Task, _) => count(case.checks.len(), "check"),
    }
}

/// Makes the user's text one harmless line of at most `limit` characters.
fn printable(text: &str, limit: usize) -> String {
    shorten(&neutralise(&one_line(text)), limit)
}
