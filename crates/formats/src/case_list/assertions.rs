//! The lists of checks in a case, and the statements in them that a judge decides.

use skilltrial_core::rule::Target;
use skilltrial_core::{Category, Check, Code, Rule};

use super::machine_checks;
use super::machine_checks::{MachineCheck, literal_text};
use crate::checks::CATEGORIES;
use crate::document::same_key;
use crate::fields::{Field, Fields};
use crate::problems::quote;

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
/// Beside a machine check, these change nothing about what it decides.
const REMARK_KEYS: [&str; 14] = [
    "id",
    "label",
    "title",
    "message",
    "note",
    "notes",
    "comment",
    "reason",
    "rationale",
    "severity",
    "tags",
    "category",
    "weight",
    JUDGE_KEY,
];
const GUIDANCE_KEYS: [&str; 6] = [
    "verification",
    "rubric",
    "how_to_verify",
    "guidance",
    "criteria",
    "description",
];

/// What the entries of a list of checks are.
#[derive(Clone, Copy)]
enum ListMeaning {
    Holds,
    Process,
    Forbidden,
    /// What the work must not be or contain.
    Absent,
    /// Text that the reply must hold, or must not.
    InReply(bool),
}

const LISTS: [(&str, ListMeaning); 24] = [
    ("expectations", ListMeaning::Holds),
    ("assertions", ListMeaning::Holds),
    ("checks", ListMeaning::Holds),
    ("criteria", ListMeaning::Holds),
    ("success_criteria", ListMeaning::Holds),
    ("rubric", ListMeaning::Holds),
    ("expected_behavior", ListMeaning::Holds),
    ("expected_behaviors", ListMeaning::Holds),
    ("expected_behaviour", ListMeaning::Holds),
    ("expected_chat_output", ListMeaning::Holds),
    ("expected_repo_state", ListMeaning::Holds),
    ("expected_outputs", ListMeaning::Holds),
    ("knowledge_assertions", ListMeaning::Holds),
    ("graded_dimensions", ListMeaning::Holds),
    ("expected_actions", ListMeaning::Process),
    ("process_assertions", ListMeaning::Process),
    ("must_not", ListMeaning::Forbidden),
    ("should_not", ListMeaning::Forbidden),
    ("forbidden_behavior", ListMeaning::Forbidden),
    ("forbidden_behaviors", ListMeaning::Forbidden),
    ("must_contain", ListMeaning::InReply(true)),
    ("should_contain", ListMeaning::InReply(true)),
    ("must_not_contain", ListMeaning::InReply(false)),
    ("should_not_contain", ListMeaning::InReply(false)),
];

pub fn is_check_list(key: &str) -> bool {
    LISTS.iter().any(|(list, _)| same_key(list, key))
}

/// Whether the entries of this list are simply things that must be true.
pub fn holds_statements(key: &str) -> bool {
    LISTS
        .iter()
        .any(|(list, meaning)| same_key(list, key) && matches!(meaning, ListMeaning::Holds))
}

pub fn read(case: &Fields) -> Vec<Check> {
    let lists = LISTS
        .iter()
        .filter_map(|(key, meaning)| Some((case.get(key)?, *meaning)));
    lists
        .flat_map(|(list, meaning)| checks(list, meaning))
        .collect()
}

pub fn read_list(list: Field) -> Vec<Check> {
    checks(list, ListMeaning::Holds)
}

fn checks(list: Field, meaning: ListMeaning) -> Vec<Check> {
    if list.node.is_blank() {
        return Vec::new();
    }
    let is_one_check = ["type"]
        .iter()
        .chain(&WORDING_KEYS)
        .any(|key| list.node.find(key).is_some());
    if list.node.as_map().is_none() || is_one_check {
        return list
            .items()
            .filter_map(|item| check(item, meaning))
            .collect();
    }
    // Checks by name or by group. A group may be called `process`, or `must_not`.
    let of_group = |group: Field| {
        let own = LISTS
            .iter()
            .find(|(key, _)| same_key(key, group.name))
            .map_or(meaning, |(_, own)| *own);
        if group.node.as_list().is_some()
            && group.name.to_lowercase().contains("not")
            && !is_check_list(group.name)
        {
            report_unread(group, None);
            return Vec::new();
        }
        let checks = checks(group, own).into_iter();
        checks
            .map(|check| Check {
                category: check.category.or(category(group.name)),
                ..check
            })
            .collect()
    };
    list.entries().flat_map(of_group).collect()
}

fn category(name: &str) -> Option<Category> {
    CATEGORIES
        .iter()
        .find(|(known, _)| same_key(known, name))
        .map(|(_, category)| *category)
}

