//! The one thing to try next.

use std::collections::HashSet;

use serde_json::{Map, Value};
use skilltrial_core::{ArmRole, Cause, Listed, Metric, RunPlan, SuiteKind};
use skilltrial_stats::meets;

use crate::{Finding, FindingKind, GateResult, Status, SuiteSummary, Summary, Verdict, gaps};

/// A description is worth tuning when its accuracy is below this.
const GOOD_ACCURACY: f64 = 0.85;
/// It is also worth tuning when it fires on less than this share of its own requests.
const GOOD_RECALL: f64 = 0.8;

/// The faults that show even though the skill was loaded, and so lie in its body.
const FAULTS_OF_THE_BODY: [FindingKind; 7] = [
    FindingKind::NoHelpWhenForced,
    FindingKind::Harms,
    FindingKind::PassesOnlyWithout,
    FindingKind::FailsInBoth,
    FindingKind::FailsEveryRepeat,
    FindingKind::Flips,
    FindingKind::CheckFails,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    /// What the user should change or look at.
    pub text: String,
    /// What to have skilltrial do after that.
    pub step: Option<NextStep>,
}

/// Something for skilltrial to do. A view spells it as a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NextStep {
    Run(RunArguments),
    /// Run only the trials that have no result.
    Resume(RunArguments),
    /// Run again without reusing any stored trial.
    RunFresh(RunArguments),
    Plan(RunArguments),
    ListCases(RunArguments),
    Lint(RunArguments),
    /// Let a person grade the checks that wait for one.
    Review(RunArguments),
    TuneDescription(RunArguments),
    ReviseBody(RunArguments),
    Regrade {
        run: String,
    },
    /// Check that the agents are installed and signed in.
    Diagnose,
}

/// What a step works on. It keeps the run's flags, or the step would measure something else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunArguments {
    pub paths: Vec<String>,
    pub flags: Map<String, Value>,
}

pub(crate) fn next(summary: &Summary, plan: &RunPlan) -> Option<Advice> {
    let arguments = RunArguments {
        paths: plan.paths.clone(),
        flags: plan.flags.clone(),
    };
    if summary.is_in_progress {
        return None;
    }
    let advice = if summary.was_interrupted() {
        let remedy = gaps::remedy(Cause::Interrupted);
        Some(Advice::new(remedy, NextStep::Resume(arguments)))
    } else {
        match summary.verdict {
            Verdict::Invalid => None,
            Verdict::Pass => after_pass(summary, &arguments),
            Verdict::Fail => Some(after_failure(summary, arguments)),
            Verdict::NotMeasured => Some(after_not_measured(summary, arguments)),
        }
    };
    if summary.shard.is_some() {
        return Some(for_shard(summary, advice));
    }
    advice
}

impl Advice {
    fn new(text: &str, step: impl Into<Option<NextStep>>) -> Self {
        Self {
            text: text.to_owned(),
            step: step.into(),
        }
    }
}

/// A run can pass its gates and still have failed trials.
fn after_pass(summary: &Summary, arguments: &RunArguments) -> Option<Advice> {
    let first_fault = faults(summary).next()?;
    let Some(suite) = summary
        .suites
        .iter()
        .find(|suite| needs_tuning(suite, summary))
    else {
        return Some(Advice::new(&first_fault.advice, None));
    };
    let finding = summary
        .findings
        .iter()
        .find(|finding| finding.suite == suite.id)
        .unwrap_or(first_fault);
    let step = narrow_to_skill(arguments, suite, summary).map(NextStep::TuneDescription);
    Some(Advice::new(&finding.advice, step))
}

fn after_failure(summary: &Summary, arguments: RunArguments) -> Advice {
    let failed_suites: HashSet<&String> = summary
        .suites
        .iter()
        .filter(|suite| suite.status() == Status::Fail)
        .map(|suite| &suite.id)
        .collect();
    let failed_the_run = |finding: &&Finding| {
        finding.kind == FindingKind::Regressed || failed_suites.contains(&finding.suite)
    };
    let finding = faults(summary)
        .find(failed_the_run)
        .or_else(|| faults(summary).next());
    let Some(finding) = finding else {
        return Advice::new(
            "read the evidence for what failed",
            NextStep::Run(arguments),
        );
    };
    let step = authoring_step(finding, summary, &arguments).unwrap_or(NextStep::Run(arguments));
    Advice::new(&finding.advice, step)
}

