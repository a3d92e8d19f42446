//! Ways to make things go wrong on cue.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;
use skilltrial_models::standin::ScriptedReply;

use crate::support::{AgentSetup, ScriptStep, TestProject, bash, step};

/// The two ways in which Claude Code's processes are started.
pub const CLAUDE_SETUPS: [AgentSetup; 2] = [AgentSetup::Bubblewrap, AgentSetup::Unconfined];
/// A command that ends only when it is killed.
pub const FOR_EVER: &str = "tail -f /dev/null";

pub fn refusal(status: u16, message: &'static str, retry_after: Option<u64>) -> ScriptStep {
    step(move |_| ScriptedReply::Error {
        status,
        message: message.into(),
        retry_after,
    })
}

pub fn no_credit() -> ScriptStep {
    refusal(
        400,
        "Your credit balance is too low to access the API.",
        None,
    )
}

pub fn hang_up() -> ScriptStep {
    step(|_| ScriptedReply::Hangup)
}

pub fn stall() -> ScriptStep {
    step(|_| ScriptedReply::After(Duration::from_secs(3600), Box::new(ScriptedReply::Hangup)))
}

/// Answers with `fault` so many times, and with `then` after that.
pub fn at_first(times: usize, fault: ScriptStep, then: ScriptStep) -> ScriptStep {
    let asked = AtomicUsize::new(0);
    step(move |seen| {
        if asked.fetch_add(1, Ordering::SeqCst) < times {
            fault(seen)
        } else {
            then(seen)
        }
    })
}

/// A fault that lasts until the test mends it.
#[derive(Clone, Default)]
pub struct Breakage(Arc<AtomicBool>);

impl Breakage {
    pub fn step(&self, fault: ScriptStep, mended: ScriptStep) -> ScriptStep {
        let is_mended = Arc::clone(&self.0);
        step(move |seen| {
            if is_mended.load(Ordering::SeqCst) {
                mended(seen)
            } else {
                fault(seen)
            }
        })
    }

    pub fn mend(&self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

/// The turn that passes [`TestProject::file_task`].
pub fn work() -> ScriptStep {
    bash("echo done > out.txt")
}

impl TestProject {
    /// Writes a task whose one check wants `out.txt`.
    pub fn file_task(&self, rows: Vec<Vec<ScriptStep>>) {
        self.task(
            rows,
            json!([{"type": "file_exists", "path": "out.txt"}]),
            json!({}),
        );
    }
}
