//! Runs the trials that a study asks for. Each round is one run, in which each trial is an arm.

use std::collections::{BTreeMap, BTreeSet};

use skilltrial_ablation::{PartSet, SplitSkill, Stage, Trial, TrialLink, TrialRunner, Variant};
use skilltrial_core::text::count;
use skilltrial_core::{AgentKind, Cause, Code, Problem, Source, TrialResult, Unmeasured};
use skilltrial_history::StoredRun;
use skilltrial_store::RunDir;
use skilltrial_summary::trials::{MarkedTrial, line_up};

use super::tasks::{Tasks, tests_the_work};
use crate::error::AuthorError;
use crate::session::AuthorSession;
use crate::session::trials::TrialBatch;
use crate::session::versions::SkillVersion;

/// The job ends once this many trials have run and none counts.
const FEWEST_TO_GIVE_UP: usize = 4;

pub struct VariantRunner<'a> {
    pub session: &'a AuthorSession<'a>,
    skill: &'a SplitSkill,
    tasks: &'a Tasks,
    rounds: usize,
    pub trials: usize,
    /// How many trials were measured with the skill loaded.
    pub counted: usize,
    /// How many were measured without its being loaded.
    not_loaded: usize,
    /// Why the last unmeasured one has no result.
    last_fault: Option<Unmeasured>,
    pub agent: AgentKind,
    pub models: BTreeSet<String>,
}

impl<'a> VariantRunner<'a> {
    pub fn new(session: &'a AuthorSession<'a>, skill: &'a SplitSkill, tasks: &'a Tasks) -> Self {
        Self {
            session,
            skill,
            tasks,
            rounds: 0,
            trials: 0,
            counted: 0,
            not_loaded: 0,
            last_fault: None,
            agent: AgentKind::Builtin,
            models: BTreeSet::new(),
        }
    }

    /// Says why no trial counts.
    pub fn nothing_counted(&self) -> AuthorError {
        if self.not_loaded == 0 {
            let fault = Unmeasured::new(Cause::CheckBroken, "no trial has a result");
            return AuthorError::Stopped(self.last_fault.clone().unwrap_or(fault));
        }
        let skill = &self.session.skill;
        let message = format!(
            "{} loaded in none of {}, so no part of it was read",
            skill.name,
            count(self.not_loaded, "trial")
        );
        let remedy = format!(
            "`skilltrial optimize` tunes its description; a task whose prompt starts with /{} always loads it",
            skill.name
        );
        let problem = Problem::error(Code::NeverLoaded, message).remedy(remedy);
        problem.at(&Source::file(&skill.source.file)).into()
    }

    /// The version of each variant. Its name says which parts it lacks, counted from 1, and the
    /// model never sees that.
    fn versions(&self, variants: &[Variant]) -> Vec<SkillVersion> {
        let own_path = &self.session.contents.files[0].path;
        let mut uses = BTreeMap::new();
        let version = |variant: &Variant| {
            let mut files = self.skill.without(variant.left_out);
            let text = files.remove(own_path).flatten();
            let numbers = Vec::from_iter(variant.left_out.iter().map(|it| (it + 1).to_string()));
            let mut name = match numbers.len() {
                0 => "whole".to_owned(),
                _ => format!("without-{}", numbers.join("-")),
            };
            let used = uses.entry((variant.case, variant.left_out)).or_insert(0);
            *used += 1;
            if *used > 1 {
                name += &format!(".{used}");
            }
            SkillVersion {
                name,
                text: text.unwrap_or_else(|| self.session.skill.text.clone()),
                files,
                only_for: Some(self.tasks.alone(variant.case).id),
            }
        };
        variants.iter().map(version).collect()
    }

