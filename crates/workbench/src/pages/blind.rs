//! A person's choice between two outputs, made without knowing which arm gave which.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{Preference, PreferenceOutcome, Spend, SuiteKind, TrialResult, Winner};
use skilltrial_history::LoadedRun;
use skilltrial_html_report::{run_view, trial_output};
use skilltrial_report::html::{RunView, output, parts};
use skilltrial_report::words;
use skilltrial_summary::trials::ArmTrials;

use super::run_links::{RunLinks, crumbs};
use crate::app::App;
use crate::layout;
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, redirect};

const TITLE: &str = "Blind choice";

/// Each choice's key, which is also its value in the form, and its label.
const CHOICES: [(&str, &str); 3] = [
    ("a", "A is better "),
    ("t", "A tie "),
    ("b", "B is better "),
];

/// This decides which output is shown as A. It changes with each start of the server, but so does
/// the token, so a form from an earlier start is refused and cannot be misread.
static SHUFFLE: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// A trial of an arm, and the same trial of its baseline.
#[derive(Clone, Copy)]
pub struct TrialPair<'a> {
    prompt: &'a str,
    arm: &'a TrialResult,
    baseline: &'a TrialResult,
}

impl TrialPair<'_> {
    /// A number that names the pair in a form, and gives nothing about it away.
    fn id(&self) -> u64 {
        SHUFFLE.hash_one(&self.arm.key)
    }

    fn arm_is_first(&self) -> bool {
        SHUFFLE.hash_one(("side", &self.arm.key)).is_multiple_of(2)
    }
}

/// The pairs of task trials in which both arms ran.
pub fn pairs<'a>(view: &'a RunView) -> impl Iterator<Item = TrialPair<'a>> {
    view.suites()
        .filter(|suite| suite.planned.kind == SuiteKind::Task)
        .flat_map(|suite| pairs_in_suite(suite.arms))
}

fn pairs_in_suite<'a>(arms: &'a [ArmTrials<'a>]) -> Vec<TrialPair<'a>> {
    let mut pairs = Vec::new();
    for arm in arms {
        let Some(baseline) = arm.baseline(arms) else {
            continue;
        };
        for (case, baseline_case) in arm.cases.iter().zip(&baseline.cases) {
            for (trial, baseline_trial) in case.trials.iter().zip(&baseline_case.trials) {
                if let (Some(arm), Some(baseline)) =
                    (trial.usable_result(), baseline_trial.usable_result())
                {
                    pairs.push(TrialPair {
                        prompt: &case.case.prompt,
                        arm,
                        baseline,
                    });
                }
            }
        }
    }
    pairs
}

/// Shows the next pair. The field `pair` asks for one that was already chosen, and `last` names the
/// one that was chosen just now.
pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let run = app.runs.open(request.id)?;
    let view = run_view(&run);
    let choices = run.dir.choices()?;
    let mut all: Vec<_> = pairs(&view).collect();
    // Every case comes once before any comes again.
    all.sort_by_key(|pair| pair.arm.key.repeat);
    let left = without_choice(&all, &choices);

    let asked_for = request.number::<u64>("pair");
    let revisited = all.iter().find(|pair| Some(pair.id()) == asked_for);
    let undo = match request.number("last") {
        Some(last) if revisited.is_none() => undo_button(last),
        _ => html! {},
    };
    let Some(pair) = revisited.or(left.first()) else {
        return layout::page(app, TITLE, tallies(&run, &choices, undo));
    };

    let (first, second) = if pair.arm_is_first() {
        (pair.arm, pair.baseline)
    } else {
        (pair.baseline, pair.arm)
    };
    let main = html! {
        (crumbs(&run, None))
        div.head {
            h1 {
                "Which is better? "
                small { (count(left.len(), "pair")) " of " (all.len()) " left" }
            }
            form.actions method="post" action=(blind_href(&run)) {
                (hidden_fields(&[("pair", &pair.id().to_string())]))
                (undo)
                @for (key, label) in CHOICES {
                    button name="choice" value=(key) data-key=(key) { (label) kbd { (key) } }
                }
            }
        }
        div.card.request { (parts::text(pair.prompt)) }
        section.sides {
            (output_card(app, &run, "A", first))
            (output_card(app, &run, "B", second))
        }
    };
    layout::page(app, TITLE, main)
}

fn without_choice<'a>(pairs: &[TrialPair<'a>], choices: &[Preference]) -> Vec<TrialPair<'a>> {
    let chosen: HashSet<_> = choices
        .iter()
        .map(|choice| (&choice.suite, &choice.case, choice.repeat, &choice.arm))
        .collect();
    let has_no_choice = |pair: &TrialPair| {
        let key = &pair.arm.key;
        !chosen.contains(&(&key.suite, &key.case, key.repeat, &key.arm))
    };
    pairs.iter().copied().filter(has_no_choice).collect()
}

fn undo_button(last_pair: u64) -> Markup {
    html! {
        a.button href={ "?pair=" (last_pair) } data-key="z" { "Change the last " kbd { "z" } }
    }
}

fn output_card(app: &App, run: &LoadedRun, label: &str, result: &TrialResult) -> Markup {
    // The files are embedded, since their URLs would name the arm.
    let stored = trial_output(&run.dir, &result.key, &app.pdf_reader, &|_| None);
    html! {
        div.card id={ "output-" (label) } {
            h2 { (label) }
            @if let Some(stored) = stored { (output(&stored)) }
        }
    }
}

/// How the choices fell in each comparison. It is shown once every pair has a choice.
fn tallies(run: &LoadedRun, choices: &[Preference], undo: Markup) -> Markup {
    let by_judge = &run.stored.manifest.outcome.preferences;
    html! {
        (crumbs(run, None))
        div.head {
            h1 { "No pair is left" }
            div.actions {
                (undo)
                a.button.primary href=(RunLinks(run.id()).overview()) { "Back to the run" }
            }
        }
        ul.card.findings {
            @for comparison in &run.summary.comparisons {
                @if let Some(tally) = words::review::choices(comparison, choices, by_judge) {
                    li { (parts::sentence(&tally)) " " small { (comparison.suite) } }
                }
            }
        }
    }
}

pub fn choose(app: &App, request: &PageRequest) -> PageResult {
    let _writing = app.writing.lock();
    let run = app.runs.open(request.id)?;
    let view = run_view(&run);
    let asked_for = request.number::<u64>("pair");
    let Some(pair) = pairs(&view).find(|pair| Some(pair.id()) == asked_for) else {
        return Err(PageError::not_found("pair"));
    };
    let winner = match (request.field("choice"), pair.arm_is_first()) {
        ("a", true) | ("b", false) => Winner::Arm,
        ("a", false) | ("b", true) => Winner::Against,
        ("t", _) => Winner::Tie,
        _ => return Err(PageError::not_found("choice")),
    };
    let key = pair.arm.key.clone();
    run.dir.choose(Preference {
        suite: key.suite,
        case: key.case,
        repeat: key.repeat,
        arm: key.arm,
        against: pair.baseline.key.arm.clone(),
        outcome: PreferenceOutcome::Judged {
            winner,
            orders_agree: true,
            criteria: Vec::new(),
            reasons: Vec::new(),
        },
        model: None,
        spend: Spend::NOTHING,
    })?;
    redirect(&format!("{}?last={}", blind_href(&run), pair.id()))
}

fn blind_href(run: &LoadedRun) -> String {
    format!("{}/blind", RunLinks(run.id()).overview())
}
