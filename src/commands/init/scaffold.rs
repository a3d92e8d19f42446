//! Writes the files of `init`, and keeps the account of them that the command prints.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use skilltrial_core::text::count;
use skilltrial_core::{AgentKind, Code, Problem, Rule, Skill, Source, Suite, SuiteKind};
use skilltrial_project::Environment;
use skilltrial_report::{Style, neutralise};

use super::ci::{self, CiService};
use super::starter;
use crate::output::{self, SCHEMA};

/// What `init` has found and written. It is also the command's `--json` document.
#[derive(Serialize)]
pub(super) struct Scaffold<'a> {
    schema: u32,
    skills: Vec<String>,
    pub agents: Vec<AgentKind>,
    written: Vec<PathBuf>,
    /// The files that were there already.
    kept: Vec<PathBuf>,
    /// What the user should do next.
    next: Vec<String>,
    pub problems: Vec<Problem>,
    #[serde(skip)]
    environment: &'a Environment,
}

impl<'a> Scaffold<'a> {
    pub fn new(skills: &[&Skill], agents: Vec<AgentKind>, environment: &'a Environment) -> Self {
        Self {
            schema: SCHEMA,
            skills: skills.iter().map(|skill| skill.name.clone()).collect(),
            agents,
            written: Vec::new(),
            kept: Vec::new(),
            next: Vec::new(),
            problems: Vec::new(),
            environment,
        }
    }

    /// Gives each skill the kinds of test that none of the suites has for it.
    pub fn add_tests(&mut self, skills: &[&Skill], suites: &[Suite]) {
        let written_before = self.written.len();
        for skill in skills {
            if has_description(skill) {
                self.add_tests_for(skill, skills, suites);
            } else {
                let message = format!("{} gets no starter tests", skill.name);
                self.problems.push(
                    Problem::warning(Code::NoDescription, message)
                        .at(&skill.source)
                        .remedy("give it a description first"),
                );
            }
        }
        if self.written.len() > written_before {
            self.suggest(
                "The starter tests echo each description, so they are too easy. Replace them with \
                 requests that users really make, or draft some with `skilltrial design`.",
            );
        }
    }

    fn add_tests_for(&mut self, skill: &Skill, all: &[&Skill], suites: &[Suite]) {
        let existing = |kind| {
            let mut suites = suites.iter();
            suites.find(|suite| suite.kind == kind && is_about(suite, skill))
        };
        // A skill that the model is not told of cannot fire by itself.
        let can_fire = skill.model_invocable && !skill.path_gated;
        if let Some(suite) = existing(SuiteKind::Trigger) {
            self.keep(&suite.source.file);
        } else if can_fire {
            let mut others = all.to_vec();
            others.retain(|other| other.name != skill.name && has_description(other));
            self.create_tests(skill, "triggers.json", &starter::triggers(skill, &others));
        }
        match existing(SuiteKind::Task) {
            Some(suite) => self.keep(&suite.source.file),
            None => self.create_tests(skill, "evals.json", &starter::evals(skill)),
        }
    }

    pub fn add_settings(&mut self) {
        // A new file would hide the one in a folder above.
        if let Some(existing) = self.environment.settings_file() {
            self.keep(&existing);
            return;
        }
        let agent = match self.agents.as_slice() {
            [] => "# agent: claude-code".to_owned(),
            [only] => format!("agent: {only}"),
            [first, ..] => {
                let all = self.agent_names();
                format!("agent: {first}  # or several, as a matrix: [{all}]")
            }
        };
        let settings = include_str!("settings.txt").replace("{agent}", &agent);
        self.create(&self.environment.cwd.join("skilltrial.yaml"), &settings);
    }

