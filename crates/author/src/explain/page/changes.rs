//! The section on what changed since the last iteration of the skill.

use skilltrial_core::Metric;
use skilltrial_core::text::shorten;
use skilltrial_history::StoredRun;
use skilltrial_report::{MarkdownPage, number};
use skilltrial_summary::{CaseChange, SuiteChange, compare_runs};

use super::words::{direction, table_with};
use crate::improve::iterations::IterationHistory;
use crate::session::AuthorSession;

const ITERATIONS_SHOWN: usize = 10;
const CASES_SHOWN: usize = 10;

pub fn write(page: &mut MarkdownPage, session: &AuthorSession<'_>, run: &StoredRun) {
    page.heading(2, "Since the last iteration");
    match run.previous(&session.request.cwd) {
        Some(older) => write_comparison(page, &older, run),
        None => page.paragraph("No earlier run of these tests is stored."),
    }
    if let Ok(history) = IterationHistory::read(&session.skill, &session.journal)
        && let Some(rows) = history.table(ITERATIONS_SHOWN)
    {
        page.paragraph(
            "The revisions that improve has measured, each against the version before it:",
        );
        page.table(&rows);
    }
}

fn write_comparison(page: &mut MarkdownPage, older: &StoredRun, newer: &StoredRun) {
    let comparison = compare_runs(
        (&older.manifest, &older.results),
        (&newer.manifest, &newer.results),
    );
    page.paragraph(&format!(
        "Against run {}, on the cases that did not change.",
        comparison.older
    ));
    let suites = &comparison.suites;
    let mut rows = table_with(&["Suite", "What differed", "Pass rate", "Change", "Verdict"]);
    rows.extend(suites.iter().map(suite_row));
    page.table(&rows);

    let mut lines = Vec::new();
    for case in suites
        .iter()
        .flat_map(|suite| &suite.regressed)
        .take(CASES_SHOWN)
    {
        lines.push(case_line("Regressed", case));
    }
    for case in suites
        .iter()
        .flat_map(|suite| &suite.improved)
        .take(CASES_SHOWN)
    {
        lines.push(case_line("Improved", case));
    }
    page.list(None, lines.into_iter());
}

fn suite_row(suite: &SuiteChange) -> Vec<String> {
    let mut differences = Vec::from_iter(
        suite
            .differences
            .iter()
            .map(|difference| difference.what.to_string()),
    );
    if differences.is_empty() {
        differences.push("nothing".to_owned());
    }
    let rates = suite.metrics.get(Metric::PassRate).map(|rate| {
        let older = number::percent_if_any(rate.older.value);
        let newer = number::percent_if_any(rate.newer.value);
        format!("{older} → {newer}")
    });
    let effect = &suite.comparison.pass_rate;
    vec![
        suite.id.clone(),
        differences.join(", "),
        rates.unwrap_or_default(),
        number::delta(&effect.delta),
        direction(effect.verdict).to_owned(),
    ]
}

fn case_line(how: &str, case: &CaseChange) -> String {
    let older = format!("{}/{}", case.passed.older, case.measured.older);
    let newer = format!("{}/{}", case.passed.newer, case.measured.newer);
    format!("{how}, {older} → {newer}: {}", shorten(&case.prompt, 120))
}
