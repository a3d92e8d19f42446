//! The skills of one arm, copied once so that an edit during the run changes no trial.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Form, Install, Skill};
use walkdir::WalkDir;

use crate::{Area, Sandbox, files};

/// Never part of an installed skill, at any depth.
const LEFT_OUT: [&str; 7] = [
    "evals",
    ".git",
    ".skilltrial",
    "skilltrial.yaml",
    "skilltrial-floors.json",
    "__pycache__",
    ".DS_Store",
];
const SUBAGENTS: &str = "agents";
/// Every trial gets its own copy.
const MAX_BYTES: u64 = 256 << 20;

pub struct SkillSet {
    dir: PathBuf,
    members: Vec<Member>,
    has_hooks: bool,
    hash: String,
    listing_hash: String,
}

struct Member {
    hash: String,
    skill: Arc<Skill>,
    plugin: Option<String>,
    /// Below the folder of loose skills, or of plugins.
    place: PathBuf,
}

/// A skill as it lies in a sandbox.
#[derive(Clone, Debug)]
pub struct Installed {
    pub skill: Arc<Skill>,
    pub folder: String,
    pub plugin: Option<String>,
    /// As the agent sees it.
    pub dir: PathBuf,
    /// Whether its plugin or the skill itself declares hooks.
    pub(crate) has_hooks: bool,
}

impl Installed {
    /// The names under which an agent may list it.
    pub fn listed_names(&self) -> [String; 2] {
        let prefix = self
            .plugin
            .as_ref()
            .map(|plugin| format!("{plugin}:"))
            .unwrap_or_default();
        [
            format!("{prefix}{}", self.folder),
            format!("{prefix}{}", self.skill.name),
        ]
    }

    /// Claude Code lists a skill whose name is not its folder's as `folder (name)`.
    pub fn is_listed_as(&self, entry: &str) -> bool {
        let called = entry.split_once(" (").map_or(entry, |(folder, _)| folder);
        self.listed_names()
            .iter()
            .any(|name| name == entry || name == called)
    }
}

/// Each name and description, as our own agents tell a model of them.
pub(crate) fn listing(skills: &[Installed]) -> Vec<(String, String)> {
    let offered = skills.iter().filter(|it| it.skill.model_invocable);
    let entries = offered.map(|it| {
        let [_, name] = it.listed_names();
        (name, it.skill.description.clone())
    });
    entries.collect()
}

impl SkillSet {
    pub const LEFT_OUT: &[&str] = &LEFT_OUT;

    /// Copies the installs into `dir`, without their tests or anything in `withheld`. `choose` may drop a
    /// skill or put another version in its place.
    pub fn snapshot(
        dir: PathBuf,
        installs: &[Install],
        choose: &dyn Fn(&Arc<Skill>) -> Option<Arc<Skill>>,
        withheld: &[PathBuf],
    ) -> io::Result<Self> {
        let mut copier = Copier {
            root: &dir,
            withheld,
            bytes: 0,
            hash: blake3::Hasher::new(),
        };
        let (mut members, mut shared_hash) = (Vec::new(), String::new());
        for install in installs {
            let plugin = match install {
                Install::Plugin(plugin) => Some(plugin),
                Install::Skill(_) => None,
            };
            let plugin_folder =
                plugin.map(|plugin| plugin.name.replace(['/', '\0'], "-").replace("..", "-"));
            if let (Some(plugin), Some(folder)) = (plugin, &plugin_folder) {
                // A plugin whose root is itself a skill keeps all but that skill's own file.
                let is_skill = |path: &Path| {
                    path == plugin.root.join("SKILL.md")
                        || plugin.skill_dirs.iter().any(|dir| dir == path)
                };
                shared_hash +=
                    &copier.copy(&plugin.root, &Path::new("plugins").join(folder), &is_skill)?;
            }
            for original in install.skills() {
                let Some(skill) = choose(original) else {
                    continue;
                };
                let (own_area, own_name) = match skill.form {
                    Form::Skill => ("skills", original.folder_name().to_owned()),
                    Form::Subagent => (
                        SUBAGENTS,
                        format!("{}.md", original.name.replace(['/', '\0'], "-")),
                    ),
                };
                let (area, place) = match (plugin, &plugin_folder) {
                    (Some(plugin), Some(folder)) => {
                        let fallback = Path::new(own_area).join(own_name);
                        (
                            "plugins",
                            Path::new(folder)
                                .join(original.dir.strip_prefix(&plugin.root).unwrap_or(&fallback)),
                        )
                    }
                    _ => (own_area, PathBuf::from(own_name)),
                };
                let hash = copier.copy(&skill.dir, &Path::new(area).join(&place), &|_| false)?;
                members.push(Member {
                    hash,
                    skill,
                    plugin: plugin.map(|plugin| plugin.name.clone()),
                    place,
                });
            }
        }
        let has_hooks =
            installs.iter().any(Install::has_hooks) || members.iter().any(|it| it.skill.has_hooks);
        let hash = hash_with(&shared_hash, &members, |member| &member.hash);
        let listing_hash = hash_with(&shared_hash, &members, Member::listed_part);
        Ok(Self {
            dir,
            members,
            has_hooks,
            hash,
            listing_hash,
        })
    }

