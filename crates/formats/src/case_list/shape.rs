//! Where in a document its cases are, and whether it is a list of cases at all.

use super::assertions;
use crate::document::{Node, same_key};
use crate::fields::Field;
use crate::test_file::TestFile;
use crate::{dataset, paths};

const PLAIN_PROMPT_KEYS: [&str; 4] = ["prompt", "query", "user_prompt", "user_message"];
/// All kinds of data use these words.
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
/// These hold a word such as `no-trigger`, or a skill's name.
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
pub struct ListedCase<'a> {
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

pub fn cases(root: Field) -> Vec<ListedCase> {
    let lists = lists(root.name, root.node);
    let listed = lists.into_iter().flat_map(
        |CaseList {
             name,
             entries,
             fires,
         }| {
            entries.iter().map(move |node| ListedCase {
                case: Field { name, node, ..root },
                fires,
            })
        },
    );
    listed.collect()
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
    let holding = root
        .entries()
        .iter()
        .filter(|(name, node)| is_list_of_cases(name, node));
    let found: Vec<_> = holding
        .flat_map(|(name, node)| match node.as_list() {
            Some(entries) => vec![CaseList {
                name,
                entries,
                fires: label_of_list(name),
            }],
            None => lists(name, node),
        })
        .collect();
    if found.is_empty() && has_any(root, &prompt_keys()) {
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

/// A list under a usual name, a list of plain cases under any name, or a map around labelled lists.
pub fn is_list_of_cases(name: &str, node: &Node) -> bool {
    let is_usual = CASE_LISTS.iter().any(|list| same_key(list, name));
    let Some(entries) = node.as_list() else {
        return node
            .entries()
            .iter()
            .any(|(name, list)| list.as_list().is_some() && label_of_list(name).is_some());
    };
    let is_result = matches!(name, "results" | "runs" | "history");
    label_of_list(name).is_some()
        || (is_usual && entries.first().is_none_or(|entry| entry.as_map().is_some()))
        || (!is_result && entries.iter().any(is_plainly_a_case))
}

fn has_any(node: &Node, keys: &[&str]) -> bool {
    keys.iter().any(|key| node.find(key).is_some())
}

fn is_plainly_a_case(node: &Node) -> bool {
    (has_any(node, &PLAIN_PROMPT_KEYS)
        && has_any(node, &["expectations", "assertions", "expected_behavior"]))
        || (node
            .find("should_trigger")
            .is_some_and(|flag| flag.as_list().is_none())
            && has_any(node, &prompt_keys()))
}

/// The less a file's place and name say, the more its shape must.
pub fn recognises(file: &TestFile) -> bool {
    let lists = lists("", &file.root);
    let entries = || lists.iter().flat_map(|list| list.entries);
    let has_list = |name| lists.iter().any(|list| same_key(list.name, name));
    let is_labelled = |fires| lists.iter().any(|list| list.fires == Some(fires));
    let is_output = file.root.get("eval_id").is_some()
        || entries()
            .next()
            .is_some_and(|entry| has_any(entry, &["trigger_rate", "triggered", "actual_output"]));
    if file.expected {
        return lists
            .iter()
            .any(|list| !list.name.is_empty() || list.entries.is_empty())
            || entries().any(|entry| has_any(entry, &prompt_keys()) || has_any(entry, &FLAG_KEYS));
    }
    // A table without a flag is some task's dataset.
    if dataset::is_table(file.path) {
        return !is_output && entries().take(1).any(is_plainly_a_case);
    }
    let says_what_to_expect = |entry: &Node| {
        [
            &ANSWER_KEYS[..],
            &FLAG_KEYS,
            &[SKILL_KEY, "expect", "trigger"],
        ]
        .iter()
        .any(|keys| has_any(entry, keys))
            || entry
                .entries()
                .iter()
                .any(|(key, _)| assertions::is_check_list(key))
    };
    let is_likely = paths::lies_among_tests(file.path) || has_list("evals");
    let is_likely_case =
        |entry| has_any(entry, &prompt_keys()) && (says_what_to_expect(entry) || has_list("evals"));
    !is_output
        && (entries().any(is_plainly_a_case)
            || (has_list("should_trigger") && is_labelled(false))
            || (paths::name(file.path).contains("trigger") && is_likely && is_labelled(true))
            || (is_likely && entries().any(is_likely_case)))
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
