//! The change since the last iteration of the skill.

use skilltrial_core::text::shorten;
use skilltrial_engine::Finished;
use skilltrial_report::{Page, number};
use skilltrial_store::{RunDir, Store};
use skilltrial_summary::{CaseChange, Direction, compare_runs};

use crate::desk::AuthorSession;

const RUNS_SEARCHED: usize = 50;
const ITERATIONS_SHOWN: usize = 10;
const CASES_SHOWN: usize = 10;

pub fn draw(page: &mut Page, desk: &AuthorSession<'_>, run: &Finished) {
    page.heading(2, "Since the last iteration");
    match earlier(desk, run) {
        Some(older) => draw_change(page, &older, run),
        None => page.paragraph("No earlier run of these tests is stored."),
    }
    let history = crate::improve::History::of(&desk.skill, &desk.journal);
    let rows = history
        .map(|history| history.rows(ITERATIONS_SHOWN))
        .unwrap_or_default();
    if !rows.is_empty() {
        page.paragraph(
            "The revisions that improve has measured, each against the version before it:",
        );
        page.table(&rows);
    }
}

/// The newest earlier run of these suites on another version of the skill, else on this one.
fn earlier(desk: &AuthorSession<'_>, run: &Finished) -> Option<Finished> {
    let folders = Store::in_folder(&desk.request.cwd)
        .newest_first()
        .into_iter()
        .take(RUNS_SEARCHED);
    let stored =
        folders.filter_map(|folder| Some((RunDir::open(&folder).ok()?.1.manifest, folder)));
    let earlier = stored.filter(|(then, _)| {
        then.plan.id < run.manifest.plan.id
            && then.plan.model_source == run.manifest.plan.model_source
            && then.outcome.stopped.is_none()
    });
    let sharing = earlier.filter_map(|(then, folder)| {
        let is_same = |now: &skilltrial_core::PlannedSuite| {
            Some(
                then.plan
                    .suites
                    .iter()
                    .find(|it| it.id == now.id)?
                    .skill_hashes
                    == now.skill_hashes,
            )
        };
        Some((run.manifest.plan.suites.iter().find_map(is_same)?, folder))
    });
    let (_, folder) = sharing.min_by_key(|(is_same, _)| *is_same)?;
    skilltrial_engine::load(&folder).ok()
}

fn draw_change(page: &mut Page, older: &Finished, newer: &Finished) {
    let comparison = compare_runs(
        (&older.manifest, &older.results),
        (&newer.manifest, &newer.results),
    );
    page.paragraph(&format!(
        "Against run {}, on the cases that did not change.",
        comparison.older
    ));
    let mut rows = vec![
        ["Suite", "What differed", "Pass rate", "Change", "Verdict"]
            .map(String::from)
            .to_vec(),
    ];
    for suite in &comparison.suites {
        let rate = suite.metrics.get("pass_rate").map(|it| {
            [it.older.value, it.newer.value]
                .map(number::percent_if_any)
                .join(" → ")
        });
        let differences = Vec::from_iter(suite.differences.iter().map(|it| it.what)).join(", ");
        let effect = &suite.comparison.pass_rate;
        let differences = if differences.is_empty() {
            "nothing".to_owned()
        } else {
            differences
        };
        rows.push(vec![
            suite.id.clone(),
            differences,
            rate.unwrap_or_default(),
            number::delta(&effect.delta),
            direction(effect.verdict).into(),
        ]);
    }
    page.table(&rows);
    let line = |how: &str,
                CaseChange {
                    prompt,
                    passed,
                    measured,
                    ..
                }: &CaseChange| {
        format!(
            "{how}, {}/{} → {}/{}: {}",
            passed.older,
            measured.older,
            passed.newer,
            measured.newer,
            shorten(prompt, 120)
        )
    };
    let regressed = comparison
        .suites
        .iter()
        .flat_map(|it| &it.regressed)
        .take(CASES_SHOWN)
        .map(|it| line("Regressed", it));
    let improved = comparison
        .suites
        .iter()
        .flat_map(|it| &it.improved)
        .take(CASES_SHOWN)
        .map(|it| line("Improved", it));
    page.list(None, regressed.chain(improved));
}

pub fn direction(direction: Direction) -> &'static str {
    match direction {
        Direction::Better => "better",
        Direction::Worse => "worse",
        Direction::NotShown => "no difference shown",
    }
}
