//! Reads the lists of checks in a case. An entry is a statement in words, or a machine check.

use skilltrial_core::rule::Target;
use skilltrial_core::{Category, Check, Code, Rule};

use super::machine_checks;
use super::machine_checks::{MachineCheck, Presence, literal_text};
use super::unread::report_unread;
use crate::checks::CATEGORIES;
use crate::document::{Node, same_key};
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
/// Keys that may stand beside a machine check without changing what it decides.
const REMARK_KEYS: [&str; 15] = [
    "id",
    "origin",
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
    /// Statements that must be true.
    Holds,
    /// Statements about how the agent must work.
    Process,
    /// Things that the agent must not do.
    Forbidden,
    /// What the work must not be or contain.
    Absent,
    /// Text that the reply must hold, or must not.
    InReply(Presence),
}

const LISTS: [(&str, ListMeaning); 30] = [
    ("expectations", ListMeaning::Holds),
    ("assertions", ListMeaning::Holds),
    ("checks", ListMeaning::Holds),
    ("criteria", ListMeaning::Holds),
    ("success_criteria", ListMeaning::Holds),
    ("pass_criteria", ListMeaning::Holds),
    ("acceptance_criteria", ListMeaning::Holds),
    ("evaluation_criteria", ListMeaning::Holds),
    ("grading_criteria", ListMeaning::Holds),
    ("judge_criteria", ListMeaning::Holds),
    ("rubric", ListMeaning::Holds),
    ("expected_behavior", ListMeaning::Holds),
    ("expected_behaviors", ListMeaning::Holds),
    ("expected_behaviour", ListMeaning::Holds),
    ("expected_behaviours", ListMeaning::Holds),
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
    ("must_contain", ListMeaning::InReply(Presence::Required)),
    ("should_contain", ListMeaning::InReply(Presence::Required)),
    (
        "must_not_contain",
        ListMeaning::InReply(Presence::Forbidden),
    ),
    (
        "should_not_contain",
        ListMeaning::InReply(Presence::Forbidden),
    ),
];

fn meaning_of(key: &str) -> Option<ListMeaning> {
    let (_, meaning) = LISTS.iter().find(|(list, _)| same_key(list, key))?;
    Some(*meaning)
}

pub fn is_check_list(key: &str) -> bool {
    meaning_of(key).is_some()
}

/// Whether the entries of this list are simply things that must be true.
pub fn holds_statements(key: &str) -> bool {
    matches!(meaning_of(key), Some(ListMeaning::Holds))
}

pub fn read(case: &Fields) -> Vec<Check> {
    let mut checks = Vec::new();
    for (key, meaning) in LISTS {
        if let Some(list) = case.get(key) {
            checks.extend(read_checks(list, meaning));
        }
    }
    if has_list_for_judge(case.field.node) {
        checks.extend(case.get(JUDGE_KEY).map(read_list).unwrap_or_default());
    }
    checks
}

/// A case's `judge` holds checks only if it is a list. Otherwise it chooses or sets up the judge.
pub fn has_list_for_judge(case: &Node) -> bool {
    case.find(JUDGE_KEY)
        .is_some_and(|it| it.as_list().is_some())
}

pub fn read_list(list: Field) -> Vec<Check> {
    read_checks(list, ListMeaning::Holds)
}

fn read_checks(list: Field, meaning: ListMeaning) -> Vec<Check> {
    if list.node.is_blank() {
        return Vec::new();
    }
    let is_one_check = list.node.has_any(&["type"]) || list.node.has_any(&WORDING_KEYS);
    if list.node.as_map().is_none() || is_one_check {
        return list
            .items()
            .filter_map(|item| read_check(item, meaning))
            .collect();
    }
    list.entries()
        .flat_map(|group| read_group(group, meaning))
        .collect()
}

/// Reads a named check or group. A name such as `process` or `must_not` says what it means.
fn read_group(group: Field, outer_meaning: ListMeaning) -> Vec<Check> {
    let own_meaning = meaning_of(group.name);
    let looks_negated = group.node.as_list().is_some() && group.name.to_lowercase().contains("not");
    if looks_negated && own_meaning.is_none() {
        report_unread(group, None);
        return Vec::new();
    }
    let mut checks = read_checks(group, own_meaning.unwrap_or(outer_meaning));
    for check in &mut checks {
        check.category = check.category.or(category(group.name));
    }
    checks
}

fn category(name: &str) -> Option<Category> {
    CATEGORIES
        .iter()
        .find(|(known, _)| same_key(known, name))
        .map(|(_, category)| *category)
}

fn read_check(item: Field, meaning: ListMeaning) -> Option<Check> {
    if item.node.as_map().is_none() {
        let is_text = item.node.to_json().is_string();
        if !is_text && !matches!(meaning, ListMeaning::InReply(_)) {
            return item.expected("a statement in words");
        }
        return Some(worded_check(item.nonblank()?, None, meaning, item));
    }
    let fields = item.fields()?;
    let kind = machine_checks::written_type(&fields);
    let mut check = match inner_machine_check(&fields) {
        Some(inner) => read_inner(inner, &fields, meaning)?,
        None => read_by_type(&fields, kind, meaning)?,
    };

    if fields.get(JUDGE_KEY).and_then(|judge| judge.node.as_str()) == Some(PERSON) {
        check.rule = Rule::ByPerson {
            text: check.description.clone(),
        };
    }
    let stated = fields.get("category").and_then(|field| field.node.as_str());
    if let Some(category) = stated.and_then(category).or(kind.and_then(category)) {
        check.category = Some(category);
    }
    if let Some(weight) = fields.read("weight", Field::weight) {
        check.weight = weight;
    }
    Some(check)
}

