//! waza's files: a suite that lists task files, those tasks, and `trigger_tests.yaml`.

mod code;
mod expected;
mod graders;
mod hooks;
mod inputs;
mod outputs;
mod program;
mod spec;
mod steps;
mod task;
mod task_list;
mod triggers;

use skilltrial_core::Suite;

use crate::document::Node;
use crate::reader::Reader;
use crate::test_file::{TestFile, TestFormat};

pub struct WazaFormat;

impl TestFormat for WazaFormat {
    fn recognises(&self, file: &TestFile) -> bool {
        task_list::is_suite(&file.root)
            || is_task(&file.root)
            || triggers::is_trigger_file(&file.root)
    }

    fn resembles(&self, text: &str) -> bool {
        let has_key = |key| text.lines().any(|line| line.starts_with(key));
        text.contains("trials_per_task:")
            || triggers::resembles(text)
            || (has_key("inputs:") && has_key("id:") && text.contains("prompt:"))
    }

    fn read(&self, file: &TestFile, reader: &Reader) -> Vec<Suite> {
        if task_list::is_suite(&file.root) {
            spec::read(file, None, reader)
        } else if is_task(&file.root) {
            spec::read_lone_task(file, reader)
        } else {
            Vec::from_iter(triggers::read(file, reader))
        }
    }
}

/// A GitHub action also has `inputs.prompt`, but there it is a map.
fn is_task(root: &Node) -> bool {
    let inputs = root.find("inputs");
    let prompt = inputs.and_then(|inputs| inputs.find("prompt").or(inputs.find("prompt_file")));
    prompt.is_some_and(|prompt| prompt.as_str().is_some())
        && root.has_any(&["id", "graders", "expected"])
}
