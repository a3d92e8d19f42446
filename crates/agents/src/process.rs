//! A child process that can be read from and ended without ever blocking on it.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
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
const GRACE: Duration = Duration::from_secs(2);

pub(crate) enum Next {
    Line(Vec<u8>),
    Exited,
    TimedOut,
    Cancelled,
}

pub(crate) struct Process {
    child: Child,
    stdout: Pipe,
    stderr: Pipe,
    /// Reaches its end when the child does. Its own pipes may be held open by what it left behind.
    exit: PipeReader,
    has_exited: bool,
}

impl Process {
    /// Starts it in a process group of its own, so that the terminal's Ctrl-C reaches only us.
    pub fn start(command: &mut Command, input: Vec<u8>) -> io::Result<Self> {
        let (process, stdin) = Self::converse(command)?;
        _ = stdin.send(input);
        Ok(process)
    }

    /// Its standard input stays open until the sender is dropped.
    pub fn converse(command: &mut Command) -> io::Result<(Self, Sender<Vec<u8>>)> {
        let (exit, running) = io::pipe()?;
        let mut child = command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let (stdin, pid) = (child.stdin.take(), Pid::from_child(&child));
        let (stdout, stderr) = (
            Pipe::new(child.stdout.take()),
            Pipe::new(child.stderr.take()),
        );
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
            // Not reaped here, so that its id cannot be reused while we may still signal it.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            while matches!(waitid(WaitId::Pid(pid), options), Err(Errno::INTR)) {}
            drop(running);
        })?;
        Ok((process, input))
    }

    pub fn next(&mut self, started: Instant, timeout: Duration, cancel: &Cancel) -> Next {
        loop {
            if let Some(line) = self.stdout.take_line(self.has_exited) {
                return Next::Line(line);
            }
            if self.has_exited {
                return Next::Exited;
            }
            if cancel.is_cancelled() {
                return Next::Cancelled;
            }
            self.receive();
            // Checked after looking, so that a child which ended while we were suspended is in time.
            if !self.has_exited && started.elapsed() >= timeout {
                return Next::TimedOut;
            }
        }
    }

    /// Waits a moment for output or the exit. All that the child wrote is in the pipes by then.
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
                .map(|it| PollFd::new(it, PollFlags::IN)),
        );
        _ = poll(&mut watched, Timespec::try_from(Cancel::POLL).ok().as_ref());
        self.has_exited = is_ready(&self.exit);
        self.stdout.receive();
        self.stderr.receive();
        let stderr = &mut self.stderr.bytes;
        stderr.drain(..stderr.len().saturating_sub(MAX_STDERR));
    }

    /// Ends it if it still runs. Gives its exit code, or 128 plus the signal, and the end of its stderr.
    pub fn finish(mut self) -> (i32, String) {
        if !self.has_exited {
            self.signal(Signal::TERM);
            let asked = Instant::now();
            while matches!(self.next(asked, GRACE, &Cancel::default()), Next::Line(_)) {}
            self.signal(Signal::KILL);
        }
        self.has_exited = true;
        let status = self.child.wait().ok();
        let code =
            status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
        (
            code.unwrap_or(-1),
            String::from_utf8_lossy(&self.stderr.bytes).into_owned(),
        )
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

struct Pipe {
    /// `None` once every writer has closed it.
    reader: Option<PipeReader>,
    bytes: Vec<u8>,
    /// How many of the bytes have been handed out, and how many have been searched for a line end.
    taken: usize,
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
        (self.taken, self.searched) = (0, self.searched - self.taken);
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
        is_whole.then(|| {
            self.taken = self.searched;
            line.to_vec()
        })
    }
}

impl Drop for Pipe {
    /// A server that a command started in the background would die of a closed pipe when it next logs.
    fn drop(&mut self) {
        self.receive();
        if let Some(mut reader) = self.reader.take() {
            _ = thread::Builder::new().spawn(move || io::copy(&mut reader, &mut io::sink()));
        }
    }
}

/// Whether it holds something or has ended.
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
    let (mut stdout, mut printed) = (Vec::new(), 0usize);
    let in_time = loop {
        match process.next(started, timeout, cancel) {
            Next::Line(line) => {
                printed = printed.saturating_add(line.len());
                stdout.extend_from_slice(&line[..line.len().min(MAX_STDOUT - stdout.len())]);
            }
            Next::Exited => break true,
            Next::TimedOut => break false,
            Next::Cancelled => return Ok(Err(Unmeasured::interrupted())),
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

/// What a quick command of ours prints when it succeeds, else what went wrong.
pub(crate) fn probe(command: &mut Command) -> Result<String, String> {
    match output(command, Duration::from_secs(30), &Cancel::default()) {
        Ok(Ok(output)) if output.exit_code == Some(0) => Ok(output.stdout),
        Ok(Ok(output)) => Err(output
            .stderr
            .lines()
            .next()
            .unwrap_or("it failed without a message")
            .to_owned()),
        Ok(Err(fault)) => Err(fault.detail),
        Err(error) => Err(error.to_string()),
    }
}
