//! The list of test formats, and the choice among them for each file.

use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Problem, Source, Suite};

use crate::document::Node;
use crate::experiment::Layers;
use crate::problems::{Problems, nearest, quote};
use crate::reader::Reader;
use crate::test_file::{LoadedFile, TestFile, TestFormat};
use crate::{
    case_list, dataset, document, encoding, limits, paths, plugin_eval, task, tessl, vally, waza,
};

/// The first that recognises a file reads it.
const FORMATS: &[&dyn TestFormat] = &[
    &task::TaskFormat,
    &plugin_eval::PluginEvalFormat,
    &waza::WazaFormat,
    &vally::VallyFormat,
    &tessl::TesslFormat,
    &case_list::CaseListFormat,
];

/// The file by which this file's tests are read, so that a case with several files is read once.
pub fn main_file(path: &Path) -> PathBuf {
    let main = FORMATS.iter().find_map(|format| format.main_file(path));
    main.unwrap_or_else(|| path.to_owned())
}

/// Joins the suites that a format keeps in a file for each case.
pub fn join_suites(suites: &mut Vec<Suite>) {
    for format in FORMATS {
        format.join(suites);
    }
}

/// Reads the suites of a file. Gives `None` for one that holds no tests and was not expected to.
pub fn read(path: &Path, named: bool, layers: &Layers, reader: &Reader) -> Option<Vec<Suite>> {
    let expected = named || (has_usual_stem(path) && paths::extension(path) == "json");
    // Faults are held back until it is known that the file is meant as a test file.
    let (loaded, faults) = reader
        .problems
        .apart(|| load(path, expected, &reader.problems));
    let file = loaded.root.map(|root| TestFile {
        path,
        root,
        expected,
        named,
        layers,
    });
    let format = file.as_ref().and_then(format_of);
    let is_broken_test_file = file.is_none() && loaded.resembles_tests;
    if format.is_none() && !expected && !is_broken_test_file {
        if is_named_like_tests(path) || file.as_ref().is_some_and(has_misspelt_header) {
            reader
                .problems
                .add(passed_over(path, file.as_ref(), &faults));
            return Some(Vec::new());
        }
        return None;
    }
    let is_explained = faults.iter().any(Problem::is_error);
    reader.problems.extend(faults);
    if let (Some(format), Some(file)) = (format, &file) {
        let suites = format.read(file, reader);
        tracing::debug!(file = %path.display(), suites = suites.len(), "read a test file");
        return Some(suites);
    }
    if !is_explained {
        reader
            .problems
            .add(not_a_test_file(path, file.map(|file| file.root)));
    }
    Some(Vec::new())
}

/// Reads a file that is already parsed, and is known to be meant as a test file.
pub fn read_parsed(file: TestFile, reader: &Reader) -> Vec<Suite> {
    let Some(format) = format_of(&file) else {
        reader
            .problems
            .add(not_a_test_file(file.path, Some(file.root)));
        return Vec::new();
    };
    format.read(&file, reader)
}

fn format_of(file: &TestFile) -> Option<&'static dyn TestFormat> {
    FORMATS
        .iter()
        .copied()
        .find(|format| format.recognises(file))
}

/// JSON and YAML are parsed once for all formats. Any other type of file is left to them.
fn load(path: &Path, expected: bool, problems: &Problems) -> LoadedFile {
    if !matches!(paths::extension(path).as_str(), "json" | "yaml" | "yml") {
        let loaded = FORMATS
            .iter()
            .find_map(|format| format.load(path, expected, problems));
        return loaded.unwrap_or_default();
    }
    match encoding::read_text(path, limits::FILE_BYTES, problems) {
        Some(text) => LoadedFile {
            root: document::parse(&text, path, problems),
            resembles_tests: FORMATS.iter().any(|format| format.resembles(&text)),
        },
        None => LoadedFile {
            root: None,
            resembles_tests: paths::is_named_for_triggers(path),
        },
    }
}

fn has_usual_stem(path: &Path) -> bool {
    let stem = paths::stem(path).to_lowercase().replace('_', "-");
    ["evals", "trigger-eval", "trigger-evals", "eval-queries"].contains(&stem.as_str())
        || (stem == "triggers" && paths::speaks_of_tests(paths::name(paths::parent(path))))
}

/// Other tools have tables and YAML files of these names too, so one that holds no tests is no error.
fn is_named_like_tests(path: &Path) -> bool {
    let is_yaml = matches!(paths::extension(path).as_str(), "yaml" | "yml");
    // A CI workflow is often called `evals.yml`.
    let is_in_test_folder = paths::speaks_of_tests(paths::name(paths::parent(path)));
    has_usual_stem(path) && (dataset::is_table(path) || (is_yaml && is_in_test_folder))
}

/// Whether it is a table among tests, with a column that is nearly one of a trigger file's.
fn has_misspelt_header(file: &TestFile) -> bool {
    const COLUMNS: [&str; 4] = ["query", "prompt", "should_trigger", "trigger"];
    let Some(first_row) = file.root.one_or_many().first() else {
        return false;
    };
    let is_misspelt =
        |key: &str| nearest(key, COLUMNS).is_some_and(|name| !name.eq_ignore_ascii_case(key));
    dataset::is_table(file.path)
        && paths::speaks_of_tests(paths::name(paths::parent(file.path)))
        && first_row.entries().iter().any(|(key, _)| is_misspelt(key))
}

fn passed_over(path: &Path, file: Option<&TestFile>, faults: &[Problem]) -> Problem {
    let first_case = file.and_then(|file| file.root.one_or_many().first());
    let keys = first_case.into_iter().flat_map(Node::entries);
    let keys = Vec::from_iter(keys.map(|(key, _)| quote(key)));
    let why = match faults.iter().find(|fault| fault.is_error()) {
        Some(fault) => fault.message.clone(),
        None if keys.is_empty() => "it holds no cases".to_owned(),
        None => format!("it has {}", keys.join(", ")),
    };
    let message = format!("this is named like a test file, but no test was read from it: {why}");
    Problem::warning(Code::NotATestFile, message)
        .at(&Source::file(path).at_line(1))
        .remedy("Give each case `query` and `should_trigger`, or `prompt` and `expectations`.")
}

fn not_a_test_file(path: &Path, root: Option<Node>) -> Problem {
    let (message, remedy) = if root.is_some_and(|root| root.get("experiment_id").is_some()) {
        (
            "this is an experiment, not a test file",
            "Pass it with `-e`, and name the tasks as paths.",
        )
    } else {
        (
            "this is no kind of test file that skilltrial knows",
            "Give a list of cases with `prompt` and `expectations`, a list with `query` and `should_trigger`, \
             or a task with `task_id` and `success_criteria`.",
        )
    };
    Problem::error(Code::NotATestFile, message)
        .at(&Source::file(path).at_line(1))
        .remedy(remedy)
}
