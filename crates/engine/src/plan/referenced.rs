//! The files that a skill refers to and that its own copy would lack: those outside its folder,
//! and those among its tests. A trial gets them, or else the author is told before anything is spent.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use skilltrial_agents::{AgentSpec, Capability};
use skilltrial_core::text::words_like_paths;
use skilltrial_core::{Code, Form, Plugin, Problem, Skill, without_skill_folder};
use skilltrial_files::paths::{absolute, common_folder, is_hidden, relative};
use skilltrial_files::{Tree, WalkPolicy};

const PLUGIN_ROOT: [&str; 2] = ["${CLAUDE_PLUGIN_ROOT}/", "$CLAUDE_PLUGIN_ROOT/"];
const GIVE_TO_CASES: &str = "give it to the cases as a starting file, under `.claude`";
/// The kinds of file that are searched for paths.
const SEARCHED: [&str; 7] = ["md", "txt", "sh", "py", "js", "mjs", "ts"];
const FOR_PEOPLE: [&str; 3] = ["README", "CHANGELOG", "CONTRIBUTING"];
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
    pub agent: &'static AgentSpec,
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
        let mut targets = BTreeSet::new();
        if self.skill.form == Form::Skill {
            targets = self.targets_in(&self.skill.dir, self.place);
        }
        for subagent in self.subagents() {
            targets.remove(&subagent.dir);
            match self.obstacle_to_subagent(&subagent) {
                Some(reason) => problems.push(self.warning(&subagent.dir, reason, GIVE_TO_CASES)),
                None => _ = to_copy.insert(subagent.dir),
            }
        }
        let mut seen = BTreeSet::new();
        while let Some(target) = targets.pop_first() {
            if !seen.insert(target.clone()) || !self.is_lacking(&target) {
                continue;
            }
            match self.obstacle(&target) {
                Some((reason, remedy)) => problems.push(self.warning(&target, reason, remedy)),
                None => {
                    targets.extend(self.targets_in(&target, &target));
                    to_copy.insert(self.with_its_folder(target));
                }
            }
        }
        Vec::from_iter(to_copy)
    }

    /// The project's sub-agents that a loose skill names, in `agent:` or in its body. Without
    /// them, Claude Code gives the work to a general agent and says nothing to the user.
    fn subagents(&self) -> Vec<Skill> {
        let Some(root) = self.place.ancestors().nth(2) else {
            return Vec::new();
        };
        if self.plugin.is_some()
            || self.skill.form != Form::Skill
            || !self.agent.supports(Capability::SubagentFiles)
        {
            return Vec::new();
        }
        let ends_a_name = |sign: char| !sign.is_alphanumeric() && !"-_".contains(sign);
        let words = BTreeSet::from_iter(self.skill.text.split(ends_a_name));
        let mut subagents = skilltrial_formats::subagents_in(root);
        subagents.retain(|subagent| {
            words.contains(subagent.name.as_str()) && !self.settled_skills.contains(&&*subagent.dir)
        });
        subagents
    }

    fn obstacle_to_subagent(&self, subagent: &Skill) -> Option<&'static str> {
        if subagent.dir.parent() != Some(&absolute(self.place, "../../agents")) {
            return Some("it is a sub-agent that does not lie beside the folder of skills");
        }
        let has_key = |key: &&str| subagent.text.contains(key);
        if subagent.has_hooks || ["mcpServers", "permissionMode"].iter().any(has_key) {
            return Some("it is a sub-agent with hooks, servers or permissions of its own");
        }
        None
    }

    /// Every existing path that the texts and scripts in a file or folder name. They were written
    /// at `place`, and may since have been copied.
    fn targets_in(&self, source: &Path, place: &Path) -> BTreeSet<PathBuf> {
        let mut targets = BTreeSet::new();
        for (within, file) in Tree::list(source, WalkPolicy::AuthoredSkill).files() {
            let written_at = absolute(place, within);
            if self.is_withheld(&written_at) || self.is_for_people(&written_at) {
                continue;
            }
            let Some(text) = searched_text(&file) else {
                continue;
            };
            let folder = written_at.parent().unwrap_or(place);
            for word in words_like_paths(&text)
                .into_iter()
                .chain(quoted_paths(&text))
            {
                let word = percent_decode_str(word).decode_utf8_lossy();
                targets.extend(self.resolve(&word, folder));
            }
        }
        targets
    }

    /// A model does not read such a file, unless the skill tells it to.
    fn is_for_people(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let has_usual_name = FOR_PEOPLE.iter().any(|start| name.starts_with(start));
        has_usual_name && !self.skill.text.contains(&*name)
    }

    /// `folder` is that of the file which holds the word.
    fn resolve(&self, word: &str, folder: &Path) -> Option<PathBuf> {
        let in_plugin = PLUGIN_ROOT.iter().find_map(|root| word.strip_prefix(root));
        let (bases, path) = if let Some(path) = without_skill_folder(word) {
            (vec![self.place], path)
        } else if let Some(path) = in_plugin {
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
            let is_among_evals = target.iter().any(|name| name == "evals");
            let holds_tests = |paths: &[PathBuf]| paths.iter().any(|it| it.starts_with(target));
            return target.is_file()
                || !(is_among_evals || holds_tests(self.withheld) || holds_tests(self.answer_key));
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
                "add a plugin with --library, and give the cases any other such file",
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
        let folders_above = Path::new(self.agent.skills_folder).components().count() + 1;
        stays_inside && is_in_project && !is_personal && levels_up <= folders_above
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

/// The paths that may have spaces in them, since they stand between quotes or brackets.
fn quoted_paths(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|sign| "`\"'()<>#\n".contains(sign));
    parts.filter(|part| part.contains("../") && part.contains(' '))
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
