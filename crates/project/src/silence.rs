//! Which problems the user has asked not to see.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Problem, Skill};
use skilltrial_formats::ReadResult;

/// The one rule for what is left out of a command's problems.
///
/// A code is silenced by the project's list, by a flag, or by the list of the skill that the
/// problem is about. A problem is about a skill when its file is one of the skill's tests or lies
/// in the skill's folder. A problem about no one skill is silenced when every selected skill
/// silences it. Errors are never silenced, except among the linter's findings.
#[derive(Clone, Debug, Default)]
pub struct Silence {
    /// The codes of the project's list and of flags.
    everywhere: BTreeSet<Code>,
    /// Each skill's list, by the skill's folder.
    by_skill: HashMap<PathBuf, BTreeSet<Code>>,
    /// For each test file, dataset or reference, the folders of the skills that it tests.
    tested_by: HashMap<PathBuf, Vec<PathBuf>>,
    /// The folders of the skills that the command works on.
    selected: Vec<PathBuf>,
    /// A problem's file may have been made relative to this folder.
    cwd: PathBuf,
}

impl Silence {
    /// Every skill of the project is selected.
    pub(crate) fn new(contents: &ReadResult, cwd: &Path) -> Self {
        let mut silence = Self {
            everywhere: contents.config.project.silence.iter().copied().collect(),
            cwd: cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned()),
            ..Self::default()
        };
        silence.learn(contents);
        silence
    }

    /// Records the skills' lists, and which files are about which skill.
    pub(crate) fn learn(&mut self, contents: &ReadResult) {
        self.selected.clear();
        for skill in &contents.skills {
            let settings = contents.config.for_skill(Some(&skill.name));
            let codes = settings.silence.iter().copied().collect();
            self.by_skill.insert(skill.dir.clone(), codes);
            self.selected.push(skill.dir.clone());
        }
        for suite in &contents.suites {
            let Some(skill) = &suite.skill else { continue };
            let answer_key = suite.answer_key.iter().map(PathBuf::as_path);
            for file in answer_key.chain([&*suite.source.file]) {
                let skills = self.tested_by.entry(file.to_owned()).or_default();
                if !skills.contains(&skill.dir) {
                    skills.push(skill.dir.clone());
                }
            }
        }
    }

    pub(crate) fn add(&mut self, code: Code) {
        self.everywhere.insert(code);
    }

    /// The rule for a command that works on only these of the project's skills.
    pub fn selecting<'a>(&self, skills: impl IntoIterator<Item = &'a Skill>) -> Self {
        Self {
            selected: skills.into_iter().map(|skill| skill.dir.clone()).collect(),
            ..self.clone()
        }
    }

    /// Removes the warnings and notes that are silenced.
    pub fn apply(&self, problems: &mut Vec<Problem>) {
        problems.retain(|problem| !self.hides(problem));
    }

    /// Removes the linter's findings that are silenced, errors too.
    pub(crate) fn apply_to_findings(&self, findings: &mut Vec<Problem>) {
        findings.retain(|finding| !self.lists(finding.code, self.skills_concerned(finding)));
    }

    pub fn hides(&self, problem: &Problem) -> bool {
        !problem.is_error() && self.lists(problem.code, self.skills_concerned(problem))
    }

    /// Like [`hides`](Self::hides), where the caller knows which skill the problem is about.
    pub fn hides_about(&self, problem: &Problem, skill: &Skill) -> bool {
        !problem.is_error() && self.lists(problem.code, std::slice::from_ref(&skill.dir))
    }

    /// The codes that are silenced for a skill, or with `None` for a problem about no one skill.
    /// A run stores them, since some problems arise only when it is summarised.
    pub fn codes(&self, skill: Option<&Skill>) -> Vec<Code> {
        let skills = match skill {
            Some(skill) => std::slice::from_ref(&skill.dir),
            None => &self.selected,
        };
        let all = Code::ALL.iter().copied();
        all.filter(|code| self.lists(*code, skills)).collect()
    }

    /// Whether the code is silenced everywhere, or by all of these skills.
    fn lists(&self, code: Code, skills: &[PathBuf]) -> bool {
        let silences = |skill: &PathBuf| {
            let codes = self.by_skill.get(skill);
            codes.is_some_and(|codes| codes.contains(&code))
        };
        self.everywhere.contains(&code) || (!skills.is_empty() && skills.iter().all(silences))
    }

    /// The skills that a problem is about, or else the selected ones. The nearest claim on its file
    /// counts, so a nested skill's problems are not those of the skill around it.
    fn skills_concerned(&self, problem: &Problem) -> &[PathBuf] {
        let Some(file) = &problem.file else {
            return &self.selected;
        };
        for place in self.cwd.join(file).ancestors() {
            if let Some(skills) = self.tested_by.get(place) {
                return skills;
            }
            if let Some((skill, _)) = self.by_skill.get_key_value(place) {
                return std::slice::from_ref(skill);
            }
        }
        &self.selected
    }
}
