//! Turns each selected suite into its arms.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use skilltrial_agents::{Grants, Host, Policy, RequiredCapabilities, SkillSet, untested_version};
use skilltrial_core::{
    ArmRole, Case, Code, Format, Isolation, ModelSource, Options, PlannedArm, PlannedSuite,
    Problem, Rule, Skill, Suite, SuiteKind,
};
use skilltrial_store::{Floors, Store};

use super::older::BaselineResolver;
use super::sides::{AgentAndModel, ArmVariant, subjects};
use super::{AgentCache, Arm, SuitePlan, extras, isolation, manifest, method};
use crate::Selection;
use crate::judges::JudgeConfig;

const DEFAULT_TIMEOUT: u64 = 600;
const DEFAULT_WINDOW: u32 = 4;

/// The root of each install, with the folders of the skills that are taken from it.
type SkillSetKey = Vec<(PathBuf, Vec<PathBuf>)>;

pub(super) struct Builder<'s, 'h> {
    pub selection: &'s Selection,
    pub roster: AgentCache<'h>,
    pub scratch: &'s Path,
    floors: Floors,
    pub others: BaselineResolver<'s>,
    /// The store and the run's folder, which no trial may see.
    pub own_folders: Vec<PathBuf>,
    pub skill_sets: HashMap<SkillSetKey, Arc<SkillSet>>,
    weakest: Option<Isolation>,
    pub problems: Vec<Problem>,
}

impl<'s, 'h> Builder<'s, 'h> {
    pub fn new(selection: &'s Selection, host: &'h Host, store: &Store, scratch: &'s Path) -> Self {
        let cwd = &selection.request.cwd;
        let mut problems = selection.problems.clone();
        let floors = Floors::load(cwd)
            .map_err(|error| problems.push(error.into()))
            .unwrap_or_default();
        let run_dir = selection.options.run_dir.iter().map(|dir| cwd.join(dir));
        Self {
            selection,
            roster: AgentCache::new(host),
            scratch,
            floors,
            others: BaselineResolver::new(cwd, scratch),
            own_folders: run_dir.chain([store.root().to_owned()]).collect(),
            skill_sets: HashMap::new(),
            weakest: None,
            problems,
        }
    }

    pub fn finish(self) -> (AgentCache<'h>, Isolation, Vec<Problem>) {
        (
            self.roster,
            self.weakest.unwrap_or(Isolation::TemporaryFolder),
            self.problems,
        )
    }

    pub fn suite(&mut self, suite: &'s Suite) -> Option<(SuitePlan, PlannedSuite)> {
        let options = self.selection.options_for(suite);
        let subjects = subjects(suite);
        self.refuse_unsupported(suite);
        let sides = self
            .sides(suite, &subjects, &options)
            .map_err(|problem| self.problems.push(problem))
            .ok()?;
        let sides = self.by_method(sides, suite, &options)?;
        let is_baseline = |role| {
            !matches!(
                role,
                ArmRole::Candidate | ArmRole::Forced | ArmRole::Simulated
            )
        };
        let baseline = sides.iter().find(|side| is_baseline(side.role));
        let mut arms = Vec::new();
        for side in &sides {
            let cells = self.cells(side.suite, &options);
            let cases: Arc<[Case]> = side.suite.cases.as_slice().into();
            for cell in &cells {
                let label = cell.label(&cells);
                let against =
                    baseline.filter(|it| it.name != side.name && side.role != ArmRole::Simulated);
                let against = against.map(|it| it.id(label.clone()));
                let arm = self.arm(side, cell, &subjects, &options, Arc::clone(&cases));
                let mut arm = arm.map_err(|problem| self.problems.push(problem)).ok()?;
                (arm.planned.id, arm.planned.against) = (side.id(label), against);
                arms.push(arm);
            }
        }
        let compared = arms
            .iter()
            .take_while(|arm| arm.planned.role != ArmRole::Simulated)
            .count();
        self.name_baseline(arms.split_at_mut(compared).0, suite, &options);
        if suite.kind == SuiteKind::Task
            && arms
                .iter()
                .flat_map(|arm| &arm.agent)
                .any(|it| it.realism() == ModelSource::KeywordEstimate)
        {
            let problem = Problem::warning(
                Code::OfflineTasks,
                "the offline model only routes requests, so tasks are left out",
            );
            self.problems
                .push(problem.remedy("run tasks with a real model"));
            return None;
        }
        let checks = || suite.cases.iter().flat_map(|case| &case.checks);
        let needs_judge = checks().any(|check| check.rule.needs_judge())
            || (options.blind == Some(true) && suite.kind == SuiteKind::Task);
        let needs_judge = needs_judge || arms.iter().any(extras::simulates_a_user);
        let seat = arms.first().filter(|_| needs_judge).map(
            |Arm {
                 planned, policy, ..
             }| {
                JudgeConfig::new(
                    planned.agent,
                    planned.model.as_deref(),
                    policy.image.as_ref(),
                    &options,
                    &self.roster,
                )
            },
        );
        let seat = seat.and_then(|seat| seat.map_err(|problem| self.problems.push(problem)).ok());
        let plan = SuitePlan {
            id: suite.id.clone(),
            kind: suite.kind,
            subjects,
            singles_out_a_skill: suite.skill.is_some(),
            answer_key: suite.answer_key.clone(),
            options,
            seat,
            arms,
        };
        let planned = manifest::planned_suite(suite, &plan, self.selection, &self.floors);
        Some((plan, planned))
    }

