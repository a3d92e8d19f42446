//! Passes a running program's output and session files through its decoder to the recorder.

use std::path::PathBuf;

use skilltrial_core::{AgentKind, Cancel, Cause, Ending, Unmeasured};
use skilltrial_models::classify;

use super::decoder::{Decoder, Rerun};
use super::session_files::SessionFiles;
use crate::event::AgentEvent;
use crate::process::ProcessEvent;
use crate::recorder::Recorder;
use crate::running::{Exit, RunningProgram};

/// Reads every start of the program in one trial.
pub(crate) struct OutputReader<D> {
    kind: AgentKind,
    decoder: D,
    session_files: Option<SessionFiles>,
}

/// Why we stopped reading a program's output.
#[derive(Clone, Copy, PartialEq)]
enum EndOfOutput {
    Exited,
    TimedOut,
    /// The recorder has cut the trial short.
    Cut,
}

impl<D: Decoder> OutputReader<D> {
    pub fn new(kind: AgentKind, decoder: D, session_folder: Option<PathBuf>) -> Self {
        Self {
            kind,
            decoder,
            session_files: session_folder.map(SessionFiles::below),
        }
    }

    /// Reads one start of the program to its end, and gives how that ended.
    pub fn read(
        &mut self,
        mut program: impl RunningProgram,
        rerun: Rerun<'_>,
        cancel: &Cancel,
        recorder: &mut Recorder<'_>,
    ) -> Ending {
        let turns_before = recorder.transcript().turns;
        recorder.record(AgentEvent::WaitingForModel);
        let end = self.follow(&mut program, cancel, recorder);
        let exit = program.end();
        self.read_session_files(recorder);
        if end != EndOfOutput::Exited {
            recorder.record(AgentEvent::unreported_spend());
        }
        recorder.log_stderr(&self.decoder.stderr_to_log(&exit.stderr));
        recorder.record_all(self.decoder.exited(&exit, rerun));

        if let Some(cut) = recorder.cut() {
            return cut;
        }
        match recorder.take_reported_ending() {
            Some(Ending::Completed) if recorder.transcript().turns == turns_before => {
                let message = exit.last_message();
                let detail = format!("{} reported no turn of the model's: {message}", self.kind);
                Ending::Fault(Unmeasured::new(Cause::RequestRejected, detail))
            }
            Some(ending) => ending,
            None if end == EndOfOutput::TimedOut => recorder.ending_on_timeout(),
            None => self.unreported_ending(&exit, recorder),
        }
    }

    fn follow(
        &mut self,
        program: &mut impl RunningProgram,
        cancel: &Cancel,
        recorder: &mut Recorder<'_>,
    ) -> EndOfOutput {
        while !recorder.must_stop() {
            // The wait is short, because the session files grow while the output is silent.
            match program.next_line(Cancel::POLL, cancel) {
                ProcessEvent::Line(line) => {
                    recorder.log(&String::from_utf8_lossy(&line));
                    recorder.record_all(self.decoder.stdout_line(&line));
                }
                ProcessEvent::Exited => return EndOfOutput::Exited,
                ProcessEvent::Cancelled => recorder.abort(Unmeasured::interrupted()),
                ProcessEvent::TimedOut => {}
            }
            self.read_session_files(recorder);
            if recorder.time_left().is_zero() {
                return EndOfOutput::TimedOut;
            }
        }
        EndOfOutput::Cut
    }

    fn read_session_files(&mut self, recorder: &mut Recorder<'_>) {
        let Some(files) = &mut self.session_files else {
            return;
        };
        for line in files.new_lines() {
            recorder.record_all(self.decoder.session_line(line.file, &line.bytes));
        }
        if files.has_overflowed() {
            recorder.abort_as_flooded();
        }
    }

    /// A program that cannot sign in may exit before it prints any event.
    fn unreported_ending(&self, exit: &Exit, recorder: &mut Recorder<'_>) -> Ending {
        let message = exit.last_message();
        if classify(None, &message) == Cause::LoginRefused {
            return Ending::Fault(Unmeasured::new(Cause::LoginRefused, message));
        }
        recorder.record(AgentEvent::unreported_spend());
        exit.as_crash(self.kind)
    }
}
