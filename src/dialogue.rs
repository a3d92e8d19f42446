//! Questions to the person at the terminal.

use std::io::{BufRead, IsTerminal, Write};

use skilltrial_core::Cancel;

pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Asks a question, and returns whether the answer is yes.
pub fn ask(question: &str, cancel: &Cancel) -> bool {
    matches!(answer(question, cancel).as_deref(), Some("y" | "yes"))
}

/// Asks a question, and returns the answer in lower case. There is none after Ctrl-C or at the end
/// of the input.
pub fn answer(question: &str, cancel: &Cancel) -> Option<String> {
    _ = write!(std::io::stderr(), "{question}");
    // The line is read on a thread, since a read that Ctrl-C interrupts is started again.
    let reading =
        std::thread::spawn(|| std::io::stdin().lock().lines().next().and_then(Result::ok));
    while !reading.is_finished() {
        if !cancel.sleep(Cancel::POLL) {
            return None;
        }
    }
    let line = reading.join().unwrap_or_default()?;
    Some(line.trim().to_lowercase())
}
