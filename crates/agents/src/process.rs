//! A child process that can be read from and ended without ever blocking on it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use skilltrial_core::{Cancel, Unmeasured};
use skilltrial_models::ShellOutput;

/// A longer line arrives in pieces. An agent's event can hold a whole image.
const MAX_LINE: u64 = 32 << 20;
const MAX_STDERR: usize = 64 << 10;
const MAX_STDOUT: usize = 4 << 20;
/// How long to keep reading after the exit, in case something left behind holds the pipes open.
const LINGER: Duration = Duration::from_millis(300);
const GRACE: Duration = Duration::from_secs(2);

pub(crate) enum Next {
    Line(Vec<u8>),
    Exited,
    TimedOut,
    Cancelled,
}

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    PipeClosed,
    Exited,
}

pub(crate) struct Process {
    child: Child,
    events: Receiver<Event>,
    open_pipes: u8,
    exited_at: Option<Instant>,
    stderr: Vec<u8>,
}

impl Process {
    /// Starts it in a process group of its own, so that the terminal's Ctrl-C reaches only us.
    pub fn start(command: &mut Command, input: Vec<u8>) -> io::Result<Self> {
        let mut child = command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let pid = Pid::from_child(&child);
        let (sender, events) = sync_channel(4);
        let process = Self { child, events, open_pipes: 2, exited_at: None, stderr: Vec::new() };
        if let Some(mut stdin) = stdin.filter(|_| !input.is_empty()) {
            thread::Builder::new().spawn(move || stdin.write_all(&input))?;
        }
        forward(stdout, MAX_LINE, Event::Stdout, sender.clone())?;
        forward(stderr, MAX_STDERR as u64, Event::Stderr, sender.clone())?;
        thread::Builder::new().spawn(move || {
            // Not reaped here, so that its id cannot be reused while we may still signal it.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            while matches!(waitid(WaitId::Pid(pid), options), Err(rustix::io::Errno::INTR)) {}
            sender.send(Event::Exited)
        })?;
        Ok(process)
    }

    pub fn next(&mut self, started: Instant, timeout: Duration, cancel: &Cancel) -> Next {
        loop {
            if self.exited_at.is_some_and(|at| self.open_pipes == 0 || at.elapsed() > GRACE) {
                return Next::Exited;
            }
            if cancel.is_cancelled() {
                return Next::Cancelled;
            }
            if self.exited_at.is_none() && started.elapsed() >= timeout {
                return Next::TimedOut;
            }
            match self.events.recv_timeout(if self.exited_at.is_some() { LINGER } else { Cancel::POLL }) {
                Ok(Event::Stdout(line)) => return Next::Line(line),
                Ok(Event::Stderr(line)) => {
                    self.stderr.extend(line);
                    self.stderr.drain(..self.stderr.len().saturating_sub(MAX_STDERR));
                }
                Ok(Event::PipeClosed) => self.open_pipes -= 1,
                Ok(Event::Exited) => self.exited_at = Some(Instant::now()),
                Err(RecvTimeoutError::Timeout) if self.exited_at.is_none() => {}
                Err(_) => return Next::Exited,
            }
        }
    }

    /// Ends it if it still runs. Gives its exit code, or 128 plus the signal, and the end of its stderr.
    pub fn finish(mut self) -> (i32, String) {
        if self.exited_at.is_none() {
            self.signal(Signal::TERM);
            let asked = Instant::now();
            while matches!(self.next(asked, GRACE, &Cancel::default()), Next::Line(_)) {}
            self.signal(Signal::KILL);
        }
        self.exited_at.get_or_insert_with(Instant::now);
        let status = self.child.wait().ok();
        let code = status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
        (code.unwrap_or(-1), String::from_utf8_lossy(&self.stderr).into_owned())
    }

    fn signal(&self, signal: Signal) {
        // It fails only when the group is already gone.
        _ = kill_process_group(Pid::from_child(&self.child), signal);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.exited_at.is_none() {
            self.signal(Signal::KILL);
        }
        _ = self.child.wait();
    }
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    max_line: u64,
    event: fn(Vec<u8>) -> Event,
    sender: SyncSender<Event>,
) -> io::Result<()> {
    let mut pipe = BufReader::new(pipe.ok_or(io::ErrorKind::BrokenPipe)?);
    thread::Builder::new().spawn(move || {
        loop {
            let mut line = Vec::new();
            if !matches!(pipe.by_ref().take(max_line).read_until(b'\n', &mut line), Ok(1..)) {
                return sender.send(Event::PipeClosed);
            }
            sender.send(event(line))?;
        }
    })?;
    Ok(())
}

/// Runs a command to its end or its timeout. The outer error means that it could not start.
pub(crate) fn output(
    command: &mut Command,
    timeout: Duration,
    cancel: &Cancel,
) -> io::Result<Result<ShellOutput, Unmeasured>> {
    let started = Instant::now();
    let mut process = Process::start(command, Vec::new())?;
    let mut stdout = Vec::new();
    let in_time = loop {
        match process.next(started, timeout, cancel) {
            Next::Line(line) => stdout.extend(line.iter().take(MAX_STDOUT - stdout.len())),
            Next::Exited => break true,
            Next::TimedOut => break false,
            Next::Cancelled => return Ok(Err(Unmeasured::interrupted())),
        }
    };
    let (code, stderr) = process.finish();
    let stdout = String::from_utf8_lossy(&stdout).into_owned();
    Ok(Ok(ShellOutput { exit_code: in_time.then_some(code), stdout, stderr }))
}

/// What a quick command of ours prints when it succeeds, else what went wrong.
pub(crate) fn probe(command: &mut Command) -> Result<String, String> {
    match output(command, Duration::from_secs(30), &Cancel::default()) {
        Ok(Ok(output)) if output.exit_code == Some(0) => Ok(output.stdout),
        Ok(Ok(output)) => {
            Err(output.stderr.lines().next().unwrap_or("it failed without a message").to_owned())
        }
        Ok(Err(fault)) => Err(fault.detail),
        Err(error) => Err(error.to_string()),
    }
}
