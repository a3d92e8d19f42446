//! How many of some trials went right, and how many wrong.

use skilltrial_stats::{ObservedLabel, SequentialBound};

use crate::trials::MarkedTrial;

/// How far to look past a trial that has no result yet. It keeps the work for each result constant.
const MOST_AHEAD: usize = 128;

/// What can go right or wrong in a trial.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Passes,
    /// The check at this position.
    Holds(usize),
    /// The trigger check at this position, in the cases where it expects this label.
    Label(usize, &'static str),
}

impl Subject {
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Label(_, label) => Some(label),
            Self::Passes | Self::Holds(_) => None,
        }
    }

    fn read(self, trial: &MarkedTrial) -> Went {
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
        is_right.map_or(Went::Neither, |is_right| {
            if is_right { Went::Right } else { Went::Wrong }
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Went {
    Right,
    Wrong,
    /// As an unmeasured trial, which stays open to both ends of the bounds.
    Neither,
}

impl Went {
    fn draw(self, [right, wrong]: &mut [SequentialBound; 2]) {
        right.draw(self == Self::Right);
        wrong.draw(self == Self::Wrong);
    }
}

pub(super) struct Count {
    pub subject: Subject,
    /// By rising rank, which is their order of launch.
    pub trials: Vec<usize>,
    results: Vec<Option<Went>>,
    recorded: usize,
    right: usize,
    wrong: usize,
    /// How many results the urns have had: all those before the first that is still to come.
    in_turn: usize,
    /// The position after the last result.
    reach: usize,
    /// Of the right ones and of the wrong ones.
    urns: Option<[SequentialBound; 2]>,
}

impl Count {
    pub fn new(subject: Subject, trials: Vec<usize>) -> Self {
        let results = vec![None; trials.len()];
        Self {
            subject,
            trials,
            results,
            recorded: 0,
            right: 0,
            wrong: 0,
            in_turn: 0,
            reach: 0,
            urns: None,
        }
    }

    /// Until this is called, it knows only what is certain.
    pub fn allow(&mut self, risk: f64) {
        self.urns = Some([SequentialBound::new(self.trials.len(), risk); 2]);
    }

    pub fn record(&mut self, rank: usize, trial: &MarkedTrial) {
        let Ok(at) = self.trials.binary_search(&rank) else {
            return;
        };
        let Some(place @ None) = self.results.get_mut(at) else {
            return;
        };
        let went = *place.insert(self.subject.read(trial));
        self.recorded += 1;
        self.right += usize::from(went == Went::Right);
        self.wrong += usize::from(went == Went::Wrong);
        self.reach = self.reach.max(at + 1);
        while let (Some(urns), Some(&Some(went))) = (&mut self.urns, self.results.get(self.in_turn))
        {
            went.draw(urns);
            self.in_turn += 1;
        }
    }

    /// How many would go right, and how many wrong, if all its trials were run.
    pub fn at_least(&self) -> (usize, usize) {
        let certain = (self.right, self.wrong);
        let Some(mut urns) = self.urns else {
            return certain;
        };
        // A slow trial keeps its turn and vouches for nothing, so faster ones neither tilt the urns nor wait for it.
        let ahead = self
            .results
            .iter()
            .take(self.reach)
            .skip(self.in_turn)
            .take(MOST_AHEAD);
        ahead.for_each(|went| went.unwrap_or(Went::Neither).draw(&mut urns));
        let [right, wrong] = urns.map(|urn| urn.at_least());
        let (right, wrong) = (right.max(self.right), wrong.max(self.wrong));
        // Later results can show that this was one of the unlucky orders.
        let is_possible =
            right + wrong - self.right - self.wrong <= self.trials.len() - self.recorded;
        if is_possible { (right, wrong) } else { certain }
    }
}
