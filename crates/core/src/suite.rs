//! The cases of one test file, with the settings that the file gives them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    AgentKind, Case, Container, Gate, Input, Install, MockServer, Rule, Scope, Skill, Source,
};

/// The most repeats that a flag, a settings file or a test file may ask for.
pub const MAX_REPEATS: u32 = 1_000;

#[derive(Clone, Debug)]
pub struct Suite {
    /// The suite's name, which is unique in a run.
    pub id: String,
    pub kind: SuiteKind,
    /// Stored with the run. To learn how the suite should be treated, ask `defaults` instead.
    pub format: Format,
    pub defaults: SuiteDefaults,
    pub source: Source,
    /// The skill under test, where the file's place or checks single one out.
    pub skill: Option<Arc<Skill>>,
    /// What the agent is offered.
    pub installs: Vec<Install>,
    pub cases: Vec<Case>,
    /// The file's own gates, else its format's defaults.
    pub gates: Vec<Gate>,
    pub agent: AgentSettings,
    pub limits: Limits,
    /// Present only if the file states it. Otherwise see [`SuiteDefaults::repeats`].
    pub repeats: Option<u32>,
    /// Present when the cases are the rows of a dataset.
    pub sampling: Option<Sampling>,
    pub tags: Vec<String>,
    /// Where a format tags its cases: all the tags of each, by its id. Filters then go by these.
    pub case_tags: BTreeMap<String, Vec<String>>,
    /// The file asks to be left out.
    pub skip: bool,
    /// The file takes for granted that the skill is loaded, so each arm that has it calls it by name.
    pub forces_skill: bool,
    /// Files and folders that give the answers away: the test file, its datasets, its references.
    pub answer_key: Vec<PathBuf>,
    /// An experiment's variants of this task, in the experiment's order. Empty without one.
    pub variants: Vec<Variant>,
}

impl Suite {
    /// A suite with nothing chosen but its cases.
    pub fn new(
        id: String,
        format: Format,
        defaults: SuiteDefaults,
        file: &Path,
        cases: Vec<Case>,
    ) -> Self {
        let mut checks = cases.iter().flat_map(|case| &case.checks).peekable();
        let only_routing = checks.peek().is_some()
            && checks.all(|check| matches!(check.rule, Rule::SkillTriggered { .. }));
        Self {
            id,
            kind: if only_routing {
                SuiteKind::Trigger
            } else {
                SuiteKind::Task
            },
            format,
            defaults,
            source: Source::file(file).at_line(1),
            skill: None,
            installs: Vec::new(),
            cases,
            gates: Vec::new(),
            agent: AgentSettings::default(),
            limits: Limits::default(),
            repeats: None,
            sampling: None,
            tags: Vec::new(),
            case_tags: BTreeMap::new(),
            skip: false,
            forces_skill: false,
            answer_key: vec![file.to_owned()],
            variants: Vec::new(),
        }
    }

    /// The floors that the file itself puts on its checks. No setting replaces them.
    pub fn stated_gates(&self) -> impl Iterator<Item = &Gate> {
        self.gates.iter().filter(|gate| is_stated(gate))
    }

    /// The gates that come from the format. Settings and measured floors replace them.
    pub fn default_gates(&self) -> impl Iterator<Item = &Gate> {
        self.gates.iter().filter(|gate| !is_stated(gate))
    }

    /// Whether this is one of its test files, or its skill's `SKILL.md`.
    pub fn is_about_file(&self, file: &Path) -> bool {
        let skill_source = self.skill.as_ref().map(|skill| &skill.source);
        let mut sources = [&self.source].into_iter().chain(skill_source);
        sources.any(|source| *source.file == *file) || self.answer_key.iter().any(|key| key == file)
    }

    /// The author's files and folders that it names: starting files, the answer key, and what the
    /// agent is given to read. One may come several times.
    pub fn named_paths(&self) -> Vec<&Path> {
        let mut paths: Vec<&Path> = Vec::new();
        for input in self.cases.iter().flat_map(|case| &case.workspace.inputs) {
            if let Input::Copy { from, .. } = input {
                paths.push(from);
            }
        }
        paths.extend(self.answer_key.iter().map(PathBuf::as_path));
        paths.extend(self.agent.history.as_deref());
        paths.extend(self.agent.readable_dirs.iter().map(PathBuf::as_path));
        paths
    }
}

