//! Skills, and the forms in which an agent is given them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Source;

#[derive(Clone, Debug, PartialEq)]
pub struct Skill {
    /// The frontmatter's name, else the folder's.
    pub name: String,
    /// Empty when the frontmatter has none that can be read.
    pub description: String,
    pub form: Form,
    /// The absolute path of the skill's folder, or of a sub-agent's file.
    pub dir: PathBuf,
    /// The whole of `SKILL.md`.
    pub text: String,
    /// False under `disable-model-invocation`.
    pub model_invocable: bool,
    /// The frontmatter has `paths:`, so the skill is unlisted until a matching file is read.
    pub path_gated: bool,
    /// What `allowed-tools` asks for.
    pub allowed_tools: Vec<String>,
    /// What `disallowed-tools` takes away once the skill has loaded.
    pub disallowed_tools: Vec<String>,
    /// The skill declares `hooks:`, which run commands outside the agent's permission system.
    pub has_hooks: bool,
    /// `SKILL.md`, at the line of the description.
    pub source: Source,
}

/// How a skill is laid out on disk, which decides how it fires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// A folder with a `SKILL.md`. It fires when it is loaded.
    #[default]
    Skill,
    /// One Markdown file. It fires when it is delegated to.
    Subagent,
}

impl Skill {
    /// The name of the skill's folder. A sub-agent has no folder, so this is its own name.
    pub fn folder_name(&self) -> &str {
        if self.form == Form::Subagent {
            return &self.name;
        }
        let folder = self.dir.file_name().and_then(|name| name.to_str());
        folder.unwrap_or(&self.name)
    }

    /// The folder in which its author keeps it. The `dir` of a proposed version is a temporary one.
    pub fn source_folder(&self) -> &Path {
        self.source.file.parent().unwrap_or(&self.dir)
    }

    /// Whether the body has commands that Claude Code runs as it loads the skill.
    pub fn has_inline_commands(&self) -> bool {
        let mut words = self.text.split_whitespace();
        words.any(|word| word.starts_with("!`") || word == "```!")
    }

    /// Whether the skill takes away this tool, in whole or in part.
    pub fn disallows(&self, tool: &str) -> bool {
        let mut rules = self.disallowed_tools.iter();
        rules.any(|rule| names_tool(rule, tool))
    }

    /// Agents and test files call a skill by its frontmatter's name or by its folder's.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.folder_name() == name
    }
}

/// A skill's name without the `plugin:` prefix that an agent may call it by.
pub fn without_plugin(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// The rest of a path that starts with a placeholder for the skill's own folder.
pub fn without_skill_folder(path: &str) -> Option<&str> {
    let placeholders = ["${CLAUDE_SKILL_DIR}/", "$CLAUDE_SKILL_DIR/", "{baseDir}/"];
    placeholders
        .iter()
        .find_map(|start| path.strip_prefix(start))
}

/// Whether a permission rule, such as `Bash(git *)`, is about this tool.
pub fn names_tool(rule: &str, tool: &str) -> bool {
    rule.split('(').next() == Some(tool)
}

/// Why a skill exists, which decides what a better model means for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// Teaches what the model cannot do reliably alone.
    CapabilityUplift,
    /// Teaches a team's way of doing what the model could do anyway.
    EncodedPreference,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plugin {
    pub name: String,
    /// The absolute path of the plugin's folder.
    pub root: PathBuf,
    /// The skills to offer. Any other skill under the root is left out.
    pub skills: Vec<Arc<Skill>>,
    /// The folders of all the plugin's skills, offered or not, and the files of those of its
    /// sub-agents that are under test.
    pub skill_dirs: Vec<PathBuf>,
    /// The plugin ships hooks, which run commands outside the agent's permission system.
    pub has_hooks: bool,
    /// A manifest to install in place of the plugin's own, or where it has none.
    pub manifest: Option<serde_json::Value>,
}

impl Plugin {
    pub const MANIFEST_FILE: &str = ".claude-plugin/plugin.json";
    pub const HOOKS_FILE: &str = "hooks/hooks.json";

    /// How many of the plugin's skills are not offered.
    pub fn skills_left_out(&self) -> usize {
        self.skill_dirs.len().saturating_sub(self.skills.len())
    }
}

/// Something to install for a trial. A bare folder of skills is one `Skill` each.
#[derive(Clone, Debug, PartialEq)]
pub enum Install {
    Skill(Arc<Skill>),
    Plugin(Arc<Plugin>),
}

impl Install {
    pub fn skills(&self) -> &[Arc<Skill>] {
        match self {
            Self::Skill(skill) => std::slice::from_ref(skill),
            Self::Plugin(plugin) => &plugin.skills,
        }
    }

    pub fn plugin(&self) -> Option<&Plugin> {
        match self {
            Self::Skill(_) => None,
            Self::Plugin(plugin) => Some(plugin),
        }
    }

    pub fn root(&self) -> &Path {
        match self {
            Self::Skill(skill) => &skill.dir,
            Self::Plugin(plugin) => &plugin.root,
        }
    }

    pub fn has_hooks(&self) -> bool {
        matches!(self, Self::Plugin(plugin) if plugin.has_hooks)
            || self.skills().iter().any(|skill| skill.has_hooks)
    }
}
