//! Recognises a test file by its shape and hands it to the reader of its format.

use std::path::Path;

use skilltrial_core::{
    AgentSettings, Case, Code, Format, Limits, Problem, Rule, Source, Suite, SuiteDefaults,
    SuiteKind,
};

use crate::discover::FoundFile;
use crate::document::{self, Node};
use crate::reader::Reader;
use crate::{case_list, dataset, encoding, limits, paths, plugin_eval, task};

/// The first that recognises a file reads it.
const FORMATS: [TestFormat; 3] = [task::FORMAT, plugin_eval::FORMAT, case_list::FORMAT];

pub struct TestFormat {
    pub recognises: fn(&TestFile) -> bool,
    /// Whether a text that does not parse was plainly meant to be of this format.
    pub resembles: fn(&str) -> bool,
    pub read: fn(&TestFile, &Reader) -> Vec<Suite>,
}

pub struct TestFile<'a> {
    pub path: &'a Path,
    pub root: Node,
    /// Nothing but a test file should be here: the user named it, or it has a test file's usual name.
    pub expected: bool,
    pub named: bool,
}

/// `None` for a file that was only passed by and holds no tests.
pub fn read(found: &FoundFile, reader: &Reader) -> Option<Vec<Suite>> {
    let (path, named) = (found.path.as_path(), found.named);
    let expected = named || has_usual_name(path);
    let ((root, resembles), faults) = reader.problems.apart(|| load(path, expected, reader));
    let file = root.map(|root| TestFile {
        path,
        root,
        expected,
        named,
    });
    let format = file
        .as_ref()
        .and_then(|file| FORMATS.iter().find(|format| (format.recognises)(file)));
    if format.is_none() && !expected && (file.is_some() || !resembles) {
        return None;
    }
    let is_explained = faults.iter().any(Problem::is_error);
    faults
        .into_iter()
        .for_each(|fault| reader.problems.add(fault));
    match (format, file) {
        (Some(format), Some(file)) => return Some((format.read)(&file, reader)),
        (_, file) if !is_explained => reader
            .problems
            .add(not_a_test_file(path, file.map(|file| file.root))),
        _ => {}
    }
    Some(Vec::new())
}

/// Reads a file that is known to be meant as a test file.
pub fn read_tree(file: TestFile, reader: &Reader) -> Vec<Suite> {
    let format = FORMATS.iter().find(|format| (format.recognises)(&file));
    format
        .map(|format| (format.read)(&file, reader))
        .unwrap_or_else(|| {
            reader
                .problems
                .add(not_a_test_file(file.path, Some(file.root)));
            Vec::new()
        })
}

/// The file's tree, and whether its text resembles a test file.
fn load(path: &Path, expected: bool, reader: &Reader) -> (Option<Node>, bool) {
    let problems = &reader.problems;
    match paths::extension(path).as_str() {
        "json" | "yaml" | "yml" => {
            let Some(text) = encoding::read_text(path, limits::FILE_BYTES, problems) else {
                return (None, paths::name(path).to_lowercase().contains("trigger"));
            };
            (
                document::parse(&text, path, problems),
                FORMATS.iter().any(|format| (format.resembles)(&text)),
            )
        }
        "md" if paths::name(path) == plugin_eval::PROMPT_FILE => (
            Some(Node::map(Vec::new(), Source::file(path).at_line(1))),
            false,
        ),
        _ if dataset::is_table(path) && (expected || paths::lies_among_tests(path)) => {
            let rows = dataset::read_rows(path, &case_list::columns(), problems);
            let resembles = paths::name(path).to_lowercase().contains("trigger");
            (
                rows.map(|rows| Node::list(rows, Source::file(path).at_line(1))),
                resembles,
            )
        }
        _ => (None, false),
    }
}

fn has_usual_name(path: &Path) -> bool {
    let stem = paths::stem(path).to_lowercase().replace('_', "-");
    let usual = ["evals", "trigger-eval", "trigger-evals", "eval-queries"].contains(&stem.as_str())
        || (stem == "triggers" && paths::speaks_of_tests(paths::name(paths::parent(path))));
    usual && paths::extension(path) == "json"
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

/// A suite with nothing chosen but its cases.
pub fn suite(
    id: String,
    format: Format,
    defaults: SuiteDefaults,
    file: &Path,
    cases: Vec<Case>,
) -> Suite {
    let mut checks = cases.iter().flat_map(|case| &case.checks).peekable();
    let only_routing = checks.peek().is_some()
        && checks.all(|check| matches!(check.rule, Rule::SkillTriggered { .. }));
    Suite {
        id,
        kind: if only_routing {
            SuiteKind::Trigger
        } else {
            SuiteKind::Task
        },
        format,
        defaults,
        source: Source::file(file).at_line(1),
        skill: None,
        installs: Vec::new(),
        cases,
        gates: Vec::new(),
        agent: AgentSettings::default(),
        limits: Limits::default(),
        repeats: None,
        sampling: None,
        tags: Vec::new(),
        skip: false,
        answer_key: vec![file.to_owned()],
        variants: Vec::new(),
    }
}

pub fn duplicate_id(what: &str, id: &str, first: &Source, again: &Source) -> Problem {
    let line = first.line.unwrap_or(1);
    let place = if first.file == again.file {
        format!("on line {line}")
    } else {
        format!("at {}:{line}", first.file.display())
    };
    Problem::error(
        Code::DuplicateId,
        format!(
            "the id {} is already used {place}",
            crate::problems::quote(id)
        ),
    )
    .at(again)
    .remedy(format!("Give each {what} its own id."))
}
