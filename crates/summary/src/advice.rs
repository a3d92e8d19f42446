//! The one thing to try next.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;
use skilltrial_core::{Cause, Manifest};

use crate::{FindingKind, GateResult, Status, Summary, Verdict, gaps};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Advice {
    pub text: String,
    /// What to run after that, quoted for a POSIX shell.
    pub command: Option<String>,
}

pub(crate) fn next(summary: &Summary, manifest: &Manifest) -> Option<Advice> {
    let on_paths = |verb: &str| Some(command_line(verb, manifest));
    let advise = |text: &str, command| Some(Advice { text: text.to_owned(), command });
    let run_with = |flag: &str| on_paths("run").map(|command| format!("{command} {flag}"));
    let resume = || run_with("--resume");
    match summary.verdict {
        _ if summary.was_interrupted() => advise(gaps::remedy(Cause::Interrupted), resume()),
        Verdict::Invalid => None,
        Verdict::Pass => {
            advise(&summary.findings.iter().find(|finding| finding.kind.is_fault())?.advice, None)
        }
        Verdict::Fail => {
            let failed: HashSet<&String> =
                summary.suites.iter().filter(|it| it.status() == Status::Fail).map(|it| &it.id).collect();
            let faults = || summary.findings.iter().filter(|finding| finding.kind.is_fault());
            let finding = faults().find(|it| it.kind == FindingKind::Regressed || failed.contains(&it.suite));
            let text = finding.or_else(|| faults().next()).map(|finding| finding.advice.as_str());
            advise(text.unwrap_or("read the evidence for what failed"), on_paths("run"))
        }
        Verdict::NotMeasured => {
            let stopped = summary.stopped.as_ref().map(|stopped| stopped.cause);
            match stopped.or(summary.unmeasured.first().map(|gap| gap.cause)) {
                Some(cause) => {
                    let command = match cause {
                        Cause::LoginRefused | Cause::Crashed => Some("skilltrial doctor".to_owned()),
                        Cause::AwaitingReview => on_paths("serve"),
                        Cause::NotOffered => on_paths("plan"),
                        Cause::JudgeUnusable if stopped.is_some() => resume(),
                        Cause::JudgeUnusable | Cause::CheckBroken => {
                            summary.run.as_ref().map(|run| format!("skilltrial regrade {}", quote(run)))
                        }
                        Cause::QuotaSpent
                        | Cause::BudgetSpent
                        | Cause::RateLimited
                        | Cause::Outage
                        | Cause::NoSpace => resume(),
                        _ => on_paths("run"),
                    };
                    advise(gaps::remedy(cause), command)
                }
                None if summary.has_trials_to_run() => advise("run the trials that were skipped", resume()),
                None if summary.gates().any(GateResult::lacks_denominator) => advise(
                    "a gated precision is undefined, as its label was never observed: gate on its recall too",
                    None,
                ),
                None if summary.all_comparisons().any(|it| it.gate == Some(Status::NotMeasured)) => advise(
                    "it looks worse than the older version; confirm that on fresh trials",
                    run_with("--fresh"),
                ),
                None if summary.unchecked_suites().next().is_some() => {
                    advise("give the cases checks, since nothing was tested", on_paths("lint"))
                }
                None => {
                    advise("no gate applies to these cases: select others, or add a gate", on_paths("list"))
                }
            }
        }
    }
}

/// With the run's own flags, or the command would measure something else.
fn command_line(verb: &str, manifest: &Manifest) -> String {
    let mut words = [vec![verb.to_owned()], manifest.paths.clone()].concat();
    let is_taken = |name: &str| match verb {
        "run" | "plan" => true,
        "list" | "lint" => ["skill", "experiment", "set"].contains(&name),
        _ => false,
    };
    for (name, value) in manifest.flags.iter().filter(|(name, _)| is_taken(name)) {
        let flag = format!("--{}", name.replace('_', "-"));
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            match value {
                Value::Bool(is_on) => words.extend(is_on.then(|| flag.clone())),
                Value::String(text) => words.extend([flag.clone(), text.clone()]),
                number => words.extend([flag.clone(), number.to_string()]),
            }
        }
    }
    words.iter().fold("skilltrial".to_owned(), |command, word| format!("{command} {}", quote(word)))
}

fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./:@+,=".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
