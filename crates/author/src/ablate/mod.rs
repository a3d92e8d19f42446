//! `ablate`: which parts of a skill matter to its tasks, and a smaller skill that does as well.
//!
//! The crate `ablation` chooses the trials and decides. This module runs them, and puts the result
//! in the skill's own terms.

mod check_map;
mod results;
mod runner;
mod tasks;
mod trimming;

use serde_json::json;
use skilltrial_ablation::{Coverage, MOST_PARTS, SplitSkill, Study, most_trim_trials};
use skilltrial_agents::Host;
use skilltrial_core::{Code, Problem, Source};
use skilltrial_engine::RunRequest;
use skilltrial_history::coverage;
use skilltrial_summary::CostEstimate;

use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;
use crate::lookup::find_skill;
use crate::prepared::{Conclusion, PreparedWorkflow};
use crate::session::AuthorSession;
use crate::session::trials::TrialBatch;
use crate::skill_parts;
use crate::verdict::AuthorVerdict;
use check_map::CheckMap;
use results::Findings;
use runner::VariantRunner;
use tasks::Tasks;

/// Trimming usually takes this many trials for each case.
const USUAL_TRIM_TRIALS: usize = 9;

#[derive(Clone, Copy, Debug, Default)]
pub struct AblateOptions {
    /// Propose the skill without the parts that are harmful or show no effect.
    pub trim: bool,
    /// Trimming also cuts the parts that no check speaks to.
    pub untested_too: bool,
    /// Use only this many of the tasks, drawn by the seed.
    pub sample: Option<usize>,
}

pub struct AblateWorkflow {
    options: AblateOptions,
    skill: SplitSkill,
    tasks: Tasks,
    /// The estimate of one trial of each task.
    one_round: CostEstimate,
}

/// The stored result for the skill that the request names.
pub fn stored_coverage(request: &RunRequest, host: &Host) -> Result<Coverage, Vec<Problem>> {
    let tested = find_skill(request, host)?;
    let stored = coverage::read(&tested).map_err(|error| vec![error.into()])?;
    stored.ok_or_else(|| vec![coverage::missing(&tested)])
}

impl AblateWorkflow {
    pub fn new(options: AblateOptions, session: &AuthorSession<'_>) -> Result<Self, Vec<Problem>> {
        if options.trim {
            session.check_editable()?;
        }
        let tasks = Tasks::select(session, options.sample)?;
        let skill = skill_parts::split(session);
        check_size(&skill, session).map_err(|problem| vec![problem])?;
        let rehearsed = session.rehearse(&TrialBatch {
            suites: tasks.as_written(),
            repeats: Some(1),
            ..TrialBatch::default()
        })?;
        Ok(Self {
            options,
            skill,
            tasks,
            one_round: rehearsed.estimate,
        })
    }

    fn study(&self, session: &AuthorSession<'_>) -> Study {
        let checks = self.tasks.cases().map(|case| case.checks.len());
        Study::new(self.skill.parts.len(), checks.collect(), session.seed())
    }
}

impl PreparedWorkflow for AblateWorkflow {
    fn estimate(&self, session: &AuthorSession<'_>) -> AuthorEstimate {
        let study = self.study(session);
        let (mut usual, mut most) = (study.usual_trials(), study.most_trials());
        if self.options.trim {
            usual += USUAL_TRIM_TRIALS * self.tasks.len();
            most += most_trim_trials(self.tasks.len());
        }
        session
            .estimate_questions(1, check_map::material(&self.skill, &self.tasks).len())
            .with_trials(most, &self.one_round)
            .usually(usual)
    }

    fn run(&self, session: &AuthorSession<'_>) -> Result<Conclusion, AuthorError> {
        let mut runner = VariantRunner::new(session, &self.skill, &self.tasks);
        let mut study = self.study(session);
        let studied = study.run(&mut runner);
        if runner.counted == 0 {
            return Err(studied.err().unwrap_or_else(|| runner.nothing_counted()));
        }
        let (map, stopped) =
            match studied.and_then(|()| CheckMap::ask(session, &self.skill, &self.tasks)) {
                Ok(map) => (map, None),
                Err(error) => (None, Some(error)),
            };
        let findings = Findings {
            skill: &self.skill,
            tasks: &self.tasks,
            study: &study,
            map: map.as_ref(),
            is_finished: stopped.is_none(),
        };
        let found = findings.coverage(session, &runner);
        coverage::write(&session.tested, &found)?;

        let mut conclusion = if let Some(error) = stopped {
            Conclusion::stopped(error, session)
        } else if self.options.trim {
            trimming::propose(&findings, &found, self.options.untested_too, &mut runner)
                .unwrap_or_else(|error| Conclusion::stopped(error, session))
        } else if found.is_complete() {
            Conclusion::new(AuthorVerdict::Analysed, "`ablate --show` prints this again")
        } else {
            let reason = "too many trials have no result; --fresh tries again";
            Conclusion::new(AuthorVerdict::NotMeasured, reason)
        };
        conclusion.details = json!({"trim": conclusion.details});
        conclusion.coverage = Some(Coverage {
            is_being_trimmed: self.options.trim,
            ..found
        });
        Ok(conclusion)
    }
}

fn check_size(skill: &SplitSkill, session: &AuthorSession<'_>) -> Result<(), Problem> {
    let name = &session.skill.name;
    let file = Source::file(&session.skill.source.file);
    if skill.parts.len() < 2 {
        let message = format!("{name} has no second section, paragraph or file to tell apart");
        let remedy = "`skilltrial run --against without-skill` shows whether it helps as a whole";
        return Err(Problem::error(Code::OnePart, message)
            .at(&file)
            .remedy(remedy));
    }
    if skill.natural_parts > MOST_PARTS {
        let message = format!(
            "{name} has {} parts, so the smallest neighbours are joined to make {MOST_PARTS}",
            skill.natural_parts
        );
        let remedy = "after trimming, the rest is told apart more finely";
        session.report(
            Problem::warning(Code::ManyParts, message)
                .at(&file)
                .remedy(remedy),
        );
    }
    Ok(())
}
