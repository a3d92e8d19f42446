//! A child process that can be read from and ended without ever blocking on it.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionread};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use skilltrial_core::{Cancel, Unmeasured};
use skilltrial_models::ShellOutput;

/// A longer line arrives in pieces. An agent's event can hold a whole image.
const MAX_LINE: usize = 32 << 20;
const MAX_STDERR: usize = 64 << 10;
const MAX_STDOUT: usize = 4 << 20;
/// How long a process has to end after SIGTERM, before it is killed.
const GRACE: Duration = Duration::from_secs(2);

/// What waiting on a [`Process`] can give.
pub(crate) enum ProcessEvent {
    Line(Vec<u8>),
    Exited,
    TimedOut,
    Cancelled,
}

pub(crate) struct Process {
    child: Child,
    stdout: Pipe,
    stderr: Pipe,
    /// This pipe closes when the child exits. The child's own pipes cannot tell us that, since a
    /// process that it left behind may hold them open.
    exit: PipeReader,
    has_exited: bool,
}

impl Process {
    /// Starts the command with `input` as the whole of its standard input.
    pub fn start(command: &mut Command, input: Vec<u8>) -> io::Result<Self> {
        let (process, stdin) = Self::converse(command)?;
        _ = stdin.send(input);
        Ok(process)
    }

    /// Starts the command with a standard input that stays open until the sender is dropped.
    ///
    /// It gets a process group of its own, so that the terminal's Ctrl-C reaches only us.
    pub fn converse(command: &mut Command) -> io::Result<(Self, Sender<Vec<u8>>)> {
        let (exit, running) = io::pipe()?;
        let mut child = command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let stdin = child.stdin.take();
        let pid = Pid::from_child(&child);
        let stdout = Pipe::new(child.stdout.take());
        let stderr = Pipe::new(child.stderr.take());
        tracing::debug!(program = ?command.get_program(), pid = child.id(), "started a process");
        let process = Self {
            child,
            stdout,
            stderr,
            exit,
            has_exited: false,
        };
        let (input, pending) = channel::<Vec<u8>>();
        if let Some(mut stdin) = stdin {
            thread::Builder::new()
                .spawn(move || pending.iter().try_for_each(|bytes| stdin.write_all(&bytes)))?;
        }
        thread::Builder::new().spawn(move || {
            // The child is not reaped here, so its id cannot be reused while we may signal it.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            while matches!(waitid(WaitId::Pid(pid), options), Err(Errno::INTR)) {}
            drop(running);
        })?;
        Ok((process, input))
    }

    /// Waits for the next line of standard output, or for a reason to stop waiting.
    pub fn next(&mut self, started: Instant, timeout: Duration, cancel: &Cancel) -> ProcessEvent {
        loop {
            if let Some(line) = self.stdout.take_line(self.has_exited) {
                return ProcessEvent::Line(line);
            }
            if self.has_exited {
                return ProcessEvent::Exited;
            }
            if cancel.is_cancelled() {
                return ProcessEvent::Cancelled;
            }
            self.receive();
            // The clock is read last, so a child that ended while we were suspended is in time.
            if !self.has_exited && started.elapsed() >= timeout {
                return ProcessEvent::TimedOut;
            }
        }
    }

    /// Waits a moment for output or the exit. At its exit, all the child's output is in the pipes.
    fn receive(&mut self) {
        let pipes = [
            Some(&self.exit),
            self.stdout.reader.as_ref(),
            self.stderr.reader.as_ref(),
        ];
        let mut watched = Vec::from_iter(
            pipes
                .iter()
                .flatten()
                .map(|pipe| PollFd::new(pipe, PollFlags::IN)),
        );
        _ = poll(&mut watched, Timespec::try_from(Cancel::POLL).ok().as_ref());
        self.has_exited = is_ready(&self.exit);
        self.stdout.receive();
        self.stderr.receive();
        let stderr = &mut self.stderr.bytes;
        stderr.drain(..stderr.len().saturating_sub(MAX_STDERR));
    }

    /// Ends the process if it still runs. Gives its [`exit_code`] and the end of its stderr.
    pub fn finish(mut self) -> (i32, String) {
        if !self.has_exited {
            self.signal(Signal::TERM);
            let asked = Instant::now();
            while matches!(
                self.next(asked, GRACE, &Cancel::default()),
                ProcessEvent::Line(_)
            ) {}
            self.signal(Signal::KILL);
        }
        self.has_exited = true;
        let code = self.child.wait().ok().and_then(exit_code).unwrap_or(-1);
        tracing::debug!(pid = self.child.id(), code, "a process ended");
        let stderr = String::from_utf8_lossy(&self.stderr.bytes).into_owned();
        (code, stderr)
    }

