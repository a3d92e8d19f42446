//! The files that a skill refers to and that its own copy would lack: those outside its folder,
//! and those among its tests. A trial gets them, or else the author is told before anything is spent.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Form, Plugin, Problem, Skill};
use skilltrial_files::paths::{absolute, common_folder, is_hidden, relative};
use skilltrial_files::{Tree, WalkPolicy};

const OWN_FOLDER: [&str; 3] = ["${CLAUDE_SKILL_DIR}/", "$CLAUDE_SKILL_DIR/", "{baseDir}/"];
const PLUGIN_ROOT: [&str; 2] = ["${CLAUDE_PLUGIN_ROOT}/", "$CLAUDE_PLUGIN_ROOT/"];
/// The kinds of file that are searched for paths.
const SEARCHED: [&str; 7] = ["md", "txt", "sh", "py", "js", "mjs", "ts"];
const LARGEST_SEARCHED: u64 = 1 << 20;
/// Every trial gets its own copy, so a larger folder is not copied.
const LARGEST_FOLDER: u64 = 20 << 20;

/// One skill of an arm, with what decides which files it can be given.
pub(super) struct ReferenceSearch<'a> {
    /// The version of the skill that the arm has.
    pub skill: &'a Skill,
    /// Where the skill lies in the project. Another version of it may lie elsewhere.
    pub place: &'a Path,
    pub plugin: Option<&'a Plugin>,
    /// How many folders lie above a loose skill in a trial.
    pub folders_above: usize,
    /// The test files and their answers.
    pub answer_key: &'a [PathBuf],
    /// What is left out of the copies of the skills and plugins.
    pub withheld: &'a [PathBuf],
    /// The other skills that the arm installs, or that it is meant to lack.
    pub settled_skills: &'a [&'a Path],
    pub home: Option<&'a Path>,
}

