//! One `iteration-N` folder of a skill-creator workspace, as its aggregator and its viewer both
//! read it.

mod benchmark;
mod preference;
mod workspace;

use std::collections::HashSet;

use serde_json::{Value, json};
use skilltrial_core::{
    ArmRole, Code, Manifest, PlannedArm, PlannedCase, Preference, Problem, SuiteKind, TrialKey,
    TrialResult,
};
use skilltrial_summary::summarize;
use skilltrial_summary::trials::{ArmTrials, Mark, MarkedTrial, by_suite, line_up};

use crate::words::list;
pub use workspace::{IterationError, WrittenIteration, write_skill_creator_iteration};

/// All paths are relative to the `iteration-N` folder, with `/` between folders.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SkillCreatorExport {
    /// Each file's path and contents.
    pub files: Vec<(String, String)>,
    /// The `outputs` folder of each graded trial. Create it even if it stays empty: the viewer
    /// finds runs by it.
    pub outputs: Vec<(TrialKey, String)>,
    /// What was left out. With an error among them there are no files.
    pub problems: Vec<Problem>,
}

/// A measured trial, which skill-creator calls a run.
struct GradedRun<'a> {
    eval: u64,
    name: String,
    configuration: String,
    result: &'a TrialResult,
    /// The score, which skill-creator calls the pass rate.
    score: f64,
    /// Each counted check's description, whether it held, and the evidence.
    checks: Vec<(&'a str, bool, &'a str)>,
}

/// Exports the task suites that have the same arms as the first. Trigger suites have no place in
/// the layout.
pub fn skill_creator_files(manifest: &Manifest, results: &[TrialResult]) -> SkillCreatorExport {
    let arms = line_up(manifest, results);
    let mut export = SkillCreatorExport::default();
    let suites = export.choose_suites(&arms);
    let configurations = suites
        .first()
        .and_then(|arms| arms.first())
        .map(|trials| configurations(&trials.suite.arms))
        .unwrap_or_default();
    let mut eval_ids = eval_ids(
        suites
            .iter()
            .filter_map(|arms| arms.first())
            .flat_map(|trials| &trials.suite.cases),
    )
    .into_iter();
    let mut runs = Vec::new();
    for arms in &suites {
        let Some(suite) = arms.first().map(|arm| arm.suite) else {
            continue;
        };
        for ((position, case), eval) in suite.cases.iter().enumerate().zip(&mut eval_ids) {
            let name = if suites.len() > 1 {
                format!("{}/{}", suite.id, case.id)
            } else {
                case.id.clone()
            };
            let metadata = metadata(eval, &name, case);
            export.add(format!("eval-{eval}/eval_metadata.json"), &metadata);
            for (arm, configuration) in arms.iter().zip(&configurations) {
                // The viewer looks no further up than a run's parent.
                export.add(
                    format!("eval-{eval}/{configuration}/eval_metadata.json"),
                    &metadata,
                );
                for trial in arm
                    .cases
                    .get(position)
                    .into_iter()
                    .flat_map(|case| &case.trials)
                {
                    let folder = format!(
                        "eval-{eval}/{configuration}/run-{}",
                        u64::from(trial.repeat) + 1
                    );
                    let run = GradedRun::new(eval, &name, configuration, trial);
                    export.add_run(&folder, trial, run.as_ref());
                    runs.extend(run);
                }
            }
            export.add_comparisons(eval, case, arms, &manifest.outcome.preferences);
        }
    }
    if runs.is_empty() {
        let problem = Problem::error(
            Code::NothingToExport,
            "the run has no measured task trial for skill-creator to show",
        );
        return SkillCreatorExport {
            problems: vec![problem.remedy("export a run of task cases")],
            ..Default::default()
        };
    }
    let summary = summarize(manifest, results);
    export.add(
        "benchmark.json".to_owned(),
        &benchmark::benchmark(manifest, &summary, &configurations, &runs),
    );
    export
        .files
        .push(("benchmark.md".to_owned(), crate::markdown(&summary)));
    export
}

impl SkillCreatorExport {
    fn choose_suites<'t, 'a>(&mut self, arms: &'t [ArmTrials<'a>]) -> Vec<&'t [ArmTrials<'a>]> {
        let tasks: Vec<_> = by_suite(arms)
            .filter(|arms| {
                arms.iter()
                    .all(|trials| trials.suite.kind == SuiteKind::Task)
            })
            .collect();
        let shape = |arms: &[ArmTrials<'a>]| {
            arms.iter()
                .map(|trials| (trials.arm.id.name(), trials.arm.role))
                .collect::<Vec<_>>()
        };
        let first = tasks.first().map(|arms| shape(arms));
        let (chosen, others): (Vec<_>, Vec<_>) = tasks
            .into_iter()
            .partition(|arms| Some(shape(arms)) == first);
        if !others.is_empty() {
            let ids = list(
                others
                    .iter()
                    .filter_map(|arms| arms.first())
                    .map(|arm| &arm.suite.id),
                5,
            );
            let message =
                format!("left out {ids}: one benchmark needs the same arms in every suite");
            self.problems.push(
                Problem::warning(Code::SuiteNotExported, message)
                    .remedy("run and export them apart"),
            );
        }
        chosen
    }

    fn add(&mut self, path: String, value: &Value) {
        self.files.push((path, format!("{value:#}\n")));
    }

    /// Adds a file for each blind comparison of an arm under test on this case.
    fn add_comparisons(
        &mut self,
        eval: u64,
        case: &PlannedCase,
        arms: &[ArmTrials],
        preferences: &[Preference],
    ) {
        let mut number = 0;
        for preference in preferences {
            let is_of_candidate = |trials: &ArmTrials| {
                trials.suite.id == preference.suite
                    && trials.arm.id.name() == preference.arm
                    && trials.arm.role == ArmRole::Candidate
            };
            if preference.case != case.id || !arms.iter().any(is_of_candidate) {
                continue;
            }
            let Some(comparison) = preference::comparison(preference) else {
                continue;
            };
            number += 1;
            let path = match number {
                1 => format!("eval-{eval}/comparison.json"),
                _ => format!("eval-{eval}/comparison-{number}.json"),
            };
            self.add(path, &comparison);
        }
    }

    fn add_run(&mut self, folder: &str, trial: &MarkedTrial, run: Option<&GradedRun>) {
        let Some(run) = run else {
            // With no grading the aggregator leaves the run out. The folder keeps the
            // configurations in order, and so keeps the sign of its delta.
            let why = match trial.fault() {
                Some(fault) => fault.to_string(),
                None if trial.result.is_none() => "never started".to_owned(),
                None => "no check counts".to_owned(),
            };
            return self
                .files
                .push((format!("{folder}/not-graded.txt"), format!("{why}\n")));
        };
        // Timing stays out of grading.json, where it would make the aggregator report characters as
        // tokens.
        let grading =
            json!({ "expectations": run.expectations(embeddable), "summary": run.summary() });
        let timing = json!({ "total_tokens": run.tokens(), "duration_ms": run.result.duration_ms, "total_duration_seconds": run.seconds() });
        self.add(format!("{folder}/grading.json"), &grading);
        self.add(format!("{folder}/timing.json"), &timing);
        self.outputs
            .push((run.result.key.clone(), format!("{folder}/outputs")));
    }
}

