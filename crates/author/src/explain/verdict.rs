//! Ready, needs fixes or broken. No model has a say in this.

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, SuiteKind};
use skilltrial_summary::{Direction, FindingKind, Status, Summary, Verdict};

use super::candidates;

/// Below this, failing is the rule.
const BROKEN_BELOW: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Readiness {
    Ready,
    NeedsFixes,
    Broken,
    NotMeasured,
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

/// What the summary of the whole run says of one skill. Its gates may rest on the other skills' requests too.
pub fn narrow(mut summary: Summary, skill: &str) -> Summary {
    let all = summary.suites.len();
    summary
        .suites
        .retain(|suite| suite.skill.as_deref() == Some(skill));
    if summary.suites.len() == all {
        return summary;
    }
    let own = Vec::from_iter(summary.suites.iter().map(|suite| suite.id.clone()));
    summary
        .comparisons
        .retain(|comparison| own.contains(&comparison.suite));
    summary
        .findings
        .retain(|finding| own.contains(&finding.suite));
    summary
        .pools
        .retain(|pool| pool.suites.iter().all(|suite| own.contains(suite)));
    summary.trials.planned = summary
        .suites
        .iter()
        .map(|suite| suite.trials.planned)
        .sum();
    summary.trials.measured = summary
        .suites
        .iter()
        .map(|suite| suite.trials.measured)
        .sum();
    let regressions = summary
        .all_comparisons()
        .filter_map(|it| it.gate)
        .filter(|gate| *gate != Status::Pass);
    summary.verdict = match summary
        .gates()
        .map(|gate| gate.status)
        .chain(regressions)
        .max()
    {
        Some(Status::Pass) => Verdict::Pass,
        Some(Status::Fail) => Verdict::Fail,
        _ => Verdict::NotMeasured,
    };
    summary
}

pub fn of(summary: &Summary) -> (Readiness, String) {
    let failed = || summary.gates().filter(|gate| gate.status == Status::Fail);
    // By its bounds, so that unmeasured trials can never make a skill broken.
    let hopeless = failed().find(|it| {
        ["recall.yes", "accuracy", "score"].contains(&it.gate.metric.to_string().as_str())
            && it.bounds.is_some_and(|bounds| bounds.high < BROKEN_BELOW)
    });
    let harms = summary.all_comparisons().any(|it| {
        it.against_role == ArmRole::WithoutSkill && it.pass_rate.verdict == Direction::Worse
    });
    let lasting = summary.findings.iter().find(|it| {
        matches!(
            it.kind,
            FindingKind::NeverFired
                | FindingKind::FailsEveryRepeat
                | FindingKind::FailsInBoth
                | FindingKind::PassesOnlyWithout
        )
    });
    match (summary.verdict, hopeless, lasting) {
        _ if harms => (
            Readiness::Broken,
            "the agent does worse with the skill than without it".into(),
        ),
        (Verdict::NotMeasured | Verdict::Invalid, ..) => {
            (Readiness::NotMeasured, "the run has no verdict".into())
        }
        (_, Some(gate), _) => (
            Readiness::Broken,
            format!("{} is under 50%", gate.gate.metric),
        ),
        (Verdict::Fail, ..) if failed().count() == 0 => (
            Readiness::NeedsFixes,
            "it is worse than the older version".into(),
        ),
        (Verdict::Fail, ..) => (
            Readiness::NeedsFixes,
            format!("{} failed", count(failed().count(), "gate")),
        ),
        (Verdict::Pass, _, Some(finding)) => (
            Readiness::NeedsFixes,
            format!("every gate passed, but {}", finding.message),
        ),
        (Verdict::Pass, ..) => {
            let untested = [(SuiteKind::Trigger, "trigger"), (SuiteKind::Task, "task")].into_iter();
            let mut untested =
                untested.filter(|(kind, _)| candidates(summary, *kind).next().is_none());
            let caveat = untested
                .next()
                .map(|(_, kind)| format!(", though the run had no {kind} tests"));
            (
                Readiness::Ready,
                format!("every gate passed{}", caveat.unwrap_or_default()),
            )
        }
    }
}
