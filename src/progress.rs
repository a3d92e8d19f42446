//! Live progress on stderr: one line that is redrawn at a terminal, and plain lines elsewhere.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;
use skilltrial_engine::{RunEvent, RunProgress};
use skilltrial_report::neutralise;

use crate::output::tell;

const STATUS_TEMPLATE: &str = "{wide_msg}";
const BAR_TEMPLATE: &str = "{bar:20} {wide_msg}";
/// Without a terminal, a line comes at most this often, and at the end.
const PLAIN_INTERVAL: Duration = Duration::from_secs(5);

/// Dropping it clears the line.
pub struct Progress {
    /// It is hidden unless stderr is a terminal.
    line: ProgressBar,
    state: Mutex<ProgressState>,
}

struct ProgressState {
    counts: RunProgress,
    started: Instant,
    last_plain_line: Instant,
}

impl Progress {
    pub fn new() -> Self {
        let now = Instant::now();
        let state = ProgressState {
            counts: RunProgress::NONE,
            started: now,
            last_plain_line: now,
        };
        let line = ProgressBar::no_length().with_style(style(STATUS_TEMPLATE));
        Self {
            line: line.with_finish(ProgressFinish::AndClear),
            state: Mutex::new(state),
        }
    }

    pub fn rehearsing() -> Self {
        let progress = Self::new();
        progress.status("checking the set-up, for free…");
        progress
    }

    /// Shows what is going on, at a terminal only.
    pub fn status(&self, text: &str) {
        self.line.set_style(style(STATUS_TEMPLATE));
        self.line.set_message(text.to_owned());
    }

    /// Announces the next part of a longer job.
    pub fn step(&self, text: &str) {
        self.status("");
        self.print(&format!("{text}…"));
    }

    pub fn on(&self, event: RunEvent<'_>) {
        let mut state = self.state.lock();
        if let RunEvent::Started { trials } = event {
            state.counts = RunProgress::NONE;
            state.started = Instant::now();
            self.line.set_style(style(BAR_TEMPLATE));
            self.line.set_length(trials as u64);
        }
        state.counts.add(event);
        if let Some(remark) = RunProgress::remark(event) {
            self.print(&neutralise(&remark));
        }
        let RunProgress { done, planned, .. } = state.counts;
        if !self.line.is_hidden() {
            self.line.set_position(done as u64);
            self.line.set_message(state.describe());
        } else if done == planned || state.last_plain_line.elapsed() > PLAIN_INTERVAL {
            state.last_plain_line = Instant::now();
            tell(&state.describe());
        }
    }

    fn print(&self, text: &str) {
        self.line.suspend(|| tell(text));
    }
}

impl ProgressState {
    fn describe(&self) -> String {
        let elapsed = Duration::from_secs(self.started.elapsed().as_secs());
        format!("{}, {}", self.counts, humantime::format_duration(elapsed))
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("━·")
}
