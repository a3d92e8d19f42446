//! The checks of a case: statements for a judge, and the machine checks that some authors write.

use skilltrial_core::rule::{Command, Count, FileKind, Files, Stdout, Target, Text};
use skilltrial_core::{Category, Check, Rule};

use crate::document::same_key;
use crate::fields::{Field, Fields};
use crate::patterns::Syntax;
use crate::problems::quote;

const COMMAND_SECONDS: u64 = 300;
const CATEGORIES: [(&str, Category); 3] =
    [("process", Category::Process), ("outcome", Category::Outcome), ("compliance", Category::Compliance)];
/// `"judge": "person"` leaves a check to a person.
pub const JUDGE_KEY: &str = "judge";
pub const PERSON: &str = "person";
pub const WORDING_KEYS: [&str; 10] = [
    "text",
    "assertion",
    "expectation",
    "claim",
    "statement",
    "criterion",
    "criteria",
    "description",
    "check",
    "name",
];
const GUIDANCE_KEYS: [&str; 6] =
    ["verification", "rubric", "how_to_verify", "guidance", "criteria", "description"];
const PATTERN_KEYS: [&str; 3] = ["pattern", "regex", "content_pattern"];
const LITERAL_KEYS: [&str; 7] = ["value", "values", "substring", "contains", "content", "needle", "expected"];
const PATH_KEYS: [&str; 3] = ["path", "glob", "file"];

/// What the entries of a list of checks are.
#[derive(Clone, Copy)]
enum Meaning {
    Holds,
    Process,
    Forbidden,
    /// Text that the reply must hold, or must not.
    InReply(bool),
}

const LISTS: [(&str, Meaning); 24] = [
    ("expectations", Meaning::Holds),
    ("assertions", Meaning::Holds),
    ("checks", Meaning::Holds),
    ("criteria", Meaning::Holds),
    ("success_criteria", Meaning::Holds),
    ("rubric", Meaning::Holds),
    ("expected_behavior", Meaning::Holds),
    ("expected_behaviors", Meaning::Holds),
    ("expected_behaviour", Meaning::Holds),
    ("expected_chat_output", Meaning::Holds),
    ("expected_repo_state", Meaning::Holds),
    ("expected_outputs", Meaning::Holds),
    ("knowledge_assertions", Meaning::Holds),
    ("graded_dimensions", Meaning::Holds),
    ("expected_actions", Meaning::Process),
    ("process_assertions", Meaning::Process),
    ("must_not", Meaning::Forbidden),
    ("should_not", Meaning::Forbidden),
    ("forbidden_behavior", Meaning::Forbidden),
    ("forbidden_behaviors", Meaning::Forbidden),
    ("must_contain", Meaning::InReply(true)),
    ("should_contain", Meaning::InReply(true)),
    ("must_not_contain", Meaning::InReply(false)),
    ("should_not_contain", Meaning::InReply(false)),
];

/// What a machine check does. The flag says whether the thing is wanted or forbidden.
#[derive(Clone, Copy)]
enum Machine {
    Reply(bool),
    FileText(bool),
    Exists(FileKind, bool),
    MostFiles,
    Command,
}

const MACHINES: [(&[&str], Machine); 10] = [
    (
        &["output_contains", "contains_pattern", "response_contains", "contains", "regex", "matches"],
        Machine::Reply(true),
    ),
    (
        &["output_not_contains", "not_contains_pattern", "response_not_contains", "not_contains"],
        Machine::Reply(false),
    ),
    (&["file_contains", "file_matches"], Machine::FileText(true)),
    (&["file_not_contains"], Machine::FileText(false)),
    (&["file_exists", "file_matches_glob"], Machine::Exists(FileKind::Any, true)),
    (&["file_not_exists"], Machine::Exists(FileKind::Any, false)),
    (&["dir_exists"], Machine::Exists(FileKind::Folder, true)),
    (&["dir_not_exists"], Machine::Exists(FileKind::Folder, false)),
    (&["max_file_count"], Machine::MostFiles),
    (&["command_succeeds"], Machine::Command),
];

pub fn is_check_list(key: &str) -> bool {
    LISTS.iter().any(|(list, _)| same_key(list, key))
}

/// Whether the entries of this list are simply things that must be true.
pub fn holds_statements(key: &str) -> bool {
    LISTS.iter().any(|(list, meaning)| same_key(list, key) && matches!(meaning, Meaning::Holds))
}

pub fn read(case: &Fields) -> Vec<Check> {
    let lists = LISTS.iter().filter_map(|(key, meaning)| Some((case.get(key)?, *meaning)));
    lists.flat_map(|(list, meaning)| checks(list, meaning)).collect()
}

pub fn read_list(list: Field) -> Vec<Check> {
    checks(list, Meaning::Holds)
}

