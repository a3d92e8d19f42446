//! The saved versions of one skill: `.skilltrial/versions/<skill>/<number>.json`, and their content in `files/`.

mod diff;
mod restore;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use skilltrial_core::{Code, Form, Problem, Severity, Skill, Source, Suite};
use skilltrial_store::{Store, StoreError, versioned};

use crate::files::{self, File, Files, io_problem};
use crate::snapshot::{Links, Snapshot};
use crate::{Context, Subject, TestCounts};
pub use diff::{Change, ChangeKind};
pub(crate) use restore::Reach;
pub use restore::Restored;

const AREA: &str = "versions";
const CONTENT: &str = "files";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    /// Counts from 1 for each skill.
    pub number: u32,
    pub saved_at: String,
    pub message: String,
    pub skill: String,
    /// The skill's folder or the sub-agent's file, from the project.
    pub place: String,
    pub form: Form,
    pub tests: TestCounts,
    files: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    hash: String,
    executable: bool,
    is_test: bool,
}

impl Version {
    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    fn holds_exactly(&self, entries: &BTreeMap<String, Entry>) -> bool {
        let same = |((path, own), (other_path, other)): ((&String, &Entry), (&String, &Entry))| {
            (path, &own.hash, own.executable) == (other_path, &other.hash, other.executable)
        };
        self.files.len() == entries.len() && self.files.iter().zip(entries).all(same)
    }
}

pub struct Saved {
    pub version: Version,
    /// False when this version already held the same files.
    pub is_new: bool,
    pub problems: Vec<Problem>,
}

pub struct History {
    pub name: String,
    context: Context,
    place: PathBuf,
    form: Form,
    suites: Vec<Suite>,
    /// Of reading the skill.
    problems: Vec<Problem>,
}

impl History {
    /// As [`Subject::find`], and also a skill that was deleted since it was saved.
    pub fn find(context: &Context, name: &str) -> Result<Self, Problem> {
        Subject::find(context, name)
            .map(Self::of)
            .or_else(|problem| {
                let path = files::absolute(&context.cwd, name);
                let is_meant = |it: &Version| {
                    it.skill == name || files::absolute(&context.cwd, &it.place) == path
                };
                match &Vec::from_iter(
                    shelves(context)
                        .into_iter()
                        .map(|(_, it)| it)
                        .filter(is_meant),
                )[..]
                {
                    [only] => Ok(Self::at(
                        context,
                        &only.skill,
                        files::absolute(&context.cwd, &only.place),
                        only.form,
                    )),
                    _ => Err(problem),
                }
            })
    }

    pub fn of(subject: Subject) -> Self {
        let Subject {
            skill,
            suites,
            problems,
            context,
        } = subject;
        Self {
            suites,
            problems,
            ..Self::at(&context, &skill.name, skill.dir.clone(), skill.form)
        }
    }

    /// Of whatever lies in this place, a skill or not.
    fn at(context: &Context, name: &str, place: PathBuf, form: Form) -> Self {
        let (suites, problems) = (Vec::new(), Vec::new());
        Self {
            name: name.to_owned(),
            context: context.clone(),
            place,
            form,
            suites,
            problems,
        }
    }

    /// Of every skill that has a version.
    pub fn all(context: &Context) -> Vec<Self> {
        let find = |it: Version| {
            Self::find(context, &it.place)
                .or_else(|_| Self::find(context, &it.skill))
                .ok()
        };
        shelves(context)
            .into_iter()
            .filter_map(|(_, newest)| find(newest))
            .collect()
    }

    /// Newest first. One that cannot be read is a warning.
    pub fn versions(&self) -> (Vec<Version>, Vec<Problem>) {
        let (mut versions, mut problems) = (Vec::new(), Vec::new());
        for (_, file) in self.shelf().iter().flat_map(|shelf| numbered(shelf)) {
            match versioned::read(&file) {
                Ok(version) => versions.push(version),
                Err(error) => problems.push(Problem {
                    severity: Severity::Warning,
                    ..error.into()
                }),
            }
        }
        (versions, problems)
    }

    /// Whether a word has the form of a version's name: `3`, `v3` or `latest`.
    pub fn names_a_version(word: &str) -> bool {
        word == "latest" || number_in(word).is_some()
    }

