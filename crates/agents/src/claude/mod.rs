//! Drives the real `claude` program.

mod launch;
mod login;
mod mcp;
mod session_file;
mod settings;
mod stream;

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skilltrial_core::{AgentKind, Cause, Code, Ending, Problem, Transcript, Unmeasured};

use crate::agent::millis;
use crate::process::{self, Next, Process};
use crate::{Agent, AgentOutput, AgentRequest, Area, Flow, Host, Sandbox, SignIn};
use login::Login;
use stream::{Dialog, Stream};

const INSTALL: &str =
    "install it with `npm install -g @anthropic-ai/claude-code`, or pass --agent builtin";
/// After its result, it only has to write its session file and exit.
const EXIT_GRACE: Duration = Duration::from_secs(5);

pub(crate) struct ClaudeCode {
    program: PathBuf,
    version: String,
    has_own_sandbox: bool,
    login: Login,
}

impl ClaudeCode {
    pub fn find(host: &Host) -> Result<Self, Problem> {
        let missing = |message: String| Problem::error(Code::AgentMissing, message).remedy(INSTALL);
        let program = host
            .program("claude")
            .ok_or_else(|| missing("`claude` is not on PATH".into()))?;
        let printed = process::probe(
            Command::new(&program)
                .env_clear()
                .envs(host.variables())
                .arg("--version"),
        )
        .map_err(|error| missing(format!("`{} --version` failed: {error}", program.display())))?;
        let version = printed
            .split_whitespace()
            .next()
            .unwrap_or("unknown")
            .to_owned();
        let has_own_sandbox = cfg!(target_os = "macos")
            || (host.program("socat").is_some() && host.bubblewrap().is_ok());
        Ok(Self {
            program,
            version,
            has_own_sandbox,
            login: Login::detect(host),
        })
    }

    fn drive(
        &self,
        brief: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> Result<AgentOutput, Unmeasured> {
        let mut command = launch::command(self, brief, sandbox)?;
        let started = Instant::now();
        let (mut process, input) = Process::converse(&mut command).map_err(|error| {
            Unmeasured::new(Cause::Crashed, format!("cannot start claude: {error}"))
        })?;
        let mut stream = Stream::new(brief);
        let mut dialog = Dialog::open(input, &stream);
        let mut limit = brief.timeout;
        let cut = loop {
            let started = started + dialog.waited;
            if stream.has_result() {
                limit = limit.min(started.elapsed() + EXIT_GRACE);
            }
            match process.next(started, limit, brief.cancel) {
                Next::Line(line) => {
                    if let Some(ending) = stream
                        .read(&line, watch)
                        .or_else(|| dialog.attend(&mut stream))
                    {
                        break Some(ending);
                    }
                }
                Next::Exited => break None,
                Next::TimedOut => break Some(stream.patience.ending()),
                Next::Cancelled => break Some(Ending::Fault(Unmeasured::interrupted())),
            }
        };
        let (exit_code, stderr) = process.finish();
        let mut ran = stream.finish(cut, exit_code, &stderr);
        ran.transcript.duration_ms = millis(started.elapsed().saturating_sub(dialog.waited));
        if let Some(fault) = dialog.fault {
            ran.transcript.ending = Ending::Fault(fault);
        }
        ran.listing = session_file::listing(&sandbox.outside(Area::Config));
        Ok(ran)
    }
}

impl Agent for ClaudeCode {
    fn version(&self) -> &str {
        &self.version
    }

    fn sign_in(&self) -> SignIn {
        self.login.credentials.describe(AgentKind::ClaudeCode)
    }

    fn has_own_sandbox(&self) -> bool {
        self.has_own_sandbox
    }

    fn skills_folder(&self) -> &'static str {
        ".claude/skills"
    }

    fn against_stand_in(&self, url: &str) -> Result<Arc<dyn Agent>, Problem> {
        Ok(Arc::new(Self {
            program: self.program.clone(),
            version: self.version.clone(),
            has_own_sandbox: self.has_own_sandbox,
            login: self.login.dummy(url),
        }))
    }

    fn run(
        &self,
        brief: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput {
        self.drive(brief, sandbox, watch)
            .unwrap_or_else(AgentOutput::failed)
    }
}
