//! What a trial is taken to need while there is no earlier run to go by. `docs/cost.md` gives the
//! turns.

use skilltrial_core::{SuiteKind, Usage};

/// The three points of an estimate's range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scenario {
    /// Short trials, with the provider's cache.
    Low,
    /// Usual trials, with the provider's cache.
    Likely,
    /// Long trials, without any cache.
    High,
}

impl Scenario {
    pub const ALL: [Self; 3] = [Self::Low, Self::Likely, Self::High];

    fn pick<T>(self, [low, likely, high]: [T; 3]) -> T {
        match self {
            Self::Low => low,
            Self::Likely => likely,
            Self::High => high,
        }
    }

    pub fn turns(self, kind: SuiteKind, most_turns: Option<u32>) -> u32 {
        let turns = match kind {
            SuiteKind::Trigger => self.pick([1, 2, 4]),
            SuiteKind::Task => self.pick([3, 8, 12]),
        };
        turns.min(most_turns.unwrap_or(u32::MAX))
    }

    /// The tokens of the agent's turns. `is_cache_cold` holds for an arm's first trial.
    pub fn agent_tokens(self, first_request: u64, turns: u32, is_cache_cold: bool) -> Usage {
        let added_by_a_turn = self.pick([500, 1500, 1500]);
        let mut tokens = Usage::default();
        let mut cached = if is_cache_cold { 0 } else { first_request };
        for turn in 0..u64::from(turns) {
            let prompt = first_request + turn * added_by_a_turn;
            if self == Self::High {
                tokens.input += prompt;
            } else {
                tokens.cache_read += cached;
                tokens.cache_write += prompt - cached;
            }
            cached = prompt;
            tokens.output += self.pick([100, 400, 600]);
        }
        tokens
    }

    /// One request to a judge, about one output.
    pub fn judge_tokens(self) -> Usage {
        Usage {
            input: self.pick([1500, 5000, 15_000]),
            output: self.pick([100, 400, 1000]),
            ..Usage::default()
        }
    }

    /// How often a simulated user is asked. One that only answers questions often has nothing to say.
    pub fn user_requests(self, only_answers_questions: bool) -> f64 {
        if only_answers_questions {
            self.pick([0.0, 0.5, 2.0])
        } else {
            self.pick([1.0, 2.0, 4.0])
        }
    }

    pub fn user_tokens(self) -> Usage {
        Usage {
            input: self.pick([800, 1500, 4000]),
            output: 100,
            ..Usage::default()
        }
    }
}
