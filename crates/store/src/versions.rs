//! The saved versions of skills: `.skilltrial/versions/<skill>/<number>.json`, with the content of
//! their files in `files/` beside them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use skilltrial_core::{Code, Form, Problem, Source, TestCounts};
use skilltrial_files::{SkillFile, SkillFiles, io_problem, paths, write_all};

use crate::{Store, StoreError, versioned};

const AREA: &str = "versions";
const CONTENT: &str = "files";
const LATEST: &str = "latest";
const MAX_FOLDER_NAME: usize = 60;

/// The versions of one skill, which need not exist any more.
pub struct VersionStore {
    cwd: PathBuf,
    name: String,
    /// The skill's folder, or the sub-agent's file.
    path: PathBuf,
    form: Form,
}

/// The content of `<number>.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredVersion {
    /// Each skill's versions count from 1.
    pub number: u32,
    pub saved_at: String,
    pub message: String,
    pub skill: String,
    /// The skill's folder or the sub-agent's file, relative to the project if it lies there.
    #[serde(rename = "place")]
    pub path: String,
    pub form: Form,
    pub tests: TestCounts,
    /// The first release found fewer of a skill's tests outside its folder. That one of its versions lacks
    /// such a file does not mean that the file came later.
    #[serde(default)]
    pub has_all_tests: bool,
    files: FileList,
}

/// The path, hash and mode of each file of a skill.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileList(BTreeMap<String, ListedFile>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct ListedFile {
    hash: String,
    executable: bool,
    is_test: bool,
}

/// A version that is about to be saved.
pub struct NewVersion<'a> {
    pub files: &'a SkillFiles,
    pub message: &'a str,
    pub tests: TestCounts,
    /// If one of these holds the same files, it stands for the new version.
    pub unless_same_as: &'a [StoredVersion],
}

/// The version that holds the files that were to be saved.
pub struct SavedVersion {
    pub version: StoredVersion,
    /// This is false when an earlier version already held them.
    pub is_new: bool,
}

impl VersionStore {
    pub fn new(cwd: &Path, name: &str, path: &Path, form: Form) -> Self {
        Self {
            cwd: cwd.to_owned(),
            name: name.to_owned(),
            path: path.to_owned(),
            form,
        }
    }

    /// The newest version of each skill that has one.
    pub fn newest_of_each_skill(cwd: &Path) -> Vec<StoredVersion> {
        let folders = skill_folders(cwd).into_iter();
        folders.map(|(_, newest)| newest).collect()
    }

    /// Whether a word has the form of a version's name: `3`, `v3` or `latest`.
    pub fn is_version_name(word: &str) -> bool {
        word == LATEST || parse_number(word).is_some()
    }

    /// All versions, newest first, and a warning for each that cannot be read.
    pub fn list(&self) -> (Vec<StoredVersion>, Vec<Problem>) {
        let mut versions = Vec::new();
        let mut warnings = Vec::new();
        for (_, file) in self.version_files() {
            match versioned::read(&file) {
                Ok(version) => versions.push(version),
                Err(error) => warnings.push(error.into_warning()),
            }
        }
        (versions, warnings)
    }

    /// The version with this name: `3`, `v3` or `latest`.
    pub fn get(&self, name: &str) -> Result<StoredVersion, Problem> {
        let files = self.version_files();
        for (number, file) in &files {
            if name == LATEST || parse_number(name) == Some(*number) {
                return Ok(versioned::read(file)?);
            }
        }
        let remedy = match files.first() {
            Some((newest, _)) => format!("give a number from 1 to {newest}, or `latest`"),
            None => {
                let path = self.path_in_project();
                format!("save one with `skilltrial version save {path}`")
            }
        };
        let message = format!("{} has no version `{name}`", self.name);
        Err(Problem::error(Code::NoSuchVersion, message).remedy(remedy))
    }

    pub fn save(&self, new: &NewVersion<'_>) -> Result<SavedVersion, Problem> {
        let area = Store::in_folder(&self.cwd)
            .area(AREA)
            .map_err(StoreError::from)?;
        // Two saves at once must not take the same number. Some network file systems cannot lock.
        let lock = std::fs::File::open(&area).map_err(io_problem)?;
        _ = lock.lock();
        let folder = self
            .folder()
            .unwrap_or_else(|| unused_folder(&area, &self.name));

        // The content is checked even when no version is added, since the caller may be about to
        // overwrite the only other copy.
        let list = FileList::of(new.files);
        fs_err::create_dir_all(folder.join(CONTENT)).map_err(io_problem)?;
        for (file, listed) in new.files.values().zip(list.0.values()) {
            let stored = folder.join(CONTENT).join(&listed.hash);
            if !fs_err::read(&stored).is_ok_and(|bytes| bytes == file.bytes) {
                versioned::write_atomically(&stored, &file.bytes).map_err(io_problem)?;
            }
        }
        if let Some(same) = new.unless_same_as.iter().find(|old| old.holds(&list)) {
            return Ok(SavedVersion {
                version: same.clone(),
                is_new: false,
            });
        }

        let newest = version_files(&folder).first().map_or(0, |(n, _)| *n);
        let version = StoredVersion {
            number: newest.saturating_add(1),
            saved_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            message: new.message.to_owned(),
            skill: self.name.clone(),
            path: self.path_in_project(),
            form: self.form,
            tests: new.tests,
            has_all_tests: true,
            files: list,
        };
        let file = folder.join(format!("{:04}.json", version.number));
        versioned::write(&file, serde_json::json!(version)).map_err(io_problem)?;
        Ok(SavedVersion {
            version,
            is_new: true,
        })
    }

