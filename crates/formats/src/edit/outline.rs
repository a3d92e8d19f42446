//! Finds the tests in a document, and where and how each is written.

use std::collections::HashMap;

use serde_json::Value;
use skilltrial_core::Skill;

use super::label;
use super::test::EditableTest;
use crate::case_list::labels::{self, TriggerLabel};
use crate::case_list::shape::{self, CaseEntry};
use crate::document::Node;
use crate::reader::Reader;

/// The tests of a document, found by the readers' own rules.
#[derive(Default)]
pub struct Outline {
    pub tests: Vec<EditableTest>,
    /// The location of each test.
    pub locations: Vec<TestLocation>,
    lists: Vec<ListLocation>,
}

pub struct TestLocation {
    /// The JSON pointer of its entry.
    pub pointer: String,
    pub line: Option<u32>,
    pub is_task: bool,
    /// The label that its list gives it.
    pub list_label: Option<bool>,
    pub own_label: Option<WrittenLabel>,
}

/// A label as it stands in an entry.
pub struct WrittenLabel {
    pub key: String,
    pub value: Value,
    /// What it says if it is a plain yes or no, as opposed to a skill's name.
    pub fires: Option<bool>,
}

struct ListLocation {
    pointer: String,
    /// The label that the list gives its entries.
    label: Option<bool>,
}

impl Outline {
    pub fn of(root: &Node, skill: &Skill, reader: &Reader) -> Self {
        let mut outline = Self::default();
        let mut pointers = HashMap::new();
        outline.find_lists(root, String::new(), "", &mut pointers);
        for entry in shape::cases(reader.field("", root)) {
            let pointer = pointers.remove(&std::ptr::from_ref(entry.case.node));
            outline.add_test(&entry, pointer.unwrap_or_default(), skill);
        }
        outline
    }

    /// Notes the lists of cases under `node`, and puts their entries' pointers in `pointers`.
    fn find_lists(
        &mut self,
        node: &Node,
        pointer: String,
        name: &str,
        pointers: &mut HashMap<*const Node, String>,
    ) {
        if let Some(items) = node.as_list() {
            for (position, item) in items.iter().enumerate() {
                pointers.insert(std::ptr::from_ref(item), format!("{pointer}/{position}"));
            }
            let label = shape::label_of_list(name);
            self.lists.push(ListLocation { pointer, label });
            return;
        }
        for (name, inner) in node.entries() {
            if shape::is_list_of_cases(name, inner) {
                let escaped = name.replace('~', "~0").replace('/', "~1");
                self.find_lists(inner, format!("{pointer}/{escaped}"), name, pointers);
            }
        }
    }

    fn add_test(&mut self, entry: &CaseEntry, pointer: String, skill: &Skill) {
        let json = entry.case.node.to_json();
        let mut test = EditableTest::read(&json);
        let has_work = !test.checks.is_empty() || !test.expected_output.trim().is_empty();
        let label = entry
            .case
            .fields()
            .and_then(|fields| labels::read(&fields, has_work));
        test.should_trigger = entry.fires.or(match label {
            Some(TriggerLabel::Fires(fires)) => Some(fires),
            Some(TriggerLabel::Skill(name, _)) => Some(skill.answers_to(name)),
            None => None,
        });
        // Beside a "must not fire" label, an expected output only says why.
        let is_remark =
            entry.fires.is_some() || label.as_ref().is_some_and(TriggerLabel::is_negative);
        self.locations.push(TestLocation {
            pointer,
            line: entry.case.source().line,
            is_task: test.should_trigger.is_none()
                || !test.checks.is_empty()
                || (has_work && !is_remark),
            list_label: entry.fires,
            own_label: label.and_then(|label| WrittenLabel::of(&label, &json)),
        });
        self.tests.push(test);
    }

    pub fn has_labelled_lists(&self) -> bool {
        self.lists.iter().any(|list| list.label.is_some())
    }

    /// The pointer of the list with this label. If there is none, it goes beside the opposite one.
    pub fn labelled_list(&self, fires: bool) -> String {
        if let Some(list) = self.lists.iter().find(|list| list.label == Some(fires)) {
            return list.pointer.clone();
        }
        let opposite = self.lists.iter().find(|list| list.label.is_some());
        let parent = opposite
            .and_then(|list| parent_pointer(&list.pointer))
            .unwrap_or_default();
        if fires {
            format!("{parent}/should_trigger")
        } else {
            format!("{parent}/should_not_trigger")
        }
    }

    /// The pointer of the list whose entries carry their own labels, which may not exist yet.
    pub fn plain_list(&self) -> String {
        let is_one_case = self.locations.iter().any(|test| test.pointer.is_empty());
        if is_one_case {
            return String::new();
        }
        match self.lists.iter().find(|list| list.label.is_none()) {
            Some(list) => list.pointer.clone(),
            None => "/evals".to_owned(),
        }
    }

    /// The key and value of a label for a test whose label so far is `old`. The value is copied
    /// from an entry that has this label already, or else made in the style of the others.
    pub fn label_entry(
        &self,
        old: Option<&WrittenLabel>,
        fires: bool,
        skill: &Skill,
    ) -> (String, Value) {
        let labels = || {
            self.locations
                .iter()
                .filter_map(|test| test.own_label.as_ref())
        };
        let Some(sample) = old.or_else(|| labels().next_back()) else {
            return ("should_trigger".to_owned(), fires.into());
        };
        let value = match labels().find(|it| it.key == sample.key && it.fires == Some(fires)) {
            Some(same) => same.value.clone(),
            None => label::value(&sample.key, &sample.value, fires, &skill.name),
        };
        (sample.key.clone(), value)
    }
}

impl WrittenLabel {
    fn of(label: &TriggerLabel, entry: &Value) -> Option<Self> {
        let fields = entry.as_object()?;
        let key = label::key_of(fields)?;
        Some(Self {
            key: key.to_owned(),
            value: fields.get(key)?.clone(),
            fires: match label {
                TriggerLabel::Fires(fires) => Some(*fires),
                TriggerLabel::Skill(..) => None,
            },
        })
    }
}

pub fn parent_pointer(pointer: &str) -> Option<&str> {
    let (parent, _) = pointer.rsplit_once('/')?;
    Some(parent)
}