    fn read_trials(
        &mut self,
        run: &StoredRun,
        variants: &[Variant],
        versions: &[SkillVersion],
    ) -> Result<Vec<Trial>, AuthorError> {
        let (dir, _) = RunDir::open(&run.folder)?;
        let arms = line_up(&run.manifest, &run.results);
        let mut trials = Vec::new();
        for (&variant, version) in variants.iter().zip(versions) {
            let mut trial = Trial::without_result(variant);
            let arm = arms.iter().find(|arm| {
                version.only_for.as_ref() == Some(&arm.suite.id)
                    && arm.arm.id.variant() == version.name
            });
            if let Some(arm) = arm
                && let Some(marked) = arm.trials().next()
                && let Some(result) = self.count(marked)
            {
                self.agent = arm.arm.agent;
                let checks = self
                    .tasks
                    .case(variant.case)
                    .checks
                    .iter()
                    .zip(&marked.marks);
                let held =
                    checks.map(|(check, (_, mark))| mark.held().filter(|_| tests_the_work(check)));
                trial.held = held.collect();
                (trial.used_files, trial.unused_files) = self.file_use(variant.left_out, result);
                trial.link = dir.trial(&result.key).map(|folder| TrialLink {
                    run: run.manifest.plan.id.clone(),
                    arm: version.name.clone(),
                    folder: self.session.tested.environment.display_path(folder.path()),
                });
            }
            trials.push(trial);
        }
        Ok(trials)
    }

    /// Adds the trial to the totals, and gives its result if it counts.
    fn count<'r>(&mut self, trial: &MarkedTrial<'r>) -> Option<&'r TrialResult> {
        self.trials += 1;
        if let Some(fault) = trial.fault() {
            self.last_fault = Some(fault);
        }
        let result = trial.usable_result()?;
        self.models.extend(result.model.clone());
        if trial.loaded(Some(&self.session.skill.name)) != Some(true) {
            self.not_loaded += 1;
            return None;
        }
        let has_a_grade = trial.counted().any(|(_, mark)| mark.held().is_some());
        self.counted += usize::from(has_a_grade);
        Some(result)
    }

    /// The files that the trial may have used, and those that it was told of and left alone.
    fn file_use(&self, left_out: PartSet, result: &TrialResult) -> (PartSet, PartSet) {
        let skill = self.skill;
        let files =
            (0..skill.parts.len()).filter(|it| skill.is_file(*it) && !left_out.contains(*it));
        let was_opened = |part: usize| {
            let mut own = skill.files_of(part).iter();
            own.any(|file| result.skill_files_read.contains(&file.path))
        };
        let opened = PartSet::from_iter(files.clone().filter(|part| was_opened(*part)));
        // What a script opens or imports does not show in the transcript.
        let others = (0..skill.parts.len()).filter(|part| !opened.contains(*part));
        let out_of_reach = skill.without_files_in_use(others.collect());
        let named = skill.named_files(left_out);
        let (unused, used): (Vec<_>, Vec<_>) = files.partition(|part| out_of_reach.contains(*part));
        let unused = unused.into_iter().filter(|part| named.contains(*part));
        (used.into_iter().collect(), unused.collect())
    }
}

impl TrialRunner for VariantRunner<'_> {
    type Error = AuthorError;

    fn run(&mut self, stage: Stage, variants: &[Variant]) -> Result<Vec<Trial>, AuthorError> {
        self.rounds += 1;
        let cases = BTreeSet::from_iter(variants.iter().map(|variant| variant.case));
        let versions = self.versions(variants);
        let batch = TrialBatch {
            suites: cases.into_iter().map(|it| self.tasks.alone(it)).collect(),
            versions: &versions,
            repeats: Some(1),
            decides_verdict: true,
            round: Some(self.rounds),
        };
        let purpose = match stage {
            Stage::Screening => "leaving out several parts at a time",
            Stage::Confirming => "confirming single parts",
            Stage::Trimming => "running the trimmed skill against the whole one",
        };
        let run = self
            .session
            .run(&format!("round {}: {purpose}", self.rounds), &batch)?;
        let trials = self.read_trials(&run, variants, &versions)?;
        if self.counted == 0 && self.trials >= FEWEST_TO_GIVE_UP {
            return Err(self.nothing_counted());
        }
        Ok(trials)
    }
}
