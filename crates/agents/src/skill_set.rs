//! The skills of one arm, copied once so that an edit during the run changes no trial.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Form, Install, Plugin, Skill};
use skilltrial_files::paths::{absolute, relative};
use skilltrial_files::{self as files, Tree, WalkPolicy};

use crate::{Area, Sandbox, skill_links};

// The three folders of a snapshot. Their names are part of its hash.
const SKILLS: &str = "skills";
const SUBAGENTS: &str = "agents";
const PLUGINS: &str = "plugins";
/// This folder of a snapshot holds what the skills refer to, each under a number.
const REFERENCED: &str = "referenced";
/// The size of a set is limited, since every trial gets its own copy.
const MAX_BYTES: u64 = 256 << 20;

/// A snapshot of the skills and plugins that an arm installs in each of its trials.
pub struct SkillSet {
    dir: PathBuf,
    skills: Vec<CopiedSkill>,
    has_hooks: bool,
    siblings_left_out: usize,
    hash: String,
    listing_hash: String,
}

struct CopiedSkill {
    skill: Arc<Skill>,
    /// It covers the files that the skill refers to.
    hash: String,
    referenced: Vec<ReferencedCopy>,
    plugin: Option<String>,
    /// The folder of the snapshot that it lies in.
    group: &'static str,
    /// Its path in that folder.
    path: PathBuf,
}

/// A file or folder that a skill refers to, and that its own copy lacks.
struct ReferencedCopy {
    /// Its path in the snapshot.
    stored: PathBuf,
    /// The way to it from the skill's folder.
    from_skill: String,
}

impl SkillSet {
    /// Copies the installs into `dir`, without their tests or anything in `withheld`. `choose` may
    /// drop a skill or put another version in its place. `referenced` has, by the folder of an
    /// installed skill, the further paths that must be at the same place relative to it.
    pub fn snapshot(
        dir: PathBuf,
        installs: &[Install],
        choose: &dyn Fn(&Arc<Skill>) -> Option<Arc<Skill>>,
        withheld: &[PathBuf],
        referenced: &HashMap<PathBuf, Vec<PathBuf>>,
    ) -> io::Result<Self> {
        let mut copier = Copier {
            root: &dir,
            withheld,
            bytes: 0,
            referenced_so_far: 0,
        };
        let mut skills = Vec::new();
        let mut shared_hash = String::new();
        for install in installs {
            let plugin = install.plugin();
            if let Some(plugin) = plugin {
                shared_hash += &copier.copy_plugin_without_skills(plugin)?;
            }
            for original in install.skills() {
                let Some(skill) = choose(original) else {
                    continue;
                };
                let (group, path) = destination(original, skill.form, plugin);
                let mut hash = copier.copy(&skill.dir, &Path::new(group).join(&path), |_| false)?;
                let mut copies = Vec::new();
                for target in referenced.get(&original.dir).into_iter().flatten() {
                    let (copy, its_hash) =
                        copier.copy_referenced(target, original.source_folder())?;
                    // A sub-agent is offered to the model before any skill loads.
                    if target
                        .parent()
                        .is_some_and(|folder| folder.ends_with(SUBAGENTS))
                    {
                        shared_hash += &its_hash;
                    }
                    let both = format!("{hash}\0{}\0{its_hash}", copy.from_skill);
                    hash = blake3::hash(both.as_bytes()).to_hex()[..16].to_owned();
                    copies.push(copy);
                }
                skills.push(CopiedSkill {
                    hash,
                    referenced: copies,
                    skill,
                    plugin: plugin.map(|plugin| plugin.name.clone()),
                    group,
                    path,
                });
            }
        }
        Ok(Self {
            siblings_left_out: installs
                .iter()
                .filter_map(Install::plugin)
                .map(Plugin::skills_left_out)
                .sum(),
            has_hooks: installs.iter().any(Install::has_hooks)
                || skills.iter().any(|copied| copied.skill.has_hooks),
            hash: combined_hash(&shared_hash, &skills, |copied| &copied.hash),
            listing_hash: combined_hash(&shared_hash, &skills, CopiedSkill::listed_text),
            dir,
            skills,
        })
    }

    /// A hash of every file's path, mode and content.
    pub fn hash(&self) -> String {
        self.hash.clone()
    }

    /// A hash of all that can shape a trial before it loads a skill, which is everything but the
    /// skills' bodies and files.
    pub fn listing_hash(&self) -> String {
        self.listing_hash.clone()
    }

    /// A hash of one skill's files.
    pub fn hash_of(&self, name: &str) -> Option<&str> {
        self.skills
            .iter()
            .find(|copied| copied.skill.name == name)
            .map(|copied| copied.hash.as_str())
    }