    /// Of every file's path, mode and content.
    pub fn hash(&self) -> String {
        self.hash.clone()
    }

    /// Of all that can shape a trial before it loads a skill: everything but the skills' bodies and files.
    pub fn listing_hash(&self) -> String {
        self.listing_hash.clone()
    }

    pub fn hash_of(&self, name: &str) -> Option<&str> {
        self.members
            .iter()
            .find(|member| member.skill.name == name)
            .map(|member| member.hash.as_str())
    }

    pub fn has_hooks(&self) -> bool {
        self.has_hooks
    }

    pub fn skills(&self) -> impl Iterator<Item = &Arc<Skill>> {
        self.members.iter().map(|member| &member.skill)
    }

    /// The files of a skill as installed, relative to it.
    pub fn files_of(&self, name: &str) -> Vec<String> {
        let Some(member) = self
            .members
            .iter()
            .find(|it| it.skill.name == name && it.skill.form == Form::Skill)
        else {
            return Vec::new();
        };
        let dir = self
            .dir
            .join(if member.plugin.is_some() {
                "plugins"
            } else {
                "skills"
            })
            .join(&member.place);
        let entries = WalkDir::new(&dir).sort_by_file_name().into_iter();
        let entries = entries
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files
            .filter_map(|file| Some(file.path().strip_prefix(&dir).ok()?.to_str()?.to_owned()))
            .collect()
    }

    /// Gives a sandbox its own copy, with loose skills in `skills_folder`, sub-agents beside it and plugins in `plugins/`.
    pub fn install(
        &self,
        sandbox: &Sandbox<'_>,
        skills_folder: &str,
    ) -> io::Result<Vec<Installed>> {
        let area = sandbox.outside(Area::Skills);
        files::make_folder(&area, Path::new(skills_folder))?;
        let (skills, subagents) = (
            Path::new(skills_folder),
            Path::new(skills_folder).with_file_name(SUBAGENTS),
        );
        for (from, to) in [
            ("skills", skills),
            (SUBAGENTS, &subagents),
            ("plugins", Path::new("plugins")),
        ] {
            if self.dir.join(from).exists() {
                files::copy_into(&area, to, &self.dir.join(from), |_| true)?;
            }
        }
        let installed = self.members.iter().map(|member| {
            let parent = match (&member.plugin, member.skill.form) {
                (Some(_), _) => Path::new("plugins"),
                (None, Form::Skill) => skills,
                (None, Form::Subagent) => &subagents,
            };
            let dir: PathBuf = sandbox
                .inside(Area::Skills)
                .join(parent)
                .join(&member.place)
                .components()
                .collect();
            Installed {
                skill: Arc::clone(&member.skill),
                folder: match member.skill.form {
                    Form::Skill => dir
                        .file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned(),
                    Form::Subagent => member.skill.name.clone(),
                },
                plugin: member.plugin.clone(),
                dir,
                has_hooks: self.has_hooks,
            }
        });
        Ok(installed.collect())
    }
}

