//! How far a run has come, added up from its events.

use std::fmt;

use serde::Serialize;
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Cost, Spend};

use crate::event::RunEvent;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct RunProgress {
    pub planned: usize,
    pub done: usize,
    pub unmeasured: usize,
    pub reused: usize,
    pub spend: Spend,
}

impl RunProgress {
    pub const NONE: Self = Self {
        planned: 0,
        done: 0,
        unmeasured: 0,
        reused: 0,
        spend: Spend::NOTHING,
    };

    pub fn add(&mut self, event: RunEvent<'_>) {
        match event {
            RunEvent::Started { trials } => self.planned = trials,
            RunEvent::Finished(result) => {
                self.done += 1;
                self.reused += usize::from(result.reused);
                self.unmeasured += usize::from(result.unmeasured.is_some());
                // An earlier run paid for the agent's part of a reused trial.
                let paid = if result.reused {
                    result.judge_spend
                } else {
                    result.total_spend()
                };
                self.spend = self.spend + paid;
            }
            RunEvent::Waiting { .. } | RunEvent::Comparing { .. } => {}
        }
    }

    /// Words for an event that the counts do not show.
    pub fn remark(event: RunEvent<'_>) -> Option<String> {
        match event {
            RunEvent::Waiting { fault, pause } => {
                let why = shorten(&one_line(&fault.to_string()), 120);
                Some(format!("waiting {} s after {why}", pause.as_secs()))
            }
            RunEvent::Comparing { pairs } => {
                Some(format!("comparing {} of outputs", count(pairs, "pair")))
            }
            RunEvent::Started { .. } | RunEvent::Finished(_) => None,
        }
    }
}

/// For example, `12/60 trials, 1 unmeasured, 30 requests, $0.41`.
impl fmt::Display for RunProgress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{} trials", self.done, self.planned)?;
        if self.unmeasured > 0 {
            write!(formatter, ", {} unmeasured", self.unmeasured)?;
        }
        if self.reused > 0 {
            write!(formatter, ", {} reused", self.reused)?;
        }
        let requests = usize::try_from(self.spend.requests).unwrap_or(usize::MAX);
        write!(formatter, ", {}", count(requests, "request"))?;
        match (self.spend.cost, self.spend.estimated_usd) {
            (Cost::Exact(usd), _) => write!(formatter, ", ${usd:.2}"),
            (_, Some(usd)) => write!(formatter, ", ${usd:.2} (estimated)"),
            (Cost::AtLeast(usd), None) => write!(formatter, ", at least ${usd:.2}"),
            (Cost::Unknown, None) => Ok(()),
        }
    }
}
