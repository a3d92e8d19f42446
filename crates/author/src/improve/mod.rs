//! `improve`: one revision of the body, written from failures and feedback, and run against the
//! current one.

mod evidence;
mod feedback;
pub mod iterations;
mod leaks;
mod measure;
mod revision;
mod source_run;
mod split;

use serde_json::json;
use skilltrial_core::text::{count, one_line};
use skilltrial_core::{Case, Code, Problem, Source, Suite, SuiteKind};
use skilltrial_history::StoredRun;

use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;
use crate::prepared::{Conclusion, PreparedWorkflow};
use crate::session::AuthorSession;
use crate::session::trials::TrialBatch;
use crate::verdict::AuthorVerdict;
use evidence::{CaseEvidence, RunEvidence};
use iterations::IterationHistory;
use measure::RevisionEffect;
use revision::Revision;
use split::CaseSplit;

#[derive(Clone, Debug, Default)]
pub struct ImproveOptions {
    /// The run to learn from. By default it is the newest of the skill as it is, else a new one.
    pub run: Option<String>,
    /// What the author wants changed, besides the notes in the run's `feedback.json`.
    pub feedback: Vec<String>,
}

pub struct ImproveWorkflow {
    suites: Vec<Suite>,
    /// The stored run to learn from. Without one, the tasks are run first.
    source: Option<StoredRun>,
    feedback: Vec<String>,
    /// The estimate of running every case on one version.
    one_arm: skilltrial_summary::CostEstimate,
}

impl ImproveWorkflow {
    pub fn new(options: ImproveOptions, session: &AuthorSession<'_>) -> Result<Self, Vec<Problem>> {
        session.check_editable()?;
        let suites = session.runnable_suites(SuiteKind::Task)?;
        let cases: usize = suites.iter().map(|suite| suite.cases.len()).sum();
        if cases == 0 {
            let message = format!(
                "{} has no task to measure a revision on",
                session.skill.name
            );
            let problem = Problem::error(Code::NoCases, message)
                .at(&Source::file(&session.skill.source.file))
                .remedy("`skilltrial design` drafts some");
            return Err(vec![problem]);
        }
        let rehearsed = session.rehearse(&TrialBatch {
            suites: suites.clone(),
            ..TrialBatch::default()
        })?;
        let source = match &options.run {
            Some(name) => Some(
                source_run::named(session, &rehearsed.suites, name)
                    .map_err(|problem| vec![problem])?,
            ),
            None => source_run::newest(session, &rehearsed.suites),
        };
        let repeats = u32::try_from(rehearsed.estimate.trials / cases).unwrap_or(u32::MAX);
        let power = skilltrial_summary::detectable(cases, repeats);
        if power.effect.is_none() {
            session.report(Problem::warning(
                Code::FewTrials,
                skilltrial_report::detectable(&power),
            ));
        }
        Ok(Self {
            suites,
            source,
            feedback: options.feedback,
            one_arm: rehearsed.estimate,
        })
    }

    fn run_current_version(&self, session: &AuthorSession<'_>) -> Result<StoredRun, AuthorError> {
        let batch = TrialBatch {
            suites: self.suites.clone(),
            ..TrialBatch::default()
        };
        session.run("running the tasks on the current version", &batch)
    }

    /// The suites with only these cases.
    fn suites_with(&self, chosen: &[&CaseEvidence<'_>]) -> Vec<Suite> {
        let is_chosen = |case: &&Case| {
            chosen
                .iter()
                .any(|evidence| std::ptr::eq(evidence.case, *case))
        };
        let narrow = |suite: &Suite| Suite {
            cases: suite.cases.iter().filter(is_chosen).cloned().collect(),
            ..suite.clone()
        };
        self.suites.iter().map(narrow).collect()
    }
}

impl PreparedWorkflow for ImproveWorkflow {
    fn estimate(&self, session: &AuthorSession<'_>) -> AuthorEstimate {
        // The revision and the current version each run, and before them perhaps a run to learn from.
        let arms = if self.source.is_some() { 2 } else { 3 };
        session
            .estimate_questions(1, evidence::USUAL_BYTES)
            .with_trials(arms * self.one_arm.trials, &self.one_arm)
    }

