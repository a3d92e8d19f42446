//! All that the model writes about a run, and the order in which it is asked.

use skilltrial_core::{Code, Problem};

use super::advice::{AuditedTask, RunAdvice};
use super::compliance::Compliance;
use super::skill_run::SkillRun;
use super::task_results::{TaskResults, failures_first};
use crate::error::AuthorError;
use crate::session::AuthorSession;
use crate::skill_map::{Phase, SkillMap};
use crate::trial_record::TrialRecords;

const MOST_TASKS_AUDITED: usize = 8;

/// A part is missing if the model could not be asked for it.
#[derive(Default)]
pub struct Commentary {
    pub phases: Vec<Phase>,
    /// Each audit, with the position of its task.
    audits: Vec<(usize, Compliance)>,
    pub advice: Option<RunAdvice>,
}

impl Commentary {
    /// Only an interruption is an error. After any other fault, the parts so far are returned.
    pub fn ask(
        session: &AuthorSession<'_>,
        run: &SkillRun,
        tasks: &[TaskResults<'_>],
    ) -> Result<Self, AuthorError> {
        let mut commentary = Self::default();
        if let Err(error) = commentary.fill(session, run, tasks) {
            if error.is_interruption() {
                return Err(error);
            }
            let message = format!("the model's parts are missing: {}", error.reason());
            let remedy = "mend that, or name another model with --author-model, and ask again";
            session.report(Problem::warning(Code::NotExplained, message).remedy(remedy));
        }
        Ok(commentary)
    }

    /// The audit of the task at this position.
    pub fn audit(&self, task: usize) -> Option<&Compliance> {
        let (_, compliance) = self.audits.iter().find(|(position, _)| *position == task)?;
        Some(compliance)
    }

    fn fill(
        &mut self,
        session: &AuthorSession<'_>,
        run: &SkillRun,
        tasks: &[TaskResults<'_>],
    ) -> Result<(), AuthorError> {
        session.check_author_model()?;
        let records = TrialRecords::of(&run.stored)?;
        let to_audit = tasks_to_audit(tasks);
        if !to_audit.is_empty() {
            self.phases = SkillMap::of(session)?.phases;
        }
        for (position, task) in &to_audit {
            match Compliance::ask(session, &self.phases, task, &records) {
                Err(AuthorError::UnusableReply(why)) => {
                    session.report(Problem::warning(Code::UnusableReply, why))
                }
                compliance => self.audits.push((*position, compliance?)),
            }
        }
        let mut audited = Vec::new();
        for (position, task) in to_audit {
            if let Some(compliance) = self.audit(position) {
                audited.push(AuditedTask {
                    task,
                    findings: compliance.findings(&self.phases),
                });
            }
        }
        self.advice = Some(RunAdvice::ask(session, &run.summary, &audited, &records)?);
        Ok(())
    }
}

/// The tasks whose transcripts the model reads, with their positions.
pub fn tasks_to_audit<'t, 'a>(tasks: &'t [TaskResults<'a>]) -> Vec<(usize, &'t TaskResults<'a>)> {
    let mut chosen = failures_first(tasks);
    chosen.retain(|(_, task)| !task.trials_to_read().is_empty());
    chosen.truncate(MOST_TASKS_AUDITED);
    chosen
}
