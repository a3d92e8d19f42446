//! What to do about a skill. A fault is named only where a test or a whole interval shows it.

use serde::Serialize;
use skilltrial_core::{ModelSource, Purpose, SuiteKind, TestCounts};
use skilltrial_summary::skill_figures::Gain;
use skilltrial_summary::{Direction, IntervalEstimate, RETIREMENT_MARGIN};

use crate::TestedChange;
use crate::results::{Results, Tasks, Triggers};

/// Two skills overlap when each is shown to take at least this share of the other's requests.
const LEAST_OVERLAP: f64 = 0.1;
/// A skill that is shown to fail most of its tasks needs work, whatever it adds.
const LEAST_PASS_RATE: f64 = 0.5;
/// Tasks in which the skill is loaded less often than this say little about its body.
const LEAST_LOADED: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    Revise,
    Merge,
    Retune,
    Retire,
    WriteTests,
    Measure,
    Keep,
}

/// The grounds for a piece of advice, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Harms,
    FiresLess,
    FiresWronglyMore,
    Overlaps,
    MissesRequests,
    FiresWrongly,
    SeldomLoadedInTasks,
    AddsNothing,
    /// It seems to add nothing, but reused trials can repeat one unlucky draw.
    AddsNothingUnconfirmed,
    BareModelCaughtUp,
    HelpsLess,
    FailsTasks,
    MissedInRealUse,
    /// Its recall or false firing is on the wrong side of the floor, but within chance of it.
    FiringInDoubt,
    OutOfDate,
    NotMeasured,
    NoRealModel,
    NoTests,
    /// It adds nothing on its tasks, which are too few to speak for others.
    TooFewTasks,
    TooFewTrials,
    NoTaskTests,
    Helps,
}

impl Advice {
    pub const ALL: [Self; 7] = [
        Self::Revise,
        Self::Merge,
        Self::Retune,
        Self::Retire,
        Self::WriteTests,
        Self::Measure,
        Self::Keep,
    ];
}

impl Reason {
    pub fn advice(self) -> Advice {
        match self {
            Self::Harms | Self::HelpsLess | Self::FailsTasks => Advice::Revise,
            Self::Overlaps => Advice::Merge,
            Self::FiresLess
            | Self::FiresWronglyMore
            | Self::MissesRequests
            | Self::FiresWrongly
            | Self::SeldomLoadedInTasks => Advice::Retune,
            Self::AddsNothing => Advice::Retire,
            Self::MissedInRealUse | Self::NoTests | Self::NoTaskTests => Advice::WriteTests,
            Self::AddsNothingUnconfirmed
            | Self::TooFewTasks
            | Self::BareModelCaughtUp
            | Self::FiringInDoubt
            | Self::OutOfDate
            | Self::NotMeasured
            | Self::NoRealModel
            | Self::TooFewTrials => Advice::Measure,
            Self::Helps => Advice::Keep,
        }
    }
}

/// The most pressing reason that holds. `all` are the skills of the audit.
pub(crate) fn reason(results: &Results, purpose: Option<Purpose>, all: &[Results]) -> Reason {
    let tests = TestCounts::of(results.suites.iter().copied());
    let mut reasons = gaps(results, tests);
    if let Some(triggers) = current_triggers(results) {
        reasons.extend(of_triggers(results, triggers, all));
    }
    if let Some(tasks) = results.tasks.as_ref().filter(|it| it.basis.holds()) {
        reasons.extend(of_tasks(results, tasks, purpose));
    }
    // The reasons are declared in the order of their urgency.
    reasons.into_iter().min().unwrap_or(Reason::NotMeasured)
}

fn current_triggers<'r>(results: &'r Results) -> Option<&'r Triggers> {
    results.triggers.as_ref().filter(|it| it.basis.holds())
}

/// What is missing before the skill can be judged.
fn gaps(results: &Results, tests: TestCounts) -> Vec<Reason> {
    let mut reasons = match (tests.triggers, tests.tasks) {
        (0, 0) => vec![Reason::NoTests],
        (_, 0) => vec![Reason::NoTaskTests],
        _ => Vec::new(),
    };
    for (kind, number) in [
        (SuiteKind::Trigger, tests.triggers),
        (SuiteKind::Task, tests.tasks),
    ] {
        match results.basis(kind) {
            _ if number == 0 => {}
            Some(basis) if basis.is_out_of_date() => reasons.push(Reason::OutOfDate),
            Some(basis) if basis.model_source != ModelSource::Model => {
                reasons.push(Reason::NoRealModel);
            }
            Some(basis) if !basis.incomplete => {}
            Some(_) | None => reasons.push(Reason::NotMeasured),
        }
    }
    reasons
}

