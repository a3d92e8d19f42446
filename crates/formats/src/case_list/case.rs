//! One entry of a list of cases.

use std::collections::HashMap;
use std::sync::Arc;

use skilltrial_core::{Case, Check, Rule, Source, User};

use super::assertions::answer_text;
use super::labels::TriggerLabel;
use super::shape::{ANSWER_KEYS, CaseEntry, ID_KEYS, prompt_keys};
use super::{assertions, inputs, labels, unread};
use crate::fields::{Field, Fields};
use crate::ids::duplicate_id;
use crate::reader::Reader;
use crate::user;

/// Keys with which other runners set up a trial. They have no effect here.
const SETUP_KEYS: [&str; 12] = [
    "setup",
    "setup_script",
    "setup_commands",
    "setup_notes",
    "teardown",
    "turns",
    "messages",
    "conversation",
    "system_prompt",
    "context",
    "env",
    "model",
];

/// A case before it is known which skill its label is about.
pub struct PendingCase<'a> {
    /// The id that the author gave it.
    id: Option<&'a str>,
    /// The key of the list that holds it.
    list: &'a str,
    pub label: Option<TriggerLabel<'a>>,
    pub case: Case,
}

pub fn read<'a>(
    listed: &CaseEntry<'a>,
    finder: &inputs::InputFinder,
    mut shared_user: Option<&Arc<User>>,
) -> Option<PendingCase<'a>> {
    let source = listed.case.source();
    let mut pending = PendingCase {
        id: None,
        list: listed.case.name,
        label: listed.fires.map(TriggerLabel::Fires),
        case: Case {
            id: String::new(),
            prompt: String::new(),
            expected_output: None,
            workspace: finder.empty_workspace(),
            checks: Vec::new(),
            user: None,
            stratum: String::new(),
            source: source.clone(),
        },
    };
    if pending.label.is_some() && listed.case.node.as_map().is_none() {
        pending.case.prompt = listed.case.nonblank()?.to_owned();
        return Some(pending);
    }
    let fields = Field {
        name: "case",
        ..listed.case
    }
    .fields()?;
    let prompt = fields
        .any(&prompt_keys())
        .or_else(|| fields.missing("prompt"))
        .and_then(Field::nonblank);
    pending.id = fields
        .any(&ID_KEYS)
        .and_then(Field::str)
        .map(str::trim)
        .filter(|id| !id.is_empty());
    pending.case.checks = assertions::read(&fields);
    let mut answer = fields.any(&ANSWER_KEYS).and_then(answer_text);
    let has_work = answer.is_some() || !pending.case.checks.is_empty();
    let own_label = labels::read(&fields, has_work);
    if answer.is_none() && own_label.is_none() {
        answer = fields.read("expected", answer_text);
    }
    // Beside a label, an outcome of one word, such as `route`, only repeats it.
    let outcome = fields
        .get("expected_outcome")
        .and_then(|it| it.node.as_str());
    let repeats_label = own_label.is_some() && outcome.is_some_and(|it| !it.trim().contains(' '));
    pending.label = pending.label.or(own_label);
    // Beside a "must not fire" label, an expected output only says why.
    let is_remark = listed.fires.is_some()
        || repeats_label
        || pending
            .label
            .as_ref()
            .is_some_and(TriggerLabel::is_negative);
    if let Some(text) = &answer
        && pending.case.checks.is_empty()
        && !is_remark
    {
        pending
            .case
            .checks
            .push(expected_output_check(text, source));
    }
    pending.case.expected_output = answer;
    pending.case.workspace = finder.workspace(&fields, prompt.unwrap_or_default());
    if !has_work {
        // A case that only checks triggering needs nobody to answer the agent.
        shared_user = None;
    }
    pending.case.user = user::of_case(&fields, shared_user);
    report_unread(&fields);
    pending.case.prompt = prompt?.to_owned();
    Some(pending)
}

fn report_unread(fields: &Fields) {
    for entry in fields
        .others()
        .into_iter()
        .filter(|entry| !entry.node.is_blank())
    {
        if SETUP_KEYS.contains(&entry.name) {
            entry.not_applied(
                "Put what the agent needs in the prompt, in `files` or in skilltrial.yaml.",
            );
        } else if !unread::report_if_cases(entry) {
            unread::report_if_check(entry, fields.meant(entry.name));
        }
    }
}

fn expected_output_check(expected: &str, source: &Source) -> Check {
    let guidance =
        "This describes the expected result. It holds if the work agrees with it in substance.";
    Check::new(
        expected,
        Rule::Statement {
            text: expected.to_owned(),
            guidance: Some(guidance.into()),
        },
        source.clone(),
    )
}

/// A case without an id gets its position. Lists may each number their cases from the start.
pub fn assign_ids(cases: &mut [PendingCase], reader: &Reader) {
    let mut taken: HashMap<String, (&str, Source)> = HashMap::new();
    for pending in cases.iter_mut() {
        let Some(id) = pending.id else { continue };
        pending.case.id = match taken.get(id) {
            Some((list, _)) if *list != pending.list => format!("{}-{id}", pending.list),
            _ => id.to_owned(),
        };
        let here = (pending.list, pending.case.source.clone());
        if let Some((_, first)) = taken.insert(pending.case.id.clone(), here) {
            reader
                .problems
                .add(duplicate_id("case", id, &first, &pending.case.source));
        }
    }
    for (position, pending) in (1..).zip(cases) {
        if pending.id.is_some() {
            continue;
        }
        let mut id = position.to_string();
        let mut suffix = 1;
        while taken.contains_key(&id) {
            suffix += 1;
            id = format!("{position}-{suffix}");
        }
        pending.case.id = id;
    }
}
