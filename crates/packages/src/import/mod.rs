//! Brings skills with their tests into the project. An [`Offer`] is fetched apart, then installed.

mod git;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use skilltrial_core::{Cancel, Code, Form, Problem, Skill, Source, WorkspacePath};
use tempfile::TempDir;

use crate::export::read_back::has_tests_of;
use crate::files::{self, Allowance, File, Files, io_problem};
use crate::snapshot::Links;
use crate::subject::which_skill;
use crate::versions::Reach;
use crate::{Context, History, MAX_BYTES, Package, Subject, TestCounts, Tests, archive};

/// The skills that a source holds.
pub struct Offer {
    /// Without any password.
    label: String,
    /// Where they are read.
    context: Context,
    root: PathBuf,
    /// Set when the source was unpacked. Its top then has a name of ours.
    scratch: Option<TempDir>,
}

#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// Names of skills. With none, the source must hold one skill, unless `all`.
    pub skills: Vec<String>,
    pub all: bool,
    /// The folder that receives them, if not the usual one.
    pub into: Option<PathBuf>,
    /// A skill that is already there is saved as a version and then replaced.
    pub replace: bool,
}

#[derive(Debug, Serialize)]
pub struct Imported {
    pub name: String,
    /// From the working directory.
    pub path: String,
    pub tests: TestCounts,
    #[serde(flatten)]
    pub arrival: Arrival,
    #[serde(skip)]
    pub problems: Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "outcome")]
pub enum Arrival {
    New,
    Unchanged,
    /// What was there is this version now.
    Replaced {
        saved_as: u32,
    },
}

/// A skill that nothing keeps from being written.
struct Ready {
    skill: Arc<Skill>,
    package: Package,
    path: PathBuf,
    there: Option<Subject>,
    reach: Reach,
}

impl fmt::Display for Imported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name, path, tests, ..
        } = self;
        match self.arrival {
            Arrival::New => write!(formatter, "imported {name} to {path}, with {tests}"),
            Arrival::Unchanged => write!(formatter, "{name} is already in {path}, and the same"),
            Arrival::Replaced { saved_as } => {
                write!(
                    formatter,
                    "replaced {name} in {path}, with {tests}; what was there is version {saved_as}"
                )
            }
        }
    }
}

impl Offer {
    /// From a folder, a `.zip`, `.skill` or `.md` file, or a git or GitHub URL.
    pub fn open(context: &Context, source: &str, cancel: &Cancel) -> Result<Self, Problem> {
        let Ok(path) = context.cwd.join(source).canonicalize() else {
            return Self::fetch(context, source, cancel);
        };
        let path = if path.ends_with("SKILL.md") {
            files::absolute(&path, "..")
        } else {
            path
        };
        if path.is_dir() {
            let context = Context {
                cwd: path.clone(),
                ..context.clone()
            };
            return Ok(Self {
                label: source.to_owned(),
                context,
                root: path,
                scratch: None,
            });
        }
        let found = fs_err::metadata(&path).map_err(io_problem)?;
        Allowance::default().take(
            if found.is_file() {
                found.len()
            } else {
                MAX_BYTES + 1
            },
            source,
        )?;
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Self::upload(
            context,
            vec![(name, fs_err::read(&path).map_err(io_problem)?)],
        )
    }

    /// From a git or GitHub URL. A branch, tag or commit may follow a `#`.
    pub fn fetch(context: &Context, url: &str, cancel: &Cancel) -> Result<Self, Problem> {
        let address = git::Address::parse(url.trim())?;
        let mut offer = Self::empty(context, &address.label(), &address.name())?;
        offer.root = git::check_out(&address, &offer.root, cancel)?;
        Ok(offer)
    }

    /// From one archive, or from loose files by their relative paths.
    pub fn upload(context: &Context, uploads: Vec<(String, Vec<u8>)>) -> Result<Self, Problem> {
        let label = uploads
            .first()
            .and_then(|(name, _)| name.split('/').next())
            .unwrap_or("upload")
            .to_owned();
        let mut files = Files::new();
        match uploads.as_slice() {
            [(name, bytes)] if !name.ends_with(".md") => files = archive::read(bytes)?,
            _ => {
                let mut allowance = Allowance::default();
                for (name, bytes) in uploads {
                    allowance.take(bytes.len() as u64, &name)?;
                    // A browser does not say which files are programs.
                    let file = File {
                        executable: bytes.starts_with(b"#!"),
                        ..File::plain(bytes)
                    };
                    archive::add(&mut files, archive::safe_path(&name)?, file)?;
                }
            }
        }
        let stem = Path::new(&label)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let mut offer = Self::empty(context, &label, &stem)?;
        files::write_all(&files, &offer.root)?;
        // One Markdown file that is no SKILL.md can only be a sub-agent.
        if let Some(only) = files
            .keys()
            .next()
            .filter(|it| files.len() == 1 && !it.ends_with("SKILL.md"))
        {
            offer.root.push(only);
        }
        Ok(offer)
    }

