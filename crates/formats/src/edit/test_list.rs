//! The tests of one JSON or JSONL file, to add to, change, relabel and remove.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skilltrial_core::{Code, Form, Format, Problem, Skill, Source, Suite, SuiteKind};

use super::checks::EditableCheck;
use super::json::{JsonMap, find_key};
use super::new_id::new_id;
use super::outline::{Outline, TestLocation, parent_pointer};
use super::test::EditableTest;
use super::text_file::TextFile;
use super::{rewrite, unsaved};
use crate::case_list::shape::{self, ANSWER_KEYS, ID_KEYS};
use crate::paths;
use crate::reader::Reader;
use crate::request::ReadRequest;

pub struct TestList {
    file: TextFile,
    skill: Skill,
    /// The text with all changes so far.
    text: String,
    root: Value,
    outline: Outline,
}

impl TestList {
    /// Whether [`TestList::open`] takes this suite's file. Any other can be edited as a [`TextFile`].
    pub fn can_edit(suite: &Suite) -> bool {
        matches!(suite.format, Format::Triggers | Format::Evals)
            && matches!(
                paths::extension(&suite.source.file).as_str(),
                "json" | "jsonl" | "ndjson"
            )
    }

    /// The file that a new test of this kind belongs in: the skill's first, else one in the usual place.
    pub fn path_for(kind: SuiteKind, skill: &Skill, suites: &[Suite]) -> PathBuf {
        let is_its_own =
            |suite: &&Suite| suite.skill.as_ref().is_some_and(|it| it.dir == skill.dir);
        let existing = suites
            .iter()
            .filter(is_its_own)
            .find(|it| it.kind == kind && Self::can_edit(it));
        let folder = match skill.form {
            Form::Skill => skill.dir.join("evals"),
            Form::Subagent => paths::parent(&skill.dir)
                .join("evals")
                .join(paths::stem(&skill.dir)),
        };
        let name = if kind == SuiteKind::Trigger {
            "triggers.json"
        } else {
            "evals.json"
        };
        existing.map_or_else(
            || folder.join(name),
            |suite| suite.source.file.to_path_buf(),
        )
    }

    /// A file that does not exist has no tests, and is created by [`TestList::save`].
    pub fn open(path: &Path, skill: &Skill) -> Result<Self, Problem> {
        let file = TextFile::open(path)?;
        let mut text = file.text();
        if text.trim().is_empty() && paths::extension(path) == "json" {
            let is_bare = paths::stem(path).contains("trigger");
            let empty = if is_bare {
                json!([])
            } else {
                json!({"skill_name": skill.name, "evals": []})
            };
            text = format!("{empty:#}\n");
        }

        let mut list = Self {
            file,
            skill: skill.clone(),
            text,
            root: Value::Null,
            outline: Outline::default(),
        };
        list.read_text()?;
        Ok(list)
    }

    /// The file as it was opened or last saved, with its revision.
    pub fn file(&self) -> &TextFile {
        &self.file
    }

    /// What [`TestList::save`] would write.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The tests in the file's order. The other methods name a test by its position here, which any
    /// change may move.
    pub fn tests(&self) -> &[EditableTest] {
        &self.outline.tests
    }

    pub fn kind(&self, position: usize) -> SuiteKind {
        let location = self.outline.locations.get(position);
        if location.is_some_and(|test| test.is_task) {
            SuiteKind::Task
        } else {
            SuiteKind::Trigger
        }
    }

    pub fn line(&self, position: usize) -> Option<u32> {
        self.outline.locations.get(position)?.line
    }

    /// Appends the test to the list of its kind, with the keys and the kind of id that its neighbours have.
    pub fn add(&mut self, test: &EditableTest) -> Result<(), Problem> {
        self.add_with(test, JsonMap::new())
    }

