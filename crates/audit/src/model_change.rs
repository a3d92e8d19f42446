//! What a new model did to the skills.

use serde::Serialize;
use skilltrial_stats::{RISK, holm};
use skilltrial_summary::skill_figures::RateChange;

/// One skill's answers to four questions. Each is missing where the skill has no tests for it.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ModelChange {
    /// Did it fall?
    pub recall: Option<TestedChange>,
    /// Did it rise?
    pub false_firing: Option<TestedChange>,
    /// Did it fall?
    pub gain: Option<TestedChange>,
    /// Did the pass rate without the skill rise?
    pub bare_pass_rate: Option<TestedChange>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct TestedChange {
    pub old: f64,
    pub new: f64,
    /// One-sided, with Holm's correction over the skills.
    pub p: f64,
    /// The answer is yes.
    pub shown: bool,
}

impl TestedChange {
    pub(crate) fn fall(change: RateChange) -> Self {
        Self::undecided(change, change.p_fell)
    }

    pub(crate) fn rise(change: RateChange) -> Self {
        Self::undecided(change, change.p_rose)
    }

    fn undecided(RateChange { old, new, .. }: RateChange, p: f64) -> Self {
        Self {
            old,
            new,
            p,
            shown: false,
        }
    }
}

impl ModelChange {
    pub fn is_empty(&self) -> bool {
        self.questions().iter().all(Option::is_none)
    }

    fn questions(&self) -> [Option<TestedChange>; 4] {
        [
            self.recall,
            self.false_firing,
            self.gain,
            self.bare_pass_rate,
        ]
    }
}

/// Answers each question so that the risk of naming any skill wrongly is [`RISK`], however many
/// skills there are.
pub(crate) fn decide<'a>(changes: impl Iterator<Item = &'a mut ModelChange>) {
    let mut by_question: [Vec<&mut TestedChange>; 4] = Default::default();
    for change in changes {
        let ModelChange {
            recall,
            false_firing,
            gain,
            bare_pass_rate,
        } = change;
        let answers = [recall, false_firing, gain, bare_pass_rate];
        for (family, answer) in by_question.iter_mut().zip(answers) {
            family.extend(answer);
        }
    }
    for family in by_question {
        let corrected = holm(&Vec::from_iter(family.iter().map(|change| change.p)));
        for (change, p) in family.into_iter().zip(corrected) {
            change.p = p;
            change.shown = p <= RISK;
        }
    }
}
