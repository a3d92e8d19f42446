//! A selection with its arms: everything that is known before any agent is started.

mod builder;
mod confinement;
mod gates;
mod layout;
mod neighbours;
mod older;
mod project_files;
mod record;
mod referenced;
mod samples;
mod shard;
mod skills;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use skilltrial_agents::Host;
use skilltrial_agents::supervisor::{self, Scratch};
use skilltrial_core::{Cancel, Case, Code, Problem, RunPlan, RunSettings, Slot};
use skilltrial_project::Silence;
use skilltrial_store::{Origin, Store};

use crate::agent_cache::AgentCache;
use crate::arm::{Arm, SuitePlan};
use crate::grading::Grading;
use crate::hash::FileHashes;
use crate::inputs::stored_hashes;
use crate::judges::Judges;
use crate::select::Selection;
use builder::PlanBuilder;
pub(crate) use confinement::{image, named_variables};
pub(crate) use gates::gates;
pub(crate) use record::{lasting_flags, planned_cases};

pub(crate) struct Plan<'a> {
    /// What is stored of the plan. A [`Slot`] is a position both in its suites and in `suites`.
    pub record: RunPlan,
    pub suites: Vec<SuitePlan>,
    /// All that is known to be wrong so far.
    pub problems: Vec<Problem>,
    pub settings: RunSettings,
    pub alternates_skills: bool,
    pub silence: Silence,
    pub host: &'a Host,
    pub cwd: PathBuf,
    pub store: Store,
    pub origin: Origin,
    pub agents: AgentCache<'a>,
    pub hashes: FileHashes,
    /// This folder holds the copies of the skills, and is deleted with the plan.
    _scratch: Scratch,
}

impl<'a> Plan<'a> {
    /// Goes as far as it can, so that one pass finds every problem. It fails only when there is no
    /// temporary folder, or a path cannot be stored.
    pub fn new(selection: &Selection, host: &'a Host) -> Result<Self, Problem> {
        selection.check_paths()?;
        supervisor::sweep(host);
        let scratch = Scratch::new(host).map_err(|error| {
            Problem::error(Code::NoTempDir, error.to_string())
                .remedy("set TMPDIR to a folder that you can write to")
        })?;
        let cwd = selection.request.cwd.clone();
        let store = Store::in_folder(&cwd);
        let agents = AgentCache::new(host, &selection.config);
        let hashes = FileHashes::default();

        let mut builder = PlanBuilder::new(selection, &agents, &hashes, &store, scratch.path());
        let (mut suites, planned): (Vec<_>, Vec<_>) = selection
            .suites
            .iter()
            .filter_map(|suite| builder.suite(suite))
            .unzip();
        let mut problems = builder.finish(suites.is_empty());
        problems.extend(samples::too_thin(selection, &planned));

        let plan_hash = stored_hashes::plan_hash(&suites, &planned);
        let mut record = record::run_plan(selection, &suites, planned, plan_hash, &agents);
        if let Some(shard) = selection.request.shard {
            problems.extend(shard::objections(selection));
            let identity = shard::identity(&suites, &record, host, &hashes, &cwd);
            shard::keep_share(shard, identity, &mut suites, &mut record);
        }
        Ok(Self {
            record,
            suites,
            problems,
            settings: selection.settings.clone(),
            alternates_skills: selection.request.alternates_skills,
            silence: selection.silence.clone(),
            host,
            cwd,
            store,
            origin: selection.origin(),
            agents,
            hashes,
            _scratch: scratch,
        })
    }

    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }

    pub fn suite(&self, slot: Slot) -> &SuitePlan {
        &self.suites[slot.suite]
    }

    pub fn arm(&self, slot: Slot) -> &Arm {
        &self.suite(slot).arms[slot.arm]
    }

    pub fn case(&self, slot: Slot) -> &Case {
        &self.arm(slot).cases[slot.case]
    }

    /// Without `judges`, it can only tell what grading a stored trial would take.
    pub fn grading<'g>(
        &'g self,
        slot: Slot,
        judges: Option<&'g Judges<'g>>,
        cancel: &'g Cancel,
    ) -> Grading<'g> {
        let (suite, arm) = (self.suite(slot), self.arm(slot));
        Grading {
            case: self.case(slot),
            planned: &self.record.suites[slot.suite].cases[slot.case],
            under_test: &suite.under_test,
            judge: suite.judge.as_ref(),
            judges,
            host: self.host,
            policy: &arm.policy,
            needs: &arm.needs,
            hashes: &self.hashes,
            cancel,
        }
    }
}

/// Drops the problems that are silenced, and the repeats that arise when several arms meet one
/// fault. A stored run is shared and moved, so its problems name files from the project's folder.
pub(crate) fn tidy_problems(problems: &mut Vec<Problem>, silence: &Silence, cwd: &Path) {
    silence.apply(problems);
    let mut seen = HashSet::new();
    problems.retain(|problem| seen.insert(problem.clone()));
    for problem in problems {
        problem.make_relative(cwd);
    }
}