    fn refuse_unsupported(&mut self, suite: &Suite) {
        for check in suite.cases.iter().flat_map(|case| &case.checks) {
            if let Rule::Unsupported { name } = &check.rule {
                let problem = Problem::error(
                    Code::UnsupportedCheck,
                    format!("`{name}` cannot be run by skilltrial"),
                );
                self.problems.push(
                    problem
                        .at(&check.source)
                        .remedy("remove it, or leave this file out of the run"),
                );
            }
        }
    }

    fn arm(
        &mut self,
        side: &ArmVariant<'_>,
        cell: &AgentAndModel,
        subjects: &[Arc<Skill>],
        options: &Options,
        cases: Arc<[Case]>,
    ) -> Result<Arm, Problem> {
        let (suite, flags) = (side.suite, &self.selection.request.flags);
        let settings = self.selection.settings(suite);
        let image = isolation::image(suite, options, &self.roster, &mut self.problems)?;
        let find = || {
            self.roster
                .find_in(image.as_deref(), cell.agent, cell.model.as_deref())
        };
        let agent = (!suite.agent.absent).then(find);
        let agent =
            agent.and_then(|found| found.map_err(|problem| self.problems.push(problem)).ok());
        let agent = agent
            .map(|agent| method::agent_for(side, agent))
            .transpose()?;
        let skills = self.skill_set(side, subjects)?;

        let allow_tools = options.allow_tools.clone().unwrap_or_default();
        let network = settings.needs.network.unwrap_or(true);
        let isolation = match image {
            Some(_) => Isolation::Container,
            None => isolation::choose(
                options,
                agent.as_deref(),
                self.roster.host,
                &mut self.problems,
            ),
        };
        self.weakest = Some(isolation::weaker(isolation, self.weakest));
        let grants = Grants::new(&suite.agent, &allow_tools, isolation, network);
        let mut policy = Policy {
            image,
            network,
            readable: suite.agent.readable_dirs.clone(),
            ..Policy::new(isolation)
        };
        policy.hidden = isolation::hidden(
            suite,
            &skills,
            subjects,
            &self.own_folders,
            self.selection,
            self.roster.host,
        );
        policy
            .readable
            .extend(extras::server_files(&suite.agent, &policy.hidden));
        policy.env =
            isolation::named_variables(suite, settings, options, &self.roster, &mut self.problems);
        if agent.is_some() {
            self.problems.extend(isolation::shortfalls(
                suite,
                &policy,
                &grants,
                &skills,
                &allow_tools,
                self.roster.host,
            ));
        }

        if let Some(agent) = &agent {
            let forces_skill = side.role == ArmRole::Forced;
            let demands = RequiredCapabilities {
                settings: &suite.agent,
                grants: &grants,
                skills: &skills,
                cases: &cases,
                forces_skill,
            };
            self.problems.extend(agent.objections(&demands));
            self.problems
                .extend(untested_version(cell.agent, agent.version()));
        }

        let seconds = flags
            .timeout
            .map(u64::from)
            .or(suite.limits.timeout_seconds)
            .or(options.timeout.map(u64::from));
        let repeats = flags
            .repeats
            .map(u32::from)
            .or(suite.repeats)
            .or(options.repeats.map(u32::from));
        let window = options
            .window
            .map(u32::from)
            .or((suite.format == Format::Triggers).then_some(DEFAULT_WINDOW));
        Ok(Arm {
            planned: PlannedArm {
                id: side.id(Default::default()),
                role: side.role,
                against: None,
                agent: cell.agent,
                agent_version: agent
                    .as_ref()
                    .map(|agent| agent.version().to_owned())
                    .unwrap_or_default(),
                model: cell.model.clone(),
                skills_hash: skills.hash(),
                repeats: repeats.unwrap_or(suite.format.default_repeats()),
            },
            agent,
            cases,
            skills,
            settings: suite.agent.clone(),
            limits: suite.limits.clone(),
            needs: settings.needs.clone(),
            grants,
            policy,
            timeout: Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT)),
            window: window.filter(|_| suite.kind == SuiteKind::Trigger && !side.is_simulated),
            forced: suite
                .skill
                .as_ref()
                .filter(|_| side.role == ArmRole::Forced)
                .map(|skill| skill.name.clone()),
            scores_every_skill: self.scores_every_skill(suite),
            has_own_skills: suite
                .installs
                .iter()
                .any(|install| !install.skills().is_empty()),
            default_user: extras::default_user(suite, options),
            is_simulated: side.is_simulated,
            rehearsed_model: None,
            first_request_usd: None,
            first_request_tokens: None,
        })
    }
}
