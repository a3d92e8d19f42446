//! Drives GitHub Copilot CLI, the real `copilot` program.

pub(crate) mod conversation_log;
mod decoder;
mod launch;
mod login;
mod package;
mod permissions;
mod tools;
mod wire;

use std::io;
use std::sync::Arc;

use skilltrial_core::{AgentKind, Code, Problem};

use crate::credentials::Credentials;
use crate::headless::{Decoder, Headless, Launch, LaunchContext, Program};
use crate::installation::Installation;
use crate::{AgentRequest, Host, RequiredCapabilities, Sandbox};
pub(crate) use decoder::CopilotDecoder;
use login::CopilotLogin;
use package::UnpackedPackage;

pub(crate) struct Copilot {
    login: CopilotLogin,
    package: Arc<UnpackedPackage>,
}

impl Copilot {
    pub fn find(host: &Host) -> Result<Headless<Self>, Problem> {
        let installation = Installation::find(Self::KIND, host)?;
        login::refuse_key_command(host)?;
        let program = Self {
            login: CopilotLogin::detect(host),
            package: Arc::new(UnpackedPackage::of(&installation)),
        };
        Ok(Headless {
            installation,
            program,
        })
    }
}

impl Program for Copilot {
    const KIND: AgentKind = AgentKind::Copilot;
    const SESSION_FOLDER: Option<&str> = Some("session-state");

    fn credentials(&self) -> &Credentials {
        &self.login.credentials
    }

    fn against_stand_in(&self, url: &str) -> Self {
        Self {
            login: self.login.dummy(url),
            package: Arc::clone(&self.package),
        }
    }

    fn launch(&self, context: &LaunchContext<'_>) -> io::Result<Launch> {
        let mut launch = launch::prepare(&self.login, context)?;
        self.package.share(&mut launch, context.sandbox);
        Ok(launch)
    }

    fn decoder(request: &AgentRequest<'_>, _: &Sandbox<'_>) -> impl Decoder {
        CopilotDecoder::new(request)
    }

    fn caveats(&self, required: &RequiredCapabilities<'_>) -> Vec<Problem> {
        let mut problems = Vec::new();
        if required.settings.replace_system_prompt {
            let message =
                "copilot's system prompt cannot be replaced, so the suite's is added to it";
            problems.push(
                Problem::warning(Code::AgentCannot, message)
                    .remedy("to replace it, run this suite with --agent claude-code"),
            );
        }
        if self.login.loses_web_tools() && required.grants.allows("WebFetch") {
            let message = "with a provider of your own, copilot runs in its offline mode, \
                           which has no web tools";
            problems.push(
                Problem::note(Code::AgentCannot, message)
                    .remedy("if the skill needs none, set COPILOT_OFFLINE=true"),
            );
        }
        problems
    }
}
