//! A selection with its arms: everything that is known before the first request.

mod arm;
mod builder;
mod extras;
mod gates;
mod isolation;
mod manifest;
mod method;
mod neighbours;
mod older;
mod roster;
mod samples;
mod shard;
mod sides;
mod skills;

use std::path::PathBuf;
use std::sync::Arc;

use skilltrial_agents::Host;
use skilltrial_agents::supervisor::{self, Scratch};
use skilltrial_core::{
    Cancel, Case, Check, Code, Manifest, Options, Problem, Rule, Skill, SuiteKind, TrialKey,
};
use skilltrial_store::{Origin, Redactor, Store};

use crate::Selection;
use crate::hash::Contents;
use crate::judges::{JudgeConfig, Judges};
use crate::recall::ReusedTrials;
use crate::trial::grading::Grading;
pub(crate) use arm::Arm;
pub(crate) use extras::server_sources;
pub(crate) use gates::gates;
pub(crate) use isolation::{choose as choose_isolation, image, named_variables};
pub(crate) use manifest::{hash_tests, lasting_flags, planned_cases};
pub(crate) use roster::AgentCache;
pub(crate) use shard::part_hash;
pub(crate) use sides::subjects;

pub struct Plan<'a> {
    /// Its `problems` are all that is known to be wrong so far.
    pub manifest: Manifest,
    pub(crate) host: &'a Host,
    pub(crate) cwd: PathBuf,
    pub(crate) store: Store,
    pub(crate) origin: Origin,
    pub(crate) options: Options,
    pub(crate) resume: bool,
    /// Codes of warnings and notes to leave out.
    pub(crate) silenced: Vec<Code>,
    /// In the manifest's order.
    pub(crate) suites: Vec<SuitePlan>,
    pub(crate) roster: AgentCache<'a>,
    pub(crate) contents: Contents,
    pub(crate) recalled: ReusedTrials,
    /// Holds the copies of the skills.
    _scratch: Scratch,
}

pub(crate) struct SuitePlan {
    pub id: String,
    pub kind: SuiteKind,
    /// The skills under test, the same for every arm.
    pub subjects: Vec<Arc<Skill>>,
    pub singles_out_a_skill: bool,
    pub answer_key: Vec<PathBuf>,
    pub options: Options,
    /// Present when something in the suite needs a judge or a simulated user.
    pub seat: Option<JudgeConfig>,
    pub arms: Vec<Arm>,
}

impl SuitePlan {
    /// Whether a trial of this case means nothing unless the model was told of the skill.
    pub fn must_be_offered(&self, skill: &Skill, case: &Case) -> bool {
        let is_checked = |check: &Check| matches!(&check.rule, Rule::SkillTriggered { skill: name, .. } if skill.answers_to(name));
        // Of a whole plugin's skills, some may be meant for `/name` alone.
        let is_on_trial = self.subjects.iter().any(|it| it.name == skill.name)
            && (self.singles_out_a_skill || skill.model_invocable);
        (is_on_trial || case.checks.iter().any(is_checked))
            && !skill.path_gated
            && case.explicit_skill().is_none()
    }

    pub fn needs_offer(&self, skill: &Skill, arm: &Arm) -> bool {
        !arm.lacks(&skill.name)
            && arm.forced.is_none()
            && arm
                .cases
                .iter()
                .any(|case| self.must_be_offered(skill, case))
    }
}

/// The place of one trial in a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub suite: usize,
    pub arm: usize,
    pub case: usize,
    pub repeat: u32,
}

impl<'a> Plan<'a> {
    /// Goes as far as it can, so that one pass finds every problem. Fails only without a temporary folder.
    pub fn new(selection: &Selection, host: &'a Host) -> Result<Self, Problem> {
        supervisor::sweep(host);
        let scratch = Scratch::new(host).map_err(|error| {
            Problem::error(Code::NoTempDir, error.to_string())
                .remedy("set TMPDIR to a folder that you can write to")
        })?;
        let store = Store::in_folder(&selection.request.cwd);
        let mut builder = builder::Builder::new(selection, host, &store, scratch.path());
        let (suites, planned): (Vec<_>, Vec<_>) = selection
            .suites
            .iter()
            .filter_map(|suite| builder.suite(suite))
            .unzip();
        let (roster, isolation, problems) = builder.finish();
        let mut plan = Self {
            manifest: manifest::new(selection, planned, isolation, &roster, problems),
            host,
            cwd: selection.request.cwd.clone(),
            store,
            origin: selection.origin(),
            options: selection.options.clone(),
            resume: selection.request.resume,
            silenced: selection.config.project.silence.clone(),
            suites,
            roster,
            contents: Contents::default(),
            recalled: ReusedTrials::default(),
            _scratch: scratch,
        };
        plan.hash_inputs();
        plan.manifest
            .problems
            .extend(samples::too_thin(selection, &plan.manifest.plan.suites));
        plan.keep_shard(selection);
        Ok(plan)
    }

    pub fn has_errors(&self) -> bool {
        self.manifest.problems.iter().any(Problem::is_error)
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Repeats come outermost and arms innermost, so that drift in the provider or an early end of the run
    /// falls evenly on cases and arms.
    pub(crate) fn slots(&self) -> impl Iterator<Item = Slot> {
        let rounds = self
            .arms()
            .map(|arm| arm.planned.repeats)
            .max()
            .unwrap_or(0);
        (0..rounds).flat_map(move |repeat| {
            self.suites
                .iter()
                .enumerate()
                .flat_map(move |(suite, plan)| {
                    let cases = plan.arms.first().map_or(0, |arm| arm.cases.len());
                    (0..cases).flat_map(move |case| {
                        let arms = (0..plan.arms.len())
                            .filter(move |&arm| repeat < plan.arms[arm].planned.repeats);
                        arms.map(move |arm| Slot {
                            suite,
                            arm,
                            case,
                            repeat,
                        })
                    })
                })
        })
    }

    pub(crate) fn arms(&self) -> impl Iterator<Item = &Arm> {
        self.suites.iter().flat_map(|suite| &suite.arms)
    }

    pub(crate) fn arm(&self, slot: Slot) -> &Arm {
        &self.suites[slot.suite].arms[slot.arm]
    }

    pub(crate) fn key(&self, slot: Slot) -> TrialKey {
        let arm = self.arm(slot);
        TrialKey {
            suite: self.suites[slot.suite].id.clone(),
            case: arm.cases[slot.case].id.clone(),
            arm: arm.planned.id.to_string(),
            repeat: slot.repeat,
        }
    }

    pub(crate) fn grading<'g>(
        &'g self,
        slot: Slot,
        judges: Option<&'g Judges<'g>>,
        cancel: &'g Cancel,
    ) -> Grading<'g> {
        let (suite, arm) = (&self.suites[slot.suite], self.arm(slot));
        Grading {
            case: &arm.cases[slot.case],
            subjects: &suite.subjects,
            seat: suite.seat.as_ref(),
            judges,
            host: self.host,
            policy: &arm.policy,
            needs: &arm.needs,
            contents: &self.contents,
            cancel,
        }
    }

    /// Made anew for each use, since a stored login's tokens change when it is refreshed.
    pub(crate) fn redactor(&self) -> Redactor {
        self.roster.redactor()
    }
}
