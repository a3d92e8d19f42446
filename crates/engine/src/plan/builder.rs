//! Resolves each arm of a suite: finds its agent, copies its skills and decides what confines it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_agents::{
    Agent, Grants, Policy, RequiredCapabilities, Selector, SkillSet, untested_version,
};
use skilltrial_core::{
    ArmRole, Case, Code, Isolation, ModelSource, Persona, PlannedArm, PlannedSuite, Problem, Rule,
    Skill, Suite, SuiteKind, SuiteSettings, User,
};
use skilltrial_project::Git;
use skilltrial_store::{Floors, Store};

use super::layout::{ArmLayout, lay_out};
use super::older::BaselineResolver;
use super::skills::SkillSets;
use super::{confinement, neighbours, project_files, record};
use crate::agent_cache::AgentCache;
use crate::arm::{Arm, SuitePlan, server_files_to_reveal, setup_needs, skills_under_test};
use crate::hash::FileHashes;
use crate::isolation;
use crate::judges::JudgeConfig;
use crate::select::Selection;

pub(super) struct PlanBuilder<'a> {
    selection: &'a Selection,
    agents: &'a AgentCache<'a>,
    hashes: &'a FileHashes,
    floors: Floors,
    baselines: BaselineResolver<'a>,
    skill_sets: SkillSets<'a>,
    /// The store and the run's folder, which no trial may see.
    own_folders: Vec<PathBuf>,
    problems: Vec<Problem>,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(
        selection: &'a Selection,
        agents: &'a AgentCache<'a>,
        hashes: &'a FileHashes,
        store: &Store,
        scratch: &'a Path,
    ) -> Self {
        let cwd = &selection.request.cwd;
        let mut problems = selection.problems.clone();
        let floors = Floors::load(cwd).unwrap_or_else(|error| {
            problems.push(error.into());
            Floors::default()
        });
        let mut own_folders =
            Vec::from_iter(selection.settings.run_dir.iter().map(|dir| cwd.join(dir)));
        own_folders.push(store.root().to_owned());
        Self {
            selection,
            agents,
            hashes,
            floors,
            baselines: BaselineResolver::new(cwd, scratch, Git::new(agents.host.variables())),
            skill_sets: SkillSets::new(selection, scratch, &own_folders, agents.host),
            own_folders,
            problems,
        }
    }

    /// It gives `None` for a suite that cannot run or is left out, and records why.
    pub fn suite(&mut self, suite: &Suite) -> Option<(SuitePlan, PlannedSuite)> {
        let mut problems = unsupported_checks(suite);
        let plan = self
            .plan_suite(suite, &mut problems)
            .unwrap_or_else(|problem| {
                problems.push(problem);
                None
            });
        if let Some(skill) = &suite.skill {
            problems.retain(|problem| !self.selection.silence.hides_about(problem, skill));
        }
        self.problems.append(&mut problems);
        let plan = plan?;
        let planned =
            record::planned_suite(suite, &plan, self.selection, &self.floors, self.hashes);
        Some((plan, planned))
    }

    /// Gives all the problems of planning.
    pub fn finish(mut self, has_no_suite: bool) -> Vec<Problem> {
        for agent in self.agents.found() {
            self.problems.extend(agent.sign_in().caveat);
        }
        if has_no_suite && !self.problems.iter().any(Problem::is_error) {
            let problem = Problem::error(Code::NoCases, "no case is left to run");
            self.problems
                .push(problem.remedy("add trigger tests, or use a real model"));
        }
        self.problems
    }

    fn plan_suite(
        &mut self,
        suite: &Suite,
        problems: &mut Vec<Problem>,
    ) -> Result<Option<SuitePlan>, Problem> {
        let is_task = suite.kind == SuiteKind::Task;
        if is_task && self.selection.settings.is_simulated {
            let message = "simulated selection does no work, so tasks are left out";
            let remedy = "run tasks with --method real or both";
            problems.push(Problem::note(Code::SimulatedTasks, message).remedy(remedy));
            return Ok(None);
        }
        let settings = self.selection.settings_for(suite);
        let under_test = skills_under_test(suite);
        let host = self.agents.host;
        let layouts = lay_out(
            suite,
            &under_test,
            self.selection,
            host,
            &mut self.baselines,
            problems,
        )?;

        let mut arms: Vec<Arm> = Vec::new();
        for (position, layout) in layouts.iter().enumerate() {
            // The arms of one variant share their cases, which may be very many.
            let twin = layouts[..position]
                .iter()
                .position(|earlier| std::ptr::eq(earlier.suite, layout.suite));
            let cases = match twin {
                Some(twin) => Arc::clone(&arms[twin].cases),
                None => layout.suite.cases.as_slice().into(),
            };
            arms.push(self.arm(layout, cases, &under_test, problems)?);
        }
        let mut agents = arms.iter().flat_map(|arm| &arm.agent);
        if is_task && agents.any(|agent| agent.model_source() == ModelSource::KeywordEstimate) {
            let message = "the offline model only routes requests, so tasks are left out";
            let remedy = "run tasks with a real model";
            problems.push(Problem::warning(Code::OfflineTasks, message).remedy(remedy));
            return Ok(None);
        }
        let judge = self
            .judge(suite, &settings, &arms)
            .unwrap_or_else(|problem| {
                problems.push(problem);
                None
            });
        Ok(Some(SuitePlan {
            kind: suite.kind,
            skill: suite.skill.clone(),
            under_test,
            answer_key: suite.answer_key.clone(),
            settings,
            judge,
            arms,
        }))
    }

    fn arm(
        &mut self,
        layout: &ArmLayout<'_>,
        cases: Arc<[Case]>,
        under_test: &[Arc<Skill>],
        problems: &mut Vec<Problem>,
    ) -> Result<Arm, Problem> {
        let suite = layout.suite;
        let settings = self.selection.settings_for(suite);
        let config = self.selection.config_for(suite);
        let host = self.agents.host;

        let image = confinement::image(suite, &settings, self.agents, problems)?;
        let mut agent = None;
        if !suite.agent.absent {
            match self
                .agents
                .find(layout.agent, layout.model.as_deref(), image.as_deref())
            {
                Ok(found) if layout.id.is_simulated() => agent = Some(selector(found)?),
                Ok(found) => agent = Some(found),
                Err(problem) => problems.push(problem),
            }
        }
        let skills = self.skill_sets.for_arm(layout, under_test, problems)?;

        let mut policy = match &image {
            Some(image) => Policy::in_container(image),
            None => Policy::new(
                isolation::choose(settings.isolation, agent.as_deref(), host).unwrap_or_else(
                    |problem| {
                        problems.push(problem);
                        Isolation::TemporaryFolder
                    },
                ),
            ),
        };
        policy.network = config.needs.network.unwrap_or(true);
        policy.hidden = self.hidden(suite, &skills, under_test);
        policy.readable = suite.agent.readable_dirs.clone();
        let mut out_of_sight = policy.hidden.clone();
        out_of_sight.extend(host.home().map(Path::to_owned));
        policy
            .readable
            .extend(server_files_to_reveal(&suite.agent, &out_of_sight));
        policy.home_paths = config.needs.readable.clone();
        policy.env = confinement::named_variables(suite, &settings, config, self.agents, problems);

        let has_skill = |wanted: &Arc<Skill>| skills.skills().any(|it| it.name == wanted.name);
        let is_forced = layout.role == ArmRole::Forced
            || (suite.forces_skill && suite.skill.as_ref().is_some_and(has_skill));
        let forced = match &suite.skill {
            Some(skill) if is_forced => Some(skill.name.clone()),
            _ => None,
        };
        let version = agent.as_ref().map_or("", |agent| agent.version());
        let arm = Arm {
            planned: PlannedArm {
                id: layout.id.clone(),
                role: layout.role,
                against: layout.against.clone(),
                agent: layout.agent,
                agent_version: version.to_owned(),
                model: layout.model.clone(),
                skills_hash: skills.hash(),
                repeats: settings.repeats,
            },
            prices: Arc::clone(&self.agents.prices),
            agent,
            cases,
            skills,
            agent_settings: suite.agent.clone(),
            limits: suite.limits.clone(),
            needs: setup_needs(config, under_test),
            grants: Grants::new(
                &suite.agent,
                &settings.allow_tools,
                policy.isolation,
                policy.network,
            ),
            policy,
            timeout: settings.timeout,
            forced,
            // Simulated selection is one question, so it has no turns to count.
            window: if layout.id.is_simulated() {
                None
            } else {
                settings.window
            },
            scores_every_skill: neighbours::scores_every_skill(suite, self.selection),
            default_user: settings
                .simulates_user
                .then(|| User::Simulated(Persona::default())),
        };
        if suite.kind == SuiteKind::Task {
            problems.extend(project_files::lacking(&arm, under_test));
        }
        if let Some(agent) = &arm.agent {
            problems.extend(confinement::shortfalls(suite.kind, &arm, &settings, host));
            problems.extend(agent.objections(&RequiredCapabilities {
                settings: &arm.agent_settings,
                grants: &arm.grants,
                skills: &arm.skills,
                cases: &arm.cases,
                forces_skill: is_forced,
            }));
            problems.extend(untested_version(layout.agent, agent.version()));
        }
        Ok(arm)
    }

    fn hidden(&self, suite: &Suite, skills: &SkillSet, under_test: &[Arc<Skill>]) -> Vec<PathBuf> {
        let host = self.agents.host;
        confinement::hidden(
            suite,
            skills,
            under_test,
            &self.own_folders,
            self.selection,
            host,
        )
    }

    /// The first arm's agent serves as the judge of all the arms.
    fn judge(
        &self,
        suite: &Suite,
        settings: &SuiteSettings,
        arms: &[Arm],
    ) -> Result<Option<JudgeConfig>, Problem> {
        let mut checks = suite.cases.iter().flat_map(|case| &case.checks);
        let is_needed = checks.any(|check| check.rule.needs().judge)
            || (settings.blind && suite.kind == SuiteKind::Task)
            || arms.iter().any(Arm::simulates_a_user);
        match arms.first() {
            Some(Arm {
                planned, policy, ..
            }) if is_needed => {
                let (model, image) = (planned.model.as_deref(), policy.image.as_ref());
                JudgeConfig::new(planned.agent, model, image, &settings.judge, self.agents)
                    .map(Some)
            }
            _ => Ok(None),
        }
    }
}

/// The agent of a simulated arm asks this agent's model to pick from names and descriptions.
fn selector(agent: Arc<dyn Agent>) -> Result<Arc<dyn Agent>, Problem> {
    if agent.model_source() == ModelSource::KeywordEstimate {
        let message = "simulated selection needs a model to ask";
        return Err(Problem::error(Code::SimulatedOffline, message)
            .remedy("name one with --model, or leave out --method"));
    }
    Ok(Arc::new(Selector::new(agent)))
}

fn unsupported_checks(suite: &Suite) -> Vec<Problem> {
    let mut problems = Vec::new();
    for check in suite.cases.iter().flat_map(|case| &case.checks) {
        if let Rule::Unsupported { name } = &check.rule {
            let message = format!("`{name}` cannot be run by skilltrial");
            problems.push(
                Problem::error(Code::UnsupportedCheck, message)
                    .at(&check.source)
                    .remedy("remove it, or leave this file out of the run"),
            );
        }
    }
    problems
}
