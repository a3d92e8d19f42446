//! Drives the real `codex` program.

mod action;
pub(crate) mod conversation_log;
mod decoder;
mod launch;
mod login;
mod refresh;
mod skill_reads;
mod thread;
mod wire;

use std::io;

use skilltrial_core::{AgentKind, Code, Problem};

use crate::credentials::Credentials;
use crate::headless::{Decoder, Headless, Launch, LaunchContext, Program};
use crate::installation::Installation;
use crate::{AgentRequest, Host, RequiredCapabilities, Sandbox};
pub(crate) use decoder::CodexDecoder;
use login::CodexLogin;

pub(crate) struct Codex {
    login: CodexLogin,
    has_own_sandbox: bool,
}

impl Codex {
    pub fn find(host: &Host) -> Result<Headless<Self>, Problem> {
        let installation = Installation::find(Self::KIND, host)?;
        Ok(Headless {
            program: Self {
                login: CodexLogin::detect(host, &installation.program),
                has_own_sandbox: cfg!(target_os = "macos") || host.bubblewrap().is_ok(),
            },
            installation,
        })
    }
}

impl Program for Codex {
    const KIND: AgentKind = AgentKind::Codex;
    const SESSION_FOLDER: Option<&str> = Some("codex/sessions");

    fn credentials(&self) -> &Credentials {
        &self.login.credentials
    }

    fn against_stand_in(&self, url: &str) -> Self {
        Self {
            login: self.login.dummy(url),
            has_own_sandbox: self.has_own_sandbox,
        }
    }

    fn launch(&self, context: &LaunchContext<'_>) -> io::Result<Launch> {
        launch::prepare(self.credentials(), context)
    }

    fn decoder(request: &AgentRequest<'_>, sandbox: &Sandbox<'_>) -> impl Decoder {
        CodexDecoder::new(request.skills, &sandbox.policy)
    }

    fn has_own_sandbox(&self) -> bool {
        self.has_own_sandbox
    }

    fn caveats(&self, required: &RequiredCapabilities<'_>) -> Vec<Problem> {
        let is_withheld = |tool| required.grants.withheld_by_suite(tool);
        if !["Skill", "Read", "Bash"].into_iter().any(is_withheld) {
            return Vec::new();
        }
        let message = "codex reads skills and files through its shell, so the suite cannot \
                       withhold or narrow it: the shell stays, inside Codex's own sandbox";
        vec![Problem::warning(Code::AgentCannot, message)]
    }
}
