//! Drives the real `codex` program.

mod action;
mod launch;
mod login;
mod rollout;
mod skill_reads;

use std::io;

use skilltrial_core::{AgentKind, Code, Problem};

use crate::headless::{Call, Credentials, Headless, Installation, Launch, Program};
use crate::{Area, Host, RequiredCapabilities, Sandbox};
use login::Login;

pub(crate) struct Codex {
    login: Login,
    has_own_sandbox: bool,
}

impl Codex {
    pub fn find(host: &Host) -> Result<Headless<Self>, Problem> {
        let installation = Installation::find("codex", "@openai/codex", host)?;
        let has_own_sandbox = cfg!(target_os = "macos") || host.bubblewrap().is_ok();
        Ok(Headless {
            installation,
            program: Self {
                login: Login::detect(host),
                has_own_sandbox,
            },
        })
    }
}

impl Program for Codex {
    const KIND: AgentKind = AgentKind::Codex;
    const LACKS: &[&str] = &[];
    type Reader = rollout::Rollouts;

    fn credentials(&self) -> &Credentials {
        &self.login.credentials
    }

    fn against_stand_in(&self, url: &str) -> Self {
        Self {
            login: self.login.dummy(url),
            has_own_sandbox: self.has_own_sandbox,
        }
    }

    fn launch(&self, call: &Call<'_>) -> io::Result<Launch> {
        launch::prepare(&self.login, call)
    }

    fn reader(sandbox: &Sandbox<'_>) -> Self::Reader {
        rollout::Rollouts::below(
            sandbox.outside(Area::Config).join("codex/sessions"),
            sandbox.policy.network,
        )
    }

    fn has_own_sandbox(&self) -> bool {
        self.has_own_sandbox
    }

    fn caveats(&self, demands: &RequiredCapabilities<'_>) -> Vec<Problem> {
        let grants = demands.grants;
        let narrows = ["Skill", "Read", "Bash"]
            .iter()
            .any(|tool| grants.withheld_by_suite(tool));
        let message = "codex reads skills and files through its shell, so the suite cannot withhold or narrow it: \
                       the shell stays, inside Codex's own sandbox";
        Vec::from_iter(narrows.then(|| Problem::warning(Code::AgentCannot, message)))
    }
}
