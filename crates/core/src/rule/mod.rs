//! What a check tests. Readers build these; the `grade` crate has one module for each.
//!
//! Paths are relative to the workspace and may be globs, unless they are a `PathBuf`.

mod needs;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::needs::RuleNeeds;
use crate::{CheckKind, Pattern};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    SkillTriggered {
        skill: String,
        expected: bool,
    },
    Files(Box<Files>),
    FilesHolding(Box<FilesHolding>),
    Text(Box<Text>),
    Json(Box<Json>),
    Command(Box<Command>),
    /// A command that is given something of the trial's on its standard input.
    Piped(Box<Command>, PipedInput),
    Classification(Box<Classification>),
    ToolCalls(Box<ToolCalls>),
    ToolOrder(Box<ToolOrder>),
    /// These calls occur in this order. Other calls may come between them.
    ToolSequence(Vec<ToolMatch>),
    CliCalled(Box<CliCalled>),
    /// Compares numbers of tool calls. The score is `expected / max(actual, expected)`.
    Efficiency {
        expected_calls: u32,
    },
    /// Above `max`, the score falls evenly, and is 0 at twice as much.
    AtMost {
        quantity: Quantity,
        max: u64,
    },
    /// Scores 1 if every part scores 1, and else 0. Each part is about tool calls or skills.
    AllSteps(Vec<Rule>),
    /// A statement in words that a judge finds true or false, with evidence.
    Statement {
        text: String,
        guidance: Option<String>,
    },
    Rubric(Box<Rubric>),
    /// A statement that only a person can judge. It has no result until one has.
    ByPerson {
        text: String,
    },
    /// A kind of check that skilltrial cannot grade. Its file loads, but running it is refused.
    Unsupported {
        name: String,
    },
}

impl Rule {
    /// A stable name for reports.
    pub fn kind(&self) -> CheckKind {
        match self {
            Self::SkillTriggered { .. } => CheckKind::SkillTriggered,
            Self::Files(_) => CheckKind::Files,
            Self::Text(_) | Self::FilesHolding(_) => CheckKind::Text,
            Self::Json(_) => CheckKind::Json,
            Self::Command(_) | Self::Piped(..) => CheckKind::Command,
            Self::Classification(_) => CheckKind::Classification,
            Self::ToolCalls(_) => CheckKind::ToolCalls,
            Self::ToolOrder(_) | Self::ToolSequence(_) => CheckKind::ToolOrder,
            Self::CliCalled(_) => CheckKind::CliCalled,
            Self::Efficiency { .. } | Self::AtMost { .. } => CheckKind::Efficiency,
            Self::AllSteps(_) => CheckKind::ToolCalls,
            Self::Statement { .. } => CheckKind::Statement,
            Self::Rubric(_) => CheckKind::Rubric,
            Self::ByPerson { .. } => CheckKind::ByPerson,
            Self::Unsupported { .. } => CheckKind::Unsupported,
        }
    }

    /// The label that a classifying check expects.
    pub fn expected_label(&self) -> Option<&str> {
        self.needs().expected_label
    }
}

/// The labels of `skill_triggered`.
pub fn yes_or_no(fired: bool) -> &'static str {
    if fired { "yes" } else { "no" }
}

/// An inclusive range of counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Count {
    pub min: u32,
    pub max: Option<u32>,
}

impl Count {
    pub const SOME: Self = Self { min: 1, max: None };
    pub const NONE: Self = Self {
        min: 0,
        max: Some(0),
    };

    pub fn contains(self, count: usize) -> bool {
        count >= self.min as usize && self.max.is_none_or(|max| count <= max as usize)
    }
}

/// The text that a check reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// Exactly one file must match. Without it the check scores 0, even if it only forbids things.
    File(String),
    /// Every file that matches, joined. None matching scores 0.
    AnyFile(String),
    /// The agent's final reply.
    Reply,
    /// The conversation after the prompt, one JSON message a line.
    Trace,
    /// The paths that the agent created, one a line.
    CreatedFiles,
    /// The calls of these mocked tools, one JSON object a line.
    MockCalls(Vec<String>),
}

/// How many paths match.
#[derive(Clone, Debug, Serialize)]
pub struct Files {
    pub path: String,
    pub kind: FileKind,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    /// Files, or a folder named literally.
    Any,
    Folder,
    /// Only files that the agent created.
    Created,
}

/// How many of the files that match `path` hold the pattern. Each is searched by itself.
#[derive(Clone, Debug, Serialize)]
pub struct FilesHolding {
    pub path: String,
    pub pattern: Pattern,
    pub count: Count,
}

/// Something that a trial uses up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    Milliseconds,
    /// Input and output, with the input that came from the provider's cache.
    Tokens,
    Turns,
    ToolCalls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PipedInput {
    Reply,
    /// A JSON object with `reply`, `duration_ms`, and `tool_calls` of `name`, `input` and `success`.
    Summary,
}

/// Strings and patterns to look for. Each of the three lists that is not empty scores the share of
/// its entries that hold, and the check scores their mean. With no entries the target must exist.
#[derive(Clone, Debug, Serialize)]
pub struct Text {
    pub target: Target,
    pub includes: Vec<String>,
    pub excludes: Vec<String>,
    /// Each pattern with how often it must match.
    pub patterns: Vec<(Pattern, Count)>,
}

