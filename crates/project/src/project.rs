//! Everything that a target names, read from the disk.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Code, Config, Problem, Severity, Skill, Suite};
use skilltrial_formats::{ReadResult, unknown_code_remedy};

use crate::{Environment, Silence, Target};

/// The skills, tests and settings under a [`Target`].
#[derive(Debug)]
pub struct Project {
    pub(crate) contents: ReadResult,
    pub(crate) target: Target,
    pub(crate) environment: Environment,
    pub(crate) silence: Silence,
}

impl Project {
    /// Reads every case, whatever a run would filter or sample. It runs nothing and never fails:
    /// what cannot be read is among the [`problems`](Self::problems).
    pub fn open(target: &Target, environment: &Environment) -> Self {
        let mut contents = skilltrial_formats::read(&target.read_request(environment));
        tracing::debug!(
            paths = ?target.paths,
            skills = contents.skills.len(),
            suites = contents.suites.len(),
            problems = contents.problems.len(),
            "opened the project"
        );
        let silence = Silence::new(&contents, &environment.cwd);
        silence.apply(&mut contents.problems);
        Self {
            contents,
            target: target.clone(),
            environment: environment.clone(),
            silence,
        }
    }

    /// The skills under the paths, and those that the suites test.
    pub fn skills(&self) -> &[Arc<Skill>] {
        &self.contents.skills
    }

    pub fn suites(&self) -> &[Suite] {
        &self.contents.suites
    }

    /// The suites that test this very skill, and not a namesake.
    pub fn suites_of<'a>(&'a self, skill: &'a Skill) -> impl Iterator<Item = &'a Suite> {
        self.suites().iter().filter(|suite| tests(suite, skill))
    }

    /// Every skill, in order, with the suites that test it.
    pub fn skills_with_suites(&self) -> Vec<(&Arc<Skill>, Vec<&Suite>)> {
        let mut by_skill: HashMap<&Path, Vec<&Suite>> = HashMap::new();
        for suite in self.suites() {
            if let Some(skill) = &suite.skill {
                by_skill.entry(&skill.dir).or_default().push(suite);
            }
        }
        let suites_of = |skill: &Skill| by_skill.get(&*skill.dir).cloned().unwrap_or_default();
        let skills = self.skills().iter();
        skills.map(|skill| (skill, suites_of(skill))).collect()
    }

    pub fn config(&self) -> &Config {
        &self.contents.config
    }

    /// The problems of reading, less those that are silenced.
    pub fn problems(&self) -> &[Problem] {
        &self.contents.problems
    }

    /// The errors of reading, which are never silenced.
    pub fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.problems().iter().filter(|problem| problem.is_error())
    }

    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    /// What to leave out of any further problems that a command reports.
    pub fn silence(&self) -> &Silence {
        &self.silence
    }

    /// Gives up the skills, suites, settings and problems, for a caller that goes on to own them.
    pub fn into_contents(self) -> ReadResult {
        self.contents
    }

    /// The errors about parts of the target that do not exist. They mean that the command was
    /// wrong, and not the files.
    pub fn missing_paths(&self) -> Vec<Problem> {
        let mut problems = self.problems().to_vec();
        problems.retain(|problem| problem.code == Code::NoSuchPath);
        problems
    }

    /// Silences these codes everywhere, as a flag asks. A name that is no code gives a warning.
    pub fn silence_also(&mut self, names: &[String]) {
        for name in names {
            match name.parse() {
                Ok(code) => self.silence.add(code),
                Err(message) => {
                    let problem = Problem::warning(Code::UnknownCode, message);
                    let remedy = unknown_code_remedy(name);
                    self.contents.problems.push(problem.remedy(remedy));
                }
            }
        }
        self.silence.apply(&mut self.contents.problems);
    }

    /// The problems of reading and the linter's findings, with notes, less those that are silenced.
    pub fn lint(&self) -> Vec<Problem> {
        let has_experiment = self.target.experiment.is_some();
        let mut problems = skilltrial_lint::problems_of_reading(&self.contents, has_experiment);
        self.silence.apply(&mut problems);
        problems.extend(self.findings_with_notes());
        problems
    }

    /// The linter's errors and then its warnings, less those that are silenced.
    pub fn findings(&self) -> Vec<Problem> {
        let mut findings = self.findings_with_notes();
        findings.retain(|finding| finding.severity != Severity::Note);
        findings.sort_by_key(|finding| finding.severity);
        findings
    }

    fn findings_with_notes(&self) -> Vec<Problem> {
        let mut findings = skilltrial_lint::lint(&self.contents);
        self.silence.apply_to_findings(&mut findings);
        findings
    }

    /// The problems of reading and the findings about tests, as if those followed `earlier` ones.
    pub fn lint_tests_after(mut self, earlier: Vec<Suite>) -> Vec<Problem> {
        self.contents.skills.clear();
        self.contents.suites.splice(0..0, earlier);
        let findings = self.findings_with_notes();
        [self.contents.problems, findings].concat()
    }

    /// Adds the sub-agents that have no tests yet, which reading passes by.
    pub fn add_untested_subagents(&mut self) {
        for root in self.subagent_roots() {
            for subagent in skilltrial_formats::subagents_in(&root) {
                if self.skills().iter().all(|known| known.dir != subagent.dir) {
                    self.contents.skills.push(Arc::new(subagent));
                }
            }
        }
        self.silence.learn(&self.contents);
    }

    /// The folders that the target names, and the plugins inside them.
    fn subagent_roots(&self) -> BTreeSet<PathBuf> {
        let mut roots = BTreeSet::new();
        for path in &self.target.paths {
            roots.extend(self.environment.resolve(path));
        }
        if self.target.paths.is_empty() {
            roots.insert(self.environment.cwd.clone());
        }
        for skill in self.skills() {
            if let Some(plugin) = skill.dir.parent().and_then(Path::parent)
                && roots.iter().any(|root| plugin.starts_with(root))
            {
                roots.insert(plugin.to_owned());
            }
        }
        // A skill's own `agents` folder holds its prompts.
        roots.retain(|root| !root.join("SKILL.md").exists());
        roots
    }
}

/// Whether the suite tests this skill. Only its place tells a skill from a namesake.
pub(crate) fn tests(suite: &Suite, skill: &Skill) -> bool {
    suite
        .skill
        .as_ref()
        .is_some_and(|tested| tested.dir == skill.dir)
}
