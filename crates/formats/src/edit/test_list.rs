//! The tests of one JSON or JSONL file, to add to, change, relabel and remove.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skilltrial_core::{Code, Form, Format, Problem, Skill, Source, Suite, SuiteKind};

use super::json::{JsonMap, find_key};
use super::test::EditableTest;
use super::text_file::TextFile;
use super::{label, rewrite, unsaved};
use crate::case_list::labels::TriggerLabel;
use crate::case_list::{labels, shape};
use crate::document::Node;
use crate::paths;
use crate::reader::Reader;
use crate::request::ReadRequest;

pub struct TestList {
    file: TextFile,
    skill: Skill,
    /// As it would be saved now.
    text: String,
    root: Value,
    tests: Vec<EditableTest>,
    /// One for each test.
    places: Vec<TestLocation>,
    /// Where the lists of cases are, as JSON pointers, with the label that each gives its entries.
    lists: Vec<(String, Option<bool>)>,
}

struct TestLocation {
    pointer: String,
    line: Option<u32>,
    is_task: bool,
    /// The label that its list gives it.
    listed: Option<bool>,
    /// The key and value of its own label, and whether that is a plain yes or no.
    own: Option<(String, Value, Option<bool>)>,
}

impl TestList {
    /// Whether [`EditableTestList::open`] takes this suite's file. Any other can be edited as a [`TextFile`].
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

