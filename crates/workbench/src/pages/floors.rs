//! A skill's floors: those that it has, and those that its newest runs suggest.

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{Code, Gate, Metric, Problem};
use skilltrial_engine::test_hashes;
use skilltrial_history::{LoadedRun, SkillHistory};
use skilltrial_report::words::{self, number};
use skilltrial_store::{Floors, StoreError};
use skilltrial_summary::{FloorProposal, SuiteFloors, propose_floors};

use crate::app::App;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageRequest, PageResult, hidden_fields, redirect, url};

const RUNS_WANTED: usize = 3;
const RUNS_SEARCHED: usize = 20;

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let floors = Floors::load(&app.environment.cwd)?;
    let proposal = proposal(app, &served);
    let is_enough = proposal.runs.len() >= RUNS_WANTED;
    let gates = proposal.gates();
    let is_saved = gates
        .iter()
        .all(|(suite, gates)| floors.suites.get(suite) == Some(gates));
    let fresh_run = [
        ("path", &*served.path),
        ("against", "none"),
        ("fresh", "on"),
    ];
    let main = html! {
        (served.crumbs())
        div.head {
            h1 { "Floors" }
            a.button.primary[!is_enough] #measure href=(url("/plan", &fresh_run)) { "Run once more…" }
            p.faint {
                "A run fails below its floors. Set them from " (RUNS_WANTED) " runs of the skill as it is, "
                "and a later run fails when the skill gets worse than today. So far: "
                (count(proposal.runs.len(), "whole run")) " that reused nothing."
            }
        }
        @if !proposal.suites.is_empty() {
            form #floors .card method="post" action="/floors" {
                (hidden_fields(&[("path", &served.path), ("runs", &proposal.runs.join(" "))]))
                @for suite in &proposal.suites {
                    div.scroll { (table(suite, floors.suites.get(&suite.id))) }
                }
                (served.problem_list(app, proposal.problems.clone()))
                div.feedback {}
                div.actions {
                    @if !is_saved {
                        button.primary[is_enough] { "Save these floors" }
                    } @else if !gates.is_empty() {
                        span.tag.pass { "saved" }
                    }
                }
            }
        }
    };
    layout::page(app, "Floors", main)
}

fn table(suite: &SuiteFloors, saved: Option<&Vec<Gate>>) -> Markup {
    let saved_floor = |metric: &Metric| saved?.iter().find(|gate| gate.metric == *metric);
    html! {
        h3 { (words::run::kind(suite.kind)) " " small { (suite.id) } }
        table.rows {
            thead { tr { th { "Metric" } th.number { "Seen" } th.number { "Saved" } th.number { "Floor" } } }
            @for floor in &suite.floors {
                tr {
                    td { (floor.metric) }
                    td.number {
                        (number::percent(floor.lowest))
                        @if floor.highest > floor.lowest { " to " (number::percent(floor.highest)) }
                    }
                    td.number { (saved_floor(&floor.metric).map_or("–".to_owned(), words::gate::floor)) }
                    td.number { (floor.floor.map_or("none".to_owned(), number::exact_percent)) }
                }
            }
        }
    }
}

pub fn save(app: &App, request: &PageRequest) -> PageResult {
    let _writing = app.writing.lock();
    let served = ServedSkill::find(app, request)?;
    let proposal = proposal(app, &served);
    if proposal.runs.join(" ") != request.field("runs") {
        let problem = Problem::error(
            Code::EditedElsewhere,
            "the runs or the skill have changed, so nothing was saved",
        );
        return Err(problem.remedy("load this page again").into());
    }
    let mut floors = Floors::load(&app.environment.cwd)?;
    floors.set(proposal.gates(), &proposal.runs);
    floors
        .save(&app.environment.cwd)
        .map_err(StoreError::from)?;
    redirect(&url("/floors", &[("path", &served.path)]))
}

/// From the newest runs of just this skill as it is now, on one agent and model.
fn proposal(app: &App, served: &ServedSkill) -> FloorProposal {
    let cache = &app.runs.cache;
    let history = SkillHistory::new(cache, &served.tested);
    let of_skill = cache
        .newest_first()
        .filter(|run| !history.suites_in(run).is_empty());
    let current = of_skill
        .take(RUNS_SEARCHED)
        .filter(|run| history.changed_since(run).is_empty());
    let mut runs = Vec::from_iter(current.filter_map(|run| cache.load(&run).ok()));
    runs.retain(|run| is_whole_and_fresh(app, served, run));
    let setup = |run: &LoadedRun| {
        run.summary
            .suites
            .first()
            .map(|it| (it.agent, it.models.clone()))
    };
    let newest_setup = runs.first().map(|run| setup(run));
    runs.retain(|run| Some(setup(run)) == newest_setup);
    propose_floors(&Vec::from_iter(
        runs.iter().take(RUNS_WANTED).map(|run| run.summary.clone()),
    ))
}

/// A reused trial or an early end would hide the spread between runs.
fn is_whole_and_fresh(app: &App, served: &ServedSkill, run: &LoadedRun) -> bool {
    let trials = run.summary.trials;
    let now = served
        .suites()
        .iter()
        .flat_map(|it| test_hashes(it, &app.environment.cwd));
    let stored_cases = run
        .stored
        .manifest
        .plan
        .suites
        .iter()
        .flat_map(|it| &it.cases);
    trials.measured == trials.planned
        && trials.reused == 0
        && now.eq(stored_cases.map(|case| case.hash.clone()))
}
