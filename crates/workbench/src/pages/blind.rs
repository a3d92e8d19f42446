//! A person's choice between two outputs, made without knowing which arm gave which.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use maud::html;
use skilltrial_core::text::count;
use skilltrial_core::{Preference, PreferenceOutcome, Spend, SuiteKind, TrialResult, Winner};
use skilltrial_report::html::{Run, output, parts};
use skilltrial_report::words;

use super::run::crumbs;
use crate::app::{App, lock};
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, redirect};
use crate::{exhibits, layout};

/// Decides the sides. A form that outlives it is refused, since the token changes with it.
static SHUFFLE: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// A trial of an arm, and the same one of its baseline.
pub struct Pair<'a> {
    prompt: &'a str,
    arm: &'a TrialResult,
    against: &'a TrialResult,
}

impl Pair<'_> {
    /// Names it without saying what it is.
    fn id(&self) -> u64 {
        SHUFFLE.hash_one(&self.arm.key)
    }

    fn arm_is_first(&self) -> bool {
        SHUFFLE.hash_one(("side", &self.arm.key)).is_multiple_of(2)
    }
}

pub fn pairs<'a>(run: &'a Run) -> impl Iterator<Item = Pair<'a>> {
    let suites = run
        .suites()
        .filter(|suite| suite.planned.kind == SuiteKind::Task);
    let arms = suites.flat_map(|suite| {
        suite
            .arms
            .iter()
            .filter_map(move |arm| Some((arm, arm.baseline(suite.arms)?)))
    });
    let cases = arms.flat_map(|(arm, baseline)| arm.cases.iter().zip(&baseline.cases));
    cases.flat_map(|(case, other)| {
        let trials = case.trials.iter().zip(&other.trials);
        trials.filter_map(|(one, other)| {
            Some(Pair {
                prompt: &case.case.prompt,
                arm: one.ran()?,
                against: other.ran()?,
            })
        })
    })
}

pub fn page(app: &App, id: &str, ask: &PageRequest) -> PageResult {
    let (entry, loaded) = app.runs.find(id)?;
    let (run, choices) = (loaded.view(), loaded.dir.choices()?);
    let chosen: HashSet<_> = choices
        .iter()
        .map(|it| (&it.suite, &it.case, it.repeat, &it.arm))
        .collect();
    let mut all: Vec<_> = pairs(&run).collect();
    // Every case comes once before any comes again.
    all.sort_by_key(|pair| pair.arm.key.repeat);
    let is_open = |pair: &&Pair| {
        let key = &pair.arm.key;
        !chosen.contains(&(&key.suite, &key.case, key.repeat, &key.arm))
    };
    let open: Vec<_> = all.iter().filter(is_open).collect();
    let again = ask
        .number("pair")
        .and_then(|id: u64| all.iter().find(|pair| pair.id() == id));
    let last = ask.number("last").filter(|_: &u64| again.is_none());
    let undo = html! { @if let Some(last) = last { a.button href={ "?pair=" (last) } data-key="z" { "Change the last " kbd { "z" } } } };
    let Some(pair) = again.or(open.first().copied()) else {
        let tallies = run.summary.comparisons.iter().filter_map(|it| {
            Some((
                it,
                words::review::choices(it, &choices, &run.manifest.outcome.preferences)?,
            ))
        });
        let main = html! {
            (crumbs(&entry, None))
            div.head { h1 { "No pair is left" } div.actions { (undo) a.button.primary href=(entry.href()) { "Back to the run" } } }
            ul.card.findings { @for (comparison, tally) in tallies { li { (parts::sentence(&tally)) " " small { (comparison.suite) } } } }
        };
        return layout::page(app, "Blind choice", main);
    };
    let sides = if pair.arm_is_first() {
        [pair.arm, pair.against]
    } else {
        [pair.against, pair.arm]
    };
    let main = html! {
        (crumbs(&entry, None))
        div.head {
            h1 { "Which is better? " small { (count(open.len(), "pair")) " of " (all.len()) " left" } }
            form.actions method="post" action={ (entry.href()) "/blind" } {
                (hidden_fields(&[("pair", &pair.id().to_string())]))
                (undo)
                @for (value, label) in [("a", "A is better "), ("t", "A tie "), ("b", "B is better ")] {
                    button name="choice" value=(value) data-key=(value) { (label) kbd { (value) } }
                }
            }
        }
        div.card.request { (parts::text(pair.prompt)) }
        section.sides {
            @for (name, result) in ["A", "B"].into_iter().zip(sides) {
                div.card id={ "output-" (name) } {
                    h2 { (name) }
                    // Files are embedded, since their addresses would name the arm.
                    @if let Some(work) = exhibits::work(&loaded.dir, &result.key, app.jobs.host(), &|_| None) { (output(&work)) }
                }
            }
        }
    };
    layout::page(app, "Blind choice", main)
}

pub fn choose(app: &App, id: &str, ask: &PageRequest) -> PageResult {
    let _writing = lock(&app.writing);
    let (entry, loaded) = app.runs.find(id)?;
    let run = loaded.view();
    let pair = pairs(&run)
        .find(|pair| Some(pair.id()) == ask.number("pair"))
        .ok_or_else(|| PageError::not_found("pair"))?;
    let winner = match (ask.field("choice"), pair.arm_is_first()) {
        ("a", true) | ("b", false) => Winner::Arm,
        ("a", false) | ("b", true) => Winner::Against,
        ("t", _) => Winner::Tie,
        _ => return Err(PageError::not_found("choice")),
    };
    let key = pair.arm.key.clone();
    loaded.dir.choose(Preference {
        suite: key.suite,
        case: key.case,
        repeat: key.repeat,
        arm: key.arm,
        against: pair.against.key.arm.clone(),
        outcome: PreferenceOutcome::Judged {
            winner,
            orders_agree: true,
            criteria: Vec::new(),
            reasons: Vec::new(),
        },
        model: None,
        spend: Spend::NOTHING,
    })?;
    redirect(&format!("{}/blind?last={}", entry.href(), pair.id()))
}
