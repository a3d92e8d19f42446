//! What a tool works with: the server's state, and the call that it answers.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use skilltrial_core::secret::is_ordinary_text;
use skilltrial_core::{Cancel, Options, Problem};
use skilltrial_engine::RunJobs;
use skilltrial_project::{Environment, SkillUnderTest, secrets};
use skilltrial_store::Redactor;

use super::test_ids::IdsAsRead;

/// One call of a tool.
pub(crate) struct CallContext {
    pub server: Arc<ServerState>,
    /// The client's name and version.
    pub client: String,
    /// This is set when the client gives up on the call.
    pub cancel: Cancel,
    pub on_progress: Box<dyn Fn(ToolProgress) + Send>,
}

impl CallContext {
    pub fn environment(&self) -> &Environment {
        &self.server.environment
    }

    /// Reads a skill with its tests as they are on disk at this moment.
    pub fn find_skill(&self, path_or_name: &str) -> Result<SkillUnderTest, Problem> {
        SkillUnderTest::find(path_or_name, self.environment()).map_err(|problem| {
            let remedy = problem.remedy.clone().unwrap_or_default();
            problem.remedy(format!(
                "{remedy} (list_skills shows the skills of this project)"
            ))
        })
    }

    /// Masks the user's secrets.
    pub fn redact(&self, text: &str) -> String {
        self.server.redactor.text(text).into_owned()
    }

    /// A model may call several tools at once, so a tool holds this lock while it changes anything.
    pub fn lock_writes(&self) -> MutexGuard<'_, ()> {
        self.server.writing.lock()
    }

    pub fn report_progress(&self, progress: ToolProgress) {
        (self.on_progress)(progress);
    }
}

/// What all calls to one server share.
pub(crate) struct ServerState {
    pub environment: Environment,
    pub jobs: RunJobs,
    /// The defaults for the runs that clients start.
    pub flags: Options,
    pub(super) ids_as_read: Mutex<IdsAsRead>,
    redactor: Redactor,
    writing: Mutex<()>,
}

impl ServerState {
    pub fn new(environment: Environment, jobs: RunJobs, flags: Options) -> Self {
        // Replies quote the project's own files, where such a word may be a skill's name, and runs
        // that are masked already.
        let secrets = secrets(&environment.variables)
            .into_iter()
            .filter(|secret| !is_ordinary_text(&secret.value));
        Self {
            environment,
            jobs,
            flags,
            redactor: Redactor::new(secrets.map(|secret| secret.value)),
            ids_as_read: Mutex::default(),
            writing: Mutex::default(),
        }
    }
}

/// How far a long call has come.
pub(crate) struct ToolProgress {
    pub done: usize,
    /// This is 0 while the total is unknown.
    pub total: usize,
    pub message: String,
}
