//! Changes to a skill's test files, none of which is written until all have been accepted.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use skilltrial_core::{Problem, SuiteKind};
use skilltrial_formats::edit::{EditableTest, TestList};
use skilltrial_project::SkillUnderTest;

use super::error::bad_argument;
use super::test_ids::{self, NamedTest};

pub(super) struct TestEdits<'a> {
    tested: &'a SkillUnderTest,
    /// The files that have been opened, with the edits so far.
    lists: BTreeMap<PathBuf, TestList>,
    /// Where the existing tests were that have been given anew.
    rewritten: Vec<TestLocation>,
    counts: EditCounts,
}

/// A test's file and request. Unlike its id, these stay the same while other tests move.
#[derive(PartialEq)]
pub(super) struct TestLocation {
    file: PathBuf,
    prompt: String,
}

#[derive(Clone, Copy, Default)]
pub(super) struct EditCounts {
    pub added: usize,
    pub changed: usize,
    pub removed: usize,
}

impl<'a> TestEdits<'a> {
    pub fn new(tested: &'a SkillUnderTest) -> Self {
        Self {
            tested,
            lists: BTreeMap::new(),
            rewritten: Vec::new(),
            counts: EditCounts::default(),
        }
    }

    pub fn counts(&self) -> EditCounts {
        self.counts
    }

    /// Finds the test with this id, and refuses one that cannot be edited safely.
    pub fn locate(&mut self, id: &str) -> Result<TestLocation, Problem> {
        self.location_of(&test_ids::find(self.tested, id)?)
    }

    /// Changes the test with this id, or else the one with this request, or else adds one.
    /// `fill` sets everything but the request.
    pub fn put(
        &mut self,
        kind: SuiteKind,
        id: Option<&str>,
        prompt: &str,
        fill: impl FnOnce(&mut EditableTest) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let location = self.destination(kind, id, prompt)?;
        let list = self.list(&location.file)?;
        let mut tests = list.tests().iter().enumerate();
        let existing = tests.find(|(position, test)| {
            test.prompt == location.prompt && list.kind(*position) == kind
        });
        let Some((position, old)) = existing else {
            let mut test = EditableTest {
                prompt: prompt.to_owned(),
                ..EditableTest::default()
            };
            fill(&mut test)?;
            list.add(&test)?;
            self.counts.added += 1;
            return Ok(());
        };
        let mut test = EditableTest {
            prompt: prompt.to_owned(),
            ..old.clone()
        };
        fill(&mut test)?;
        if test != *old {
            list.change(position, &test)?;
            self.counts.changed += 1;
        }
        self.rewritten.push(location);
        Ok(())
    }

    /// Removes a test, unless it has been given anew: a client that does both means to replace it.
    pub fn remove(&mut self, location: &TestLocation) -> Result<(), Problem> {
        if self.rewritten.contains(location) {
            return Ok(());
        }
        let list = self.list(&location.file)?;
        let mut tests = list.tests().iter();
        let position = tests.position(|test| test.prompt == location.prompt);
        // The list refuses a position that it does not have.
        list.remove(position.unwrap_or(usize::MAX))?;
        self.counts.removed += 1;
        Ok(())
    }

    /// Writes the files, and returns their paths as they are shown to the user.
    pub fn save(mut self) -> Result<Vec<String>, Problem> {
        let mut written = Vec::new();
        for (file, list) in &mut self.lists {
            list.save()?;
            written.push(self.tested.environment.display_path(file));
        }
        Ok(written)
    }

    /// Where the test is that [`put`](Self::put) changes, or where a new one goes.
    fn destination(
        &mut self,
        kind: SuiteKind,
        id: Option<&str>,
        prompt: &str,
    ) -> Result<TestLocation, Problem> {
        let tested = self.tested;
        let existing = match id {
            Some(id) => Some(test_ids::find(tested, id)?),
            None => test_ids::all(tested)
                .find(|test| test.suite.kind == kind && test.case.prompt == prompt),
        };
        match existing {
            Some(test) if test.suite.kind == kind => self.location_of(&test),
            Some(test) => {
                let message = format!("{} is a test of the other kind", test.id);
                Err(bad_argument(message, "remove it, and add a new one"))
            }
            None => Ok(TestLocation {
                file: TestList::path_for(kind, &tested.skill, &tested.suites),
                prompt: prompt.to_owned(),
            }),
        }
    }

    fn location_of(&mut self, test: &NamedTest) -> Result<TestLocation, Problem> {
        let NamedTest { id, suite, case } = test;
        let refuse = |message| bad_argument(message, "edit that file yourself").at(&case.source);
        if !TestList::can_edit(suite) {
            return Err(refuse(format!("{id} is not in a JSON list of tests")));
        }
        let tests = self.list(&suite.source.file)?.tests().iter();
        if tests.filter(|test| test.prompt == case.prompt).count() > 1 {
            return Err(refuse(format!("another test has the same request as {id}")));
        }
        Ok(TestLocation {
            file: suite.source.file.to_path_buf(),
            prompt: case.prompt.clone(),
        })
    }

    fn list(&mut self, file: &Path) -> Result<&mut TestList, Problem> {
        match self.lists.entry(file.to_owned()) {
            Entry::Occupied(open) => Ok(open.into_mut()),
            Entry::Vacant(vacant) => Ok(vacant.insert(TestList::open(file, &self.tested.skill)?)),
        }
    }
}
