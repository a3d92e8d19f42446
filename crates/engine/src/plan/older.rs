//! Finds the skills that `--against DIR`, `git:REF` or `version:N` names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Code, Install, Problem, Skill};
use skilltrial_project::{Git, GitError};
use skilltrial_store::VersionStore;
use walkdir::WalkDir;

const REMEDY: &str = "--against takes none, without-skill, a skill's folder, git:REF, version:N, \
                      or the name of a variant or model";

/// Finds other versions of the skills under test. It unpacks each revision and version only once.
pub(crate) struct BaselineResolver<'a> {
    cwd: &'a Path,
    /// The temporary folder that receives them.
    scratch: &'a Path,
    git: Git<'a>,
    /// The skills of each repository at each revision.
    checkouts: HashMap<(PathBuf, String), Vec<Arc<Skill>>>,
    /// Each saved version, by the path of its skill and its name.
    saved: HashMap<(PathBuf, String), Arc<Skill>>,
}

impl<'a> BaselineResolver<'a> {
    pub fn new(cwd: &'a Path, scratch: &'a Path, git: Git<'a>) -> Self {
        Self {
            cwd,
            scratch,
            git,
            checkouts: HashMap::new(),
            saved: HashMap::new(),
        }
    }

    /// The versions of the `tested` skills that a value of `--against` names.
    pub fn find(
        &mut self,
        against: &str,
        tested: &[Arc<Skill>],
    ) -> Result<Vec<Arc<Skill>>, Problem> {
        if let Some(version) = against.strip_prefix("version:") {
            let saved = tested.iter().map(|skill| self.saved(skill, version));
            saved.collect()
        } else if let Some(revision) = against.strip_prefix("git:") {
            self.at_revision(revision, tested)
                .map_err(|why| not_found(format!("cannot read {against}: {why}")))
        } else {
            self.in_folder(against, tested)
        }
    }

    /// A folder that has no version of the tested skills gives all its skills, as rivals.
    fn in_folder(&self, folder: &str, tested: &[Arc<Skill>]) -> Result<Vec<Arc<Skill>>, Problem> {
        let mut found = skills_in(&self.cwd.join(folder));
        if found.is_empty() {
            return Err(not_found(format!("there is no skill at `{folder}`")));
        }
        let is_version = |other: &Arc<Skill>| tested.iter().any(|skill| skill.name == other.name);
        if found.iter().any(is_version) {
            found.retain(is_version);
        }
        Ok(found)
    }

    fn at_revision(
        &mut self,
        revision: &str,
        tested: &[Arc<Skill>],
    ) -> Result<Vec<Arc<Skill>>, String> {
        let mut versions = Vec::new();
        for skill in tested {
            let Some(repository) = skill.dir.ancestors().find(|dir| dir.join(".git").exists())
            else {
                return Err(format!("{} is in no git repository", skill.name));
            };
            let same_path = skill.dir.strip_prefix(repository).unwrap_or(&skill.dir);
            // Of several namesakes, the one at the same path is meant.
            let version = self
                .check_out(repository, revision)
                .map_err(|error| error.to_string())?
                .iter()
                .filter(|old| old.name == skill.name && old.form == skill.form)
                .min_by_key(|old| !old.dir.ends_with(same_path));
            versions.extend(version.cloned());
        }
        if versions.is_empty() {
            return Err("it holds no skill of this name".into());
        }
        Ok(versions)
    }

    fn check_out(&mut self, repository: &Path, revision: &str) -> Result<&[Arc<Skill>], GitError> {
        let key = (repository.to_owned(), revision.to_owned());
        if !self.checkouts.contains_key(&key) {
            let scratch = self.scratch.join(format!("git-{}", self.checkouts.len()));
            let folder = self.git.check_out(repository, revision, &scratch)?;
            self.checkouts.insert(key.clone(), skills_below(&folder));
        }
        Ok(self.checkouts.entry(key).or_default())
    }

    fn saved(&mut self, skill: &Skill, version: &str) -> Result<Arc<Skill>, Problem> {
        let key = (skill.dir.clone(), version.to_owned());
        if let Some(known) = self.saved.get(&key) {
            return Ok(Arc::clone(known));
        }
        let folder = self.scratch.join(format!("version-{}", self.saved.len()));
        // A failed attempt may have left files here.
        _ = skilltrial_files::remove(&folder);
        let versions = VersionStore::new(self.cwd, &skill.name, &skill.dir, skill.form);
        let path = versions.unpack(version, &folder)?;
        let Some(old) = skills_in(&path).into_iter().next() else {
            let message = format!("version {version} of {} holds no skill", skill.name);
            return Err(not_found(message).remedy("`skilltrial version list` shows the others"));
        };
        self.saved.insert(key, Arc::clone(&old));
        Ok(old)
    }
}

fn not_found(message: String) -> Problem {
    Problem::error(Code::AgainstNotFound, message).remedy(REMEDY)
}

/// Every skill and sub-agent below a folder, at any depth.
fn skills_below(root: &Path) -> Vec<Arc<Skill>> {
    let mut skills = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name().into_iter().flatten() {
        let folder = entry.path().parent().unwrap_or(root);
        if entry.file_name() == "SKILL.md" {
            skills.extend(skills_in(folder));
        } else if folder.ends_with("agents") && entry.file_type().is_file() {
            skills.extend(skills_in(entry.path()));
        }
    }
    skills
}

/// The skills of one skill's folder, plugin or sub-agent's file.
fn skills_in(path: &Path) -> Vec<Arc<Skill>> {
    let (installs, _problems) = skilltrial_formats::read_installs(path);
    installs.iter().flat_map(Install::skills).cloned().collect()
}
