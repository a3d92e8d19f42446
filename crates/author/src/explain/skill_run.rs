//! One skill's part of a stored run.

use std::collections::BTreeSet;
use std::path::Path;

use skilltrial_core::{ArmRole, Code, Options, Problem, SuiteKind};
use skilltrial_engine::RunRequest;
use skilltrial_history::StoredRun;
use skilltrial_store::{Origin, RunDir};
use skilltrial_summary::trials::{ArmTrials, line_up};
use skilltrial_summary::{Status, SuiteSummary, Summary, Verdict};

pub struct SkillRun {
    pub skill_name: String,
    /// Only the skill's own suites and results are left in it.
    pub stored: StoredRun,
    pub summary: Summary,
    origin: Origin,
}

impl SkillRun {
    /// `wanted` names the skill, which is needed if the run has several.
    pub fn load(folder: &Path, wanted: Option<&str>) -> Result<Self, Problem> {
        let (_, run_file) = RunDir::open(folder)?;
        let mut stored = StoredRun::load(folder)?;
        let skill_name = choose_skill(&stored, wanted)?;
        // The whole run is summarised, since the skill's gates may rest on other skills' requests.
        let summary = narrow(stored.summary(), &skill_name);
        let suites = &mut stored.manifest.plan.suites;
        suites.retain(|suite| suite.skill.as_ref() == Some(&skill_name));
        stored
            .results
            .retain(|result| suites.iter().any(|suite| suite.id == result.key.suite));
        Ok(Self {
            skill_name,
            stored,
            summary,
            origin: run_file.origin,
        })
    }

    /// The user's request with the run's paths, and by default with its agent and model.
    pub fn request(&self, given: &RunRequest) -> RunRequest {
        let mut as_run = Options::default();
        let suites = &self.stored.manifest.plan.suites;
        if let Some(arm) = suites.iter().flat_map(|suite| &suite.arms).next() {
            as_run.agent = Some(vec![arm.agent]);
            as_run.model = arm.model.clone().map(|model| vec![model]);
        }
        RunRequest {
            paths: self.origin.paths.clone(),
            skill: self.origin.skill.clone(),
            overrides: self.origin.overrides.clone(),
            flags: given.flags.or(&as_run),
            ..given.clone()
        }
    }

    pub fn arms(&self) -> Vec<ArmTrials<'_>> {
        line_up(&self.stored.manifest, &self.stored.results)
    }
}

/// The suites of one kind, on the arms under test.
pub fn suites_under_test(
    summary: &Summary,
    kind: SuiteKind,
) -> impl Iterator<Item = &SuiteSummary> {
    summary
        .suites
        .iter()
        .filter(move |suite| suite.kind == kind && suite.role == ArmRole::Candidate)
}

fn choose_skill(run: &StoredRun, wanted: Option<&str>) -> Result<String, Problem> {
    let suites = run.manifest.plan.suites.iter();
    let names: BTreeSet<&str> = suites.filter_map(|suite| suite.skill.as_deref()).collect();
    let names = Vec::from_iter(names);
    match (wanted, names.as_slice()) {
        (Some(name), _) if names.contains(&name) => Ok(name.to_owned()),
        (None, [only]) => Ok((*only).to_owned()),
        (_, []) => {
            let message = "no suite of this run singles out a skill";
            Err(Problem::error(Code::NoSkill, message).remedy("run it with --skill DIR"))
        }
        _ => {
            let message = format!("this run tested {}", names.join(", "));
            let remedy = "name one of them with --skill";
            Err(Problem::error(Code::SeveralSkills, message).remedy(remedy))
        }
    }
}

/// Cuts the summary down to one skill, with the verdict that this skill's gates give.
fn narrow(mut summary: Summary, skill: &str) -> Summary {
    let is_own = |suite: &SuiteSummary| suite.skill.as_deref() == Some(skill);
    if summary.suites.iter().all(is_own) {
        return summary;
    }
    summary.suites.retain(is_own);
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
    let counts = summary.suites.iter().map(|suite| suite.trials);
    summary.trials.planned = counts.clone().map(|trials| trials.planned).sum();
    summary.trials.measured = counts.map(|trials| trials.measured).sum();
    summary.verdict = verdict_of_gates(&summary);
    summary
}

/// A comparison's gate can fail a skill, but cannot pass it alone.
fn verdict_of_gates(summary: &Summary) -> Verdict {
    let of_comparisons = summary
        .all_comparisons()
        .filter_map(|comparison| comparison.gate)
        .filter(|status| *status != Status::Pass);
    let of_gates = summary.gates().map(|gate| gate.status);
    match of_gates.chain(of_comparisons).max() {
        Some(Status::Pass) => Verdict::Pass,
        Some(Status::Fail) => Verdict::Fail,
        _ => Verdict::NotMeasured,
    }
}