    /// Like [`TestList::add`], but also sets the `extra` keys, unless the entry is a bare text.
    pub fn add_with(&mut self, test: &EditableTest, extra: JsonMap) -> Result<(), Problem> {
        self.refuse_empty(test)?;
        let is_task = match test.should_trigger {
            None => true,
            Some(true) => !test.checks.is_empty() || !test.expected_output.is_empty(),
            Some(false) => !test.checks.is_empty(),
        };
        let locations = &self.outline.locations;
        let last_of_kind = locations.iter().rfind(|other| other.is_task == is_task);
        let neighbour = last_of_kind
            .or(locations.last())
            .and_then(|other| self.root.pointer(&other.pointer));
        let list_gives_label = !is_task
            && match last_of_kind {
                Some(other) => other.list_label.is_some(),
                None => self.outline.has_labelled_lists(),
            };

        let mut entry = match neighbour {
            Some(Value::String(_)) if list_gives_label => Value::from(""),
            Some(Value::Object(fields)) => self.new_entry(find_key(fields, &ID_KEYS), test),
            None if is_task => self.new_entry(Some("id"), test),
            _ => self.new_entry(None, test),
        };
        test.write(&mut entry, &fields_of(neighbour));

        let own_list = last_of_kind.and_then(|other| parent_pointer(&other.pointer));
        let list = match (test.should_trigger, own_list) {
            (Some(fires), _) if list_gives_label => self.outline.labelled_list(fires),
            (_, Some(list)) => list.to_owned(),
            (_, None) => self.outline.plain_list(),
        };
        if let Some(fields) = entry.as_object_mut() {
            if let Some(fires) = test.should_trigger
                && !list_gives_label
            {
                let (key, value) = self.outline.label_entry(None, fires, &self.skill);
                fields.insert(key, value);
            }
            fields.extend(extra);
        }
        self.push_entry(&list, entry);
        self.update_text()
    }

    /// Rewrites the test at this position, touching only what differs.
    pub fn change(&mut self, position: usize, test: &EditableTest) -> Result<(), Problem> {
        self.refuse_empty(test)?;
        let (location, old) = self.find(position)?;
        let pointer = location.pointer.clone();
        let mut entry = self.root.pointer(&pointer).cloned().unwrap_or_default();
        if test.loses_a_file_of(&entry) {
            let message = "a starting file is written out in the test, and this change would lose its content";
            return Err(self
                .problem(Code::BadValue, message)
                .remedy("Edit the test file as text."));
        }
        let mut others = self.outline.locations.iter();
        let other_task = others.rfind(|other| other.is_task && other.pointer != pointer);
        let neighbour = other_task.and_then(|other| self.root.pointer(&other.pointer));
        test.write(&mut entry, &fields_of(neighbour));

        let is_relabelled = test.should_trigger != old.should_trigger;
        if is_relabelled && let Some(fields) = entry.as_object_mut() {
            let stays_a_trigger = !location.is_task && test.should_trigger.is_some();
            if stays_a_trigger && test.expected_output == old.expected_output {
                keep_answer_as_note(fields);
            }
            self.change_own_label(fields, location, test.should_trigger);
        }
        if is_relabelled && location.list_label.is_some() {
            let list = match test.should_trigger {
                Some(fires) => self.outline.labelled_list(fires),
                None => self.outline.plain_list(),
            };
            self.remove_entry(&pointer);
            self.push_entry(&list, entry);
        } else if let Some(slot) = self.root.pointer_mut(&pointer) {
            *slot = entry;
        }
        self.update_text()
    }

    pub fn relabel(&mut self, position: usize, should_trigger: bool) -> Result<(), Problem> {
        let (_, old) = self.find(position)?;
        let test = EditableTest {
            should_trigger: Some(should_trigger),
            ..old.clone()
        };
        self.change(position, &test)
    }

    pub fn remove(&mut self, position: usize) -> Result<(), Problem> {
        let (location, _) = self.find(position)?;
        self.remove_entry(&location.pointer.clone());
        self.update_text()
    }

    /// Fails with [`Code::EditedElsewhere`] if the file has changed since it was opened.
    pub fn save(&mut self) -> Result<(), Problem> {
        self.file.save(&self.text)
    }

    fn find(&self, position: usize) -> Result<(&TestLocation, &EditableTest), Problem> {
        let location = self.outline.locations.get(position);
        location
            .zip(self.outline.tests.get(position))
            .ok_or_else(|| {
                let message = format!("the file has no test at position {position}");
                self.problem(Code::NoSuchTest, &message)
                    .remedy("Read its tests again.")
            })
    }

    fn refuse_empty(&self, test: &EditableTest) -> Result<(), Problem> {
        let (message, remedy) = if test.prompt.trim().is_empty() {
            ("the test has no request", "Write what a user would ask.")
        } else if test.checks.iter().any(|check| check.text.trim().is_empty()) {
            ("a check is empty", "Say what must hold, or remove it.")
        } else if test
            .checks
            .iter()
            .any(|check| check.is_broken_json() && !self.has_check(check))
        {
            (
                "a machine check is not valid JSON, and would be taken for a sentence",
                "Mend its quotes, commas and braces.",
            )
        } else {
            return Ok(());
        };
        Err(self.problem(Code::BadValue, message).remedy(remedy))
    }

    /// Whether some test of the file has a check of this wording already.
    fn has_check(&self, wanted: &EditableCheck) -> bool {
        let mut checks = self.tests().iter().flat_map(|test| &test.checks);
        checks.any(|check| check.text == wanted.text)
    }