    /// How many skills of its plugins are not offered.
    pub fn siblings_left_out(&self) -> usize {
        self.siblings_left_out
    }

    pub fn has_hooks(&self) -> bool {
        self.has_hooks
    }

    pub fn skills(&self) -> impl Iterator<Item = &Arc<Skill>> {
        self.skills.iter().map(|copied| &copied.skill)
    }

    /// The paths of an installed skill's own files, relative to it.
    pub fn files_of(&self, name: &str) -> Vec<String> {
        let is_wanted =
            |copied: &&CopiedSkill| copied.skill.name == name && copied.skill.form == Form::Skill;
        let Some(copied) = self.skills.iter().find(is_wanted) else {
            return Vec::new();
        };
        let dir = self.dir.join(copied.group).join(&copied.path);
        Tree::list(&dir, WalkPolicy::AuthoredSkill)
            .files()
            .filter_map(|(relative, _)| relative.to_str().map(String::from))
            .collect()
    }

    /// Gives a sandbox its own copy, with loose skills in `skills_folder`, sub-agents beside that
    /// and plugins in `plugins/`.
    pub fn install(
        &self,
        sandbox: &Sandbox<'_>,
        skills_folder: &str,
    ) -> io::Result<Vec<Installed>> {
        let skills_folder = Path::new(skills_folder);
        let folder_for = |group: &str| match group {
            SKILLS => skills_folder.to_owned(),
            SUBAGENTS => skills_folder.with_file_name(SUBAGENTS),
            _ => PathBuf::from(PLUGINS),
        };
        let area = sandbox.outside(Area::Skills);
        files::make_folder(&area, skills_folder)?;
        for group in [SKILLS, SUBAGENTS, PLUGINS] {
            let source = self.dir.join(group);
            if source.exists() {
                Tree::list(&source, WalkPolicy::Everything).copy_into(&area, &folder_for(group))?;
            }
        }
        for copied in &self.skills {
            let skill_folder = area.join(folder_for(copied.group)).join(&copied.path);
            for copy in &copied.referenced {
                let source = self.dir.join(&copy.stored);
                let place = absolute(&skill_folder, &copy.from_skill);
                // A folder without files was not copied.
                if source.exists()
                    && let Ok(within) = place.strip_prefix(&area)
                {
                    Tree::list(&source, WalkPolicy::Everything).copy_into(&area, within)?;
                }
            }
        }
        let mut all_installed = Vec::new();
        for copied in &self.skills {
            let parent = sandbox.inside(Area::Skills).join(folder_for(copied.group));
            // A plugin that is itself a skill would otherwise end in a slash.
            let dir: PathBuf = parent.join(&copied.path).components().collect();
            let folder = match copied.skill.form {
                Form::Skill => dir.file_name().unwrap_or_default().display().to_string(),
                Form::Subagent => copied.skill.name.clone(),
            };
            let installed = Installed {
                skill: Arc::clone(&copied.skill),
                folder,
                plugin: copied.plugin.clone(),
                dir,
                has_hooks: self.has_hooks,
            };
            if copied.group == SKILLS {
                let copy = area.join(skills_folder).join(&copied.path);
                skill_links::make(&installed, &copy, sandbox)?;
            }
            all_installed.push(installed);
        }
        Ok(all_installed)
    }
}

impl CopiedSkill {
    /// The part of `SKILL.md` that can appear in an agent's list of skills.
    fn listed_text(&self) -> &str {
        let text = self.skill.text.as_str();
        // Without a description in its frontmatter, a skill is listed with the start of its body.
        if self.skill.description.is_empty() || !text.starts_with("---") {
            return text;
        }
        text.split_once("\n---")
            .map_or(text, |(frontmatter, _)| frontmatter)
    }
}

/// A skill as it lies in a sandbox.
#[derive(Clone, Debug)]
pub struct Installed {
    pub skill: Arc<Skill>,
    /// The name of its folder, or a sub-agent's own name.
    pub folder: String,
    pub plugin: Option<String>,
    /// Its path as the agent sees it.
    pub dir: PathBuf,
    /// Whether its plugin or the skill itself declares hooks.
    pub(crate) has_hooks: bool,
}

impl Installed {
    /// The names under which an agent may list it: by its folder, and by its own name.
    pub fn listed_names(&self) -> [String; 2] {
        [&self.folder, &self.skill.name].map(|name| match &self.plugin {
            Some(plugin) => format!("{plugin}:{name}"),
            None => name.clone(),
        })
    }

    /// Whether an entry of an agent's list means this skill. Claude Code lists a skill whose name
    /// is not its folder's as `folder (name)`.
    pub fn is_listed_as(&self, entry: &str) -> bool {
        let folder = entry.split_once(" (").map_or(entry, |(folder, _)| folder);
        self.listed_names()
            .iter()
            .any(|name| name == entry || name == folder)
    }
}

