//! The tools that write to the project.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use skilltrial_core::text::count;
use skilltrial_core::{Problem, SuiteKind};
use skilltrial_formats::edit::{Statement, Test, TestList};
use skilltrial_packages::SkillVersions;
use skilltrial_project::SkillUnderTest;

use super::{Arguments, Call, Reply, bad_argument, read, reply, test_ids};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SaveTests {
    /// A skill's name or folder, or a sub-agent's file
    #[serde(alias = "name")]
    skill: String,
    /// Trigger tests to add or change
    #[serde(default)]
    triggers: Vec<Trigger>,
    /// Task tests to add or change
    #[serde(default)]
    tasks: Vec<Task>,
    /// The ids of tests to remove
    #[serde(default)]
    remove: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Trigger {
    /// To reword a test: its id from get_document
    id: Option<String>,
    /// A request as a user would type it
    #[serde(alias = "prompt")]
    query: String,
    should_trigger: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Task {
    /// To change a test: its id from get_document. What you leave out stays as it is
    id: Option<String>,
    /// The request, with every detail that it needs
    prompt: String,
    /// What a good result looks like, in one line
    expected_output: Option<String>,
    /// Statements that anyone could verify from the output
    expectations: Option<Vec<String>>,
    /// Existing files to start with, from the skill's folder, such as evals/files/form.pdf
    files: Option<Vec<String>>,
}

impl Arguments for SaveTests {
    const DESCRIPTION: &str = "Adds, changes or removes tests in a skill's own test files, and lints the result. \
        Other tests stay. A test with the same request is updated, not added twice. Get the user's agreement first.";
    const EXAMPLE: &str = r#"{"skill": "pdf-forms", "triggers": [{"query": "Fill in this W-9", "should_trigger": true}], "tasks": [{"prompt": "Fill in form.pdf for Acme Ltd", "expectations": ["Every field has a value"]}]}"#;

    fn carry_out(self, call: &Call) -> Reply {
        if self.triggers.is_empty() && self.tasks.is_empty() && self.remove.is_empty() {
            return Err(bad_argument(
                "there is nothing to save",
                format!("pass arguments such as {}", Self::EXAMPLE),
            )
            .into());
        }
        let _alone = call.lock_writes();
        let subject = call.find_skill(&self.skill)?;
        let mut edit = Edit {
            subject: &subject,
            lists: BTreeMap::new(),
            rewritten: Vec::new(),
            added: 0,
            changed: 0,
        };
        // Ids are looked up before anything moves.
        let mut removals = Vec::new();
        for id in &self.remove {
            removals.push(edit.place_of(id)?);
        }
        for Trigger {
            id,
            query,
            should_trigger,
        } in self.triggers
        {
            edit.put(SuiteKind::Trigger, id.as_deref(), query, |test| {
                test.should_trigger = Some(should_trigger);
                Ok(())
            })?;
        }
        for task in self.tasks {
            edit.put(
                SuiteKind::Task,
                task.id.as_deref(),
                task.prompt.clone(),
                |test| task.fill(test),
            )?;
        }
        // Removing a test and adding one with its request replaces it, and that has happened by now.
        removals.retain(|place| !edit.rewritten.contains(place));
        for (path, prompt) in &removals {
            let list = edit.list(path.clone())?;
            let position = list.tests().iter().position(|test| test.prompt == *prompt);
            list.remove(position.unwrap_or(usize::MAX))?;
        }

        let Edit {
            mut lists,
            added,
            changed,
            ..
        } = edit;
        let mut text = format!(
            "Added {added}, changed {changed}, removed {}.",
            removals.len()
        );
        if changed + removals.len() > 0 {
            let saved = SkillVersions::of(call.find_skill(&self.skill)?).save("")?;
            text += &format!(
                " The tests as they were are in version {}.",
                saved.version.number
            );
        }
        lists.values_mut().try_for_each(TestList::save)?;
        let (subject, context) = (call.find_skill(&self.skill)?, call.context());
        let files = Vec::from_iter(lists.keys().map(|path| context.shown(path))).join(" and ");
        let findings = reply::problems(&read::findings(&subject, context), context);
        Ok(format!(
            "{text} Wrote {files}.\n{} now has {}. Ids may have moved; get_document shows them.\n{findings}",
            subject.skill.name,
            subject.counts()
        ))
    }
}

impl Task {
    fn fill(&self, test: &mut Test) -> Result<(), Problem> {
        test.expected_output = self
            .expected_output
            .clone()
            .unwrap_or_else(|| test.expected_output.clone());
        test.files = self.files.clone().unwrap_or_else(|| test.files.clone());
        if let Some(expectations) = &self.expectations {
            let check = |text: &String| match test.checks.iter().find(|old| old.text == *text) {
                Some(old) => Ok(old.clone()),
                // The editor would make a machine check of it, and a client may not add commands to run.
                None if serde_json::from_str(text)
                    .is_ok_and(|it: serde_json::Value| it.is_object()) =>
                {
                    Err(bad_argument(
                        "an expectation is a JSON object",
                        "say in words what must hold",
                    ))
                }
                None => Ok(Statement::new(text)),
            };
            test.checks = expectations.iter().map(check).collect::<Result<_, _>>()?;
        }
        if test.checks.is_empty() && test.expected_output.trim().is_empty() {
            let message = format!(
                "the task \"{}\" checks nothing",
                reply::brief(&self.prompt, 60)
            );
            return Err(bad_argument(
                message,
                "give it `expectations` or an `expected_output`",
            ));
        }
        Ok(())
    }
}

/// Changes to test files, none of which is written until all have been accepted.
struct Edit<'a> {
    subject: &'a SkillUnderTest,
    lists: BTreeMap<PathBuf, TestList>,
    /// The file and former request of each test that was given anew.
    rewritten: Vec<(PathBuf, String)>,
    added: usize,
    changed: usize,
}

impl Edit<'_> {
    fn list(&mut self, path: PathBuf) -> Result<&mut TestList, Problem> {
        Ok(match self.lists.entry(path) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(free) => {
                let list = TestList::open(free.key(), &self.subject.skill)?;
                free.insert(list)
            }
        })
    }

    /// The file and the request of a test, which stay the same while others move.
    fn place_of(&mut self, id: &str) -> Result<(PathBuf, String), Problem> {
        let (suite, case) = test_ids::find(self.subject, id)?;
        if !TestList::can_edit(suite) {
            let problem = bad_argument(
                format!("{id} is not in a JSON list of tests"),
                "edit that file yourself",
            );
            return Err(problem.at(&case.source));
        }
        let path = suite.source.file.to_path_buf();
        if self
            .list(path.clone())?
            .tests()
            .iter()
            .filter(|test| test.prompt == case.prompt)
            .count()
            > 1
        {
            let problem = bad_argument(
                format!("another test has the same request as {id}"),
                "edit that file yourself",
            );
            return Err(problem.at(&case.source));
        }
        Ok((path, case.prompt.clone()))
    }

    fn put(
        &mut self,
        kind: SuiteKind,
        id: Option<&str>,
        prompt: String,
        fill: impl FnOnce(&mut Test) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let subject = self.subject;
        let twin = || {
            test_ids::all(subject)
                .find(|(_, suite, case)| suite.kind == kind && case.prompt == prompt)
        };
        let (path, known_as) = match id.map(str::to_owned).or_else(|| twin().map(|(id, ..)| id)) {
            Some(id) if test_ids::find(subject, &id)?.0.kind != kind => {
                return Err(bad_argument(
                    format!("{id} is a test of the other kind"),
                    "remove it, and add a new one",
                ));
            }
            Some(id) => self.place_of(&id)?,
            None => (
                TestList::path_for(kind, &subject.skill, &subject.suites),
                prompt.clone(),
            ),
        };
        let list = self.list(path.clone())?;
        let old = list
            .tests()
            .iter()
            .enumerate()
            .find(|(at, it)| it.prompt == known_as && list.kind(*at) == kind);
        let old = old.map(|(position, test)| (position, test.clone()));
        let mut test = Test {
            prompt,
            ..old.clone().map(|(_, test)| test).unwrap_or_default()
        };
        fill(&mut test)?;
        let place = old.is_some().then_some((path, known_as));
        match old {
            Some((_, old)) if old == test => {}
            Some((position, _)) => list.change(position, &test).map(|()| self.changed += 1)?,
            None => list.add(&test).map(|()| self.added += 1)?,
        }
        self.rewritten.extend(place);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SaveVersion {
    /// A skill's name or folder, or a sub-agent's file
    #[serde(alias = "name")]
    skill: String,
    /// What this version is, in a few words
    #[serde(default)]
    message: String,
}

impl Arguments for SaveVersion {
    const DESCRIPTION: &str = "Saves a skill and its tests as they are now. Call it before you change a skill, so \
        that the change can be measured against this version or undone.";
    const EXAMPLE: &str = r#"{"skill": "pdf-forms", "message": "before widening the description"}"#;

    fn carry_out(self, call: &Call) -> Reply {
        let message = reply::brief(&call.context().redactor().text(&self.message), 200);
        let saved = SkillVersions::of(call.find_skill(&self.skill)?).save(&message)?;
        let (number, place) = (saved.version.number, &saved.version.path);
        Ok(format!(
            "Version {number} holds it: {}, {}.\nTo measure a change, pass start_run \"against\": \"version:{number}\". \
             To undo one, run `skilltrial version restore {place} {number}`.\n{}",
            count(saved.version.file_count(), "file"),
            saved.version.tests,
            reply::problems(&saved.problems, call.context())
        ))
    }
}
