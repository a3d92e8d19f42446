//! An agent program that has been started, as the code that reads its output sees it.

use std::time::{Duration, Instant};

use skilltrial_core::{Cancel, Cause, Ending, Unmeasured};

use crate::process::{Process, ProcessEvent};
use crate::recorder::as_detail;

/// A process, or in tests the recorded output of one.
pub(crate) trait RunningProgram {
    /// Waits up to `timeout` for a line of output or the exit.
    fn next_line(&mut self, timeout: Duration, cancel: &Cancel) -> ProcessEvent;

    /// Ends the program if it still runs.
    fn end(self) -> Exit;
}

impl RunningProgram for Process {
    fn next_line(&mut self, timeout: Duration, cancel: &Cancel) -> ProcessEvent {
        self.next(Instant::now(), timeout, cancel)
    }

    fn end(self) -> Exit {
        let (code, stderr) = self.finish();
        Exit { code, stderr }
    }
}

/// How a program exited.
pub(crate) struct Exit {
    pub code: i32,
    pub stderr: String,
}

impl Exit {
    /// The last line of standard error that is not part of a stack trace.
    pub fn last_message(&self) -> String {
        let is_message = |line: &&str| {
            line.contains(char::is_alphabetic) && !line.trim_start().starts_with("at ")
        };
        as_detail(
            self.stderr
                .lines()
                .rfind(is_message)
                .unwrap_or("no message"),
        )
    }

    /// The ending of a trial whose program exited without saying how it ended.
    pub fn as_crash(&self, program: impl std::fmt::Display) -> Ending {
        let message = self.last_message();
        let detail = format!(
            "{program} exited with {} and no result: {message}",
            self.code
        );
        Ending::Fault(Unmeasured::new(Cause::Crashed, detail))
    }
}
