//! The trials that a study asks for, and what it needs to know of each.

use crate::{HeldCount, PartSet, TrialLink};

/// One case, on the skill without some of its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    pub case: usize,
    pub left_out: PartSet,
}

/// A check, by the position of its case and its own position in that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CheckId {
    pub case: usize,
    pub check: usize,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub variant: Variant,
    /// Whether each check held. A check is `None` if it is unmeasured or does not count, and all
    /// are if the skill did not load.
    pub held: Vec<Option<bool>>,
    /// The parts that are files, and that the agent may have used.
    pub used_files: PartSet,
    /// The parts that are files, and that the agent was told of and left alone.
    pub unused_files: PartSet,
    pub link: Option<TrialLink>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Screening,
    Confirming,
    Trimming,
}

pub trait TrialRunner {
    type Error;

    /// Runs one new trial of each variant, and gives them in the same order.
    fn run(&mut self, stage: Stage, variants: &[Variant]) -> Result<Vec<Trial>, Self::Error>;
}

impl Variant {
    pub(crate) fn whole(case: usize) -> Self {
        Self {
            case,
            left_out: PartSet::EMPTY,
        }
    }
}

impl Trial {
    pub fn without_result(variant: Variant) -> Self {
        Self {
            variant,
            held: Vec::new(),
            used_files: PartSet::EMPTY,
            unused_files: PartSet::EMPTY,
            link: None,
        }
    }

    /// It is `None` for a check of another case.
    pub fn held(&self, id: CheckId) -> Option<bool> {
        if id.case != self.variant.case {
            return None;
        }
        *self.held.get(id.check)?
    }

    pub(crate) fn has_result(&self) -> bool {
        self.held.iter().any(Option::is_some)
    }

    pub(crate) fn lacks(&self, part: usize) -> bool {
        self.variant.left_out.contains(part)
    }
}

impl HeldCount {
    pub(crate) fn of<'a>(check: CheckId, trials: impl IntoIterator<Item = &'a Trial>) -> Self {
        let mut count = Self::default();
        for held in trials.into_iter().filter_map(|trial| trial.held(check)) {
            count.trials += 1;
            count.held += usize::from(held);
        }
        count
    }

    pub(crate) fn failed(self) -> usize {
        self.trials - self.held
    }

    /// Each trial as 1 or 0.
    pub(crate) fn values(self) -> Vec<f64> {
        (0..self.trials)
            .map(|number| f64::from(number < self.held))
            .collect()
    }
}