impl ReferenceSearch<'_> {
    /// The files and folders to copy beside the skill.
    pub fn run(&self, problems: &mut Vec<Problem>) -> Vec<PathBuf> {
        let mut to_copy = BTreeSet::new();
        for target in self.targets() {
            if !self.is_lacking(&target) {
                continue;
            }
            match self.obstacle(&target) {
                Some((reason, remedy)) => problems.push(self.warning(&target, reason, remedy)),
                None => _ = to_copy.insert(self.with_its_folder(target)),
            }
        }
        Vec::from_iter(to_copy)
    }

    /// Every existing path that the skill's texts and scripts name.
    fn targets(&self) -> BTreeSet<PathBuf> {
        let mut targets = BTreeSet::new();
        if self.skill.form != Form::Skill {
            return targets;
        }
        let tree = Tree::list(&self.skill.dir, WalkPolicy::AuthoredSkill);
        for (within, file) in tree.files() {
            let written_at = self.place.join(within);
            if self.is_withheld(&written_at) {
                continue;
            }
            let Some(text) = searched_text(&file) else {
                continue;
            };
            let folder = written_at.parent().unwrap_or(self.place);
            for word in words_like_paths(&text) {
                targets.extend(self.resolve(word, folder));
            }
        }
        targets
    }

    /// `folder` is that of the file which holds the word.
    fn resolve(&self, word: &str, folder: &Path) -> Option<PathBuf> {
        let after =
            |prefixes: &[&str]| prefixes.iter().find_map(|prefix| word.strip_prefix(prefix));
        let (bases, path) = if let Some(path) = after(&OWN_FOLDER) {
            (vec![self.place], path)
        } else if let Some(path) = after(&PLUGIN_ROOT) {
            (vec![self.plugin?.root.as_path()], path)
        } else if let Some(start) = word.find("../") {
            // What comes before it is usually a variable for the script's own folder.
            (vec![folder, self.place], &word[start..])
        } else {
            (vec![self.place], word)
        };
        if path.starts_with('/') {
            return None;
        }
        let mut candidates = bases.into_iter().map(|base| absolute(base, path));
        candidates.find(|candidate| candidate.exists())
    }

    fn is_lacking(&self, target: &Path) -> bool {
        if self.place.starts_with(target) {
            return false;
        }
        // A folder of tests is mentioned for people far more often than it is needed.
        if self.is_withheld(target) {
            return target.is_file();
        }
        let is_in = |folder: &Path| target.starts_with(folder);
        if is_in(self.place) || self.settled_skills.iter().any(|skill| is_in(skill)) {
            return false;
        }
        match self.plugin {
            // All of a plugin is copied but the skills that are not offered.
            Some(plugin) if is_in(&plugin.root) => plugin.skill_dirs.iter().any(|dir| is_in(dir)),
            _ => true,
        }
    }

    fn is_withheld(&self, path: &Path) -> bool {
        let mut roots = [self.place]
            .into_iter()
            .chain(self.plugin.map(|plugin| &*plugin.root));
        roots.any(|root| path.starts_with(root.join("evals")))
            || self
                .withheld
                .iter()
                .any(|withheld| path.starts_with(withheld))
    }

    /// Why a trial cannot have the file or folder, and what the author can do.
    fn obstacle(&self, target: &Path) -> Option<(&'static str, &'static str)> {
        const MOVE_IT: &str = "move what the skill needs into its own folder";
        if self.answer_key.iter().any(|path| target.starts_with(path)) {
            return Some((
                "it holds tests or their answers",
                "keep what the skill needs apart from its tests",
            ));
        }
        if target.ends_with("SKILL.md") {
            return Some((
                "it is a skill that this run does not install",
                "add it with --library",
            ));
        }
        if self
            .plugin
            .is_some_and(|plugin| !target.starts_with(&plugin.root))
        {
            return Some((
                "it lies outside the plugin, so those who install that lack it too",
                MOVE_IT,
            ));
        }
        if !self.is_within_reach(target) {
            return Some(("it is hidden, or lies too far from the skill", MOVE_IT));
        }
        if self.plugin.is_none() && self.would_be_loaded(target) {
            return Some((
                "the agent would load it as a plugin, a sub-agent or a command",
                "add it with --library",
            ));
        }
        if !is_small(target) {
            return Some(("it is larger than 20 MB", MOVE_IT));
        }
        None
    }

    /// A stranger's skill must not be able to name the user's own files and so have them sent to
    /// a model.
    fn is_within_reach(&self, target: &Path) -> bool {
        let shared = common_folder(self.place, &[target]);
        let stays_inside = target
            .canonicalize()
            .is_ok_and(|real| real.strip_prefix(shared).is_ok_and(|rest| !is_hidden(rest)));
        if self.plugin.is_some() || shared == self.place {
            return stays_inside;
        }
        let levels_up = self
            .place
            .ancestors()
            .take_while(|above| *above != shared)
            .count();
        let is_in_project = match self
            .place
            .ancestors()
            .find(|above| above.join(".git").exists())
        {
            Some(repository) => shared.starts_with(repository),
            None => levels_up <= 2,
        };
        let is_personal = self.home.is_some_and(|home| {
            let is_settings_folder =
                shared.parent() == Some(home) && shared.strip_prefix(home).is_ok_and(is_hidden);
            home.starts_with(shared) || is_settings_folder
        });
        stays_inside && is_in_project && !is_personal && levels_up <= self.folders_above
    }

    /// What an agent loads can have hooks, and nothing would have checked where those may run.
    fn would_be_loaded(&self, target: &Path) -> bool {
        let shared = common_folder(self.place, &[target]);
        shared != self.place
            && ["plugins", "agents", "commands"]
                .iter()
                .any(|name| target.starts_with(shared.join(name)))
    }

    /// A script outside the skill usually needs the files beside it.
    fn with_its_folder(&self, target: PathBuf) -> PathBuf {
        match target.parent() {
            Some(folder)
                if target.is_file()
                    && !self.is_withheld(&target)
                    && !self.place.starts_with(folder)
                    && is_small(folder) =>
            {
                folder.to_owned()
            }
            _ => target,
        }
    }

    fn warning(&self, target: &Path, reason: &str, remedy: &str) -> Problem {
        let path = relative(self.place, target).unwrap_or_default();
        let message = format!(
            "{} refers to {path}, which its trials lack: {reason}",
            self.skill.name
        );
        Problem::warning(Code::FileNotInstalled, message)
            .at(&self.skill.source)
            .remedy(remedy)
    }
}

fn searched_text(file: &Path) -> Option<String> {
    let extension = file.extension()?.to_str()?;
    if !SEARCHED.contains(&extension) || file.metadata().ok()?.len() > LARGEST_SEARCHED {
        return None;
    }
    Some(String::from_utf8_lossy(&fs_err::read(file).ok()?).into_owned())
}

fn words_like_paths(text: &str) -> BTreeSet<&str> {
    let ends_a_path = |sign: char| sign.is_whitespace() || "`\"'()[]<>,;:|=*#".contains(sign);
    text.split(ends_a_path)
        .filter(|word| word.contains('/') && !word.starts_with("//"))
        .map(|word| word.trim_end_matches(['.', '!', '?']))
        .collect()
}

fn is_small(path: &Path) -> bool {
    let mut bytes = 0;
    for entry in walkdir::WalkDir::new(path).into_iter().flatten() {
        // Each entry counts for a block at least, so that the walk of a huge tree ends soon.
        bytes += entry.metadata().map_or(0, |found| found.len()).max(4096);
        if bytes > LARGEST_FOLDER {
            return false;
        }
    }
    true
}
