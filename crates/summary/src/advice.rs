//! The one thing to try next.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;
use skilltrial_core::{ArmRole, Cause, Listed, Manifest, SuiteKind};
use skilltrial_stats::meets;

use crate::{FindingKind, GateResult, Status, SuiteSummary, Summary, Verdict, gaps};

/// Faults that show though the skill was loaded.
const ABOUT_THE_BODY: [FindingKind; 7] = [
    FindingKind::NoHelpWhenForced,
    FindingKind::Harms,
    FindingKind::PassesOnlyWithout,
    FindingKind::FailsInBoth,
    FindingKind::FailsEveryRepeat,
    FindingKind::Flips,
    FindingKind::CheckFails,
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Advice {
    pub text: String,
    /// What to run after that, quoted for a POSIX shell.
    pub command: Option<String>,
}

pub(crate) fn next(summary: &Summary, manifest: &Manifest) -> Option<Advice> {
    let on_paths = |verb: &str| Some(command_line(verb, &manifest.plan.paths, manifest));
    // Authoring works on one skill at a time.
    let on_skill = |verb: &str, suite: &SuiteSummary| {
        let skill = std::slice::from_ref(suite.skill.as_ref()?);
        let is_alone = summary
            .suites
            .iter()
            .all(|other| other.skill == suite.skill);
        Some(command_line(
            verb,
            if is_alone {
                &manifest.plan.paths
            } else {
                skill
            },
            manifest,
        ))
    };
    let advise = |text: &str, command| {
        Some(Advice {
            text: text.to_owned(),
            command,
        })
    };
    let run_with = |flag: &str| on_paths("run").map(|command| format!("{command} {flag}"));
    let resume = || run_with("--resume");
    match summary.verdict {
        _ if summary.was_interrupted() => advise(gaps::remedy(Cause::Interrupted), resume()),
        Verdict::Invalid => None,
        Verdict::Pass => {
            let finding = summary
                .findings
                .iter()
                .find(|finding| finding.kind.is_fault())?;
            let tuning = summary
                .suites
                .iter()
                .find(|suite| needs_tuning(suite, summary));
            let finding = summary
                .findings
                .iter()
                .find(|it| tuning.is_some_and(|suite| suite.id == it.suite))
                .unwrap_or(finding);
            advise(
                &finding.advice,
                tuning.and_then(|suite| on_skill("optimize", suite)),
            )
        }
        Verdict::Fail => {
            let failed: HashSet<&String> = summary
                .suites
                .iter()
                .filter(|it| it.status() == Status::Fail)
                .map(|it| &it.id)
                .collect();
            let faults = || {
                summary
                    .findings
                    .iter()
                    .filter(|finding| finding.kind.is_fault())
            };
            let finding =
                faults().find(|it| it.kind == FindingKind::Regressed || failed.contains(&it.suite));
            let finding = finding.or_else(|| faults().next());
            let text = finding.map(|finding| finding.advice.as_str());
            let command = finding.and_then(|finding| {
                let suite = summary
                    .suites
                    .iter()
                    .find(|it| (&it.id, &it.arm) == (&finding.suite, &finding.arm))?;
                match finding.kind {
                    FindingKind::Regressed => None,
                    _ if needs_tuning(suite, summary) => on_skill("optimize", suite),
                    kind if suite.kind == SuiteKind::Task && ABOUT_THE_BODY.contains(&kind) => {
                        on_skill("improve", suite)
                    }
                    _ => None,
                }
            });
            advise(
                text.unwrap_or("read the evidence for what failed"),
                command.or_else(|| on_paths("run")),
            )
        }
        Verdict::NotMeasured => {
            let stopped = summary.stopped.as_ref().map(|stopped| stopped.cause);
            match stopped.or(summary.unmeasured.first().map(|gap| gap.cause)) {
                Some(cause) => {
                    let command = match cause {
                        Cause::LoginRefused | Cause::Crashed => {
                            Some("skilltrial doctor".to_owned())
                        }
                        Cause::AwaitingReview => on_paths("serve"),
                        Cause::NotOffered => on_paths("plan"),
                        Cause::JudgeUnusable if stopped.is_some() => resume(),
                        Cause::JudgeUnusable | Cause::CheckBroken => summary
                            .run
                            .as_ref()
                            .map(|run| format!("skilltrial regrade {}", quote(run))),
                        Cause::QuotaSpent
                        | Cause::BudgetSpent
                        | Cause::RateLimited
                        | Cause::Outage
                        | Cause::NoSpace => resume(),
                        _ => on_paths("run"),
                    };
                    advise(gaps::remedy(cause), command)
                }
                None if summary.has_trials_to_run() => {
                    advise("run the trials that were skipped", resume())
                }
                None if summary.gates().any(GateResult::lacks_denominator) => advise(
                    "a gated precision is undefined, as its label was never observed: gate on its recall too",
                    None,
                ),
                None if summary
                    .all_comparisons()
                    .any(|it| it.gate == Some(Status::NotMeasured)) =>
                {
                    advise(
                        "it looks worse than the older version; confirm that on fresh trials",
                        run_with("--fresh"),
                    )
                }
                None if summary.unchecked_suites().next().is_some() => advise(
                    "give the cases checks, since nothing was tested",
                    on_paths("lint"),
                ),
                None => advise(
                    "no gate applies to these cases: select others, or add a gate",
                    on_paths("list"),
                ),
            }
        }
    }
}

/// With the run's own flags, or the command would measure something else.
fn command_line(verb: &str, paths: &[String], manifest: &Manifest) -> String {
    let mut words = [vec![verb.to_owned()], paths.to_vec()].concat();
    let is_taken = |name: &str| match verb {
        "run" | "plan" => true,
        "list" | "lint" => ["skill", "experiment", "set"].contains(&name),
        "optimize" | "improve" => match name {
            "skill" | "library" | "isolation" | "env" | "timeout" => true,
            // They take no matrix.
            "agent" | "model" => manifest
                .plan
                .flags
                .get(name)
                .and_then(|all| all.get(1))
                .is_none(),
            "window" => verb == "optimize",
            "allow_tools" | "judge_model" => verb == "improve",
            _ => false,
        },
        _ => false,
    };
    for (name, value) in manifest
        .plan
        .flags
        .iter()
        .filter(|(name, _)| is_taken(name))
    {
        let flag = format!("--{}", name.replace('_', "-"));
        for value in value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
        {
            match value {
                Value::Bool(is_on) => words.extend(is_on.then(|| flag.clone())),
                Value::String(text) => words.extend([flag.clone(), text.clone()]),
                number => words.extend([flag.clone(), number.to_string()]),
            }
        }
    }
    words.iter().fold("skilltrial".to_owned(), |command, word| {
        format!("{command} {}", quote(word))
    })
}

/// Whether its accuracy is under 85%, or more than 20% of its positives are missed.
fn needs_tuning(suite: &SuiteSummary, summary: &Summary) -> bool {
    let is_under = |metric, floor| {
        suite
            .value(metric)
            .is_some_and(|value| !meets(value, floor))
    };
    (suite.kind, suite.role) == (SuiteKind::Trigger, ArmRole::Candidate)
        && summary.listed(suite) != Some(Listed::NameOnly)
        && (is_under("accuracy", 0.85) || is_under("recall.yes", 0.8))
}

fn quote(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "_-./:@+,=".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