    fn run(&self, session: &AuthorSession<'_>) -> Result<Conclusion, AuthorError> {
        let source = match &self.source {
            Some(stored) => stored,
            None => &self.run_current_version(session)?,
        };
        let source_id = &source.manifest.plan.id;
        session.step(&format!("learning from run {source_id}"));
        let evidence = RunEvidence::gather(&session.skill, source, &self.suites, &self.feedback)?;
        if !evidence.calls_for_change() {
            return nothing_to_learn(&evidence, source);
        }

        let mut history = IterationHistory::read(&session.skill, &session.journal)?;
        let split = CaseSplit::new(
            &evidence.cases,
            &history.studied_earlier(session),
            session.seed(),
        );
        let revision = Revision::ask(
            session,
            &evidence,
            &split.studied,
            &history.tried_earlier(session),
        )?;
        if revision.edits.is_empty() {
            let reason = format!("the model would change nothing: {}", revision.summary);
            return Ok(Conclusion::new(AuthorVerdict::NothingToDo, reason));
        }

        if !self.feedback.is_empty() && revision.feedback_checks.is_empty() {
            let message = "the model wrote no check for the feedback, so the revision shows no \
                           gain unless one of the tasks' own checks tests it";
            let remedy = "add such a check, or pass --accept-unconfirmed to save a revision that \
                          is not shown to be worse";
            session.report(Problem::warning(Code::FeedbackUntested, message).remedy(remedy));
        }

        let is_held_out = !split.held_out.is_empty();
        let suites = self.suites_with(if is_held_out {
            &split.held_out
        } else {
            &split.studied
        });
        let effect = RevisionEffect::measure(session, suites, &revision, is_held_out)?;
        let (verdict, reason) = effect.verdict();
        let iteration = history.add(session, &split.studied, &revision, &effect, verdict)?;

        let studied = count(split.studied.len(), "case");
        let mut lines = vec![format!(
            "Iteration {iteration}   from {studied} of run {source_id}; the reasons are the model's"
        )];
        lines.extend(revision_lines(&revision, &session.skill.text));
        lines.extend(effect.lines());
        let proposal = session.propose_skill_text(&revision.skill_text);
        let may_apply = matches!(verdict, AuthorVerdict::Improved | AuthorVerdict::NotShown);
        Ok(Conclusion {
            coverage: None,
            verdict,
            reason,
            lines,
            details: json!({
                "iteration": iteration,
                "source": source_id,
                "revision": revision,
                "effect": effect,
                "diff": proposal.diff(),
            }),
            proposal: may_apply.then_some(proposal),
        })
    }
}

/// Says why a run with no feedback, and no failure of the body, leads to no revision.
fn nothing_to_learn(
    evidence: &RunEvidence<'_>,
    source: &StoredRun,
) -> Result<Conclusion, AuthorError> {
    let reason = if evidence
        .cases
        .iter()
        .any(|case| case.failed_without_firing > 0)
    {
        "the tasks failed only where the skill did not fire, and its body is not read until it \
         does; try `skilltrial optimize`"
    } else if evidence.cases.iter().any(|case| case.measured > 0) {
        "no measured check failed; say what should change with --feedback"
    } else {
        let detail = "no trial was measured, so there is nothing to learn from";
        return Err(AuthorError::too_few_measured(source, detail));
    };
    let reason = format!("in run {}, {reason}", source.manifest.plan.id);
    Ok(Conclusion::new(AuthorVerdict::NothingToDo, reason))
}

fn revision_lines(revision: &Revision, current_text: &str) -> Vec<String> {
    let mut lines = vec![format!("  {}", one_line(&revision.summary))];
    for edit in &revision.edits {
        lines.push(format!("  - {}", one_line(&edit.reason)));
    }
    for check in &revision.feedback_checks {
        lines.push(format!("  checked for your feedback: {}", one_line(check)));
    }
    let words_before = current_text.split_whitespace().count();
    let words_after = revision.skill_text.split_whitespace().count();
    lines.push(format!("  {words_before} words become {words_after}"));
    lines
}