fn check(item: Field, meaning: ListMeaning) -> Option<Check> {
    if item.node.as_map().is_none() {
        if item.node.to_json().as_str().is_none() && !matches!(meaning, ListMeaning::InReply(_)) {
            return item.expected("a statement in words");
        }
        return Some(worded(item.nonblank()?, None, meaning, item));
    }
    let fields = item.fields()?;
    let kind = fields
        .any(&["type", "kind"])
        .and_then(|kind| kind.node.as_str());
    let negation = fields
        .any(&["negate", "not", "invert"])
        .filter(|flag| flag.flag() == Some(true));
    let machine = match (kind.and_then(MachineCheck::named), negation) {
        (Some(machine), Some(flag)) => Some(
            machine
                .negated()
                .or_else(|| flag.expected("left out of this type"))?,
        ),
        (machine, _) => machine,
    };
    let has_operand = machine_checks::has_operand(item);
    let wording = fields.any(&WORDING_KEYS).and_then(Field::nonblank);
    let mut check = match (machine, wording) {
        // `{"type": "contains", "text": "Explains the cause"}` is a statement with a label.
        (Some(machine), _) if has_operand || wording.is_none() => {
            let rule = machine_checks::rule(machine, &fields)?;
            fields.allow(&WORDING_KEYS);
            fields.allow(&REMARK_KEYS);
            let unread = fields
                .others()
                .into_iter()
                .filter(|other| !other.name.starts_with('_'));
            unread.for_each(|other| report_unread(other, fields.meant(other.name)));
            let description =
                wording.map_or_else(|| item.node.to_json().to_string(), str::to_owned);
            Check::new(description, rule, item.source().clone())
        }
        (_, Some(text)) => {
            if has_operand {
                let what = kind.map_or("this kind of check".to_owned(), |kind| {
                    format!("the type {}", quote(kind))
                });
                let message =
                    format!("{what} is not known, so a judge decides it from its wording");
                item.warn(
                    Code::UnreadCheck,
                    message,
                    "To check it by machine, use a type from docs/formats.md.",
                );
            }
            let is_forbidden =
                negation.is_some() || (kind.is_some_and(is_negative) && !is_negative(text));
            let meaning = if is_forbidden {
                ListMeaning::Absent
            } else {
                meaning
            };
            let other = |key: &&'static str| {
                fields
                    .get(key)
                    .filter(|field| field.node.as_str() != Some(text))
            };
            let guidance = GUIDANCE_KEYS.iter().find_map(other).and_then(answer_text);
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
                Code::UnknownCriterion,
                format!("{name} is not understood"),
                "Say under `text` what must hold.",
            );
            Check::new(
                name.clone(),
                Rule::Unsupported { name },
                item.source().clone(),
            )
        }
    };
    if fields.get(JUDGE_KEY).and_then(|judge| judge.node.as_str()) == Some(PERSON) {
        check.rule = Rule::ByPerson {
            text: check.description.clone(),
        };
    }
    let stated = fields.get("category").and_then(|field| field.node.as_str());
    check.category = stated
        .into_iter()
        .chain(kind)
        .find_map(category)
        .or(check.category);
    check.weight = fields.read("weight", Field::weight).unwrap_or(check.weight);
    Some(check)
}

/// Whether a type such as `must_not`, or a statement, already says that something must not be.
fn is_negative(text: &str) -> bool {
    const WORDS: [&str; 12] = [
        "not",
        "no",
        "never",
        "nothing",
        "t",
        "without",
        "avoid",
        "avoids",
        "forbidden",
        "absent",
        "absence",
        "excludes",
    ];
    text.split(|letter: char| !letter.is_alphabetic())
        .any(|word| WORDS.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

fn worded(text: &str, guidance: Option<String>, meaning: ListMeaning, item: Field) -> Check {
    let description = match meaning {
        ListMeaning::Holds | ListMeaning::Process => text.to_owned(),
        ListMeaning::Forbidden => format!("The agent must not: {text}"),
        ListMeaning::Absent => format!("The work does not do or contain this: {text}"),
        ListMeaning::InReply(true) => format!("The reply contains: {text}"),
        ListMeaning::InReply(false) => format!("The reply does not contain: {text}"),
    };
    let rule = match meaning {
        ListMeaning::InReply(wanted) => literal_text(Target::Reply, vec![text.to_owned()], wanted),
        _ => Rule::Statement {
            text: description.clone(),
            guidance,
        },
    };
    let category = matches!(meaning, ListMeaning::Process).then_some(Category::Process);
    Check {
        category,
        ..Check::new(description, rule, item.source().clone())
    }
}

/// Reports an unknown key if it looks like a check, or like a slip for the key `meant`.
pub fn report_if_check(entry: Field, meant: Option<&str>) {
    const SIGNS: [&str; 14] = [
        "assert", "expect", "check", "criteri", "rubric", "must", "should", "forbid", "grade",
        "verif", "valid", "require", "contain", "negative",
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
        || {
            "Move it into a case's `expectations`, or start its name with `_` if it is a remark."
                .to_owned()
        },
        |key| format!("Did you mean `{key}`?"),
    );
    entry.warn(
        Code::UnreadCheck,
        format!(
            "{} is not understood, so nothing checks it",
            quote(entry.name)
        ),
        remedy,
    );
}

/// Structured answers are shown to the judge as JSON.
pub fn answer_text(field: Field) -> Option<String> {
    let text = field
        .node
        .as_str()
        .map_or_else(|| field.node.to_json().to_string(), str::to_owned);
    (!field.node.is_blank()).then_some(text)
}
