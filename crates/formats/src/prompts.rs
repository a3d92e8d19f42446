//! Tells whether a document that was not read as tests holds prompts all the same.

use std::sync::LazyLock;

use fancy_regex::Regex;

use crate::document::Node;

/// Words in the name of a key that holds a prompt.
const PROMPT_WORDS: [&str; 6] = [
    "prompt",
    "query",
    "question",
    "utterance",
    "request",
    "instruction",
];
/// Keys that hold a prompt only under this very name.
const PROMPT_KEYS: [&str; 8] = [
    "given",
    "scenario",
    "task",
    "input",
    "user",
    "user_input",
    "user_message",
    "user_says",
];
/// Words in the name of a list whose entries are prompts, besides those above.
const LIST_WORDS: [&str; 9] = [
    "queries",
    "trigger",
    "activat",
    "positive",
    "negative",
    "paraphrase",
    "phrasing",
    "variant",
    "miss",
];
/// What lies under a key with one of these words is not said by the user.
const NOT_PROMPTS: [&str; 8] = [
    "pattern", "keyword", "system", "judge", "grader", "rubric", "assert", "expect",
];

/// A heading, a label, a tag or a column that announces a prompt or a list of them.
static IN_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?im)(^[\s>#*_<\d.-]*|\|[\s*]*)((test|user|example|sample) )?",
        r"(prompt|query|queries|request|input|task|user)s?[ \t*_\d]*([:>|]|\r?$)",
        r"|^[\s#*_]*should[ _-]?(not[ _-]?)?(trigger|activate|fire)",
        r"|\bExpected( \w+)?\**:",
    ))
});

/// A sentence that is assigned to a prompt or given to an agent, or a list of texts that should or should not trigger.
static IN_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?i)\b(user_?)?(prompt|query)["']?\s*[:=]\s*["'`]+\w[^\s"'`{$]*( [^\s"'`{$]+){3}"#,
        r#"|should_?(not_?)?trigger\w*["']?(: [\w\[\]]+)?\s*[:=]\s*[\[(]\s*["'`]"#,
        r#"|(claude|codex|gemini|copilot|opencode)( -p| --print| exec| run)? +["']\w+( [^\s"']+){3}"#,
    ))
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The prompts under a key called `name`, at any depth.
pub fn under<'a>(name: &str, node: &'a Node) -> Vec<&'a str> {
    let name = name.to_lowercase();
    let has_word = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if has_word(&NOT_PROMPTS) {
        return Vec::new();
    }
    let names_prompt = has_word(&PROMPT_WORDS) || PROMPT_KEYS.contains(&name.as_str());
    let sentence = |node: &'a Node| node.as_str().filter(|text| is_sentence(text));
    let mut prompts = Vec::new();
    if names_prompt {
        prompts.extend(sentence(node));
    }
    for item in node.items() {
        if names_prompt || has_word(&LIST_WORDS) {
            prompts.extend(sentence(item));
        }
        prompts.extend(under("", item));
    }
    for (key, value) in node.entries() {
        prompts.extend(under(key, value));
    }
    prompts
}

/// Whether it has a list of entries with assertions, whose prompts may be put together elsewhere.
pub fn has_assertions(root: &Node) -> bool {
    let lists = root.entries().iter().map(|(_, list)| list).chain([root]);
    lists
        .flat_map(Node::items)
        .any(|entry| entry.has_any(&["assert", "assertions"]))
}

pub fn are_in_prose(text: &str) -> bool {
    IN_PROSE.is_match(text).unwrap_or(false)
}

pub fn are_in_code(text: &str) -> bool {
    IN_CODE.is_match(text).unwrap_or(false)
}

/// Whether the name of a file or folder says that it holds prompts.
pub fn are_named_by(name: &str) -> bool {
    let name = name.to_lowercase();
    let has_word = |words: &[&str]| words.iter().any(|word| name.contains(word));
    (has_word(&["prompt", "query", "queries", "trigger", "scenario"]) || name == "task")
        && !has_word(&NOT_PROMPTS)
}

/// Some scripts put no spaces between their words.
fn is_sentence(text: &str) -> bool {
    text.split_whitespace().nth(2).is_some()
        || text.chars().filter(|it| !it.is_ascii()).nth(5).is_some()
}