impl Member {
    fn listed_part(&self) -> &str {
        // Without a description in its frontmatter, a skill is listed with the start of its body.
        let text = self.skill.text.as_str();
        let frontmatter = text
            .find("\n---")
            .filter(|_| !self.skill.description.is_empty());
        frontmatter
            .filter(|_| text.starts_with("---"))
            .and_then(|end| text.get(..end))
            .unwrap_or(text)
    }
}

/// `shared` is a hash of the plugins' files that belong to no skill.
fn hash_with(shared: &str, members: &[Member], part: impl Fn(&Member) -> &str) -> String {
    let mut hash = blake3::Hasher::new();
    hash.update(shared.as_bytes());
    for member in members {
        hash.update(format!("\0{}\0{}", member.place.display(), part(member)).as_bytes());
    }
    hash.finalize().to_hex()[..16].to_owned()
}

/// As `--run-dir` leaves in a repository that is one skill. It holds every label.
fn is_stored_run(folder: &Path) -> bool {
    std::fs::read(folder.join("run.json"))
        .is_ok_and(|file| memchr::memmem::find(&file, b"\"plan_hash\"").is_some())
}

struct Copier<'a> {
    root: &'a Path,
    withheld: &'a [PathBuf],
    bytes: u64,
    hash: blake3::Hasher,
}

impl Copier<'_> {
    /// Gives a hash of what was copied. Links are followed, since a skill often links to files that it shares with its neighbours.
    fn copy(&mut self, from: &Path, to: &Path, skip: &dyn Fn(&Path) -> bool) -> io::Result<String> {
        self.hash.reset();
        if from.is_file() {
            fs_err::create_dir_all(self.root)?;
            self.copy_file(from, to)?;
            return Ok(self.hash.finalize().to_hex()[..16].to_owned());
        }
        fs_err::create_dir_all(self.root.join(to))?;
        let withheld = self.withheld;
        let entries = WalkDir::new(from)
            .follow_links(true)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        let entries = entries.filter_entry(|entry| {
            let path = entry.path();
            let target = entry
                .path_is_symlink()
                .then(|| path.canonicalize().ok())
                .flatten();
            let is_withheld = |path: &Path| {
                path.file_name()
                    .is_some_and(|name| LEFT_OUT.iter().any(|left_out| name == *left_out))
                    || withheld.iter().any(|secret| secret == path)
            };
            let is_build_output = entry.file_type().is_dir() && path.join("CACHEDIR.TAG").exists();
            !(skip(path)
                || is_build_output
                || (entry.file_type().is_dir() && is_stored_run(path))
                || is_withheld(path)
                || target.as_deref().is_some_and(is_withheld))
        });
        for entry in entries {
            let entry = match entry {
                Ok(entry) => entry,
                // A dangling or circular link holds nothing that an agent could read.
                Err(error) if error.path().is_some_and(Path::is_symlink) => continue,
                Err(error) => return Err(error.into()),
            };
            if entry.file_type().is_file() {
                self.copy_file(
                    entry.path(),
                    &to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?),
                )?;
            }
        }
        Ok(self.hash.finalize().to_hex()[..16].to_owned())
    }

    fn copy_file(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let file = fs_err::metadata(from)?;
        self.bytes += file.len();
        if self.bytes > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(io::Error::other(format!(
                "its files pass {limit} MB at {}",
                from.display()
            )));
        }
        files::copy_into(self.root, to, from, |_| true)?;
        let is_program = file.permissions().mode() & 0o111 != 0;
        self.hash
            .update(format!("{}\0{is_program}\0{}\0", to.display(), file.len()).as_bytes());
        self.hash
            .update_reader(fs_err::File::open(self.root.join(to))?)?;
        Ok(())
    }
}
