//! How many of some trials went right, and how many wrong.

use skilltrial_stats::{ObservedLabel, SequentialBound};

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
}

impl Criterion {
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Label(_, label) => Some(label),
            Self::Passes | Self::Holds(_) => None,
        }
    }

    fn read(self, trial: &MarkedTrial) -> Correctness {
        let is_right = match self {
            Self::Passes => trial
                .pass()
                .map(|pass| pass.range())
                .filter(|it| it.low == it.high)
                .map(|it| it.low > 0.0),
            Self::Holds(position) => trial.marks.get(position).and_then(|(_, mark)| mark.held()),
            Self::Label(position, expected) => {
                match trial
                    .marks
                    .get(position)
                    .and_then(|(_, mark)| mark.observed(expected))
                {
                    Some(ObservedLabel::Label(observed)) => Some(observed == expected),
                    _ => None,
                }
            }
        };
        is_right.map_or(Correctness::Unknown, |is_right| {
            if is_right {
                Correctness::Right
            } else {
                Correctness::Wrong
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Correctness {
    Right,
    Wrong,
    /// As an unmeasured trial, which stays open to both ends of the bounds.
    Unknown,
}

impl Correctness {
    fn draw(self, [right, wrong]: &mut [SequentialBound; 2]) {
        right.draw(self == Self::Right);
        wrong.draw(self == Self::Wrong);
    }
}

pub(super) struct OutcomeCounter {
    pub criterion: Criterion,
    /// By rising rank, which is their order of launch.
    pub trials: Vec<usize>,
    results: Vec<Option<Correctness>>,
    recorded: usize,
    right: usize,
    wrong: usize,
    /// How many results the urns have had: all those before the first that is still to come.
    drawn: usize,
    /// The position after the last result.
    reach: usize,
    /// Of the right ones and of the wrong ones.
    bounds: Option<[SequentialBound; 2]>,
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

    /// Until this is called, it knows only what is certain.
    pub fn allow_risk(&mut self, risk: f64) {
        self.bounds = Some([SequentialBound::new(self.trials.len(), risk); 2]);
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
            correctness.draw(bounds);
            self.drawn += 1;
        }
    }

    /// How many would go right, and how many wrong, if all its trials were run.
    pub fn at_least(&self) -> (usize, usize) {
        let certain = (self.right, self.wrong);
        let Some(mut bounds) = self.bounds else {
            return certain;
        };
        // A slow trial keeps its turn and vouches for nothing, so faster ones neither tilt the urns nor wait for it.
        let ahead = self
            .results
            .iter()
            .take(self.reach)
            .skip(self.drawn)
            .take(MOST_LOOKAHEAD);
        ahead.for_each(|correctness| {
            correctness
                .unwrap_or(Correctness::Unknown)
                .draw(&mut bounds)
        });
        let [right, wrong] = bounds.map(|bound| bound.at_least());
        let (right, wrong) = (right.max(self.right), wrong.max(self.wrong));
        // Later results can show that this was one of the unlucky orders.
        let is_possible =
            right + wrong - self.right - self.wrong <= self.trials.len() - self.recorded;
        if is_possible { (right, wrong) } else { certain }
    }
}