fn checks(list: Field, meaning: Meaning) -> Vec<Check> {
    if list.node.is_blank() {
        return Vec::new();
    }
    let is_one_check = ["type"].iter().chain(&WORDING_KEYS).any(|key| list.node.find(key).is_some());
    if list.node.as_map().is_none() || is_one_check {
        return list.items().filter_map(|item| check(item, meaning)).collect();
    }
    // Checks by name or by group. A group may be called `process`, or `must_not`.
    let of_group = |group: Field| {
        let own = LISTS.iter().find(|(key, _)| same_key(key, group.name)).map_or(meaning, |(_, own)| *own);
        if group.node.as_list().is_some()
            && group.name.to_lowercase().contains("not")
            && !is_check_list(group.name)
        {
            report_unread(group, None);
            return Vec::new();
        }
        let checks = checks(group, own).into_iter();
        checks.map(|check| Check { category: check.category.or(category(group.name)), ..check }).collect()
    };
    list.entries().flat_map(of_group).collect()
}

fn category(name: &str) -> Option<Category> {
    CATEGORIES.iter().find(|(known, _)| same_key(known, name)).map(|(_, category)| *category)
}

fn check(item: Field, meaning: Meaning) -> Option<Check> {
    if item.node.as_map().is_none() {
        if item.node.to_json().as_str().is_none() && !matches!(meaning, Meaning::InReply(_)) {
            return item.expected("a statement in words");
        }
        return Some(worded(item.nonblank()?, None, meaning, item));
    }
    let fields = item.fields()?;
    let kind = fields.any(&["type", "kind"]).and_then(|kind| kind.node.as_str());
    let machine =
        MACHINES.iter().find(|(names, _)| names.iter().any(|name| kind.is_some_and(|k| same_key(name, k))));
    let has_operand =
        PATTERN_KEYS.iter().chain(&LITERAL_KEYS).chain(&PATH_KEYS).chain(&["command", "script"]);
    let has_operand = has_operand.into_iter().any(|key| item.node.find(key).is_some());
    let wording = fields.any(&WORDING_KEYS).and_then(Field::nonblank);
    let mut check = match (machine, wording) {
        // `{"type": "contains", "text": "Explains the cause"}` is a statement with a label.
        (Some((_, machine)), _) if has_operand || wording.is_none() => {
            let rule = machine_rule(*machine, &fields)?;
            let description = wording.map_or_else(|| item.node.to_json().to_string(), str::to_owned);
            Check::new(description, rule, item.source().clone())
        }
        (_, Some(text)) => {
            if has_operand {
                let what =
                    kind.map_or("this kind of check".to_owned(), |kind| format!("the type {}", quote(kind)));
                let message = format!("{what} is not known, so a judge decides it from its wording");
                item.warn(
                    "unread-check",
                    message,
                    "To check it by machine, use a type from docs/formats.md.",
                );
            }
            let other =
                |key: &&'static str| fields.get(key).filter(|field| field.node.as_str() != Some(text));
            let guidance = GUIDANCE_KEYS.iter().find_map(other).and_then(super::answer_text);
            worded(
                text,
                guidance.or_else(|| has_operand.then(|| item.node.to_json().to_string())),
                meaning,
                item,
            )
        }
        (_, None) => {
            let name = kind.map_or("a check with no wording".to_owned(), |kind| {
                format!("the check type {}", quote(kind))
            });
            item.error(
                "unknown-criterion",
                format!("{name} is not understood"),
                "Say under `text` what must hold.",
            );
            Check::new(name.clone(), Rule::Unsupported { name }, item.source().clone())
        }
    };
    if fields.get(JUDGE_KEY).and_then(|judge| judge.node.as_str()) == Some(PERSON) {
        check.rule = Rule::ByPerson { text: check.description.clone() };
    }
    let stated = fields.get("category").and_then(|field| field.node.as_str());
    check.category = stated.into_iter().chain(kind).find_map(category).or(check.category);
    check.weight = fields.read("weight", Field::weight).unwrap_or(check.weight);
    Some(check)
}

fn worded(text: &str, guidance: Option<String>, meaning: Meaning, item: Field) -> Check {
    let description = match meaning {
        Meaning::Holds | Meaning::Process => text.to_owned(),
        Meaning::Forbidden => format!("The agent must not: {text}"),
        Meaning::InReply(true) => format!("The reply contains: {text}"),
        Meaning::InReply(false) => format!("The reply does not contain: {text}"),
    };
    let rule = match meaning {
        Meaning::InReply(wanted) => literal_text(Target::Reply, vec![text.to_owned()], wanted),
        _ => Rule::Statement { text: description.clone(), guidance },
    };
    let category = matches!(meaning, Meaning::Process).then_some(Category::Process);
    Check { category, ..Check::new(description, rule, item.source().clone()) }
}

