//! What a test format implements, and what its reader is given.

use std::path::{Path, PathBuf};

use skilltrial_core::{Gate, Metric, Suite, SuiteDefaults};

use crate::document::Node;
use crate::experiment::Layers;
use crate::problems::Problems;
use crate::reader::Reader;

/// A kind of test file. Each is listed once in `registry`.
pub trait TestFormat {
    /// Whether the file has the shape of this format.
    fn recognises(&self, file: &TestFile) -> bool;

    /// Whether a JSON or YAML text that does not parse was plainly meant to be of this format.
    fn resembles(&self, text: &str) -> bool;

    fn read(&self, file: &TestFile, reader: &Reader) -> Vec<Suite>;

    /// Loads a file that is neither JSON nor YAML, if the format uses files of its type.
    /// `expected` is as in [`TestFile`].
    fn load(&self, _path: &Path, _expected: bool, _problems: &Problems) -> Option<LoadedFile> {
        None
    }

    /// For a file that is one part of a case, the other file by which that case is read.
    fn main_file(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Once all files are read, makes one suite of this format's cases that belong together.
    fn join(&self, _suites: &mut Vec<Suite>) {}
}

/// A parsed file that may hold tests.
pub struct TestFile<'a> {
    pub path: &'a Path,
    pub root: Node,
    /// The file should hold tests: the user named it, or it has a test file's usual name.
    pub expected: bool,
    /// The user named this very file.
    pub named: bool,
    /// The experiment and the `-D` overrides that the file is read under.
    pub layers: &'a Layers,
}

#[derive(Default)]
pub struct LoadedFile {
    /// `None` if the file could not be parsed.
    pub root: Option<Node>,
    /// A file that could not be parsed is reported if this is set, and is otherwise passed over.
    pub resembles_tests: bool,
}

/// For a file of requests with labels.
pub const TRIGGER_DEFAULTS: SuiteDefaults = SuiteDefaults {
    repeats: 3,
    window: Some(4),
    compares_with_baseline: false,
    baseline_installs_nothing: false,
    min_pass_rate_replaces_gates: false,
    uses_own_folder: false,
    pools_requests: true,
};

/// For a file of tasks that are compared with and without the skill.
pub const EVAL_DEFAULTS: SuiteDefaults = SuiteDefaults {
    repeats: 3,
    window: None,
    compares_with_baseline: true,
    baseline_installs_nothing: false,
    min_pass_rate_replaces_gates: true,
    uses_own_folder: false,
    pools_requests: false,
};

pub fn trigger_gates() -> Vec<Gate> {
    vec![
        Gate::on_suite(Metric::Accuracy, 0.85),
        Gate::on_suite(Metric::recall_yes(), 0.8),
    ]
}

pub fn eval_gates() -> Vec<Gate> {
    vec![Gate::on_suite(Metric::Score, 0.8)]
}
