//! Opens a folder, an archive or a repository, and finds the skills in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Cancel, Code, Form, Problem, Skill, WorkspacePath};
use skilltrial_files::{SkillFile, SkillFiles, io_problem, write_all};
use skilltrial_project::{Environment, Git, Project, SkillUnderTest, Target, which_skill};
use tempfile::TempDir;

use super::address::GitAddress;
use super::fetch;
use super::options::ImportOptions;
use crate::archive;
use crate::export::{Package, PackagedTests};
use crate::limits::SizeLimit;
use crate::scratch::scratch_project;

/// Something to import from, as files on this machine.
pub struct ImportSource {
    /// What the user called it, without any password.
    pub(super) label: String,
    /// The environment in which its skills are read.
    environment: Environment,
    root: PathBuf,
    /// This is set when the source was unpacked. Its top folder then has a name of our choosing.
    scratch: Option<TempDir>,
    /// It is one Markdown file, and so says nothing of the skill's other files.
    pub(super) is_lone_file: bool,
}

impl ImportSource {
    /// Opens a folder, a `.zip`, `.skill` or `.md` file, or a git or GitHub URL.
    pub fn open(source: &str, user: &Environment, cancel: &Cancel) -> Result<Self, Problem> {
        let Ok(mut path) = user.cwd.join(source).canonicalize() else {
            return Self::fetch(source, user, cancel);
        };
        if path.ends_with("SKILL.md") {
            path.pop();
        }
        if path.is_dir() {
            return Ok(Self {
                label: source.to_owned(),
                environment: Environment::new(&path, &user.variables),
                root: path,
                scratch: None,
                is_lone_file: false,
            });
        }
        let metadata = fs_err::metadata(&path).map_err(io_problem)?;
        // A device or a pipe may never end.
        let size = if metadata.is_file() {
            metadata.len()
        } else {
            u64::MAX
        };
        SizeLimit::default().count(size, source)?;
        let name = path.file_name().unwrap_or_default().display().to_string();
        let bytes = fs_err::read(&path).map_err(io_problem)?;
        Self::upload(vec![(name, bytes)], user)
    }

    /// Fetches a git or GitHub URL. A branch, tag or commit may follow a `#`.
    pub fn fetch(url: &str, user: &Environment, cancel: &Cancel) -> Result<Self, Problem> {
        let address = GitAddress::parse(url.trim())?;
        let mut source = Self::empty(&address.label(), address.repository_name(), user)?;
        let git = Git::new(&user.variables);
        source.root = fetch::check_out(&address, &source.root, git, cancel)?;
        Ok(source)
    }

    /// Unpacks one archive, or loose files that are given by their relative paths.
    pub fn upload(uploads: Vec<(String, Vec<u8>)>, user: &Environment) -> Result<Self, Problem> {
        let first_name = uploads.first().and_then(|(name, _)| name.split('/').next());
        let label = first_name.unwrap_or("upload").to_owned();
        let files = match uploads.as_slice() {
            [(name, bytes)] if !name.ends_with(".md") => archive::read(bytes)?,
            _ => loose_files(uploads)?,
        };
        let stem = Path::new(&label).file_stem().unwrap_or_default();
        let mut source = Self::empty(&label, &stem.to_string_lossy(), user)?;
        write_all(&files, &source.root)?;
        source.is_lone_file = files.len() == 1 && label.ends_with(".md");
        // A single file that is no SKILL.md can only be a sub-agent.
        if let [only] = Vec::from_iter(files.keys())[..]
            && !only.ends_with("SKILL.md")
        {
            source.root.push(only);
        }
        Ok(source)
    }

    fn empty(label: &str, name: &str, user: &Environment) -> Result<Self, Problem> {
        let (scratch, environment) = scratch_project(user)?;
        let name = if is_folder_name(name) { name } else { "skill" };
        let root = environment.cwd.join(name);
        fs_err::create_dir(&root).map_err(io_problem)?;
        Ok(Self {
            label: label.to_owned(),
            environment,
            root,
            scratch: Some(scratch),
            is_lone_file: false,
        })
    }