fn machine_rule(machine: Machine, fields: &Fields) -> Option<Rule> {
    let path = || fields.any(&PATH_KEYS).or_else(|| fields.missing("path"))?.checked_path();
    let files = |path, kind, count| Rule::Files(Box::new(Files { path, kind, count }));
    match machine {
        Machine::Reply(wanted) if fields.any(&PATH_KEYS).is_none() => {
            text_rule(Target::Reply, wanted, fields)
        }
        Machine::Reply(wanted) | Machine::FileText(wanted) => {
            text_rule(Target::AnyFile(path()?), wanted, fields)
        }
        Machine::Exists(_, true) if fields.get("content_pattern").is_some() => {
            text_rule(Target::AnyFile(path()?), true, fields)
        }
        Machine::Exists(kind, wanted) => {
            let path = fields
                .any(&["pattern", "value"])
                .filter(|_| fields.any(&PATH_KEYS).is_none())
                .map_or_else(path, Field::checked_path);
            Some(files(path?, kind, if wanted { Count::SOME } else { Count::NONE }))
        }
        Machine::MostFiles => {
            let (path, max) = (path()?, fields.need("max", |max| max.whole(0))?);
            let glob = if path.contains('*') { path } else { format!("{path}/**/*").replace("./**", "**") };
            Some(files(glob, FileKind::Any, Count { min: 0, max: Some(max) }))
        }
        Machine::Command => Some(Rule::Command(Box::new(Command {
            command: fields.need("command", Field::nonblank)?.to_owned(),
            timeout_seconds: fields.read("timeout", Field::seconds).unwrap_or(COMMAND_SECONDS),
            exit_code: 0,
            stdout: Stdout::Any,
        }))),
    }
}

fn text_rule(target: Target, wanted: bool, fields: &Fields) -> Option<Rule> {
    let ignore_case = fields.flag("ignore_case", false)
        || fields.flag("case_insensitive", false)
        || !fields.flag("case_sensitive", true);
    let syntax = Syntax::python().ignoring_case(ignore_case);
    let kind = fields.any(&["type", "kind"]).and_then(|kind| kind.node.as_str()).unwrap_or_default();
    let is_regex_type = ["regex", "matches", "pattern"].iter().any(|word| kind.contains(word));
    let patterns: Option<Vec<_>> = match (fields.any(&PATTERN_KEYS), fields.any(&LITERAL_KEYS)) {
        (Some(patterns), _) => patterns.items().map(|pattern| pattern.pattern(syntax)).collect(),
        (None, Some(patterns)) if is_regex_type => {
            patterns.items().map(|pattern| pattern.pattern(syntax)).collect()
        }
        (None, Some(texts)) if ignore_case => {
            let compile = |text: &String| texts.reader.patterns.compile(&fancy_regex::escape(text), syntax);
            texts.texts().iter().map(|text| texts.compiled(compile(text), syntax)).collect()
        }
        (None, Some(texts)) => return Some(literal_text(target, texts.texts(), wanted)),
        (None, None) => fields.missing("pattern"),
    };
    let count = if wanted { Count::SOME } else { Count::NONE };
    let patterns = patterns?.into_iter().map(|pattern| (pattern, count)).collect();
    Some(Rule::Text(Box::new(Text { target, includes: Vec::new(), excludes: Vec::new(), patterns })))
}

fn literal_text(target: Target, texts: Vec<String>, wanted: bool) -> Rule {
    let (includes, excludes) = if wanted { (texts, Vec::new()) } else { (Vec::new(), texts) };
    Rule::Text(Box::new(Text { target, includes, excludes, patterns: Vec::new() }))
}

/// Reports an unknown key if it looks like a check, or like a slip for the key `meant`.
pub fn report_if_check(entry: Field, meant: Option<&str>) {
    const SIGNS: [&str; 14] = [
        "assert", "expect", "check", "criteri", "rubric", "must", "should", "forbid", "grade", "verif",
        "valid", "require", "contain", "negative",
    ];
    let name = entry.name.to_lowercase();
    let meant = meant.filter(|key| key.len() > 4);
    let is_remark = name.starts_with('_') || entry.node.is_blank();
    if !is_remark && (meant.is_some() || SIGNS.iter().any(|sign| name.contains(sign))) {
        report_unread(entry, meant);
    }
}

fn report_unread(entry: Field, meant: Option<&str>) {
    let remedy = meant.map_or_else(
        || "Move it into a case's `expectations`, or start its name with `_` if it is a remark.".to_owned(),
        |key| format!("Did you mean `{key}`?"),
    );
    entry.warn(
        "unread-check",
        format!("{} is not understood, so nothing checks it", quote(entry.name)),
        remedy,
    );
}