    /// Reads a version's files, and checks each against its hash.
    pub fn load(&self, version: &StoredVersion) -> Result<SkillFiles, Problem> {
        let content = self.folder().unwrap_or_default().join(CONTENT);
        let mut files = SkillFiles::new();
        for (path, listed) in &version.files.0 {
            match listed.read(&content) {
                Some(file) if !path.starts_with('/') => files.insert(path.clone(), file),
                _ => {
                    let number = version.number;
                    let message = format!("`{path}` of version {number} is missing or damaged");
                    return Err(Problem::error(Code::StoreDamaged, message)
                        .at(&Source::file(content.join(&listed.hash)))
                        .remedy("use another version"));
                }
            };
        }
        Ok(self.under_current_name(files))
    }

    /// Writes a version into `folder`, without its tests, and returns the skill's path there.
    pub fn unpack(&self, version: &str, folder: &Path) -> Result<PathBuf, Problem> {
        let mut files = self.load(&self.get(version)?)?;
        files.retain(|path, file| {
            !file.is_test && paths::absolute(folder, path).starts_with(folder)
        });
        let path = folder.join(self.path.file_name().unwrap_or("skill".as_ref()));
        match self.form {
            Form::Skill => write_all(&files, &path)?,
            Form::Subagent => write_all(&files, folder)?,
        }
        Ok(path)
    }

    /// Gives a sub-agent's file the name that it has now. A skill's files are left as they are.
    pub fn under_current_name(&self, files: SkillFiles) -> SkillFiles {
        let (Form::Subagent, Some(name)) = (self.form, self.path.file_name()) else {
            return files;
        };
        let rename = |(path, file): (String, SkillFile)| {
            if file.is_test {
                (path, file)
            } else {
                (name.to_string_lossy().into_owned(), file)
            }
        };
        files.into_iter().map(rename).collect()
    }

    fn path_in_project(&self) -> String {
        match self.path.strip_prefix(&self.cwd) {
            Ok(relative) if relative.as_os_str().is_empty() => ".".to_owned(),
            Ok(relative) => relative.display().to_string(),
            Err(_) => self.path.display().to_string(),
        }
    }

    fn version_files(&self) -> Vec<(u32, PathBuf)> {
        let folder = self.folder();
        folder.as_deref().map(version_files).unwrap_or_default()
    }

    /// The folder of its versions. A skill keeps it when it is renamed or moved, though not both at
    /// once.
    fn folder(&self) -> Option<PathBuf> {
        let mut of_moved_skill = None;
        for (folder, newest) in skill_folders(&self.cwd) {
            let saved_from = paths::absolute(&self.cwd, &newest.path);
            if saved_from == self.path {
                return Some(folder);
            }
            if newest.skill == self.name && !saved_from.exists() {
                of_moved_skill.get_or_insert(folder);
            }
        }
        of_moved_skill
    }
}

impl StoredVersion {
    pub fn file_count(&self) -> usize {
        self.files.0.len()
    }

    /// Whether it holds exactly these paths, with the same content and mode.
    pub fn holds(&self, files: &FileList) -> bool {
        self.files.facts().eq(files.facts())
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.files.0.contains_key(name)
    }
}

impl FileList {
    pub fn of(files: &SkillFiles) -> Self {
        let listed = files.iter().map(|(path, file)| {
            let listed = ListedFile {
                hash: file.hash(),
                executable: file.executable,
                is_test: file.is_test,
            };
            (path.clone(), listed)
        });
        Self(listed.collect())
    }

    fn facts(&self) -> impl Iterator<Item = (&String, &String, bool)> {
        let files = self.0.iter();
        files.map(|(path, file)| (path, &file.hash, file.executable))
    }
}

impl ListedFile {
    /// Returns `None` if the content is missing or damaged.
    fn read(&self, content: &Path) -> Option<SkillFile> {
        // A damaged hash must not be taken for a path.
        if !self.hash.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return None;
        }
        let file = SkillFile {
            bytes: fs_err::read(content.join(&self.hash)).ok()?,
            executable: self.executable,
            is_test: self.is_test,
        };
        (file.hash() == self.hash).then_some(file)
    }
}

fn parse_number(name: &str) -> Option<u32> {
    name.strip_prefix('v').unwrap_or(name).parse().ok()
}

/// Each skill's folder of versions, with the newest version that can be read.
fn skill_folders(cwd: &Path) -> Vec<(PathBuf, StoredVersion)> {
    let mut folders = entries_of(&Store::in_folder(cwd).root().join(AREA));
    folders.sort();
    let with_newest = |folder: PathBuf| {
        let mut files = version_files(&folder).into_iter();
        let newest = files.find_map(|(_, file)| versioned::read(&file).ok())?;
        Some((folder, newest))
    };
    folders.into_iter().filter_map(with_newest).collect()
}

/// The numbers and files of the versions in one skill's folder, newest first.
fn version_files(folder: &Path) -> Vec<(u32, PathBuf)> {
    let with_number = |path: PathBuf| {
        let stem = path.file_name()?.to_str()?.strip_suffix(".json")?;
        Some((stem.parse().ok()?, path))
    };
    let mut files = Vec::from_iter(entries_of(folder).into_iter().filter_map(with_number));
    files.sort_by(|one, other| other.cmp(one));
    files
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// A folder for a skill's first version. A namesake may already have the plain name.
fn unused_folder(area: &Path, skill: &str) -> PathBuf {
    let name: String = skill.chars().take(MAX_FOLDER_NAME).collect();
    let name = name.replace(|letter: char| !letter.is_alphanumeric(), "-");
    let mut folder = area.join(&name);
    let mut number = 1_u64;
    while folder.exists() {
        number += 1;
        folder = area.join(format!("{name}~{number}"));
    }
    folder
}
