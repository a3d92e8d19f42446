//! Where in a document its cases are, and whether it is a list of cases at all.

use super::assertions;
use super::label_words::verb_verdict;
use crate::document::{Node, same_key};
use crate::fields::Field;
use crate::test_file::TestFile;
use crate::{dataset, paths};

const PLAIN_PROMPT_KEYS: [&str; 4] = ["prompt", "query", "user_prompt", "user_message"];
/// Keys that may hold a prompt, but that files other than tests use too.
const VAGUE_PROMPT_KEYS: [&str; 8] = [
    "question",
    "task",
    "input",
    "request",
    "utterance",
    "text",
    "q",
    "message",
];
pub const ID_KEYS: [&str; 5] = ["id", "eval_id", "case_id", "name", "eval_name"];
pub const ANSWER_KEYS: [&str; 7] = [
    "expected_output",
    "ground_truth",
    "expected_answer",
    "expected_response",
    "expected_result",
    "expected_outcome",
    "reference_answer",
];
pub const FLAG_KEYS: [&str; 6] = [
    "should_trigger",
    "should_activate",
    "should_fire",
    "should_invoke",
    "expected_trigger",
    "expect_trigger",
];
/// Keys that hold a word such as `no-trigger`, or a skill's name.
pub const VERDICT_KEYS: [&str; 3] = ["expect", "expected", "trigger"];
pub const SKILL_KEY: &str = "expected_skill";

const CASE_LISTS: [&str; 14] = [
    "evals",
    "cases",
    "test_cases",
    "eval_cases",
    "tests",
    "queries",
    "eval_queries",
    "prompts",
    "scenarios",
    "evaluations",
    "triggers",
    "trigger_evals",
    "trigger_tests",
    "eval_set",
];
const LABELLED_LISTS: [(&str, bool); 12] = [
    ("should_trigger", true),
    ("should_activate", true),
    ("positive", true),
    ("positives", true),
    ("should_not_trigger", false),
    ("should_not_activate", false),
    ("negative", false),
    ("negatives", false),
    ("near_neighbor", false),
    ("near_neighbors", false),
    ("near_miss", false),
    ("near_misses", false),
];

/// One entry of a list, named after that list.
pub struct CaseEntry<'a> {
    pub case: Field<'a>,
    /// The label that its list gives it.
    pub fires: Option<bool>,
}

pub fn prompt_keys() -> Vec<&'static str> {
    [&PLAIN_PROMPT_KEYS[..], &VAGUE_PROMPT_KEYS].concat()
}

/// The columns by which the header of a table of cases is found.
pub fn columns() -> Vec<&'static str> {
    [
        &prompt_keys()[..],
        &FLAG_KEYS,
        &VERDICT_KEYS,
        &[SKILL_KEY, "id", "expected_output"],
    ]
    .concat()
}

pub fn cases(root: Field) -> Vec<CaseEntry> {
    let mut cases = Vec::new();
    for list in lists(root.name, root.node) {
        for node in list.entries {
            cases.push(CaseEntry {
                case: root.reader.field(list.name, node),
                fires: list.fires,
            });
        }
    }
    cases
}

struct CaseList<'a> {
    name: &'a str,
    entries: &'a [Node],
    fires: Option<bool>,
}

fn lists<'a>(name: &'a str, root: &'a Node) -> Vec<CaseList<'a>> {
    if let Some(entries) = root.as_list() {
        return vec![CaseList {
            name,
            entries,
            fires: None,
        }];
    }
    let mut found = Vec::new();
    for (name, node) in root.entries() {
        if !is_list_of_cases(name, node) {
            continue;
        }
        match node.as_list() {
            Some(entries) => found.push(CaseList {
                name,
                entries,
                fires: label_of_list(name),
            }),
            None => found.extend(lists(name, node)),
        }
    }
    // A file may be a single case.
    if found.is_empty() && root.has_any(&prompt_keys()) {
        return vec![CaseList {
            name,
            entries: std::slice::from_ref(root),
            fires: None,
        }];
    }
    found
}

pub fn label_of_list(name: &str) -> Option<bool> {
    LABELLED_LISTS
        .iter()
        .find(|(list, _)| same_key(list, name))
        .map(|(_, fires)| *fires)
}

/// Whether authors give this name to a list of cases.
pub fn is_usual_list(name: &str) -> bool {
    CASE_LISTS.iter().any(|list| same_key(list, name)) || label_of_list(name).is_some()
}