    pub fn version(&self, name: &str) -> Result<Version, Problem> {
        let all = self
            .shelf()
            .map(|shelf| numbered(&shelf))
            .unwrap_or_default();
        if let Some((_, file)) = all
            .iter()
            .find(|(number, _)| name == "latest" || number_in(name) == Some(*number))
        {
            return Ok(versioned::read(file)?);
        }
        let remedy = match all.first() {
            Some((newest, _)) => format!("give a number from 1 to {newest}, or `latest`"),
            None => format!(
                "save one with `skilltrial version save {}`",
                self.context.shown(&self.place)
            ),
        };
        Err(Problem::error(
            Code::NoSuchVersion,
            format!("{} has no version `{name}`", self.name),
        )
        .remedy(remedy))
    }

    /// The number of the newest version that holds exactly what is on disk now.
    pub fn current(&self) -> Result<Option<u32>, Problem> {
        let entries = entries(&self.snapshot()?.files);
        Ok(self
            .versions()
            .0
            .iter()
            .find(|version| version.holds_exactly(&entries))
            .map(|it| it.number))
    }

    /// Adds no version when the newest holds the same files and there is no new message.
    pub fn save(&self, message: &str) -> Result<Saved, Problem> {
        let snapshot = self.snapshot()?;
        if snapshot.files.is_empty() {
            let problem = Problem::error(Code::NoSkill, format!("{} no longer exists", self.name));
            return Err(problem.remedy("`skilltrial version restore` brings it back"));
        }
        let newest = self
            .version("latest")
            .ok()
            .filter(|it| message.is_empty() || it.message == message);
        self.keep(&snapshot, message, newest.as_slice())
    }

    fn snapshot(&self) -> Result<Snapshot, Problem> {
        let mut snapshot = Snapshot::new(
            &self.place,
            self.form,
            &self.suites,
            &self.context,
            Links::Anywhere,
        );
        snapshot.add_skill_and_tests(&self.suites, &self.problems)?;
        Ok(snapshot)
    }

    /// Saves a snapshot, unless one of `candidates` holds the same.
    fn keep(
        &self,
        snapshot: &Snapshot,
        message: &str,
        candidates: &[Version],
    ) -> Result<Saved, Problem> {
        let (files, problems) = (entries(&snapshot.files), snapshot.problems.clone());
        let area = Store::in_folder(&self.context.cwd)
            .area(AREA)
            .map_err(StoreError::from)?;
        // Two saves at once must not take the same number. Some network file systems cannot lock.
        let lock = std::fs::File::open(&area).map_err(io_problem)?;
        _ = lock.lock();
        let shelf = self
            .shelf()
            .unwrap_or_else(|| free_shelf(&area, &self.name));
        fs_err::create_dir_all(shelf.join(CONTENT)).map_err(io_problem)?;
        // Also when no version is added: what is about to be overwritten must really be here.
        for (file, entry) in snapshot.files.values().zip(files.values()) {
            let stored = shelf.join(CONTENT).join(&entry.hash);
            if fs_err::read(&stored).ok().as_ref() != Some(&file.bytes) {
                versioned::write_atomically(&stored, &file.bytes).map_err(io_problem)?;
            }
        }
        if let Some(same) = candidates
            .iter()
            .find(|version| version.holds_exactly(&files))
        {
            return Ok(Saved {
                version: same.clone(),
                is_new: false,
                problems,
            });
        }
        let version = Version {
            number: numbered(&shelf)
                .first()
                .map_or(1, |(newest, _)| newest.saturating_add(1)),
            saved_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            message: message.to_owned(),
            skill: self.name.clone(),
            place: self.context.shown(&self.place),
            form: self.form,
            tests: TestCounts::of(&self.suites),
            files,
        };
        let file = shelf.join(format!("{:04}.json", version.number));
        versioned::write(&file, serde_json::json!(version)).map_err(io_problem)?;
        Ok(Saved {
            version,
            is_new: true,
            problems,
        })
    }

