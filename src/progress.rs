//! Live progress on stderr: one line that is redrawn at a terminal, and plain lines elsewhere.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use console::Term;
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Cost, Spend};
use skilltrial_engine::Event;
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
    planned: usize,
    done: usize,
    unmeasured: usize,
    reused: usize,
    spend: Spend,
    started: Instant,
    last_line: Instant,
}

impl Progress {
    pub fn new() -> Self {
        let now = Instant::now();
        let state = State {
            planned: 0,
            done: 0,
            unmeasured: 0,
            reused: 0,
            spend: Spend::NOTHING,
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
            _ = terminal.clear_line().and_then(|()| terminal.write_str(&shorten(text, room)));
        }
    }

    pub fn on(&self, event: Event<'_>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Started { trials } => (state.planned, state.started) = (trials, Instant::now()),
            Event::Finished(result) => {
                state.done += 1;
                state.reused += usize::from(result.reused);
                state.unmeasured += usize::from(result.unmeasured.is_some());
                state.spend =
                    state.spend + if result.reused { result.judge_spend } else { result.total_spend() };
            }
            Event::Waiting { fault, pause } => {
                let why = shorten(&neutralise(&one_line(&fault.to_string())), 120);
                self.line(&format!("waiting {} s after {why}", pause.as_secs()));
            }
            Event::Comparing { pairs } => {
                self.line(&format!("comparing {} of outputs", count(pairs, "pair")))
            }
        }
        if self.terminal.is_some() {
            let filled = (state.done * BAR_WIDTH).checked_div(state.planned).unwrap_or(0).min(BAR_WIDTH);
            self.status(&format!(
                "{}{} {}",
                "━".repeat(filled),
                "·".repeat(BAR_WIDTH - filled),
                state.counts()
            ));
        } else if state.done == state.planned || state.last_line.elapsed() > PLAIN_INTERVAL {
            state.last_line = Instant::now();
            tell(&state.counts());
        }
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
        let mut parts = vec![format!("{}/{} trials", self.done, self.planned)];
        let others = [(self.unmeasured, "unmeasured"), (self.reused, "reused")];
        parts.extend(
            others.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")),
        );
        parts.push(count(usize::try_from(self.spend.requests).unwrap_or(usize::MAX), "request"));
        parts.extend(match self.spend.cost {
            Cost::Exact(usd) => Some(format!("${usd:.2}")),
            Cost::AtLeast(usd) => Some(format!("at least ${usd:.2}")),
            Cost::Unknown => None,
        });
        parts.push(
            humantime::format_duration(Duration::from_secs(self.started.elapsed().as_secs())).to_string(),
        );
        parts.join(", ")
    }
}