fn of_triggers(results: &Results, triggers: &Triggers, all: &[Results]) -> Vec<Reason> {
    let recall = triggers.figures.recall.unwrap_or_default();
    let wrong = triggers.figures.false_firing.unwrap_or_default();
    let too_seldom = |rate: Option<f64>| is_below(rate, triggers.least_recall);
    let too_often = |rate: Option<f64>| is_above(rate, triggers.most_false_firing);
    holding([
        (Reason::FiresLess, is_shown(results.change.recall)),
        (
            Reason::FiresWronglyMore,
            is_shown(results.change.false_firing),
        ),
        (Reason::Overlaps, overlaps(results, triggers, all)),
        (Reason::MissesRequests, too_seldom(recall.high)),
        (Reason::FiresWrongly, too_often(wrong.low)),
        (
            Reason::FiringInDoubt,
            !triggers.basis.incomplete && (too_seldom(recall.value) || too_often(wrong.value)),
        ),
    ])
}

fn overlaps(results: &Results, triggers: &Triggers, all: &[Results]) -> bool {
    let is_much = |share: &IntervalEstimate| is_above(share.low, LEAST_OVERLAP);
    let mut rivals = triggers.figures.taken_by.iter();
    rivals.any(|(name, share)| {
        let rival = all.iter().find(|other| other.skill.answers_to(name));
        let taken_back = rival
            .and_then(current_triggers)
            .and_then(|it| it.figures.taken_by.get(&results.skill.name));
        is_much(share) && taken_back.is_some_and(is_much)
    })
}

fn of_tasks(results: &Results, tasks: &Tasks, purpose: Option<Purpose>) -> Vec<Reason> {
    let figures = &tasks.figures;
    let loaded = figures.loaded.unwrap_or_default();
    let is_seldom_loaded = is_below(loaded.value, LEAST_LOADED);
    let pass_rate = figures.pass_rate.unwrap_or_default();
    let mut reasons = holding([
        (
            Reason::SeldomLoadedInTasks,
            is_below(loaded.high, LEAST_LOADED),
        ),
        (
            Reason::FailsTasks,
            is_below(pass_rate.high, LEAST_PASS_RATE),
        ),
    ]);
    let Some(Gain { passes, scores }) = figures.gain else {
        reasons.push(Reason::NotMeasured);
        return reasons;
    };
    let helps = passes.verdict == Direction::Better || scores.verdict == Direction::Better;
    // A team's own way of working is wanted even where the model would get by without it.
    let can_retire = !helps && !is_seldom_loaded && purpose != Some(Purpose::EncodedPreference);
    let adds_nothing = is_below(passes.most_gain(), RETIREMENT_MARGIN)
        && is_below(scores.most_gain(), RETIREMENT_MARGIN)
        && !is_below(pass_rate.value, LEAST_PASS_RATE);
    let has_caught_up =
        is_shown(results.change.bare_pass_rate) && is_below(passes.delta.value, RETIREMENT_MARGIN);
    reasons.extend(holding([
        (Reason::Harms, passes.verdict == Direction::Worse),
        (
            Reason::AddsNothing,
            can_retire && adds_nothing && !tasks.basis.reused,
        ),
        (Reason::AddsNothingUnconfirmed, can_retire && adds_nothing),
        (Reason::BareModelCaughtUp, can_retire && has_caught_up),
        // A smaller gain is no fault where the skill is as good as before and still helps.
        (
            Reason::HelpsLess,
            is_shown(results.change.gain) && !(helps && is_shown(results.change.bare_pass_rate)),
        ),
        (
            Reason::TooFewTasks,
            !helps && is_below(passes.delta.high, RETIREMENT_MARGIN),
        ),
        (Reason::TooFewTrials, !helps),
        (Reason::Helps, helps),
    ]));
    reasons
}

fn holding<const N: usize>(tests: [(Reason, bool); N]) -> Vec<Reason> {
    let holding = tests.into_iter().filter(|(_, holds)| *holds);
    holding.map(|(reason, _)| reason).collect()
}

fn is_shown(change: Option<TestedChange>) -> bool {
    change.is_some_and(|change| change.shown)
}

fn is_below(value: Option<f64>, limit: f64) -> bool {
    value.is_some_and(|value| !skilltrial_stats::meets(value, limit))
}

fn is_above(value: Option<f64>, limit: f64) -> bool {
    value.is_some_and(|value| !skilltrial_stats::meets(limit, value))
}
