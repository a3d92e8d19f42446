//! How far a run has come, added up from its events.

use std::fmt;

use serde::Serialize;
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Cost, Spend};

use crate::Event;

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

    pub fn add(&mut self, event: Event<'_>) {
        if let Event::Started { trials, .. } = event {
            self.planned = trials;
        } else if let Event::Finished(result) = event {
            self.done += 1;
            self.reused += usize::from(result.reused);
            self.unmeasured += usize::from(result.unmeasured.is_some());
            self.spend = self.spend
                + if result.reused {
                    result.judge_spend
                } else {
                    result.total_spend()
                };
        }
    }

    /// Words for an event that the counts do not show.
    pub fn remark(event: Event<'_>) -> Option<String> {
        match event {
            Event::Waiting { fault, pause } => {
                let why = shorten(&one_line(&fault.to_string()), 120);
                Some(format!("waiting {} s after {why}", pause.as_secs()))
            }
            Event::Comparing { pairs } => {
                Some(format!("comparing {} of outputs", count(pairs, "pair")))
            }
            _ => None,
        }
    }
}

/// `12/60 trials, 1 unmeasured, 30 requests, $0.41`.
impl fmt::Display for RunProgress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = vec![format!("{}/{} trials", self.done, self.planned)];
        let others = [(self.unmeasured, "unmeasured"), (self.reused, "reused")];
        parts.extend(
            others
                .iter()
                .filter(|(number, _)| *number > 0)
                .map(|(number, what)| format!("{number} {what}")),
        );
        parts.push(count(
            usize::try_from(self.spend.requests).unwrap_or(usize::MAX),
            "request",
        ));
        parts.extend(match self.spend.cost {
            Cost::Exact(usd) => Some(format!("${usd:.2}")),
            Cost::AtLeast(usd) => Some(format!("at least ${usd:.2}")),
            Cost::Unknown => None,
        });
        formatter.write_str(&parts.join(", "))
    }
}
