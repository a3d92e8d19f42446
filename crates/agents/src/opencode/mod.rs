//! Drives the real `opencode` program.

mod events;
mod launch;
mod login;

use std::io;

use skilltrial_core::{AgentKind, Code, Problem};

use crate::headless::{Call, Credentials, Headless, Installation, Launch, Program};
use crate::{Host, RequiredCapabilities, Sandbox};
use login::Login;

/// Claude Code's name for each tool, and OpenCode's.
const TOOLS: [(&str, &str); 12] = [
    ("Skill", "skill"),
    ("Bash", "bash"),
    ("Read", "read"),
    ("Write", "write"),
    ("Edit", "edit"),
    ("Edit", "apply_patch"),
    ("Glob", "glob"),
    ("Grep", "grep"),
    ("WebFetch", "webfetch"),
    ("WebSearch", "websearch"),
    ("Agent", "task"),
    ("TodoWrite", "todowrite"),
];

pub(crate) struct OpenCode {
    login: Login,
    has_ripgrep: bool,
}

impl OpenCode {
    pub fn find(host: &Host) -> Result<Headless<Self>, Problem> {
        let installation = Installation::find("opencode", "opencode-ai", host)?;
        let program = Self {
            login: Login::detect(host),
            has_ripgrep: host.program("rg").is_some(),
        };
        Ok(Headless {
            installation,
            program,
        })
    }
}

impl Program for OpenCode {
    const KIND: AgentKind = AgentKind::Opencode;
    const LACKS: &[&str] = &["context_window"];
    type Reader = events::Events;

    fn credentials(&self) -> &Credentials {
        &self.login.credentials
    }

    fn against_stand_in(&self, url: &str) -> Self {
        Self {
            login: self.login.dummy(url),
            has_ripgrep: self.has_ripgrep,
        }
    }

    fn launch(&self, call: &Call<'_>) -> io::Result<Launch> {
        launch::prepare(&self.login, call)
    }

    fn reader(_: &Sandbox<'_>) -> Self::Reader {
        events::Events::default()
    }

    fn caveats(&self, _: &RequiredCapabilities<'_>) -> Vec<Problem> {
        let problem = Problem::error(
            Code::AgentNeedsRipgrep,
            "opencode cannot load a skill without `rg`, which is not on PATH",
        );
        Vec::from_iter((!self.has_ripgrep).then(|| problem.remedy("install ripgrep")))
    }
}
