//! One session of Claude Code, from its first message to its exit.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use serde_json::Value;
use skilltrial_core::{Ending, Transcript, Unmeasured};

use super::control::{self, ProtectedPaths};
use super::decoder::ClaudeDecoder;
use super::wire::{ControlRequest, Line};
use crate::event::AgentEvent;
use crate::process::ProcessEvent;
use crate::recorder::{AfterMessage, Recorder};
use crate::running::RunningProgram;
use crate::{AgentOutput, AgentRequest, Flow, wire};

/// After its last result, Claude Code only has to write its session file and exit.
const EXIT_GRACE: Duration = Duration::from_secs(5);

/// Runs a whole trial with a program that has just been started, and that reads `input`.
pub(crate) fn converse(
    mut program: impl RunningProgram,
    input: Sender<Vec<u8>>,
    request: &AgentRequest<'_>,
    protected: ProtectedPaths,
    watch: &mut dyn FnMut(&Transcript) -> Flow,
) -> AgentOutput {
    let mut session = Session {
        request,
        protected,
        decoder: ClaudeDecoder::new(request),
        recorder: Recorder::new(request, watch),
        input: Some(input),
    };
    session.send(&control::opening(request));
    if !protected.needs_answers(request) {
        session.input = None;
    }
    let reported = session.read_to_last_result(&mut program, request);
    session.input = None;

    let mut recorder = session.recorder;
    if reported.is_some() {
        wait_for_exit(&mut program, request, &mut recorder);
    } else {
        recorder.record(AgentEvent::unreported_spend());
    }
    let exit = program.end();
    recorder.log_stderr(&exit.stderr);
    let ending = reported.or_else(|| recorder.cut());
    recorder.finish(ending.unwrap_or_else(|| exit.as_crash("claude")))
}

struct Session<'a> {
    request: &'a AgentRequest<'a>,
    protected: ProtectedPaths,
    decoder: ClaudeDecoder<'a>,
    recorder: Recorder<'a>,
    /// Claude Code's standard input. It exits once this is dropped and its work is done.
    input: Option<Sender<Vec<u8>>>,
}

impl Session<'_> {
    /// Gives the trial's ending, or `None` if the session was cut short or exited without a result.
    fn read_to_last_result(
        &mut self,
        program: &mut impl RunningProgram,
        request: &AgentRequest<'_>,
    ) -> Option<Ending> {
        while !self.recorder.must_stop() {
            match program.next_line(self.recorder.time_left(), request.cancel) {
                ProcessEvent::Line(line) => self.read_line(&line),
                ProcessEvent::Exited => break,
                ProcessEvent::TimedOut => self.recorder.time_out(),
                ProcessEvent::Cancelled => self.recorder.abort(Unmeasured::interrupted()),
            }
            if let Some(ending) = self.recorder.take_reported_ending() {
                match self.recorder.after_message(ending) {
                    AfterMessage::FollowUp(text) => self.send(&control::user_message(text.into())),
                    AfterMessage::End(ending) => return Some(ending),
                }
            }
        }
        None
    }

    fn read_line(&mut self, bytes: &[u8]) {
        let line = wire::parse(bytes);
        // Partial messages only repeat what the whole ones say.
        if !matches!(line, Some(Line::StreamEvent(_))) {
            self.recorder.log(&String::from_utf8_lossy(bytes));
        }
        match line {
            Some(Line::ControlRequest(request)) => self.respond(request),
            Some(line) => self.recorder.record_all(self.decoder.decode(line)),
            None => self.recorder.record(AgentEvent::StrayLine(bytes.len())),
        }
    }

    fn respond(&mut self, request: ControlRequest) {
        match control::respond(
            request,
            self.request,
            self.protected,
            &mut self.decoder,
            &mut self.recorder,
        ) {
            Ok(response) => self.send(&response),
            Err(fault) => self.recorder.abort(fault),
        }
    }

    fn send(&self, message: &Value) {
        if let Some(input) = &self.input {
            // This fails only if the program has gone, which the next read then finds.
            _ = input.send(format!("{message}\n").into_bytes());
        }
    }
}

fn wait_for_exit(
    program: &mut impl RunningProgram,
    request: &AgentRequest<'_>,
    recorder: &mut Recorder<'_>,
) {
    let grace = EXIT_GRACE.min(recorder.time_left());
    let started = Instant::now();
    while let ProcessEvent::Line(line) =
        program.next_line(grace.saturating_sub(started.elapsed()), request.cancel)
    {
        recorder.log(&String::from_utf8_lossy(&line));
    }
}
