//! `report --explain`: a run in full, with a model's reading of why it went as it did.
//!
//! Figures and the verdict come from the trials alone. What the model adds is marked, and its
//! quotes are verified.

mod advice;
mod commentary;
mod compliance;
mod misses;
mod page;
mod readiness;
mod skill_run;
mod task_results;

use std::path::PathBuf;

use serde_json::json;
use skilltrial_core::{Code, Problem};
use skilltrial_files::changed_since;
use skilltrial_history::EXPLANATION_FILE;
use skilltrial_store::StoreError;

use crate::context::AuthorContext;
use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;
use crate::prepared::{Conclusion, PreparedWorkflow};
use crate::session::AuthorSession;
use crate::skill_map::SkillMap;
use crate::trial_record::RECORD_BYTES;
use crate::verdict::AuthorVerdict;
use commentary::{Commentary, tasks_to_audit};
use readiness::Assessment;
use skill_run::SkillRun;
use task_results::TaskResults;

#[derive(Clone, Debug)]
pub struct ExplainOptions {
    /// The run's folder. It names the skill and the tests, so the request's paths are not used.
    pub run: PathBuf,
    /// The name of the skill to explain, if the run has several.
    pub skill: Option<String>,
}

pub struct ExplainWorkflow {
    run: SkillRun,
}

impl ExplainWorkflow {
    pub fn new(options: &ExplainOptions) -> Result<Self, Problem> {
        Ok(Self {
            run: SkillRun::load(&options.run, options.skill.as_deref())?,
        })
    }

    pub fn open_session<'a>(
        &self,
        context: &'a AuthorContext<'a>,
    ) -> Result<AuthorSession<'a>, Vec<Problem>> {
        AuthorSession::open_to_explain(
            context,
            self.run.request(&context.request),
            &self.run.skill_name,
        )
    }

    fn warn_of_changes(&self, session: &AuthorSession<'_>) {
        let Some(suite) = self.run.stored.manifest.plan.suites.first() else {
            return;
        };
        if suite.skill_hashes.is_empty() {
            return;
        }
        let changed = changed_since(&suite.skill_hashes, &session.skill, &session.project_suites);
        if !changed.is_empty() {
            let files = changed.join(", ");
            let message = format!(
                "{files} changed after this run; quotes and fixes refer to the skill as it is now"
            );
            session.report(Problem::warning(Code::OutOfDate, message));
        }
    }
}

impl PreparedWorkflow for ExplainWorkflow {
    fn estimate(&self, session: &AuthorSession<'_>) -> AuthorEstimate {
        let audits = tasks_to_audit(&TaskResults::all(&self.run.arms())).len();
        let mapping = usize::from(audits > 0 && SkillMap::stored(session).is_none());
        // The last question asks for the advice, and shows the audited trials again.
        session.estimate_questions(mapping + audits + 1, 2 * audits * RECORD_BYTES)
    }

    fn run(&self, session: &AuthorSession<'_>) -> Result<Conclusion, AuthorError> {
        self.warn_of_changes(session);
        let arms = self.run.arms();
        let tasks = TaskResults::all(&arms);
        let commentary = Commentary::ask(session, &self.run, &tasks)?;
        let assessment = Assessment::of(&self.run.summary);
        let markdown = page::write(session, &self.run, &tasks, &commentary, &assessment);
        let stored = &self.run.stored;
        fs_err::write(stored.folder.join(EXPLANATION_FILE), &markdown).map_err(StoreError::from)?;

        let Assessment { readiness, reason } = assessment;
        Ok(Conclusion {
            coverage: None,
            details: json!({
                "run": stored.manifest.plan.id,
                "readiness": readiness,
                "markdown": markdown,
            }),
            ..Conclusion::new(
                AuthorVerdict::Explained,
                format!("{}: {reason}", readiness.label()),
            )
        })
    }
}
