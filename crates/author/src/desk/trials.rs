//! Runs some cases on some versions of the skill, by the engine's ordinary path.

use std::collections::HashSet;
use std::io;
use std::num::NonZeroU32;
use std::path::Path;
use std::sync::Arc;

use skilltrial_agents::supervisor::Scratch;
use skilltrial_agents::{SkillSet, files};
use skilltrial_core::{
    Cause, Code, Form, Install, Method, Only, Options, PlannedSuite, Plugin, Problem, Skill, Suite,
    SuiteKind, TrialResult, Variant,
};
use skilltrial_engine::{Estimate, Finished, Plan, Request, Selection, select};

use super::{AuthorSession, answer_key};
use crate::Event;
use crate::outcome::Stop;
use crate::wording::hash;

/// The version of this name is the baseline of the others.
pub const CURRENT: &str = "current";

pub struct Version {
    /// Of its arm.
    pub name: String,
    /// Of the skill's file.
    pub text: String,
}

/// A version's name, and the copy of the skill that has its text.
type Staged = (String, Arc<Skill>);

#[derive(Default)]
pub struct Batch<'a> {
    /// From [`AuthorSession::runnable`], with the cases to run.
    pub suites: Vec<Suite>,
    /// With none, the skill runs as it is, and the trials of ordinary runs can be reused.
    pub versions: &'a [Version],
    /// By default, as in an ordinary run.
    pub repeats: Option<u32>,
    /// A verdict rests on it, so it runs on the real agent and reuses nothing.
    pub decides: bool,
}

/// Whether enough of a run's trials have a result to build on.
pub fn is_mostly_measured(run: &Finished) -> bool {
    let trials = run.summary().trials;
    4 * trials.measured >= 3 * trials.planned
}

