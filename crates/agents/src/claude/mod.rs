//! Drives the real `claude` program, which keeps running for a whole conversation.

mod control;
pub(crate) mod conversation_log;
mod decoder;
mod ending;
mod launch;
mod login;
mod session;
mod session_file;
mod settings;
mod skill_names;
mod wire;

use std::sync::Arc;

use skilltrial_core::{AgentKind, Cause, Problem, Transcript, Unmeasured};

use crate::installation::Installation;
use crate::process::Process;
use crate::{Agent, AgentOutput, AgentRequest, AgentSpec, Area, Flow, Host, Sandbox, SignIn};
pub(crate) use control::ProtectedPaths;
use login::ClaudeLogin;
pub(crate) use session::converse;
pub(crate) use session_file::listing;
use skill_names::SkillNames;

pub(crate) struct ClaudeCode {
    installation: Installation,
    has_own_sandbox: bool,
    login: ClaudeLogin,
}

impl ClaudeCode {
    pub fn find(host: &Host) -> Result<Self, Problem> {
        Ok(Self {
            installation: Installation::find(AgentKind::ClaudeCode, host)?,
            has_own_sandbox: cfg!(target_os = "macos")
                || (host.program("socat").is_some() && host.bubblewrap().is_ok()),
            login: ClaudeLogin::detect(host)?,
        })
    }

    fn try_run(
        &self,
        request: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> Result<AgentOutput, Unmeasured> {
        let credentials = &self.login.credentials;
        let mut command = launch::command(&self.installation, credentials, request, sandbox)?;
        let (process, input) = Process::converse(&mut command).map_err(|error| {
            Unmeasured::new(Cause::Crashed, format!("cannot start claude: {error}"))
        })?;
        let mut output = converse(
            process,
            input,
            request,
            ProtectedPaths::of(request, sandbox),
            watch,
        );
        let sessions = sandbox.outside(Area::Config).join("projects");
        output.listing = listing(&sessions);
        let names = SkillNames::new(request);
        let mut activations = output.transcript.activations.iter();
        if let Some(called) = activations.find(|activation| activation.explicit)
            && let Some(name) = names.installed_name(&called.skill)
            && session_file::called_text(&sessions)
                .is_some_and(|text| !names.is_installed_body(&text))
        {
            output.shadowed_skills.push(name);
        }
        Ok(output)
    }
}

impl Agent for ClaudeCode {
    fn spec(&self) -> &'static AgentSpec {
        AgentSpec::of(AgentKind::ClaudeCode)
    }

    fn version(&self) -> &str {
        &self.installation.version
    }

    fn sign_in(&self) -> SignIn {
        self.login.credentials.describe(AgentKind::ClaudeCode)
    }

    fn has_own_sandbox(&self) -> bool {
        self.has_own_sandbox
    }

    fn against_stand_in(&self, url: &str) -> Result<Arc<dyn Agent>, Problem> {
        Ok(Arc::new(Self {
            installation: self.installation.clone(),
            has_own_sandbox: self.has_own_sandbox,
            login: self.login.dummy(url),
        }))
    }

    fn run(
        &self,
        request: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput {
        self.try_run(request, sandbox, watch)
            .unwrap_or_else(AgentOutput::failed)
    }
}