fn is_stated(gate: &Gate) -> bool {
    matches!(gate.scope, Scope::Check(check) if *gate != Gate::always_holds(check))
}

/// What the authors of a format expect where a file says nothing. Its reader fills this in, so
/// that nothing after reading has to know the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SuiteDefaults {
    pub repeats: u32,
    /// The model turns after which a trigger trial ends. `None` lets it run to its end.
    pub window: Option<u32>,
    /// A task suite also runs without the skill.
    pub compares_with_baseline: bool,
    /// The arm without the skill loses all that the suite installs, not only the skill under test.
    pub baseline_installs_nothing: bool,
    /// `--min-pass-rate` takes the place of the default gates, instead of adding to them.
    pub min_pass_rate_replaces_gates: bool,
    /// The suite's commands may use any file beside the test file.
    pub uses_own_folder: bool,
    /// The suite and its skill's other such suites are one set of requests, which authors split by
    /// label or into training and held-out files.
    pub pools_requests: bool,
}

/// A task as one variant of an experiment changes it. It has the task's case ids and checks.
#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub suite: Suite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SuiteKind {
    /// Checks only which skills fired.
    Trigger,
    /// Checks the work.
    Task,
}

/// The family of a test file, as a stored run records it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Triggers,
    Evals,
    TaskYaml,
    PluginEval,
    Waza,
    Vally,
    Tessl,
}

/// What makes the checks of different cases the same check in a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckIdentity {
    /// The rows of a dataset share their checks, though each row may word them differently.
    Position,
    /// Each case has its own checks, and those of one kind and wording are the same.
    Wording,
}

impl Format {
    /// This is no part of [`SuiteDefaults`], since a summary is made from a stored run alone.
    pub fn check_identity(self) -> CheckIdentity {
        match self {
            Self::TaskYaml | Self::Triggers => CheckIdentity::Position,
            Self::Evals | Self::PluginEval | Self::Waza | Self::Vally | Self::Tessl => {
                CheckIdentity::Wording
            }
        }
    }
}

/// What a file says about the agent. Anything absent is left to flags and `skilltrial.yaml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct AgentSettings {
    pub kind: Option<AgentKind>,
    /// No agent runs: only the set-up and the checks.
    pub absent: bool,
    pub model: Option<String>,
    pub permission_mode: Option<String>,
    /// Tools that the file itself grants. A format's implied defaults are no grant.
    pub allowed_tools: Vec<String>,
    pub disallowed_tools: Vec<String>,
    pub system_prompt: Option<String>,
    /// The system prompt takes the place of the agent's own instead of following it.
    pub replace_system_prompt: bool,
    /// Extra entries for Claude Code's settings.
    pub claude_settings: serde_json::Map<String, serde_json::Value>,
    pub effort: Option<String>,
    pub context_window: Option<u64>,
    /// Variables with the values that the file gives them.
    pub env: BTreeMap<String, String>,
    /// Variables to pass on from the user's environment.
    pub pass_env: Vec<String>,
    /// A stored conversation that the prompt continues.
    pub history: Option<PathBuf>,
    /// Folders outside the workspace that the agent may read.
    pub readable_dirs: Vec<PathBuf>,
    /// Entries as in `.mcp.json`, with variables and paths resolved, by the name in `mcp__<name>__<tool>`.
    pub mcp_servers: BTreeMap<String, serde_json::Value>,
    pub mocks: Vec<MockServer>,
    pub container: Option<Container>,
}

/// Limits on one trial. Going over a token or cost limit fails it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Limits {
    pub max_turns: Option<u32>,
    pub timeout_seconds: Option<u64>,
    pub max_input_tokens: Option<u64>,
    pub max_output_tokens: Option<u64>,
    pub max_total_tokens: Option<u64>,
    pub max_usd: Option<f64>,
    pub count_cached_input: bool,
    pub count_cache_creation: bool,
    /// The file forbids ending a trial once its checks are decided.
    pub never_stop_early: bool,
    /// The share of the armed checks' weight that a trial stopped by `stop_early` must pass.
    pub stop_early_threshold: Option<f64>,
}

/// How a dataset asks for its rows to be sampled. Each case carries its stratum.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sampling {
    pub per_stratum: Option<usize>,
    pub seed: Option<u64>,
}