impl<'a> GradedRun<'a> {
    fn new(eval: u64, name: &str, configuration: &str, trial: &MarkedTrial<'a>) -> Option<Self> {
        let checks = trial.counted().filter_map(|(check, mark)| match mark {
            Mark::Scored { held, evidence, .. } => {
                Some((check.description.as_str(), held, evidence))
            }
            Mark::Missing | Mark::NotApplicable => None,
        });
        let name = embeddable(name);
        let configuration = configuration.to_owned();
        Some(Self {
            eval,
            name,
            configuration,
            result: trial.usable_result()?,
            score: trial.score()?.value()?,
            checks: checks.collect(),
        })
    }

    fn expectations(&self, escape: fn(&str) -> String) -> Value {
        let checks = self.checks.iter();
        checks.map(|&(text, held, evidence)| json!({ "text": embeddable(text), "passed": held, "evidence": escape(evidence) })).collect()
    }

    fn summary(&self) -> Value {
        let passed = self.checks.iter().filter(|(_, held, _)| *held).count();
        let total = self.checks.len();
        json!({ "passed": passed, "failed": total - passed, "total": total, "pass_rate": self.score })
    }

    fn seconds(&self) -> f64 {
        self.result.duration_ms as f64 / 1000.0
    }

    /// `None` for a count that is only a lower bound, since the format cannot mark one.
    fn tokens(&self) -> Option<u64> {
        let spend = self.result.spend;
        if !spend.tokens_complete {
            return None;
        }
        Some(spend.tokens.total())
    }
}

fn metadata(eval: u64, name: &str, case: &PlannedCase) -> Value {
    let assertions: Vec<String> = case
        .checks
        .iter()
        .map(|check| embeddable(&check.description))
        .collect();
    json!({ "eval_id": eval, "eval_name": embeddable(name), "prompt": embeddable(&case.prompt), "assertions": assertions })
}

/// Ids must be integers: the cases' own if they are, else their positions from 1.
fn eval_ids<'c>(cases: impl Iterator<Item = &'c PlannedCase>) -> Vec<u64> {
    let own: Vec<Option<u32>> = cases.map(|case| case.id.parse().ok()).collect();
    let distinct: HashSet<&u32> = own.iter().flatten().collect();
    if distinct.len() == own.len() {
        own.into_iter().flatten().map(u64::from).collect()
    } else {
        (1..).take(own.len()).collect()
    }
}

/// A folder name for each arm. The aggregator subtracts the second in name order from the first, so
/// the names sort as: the first arm under test, its baseline, the rest.
fn configurations(arms: &[PlannedArm]) -> Vec<String> {
    let main = arms.iter().find(|arm| arm.role == ArmRole::Candidate);
    let baseline = main.and_then(|main| {
        arms.iter()
            .find(|arm| Some(&arm.id) == main.against.as_ref())
    });
    let usual = match baseline.map(|baseline| baseline.role) {
        Some(ArmRole::WithoutSkill) => Some(["with_skill", "without_skill"]),
        Some(ArmRole::OlderVersion) => Some(["new_skill", "old_skill"]),
        None if arms.len() == 1 => Some(["with_skill", ""]),
        _ => None,
    };
    let name = |(position, arm): (usize, &PlannedArm)| {
        let safe: String = arm
            .id
            .name()
            .chars()
            .take(60)
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .collect();
        match usual {
            Some([usual, _]) if Some(arm) == main => usual.to_owned(),
            Some([_, usual]) if Some(arm) == baseline => usual.to_owned(),
            None if Some(arm) == main => format!("a_{safe}"),
            None if Some(arm) == baseline => format!("b_{safe}"),
            _ => format!("x{position}_{safe}"),
        }
    };
    arms.iter().enumerate().map(name).collect()
}

/// The viewer puts its data in a script element without escaping it. A backslash keeps it from
/// ending that.
fn embeddable(text: &str) -> String {
    let mut parts = text.split('<');
    let mut safe = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let closes = part
            .get(..7)
            .is_some_and(|start| start.eq_ignore_ascii_case("/script"));
        safe.push_str(if closes || part.starts_with("!--") {
            "<\\"
        } else {
            "<"
        });
        safe.push_str(part);
    }
    safe
}
