//! Drives the agent programs that take one prompt, print JSON lines and exit. A follow-up message
//! starts the program again on the same session. Each such agent is one [`Program`].

mod decoder;
mod launch;
mod reader;
mod session_files;
mod tool_names;

use std::io;
use std::sync::Arc;

use skilltrial_core::{AgentKind, Cause, Ending, Problem, Transcript, Unmeasured};

use crate::credentials::Credentials;
use crate::event::AgentEvent;
use crate::installation::Installation;
use crate::process::{self, Process};
use crate::recorder::{AfterMessage, Recorder};
use crate::role::answer_in;
use crate::{
    Agent, AgentOutput, AgentRequest, AgentSpec, Area, Flow, RequiredCapabilities, Sandbox, SignIn,
};
pub(crate) use decoder::{Decoder, Rerun};
pub(crate) use launch::{Launch, LaunchContext};
pub(crate) use reader::OutputReader;
pub(crate) use tool_names::ToolName;

/// One agent program as the user has it set up.
pub(crate) trait Program: Send + Sync + Sized + 'static {
    const KIND: AgentKind;
    /// The folder below the trial's configuration where it writes session files that we read.
    const SESSION_FOLDER: Option<&str> = None;

    fn credentials(&self) -> &Credentials;

    /// The same set-up with a dummy credential, talking only to the stand-in at `url`.
    fn against_stand_in(&self, url: &str) -> Self;

    /// Writes the program's configuration, and says how to start it.
    fn launch(&self, context: &LaunchContext<'_>) -> io::Result<Launch>;

    fn decoder(request: &AgentRequest<'_>, sandbox: &Sandbox<'_>) -> impl Decoder;

    fn has_own_sandbox(&self) -> bool {
        false
    }

    /// What else the user should know before a suite runs on it.
    fn caveats(&self, _required: &RequiredCapabilities<'_>) -> Vec<Problem> {
        Vec::new()
    }
}

pub(crate) struct Headless<P> {
    pub installation: Installation,
    pub program: P,
}

impl<P: Program> Agent for Headless<P> {
    fn spec(&self) -> &'static AgentSpec {
        AgentSpec::of(P::KIND)
    }

    fn version(&self) -> &str {
        &self.installation.version
    }

    fn sign_in(&self) -> SignIn {
        self.program.credentials().describe(P::KIND)
    }

    fn has_own_sandbox(&self) -> bool {
        self.program.has_own_sandbox()
    }

    fn objections(&self, required: &RequiredCapabilities<'_>) -> Vec<Problem> {
        let mut problems = required.unmet(self.spec());
        problems.extend(self.program.caveats(required));
        problems
    }

    fn against_stand_in(&self, url: &str) -> Result<Arc<dyn Agent>, Problem> {
        Ok(Arc::new(Self {
            installation: self.installation.clone(),
            program: self.program.against_stand_in(url),
        }))
    }

    fn run(
        &self,
        request: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput {
        let session_folder = P::SESSION_FOLDER.map(|it| sandbox.outside(Area::Config).join(it));
        let mut reader = OutputReader::new(P::KIND, P::decoder(request, sandbox), session_folder);
        converse(P::KIND, request, watch, |message, recorder| {
            let context = LaunchContext {
                spec: self.spec(),
                request,
                sandbox,
                prompt: message.text,
                session: message.session,
            };
            self.send(&context, &mut reader, recorder)
                .unwrap_or_else(Ending::Fault)
        })
    }
}

impl<P: Program> Headless<P> {
    /// Starts the program with one message, and records all that it does about it.
    fn send(
        &self,
        context: &LaunchContext<'_>,
        reader: &mut OutputReader<impl Decoder>,
        recorder: &mut Recorder<'_>,
    ) -> Result<Ending, Unmeasured> {
        let launch = self
            .program
            .launch(context)
            .map_err(|error| Unmeasured::new(Cause::SetupFailed, error.to_string()))?;
        let credentials = self.program.credentials();
        let command = || launch.command(&self.installation, credentials, context.sandbox);
        let input = launch.input.clone().into_bytes();
        let process =
            Process::start(command()?.args(&launch.arguments), input).map_err(|error| {
                Unmeasured::new(Cause::Crashed, format!("cannot start {}: {error}", P::KIND))
            })?;
        if let Some(skill) = &launch.explicit_skill {
            recorder.record(AgentEvent::SkillCalledByName(skill.as_str().into()));
        }
        let rerun = |arguments: &[&str]| {
            let mut command = command().map_err(|fault| fault.detail)?;
            process::probe(command.args(arguments))
        };
        Ok(reader.read(process, &rerun, context.request.cancel, recorder))
    }
}

/// One message of the user's.
pub(crate) struct UserMessage<'a> {
    text: &'a str,
    /// The session that a follow-up resumes.
    session: Option<&'a str>,
}

/// Runs a whole trial. `send` has the program deal with one message, and gives how that ended.
pub(crate) fn converse(
    kind: AgentKind,
    request: &AgentRequest<'_>,
    watch: &mut dyn FnMut(&Transcript) -> Flow,
    mut send: impl FnMut(UserMessage<'_>, &mut Recorder<'_>) -> Ending,
) -> AgentOutput {
    let mut recorder = Recorder::new(request, watch);
    let mut text = request.prompt.to_owned();
    let mut session = None;
    let ending = loop {
        let message = UserMessage {
            text: &text,
            session: session.as_deref(),
        };
        let ending = send(message, &mut recorder);
        match recorder.after_message(ending) {
            AfterMessage::FollowUp(follow_up) => text = follow_up,
            AfterMessage::End(ending) => break ending,
        }
        session = recorder.session().map(String::from);
        if session.is_none() {
            let detail = format!("{kind} named no session to continue");
            break Ending::Fault(Unmeasured::new(Cause::Crashed, detail));
        }
    };
    let mut output = recorder.finish(ending);
    // None of these programs enforces a schema.
    if let Some(schema) = request.answer_schema
        && output.transcript.ending == Ending::Completed
    {
        output.answer = answer_in(&output.transcript.final_reply, schema);
    }
    output
}
