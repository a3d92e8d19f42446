//! Live progress on stderr: one line that is redrawn at a terminal, and plain lines elsewhere.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use console::Term;
use skilltrial_core::text::shorten;
use skilltrial_engine::{Event, RunProgress};
use skilltrial_report::neutralise;

use crate::output::tell;

const BAR_WIDTH: usize = 20;
/// Without a terminal, a line comes at most this often, and at the end.
const PLAIN_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    terminal: Option<Term>,
    state: Mutex<State>,
}

struct State {
    headway: RunProgress,
    started: Instant,
    last_line: Instant,
}

impl Progress {
    pub fn new() -> Self {
        let now = Instant::now();
        let state = State {
            headway: RunProgress::NONE,
            started: now,
            last_line: now,
        };
        let is_capable = std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
        Self {
            terminal: Some(Term::stderr()).filter(|term| term.is_term() && is_capable),
            state: Mutex::new(state),
        }
    }

    /// What is going on, at a terminal only.
    pub fn status(&self, text: &str) {
        if let Some(terminal) = &self.terminal {
            let room = usize::from(terminal.size().1).saturating_sub(1);
            _ = terminal
                .clear_line()
                .and_then(|()| terminal.write_str(&shorten(text, room)));
        }
    }

    pub fn on(&self, event: Event<'_>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if matches!(event, Event::Started { .. }) {
            (state.headway, state.started) = (RunProgress::NONE, Instant::now());
        }
        state.headway.add(event);
        if let Some(remark) = RunProgress::remark(event) {
            self.line(&neutralise(&remark));
        }
        let RunProgress { done, planned, .. } = state.headway;
        if self.terminal.is_some() {
            let filled = (done * BAR_WIDTH)
                .checked_div(planned)
                .unwrap_or(0)
                .min(BAR_WIDTH);
            self.status(&format!(
                "{}{} {}",
                "━".repeat(filled),
                "·".repeat(BAR_WIDTH - filled),
                state.counts()
            ));
        } else if done == planned || state.last_line.elapsed() > PLAIN_INTERVAL {
            state.last_line = Instant::now();
            tell(&state.counts());
        }
    }

    /// Announces the next part of a longer job.
    pub fn step(&self, text: &str) {
        self.line(&format!("{text}…"));
    }

    fn line(&self, text: &str) {
        self.status("");
        tell(text);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.status("");
    }
}

impl State {
    fn counts(&self) -> String {
        let elapsed = Duration::from_secs(self.started.elapsed().as_secs());
        format!("{}, {}", self.headway, humantime::format_duration(elapsed))
    }
}