    fn signal(&self, signal: Signal) {
        // It fails only when the group is already gone.
        _ = kill_process_group(Pid::from_child(&self.child), signal);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.has_exited {
            self.signal(Signal::KILL);
        }
        _ = self.child.wait();
    }
}

/// One of the child's output streams, with what has been read from it.
struct Pipe {
    /// This is `None` once every writer has closed it.
    reader: Option<PipeReader>,
    bytes: Vec<u8>,
    /// How many of the bytes have been handed out.
    taken: usize,
    /// How many of the bytes have been searched for a line end.
    searched: usize,
}

impl Pipe {
    fn new(end: Option<impl Into<OwnedFd>>) -> Self {
        Self {
            reader: end.map(|end| end.into().into()),
            bytes: Vec::new(),
            taken: 0,
            searched: 0,
        }
    }

    /// Reads what is there now, and no more.
    fn receive(&mut self) {
        let Some(reader) = self.reader.as_ref().filter(|reader| is_ready(reader)) else {
            return;
        };
        self.bytes.drain(..self.taken);
        self.searched -= self.taken;
        self.taken = 0;
        let waiting = ioctl_fionread(reader).unwrap_or(0);
        if !matches!(reader.take(waiting).read_to_end(&mut self.bytes), Ok(1..)) {
            self.reader = None;
        }
    }

    fn take_line(&mut self, is_over: bool) -> Option<Vec<u8>> {
        let newline = memchr::memchr(b'\n', &self.bytes[self.searched..]);
        self.searched = newline.map_or(self.bytes.len(), |found| self.searched + found + 1);
        let line = &self.bytes[self.taken..self.searched];
        let is_whole = newline.is_some() || line.len() >= MAX_LINE || (is_over && !line.is_empty());
        if !is_whole {
            return None;
        }
        self.taken = self.searched;
        Some(line.to_vec())
    }
}

impl Drop for Pipe {
    /// Keeps draining the pipe. A server that the command left in the background would otherwise
    /// die of a closed pipe when it next logs.
    fn drop(&mut self) {
        self.receive();
        if let Some(mut reader) = self.reader.take() {
            _ = thread::Builder::new().spawn(move || io::copy(&mut reader, &mut io::sink()));
        }
    }
}

/// A process's exit code as a shell reports it: death by a signal is 128 plus its number.
pub(crate) fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

/// Whether the pipe holds something or has closed.
fn is_ready(pipe: &PipeReader) -> bool {
    let look = || {
        poll(
            &mut [PollFd::new(pipe, PollFlags::IN)],
            Some(&Timespec::default()),
        )
    };
    rustix::io::retry_on_intr(look).is_ok_and(|ready| ready > 0)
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
    let mut printed = 0_usize;
    let in_time = loop {
        match process.next(started, timeout, cancel) {
            ProcessEvent::Line(line) => {
                printed = printed.saturating_add(line.len());
                stdout.extend_from_slice(&line[..line.len().min(MAX_STDOUT - stdout.len())]);
            }
            ProcessEvent::Exited => break true,
            ProcessEvent::TimedOut => break false,
            ProcessEvent::Cancelled => return Ok(Err(Unmeasured::interrupted())),
        }
    };
    let (code, stderr) = process.finish();
    let mut stdout = String::from_utf8_lossy(&stdout).into_owned();
    if printed > MAX_STDOUT {
        stdout += &format!("\n[… {} more bytes cut …]\n", printed - MAX_STDOUT);
    }
    Ok(Ok(ShellOutput {
        exit_code: in_time.then_some(code),
        stdout,
        stderr,
    }))
}

/// Runs a quick command of ours. Gives what it printed if it succeeded, or else what went wrong.
pub(crate) fn probe(command: &mut Command) -> Result<String, String> {
    let output = output(command, Duration::from_secs(30), &Cancel::default())
        .map_err(|error| error.to_string())?
        .map_err(|fault| fault.detail)?;
    if output.exit_code == Some(0) {
        return Ok(output.stdout);
    }
    let complaint = output.stderr.lines().next();
    Err(complaint
        .unwrap_or("it failed without a message")
        .to_owned())
}
