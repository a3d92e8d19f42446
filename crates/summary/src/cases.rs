//! How each case went, with the evidence for what failed.

use std::collections::BTreeSet;

use serde::Serialize;
use skilltrial_core::text::{cut_middle, shorten};
use skilltrial_core::{PlannedCheck, Source};

use crate::trials::{CaseTrials, Mark, NO, PassCount, YES, is_counted, is_trigger};

// A summary keeps only excerpts. The stored trial has the whole prompt and all the evidence.
const MOST_PROMPT_CHARACTERS: usize = 400;
const MOST_EVIDENCE_BYTES: usize = 2000;
const MOST_PIECES_OF_EVIDENCE: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CaseSummary {
    pub id: String,
    pub prompt: String,
    pub source: Source,
    pub should_trigger: Option<bool>,
    pub passed: usize,
    /// Trials that were measured and have a check that counts.
    pub measured: usize,
    pub failures: Vec<CheckFailure>,
}

/// A check that failed in at least one repeat of a case.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckFailure {
    /// The check's description. `None` stands for every check of the trials that were forfeited.
    pub check: Option<String>,
    pub failed: usize,
    pub measured: usize,
    /// What differing evidence the repeats gave.
    pub evidence: Vec<String>,
    /// For a `skill_triggered` check, the skill that it is about and whether that should have
    /// fired.
    pub skill: Option<String>,
    pub should_trigger: Option<bool>,
    /// The other skills that fired in the trials where that one should have and did not.
    pub fired_instead: BTreeSet<String>,
}

pub(crate) fn excerpt(prompt: &str) -> String {
    shorten(prompt, MOST_PROMPT_CHARACTERS)
}

impl CaseSummary {
    pub(crate) fn new(case: &CaseTrials) -> Self {
        let PassCount { passed, measured } = case.pass_count();
        let mut failures = vec![CheckFailure::of_forfeits(case)];
        for (position, check) in case.case.checks.iter().enumerate() {
            if is_counted(check) {
                failures.push(CheckFailure::of_check(case, position, check));
            }
        }
        failures.retain(|failure| failure.failed > 0);
        Self {
            id: case.case.id.clone(),
            prompt: excerpt(&case.case.prompt),
            source: case.case.source.clone(),
            should_trigger: case.should_trigger(),
            passed,
            measured,
            failures,
        }
    }

    /// Whether it was measured more than once and never passed.
    pub fn always_fails(&self) -> bool {
        self.passed == 0 && self.measured > 1
    }
}

impl CheckFailure {
    const NONE: Self = Self {
        check: None,
        failed: 0,
        measured: 0,
        evidence: Vec::new(),
        skill: None,
        should_trigger: None,
        fired_instead: BTreeSet::new(),
    };

    fn of_forfeits(case: &CaseTrials) -> Self {
        let mut failure = Self::NONE;
        for trial in &case.trials {
            let Some(result) = trial.usable_result() else {
                continue;
            };
            if trial.pass().is_none() {
                continue;
            }
            failure.measured += 1;
            if let Some(reason) = &result.forfeited {
                failure.add(reason);
            }
        }
        failure
    }

    fn of_check(case: &CaseTrials, position: usize, check: &PlannedCheck) -> Self {
        let should_trigger = match check.expected_label.as_deref() {
            Some(YES) if is_trigger(check) => Some(true),
            Some(NO) if is_trigger(check) => Some(false),
            _ => None,
        };
        let mut failure = Self {
            check: Some(check.description.clone()),
            skill: check.skill.clone(),
            should_trigger,
            ..Self::NONE
        };
        for trial in &case.trials {
            let Some(result) = trial.unforfeited_result() else {
                continue;
            };
            let Some(Mark::Scored { held, evidence, .. }) = trial.mark(position) else {
                continue;
            };
            failure.measured += 1;
            if held {
                continue;
            }
            failure.add(evidence);
            if should_trigger != Some(true) {
                continue;
            }
            for activation in &result.activations {
                if check
                    .skill
                    .as_ref()
                    .is_none_or(|skill| activation.skill != *skill)
                {
                    failure.fired_instead.insert(activation.skill.to_string());
                }
            }
        }
        failure
    }

    fn add(&mut self, evidence: &str) {
        self.failed += 1;
        let evidence = cut_middle(evidence.trim(), MOST_EVIDENCE_BYTES);
        if !evidence.is_empty()
            && self.evidence.len() < MOST_PIECES_OF_EVIDENCE
            && !self.evidence.contains(&evidence)
        {
            self.evidence.push(evidence);
        }
    }
}