/// The step in which a model would mend this fault, if there is one.
fn authoring_step(
    finding: &Finding,
    summary: &Summary,
    arguments: &RunArguments,
) -> Option<NextStep> {
    if finding.kind == FindingKind::Regressed {
        return None;
    }
    let suite = summary
        .suites
        .iter()
        .find(|suite| suite.id == finding.suite && suite.arm == finding.arm)?;
    let arguments = narrow_to_skill(arguments, suite, summary)?;
    if needs_tuning(suite, summary) {
        Some(NextStep::TuneDescription(arguments))
    } else if suite.kind == SuiteKind::Task && FAULTS_OF_THE_BODY.contains(&finding.kind) {
        Some(NextStep::ReviseBody(arguments))
    } else {
        None
    }
}

fn after_not_measured(summary: &Summary, arguments: RunArguments) -> Advice {
    let stop_cause = summary.stopped.as_ref().map(|stopped| stopped.cause);
    let commonest_cause = summary.unmeasured.first().map(|group| group.cause);
    if let Some(cause) = stop_cause.or(commonest_cause) {
        return Advice::new(
            gaps::remedy(cause),
            step_for_cause(cause, summary, arguments),
        );
    }
    if summary.has_trials_to_run() {
        return Advice::new(
            "run the trials that were skipped",
            NextStep::Resume(arguments),
        );
    }
    if summary.gates().any(GateResult::lacks_denominator) {
        let text = "a gated precision is undefined, as its label was never observed: gate on its recall too";
        return Advice::new(text, None);
    }
    let mut comparisons = summary.all_comparisons();
    if comparisons.any(|comparison| comparison.gate == Some(Status::NotMeasured)) {
        let text = "it looks worse than the older version; confirm that on fresh trials";
        return Advice::new(text, NextStep::RunFresh(arguments));
    }
    if summary.unchecked_suites().next().is_some() {
        let text = "give the cases checks, since nothing was tested";
        return Advice::new(text, NextStep::Lint(arguments));
    }
    let text = "no gate applies to these cases: select others, or add a gate";
    Advice::new(text, NextStep::ListCases(arguments))
}

fn step_for_cause(cause: Cause, summary: &Summary, arguments: RunArguments) -> Option<NextStep> {
    let step = match cause {
        Cause::LoginRefused | Cause::Crashed => NextStep::Diagnose,
        Cause::AwaitingReview => NextStep::Review(arguments),
        Cause::NotOffered => NextStep::Plan(arguments),
        Cause::JudgeUnusable if summary.stopped.is_some() => NextStep::Resume(arguments),
        Cause::JudgeUnusable | Cause::CheckBroken => NextStep::Regrade {
            run: summary.run.clone()?,
        },
        Cause::QuotaSpent
        | Cause::BudgetSpent
        | Cause::RateLimited
        | Cause::Outage
        | Cause::NoSpace => NextStep::Resume(arguments),
        _ => NextStep::Run(arguments),
    };
    Some(step)
}

/// A shard gets no step, because any step would start a run of all the cases.
fn for_shard(summary: &Summary, usual: Option<Advice>) -> Advice {
    if let Some(usual) = usual
        && !summary.is_complete_shard()
    {
        let text = format!("{}, then run this shard again with --resume", usual.text);
        return Advice::new(&text, None);
    }
    let text = "give the folders of all the shards to `skilltrial merge`, which applies the gates";
    Advice::new(text, None)
}

fn faults(summary: &Summary) -> impl Iterator<Item = &Finding> {
    summary
        .findings
        .iter()
        .filter(|finding| finding.kind.is_fault())
}

fn needs_tuning(suite: &SuiteSummary, summary: &Summary) -> bool {
    let is_below = |metric: Metric, floor| {
        suite
            .value(metric)
            .is_some_and(|value| !meets(value, floor))
    };
    suite.kind == SuiteKind::Trigger
        && suite.role == ArmRole::Candidate
        // No wording helps a description that the model is never shown.
        && summary.listed(suite) != Some(Listed::NameOnly)
        && (is_below(Metric::Accuracy, GOOD_ACCURACY) || is_below(Metric::recall_yes(), GOOD_RECALL))
}

/// Authoring works on one skill at a time, so a run of several is narrowed to this suite's skill.
fn narrow_to_skill(
    arguments: &RunArguments,
    suite: &SuiteSummary,
    summary: &Summary,
) -> Option<RunArguments> {
    let skill = suite.skill.as_ref()?;
    let mut arguments = arguments.clone();
    if summary
        .suites
        .iter()
        .any(|other| other.skill != suite.skill)
    {
        arguments.paths = vec![skill.clone()];
    }
    Some(arguments)
}
