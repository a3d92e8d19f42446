//! What all agent programs have in common that take one prompt, print JSON lines and exit. A follow-up
//! message starts the program again on the same session. Each such agent is one [`Program`].

mod installation;
mod journal;
mod launch;
mod recorder;

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use skilltrial_core::text::shorten;
use skilltrial_core::{AgentKind, Cancel, Cause, Ending, Problem, Transcript, Unmeasured};

use crate::agent::millis;
pub(crate) use crate::credentials::{Credentials, DUMMY, Variables};
use crate::process::{Next, Process};
pub(crate) use crate::user_config;
use crate::{Agent, AgentOutput, AgentRequest, Flow, RequiredCapabilities, Sandbox, SignIn};
pub(crate) use installation::Installation;
pub(crate) use journal::Journals;
pub(crate) use launch::{Call, Launch};
pub(crate) use recorder::{Outcome, Recorder, Speaker};

/// One agent program as the user has it set up.
pub(crate) trait Program: Send + Sync + Sized + 'static {
    const KIND: AgentKind;
    /// What a suite can ask for that this program cannot do, by the names in [`RequiredCapabilities::unmet`].
    const LACKS: &[&str];
    type Reader: Reader;

    fn credentials(&self) -> &Credentials;

    /// The same set-up with a dummy credential, talking only to the stand-in at `url`.
    fn against_stand_in(&self, url: &str) -> Self;

    /// Writes the program's configuration, and says how to start it.
    fn launch(&self, call: &Call<'_>) -> io::Result<Launch>;

    fn reader(sandbox: &Sandbox<'_>) -> Self::Reader;

    fn has_own_sandbox(&self) -> bool {
        false
    }

    /// What else the user should know before a suite runs on it.
    fn caveats(&self, _demands: &RequiredCapabilities<'_>) -> Vec<Problem> {
        Vec::new()
    }
}

/// Turns what one trial's program reports into calls on the recorder. It ignores what it does not know.
pub(crate) trait Reader {
    /// One line of standard output.
    fn event(&mut self, event: &Value, recorder: &mut Recorder<'_>);

    /// Reads what the program has written elsewhere since the last call.
    fn catch_up(&mut self, _recorder: &mut Recorder<'_>) {}

    /// The program has ended. Gives the ending that it reported, if it reported one.
    fn exited(&mut self, exit: &Exit<'_>, recorder: &mut Recorder<'_>) -> Option<Ending>;

    /// What a follow-up message resumes.
    fn session(&self) -> Option<&str>;
}

pub(crate) struct Exit<'a> {
    pub code: i32,
    pub stderr: &'a str,
    /// Runs the program once more, as it was set up but with these arguments, and gives its output.
    pub ask: &'a dyn Fn(&[&str]) -> Result<String, String>,
}

pub(crate) struct Headless<P> {
    pub installation: Installation,
    pub program: P,
}

impl<P: Program> Agent for Headless<P> {
    fn version(&self) -> &str {
        &self.installation.version
    }

    fn sign_in(&self) -> SignIn {
        self.program.credentials().describe(P::KIND)
    }

    fn has_own_sandbox(&self) -> bool {
        self.program.has_own_sandbox()
    }

    fn skills_folder(&self) -> &'static str {
        launch::SKILLS_FOLDER
    }

    fn names_plugins(&self) -> bool {
        false
    }

    fn objections(&self, demands: &RequiredCapabilities<'_>) -> Vec<Problem> {
        [
            demands.unmet(P::KIND, P::LACKS),
            self.program.caveats(demands),
        ]
        .concat()
    }

    fn against_stand_in(&self, url: &str) -> Result<Arc<dyn Agent>, Problem> {
        Ok(Arc::new(Self {
            installation: self.installation.clone(),
            program: self.program.against_stand_in(url),
        }))
    }

    fn run(
        &self,
        brief: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput {
        let (mut recorder, mut reader) = (Recorder::new(brief, watch), P::reader(sandbox));
        let (mut follow_up, mut worked) = (None::<(String, String)>, Duration::ZERO);
        let ending = loop {
            let (prompt, session) = follow_up
                .as_ref()
                .map_or((brief.prompt, None), |it| (&it.0, Some(&*it.1)));
            let call = Call {
                brief,
                sandbox,
                prompt,
                session,
            };
            let started = Instant::now();
            let ending = self.exchange(
                &call,
                brief.timeout.saturating_sub(worked),
                &mut reader,
                &mut recorder,
            );
            worked += started.elapsed();
            let (Ending::Completed, Some(user)) = (&ending, brief.user) else {
                break ending;
            };
            if recorder.has_used_its_turns() {
                break ending;
            }
            follow_up = match (user.reply(recorder.transcript()), reader.session()) {
                (Ok(None), _) => break ending,
                (Err(fault), _) => break Ending::Fault(fault),
                (Ok(Some(_)), None) => {
                    break crashed(format!("{} named no session to continue", P::KIND));
                }
                (Ok(Some(text)), Some(session)) => {
                    recorder.user_said(&text);
                    Some((text, session.to_owned()))
                }
            };
        };
        recorder.finish(ending, millis(worked))
    }
}

impl<P: Program> Headless<P> {
    /// One message of the user's, and all that the program does about it.
    fn exchange(
        &self,
        call: &Call<'_>,
        time: Duration,
        reader: &mut P::Reader,
        recorder: &mut Recorder<'_>,
    ) -> Ending {
        let (credentials, cancel) = (self.program.credentials(), call.brief.cancel);
        let started = Instant::now();
        let launch = match self.program.launch(call) {
            Ok(launch) => launch,
            Err(error) => {
                return Ending::Fault(Unmeasured::new(Cause::SetupFailed, error.to_string()));
            }
        };
        let command = || launch.command(&self.installation, credentials, call.sandbox);
        let mut first = match command() {
            Ok(command) => command,
            Err(fault) => return Ending::Fault(fault),
        };
        let mut process =
            match Process::start(first.args(&launch.arguments), launch.input.clone().into()) {
                Ok(process) => process,
                Err(error) => return crashed(format!("cannot start {}: {error}", P::KIND)),
            };
        let turns_before = recorder.transcript().turns;
        launch
            .explicit_skill
            .iter()
            .for_each(|skill| recorder.loaded(skill, true));
        recorder.patience.waiting();
        let (mut ran_out, mut was_stopped) = (false, true);
        while !recorder.must_stop() {
            match process.next(Instant::now(), Cancel::POLL, cancel) {
                Next::Line(line) => {
                    recorder.log(&String::from_utf8_lossy(&line));
                    reader.event(&serde_json::from_slice(&line).unwrap_or_default(), recorder);
                }
                Next::Exited => {
                    was_stopped = false;
                    break;
                }
                Next::Cancelled => recorder.abort(Unmeasured::interrupted()),
                Next::TimedOut => {}
            }
            reader.catch_up(recorder);
            ran_out = started.elapsed() >= time;
            if ran_out {
                break;
            }
        }
        let (code, stderr) = process.finish();
        reader.catch_up(recorder);
        if was_stopped {
            recorder.lose_spend();
        }
        let ask = |arguments: &[&str]| {
            crate::process::probe(command().map_err(|fault| fault.detail)?.args(arguments))
        };
        let reported = reader.exited(
            &Exit {
                code,
                stderr: &stderr,
                ask: &ask,
            },
            recorder,
        );
        match (recorder.cut(), reported) {
            (Some(cut), _) => cut,
            (None, None) if ran_out => recorder.patience.ending(),
            (None, Some(Ending::Completed)) if recorder.transcript().turns == turns_before => {
                let detail = format!(
                    "{} reported no turn of the model's: {}",
                    P::KIND,
                    last_words(&stderr)
                );
                Ending::Fault(Unmeasured::new(Cause::RequestRejected, detail))
            }
            (None, Some(ending)) => ending,
            (None, None)
                if skilltrial_models::classify(None, &last_words(&stderr))
                    == Cause::LoginRefused =>
            {
                Ending::Fault(Unmeasured::new(Cause::LoginRefused, last_words(&stderr)))
            }
            (None, None) => {
                recorder.lose_spend();
                crashed(format!(
                    "{} exited with {code} and no result: {}",
                    P::KIND,
                    last_words(&stderr)
                ))
            }
        }
    }
}

fn crashed(detail: String) -> Ending {
    Ending::Fault(Unmeasured::new(Cause::Crashed, detail))
}

/// The last line that is not part of a stack trace.
pub(crate) fn last_words(stderr: &str) -> String {
    let is_message =
        |line: &&str| line.contains(char::is_alphabetic) && !line.trim_start().starts_with("at ");
    shorten(
        stderr
            .lines()
            .rev()
            .find(is_message)
            .unwrap_or("no message")
            .trim(),
        300,
    )
}

/// Empty for anything but a string.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty for anything but an array.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Zero for anything but a whole number.
pub(crate) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
