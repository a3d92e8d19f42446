//! What each headless adapter implements in order to be understood.

use crate::event::AgentEvent;
use crate::running::Exit;

/// Turns one trial's lines into events. It does no I/O, and it ignores what it does not know.
pub(crate) trait Decoder {
    fn stdout_line(&mut self, line: &[u8]) -> Vec<AgentEvent>;

    /// One line of a session file. `file` is the same for all lines of one file.
    fn session_line(&mut self, _file: usize, _line: &[u8]) -> Vec<AgentEvent> {
        Vec::new()
    }

    /// The program has exited, and all its lines have been read. Only now is
    /// [`AgentEvent::Ended`] given, since what it means depends on the turns before it.
    fn exited(&mut self, exit: &Exit, rerun: Rerun<'_>) -> Vec<AgentEvent>;

    /// The part of standard error that belongs in the trial's log.
    fn stderr_to_log(&self, stderr: &str) -> String {
        stderr.to_owned()
    }
}

/// Runs the program once more, as it was set up but with other arguments. Gives what it printed,
/// or what went wrong.
pub(crate) type Rerun<'a> = &'a dyn Fn(&[&str]) -> Result<String, String>;
