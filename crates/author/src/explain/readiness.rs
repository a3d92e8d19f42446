//! Whether a run shows the skill to be ready, in need of fixes, or broken. No model has a say.

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, Metric, SuiteKind};
use skilltrial_summary::{Direction, FindingKind, GateResult, Status, Summary, Verdict};

use super::skill_run::suites_under_test;

/// Below this rate, the skill fails more often than not.
const BROKEN_BELOW: f64 = 0.5;
/// A skill is not called ready while more than this share of its trials has no result.
const MOST_MISSING: f64 = 0.1;
/// These findings call for a fix even if every gate passed.
const SERIOUS_FINDINGS: [FindingKind; 5] = [
    FindingKind::ScriptFails,
    FindingKind::NeverFired,
    FindingKind::FailsEveryRepeat,
    FindingKind::FailsInBoth,
    FindingKind::PassesOnlyWithout,
];

pub struct Assessment {
    pub readiness: Readiness,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Readiness {
    Ready,
    NeedsFixes,
    Broken,
    NotMeasured,
}

impl Assessment {
    pub fn of(summary: &Summary) -> Self {
        if does_harm(summary) {
            return Self::new(
                Readiness::Broken,
                "the agent does worse with the skill than without it",
            );
        }
        if matches!(summary.verdict, Verdict::NotMeasured | Verdict::Invalid) {
            return Self::new(Readiness::NotMeasured, "the run has no verdict");
        }
        let failed = Vec::from_iter(summary.gates().filter(|gate| gate.status == Status::Fail));
        if let Some(result) = failed.iter().find(|result| shows_broken(result)) {
            Self::new(
                Readiness::Broken,
                format!("{} is under 50%", result.gate.metric),
            )
        } else if summary.verdict == Verdict::Pass {
            Self::of_passed(summary)
        } else if failed.is_empty() {
            Self::new(Readiness::NeedsFixes, "it is worse than the older version")
        } else {
            Self::new(
                Readiness::NeedsFixes,
                format!("{} failed", count(failed.len(), "gate")),
            )
        }
    }

    fn of_passed(summary: &Summary) -> Self {
        let mut findings = summary.findings.iter();
        if let Some(finding) = findings.find(|finding| SERIOUS_FINDINGS.contains(&finding.kind)) {
            return Self::new(
                Readiness::NeedsFixes,
                format!("every gate passed, but {}", finding.message),
            );
        }
        let under_test = summary
            .suites
            .iter()
            .filter(|suite| suite.role == ArmRole::Candidate);
        let planned: usize = under_test.clone().map(|suite| suite.trials.planned).sum();
        let missing: usize = under_test.map(|suite| suite.trials.unmeasured).sum();
        if missing as f64 > MOST_MISSING * planned as f64 {
            let reason = format!(
                "every gate passed, but {missing} of {} are unmeasured",
                count(planned, "trial")
            );
            return Self::new(Readiness::NotMeasured, reason);
        }
        let lacks = |kind| suites_under_test(summary, kind).next().is_none();
        let caveat = if lacks(SuiteKind::Trigger) {
            ", though the run had no trigger tests"
        } else if lacks(SuiteKind::Task) {
            ", though the run had no task tests"
        } else if (summary.findings.iter()).any(|it| it.kind == FindingKind::TooFewTrials) {
            ", though the trials are too few to show that the skill helps"
        } else {
            ""
        };
        Self::new(Readiness::Ready, format!("every gate passed{caveat}"))
    }

    fn new(readiness: Readiness, reason: impl Into<String>) -> Self {
        Self {
            readiness,
            reason: reason.into(),
        }
    }
}

impl Readiness {
    pub fn label(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::NeedsFixes => "needs fixes",
            Self::Broken => "broken",
            Self::NotMeasured => "not measured",
        }
    }
}

fn does_harm(summary: &Summary) -> bool {
    summary.all_comparisons().any(|comparison| {
        comparison.against_role == ArmRole::WithoutSkill
            && comparison.pass_rate.verdict == Direction::Worse
    })
}

/// It goes by the upper bound, so that unmeasured trials can never make a skill broken.
fn shows_broken(result: &GateResult) -> bool {
    let main_metrics = [Metric::recall_yes(), Metric::Accuracy, Metric::Score];
    main_metrics.contains(&result.gate.metric)
        && result
            .bounds
            .is_some_and(|bounds| bounds.high < BROKEN_BELOW)
}