impl Text {
    /// A check that only requires the target to exist.
    pub fn of(target: Target) -> Self {
        Self {
            target,
            includes: Vec::new(),
            excludes: Vec::new(),
            patterns: Vec::new(),
        }
    }
}

/// The target is JSON, fits the schema and meets the assertions.
#[derive(Clone, Debug, Serialize)]
pub struct Json {
    pub target: Target,
    /// A JSON Schema file in the workspace.
    pub schema: Option<String>,
    /// A JSON Schema that the agent never sees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inline_schema: Option<Value>,
    pub assertions: Vec<JsonAssertion>,
}

#[derive(Clone, Debug, Serialize)]
pub struct JsonAssertion {
    /// A JMESPath expression.
    pub expression: String,
    pub test: JsonTest,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JsonTest {
    Equals(Value),
    NotEquals(Value),
    Contains(Value),
    Gt(Value),
    Gte(Value),
    Lt(Value),
    Lte(Value),
    /// `string`, `number`, `boolean`, `array`, `object` or `null`.
    Type(String),
    Regex(Pattern),
    Exists,
}

#[derive(Clone, Debug, Serialize)]
pub struct Command {
    pub command: String,
    pub timeout_seconds: u64,
    pub exit_code: i32,
    pub stdout: Stdout,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stdout {
    Any,
    Exact(String),
    Contains(String),
    Matches(Pattern),
    /// The first line of the output is the score.
    Score,
}

/// The agent wrote a label into a file.
#[derive(Clone, Debug, Serialize)]
pub struct Classification {
    pub path: String,
    /// The right label, spelt as in `allowed`.
    pub expected: String,
    pub allowed: Vec<String>,
    pub case_sensitive: bool,
}

impl Classification {
    /// The label that is observed when the file is absent or empty.
    pub const NO_LABEL: &str = "(none)";
    /// The label that is observed when the file holds none of the allowed ones.
    pub const UNLISTED_LABEL: &str = "(other)";
}

/// Which tool calls a check is about.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ToolMatch {
    /// The tool's name. Without one, any tool matches.
    pub tool: Option<String>,
    /// A pattern that the call's input must match.
    pub input: Option<Pattern>,
    /// A pattern that the call's input must not match.
    pub exclude: Option<Pattern>,
    pub view: InputView,
    pub require_success: bool,
    /// A pattern that the tool's name must match. An MCP tool also goes by `server-tool`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Pattern>,
    /// Arguments whose text must match a pattern. Copilot's names for them also serve.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<(String, Pattern)>,
}

/// The form of a tool's input that patterns were written against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InputView {
    /// A shell command raw and with its words rejoined; any other input as Python prints JSON.
    CommandLine,
    /// JSON without spaces, as JavaScript prints it.
    #[default]
    CompactJson,
}

#[derive(Clone, Debug, Serialize)]
pub struct ToolCalls {
    pub calls: ToolMatch,
    pub count: Count,
    /// With no maximum, too few calls score their share of the minimum instead of 0.
    pub partial_credit: bool,
}

/// Both occur, and the first `before` precedes the first `after`.
#[derive(Clone, Debug, Serialize)]
pub struct ToolOrder {
    pub before: ToolMatch,
    pub after: ToolMatch,
}

/// Counts calls in a log that has one `{"tool", "argv"}` object a line.
#[derive(Clone, Debug, Serialize)]
pub struct CliCalled {
    pub log: String,
    pub tool: Option<String>,
    pub argv: ArgvMatch,
    pub count: Count,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ArgvMatch {
    /// Alternatives, each the words that must start the non-flag arguments.
    pub verbs: Vec<Vec<String>>,
    /// The words that must follow the verb.
    pub positional: Vec<String>,
    pub flags: Vec<FlagMatch>,
    /// Flags that take the next argument as their value. Names have no dashes.
    pub value_flags: Vec<String>,
    pub ignore_flags: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FlagMatch {
    /// The flag and its aliases, without dashes.
    pub names: Vec<String>,
    pub test: FlagTest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FlagTest {
    AnyOf(Vec<String>),
    Contains(String),
    Matches(Pattern),
    Present,
    Absent,
}

/// A judge scores chosen material from 0 to 1 by the author's own prompt.
#[derive(Clone, Debug, Serialize)]
pub struct Rubric {
    pub prompt: String,
    pub material: Vec<Material>,
    pub model: Option<String>,
    pub max_file_chars: usize,
    pub method: RubricMethod,
}

impl Rubric {
    /// The author's own files and folders among the material.
    pub fn references(&self) -> Vec<&Path> {
        let mut paths = Vec::new();
        for material in &self.material {
            if let Material::Reference(path) = material {
                paths.push(path.as_path());
            }
        }
        paths
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Material {
    /// Something the trial left.
    Output(Target),
    ToolCalls,
    /// The files that the agent created or changed.
    Artifacts,
    /// The prompt and everything the agent said.
    Dialog,
    /// A file or folder of the author's, such as a reference solution.
    Reference(PathBuf),
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RubricMethod {
    /// One request for a score.
    Score,
    /// Pass or fail, by the majority of this many requests.
    Majority(u32),
    /// The judge may explore a copy of the workspace before it scores.
    Explore {
        max_turns: u32,
        timeout_seconds: u64,
    },
}
