//! Adds real requests that a person has labelled to their skills' trigger tests.

use std::collections::HashSet;
use std::path::PathBuf;

use skilltrial_core::{Problem, Skill};
use skilltrial_formats::edit::{TestOrigin, add_marked_trigger};
use skilltrial_project::Project;

use crate::wording::normal_form;

pub struct TestAdder<'a> {
    project: &'a Project,
    /// The skill's folder and the prompt of each test that it has added.
    added: HashSet<(PathBuf, String)>,
}

pub enum Added {
    To(PathBuf),
    /// The skill has a test with this prompt already.
    Duplicate,
}

impl<'a> TestAdder<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self {
            project,
            added: HashSet::new(),
        }
    }

    /// Saves the test at once, so that stopping halfway loses no label.
    pub fn add(
        &mut self,
        skill: &Skill,
        prompt: &str,
        should_fire: bool,
    ) -> Result<Added, Problem> {
        let wording = normal_form(prompt);
        if self.has_test(skill, &wording) {
            return Ok(Added::Duplicate);
        }
        let suites = self.project.suites();
        let file = add_marked_trigger(skill, suites, prompt, should_fire, TestOrigin::RealUse)?;
        self.added.insert((skill.dir.clone(), wording));
        Ok(Added::To(file))
    }

    fn has_test(&self, skill: &Skill, wording: &str) -> bool {
        let mut cases = self.project.suites_of(skill).flat_map(|suite| &suite.cases);
        self.added
            .contains(&(skill.dir.clone(), wording.to_owned()))
            || cases
                .any(|case| case.should_trigger().is_some() && normal_form(&case.prompt) == wording)
    }
}
