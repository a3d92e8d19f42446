//! What could not be read of the logs.

use skilltrial_core::text::count;
use skilltrial_core::{AgentKind, Code, Problem};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PassedOver {
    pub damaged_records: usize,
    /// Files whose last line is not complete.
    pub unfinished_files: usize,
    pub unknown_records: usize,
    pub oversized_records: usize,
    pub unreadable_files: usize,
    pub missing_folders: Vec<String>,
    pub agents_without_logs: Vec<AgentKind>,
}

impl PassedOver {
    /// One note for all of it. It names no file of a log, since those names tell of other projects.
    pub fn note(&self) -> Option<Problem> {
        let counts = [
            (self.damaged_records, "damaged record", ""),
            (self.unfinished_files, "unfinished last line", ""),
            (self.unknown_records, "record", " of an unknown kind"),
            (self.oversized_records, "oversized record", ""),
            (self.unreadable_files, "file", " that cannot be read"),
        ];
        let mut skipped = Vec::new();
        for (number, noun, rest) in counts {
            if number > 0 {
                skipped.push(count(number, noun) + rest);
            }
        }
        let mut parts = Vec::new();
        if !skipped.is_empty() {
            parts.push(format!("passed over {}", skipped.join(", ")));
        }
        for folder in &self.missing_folders {
            parts.push(format!("{folder} does not exist"));
        }
        if !self.agents_without_logs.is_empty() {
            let names = Vec::from_iter(self.agents_without_logs.iter().map(|agent| agent.name()));
            parts.push(format!("found no logs of {}", names.join(", ")));
        }
        if parts.is_empty() {
            return None;
        }
        Some(Problem::note(Code::LogsPassedOver, parts.join("; ")))
    }
}
