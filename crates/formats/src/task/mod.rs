//! Coder Eval's task files.

mod actions;
mod agent;
mod argv;
mod container;
mod context;
mod criteria;
mod judges;
mod mutations;
mod outputs;
mod placeholders;
mod plugins;
mod reference;
mod rows;
mod run_limits;
mod sandbox;
mod suite;
mod tested_skill;
mod thresholds;
mod values;

use skilltrial_core::{Format, Suite};

use crate::experiment::PROMPT_KEYS;
use crate::reader::Reader;
use crate::test_file::{TestFile, TestFormat};

pub struct TaskFormat;

impl TestFormat for TaskFormat {
    fn recognises(&self, file: &TestFile) -> bool {
        let has = |key: &str| file.root.find(key).is_some();
        let has_prompt = PROMPT_KEYS.into_iter().any(has);
        let marks = [has("task_id"), has("success_criteria"), has_prompt]
            .into_iter()
            .filter(|mark| *mark)
            .count();
        marks >= 2 || (file.named && (has("task_id") || has_prompt))
    }

    fn resembles(&self, text: &str) -> bool {
        ["task_id", "success_criteria", "initial_prompt"]
            .into_iter()
            .filter(|key| text.contains(key))
            .count()
            >= 2
    }

    fn read(&self, file: &TestFile, reader: &Reader) -> Vec<Suite> {
        Vec::from_iter(suite::read(file, reader))
    }
}

/// Whether this format's reader made the suite. Only then did an author choose its id, and do
/// experiments and overrides apply to it.
pub fn is_from_task_file(suite: &Suite) -> bool {
    suite.format == Format::TaskYaml
}