    fn empty(context: &Context, label: &str, name: &str) -> Result<Self, Problem> {
        let (scratch, context) = context.scratch()?;
        let root = context.cwd.join(folder_name(name).unwrap_or("skill"));
        fs_err::create_dir(&root).map_err(io_problem)?;
        Ok(Self {
            label: label.to_owned(),
            context,
            root,
            scratch: Some(scratch),
        })
    }

    /// Writes nothing unless every chosen skill can be written.
    pub fn install(&self, context: &Context, choice: &Choice) -> Result<Vec<Imported>, Problem> {
        let mut ready = Vec::<Ready>::new();
        for skill in self
            .chosen(choice)
            .map_err(|problem| self.located(problem))?
        {
            let offered = Subject::find(&self.context, &skill.dir.to_string_lossy())
                .map_err(|it| self.located(it))?;
            let package = self
                .package(&offered)
                .map_err(|problem| self.located(problem))?;
            let parent = choice.into.as_ref().map_or_else(
                || usual_home(context, skill.form),
                |it| context.cwd.join(it),
            );
            let path = files::absolute(&context.cwd, parent.join(&package.name));
            if ready.iter().any(|other| other.path == path) {
                let message = format!("`{}` holds two skills called {}", self.label, package.name);
                return Err(Problem::error(Code::WhichSkill, message)
                    .remedy("choose one by its path, with --skill"));
            }
            let there = occupant(context, &path)?;
            // A source that brings no new test leaves the user's as they are: not doubled, and not deleted.
            let is_known = there
                .as_ref()
                .is_some_and(|there| has_tests_of(there, &offered));
            let reach = if is_known {
                Reach::SkillAlone
            } else {
                Reach::Folder
            };
            if !choice.replace
                && there
                    .as_ref()
                    .is_some_and(|there| !is_same(there, &package, reach))
            {
                return Err(Problem::error(
                    Code::AlreadyExists,
                    format!("another {} is already here", skill.name),
                )
                .at(&Source::file(path))
                .remedy("--replace saves it as a version and replaces it; --into chooses another folder"));
            }
            ready.push(Ready {
                skill,
                package,
                path,
                there,
                reach,
            });
        }
        ready
            .into_iter()
            .map(|ready| self.put(context, ready))
            .collect()
    }

    fn chosen(&self, choice: &Choice) -> Result<Vec<Arc<Skill>>, Problem> {
        let project = self.context.read(&self.root.to_string_lossy());
        let mut skills = Vec::from_iter(
            project
                .skills
                .into_iter()
                .filter(|it| it.dir.starts_with(&self.root)),
        );
        // Repositories often hold a second copy in an agent's own folder. The plain one is the source.
        let hidden = |skill: &Skill| {
            skill
                .dir
                .iter()
                .filter(|it| it.as_encoded_bytes().starts_with(b"."))
                .count()
        };
        let all = skills.clone();
        skills.retain(|skill| {
            !all.iter()
                .any(|other| other.name == skill.name && hidden(other) < hidden(skill))
        });
        if skills.is_empty() {
            return Err(
                Problem::error(Code::NoSkill, format!("`{}` holds no skill", self.label))
                    .remedy("a skill is a folder with a SKILL.md, in capitals"),
            );
        }
        if choice.skills.is_empty() {
            if skills.len() == 1 || choice.all {
                return Ok(skills);
            }
            // A skill that holds others brings them along.
            let top = skills.iter().find(|skill| skill.dir == self.root).cloned();
            let several = || {
                which_skill(
                    &self.label,
                    &skills,
                    "choose with --skill NAME, or take --all",
                )
            };
            return top.map(|skill| vec![skill]).ok_or_else(several);
        }
        let mut chosen = Vec::new();
        for name in &choice.skills {
            let by_name = Vec::from_iter(skills.iter().filter(|skill| skill.answers_to(name)));
            let found = if by_name.is_empty() {
                all.iter().filter(|it| it.dir.ends_with(name)).collect()
            } else {
                by_name
            };
            if found.is_empty() {
                return Err(which_skill(
                    &self.label,
                    &skills,
                    &format!("none is called `{name}`; choose one of these"),
                ));
            }
            chosen.extend(found.into_iter().cloned());
        }
        Ok(chosen)
    }