    /// The skills that the options ask for.
    pub(super) fn choose(&self, options: &ImportOptions) -> Result<Vec<Arc<Skill>>, Problem> {
        let project = Project::open(&Target::path(&self.root), &self.environment);
        let mut every_copy = project.skills().to_vec();
        every_copy.retain(|skill| skill.dir.starts_with(&self.root));
        let skills = without_hidden_copies(&every_copy);
        if skills.is_empty() {
            let message = format!("`{}` holds no skill", self.label);
            return Err(Problem::error(Code::NoSkill, message)
                .remedy("a skill is a folder with a SKILL.md, in capitals"));
        }
        if options.skills.is_empty() {
            if skills.len() == 1 || options.all {
                return Ok(skills);
            }
            // A skill that holds others brings them along.
            if let Some(top) = skills.iter().find(|skill| skill.dir == self.root) {
                return Ok(vec![Arc::clone(top)]);
            }
            let remedy = "choose with --skill NAME, or take --all";
            return Err(which_skill(&self.label, &skills, remedy));
        }
        let mut chosen = Vec::new();
        for name in &options.skills {
            let mut found = Vec::from_iter(skills.iter().filter(|skill| skill.answers_to(name)));
            if found.is_empty() {
                found.extend(every_copy.iter().filter(|skill| skill.dir.ends_with(name)));
            }
            if found.is_empty() {
                let remedy = format!("none is called `{name}`; choose one of these");
                return Err(which_skill(&self.label, &skills, &remedy));
            }
            chosen.extend(found.into_iter().cloned());
        }
        Ok(chosen)
    }

    /// Reads one of its skills with its tests, and packs them under the name that they will have in
    /// the user's project.
    pub(super) fn package(&self, skill: &Skill) -> Result<(SkillUnderTest, Package), Problem> {
        let tested = SkillUnderTest::find(&skill.dir.to_string_lossy(), &self.environment)?;
        let mut package = Package::with_all_problems(&tested, PackagedTests::AsWritten)?;
        // The top folder of a repository or archive is not named for the skill, and GitHub adds
        // the branch to it.
        let is_top = self.scratch.is_some() && skill.dir.parent() == Some(&self.environment.cwd);
        let is_download = package.name.ends_with("-main") || package.name.ends_with("-master");
        let is_usable = is_folder_name(&package.name);
        if skill.form == Form::Skill && (is_top || is_download || !is_usable) {
            if is_folder_name(&skill.name) {
                package.name.clone_from(&skill.name);
            } else if !is_usable {
                package.name = "skill".to_owned();
            }
        }
        Ok((tested, package))
    }

    /// Names a problem's file as it lies in the source, since the temporary folder will be gone.
    pub(super) fn locate(&self, mut problem: Problem) -> Problem {
        if self.scratch.is_some() {
            problem.make_relative(&self.environment.cwd);
        }
        problem
    }
}

fn loose_files(uploads: Vec<(String, Vec<u8>)>) -> Result<SkillFiles, Problem> {
    let mut files = SkillFiles::new();
    let mut limit = SizeLimit::default();
    for (name, bytes) in uploads {
        limit.count(bytes.len() as u64, &name)?;
        let mut file = SkillFile::plain(bytes);
        // A browser does not say which files are programs.
        file.executable = file.bytes.starts_with(b"#!");
        archive::add(&mut files, archive::safe_path(&name)?, file)?;
    }
    Ok(files)
}

/// Repositories often hold a second copy of a skill in an agent's own folder, such as `.claude`.
/// The plain one is the original.
fn without_hidden_copies(skills: &[Arc<Skill>]) -> Vec<Arc<Skill>> {
    let hidden_folders = |skill: &Skill| {
        let names = skill.dir.iter().map(|name| name.as_encoded_bytes());
        names.filter(|name| name.starts_with(b".")).count()
    };
    let is_copy = |skill: &Skill| {
        let mut namesakes = skills.iter().filter(|other| other.name == skill.name);
        namesakes.any(|other| hidden_folders(other) < hidden_folders(skill))
    };
    let originals = skills.iter().filter(|skill| !is_copy(skill));
    originals.cloned().collect()
}

/// Whether a name can be that of one visible folder. A folder called `.claude` would be an agent's
/// settings.
fn is_folder_name(name: &str) -> bool {
    (1..=100).contains(&name.len())
        && !name.starts_with('.')
        && !name.contains('/')
        && WorkspacePath::new(name).is_some_and(|path| path.as_str() == name)
}
