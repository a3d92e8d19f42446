//! How far the judge agreed with itself, and with the people who reviewed its verdicts.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use skilltrial_core::{Grade, Grader};

use crate::trials::MarkedTrial;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct JudgeAgreement {
    pub models: BTreeSet<String>,
    /// Verdicts that were put to more than one vote.
    pub voted: usize,
    pub unanimous: usize,
    /// The share of their votes that went with the verdict.
    pub agreement: Option<f64>,
    /// Verdicts that a person reviewed.
    pub reviewed: usize,
    /// Reviewed verdicts with which the person agreed.
    pub upheld: usize,
    pub verdicts: usize,
    /// The verdicts for which the judge saw the steps, or something else that can tell the arm.
    pub not_blind: usize,
}

impl JudgeAgreement {
    /// `None` if no judge graded anything. Grades that a regrade replaced are left out.
    pub(crate) fn of_trials<'t, 'a: 't>(
        trials: impl Iterator<Item = &'t MarkedTrial<'a>>,
    ) -> Option<Self> {
        let mut judge = Self::default();
        let mut all_votes = 0.0;
        let mut all_agreeing = 0.0;
        for trial in trials {
            let Some(result) = trial.usable_result() else {
                continue;
            };
            let mut latest_grades = HashMap::new();
            let mut latest_reviews = HashMap::new();
            for grade in &result.grades {
                if grade.by == Grader::Person {
                    latest_reviews.insert(grade.check, grade);
                } else {
                    latest_grades.insert(grade.check, grade);
                }
            }
            for grade in latest_grades.into_values() {
                let Grader::Judge {
                    model,
                    votes,
                    agreeing,
                    blind,
                } = &grade.by
                else {
                    continue;
                };
                if grade.outcome.score().is_none() {
                    continue;
                }
                judge.verdicts += 1;
                judge.not_blind += usize::from(*blind == Some(false));
                if !judge.models.contains(model) {
                    judge.models.insert(model.clone());
                }
                if let Some(review) = latest_reviews.get(&grade.check) {
                    judge.reviewed += 1;
                    judge.upheld += usize::from(held(trial, review) == held(trial, grade));
                }
                if *votes > 1 {
                    judge.voted += 1;
                    judge.unanimous += usize::from(agreeing >= votes);
                    all_votes += f64::from(*votes);
                    all_agreeing += f64::from(*agreeing.min(votes));
                }
            }
        }
        if judge.models.is_empty() {
            return None;
        }
        if judge.voted > 0 {
            judge.agreement = Some(all_agreeing / all_votes);
        }
        Some(judge)
    }
}

/// Whether the grade says that its check held.
fn held(trial: &MarkedTrial, grade: &Grade) -> Option<bool> {
    let (check, _) = trial.marks.get(grade.check)?;
    Some(check.holds(grade.outcome.score()?))
}