/// The name and description of each skill, as our own agents offer them to a model.
pub(crate) fn listing(skills: &[Installed]) -> Vec<(String, String)> {
    skills
        .iter()
        .filter(|installed| installed.skill.model_invocable)
        .map(|installed| {
            let [_, name] = installed.listed_names();
            (name, installed.skill.description.clone())
        })
        .collect()
}

/// The folder of the snapshot and the path in it where a skill goes. Another version of a skill
/// goes where the `original` would.
fn destination(original: &Skill, form: Form, plugin: Option<&Plugin>) -> (&'static str, PathBuf) {
    let (group, name) = match form {
        Form::Skill => (SKILLS, original.folder_name().to_owned()),
        Form::Subagent => {
            let stem = original.name.replace(['/', '\0'], "-");
            (SUBAGENTS, format!("{stem}.md"))
        }
    };
    let Some(plugin) = plugin else {
        return (group, name.into());
    };
    let fallback = Path::new(group).join(name);
    let within = original.dir.strip_prefix(&plugin.root).unwrap_or(&fallback);
    (PLUGINS, plugin_folder(plugin).join(within))
}

fn plugin_folder(plugin: &Plugin) -> PathBuf {
    let name = plugin.name.replace(['/', '\0'], "-");
    name.replace("..", "-").into()
}

/// `shared_hash` covers the files that belong to no skill: those of plugins, and sub-agents.
fn combined_hash(
    shared_hash: &str,
    skills: &[CopiedSkill],
    part: impl Fn(&CopiedSkill) -> &str,
) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(shared_hash.as_bytes());
    for copied in skills {
        hasher.update(format!("\0{}\0{}", copied.path.display(), part(copied)).as_bytes());
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

/// Fills a snapshot, up to [`MAX_BYTES`]. Each method returns a hash of what it copied.
struct Copier<'a> {
    root: &'a Path,
    withheld: &'a [PathBuf],
    bytes: u64,
    referenced_so_far: usize,
}

impl Copier<'_> {
    fn copy_plugin_without_skills(&mut self, plugin: &Plugin) -> io::Result<String> {
        // A plugin whose root is itself a skill keeps all but that skill's own file.
        let root_skill = plugin.root.join("SKILL.md");
        let is_skill =
            |path: &Path| path == root_skill || plugin.skill_dirs.iter().any(|dir| dir == path);
        let to = Path::new(PLUGINS).join(plugin_folder(plugin));
        let mut hash = self.copy(&plugin.root, &to, is_skill)?;
        if let Some(manifest) = &plugin.manifest {
            let text = manifest.to_string();
            files::write_into(self.root, &to.join(Plugin::MANIFEST_FILE), &text)?;
            hash += &text;
        }
        Ok(hash)
    }

    fn copy_referenced(
        &mut self,
        target: &Path,
        skill_folder: &Path,
    ) -> io::Result<(ReferencedCopy, String)> {
        let from_skill = relative(skill_folder, target).ok_or(io::ErrorKind::InvalidFilename)?;
        let stored = Path::new(REFERENCED).join(self.referenced_so_far.to_string());
        self.referenced_so_far += 1;
        // With its `SKILL.md`, another skill's folder would be offered to the model.
        let is_left_out = |path: &Path| {
            path.ends_with("SKILL.md")
                || path.strip_prefix(target).is_ok_and(files::paths::is_hidden)
        };
        let hash = self.copy(target, &stored, is_left_out)?;
        Ok((ReferencedCopy { stored, from_skill }, hash))
    }

    fn copy(&mut self, from: &Path, to: &Path, skip: impl Fn(&Path) -> bool) -> io::Result<String> {
        let tree = Tree::list_where(from, WalkPolicy::InstalledSkill, |relative| {
            let path = from.join(relative);
            !skip(&path) && !self.is_withheld(&path)
        });
        for (_, file) in tree.files() {
            self.bytes += fs_err::metadata(&file)?.len();
            if self.bytes > MAX_BYTES {
                let limit = MAX_BYTES >> 20;
                let message = format!("its files pass {limit} MB at {}", file.display());
                return Err(io::Error::other(message));
            }
        }
        fs_err::create_dir_all(self.root)?;
        tree.copy_and_hash(self.root, to)
    }

    fn is_withheld(&self, path: &Path) -> bool {
        let is_listed = |path: &Path| self.withheld.iter().any(|withheld| withheld == path);
        is_listed(path)
            || (path.is_symlink() && path.canonicalize().is_ok_and(|target| is_listed(&target)))
    }
}
