//! Other versions of the skill's file: checking them, installing them for trials, and proposing one.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;
use std::sync::Arc;

use skilltrial_agents::SkillSet;
use skilltrial_agents::supervisor::Scratch;
use skilltrial_core::{
    Code, Form, Install, Plugin, Problem, Severity, Skill, Source, Suite, Variant,
};
use skilltrial_files::{make_folder, write_into};

use super::{AuthorSession, answer_key};
use crate::proposal::Proposal;
use crate::proposal::file_change::FileChange;

/// The version of this name is the baseline of the others.
pub const CURRENT: &str = "current";

pub struct SkillVersion {
    /// The name of its arm.
    pub name: String,
    /// The text of the skill's file.
    pub text: String,
    /// The other files that differ, by their paths in the skill. One without a text is left out.
    pub files: BTreeMap<String, Option<String>>,
    /// The id of the only suite that it runs on, unless it runs on all.
    pub only_for: Option<String>,
}

impl SkillVersion {
    pub fn new(name: &str, text: &str) -> Self {
        Self {
            name: name.to_owned(),
            text: text.to_owned(),
            files: BTreeMap::new(),
            only_for: None,
        }
    }
}

/// A copy of the skill for each version. The copies last as long as this does.
pub(super) struct VersionCopies<'v> {
    _scratch: Scratch,
    skills: Vec<(&'v SkillVersion, Arc<Skill>)>,
}

impl AuthorSession<'_> {
    /// Refuses a skill whose file could not be written back as it is.
    pub fn check_editable(&self) -> Result<(), Vec<Problem>> {
        let file = &self.skill.source.file;
        if fs_err::read(file).is_ok_and(|bytes| bytes == self.skill.text.as_bytes()) {
            return Ok(());
        }
        let problem = Problem::error(Code::BadEncoding, "only a file in UTF-8 can be edited");
        Err(vec![
            problem.at(&Source::file(file)).remedy("save it as UTF-8"),
        ])
    }

    /// The errors and warnings that lint has for this text of the skill, and not for the current one.
    pub fn new_lint_faults(&self, text: &str) -> Vec<String> {
        let file = &self.skill.source.file;
        let known = self.tested.lint_unsaved(file, &self.skill.text);
        let is_known = |problem: &Problem| {
            known
                .iter()
                .any(|old| old.code == problem.code && old.message == problem.message)
        };
        let mut problems = self.tested.lint_unsaved(file, text);
        // In a person's text a missing path may be a sample, but a revision has no reason to add one.
        let is_fault =
            |it: &Problem| it.severity != Severity::Note || it.code == Code::BrokenMention;
        problems.retain(|problem| is_fault(problem) && !is_known(problem));
        problems
            .into_iter()
            .map(|problem| problem.message)
            .collect()
    }

    /// The two versions of a run that compares this text with the current one.
    pub fn against_current(&self, name: &str, text: &str) -> [SkillVersion; 2] {
        [
            SkillVersion::new(name, text),
            SkillVersion::new(CURRENT, &self.skill.text),
        ]
    }

    pub fn propose_skill_text(&self, text: &str) -> Proposal {
        self.propose(vec![FileChange::new(
            self.skill.source.file.to_path_buf(),
            Some(self.skill.text.clone()),
            Some(text.to_owned()),
        )])
    }

    pub(super) fn copy_versions<'v>(
        &self,
        versions: &'v [SkillVersion],
    ) -> io::Result<VersionCopies<'v>> {
        let scratch = Scratch::new(self.context.host)?;
        let mut skills = Vec::new();
        for (number, version) in versions.iter().enumerate() {
            let folder = make_folder(scratch.path(), Path::new(&number.to_string()))?;
            skills.push((version, Arc::new(self.copy_skill(&folder, version)?)));
        }
        Ok(VersionCopies {
            _scratch: scratch,
            skills,
        })
    }

    /// Copies this version of the skill into `folder`, without its tests.
    fn copy_skill(&self, folder: &Path, version: &SkillVersion) -> io::Result<Skill> {
        let text = &version.text;
        let file_name = Path::new(self.skill.source.file.file_name().unwrap_or_default());
        let dir = match self.skill.form {
            Form::Skill => {
                let installs = [Install::Skill(Arc::clone(&self.skill))];
                let withheld = answer_key(&self.project_suites);
                SkillSet::snapshot(
                    folder.to_owned(),
                    &installs,
                    &|skill| Some(Arc::clone(skill)),
                    &withheld,
                    &HashMap::new(),
                )?;
                let dir = folder.join("skills").join(self.skill.folder_name());
                write_into(&dir, file_name, text)?;
                for (path, text) in &version.files {
                    match text {
                        Some(text) => write_into(&dir, Path::new(path), text)?,
                        None => skilltrial_files::remove(&dir.join(path))?,
                    }
                }
                dir
            }
            Form::Subagent => {
                write_into(folder, file_name, text)?;
                folder.join(file_name)
            }
        };
        Ok(Skill {
            dir,
            ..self.tested.skill_with_text(text)
        })
    }
}

impl VersionCopies<'_> {
    /// The suite with one variant for each version, in the place of any that it had.
    pub fn as_variants_of(&self, suite: &Suite) -> Suite {
        let plain = Suite {
            variants: Vec::new(),
            ..suite.clone()
        };
        let own = self
            .skills
            .iter()
            .filter(|(version, _)| version.only_for.as_ref().is_none_or(|id| *id == suite.id));
        let variants = own.map(|(version, skill)| Variant {
            name: version.name.clone(),
            suite: with_version(&plain, skill),
        });
        Suite {
            variants: variants.collect(),
            ..plain
        }
    }
}

/// The suite with this version in the place of the skill of its name.
fn with_version(suite: &Suite, version: &Arc<Skill>) -> Suite {
    let choose = |skill: &Arc<Skill>| {
        if skill.name == version.name {
            Arc::clone(version)
        } else {
            Arc::clone(skill)
        }
    };
    let installs = suite.installs.iter().map(|install| match install {
        Install::Skill(skill) => Install::Skill(choose(skill)),
        Install::Plugin(plugin) => Install::Plugin(Arc::new(Plugin {
            skills: plugin.skills.iter().map(choose).collect(),
            ..Plugin::clone(plugin)
        })),
    });
    Suite {
        installs: installs.collect(),
        ..suite.clone()
    }
}