impl AuthorSession<'_> {
    /// The skill's suites of one kind, as a run would have them before it samples.
    pub fn runnable(&self, kind: SuiteKind) -> Result<Vec<Suite>, Vec<Problem>> {
        let only = if kind == SuiteKind::Trigger {
            Only::Triggers
        } else {
            Only::Tasks
        };
        let mut selection = self.select(
            Options {
                only: Some(only),
                ..Options::default()
            },
            false,
        );
        selection
            .suites
            .retain(|suite| self.is_about_the_skill(suite) && !suite.agent.absent);
        if selection.has_errors() {
            Err(selection.problems)
        } else {
            Ok(selection.suites)
        }
    }

    /// Rehearses the batch, and says what it would take if nothing were reused.
    pub fn rehearse(
        &self,
        batch: &Batch<'_>,
    ) -> Result<(Estimate, Vec<PlannedSuite>), Vec<Problem>> {
        self.step("rehearsing against the stand-in");
        let options = Options {
            fresh: Some(true),
            ..Options::default()
        };
        self.with_plan(batch, options, false, |plan| {
            plan.manifest
                .problems
                .iter()
                .for_each(|problem| self.report(problem.clone()));
            (plan.estimate(), plan.manifest.plan.suites)
        })
    }

    /// An error means that the run was stopped. Single trials may be unmeasured without one.
    pub fn run(&self, step: &str, batch: &Batch<'_>) -> Result<Finished, Stop> {
        self.check_cancelled()?;
        let caps = self.ledger.borrow().allow_run()?;
        self.step(step);
        let cases = Vec::from_iter(batch.suites.iter().map(|suite| (&suite.id, &suite.cases)));
        let versions = Vec::from_iter(
            batch
                .versions
                .iter()
                .map(|version| (&version.name, &version.text)),
        );
        let name = format!(
            "run-{}",
            hash(&(cases, versions, batch.repeats, batch.decides))
        );
        let folder = self.journal.path().join(self.sitting.place(&name));
        let earlier = skilltrial_engine::load(&folder).ok();
        let options = Options {
            run_dir: Some(folder.clone()),
            ..caps
        };
        let studio = self.studio;
        let attempt = || {
            self.with_plan(batch, options.clone(), true, |mut plan| {
                // Filling its gaps now could send the work down another path than the one that was paid for.
                let was_built_on = |run: &Finished| {
                    run.manifest.plan.plan_hash == plan.manifest.plan.plan_hash
                        && run.manifest.outcome.stopped.is_none()
                        && is_mostly_measured(run)
                };
                if !batch.decides && earlier.as_ref().is_some_and(was_built_on) {
                    return skilltrial_engine::load(&folder);
                }
                plan.set_aside();
                plan.run(studio.cancel, &|event| (studio.listener)(Event::Run(event)))
            })
        };
        let finished = match attempt() {
            // The agent or the flags are not those of the earlier start.
            Err(problems)
                if problems
                    .iter()
                    .any(|problem| problem.code == Code::ResumeChanged) =>
            {
                _ = files::remove(&folder);
                attempt()
            }
            other => other,
        }??;
        self.enter(&finished, earlier.as_ref().map_or(&[], |run| &run.results));
        match finished.manifest.outcome.stopped.clone() {
            Some(fault) if fault.cause == Cause::BudgetSpent => {
                Err(self.ledger.borrow().caps_reached(fault))
            }
            Some(fault) => Err(Stop::Fault(fault)),
            None => Ok(finished),
        }
    }

    fn enter(&self, finished: &Finished, earlier: &[TrialResult]) {
        let earlier: HashSet<_> = earlier
            .iter()
            .map(|it| (&it.key, &it.started_at, it.duration_ms))
            .collect();
        let mut ledger = self.ledger.borrow_mut();
        for result in finished.results.iter().filter(|result| !result.reused) {
            ledger.trials += 1;
            ledger.replayed += usize::from(earlier.contains(&(
                &result.key,
                &result.started_at,
                result.duration_ms,
            )));
        }
        ledger.spend = ledger.spend + finished.summary().spend;
        ledger.realism = Some(finished.manifest.plan.model_source);
    }

    fn with_plan<T>(
        &self,
        batch: &Batch<'_>,
        options: Options,
        resume: bool,
        work: impl FnOnce(Plan<'_>) -> T,
    ) -> Result<T, Vec<Problem>> {
        let has_baseline = batch.versions.iter().any(|version| version.name == CURRENT);
        let is_simulated = self.options.method == Some(Method::Simulated) && !batch.decides;
        let of_batch = Options {
            against: Some(if has_baseline { CURRENT } else { "none" }.to_owned()),
            repeats: batch.repeats.and_then(NonZeroU32::new),
            method: Some(if is_simulated {
                Method::Simulated
            } else {
                Method::Real
            }),
            fresh: batch.decides.then_some(true),
            ..Options::default()
        };
        let mut selection = self.select(options.or(&of_batch), resume);
        let (_scratch, staged) = self.stage(batch.versions).map_err(|error| {
            let problem = Problem::error(
                Code::SkillUnreadable,
                format!("the skill cannot be copied: {error}"),
            );
            vec![problem.remedy("check its permissions, and the room in TMPDIR")]
        })?;
        let with_versions = |suite: &Suite| {
            let plain = Suite {
                variants: Vec::new(),
                ..suite.clone()
            };
            let variant = |(name, skill): &Staged| Variant {
                name: name.clone(),
                suite: swap(&plain, skill),
            };
            Suite {
                variants: staged.iter().map(variant).collect(),
                ..plain
            }
        };
        selection.suites = batch
            .suites
            .iter()
            .filter(|suite| !suite.cases.is_empty())
            .map(with_versions)
            .collect();
        let plan = Plan::prepare(&selection, self.studio.host, self.studio.cancel, false);
        Ok(work(plan.map_err(|problem| vec![problem])?.cleared()?))
    }

    /// With one agent and one model, and none of the settings that add arms or leave trials out.
    fn select(&self, options: Options, resume: bool) -> Selection {
        fn first<T: Clone>(all: &Option<Vec<T>>) -> Option<Vec<T>> {
            all.as_ref()
                .filter(|all| all.len() > 1)
                .and_then(|all| Some(vec![all.first()?.clone()]))
        }
        let plain = Options {
            agent: first(&self.options.agent),
            model: first(&self.options.model),
            force_skill: Some(false),
            blind: Some(false),
            until_decided: Some(false),
            seed: Some(self.seed()),
            ..Options::default()
        };
        let flags = options.or(&plain).or(&self.request.flags);
        let request = Request {
            flags,
            resume,
            unsampled: true,
            experiment: None,
            ..self.request.clone()
        };
        let mut selection = select(request, self.studio.host);
        selection
            .problems
            .retain(|problem| problem.code != Code::NoCases);
        selection
    }

    /// A copy of the skill for each version, without its tests.
    fn stage(&self, versions: &[Version]) -> io::Result<(Scratch, Vec<Staged>)> {
        let scratch = Scratch::new(self.studio.host)?;
        let (skill, withheld) = (&self.skill, answer_key(&self.project));
        let file = Path::new(skill.source.file.file_name().unwrap_or_default());
        let mut staged = Vec::new();
        for Version { name, text } in versions {
            let home = files::make_folder(scratch.path(), Path::new(name))?;
            let dir = if skill.form == Form::Skill {
                let install = Install::Skill(Arc::clone(skill));
                SkillSet::snapshot(
                    home.clone(),
                    &[install],
                    &|skill| Some(Arc::clone(skill)),
                    &withheld,
                )?;
                let dir = home.join("skills").join(skill.folder_name());
                files::write_into(&dir, file, text)?;
                dir
            } else {
                files::write_into(&home, file, text)?;
                home.join(file)
            };
            staged.push((
                name.clone(),
                Arc::new(Skill {
                    dir,
                    ..self.skill_with(text)
                }),
            ));
        }
        Ok((scratch, staged))
    }
}

/// The suite with this version in the place of its namesake.
fn swap(suite: &Suite, version: &Arc<Skill>) -> Suite {
    let choose = |skill: &Arc<Skill>| {
        Arc::clone(if skill.name == version.name {
            version
        } else {
            skill
        })
    };
    let installs = suite.installs.iter().map(|install| match install {
        Install::Skill(skill) => Install::Skill(choose(skill)),
        Install::Plugin(plugin) => Install::Plugin(Arc::new(Plugin {
            skills: plugin.skills.iter().map(choose).collect(),
            ..Plugin::clone(plugin)
        })),
    });
    Suite {
        installs: installs.collect(),
        ..suite.clone()
    }
}