/// The machine check in `{"text": …, "check": {"type": "regex", …}}`.
fn inner_machine_check<'a>(fields: &Fields<'a>) -> Option<Field<'a>> {
    let is_machine_check = |inner: &Field| {
        let kind = inner.node.find("type").and_then(Node::as_str);
        kind.and_then(MachineCheck::named).is_some()
    };
    let mut candidates = ["check", "rule"]
        .into_iter()
        .filter_map(|key| fields.get(key));
    candidates.find(is_machine_check)
}

fn read_inner(inner: Field, outer: &Fields, meaning: ListMeaning) -> Option<Check> {
    let mut check = read_check(inner, meaning)?;
    if let Some(expected) = outer.get("expected")
        && expected.flag() == Some(false)
    {
        return expected.expected("true; to forbid something, use a type such as `not_regex`");
    }
    let mut wordings = WORDING_KEYS.iter().filter_map(|key| outer.get(key));
    if let Some(wording) = wordings.find_map(|it| it.node.as_nonblank_str()) {
        wording.clone_into(&mut check.description);
    }
    Some(check)
}

/// Reads a map as a machine check if its type and keys allow that, and else by its wording.
fn read_by_type(fields: &Fields, kind: Option<&str>, meaning: ListMeaning) -> Option<Check> {
    let item = fields.field;
    let negation = fields
        .any(&["negate", "not", "invert"])
        .filter(|flag| flag.flag() == Some(true));
    let mut machine = kind.and_then(MachineCheck::named);
    if let (Some(plain), Some(flag)) = (machine, negation) {
        let Some(negated) = plain.negated() else {
            return flag.expected("left out of this type");
        };
        machine = Some(negated);
    }
    let wording = fields.any(&WORDING_KEYS).and_then(Field::nonblank);

    // `{"type": "contains", "text": "Explains the cause"}` is a statement with a label.
    if let Some(machine) = machine
        && (machine_checks::has_operand(item) || wording.is_none())
    {
        return machine_check(machine, wording, fields);
    }
    let Some(text) = wording else {
        return Some(unsupported_check(kind, item));
    };
    let is_forbidden = negation.is_some() || (kind.is_some_and(is_negative) && !is_negative(text));
    let meaning = if is_forbidden {
        ListMeaning::Absent
    } else {
        meaning
    };
    let mut guidance = read_guidance(fields, text);
    if machine_checks::has_operand(item) {
        report_unknown_type(kind, item);
        guidance.get_or_insert_with(|| item.node.to_json().to_string());
    }
    Some(worded_check(text, guidance, meaning, item))
}

fn machine_check(machine: MachineCheck, wording: Option<&str>, fields: &Fields) -> Option<Check> {
    let rule = machine_checks::rule(machine, fields)?;
    fields.allow(&WORDING_KEYS);
    fields.allow(&REMARK_KEYS);
    for other in fields.others() {
        if !other.name.starts_with('_') {
            report_unread(other, fields.meant(other.name));
        }
    }
    let description = match wording {
        Some(text) => text.to_owned(),
        None => fields.field.node.to_json().to_string(),
    };
    Some(Check::new(description, rule, fields.field.source().clone()))
}

/// The guidance for the judge, from a key other than the one that gave the statement.
fn read_guidance(fields: &Fields, statement: &str) -> Option<String> {
    let mut given = GUIDANCE_KEYS.iter().filter_map(|key| fields.get(key));
    answer_text(given.find(|field| field.node.as_str() != Some(statement))?)
}

fn report_unknown_type(kind: Option<&str>, item: Field) {
    let what = match kind {
        Some(kind) => format!("the type {}", quote(kind)),
        None => "this kind of check".to_owned(),
    };
    item.warn(
        Code::UnreadCheck,
        format!("{what} is not known, so a judge decides it from its wording"),
        "To check it by machine, use a type from docs/formats.md.",
    );
}

fn unsupported_check(kind: Option<&str>, item: Field) -> Check {
    let name = match kind {
        Some(kind) => format!("the check type {}", quote(kind)),
        None => "a check with no wording".to_owned(),
    };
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

/// Whether a type such as `must_not`, or a statement, already says that something must not be.
fn is_negative(text: &str) -> bool {
    // The lone `t` is the end of `don't` and its kin.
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

fn worded_check(text: &str, guidance: Option<String>, meaning: ListMeaning, item: Field) -> Check {
    let description = match meaning {
        ListMeaning::Holds | ListMeaning::Process => text.to_owned(),
        ListMeaning::Forbidden => format!("The agent must not: {text}"),
        ListMeaning::Absent => format!("The work does not do or contain this: {text}"),
        ListMeaning::InReply(Presence::Required) => format!("The reply contains: {text}"),
        ListMeaning::InReply(Presence::Forbidden) => format!("The reply does not contain: {text}"),
    };
    let rule = match meaning {
        ListMeaning::InReply(presence) => {
            literal_text(Target::Reply, vec![text.to_owned()], presence)
        }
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

/// The value as a judge is shown it, which is JSON for a list or a map. `None` if it is blank.
pub fn answer_text(field: Field) -> Option<String> {
    if field.node.is_blank() {
        return None;
    }
    match field.node.as_str() {
        Some(text) => Some(text.to_owned()),
        None => Some(field.node.to_json().to_string()),
    }
}
