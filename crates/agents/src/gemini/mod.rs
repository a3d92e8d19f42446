//! Drives the real `gemini` program.

mod chat;
mod launch;
mod login;

use std::io;

use skilltrial_core::{AgentKind, Problem};

use crate::headless::{Call, Credentials, Headless, Installation, Launch, Program};
use crate::{Area, Host, Sandbox};

/// Claude Code's name for each tool, and Gemini CLI's.
const TOOLS: [(&str, &str); 13] = [
    ("Skill", "activate_skill"),
    ("Bash", "run_shell_command"),
    ("Read", "read_file"),
    ("Read", "read_many_files"),
    ("Write", "write_file"),
    ("Edit", "replace"),
    ("Glob", "glob"),
    ("Glob", "list_directory"),
    ("Grep", "grep_search"),
    ("WebFetch", "web_fetch"),
    ("WebSearch", "google_web_search"),
    ("Agent", "invoke_agent"),
    ("TodoWrite", "write_todos"),
];
/// What our hook gives as its reason for ending the session.
const STOP_REASON: &str = "The skill has loaded, which ends this trial.";

pub(crate) struct Gemini {
    credentials: Credentials,
}

impl Gemini {
    pub fn find(host: &Host) -> Result<Headless<Self>, Problem> {
        let installation = Installation::find("gemini", "@google/gemini-cli", host)?;
        Ok(Headless {
            installation,
            program: Self {
                credentials: login::detect(host),
            },
        })
    }
}

impl Program for Gemini {
    const KIND: AgentKind = AgentKind::Gemini;
    const LACKS: &[&str] = &["--force-skill", "/name", "effort", "context_window"];
    type Reader = chat::Chats;

    fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    fn against_stand_in(&self, url: &str) -> Self {
        Self {
            credentials: login::dummy(&self.credentials, url),
        }
    }

    fn launch(&self, call: &Call<'_>) -> io::Result<Launch> {
        launch::prepare(&self.credentials, call)
    }

    fn reader(sandbox: &Sandbox<'_>) -> Self::Reader {
        chat::Chats::below(sandbox.outside(Area::Config).join(".gemini/tmp"))
    }
}