    fn load(&self, version: &Version) -> Result<Files, Problem> {
        let content = self.shelf().unwrap_or_default().join(CONTENT);
        let load = |(path, entry): (&String, &Entry)| {
            let stored = content.join(&entry.hash);
            let bytes = blake3::Hash::from_hex(&entry.hash)
                .ok()
                .and_then(|_| fs_err::read(&stored).ok());
            let file = bytes.map(|bytes| File {
                bytes,
                executable: entry.executable,
                is_test: entry.is_test,
            });
            let is_sound = |file: &File| file.hash() == entry.hash && !path.starts_with('/');
            file.filter(is_sound)
                .map(|file| (path.clone(), file))
                .ok_or_else(|| {
                    let message = format!(
                        "`{path}` of version {} is missing or damaged",
                        version.number
                    );
                    Problem::error(Code::StoreDamaged, message)
                        .at(&Source::file(&stored))
                        .remedy("use another version")
                })
        };
        Ok(self.under_own_name(version.files.iter().map(load).collect::<Result<_, _>>()?))
    }

    /// A sub-agent's file may have had another name.
    fn under_own_name(&self, files: Files) -> Files {
        let own = self
            .place
            .file_name()
            .filter(|_| self.form == Form::Subagent)
            .map(|it| it.to_string_lossy());
        let rename = |(path, file): (String, File)| match &own {
            Some(own) if !file.is_test => (own.to_string(), file),
            _ => (path, file),
        };
        files.into_iter().map(rename).collect()
    }

    /// The folder of its versions. A skill keeps it when it is renamed or moved, though not both at once.
    fn shelf(&self) -> Option<PathBuf> {
        let shelves = shelves(&self.context);
        let place = |version: &Version| files::absolute(&self.context.cwd, &version.place);
        let moved = || {
            shelves
                .iter()
                .find(|(_, it)| it.skill == self.name && !place(it).exists())
        };
        shelves
            .iter()
            .find(|(_, it)| place(it) == self.place)
            .or_else(moved)
            .map(|(shelf, _)| shelf.clone())
    }
}

/// Writes a version of a skill into `folder`, without its tests, and gives its path there.
pub fn unpack_version(
    cwd: &Path,
    skill: &Skill,
    version: &str,
    folder: &Path,
) -> Result<PathBuf, Problem> {
    let context = Context {
        cwd: cwd.to_owned(),
        variables: BTreeMap::new(),
    };
    let history = History::at(&context, &skill.name, skill.dir.clone(), skill.form);
    let mut files = history.load(&history.version(version)?)?;
    files.retain(|path, file| !file.is_test && files::absolute(folder, path).starts_with(folder));
    let path = folder.join(skill.dir.file_name().unwrap_or("skill".as_ref()));
    files::write_all(
        &files,
        if skill.form == Form::Skill {
            &path
        } else {
            folder
        },
    )?;
    Ok(path)
}

fn entries(files: &Files) -> BTreeMap<String, Entry> {
    let entry = |file: &File| Entry {
        hash: file.hash(),
        executable: file.executable,
        is_test: file.is_test,
    };
    files
        .iter()
        .map(|(path, file)| (path.clone(), entry(file)))
        .collect()
}

fn number_in(name: &str) -> Option<u32> {
    name.strip_prefix('v').unwrap_or(name).parse().ok()
}

/// Each skill's folder of versions, with the newest that can be read.
fn shelves(context: &Context) -> Vec<(PathBuf, Version)> {
    let area = Store::in_folder(&context.cwd).root().join(AREA);
    let mut folders = Vec::from_iter(
        area.read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.path()),
    );
    folders.sort();
    let newest = |shelf: &Path| {
        numbered(shelf)
            .iter()
            .find_map(|(_, file)| versioned::read(file).ok())
    };
    folders
        .into_iter()
        .filter_map(|shelf| Some((shelf.clone(), newest(&shelf)?)))
        .collect()
}

/// The files of a shelf's versions, newest first.
fn numbered(shelf: &Path) -> Vec<(u32, PathBuf)> {
    let number = |path: &Path| {
        path.file_name()?
            .to_str()?
            .strip_suffix(".json")?
            .parse()
            .ok()
    };
    let paths = shelf
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut files = Vec::from_iter(paths.filter_map(|path| Some((number(&path)?, path))));
    files.sort_by(|one, other| other.cmp(one));
    files
}

fn free_shelf(area: &Path, name: &str) -> PathBuf {
    let name: String = name
        .chars()
        .take(60)
        .map(|it| if it.is_alphanumeric() { it } else { '-' })
        .collect();
    let others = (2..).map(|number: u32| area.join(format!("{name}~{number}")));
    [area.join(&name)]
        .into_iter()
        .chain(others)
        .find(|shelf| !shelf.exists())
        .unwrap_or_default()
}