    fn problem(&self, code: Code, message: &str) -> Problem {
        Problem::error(code, message).at(&Source::file(self.file.path()))
    }

    /// Brings the text and the outline up to date with `root`.
    fn update_text(&mut self) -> Result<(), Problem> {
        self.text = match &self.root {
            Value::Array(rows) if unsaved::is_line_by_line(self.file.path(), &self.text) => {
                rewrite::rewrite_lines(&self.text, rows)
            }
            root => rewrite::rewrite(&self.text, root),
        };
        self.read_text()
    }

    /// Sets `root` and the outline from the text.
    fn read_text(&mut self) -> Result<(), Problem> {
        let request = ReadRequest::default();
        let reader = Reader::new(&request);
        let root = unsaved::parse(self.file.path(), &self.text, &reader);
        let Some(root) = root.filter(|root| root.as_list().is_some() || root.as_map().is_some())
        else {
            let fault = reader.problems.take().into_iter().find(Problem::is_error);
            let no_list = || {
                self.problem(Code::NotATestFile, "this is no list of tests")
                    .remedy("Empty the file.")
            };
            return Err(fault.unwrap_or_else(no_list));
        };
        if root
            .get(&self.skill.name)
            .is_some_and(|it| shape::is_list_of_cases("", it))
            && !shape::is_usual_list(&self.skill.name)
        {
            let message = "this file has a list of tests for each of several skills";
            return Err(self
                .problem(Code::Unsupported, message)
                .remedy("Edit it as text."));
        }
        self.outline = Outline::of(&root, &self.skill, &reader);
        self.root = root.to_json();
        Ok(())
    }

    /// Sets or removes the label in an entry. An entry that only its list labels is left alone.
    fn change_own_label(
        &self,
        fields: &mut JsonMap,
        location: &TestLocation,
        should_trigger: Option<bool>,
    ) {
        let old = location.own_label.as_ref();
        if let Some(fires) = should_trigger {
            if old.is_some() || location.list_label.is_none() {
                let (key, value) = self.outline.label_entry(old, fires, &self.skill);
                fields.insert(key, value);
            }
        } else if let Some(old) = old {
            fields.shift_remove(&old.key);
        }
    }

    /// A map that holds only a new id, or nothing if the file's tests have no ids.
    fn new_entry(&self, id_key: Option<&str>, test: &EditableTest) -> Value {
        let Some(key) = id_key else {
            return json!({});
        };
        let locations = self.outline.locations.iter();
        let taken: Vec<_> = locations
            .filter_map(|other| self.root.pointer(&other.pointer)?.get(key))
            .collect();
        json!({ key: new_id(&taken, &test.prompt) })
    }

    /// Appends to the list at this pointer, which is made if need be. A file that was one case
    /// becomes a list of them.
    fn push_entry(&mut self, list: &str, entry: Value) {
        match self.root.pointer_mut(list) {
            Some(Value::Array(entries)) => entries.push(entry),
            Some(other) if list.is_empty() => *other = json!([other.take(), entry]),
            _ => {
                let (parent, name) = list.rsplit_once('/').unwrap_or_default();
                let parent = self.root.pointer_mut(parent).and_then(Value::as_object_mut);
                if let Some(fields) = parent {
                    fields.insert(name.to_owned(), json!([entry]));
                }
            }
        }
    }

    fn remove_entry(&mut self, pointer: &str) {
        let Some((list, position)) = pointer.rsplit_once('/') else {
            // The file was this one case.
            self.root = json!([]);
            return;
        };
        if let Some(Value::Array(entries)) = self.root.pointer_mut(list)
            && let Ok(position) = position.parse::<usize>()
            && position < entries.len()
        {
            entries.remove(position);
        }
    }
}

/// Beside a near-miss, an expected output only says why. Beside the other label it would make the
/// test a task.
fn keep_answer_as_note(fields: &mut JsonMap) {
    let key = find_key(fields, &ANSWER_KEYS).map(str::to_owned);
    let free = ["note", "notes", "comment"]
        .into_iter()
        .find(|name| !fields.contains_key(*name));
    if let Some((key, free)) = key.zip(free)
        && let Some(answer) = fields.shift_remove(&key)
    {
        fields.insert(free.to_owned(), answer);
    }
}

/// An entry's keys and values, or none if it is absent or a bare text.
fn fields_of(entry: Option<&Value>) -> JsonMap {
    entry
        .and_then(Value::as_object)
        .cloned()
        .unwrap_or_default()
}
