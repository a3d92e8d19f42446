//! One entry of a list of cases.

use std::collections::HashMap;
use std::sync::Arc;

use skilltrial_core::{Case, Check, Rule, Source, User};

use super::assertions::answer_text;
use super::labels::TriggerLabel;
use super::shape::{ANSWER_KEYS, ID_KEYS, ListedCase, prompt_keys};
use super::{assertions, inputs, labels};
use crate::fields::{Field, Fields};
use crate::ids::duplicate_id;
use crate::reader::Reader;
use crate::user;

/// Keys by which other runners change a trial in ways that we do not.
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
    id: Option<&'a str>,
    list: &'a str,
    pub label: Option<TriggerLabel<'a>>,
    pub case: Case,
}

pub fn read<'a>(
    listed: &ListedCase<'a>,
    finder: &inputs::InputFinder,
    user: Option<&Arc<User>>,
) -> Option<PendingCase<'a>> {
    let source = listed.case.source();
    let mut draft = PendingCase {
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
    if draft.label.is_some() && listed.case.node.as_map().is_none() {
        draft.case.prompt = listed.case.nonblank()?.to_owned();
        return Some(draft);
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
    draft.id = fields
        .any(&ID_KEYS)
        .and_then(Field::str)
        .map(str::trim)
        .filter(|id| !id.is_empty());
    draft.case.checks = assertions::read(&fields);
    let answer = fields.any(&ANSWER_KEYS).and_then(answer_text);
    let has_work = answer.is_some() || !draft.case.checks.is_empty();
    let own_label = labels::read(&fields, has_work);
    let answer = answer.or_else(|| {
        own_label
            .is_none()
            .then(|| fields.read("expected", answer_text))
            .flatten()
    });
    draft.label = draft.label.or(own_label);
    // Beside a "must not fire" label, an expected output only says why.
    let is_remark =
        listed.fires.is_some() || draft.label.as_ref().is_some_and(TriggerLabel::is_negative);
    if let Some(text) = answer
        .as_ref()
        .filter(|_| draft.case.checks.is_empty() && !is_remark)
    {
        draft.case.checks.push(expected_output_check(text, source));
    }
    draft.case.expected_output = answer;
    draft.case.workspace = finder.workspace(&fields, prompt.unwrap_or_default());
    draft.case.user = user::of_case(&fields, user.filter(|_| has_work));
    report_unread(&fields);
    draft.case.prompt = prompt?.to_owned();
    Some(draft)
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
        } else {
            assertions::report_if_check(entry, fields.meant(entry.name));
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
pub fn assign_ids(drafts: &mut [PendingCase], reader: &Reader) {
    let mut taken: HashMap<String, (&str, Source)> = HashMap::new();
    for draft in drafts.iter_mut() {
        let Some(id) = draft.id else { continue };
        draft.case.id = match taken.get(id) {
            Some((list, _)) if *list != draft.list => format!("{}-{id}", draft.list),
            _ => id.to_owned(),
        };
        let here = (draft.list, draft.case.source.clone());
        if let Some((_, first)) = taken.insert(draft.case.id.clone(), here) {
            reader
                .problems
                .add(duplicate_id("case", id, &first, &draft.case.source));
        }
    }
    for (position, draft) in (1..).zip(drafts).filter(|(_, draft)| draft.id.is_none()) {
        let mut ids = [position.to_string()]
            .into_iter()
            .chain((2..).map(|n| format!("{position}-{n}")));
        draft.case.id = ids.find(|id| !taken.contains_key(id)).unwrap_or_default();
    }
}