    /// A file that does not exist has no tests, and is created by [`EditableTestList::save`].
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
        let (root, tests, places, lists) = Default::default();
        let mut list = Self {
            file,
            skill: skill.clone(),
            text,
            root,
            tests,
            places,
            lists,
        };
        list.read()?;
        Ok(list)
    }

    /// The file as it was opened or last saved, with its revision.
    pub fn file(&self) -> &TextFile {
        &self.file
    }

    /// What [`EditableTestList::save`] would write.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// In the file's order. The other methods name a test by its position here, which any change may move.
    pub fn tests(&self) -> &[EditableTest] {
        &self.tests
    }

    pub fn kind(&self, position: usize) -> SuiteKind {
        let is_task = self.places.get(position).is_some_and(|place| place.is_task);
        if is_task {
            SuiteKind::Task
        } else {
            SuiteKind::Trigger
        }
    }

    pub fn line(&self, position: usize) -> Option<u32> {
        self.places.get(position)?.line
    }

    /// Appends it to the list of its kind, with the keys and the kind of id that its neighbours have.
    pub fn add(&mut self, test: &EditableTest) -> Result<(), Problem> {
        self.add_with(test, JsonMap::new())
    }

    /// Also gives the entry these keys, in place of any of the same name. A bare text in a list has none.
    pub fn add_with(&mut self, test: &EditableTest, extra: JsonMap) -> Result<(), Problem> {
        self.refuse_empty(test)?;
        let is_task = test.should_trigger.is_none() || !test.checks.is_empty();
        let is_task =
            is_task || (test.should_trigger == Some(true) && !test.expected_output.is_empty());
        let kin = self.places.iter().rfind(|place| place.is_task == is_task);
        let neighbour = kin
            .or(self.places.last())
            .and_then(|place| self.root.pointer(&place.pointer))
            .cloned();
        let is_listed =
            !is_task && kin.map_or(self.has_labelled_lists(), |place| place.listed.is_some());
        let beside = kin.and_then(|place| Some(place.pointer.rsplit_once('/')?.0.to_owned()));
        let mut entry = match &neighbour {
            Some(Value::String(_)) if is_listed => Value::from(""),
            _ => self
                .new_id(neighbour.as_ref(), is_task, &test.prompt)
                .into(),
        };
        test.write(
            &mut entry,
            &neighbour
                .and_then(|it| it.as_object().cloned())
                .unwrap_or_default(),
        );
        let list = match test.should_trigger {
            Some(fires) if is_listed => self.labelled_list(fires),
            label => {
                label
                    .into_iter()
                    .for_each(|fires| self.write_label(&mut entry, None, fires));
                beside.unwrap_or_else(|| self.plain_list())
            }
        };
        entry
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.extend(extra.clone()));
        self.push(&list, entry);
        self.write()
    }

    /// Touches only what differs from the test as read.
    pub fn change(&mut self, position: usize, test: &EditableTest) -> Result<(), Problem> {
        self.refuse_empty(test)?;
        let (place, old) = self.find(position)?;
        let pointer = place.pointer.clone();
        let mut entry = self.root.pointer(&pointer).cloned().unwrap_or_default();
        if test.loses_a_file_of(&entry) {
            let message = "a starting file is written out in the test, and this change would lose its content";
            return Err(self
                .problem(Code::BadValue, message)
                .remedy("Edit the test file as text."));
        }
        let neighbour = self
            .places
            .iter()
            .rfind(|other| other.is_task && other.pointer != pointer);
        let neighbour =
            neighbour.and_then(|other| self.root.pointer(&other.pointer)?.as_object().cloned());
        test.write(&mut entry, &neighbour.unwrap_or_default());
        let is_relabelled = test.should_trigger != old.should_trigger;
        match (test.should_trigger, &place.own, entry.as_object_mut()) {
            _ if !is_relabelled => {}
            (None, Some((key, ..)), Some(fields)) => _ = fields.shift_remove(key),
            (Some(fires), own, Some(_)) if own.is_some() || place.listed.is_none() => {
                self.write_label(&mut entry, Some(place), fires);
            }
            _ => {}
        }
        if is_relabelled && place.listed.is_some() {
            let list = match test.should_trigger {
                Some(fires) => self.labelled_list(fires),
                None => self.plain_list(),
            };
            self.take(&pointer);
            self.push(&list, entry);
        } else if let Some(slot) = self.root.pointer_mut(&pointer) {
            *slot = entry;
        }
        self.write()
    }

    pub fn relabel(&mut self, position: usize, should_trigger: bool) -> Result<(), Problem> {
        let test = EditableTest {
            should_trigger: Some(should_trigger),
            ..self.find(position)?.1.clone()
        };
        self.change(position, &test)
    }

    pub fn remove(&mut self, position: usize) -> Result<(), Problem> {
        let pointer = self.find(position)?.0.pointer.clone();
        self.take(&pointer);
        self.write()
    }

    /// Fails with [`Code::EditedElsewhere`] if the file has changed since it was opened.
    pub fn save(&mut self) -> Result<(), Problem> {
        self.file.save(&self.text)
    }

    fn find(&self, position: usize) -> Result<(&TestLocation, &EditableTest), Problem> {
        self.places
            .get(position)
            .zip(self.tests.get(position))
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
        } else {
            return Ok(());
        };
        Err(self.problem(Code::BadValue, message).remedy(remedy))
    }

    fn problem(&self, code: Code, message: &str) -> Problem {
        Problem::error(code, message).at(&Source::file(self.file.path()))
    }

    fn write(&mut self) -> Result<(), Problem> {
        self.text = match self
            .root
            .as_array()
            .filter(|_| unsaved::is_line_by_line(self.file.path(), &self.text))
        {
            Some(rows) => rewrite::rewrite_lines(&self.text, rows),
            None => rewrite::rewrite(&self.text, &self.root),
        };
        self.read()
    }

    /// Finds the tests with the readers' own rules.
    fn read(&mut self) -> Result<(), Problem> {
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
        let (mut pointers, mut lists) = (HashMap::new(), Vec::new());
        locate(&root, String::new(), "", &mut pointers, &mut lists);
        let (mut tests, mut places) = (Vec::new(), Vec::new());
        for listed in shape::cases(reader.field("", &root)) {
            let entry = listed.case.node.to_json();
            let mut test = EditableTest::read(&entry);
            let has_work = !test.checks.is_empty() || !test.expected_output.trim().is_empty();
            let label = listed
                .case
                .fields()
                .and_then(|fields| labels::read(&fields, has_work));
            test.should_trigger = listed.fires.or(label.as_ref().map(|label| match label {
                TriggerLabel::Fires(fires) => *fires,
                TriggerLabel::Skill(name, _) => self.skill.answers_to(name),
            }));
            let is_remark =
                listed.fires.is_some() || label.as_ref().is_some_and(TriggerLabel::is_negative);
            let own = label.zip(entry.as_object()).and_then(|(label, fields)| {
                let key = label::key_of(fields)?;
                let plain = if let TriggerLabel::Fires(fires) = label {
                    Some(fires)
                } else {
                    None
                };
                Some((key.to_owned(), fields.get(key)?.clone(), plain))
            });
            places.push(TestLocation {
                pointer: pointers
                    .remove(&std::ptr::from_ref(listed.case.node))
                    .unwrap_or_default(),
                line: listed.case.source().line,
                is_task: test.should_trigger.is_none()
                    || !test.checks.is_empty()
                    || (has_work && !is_remark),
                listed: listed.fires,
                own,
            });
            tests.push(test);
        }
        (self.root, self.tests, self.places, self.lists) = (root.to_json(), tests, places, lists);
        Ok(())
    }

    /// In the words of an entry that has this label already, else in the manner of any.
    fn write_label(&self, entry: &mut Value, place: Option<&TestLocation>, fires: bool) {
        let labels = || self.places.iter().filter_map(|place| place.own.as_ref());
        let (key, value) = match place
            .and_then(|place| place.own.as_ref())
            .or_else(|| labels().next_back())
        {
            Some((key, sample, _)) => {
                let same = labels().find(|(other, _, plain)| other == key && *plain == Some(fires));
                let made = || label::value(key, sample, fires, &self.skill.name);
                (
                    key.as_str(),
                    same.map_or_else(made, |(_, value, _)| value.clone()),
                )
            }
            None => ("should_trigger", fires.into()),
        };
        entry
            .as_object_mut()
            .map(|fields| fields.insert(key.to_owned(), value));
    }

    /// The start of a new entry: the next number, or a name made from the request.
    fn new_id(&self, neighbour: Option<&Value>, is_task: bool, prompt: &str) -> JsonMap {
        let key = match neighbour {
            Some(entry) => entry
                .as_object()
                .and_then(|fields| find_key(fields, &shape::ID_KEYS)),
            None => is_task.then_some("id"),
        };
        let Some(key) = key else {
            return JsonMap::new();
        };
        let taken: Vec<_> = self
            .places
            .iter()
            .filter_map(|it| self.root.pointer(&it.pointer)?.get(key))
            .collect();
        let id = if taken.iter().all(|id| id.is_u64()) {
            taken
                .iter()
                .filter_map(|id| id.as_u64())
                .max()
                .unwrap_or(0)
                .saturating_add(1)
                .into()
        } else {
            let words = prompt
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty());
            let name: String = Vec::from_iter(words.take(4))
                .join("-")
                .to_lowercase()
                .chars()
                .take(40)
                .collect();
            let names = [name.clone()]
                .into_iter()
                .chain((2..).map(|number| format!("{name}-{number}")));
            names
                .map(Value::from)
                .find(|id| !taken.contains(&id) && id != "")
                .unwrap_or_default()
        };
        JsonMap::from_iter([(key.to_owned(), id)])
    }

    fn has_labelled_lists(&self) -> bool {
        self.lists.iter().any(|(_, label)| label.is_some())
    }

    fn labelled_list(&self, fires: bool) -> String {
        let existing = self.lists.iter().find(|(_, label)| *label == Some(fires));
        existing
            .map(|(pointer, _)| pointer.clone())
            .unwrap_or_else(|| {
                let opposite = self.lists.iter().find(|(_, label)| label.is_some());
                let parent = opposite
                    .and_then(|(pointer, _)| pointer.rsplit_once('/'))
                    .unwrap_or_default()
                    .0;
                format!(
                    "{parent}/{}",
                    if fires {
                        "should_trigger"
                    } else {
                        "should_not_trigger"
                    }
                )
            })
    }

    fn plain_list(&self) -> String {
        let is_one_case = self.places.iter().any(|place| place.pointer.is_empty());
        let existing = self
            .lists
            .iter()
            .find(|(_, label)| label.is_none())
            .map(|(pointer, _)| &**pointer);
        if is_one_case {
            ""
        } else {
            existing.unwrap_or("/evals")
        }
        .to_owned()
    }

    /// Makes the list if there is none. A file that was one case becomes a list of them.
    fn push(&mut self, list: &str, entry: Value) {
        match self.root.pointer_mut(list) {
            Some(Value::Array(entries)) => entries.push(entry),
            Some(other) if list.is_empty() => *other = json!([other.take(), entry]),
            _ => {
                let (parent, name) = list.rsplit_once('/').unwrap_or_default();
                let parent = self.root.pointer_mut(parent).and_then(Value::as_object_mut);
                parent.map(|fields| fields.insert(name.to_owned(), json!([entry])));
            }
        }
    }

    fn take(&mut self, pointer: &str) {
        let Some((list, position)) = pointer.rsplit_once('/') else {
            return self.root = json!([]);
        };
        if let Some(entries) = self.root.pointer_mut(list).and_then(Value::as_array_mut) {
            let mut positions = 0_usize..;
            entries.retain(|_| positions.next() != position.parse().ok());
        }
    }
}

/// Notes the JSON pointers of the lists of cases under `node`, and of their entries.
fn locate(
    node: &Node,
    pointer: String,
    name: &str,
    entries: &mut HashMap<*const Node, String>,
    lists: &mut Vec<(String, Option<bool>)>,
) {
    if let Some(items) = node.as_list() {
        let placed = items
            .iter()
            .enumerate()
            .map(|(at, it)| (std::ptr::from_ref(it), format!("{pointer}/{at}")));
        entries.extend(placed);
        return lists.push((pointer, shape::label_of_list(name)));
    }
    for (name, inner) in node
        .entries()
        .iter()
        .filter(|(name, inner)| shape::is_list_of_cases(name, inner))
    {
        let pointer = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
        locate(inner, pointer, name, entries, lists);
    }
}
