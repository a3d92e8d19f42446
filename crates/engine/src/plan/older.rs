//! Finds the skills that `--against DIR`, `git:REF` or `version:N` names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use skilltrial_core::{Code, Install, Problem, Skill};
use walkdir::WalkDir;

const HOW: &str = "--against takes none, without-skill, a skill's folder, git:REF, version:N, or the name of a variant or model";

pub(super) struct BaselineResolver<'a> {
    cwd: &'a Path,
    scratch: &'a Path,
    /// The skills of each repository at each ref, and of each saved version.
    checkouts: HashMap<(PathBuf, String), Vec<Arc<Skill>>>,
}

impl<'a> BaselineResolver<'a> {
    pub fn new(cwd: &'a Path, scratch: &'a Path) -> Self {
        Self {
            cwd,
            scratch,
            checkouts: HashMap::new(),
        }
    }

    /// The versions of `subjects` there. A folder that has none gives all its skills, as rivals.
    pub fn find(
        &mut self,
        place: &str,
        subjects: &[Arc<Skill>],
    ) -> Result<Vec<Arc<Skill>>, Problem> {
        if let Some(version) = place.strip_prefix("version:") {
            return subjects
                .iter()
                .map(|subject| self.saved(subject, version))
                .collect();
        }
        let Some(reference) = place.strip_prefix("git:") else {
            let found = skills_in(&self.cwd.join(place));
            if found.is_empty() {
                return Err(Problem::error(
                    Code::AgainstNotFound,
                    format!("there is no skill at `{place}`"),
                )
                .remedy(HOW));
            }
            let versions = Vec::from_iter(
                found
                    .iter()
                    .filter(|it| subjects.iter().any(|own| own.name == it.name))
                    .cloned(),
            );
            return Ok(if versions.is_empty() { found } else { versions });
        };
        let failed = |detail: String| {
            Problem::error(
                Code::AgainstNotFound,
                format!("cannot read {place}: {detail}"),
            )
            .remedy(HOW)
        };
        let mut versions = Vec::new();
        for subject in subjects {
            let repository = subject
                .dir
                .ancestors()
                .find(|dir| dir.join(".git").exists());
            let repository = repository
                .ok_or_else(|| failed(format!("{} is in no git repository", subject.name)))?;
            let same_place = subject.dir.strip_prefix(repository).unwrap_or(&subject.dir);
            let namesakes = self
                .checkout(repository, reference)
                .map_err(failed)?
                .iter()
                .filter(|it| it.name == subject.name && it.form == subject.form);
            versions.extend(
                namesakes
                    .min_by_key(|it| !it.dir.ends_with(same_place))
                    .cloned(),
            );
        }
        if versions.is_empty() {
            Err(failed("it holds no skill of this name".into()))
        } else {
            Ok(versions)
        }
    }

    fn saved(&mut self, subject: &Skill, version: &str) -> Result<Arc<Skill>, Problem> {
        let key = (subject.dir.clone(), format!("version:{version}"));
        if !self.checkouts.contains_key(&key) {
            let folder = self
                .scratch
                .join(format!("version-{}", self.checkouts.len()));
            let path = skilltrial_packages::unpack_version(self.cwd, subject, version, &folder)?;
            self.checkouts.insert(key.clone(), skills_in(&path));
        }
        self.checkouts
            .get(&key)
            .and_then(|skills| skills.first())
            .cloned()
            .ok_or_else(|| {
                Problem::error(
                    Code::AgainstNotFound,
                    format!("version {version} of {} holds no skill", subject.name),
                )
                .remedy("`skilltrial version list` shows the others")
            })
    }

    fn checkout(&mut self, repository: &Path, reference: &str) -> Result<&[Arc<Skill>], String> {
        let key = (repository.to_owned(), reference.to_owned());
        if !self.checkouts.contains_key(&key) {
            let folder = self.scratch.join(format!("git-{}", self.checkouts.len()));
            let tree = folder.join(repository.file_name().unwrap_or("repository".as_ref()));
            fs_err::create_dir_all(&tree).map_err(|error| error.to_string())?;
            // With an index of our own, nothing in the user's repository changes and no hook runs.
            let git = |arguments: &[&str]| {
                let mut command = Command::new("git");
                command
                    .arg("-C")
                    .arg(repository)
                    .env("GIT_INDEX_FILE", folder.join("index"))
                    .stdin(Stdio::null());
                let output = command
                    .args(arguments)
                    .output()
                    .map_err(|error| format!("git: {error}"))?;
                let said = String::from_utf8_lossy(&output.stderr)
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .to_owned();
                if output.status.success() {
                    Ok(())
                } else {
                    Err(said)
                }
            };
            git(&[
                "read-tree",
                "--no-sparse-checkout",
                "--end-of-options",
                reference,
            ])?;
            git(&[
                "checkout-index",
                "--all",
                &format!("--prefix={}/", tree.display()),
            ])?;
            let files = WalkDir::new(&tree)
                .sort_by_file_name()
                .into_iter()
                .flatten();
            let places = files.filter_map(|it| match it.path().parent()? {
                folder if it.file_name() == "SKILL.md" => Some(folder.to_owned()),
                folder => (folder.ends_with("agents") && it.file_type().is_file())
                    .then(|| it.path().to_owned()),
            });
            self.checkouts.insert(
                key.clone(),
                places.flat_map(|place| skills_in(&place)).collect(),
            );
        }
        Ok(self
            .checkouts
            .get(&key)
            .map(Vec::as_slice)
            .unwrap_or_default())
    }
}

fn skills_in(folder: &Path) -> Vec<Arc<Skill>> {
    skilltrial_formats::read_installs(folder)
        .0
        .iter()
        .flat_map(Install::skills)
        .cloned()
        .collect()
}
