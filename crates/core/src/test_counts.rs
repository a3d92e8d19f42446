//! How many tests a skill has.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::count;
use crate::{Suite, SuiteKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub triggers: usize,
    pub tasks: usize,
}

impl TestCounts {
    pub fn of<'a>(suites: impl IntoIterator<Item = &'a Suite>) -> Self {
        let mut counts = Self::default();
        for suite in suites {
            match suite.kind {
                SuiteKind::Trigger => counts.triggers += suite.cases.len(),
                SuiteKind::Task => counts.tasks += suite.cases.len(),
            }
        }
        counts
    }
}

impl fmt::Display for TestCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let triggers = count(self.triggers, "trigger test");
        let tasks = count(self.tasks, "task test");
        match (self.triggers, self.tasks) {
            (0, 0) => formatter.write_str("no tests"),
            (_, 0) => formatter.write_str(&triggers),
            (0, _) => formatter.write_str(&tasks),
            _ => write!(formatter, "{triggers} and {tasks}"),
        }
    }
}
