//! How many of some trials went right, and how many wrong.

use skilltrial_stats::ObservedLabel;

use super::risk::LowerBounds;
use crate::trials::MarkedTrial;

/// How far to look past a trial that has no result yet. It keeps the work for each result constant.
const MOST_LOOKAHEAD: usize = 128;

/// What can go right or wrong in a trial.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Criterion {
    Passes,
    /// The check at this position.
    Holds(usize),
    /// The trigger check at this position, in the cases where it expects this label.
    Label(usize, &'static str),
    /// The trigger check at this position, whichever label it expects.
    EitherLabel(usize),
}

impl Criterion {
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Label(_, label) => Some(label),
            Self::Passes | Self::Holds(_) | Self::EitherLabel(_) => None,
        }
    }

    fn read(self, trial: &MarkedTrial) -> Correctness {
        let is_right = match self {
            Self::Passes => match trial.pass().map(|pass| pass.range()) {
                Some(range) if range.low == range.high => Some(range.low > 0.0),
                _ => None,
            },
            Self::Holds(position) => trial.mark(position).and_then(|mark| mark.held()),
            Self::Label(position, _) | Self::EitherLabel(position) => {
                has_its_label(trial, position)
            }
        };
        match is_right {
            Some(true) => Correctness::Right,
            Some(false) => Correctness::Wrong,
            None => Correctness::Unknown,
        }
    }
}

/// Whether the trigger check at this position saw the label that it expects.
fn has_its_label(trial: &MarkedTrial, position: usize) -> Option<bool> {
    let (check, mark) = trial.marks.get(position)?;
    let expected = check.expected_label.as_deref()?;
    match mark.observed(expected)? {
        ObservedLabel::Label(observed) => Some(observed == expected),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Correctness {
    Right,
    Wrong,
    /// The trial is unmeasured, so it could have gone either way.
    Unknown,
}

impl LowerBounds {
    fn draw(&mut self, correctness: Correctness) {
        self.right.draw(correctness == Correctness::Right);
        self.wrong.draw(correctness == Correctness::Wrong);
    }
}

/// Counts the trials that meet a criterion and those that miss it, and bounds what the rest will
/// do.
pub(super) struct OutcomeCounter {
    pub criterion: Criterion,
    /// The trials' ranks in rising order, which is their order of launch.
    pub trials: Vec<usize>,
    results: Vec<Option<Correctness>>,
    recorded: usize,
    right: usize,
    wrong: usize,
    /// How many results the bounds have been given: all those before the first missing one.
    drawn: usize,
    /// The position after the last result.
    reach: usize,
    /// `None` unless the counter was allowed a share of the risk.
    bounds: Option<LowerBounds>,
}

impl OutcomeCounter {
    pub fn new(criterion: Criterion, trials: Vec<usize>) -> Self {
        let results = vec![None; trials.len()];
        Self {
            criterion,
            trials,
            results,
            recorded: 0,
            right: 0,
            wrong: 0,
            drawn: 0,
            reach: 0,
            bounds: None,
        }
    }

    /// Lets the counter use confidence bounds. Without this, it reports only what is certain.
    pub fn allow_risk(&mut self, bounds: LowerBounds) {
        self.bounds = Some(bounds);
    }

    pub fn record(&mut self, rank: usize, trial: &MarkedTrial) {
        let Ok(at) = self.trials.binary_search(&rank) else {
            return;
        };
        let Some(slot @ None) = self.results.get_mut(at) else {
            return;
        };
        let correctness = *slot.insert(self.criterion.read(trial));
        self.recorded += 1;
        self.right += usize::from(correctness == Correctness::Right);
        self.wrong += usize::from(correctness == Correctness::Wrong);
        self.reach = self.reach.max(at + 1);
        while let (Some(bounds), Some(&Some(correctness))) =
            (&mut self.bounds, self.results.get(self.drawn))
        {
            bounds.draw(correctness);
            self.drawn += 1;
        }
    }

    /// How many would go right, and how many wrong, if all its trials were run.
    pub fn at_least(&self) -> (usize, usize) {
        let certain = (self.right, self.wrong);
        let Some(mut bounds) = self.bounds else {
            return certain;
        };
        // A trial that is still running is drawn in its turn, as unknown. Faster trials thus
        // neither bias the bounds nor wait for it.
        let waiting = self.results.iter().take(self.reach).skip(self.drawn);
        for result in waiting.take(MOST_LOOKAHEAD) {
            bounds.draw(result.unwrap_or(Correctness::Unknown));
        }
        let right = bounds.right.at_least().max(self.right);
        let wrong = bounds.wrong.at_least().max(self.wrong);
        // Later results can show that this was one of the unlucky orders.
        let is_possible =
            right + wrong - self.right - self.wrong <= self.trials.len() - self.recorded;
        if is_possible { (right, wrong) } else { certain }
    }
}