    fn package(&self, subject: &Subject) -> Result<Package, Problem> {
        let skill = &subject.skill;
        let mut package = Package::of(subject, Tests::AsWritten)?;
        // The top of a repository or archive is named for that, and GitHub adds the branch.
        let is_top = self.scratch.is_some() && skill.dir.parent() == Some(&self.context.cwd);
        let is_download = package.name.ends_with("-main") || package.name.ends_with("-master");
        // A folder called `.claude` would be an agent's settings.
        let own = folder_name(&package.name);
        if skill.form == Form::Skill && (is_top || is_download || own.is_none()) {
            package.name = folder_name(&skill.name)
                .or(own)
                .unwrap_or("skill")
                .to_owned();
        }
        Ok(package)
    }

    fn put(
        &self,
        context: &Context,
        Ready {
            skill,
            package,
            path,
            there,
            reach,
        }: Ready,
    ) -> Result<Imported, Problem> {
        let mut problems = Vec::from_iter(
            package
                .problems
                .iter()
                .map(|problem| self.located(problem.clone())),
        );
        let kept = there
            .as_ref()
            .filter(|_| reach == Reach::SkillAlone)
            .map(Subject::counts);
        let (tests, mut arrival) = (kept.unwrap_or(package.tests), Arrival::New);
        let suites = there
            .iter()
            .filter(|_| kept.is_none())
            .flat_map(|there| &there.suites);
        problems.extend(
            suites
                .filter(|suite| !suite.source.file.starts_with(&path))
                .map(|suite| {
                    Problem::warning(
                        Code::TestsBeside,
                        "these tests stay, and will run beside the imported ones",
                    )
                    .at(&suite.source)
                    .remedy("remove whichever are the older")
                }),
        );
        if let Some(history) = there.map(History::of) {
            let replaced = history.replace(
                package.files,
                &format!("before importing {}", self.label),
                reach,
            )?;
            arrival = replaced
                .before
                .map_or(Arrival::Unchanged, |it| Arrival::Replaced {
                    saved_as: it.version.number,
                });
            problems.extend(replaced.problems);
        } else {
            package.write_into(path.parent().unwrap_or(&path))?;
        }
        Ok(Imported {
            name: skill.name.clone(),
            path: context.shown(&path),
            tests,
            arrival,
            problems,
        })
    }

    /// Names the file as it lies in the source, since the temporary folder will be gone.
    fn located(&self, mut problem: Problem) -> Problem {
        if self.scratch.is_some() {
            problem.make_relative(&self.context.cwd);
        }
        problem
    }
}

/// The name, if it can be one visible folder's.
fn folder_name(name: &str) -> Option<&str> {
    let is_one_part =
        WorkspacePath::new(name).is_some_and(|path| path.as_str() == name) && !name.contains('/');
    Some(name).filter(|_| is_one_part && (1..=100).contains(&name.len()) && !name.starts_with('.'))
}

/// Never an agent's own folder, where a skill would be live before anyone has read it.
fn usual_home(context: &Context, form: Form) -> PathBuf {
    let folder = context.cwd.join(if form == Form::Skill {
        "skills"
    } else {
        "agents"
    });
    if folder.is_dir() || form == Form::Subagent {
        folder
    } else {
        context.cwd.clone()
    }
}

/// The skill in this place. Anything else there is never replaced, whatever a source calls its skill.
fn occupant(context: &Context, path: &Path) -> Result<Option<Subject>, Problem> {
    if !files::is_taken(path) {
        return Ok(None);
    }
    let real = path.canonicalize().map_err(io_problem)?;
    let there = Subject::find(context, &real.to_string_lossy())
        .ok()
        .filter(|it| it.skill.dir == real);
    there.map(Some).ok_or_else(|| {
        Problem::error(
            Code::InTheWay,
            "the skill would go here, and what is here is no skill",
        )
        .at(&Source::file(path))
        .remedy("move it away, or import into another folder")
    })
}

fn is_same(there: &Subject, package: &Package, reach: Reach) -> bool {
    let counts = |(_, file): &(&String, &File)| reach != Reach::SkillAlone || !file.is_test;
    there.snapshot(Links::Anywhere).is_ok_and(|there| {
        let is_its_own =
            |(key, _): &(&String, &File)| files::absolute(&there.base, key).starts_with(&there.own);
        there
            .files
            .iter()
            .filter(is_its_own)
            .filter(counts)
            .eq(package.files.iter().filter(counts))
    })
}
