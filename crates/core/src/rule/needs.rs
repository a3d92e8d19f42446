//! What each rule needs in order to be graded, in one table.

use std::path::Path;

use super::{RubricMethod, Rule, Target, yes_or_no};

/// What the rest of the program must know about a rule without grading it.
///
/// Code outside `grade` asks this instead of matching on [`Rule`], where a wildcard arm would
/// silently take in a new kind of check.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuleNeeds<'a> {
    /// A model grades it.
    pub judge: bool,
    /// Grading runs commands in the trial's sandbox: the author's, or an exploring judge's.
    pub shell: bool,
    /// Grading may read the files that the trial left.
    pub workspace: bool,
    /// It is about the agent's tool calls or skills, so it means nothing without an agent.
    pub agent_steps: bool,
    /// It matches the exact text of the agent's messages or tool calls.
    pub transcript_text: bool,
    /// Part of a transcript can decide it. Any other rule is unmeasured if the trial is cut short.
    pub decidable_early: bool,
    /// It is waiting for the agent to do something, and passes for good once that is done.
    pub can_pass_early: bool,
    /// The author's shell command. It may name the author's files, and prepare for a later check.
    pub command: Option<&'a str>,
    /// The workspace path of the JSON Schema that it validates against.
    pub schema: Option<&'a str>,
    /// The author's files and folders that the judge is shown.
    pub references: Vec<&'a Path>,
    /// The author's words that the judge is given: a statement, or a rubric's prompt.
    pub judge_text: Option<&'a str>,
    /// It is a statement in words, so a person can give a verdict on it.
    pub is_statement: bool,
    /// The skill whose firing it checks.
    pub skill: Option<&'a str>,
    /// The label that it expects, if it classifies.
    pub expected_label: Option<&'a str>,
}

impl Rule {
    /// Every variant is listed, so a new rule does not compile until its needs are stated.
    pub fn needs(&self) -> RuleNeeds<'_> {
        let reads_workspace = RuleNeeds {
            workspace: true,
            ..RuleNeeds::default()
        };
        let watches_steps = RuleNeeds {
            agent_steps: true,
            decidable_early: true,
            ..RuleNeeds::default()
        };
        match self {
            Self::SkillTriggered { skill, expected } => RuleNeeds {
                can_pass_early: *expected,
                skill: Some(skill),
                expected_label: Some(yes_or_no(*expected)),
                ..watches_steps
            },
            Self::ToolCalls(rule) => RuleNeeds {
                can_pass_early: rule.count.min > 0 && rule.count.max.is_none(),
                transcript_text: rule.calls.input.is_some()
                    || rule.calls.exclude.is_some()
                    || !rule.calls.arguments.is_empty(),
                ..watches_steps
            },
            Self::ToolOrder(_) => RuleNeeds {
                transcript_text: true,
                ..watches_steps
            },
            Self::ToolSequence(_) | Self::AllSteps(_) => RuleNeeds {
                agent_steps: true,
                transcript_text: true,
                ..RuleNeeds::default()
            },
            Self::Efficiency { .. } | Self::AtMost { .. } => RuleNeeds {
                agent_steps: true,
                ..RuleNeeds::default()
            },
            Self::Files(_)
            | Self::FilesHolding(_)
            | Self::CliCalled(_)
            | Self::Unsupported { .. } => reads_workspace,
            Self::Text(rule) => {
                let reads_files = matches!(rule.target, Target::File(_) | Target::AnyFile(_));
                RuleNeeds {
                    workspace: reads_files,
                    transcript_text: !reads_files,
                    ..RuleNeeds::default()
                }
            }
            Self::Json(rule) => RuleNeeds {
                schema: rule.schema.as_deref(),
                ..reads_workspace
            },
            Self::Command(rule) => RuleNeeds {
                shell: true,
                command: Some(&rule.command),
                ..reads_workspace
            },
            Self::Piped(rule, _) => RuleNeeds {
                shell: true,
                command: Some(&rule.command),
                transcript_text: true,
                ..reads_workspace
            },
            Self::Classification(rule) => RuleNeeds {
                expected_label: Some(&rule.expected),
                ..reads_workspace
            },
            Self::Statement { text, .. } => RuleNeeds {
                judge: true,
                judge_text: Some(text),
                is_statement: true,
                ..reads_workspace
            },
            Self::Rubric(rubric) => RuleNeeds {
                judge: true,
                shell: matches!(rubric.method, RubricMethod::Explore { .. }),
                references: rubric.references(),
                judge_text: Some(&rubric.prompt),
                ..reads_workspace
            },
            Self::ByPerson { .. } => RuleNeeds {
                is_statement: true,
                ..reads_workspace
            },
        }
    }
}
