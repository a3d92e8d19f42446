//! `improve`: one revision of the body, written from failures and feedback, and run against the current one.

mod edits;
mod evidence;
mod history;
mod measure;
mod split;

use serde_json::json;
use skilltrial_core::text::{count, one_line};
use skilltrial_core::{Case, Cause, Code, Problem, Source, Suite, SuiteKind, Unmeasured};
use skilltrial_engine::Finished;

use crate::desk::{AuthorSession, Batch};
use crate::job::Task;
use crate::outcome::{Conclusion, Stop};
use crate::{Estimate, Proposal, Verdict};
use evidence::{Evidence, Lesson};
pub use history::{History, history};
use split::{Split, split};

#[derive(Clone, Debug, Default)]
pub struct ImproveOptions {
    /// The run to learn from. By default it is the newest of the skill as it is, else a new one.
    pub run: Option<String>,
    /// From the author, besides the run's `feedback.json`.
    pub feedback: Vec<String>,
}

pub(crate) struct Improve {
    suites: Vec<Suite>,
    source: Option<Finished>,
    feedback: Vec<String>,
    /// Of running every case on one version.
    one_arm: skilltrial_engine::Estimate,
}

impl Improve {
    pub fn new(options: ImproveOptions, desk: &AuthorSession<'_>) -> Result<Self, Vec<Problem>> {
        desk.check_editable()?;
        let suites = desk.runnable(SuiteKind::Task)?;
        if suites.iter().all(|suite| suite.cases.is_empty()) {
            let problem = Problem::error(
                Code::NoCases,
                format!("{} has no task to measure a revision on", desk.skill.name),
            );
            return Err(vec![
                problem
                    .at(&Source::file(&desk.skill.source.file))
                    .remedy("`skilltrial design` drafts some"),
            ]);
        }
        let (one_arm, planned) = desk.rehearse(&Batch {
            suites: suites.clone(),
            ..Batch::default()
        })?;
        let source = evidence::find_run(desk, &planned, options.run.as_deref())
            .map_err(|problem| vec![problem])?;
        let cases: usize = suites.iter().map(|suite| suite.cases.len()).sum();
        let power = skilltrial_summary::detectable(
            cases,
            u32::try_from(one_arm.trials / cases).unwrap_or(u32::MAX),
        );
        if power.effect.is_none() {
            desk.report(Problem::warning(
                Code::FewTrials,
                skilltrial_report::detectable(&power),
            ));
        }
        Ok(Self {
            suites,
            source,
            feedback: options.feedback,
            one_arm,
        })
    }

    fn only(&self, lessons: &[&Lesson<'_>]) -> Vec<Suite> {
        let is_chosen = |case: &&Case| {
            lessons
                .iter()
                .any(|lesson| std::ptr::eq(lesson.case, *case))
        };
        let narrow = |suite: &Suite| Suite {
            cases: suite.cases.iter().filter(is_chosen).cloned().collect(),
            ..suite.clone()
        };
        self.suites.iter().map(narrow).collect()
    }
}

impl Task for Improve {
    fn estimate(&self, desk: &AuthorSession<'_>) -> Estimate {
        let arms = 2 + usize::from(self.source.is_none());
        Estimate::of_questions(1, evidence::USUAL_BYTES, desk)
            .and_trials(arms * self.one_arm.trials, &self.one_arm)
    }

    fn run(&self, desk: &AuthorSession<'_>) -> Result<Conclusion, Stop> {
        let everything = || {
            desk.run(
                "running the tasks on the current version",
                &Batch {
                    suites: self.suites.clone(),
                    ..Batch::default()
                },
            )
        };
        let source = match &self.source {
            Some(stored) => stored,
            None => &everything()?,
        };
        desk.step(&format!("learning from run {}", source.manifest.plan.id));
        let evidence = Evidence::gather(desk, source, &self.suites, &self.feedback)?;
        if let Some(conclusion) = nothing_to_learn(&evidence, source)? {
            return Ok(conclusion);
        }

        let mut history = History::of(&desk.skill, &desk.journal)?;
        let Split { studied, held_out } =
            split(&evidence.lessons, &history.studied(desk), desk.seed());
        let revision = edits::propose(desk, &evidence, &studied, &history.refused(desk))?;
        if revision.edits.is_empty() {
            return Ok(Conclusion::new(
                Verdict::NothingToDo,
                format!("the model would change nothing: {}", revision.summary),
            ));
        }
        let is_held_out = !held_out.is_empty();
        let effect = measure::measure(
            desk,
            self.only(if is_held_out { &held_out } else { &studied }),
            &revision.text,
            is_held_out,
        )?;
        let (verdict, reason) = effect.verdict();
        let iteration = history.add(desk, &studied, &revision, &effect, verdict)?;

        let (cases, run) = (count(studied.len(), "case"), &source.manifest.plan.id);
        let mut lines = vec![format!(
            "Iteration {iteration}   from {cases} of run {run}; the reasons are the model's"
        )];
        lines.push(format!("  {}", one_line(&revision.summary)));
        lines.extend(
            revision
                .edits
                .iter()
                .map(|edit| format!("  - {}", one_line(&edit.reason))),
        );
        let words = |text: &str| text.split_whitespace().count();
        lines.push(format!(
            "  {} words become {}",
            words(&desk.skill.text),
            words(&revision.text)
        ));
        lines.extend(effect.lines());
        let may_apply = matches!(verdict, Verdict::Improved | Verdict::NotShown);
        let proposal = Proposal::of_skill(desk, revision.text.clone());
        Ok(Conclusion {
            lines,
            details: json!({"iteration": iteration, "source": run, "revision": revision, "effect": effect, "diff": proposal.diff()}),
            proposal: may_apply.then_some(proposal),
            ..Conclusion::new(verdict, reason)
        })
    }
}

fn nothing_to_learn(
    evidence: &Evidence<'_>,
    source: &Finished,
) -> Result<Option<Conclusion>, Stop> {
    let lessons = || evidence.lessons.iter();
    if !evidence.feedback.is_empty() || lessons().any(|it| it.failed > 0 || !it.feedback.is_empty())
    {
        return Ok(None);
    }
    let reason = if lessons().any(|lesson| lesson.failed_unfired > 0) {
        "the tasks failed only where the skill did not fire, and its body is not read until it does; try `skilltrial optimize`"
    } else if lessons().any(|lesson| lesson.measured > 0) {
        "no measured check failed; say what should change with --feedback"
    } else {
        let cause = source
            .summary()
            .unmeasured
            .first()
            .map_or(Cause::CheckBroken, |gap| gap.cause);
        return Err(Stop::Fault(Unmeasured::new(
            cause,
            "no trial was measured, so there is nothing to learn from",
        )));
    };
    Ok(Some(Conclusion::new(
        Verdict::NothingToDo,
        format!("in run {}, {reason}", source.manifest.plan.id),
    )))
}