/// Whether the value is a list under a usual name, a list of plain cases under any name, or a map
/// around labelled lists.
pub fn is_list_of_cases(name: &str, node: &Node) -> bool {
    let is_usual = is_usual_list(name);
    let Some(entries) = node.as_list() else {
        return node
            .entries()
            .iter()
            .any(|(name, list)| list.as_list().is_some() && label_of_list(name).is_some());
    };
    let is_case = |entry: &Node| {
        is_plainly_a_case(entry)
            || (entry.has_any(&PLAIN_PROMPT_KEYS) && says_what_to_expect(entry))
    };
    let is_result = matches!(name, "results" | "runs" | "history");
    label_of_list(name).is_some()
        || (is_usual && entries.first().is_none_or(|entry| entry.as_map().is_some()))
        || (!is_result && entries.iter().any(is_case))
}

/// Whether the entry can only be a test case, wherever its file lies.
fn is_plainly_a_case(node: &Node) -> bool {
    if node.has_any(&PLAIN_PROMPT_KEYS)
        && node.has_any(&["expectations", "assertions", "expected_behavior"])
    {
        return true;
    }
    let flag = FLAG_KEYS.iter().find_map(|key| node.find(key));
    flag.is_some_and(|flag| flag.as_list().is_none()) && node.has_any(&prompt_keys())
}

fn says_what_to_expect(entry: &Node) -> bool {
    let mut keys = entry.entries().iter().map(|(key, _)| key);
    entry.has_any(&ANSWER_KEYS)
        || entry.has_any(&FLAG_KEYS)
        || entry.has_any(&[SKILL_KEY, "expect", "trigger"])
        || keys.any(|key| assertions::is_check_list(key))
        || assertions::has_list_for_judge(entry)
        || has_label_in_words(entry)
}

fn has_label_in_words(entry: &Node) -> bool {
    let mut words = VERDICT_KEYS
        .iter()
        .filter_map(|key| entry.find(key)?.as_str());
    entry.has_any(&PLAIN_PROMPT_KEYS) && words.any(|word| verb_verdict(word).is_some())
}

/// Some runners keep a map under `input`, with the prompt inside it.
fn has_prompt(entry: &Node) -> bool {
    let mut values = prompt_keys().into_iter().filter_map(|key| entry.find(key));
    entry.has_any(&PLAIN_PROMPT_KEYS) || values.any(|value| value.as_str().is_some())
}

/// Whether the file is a list of cases. A file whose name and place do not suggest tests must have
/// a plainer shape than one whose name or place does.
pub fn recognises(file: &TestFile) -> bool {
    let lists = lists("", &file.root);
    let entries = || lists.iter().flat_map(|list| list.entries);
    let has_list = |name| lists.iter().any(|list| same_key(list.name, name));
    let has_label = |fires| lists.iter().any(|list| list.fires == Some(fires));
    let prompt_keys = prompt_keys();

    if file.expected {
        let has_named_or_empty_list = lists
            .iter()
            .any(|list| !list.name.is_empty() || list.entries.is_empty());
        return has_named_or_empty_list
            || entries().any(|entry| entry.has_any(&prompt_keys) || entry.has_any(&FLAG_KEYS));
    }
    // The results of other runners repeat the cases that they ran.
    let result_keys = ["trigger_rate", "triggered", "actual_output"];
    let first = entries().next();
    if file.root.get("eval_id").is_some() || first.is_some_and(|entry| entry.has_any(&result_keys))
    {
        return false;
    }
    // A table without a flag is some task's dataset.
    if dataset::is_table(file.path) {
        return first.is_some_and(|row| is_plainly_a_case(row) || has_label_in_words(row));
    }
    if entries().any(is_plainly_a_case) || (has_list("should_trigger") && has_label(false)) {
        return true;
    }
    let has_evals = has_list("evals");
    if !has_evals && !paths::lies_among_tests(file.path) {
        return false;
    }
    let name = paths::name(file.path);
    if (name.contains("trigger") || paths::has_word(name, &["skill", "skills", "activation"]))
        && has_label(true)
    {
        return true;
    }
    entries().any(|entry| has_prompt(entry) && (has_evals || says_what_to_expect(entry)))
}

pub fn resembles(text: &str) -> bool {
    let has_key = |key: &str| {
        text.match_indices(key).any(|(at, _)| {
            text.get(at + key.len()..)
                .is_some_and(|rest| rest.trim_start_matches(['"', '\'', ' ']).starts_with(':'))
        })
    };
    has_key("should_trigger")
        || (has_key("prompt")
            && ["evals", "expectations", "assertions", "expected_output"]
                .into_iter()
                .any(has_key))
}