    pub fn add_ci(&mut self, services: &[CiService], action: Option<&str>, agent: AgentKind) {
        let cwd = &self.environment.cwd;
        let repository = cwd.ancestors().find(|folder| folder.join(".git").exists());
        let root = repository.unwrap_or(cwd);
        let written_before = self.written.len();
        for service in services {
            for (path, text) in service.files(agent, action) {
                self.create(&root.join(path), &text);
            }
        }
        if self.written.len() == written_before {
            return;
        }
        self.suggest(format!("Give CI the secret {}.", ci::key_variable(agent)));
        if services.contains(&CiService::Github) && action.is_none() {
            self.suggest(format!(
                "In the workflows, replace {} with the action's repository.",
                ci::PLACEHOLDER
            ));
        }
        if services.contains(&CiService::Gitlab) {
            self.suggest("Follow the first lines of skills.gitlab-ci.yml.");
        }
        if let Ok(inner) = cwd.strip_prefix(root)
            && cwd != root
        {
            self.suggest(format!(
                "CI starts in the repository's root: make it work in {}.",
                inner.display()
            ));
        }
    }

    pub fn suggest_first_run(&mut self) {
        if self.agents.is_empty() {
            self.suggest(
                "No agent is installed. `skilltrial run --agent builtin --model offline` gives a \
                 keyword estimate.",
            );
        } else {
            self.suggest("`skilltrial plan` rehearses for free, and `skilltrial run` measures.");
        }
    }

    pub fn describe(&self, style: &Style) -> String {
        let agents = if self.agents.is_empty() {
            "no agent".to_owned()
        } else {
            self.agent_names()
        };
        let mut text = format!("Found {} and {agents}\n", count(self.skills.len(), "skill"));
        for (verb, files) in [("wrote", &self.written), ("kept ", &self.kept)] {
            for file in files {
                text += &format!("  {verb}  {}\n", neutralise(&file.to_string_lossy()));
            }
        }
        text += &format!("\n{}", skilltrial_report::problems(&self.problems, style));
        for step in &self.next {
            text += &format!("{}\n", neutralise(step));
        }
        text
    }

    fn suggest(&mut self, step: impl Into<String>) {
        self.next.push(step.into());
    }

    fn keep(&mut self, file: &Path) {
        let file = self.relative(file);
        if !self.kept.contains(&file) && !self.written.contains(&file) {
            self.kept.push(file);
        }
    }

    fn create_tests(&mut self, skill: &Skill, name: &str, tests: &Value) {
        self.create(&skill.dir.join("evals").join(name), &output::json(tests));
    }

    fn create(&mut self, file: &Path, text: &str) {
        let Err(error) = write_new(file, text) else {
            self.written.push(self.relative(file));
            return;
        };
        // The same error arises when a file is in the way of one of the folders.
        if error.kind() == io::ErrorKind::AlreadyExists && file.symlink_metadata().is_ok() {
            self.keep(file);
        } else {
            self.problems.push(
                Problem::error(Code::OutputUnwritable, error.to_string())
                    .at(&Source::file(file))
                    .remedy("check the folder's permissions, and run `skilltrial init` again"),
            );
        }
    }

    fn relative(&self, file: &Path) -> PathBuf {
        let relative = file.strip_prefix(&self.environment.cwd);
        relative.unwrap_or(file).to_owned()
    }

    fn agent_names(&self) -> String {
        let names: Vec<String> = self.agents.iter().map(AgentKind::to_string).collect();
        names.join(", ")
    }
}

fn has_description(skill: &Skill) -> bool {
    !skill.description.trim().is_empty()
}

/// Whether the suite tests the skill, or has a check of its firing.
fn is_about(suite: &Suite, skill: &Skill) -> bool {
    let tested = suite.skill.as_ref();
    if tested.is_some_and(|tested| tested.dir == skill.dir) {
        return true;
    }
    let mut checks = suite.cases.iter().flat_map(|case| &case.checks);
    checks.any(|check| match &check.rule {
        Rule::SkillTriggered { skill: name, .. } => skill.answers_to(name),
        _ => false,
    })
}

fn write_new(file: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = file.parent() {
        fs_err::create_dir_all(folder)?;
    }
    fs_err::File::create_new(file)?.write_all(text.as_bytes())
}
