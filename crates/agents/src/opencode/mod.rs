//! Drives the real `opencode` program.

pub(crate) mod conversation_log;
mod decoder;
mod launch;
mod log;
mod login;
mod tools;
mod wire;

use std::io;

use skilltrial_core::{AgentKind, Code, Problem};

use crate::credentials::Credentials;
use crate::headless::{Decoder, Headless, Launch, LaunchContext, Program};
use crate::installation::Installation;
use crate::{AgentRequest, Host, RequiredCapabilities, Sandbox};
pub(crate) use decoder::OpenCodeDecoder;
use login::OpenCodeLogin;

pub(crate) struct OpenCode {
    login: OpenCodeLogin,
    has_ripgrep: bool,
}

impl OpenCode {
    pub fn find(host: &Host) -> Result<Headless<Self>, Problem> {
        Ok(Headless {
            installation: Installation::find(Self::KIND, host)?,
            program: Self {
                login: OpenCodeLogin::detect(host),
                has_ripgrep: host.program("rg").is_some(),
            },
        })
    }
}

impl Program for OpenCode {
    const KIND: AgentKind = AgentKind::Opencode;

    fn credentials(&self) -> &Credentials {
        &self.login.credentials
    }

    fn against_stand_in(&self, url: &str) -> Self {
        Self {
            login: self.login.dummy(url),
            has_ripgrep: self.has_ripgrep,
        }
    }

    fn launch(&self, context: &LaunchContext<'_>) -> io::Result<Launch> {
        launch::prepare(&self.login, context)
    }

    fn decoder(_: &AgentRequest<'_>, _: &Sandbox<'_>) -> impl Decoder {
        OpenCodeDecoder::default()
    }

    fn caveats(&self, _: &RequiredCapabilities<'_>) -> Vec<Problem> {
        if self.has_ripgrep {
            return Vec::new();
        }
        let message = "opencode cannot load a skill without `rg`, which is not on PATH";
        vec![Problem::error(Code::AgentNeedsRipgrep, message).remedy("install ripgrep")]
    }
}
