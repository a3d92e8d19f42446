//! A task's `success_criteria`: what all types share, the types that look at what the agent did, and the gates.

use std::sync::Arc;

use skilltrial_core::rule::{CliCalled, Count, InputView, ToolCalls, ToolMatch};
use skilltrial_core::{
    Category, Check, Code, FakeCli, Gate, Rule, Scope, Severity, Skill, StopEarly,
};

use super::judges::{self, Reference};
use super::{argv, outputs};
use crate::document::{Node, same_key, truth};
use crate::fields::{Field, Fields};
use crate::gates::{self, Labels, YES_AND_NO};
use crate::patterns::Syntax;
use crate::problems::{nearest, quote, suggest};
use crate::skills::bare_name;

const JUDGE_PASS_THRESHOLD: f64 = 0.7;

type Read = fn(&Fields, &Context) -> Option<Rule>;

const TYPES: [(&str, Read); 21] = [
    ("skill_triggered", skill_triggered),
    ("file_exists", outputs::file_exists),
    ("file_contains", outputs::contains),
    ("file_matches_regex", outputs::matches_regex),
    ("file_check", outputs::text_check),
    ("json_check", outputs::json_check),
    ("reply_contains", outputs::contains),
    ("reply_matches_regex", outputs::matches_regex),
    ("reply_check", outputs::text_check),
    ("reply_json_check", outputs::json_check),
    ("run_command", outputs::run_command),
    ("classification_match", outputs::classification),
    ("command_executed", command_executed),
    ("command_not_executed", command_not_executed),
    ("cli_called", cli_called),
    ("commands_efficiency", commands_efficiency),
    ("llm_judge", judges::llm_judge),
    ("agent_judge", judges::agent_judge),
    ("reference_comparison", unsupported),
    ("system_one_judge", unsupported),
    ("uipath_eval", unsupported),
];

/// What a criterion needs to know of its task.
pub struct Context<'a> {
    /// The installed skills, if they are known.
    pub skills: Option<&'a [Arc<Skill>]>,
    pub reference: &'a Reference,
    pub judge_model: Option<String>,
    pub has_agent: bool,
}

/// The criteria that are turned on.
pub fn list<'a>(task: &Fields<'a>) -> Vec<Field<'a>> {
    let Some(list) = task.require("success_criteria") else {
        return Vec::new();
    };
    let is_off = |criterion: &Field| {
        let enabled = criterion
            .node
            .find("enabled")
            .and_then(Node::as_str)
            .and_then(truth);
        if enabled == Some(false) {
            criterion.report(
                Severity::Note,
                Code::NotApplied,
                "this criterion is turned off",
                "Remove `enabled` to run it.",
            );
        }
        enabled == Some(false)
    };
    let criteria: Vec<_> = list.items().filter(|item| !is_off(item)).collect();
    if criteria.is_empty() {
        list.error(
            Code::NoChecks,
            "the task checks nothing",
            "Add a criterion, such as `skill_triggered` or `file_exists`.",
        );
    }
    criteria
}

fn type_of(criterion: Field) -> Option<(&'static str, Read)> {
    let written = criterion.node.find("type")?.as_str()?;
    let exact = TYPES.into_iter().find(|(name, _)| *name == written);
    exact.or_else(|| TYPES.into_iter().find(|(name, _)| same_key(name, written)))
}

/// A faulty criterion keeps its place as an unsupported check, so that positions and counts stay true.
pub fn check(criterion: Field, context: &Context) -> Check {
    let written = |key| criterion.node.find(key).and_then(Node::as_str);
    let kind = written("type").unwrap_or("criterion");
    let description = written("description").unwrap_or(kind).trim();
    let mut check = Check::new(
        description,
        Rule::Unsupported {
            name: String::new(),
        },
        criterion.source().clone(),
    );
    let rule = Field {
        name: kind,
        ..criterion
    }
    .fields()
    .and_then(|fields| {
        let Some((name, read)) = type_of(criterion) else {
            return unknown_type(&fields);
        };
        fields.allow(&["type", "description", "suite_thresholds", "enabled"]);
        let rule = read(&fields, context);
        read_shared(&fields, name, &mut check);
        let watches_agent = matches!(
            rule,
            Some(Rule::SkillTriggered { .. } | Rule::ToolCalls(_) | Rule::Efficiency { .. })
        );
        if watches_agent && !context.has_agent {
            criterion.error(
                Code::ConflictingKeys,
                format!("`{name}` needs an agent"),
                "Change `agent.type` from `none`.",
            );
        }
        if !matches!(rule, Some(Rule::Unsupported { .. })) {
            fields.report_unknown(Severity::Error);
        }
        rule
    });
    Check {
        rule: rule.unwrap_or_else(|| Rule::Unsupported {
            name: kind.to_owned(),
        }),
        ..check
    }
}

fn unknown_type(fields: &Fields) -> Option<Rule> {
    let field = fields.require("type")?;
    let written = field.str()?;
    let remedy = match written {
        "program_stdout_equals" | "code_lints" | "scored_command" => {
            "Use `run_command` instead.".to_owned()
        }
        _ => suggest(written, &TYPES.map(|(name, _)| name)),
    };
    field.reject(
        Code::UnknownCriterion,
        format!("{} is not a type of criterion", quote(written)),
        remedy,
    )
}

fn read_shared(fields: &Fields, kind: &str, check: &mut Check) {
    let categories = [
        ("process", Category::Process),
        ("outcome", Category::Outcome),
        ("compliance", Category::Compliance),
    ];
    let threshold = if kind.ends_with("_judge") {
        JUDGE_PASS_THRESHOLD
    } else {
        check.pass_threshold
    };
    check.pass_threshold = fields
        .read("pass_threshold", Field::share)
        .unwrap_or(threshold);
    check.weight = fields.read("weight", Field::weight).unwrap_or(check.weight);
    check.category = fields.read("category", |category| category.choice(&categories));
    if matches!(
        kind,
        "skill_triggered" | "command_executed" | "command_not_executed"
    ) {
        check.stop_early = fields.read("stop_early", |block| block.strictly(stop_early));
    }
    if check.weight == 0.0
        && let Some(block) = fields.any(&["suite_thresholds", "stop_early"])
    {
        let message = format!(
            "a criterion of weight 0 decides nothing, so it cannot have `{}`",
            block.name
        );
        block.error(
            Code::ConflictingKeys,
            message,
            "Give it a weight, or remove this block.",
        );
    }
}

fn stop_early(fields: &Fields) -> Option<StopEarly> {
    let on_pass = fields.read("on_pass", |action| {
        action.choice(&[("stop", true), ("continue", false)])
    });
    let decide_within = fields.read("decide_within", |calls| calls.whole(1));
    Some(StopEarly {
        on_pass: on_pass.unwrap_or(false),
        decide_within,
    })
}

/// A criterion with thresholds is gated by them alone. Any other that has weight must hold in every trial.
pub fn gates(criteria: &[Field]) -> Vec<Gate> {
    let mut all = Vec::new();
    for (position, criterion) in criteria.iter().enumerate() {
        let Some(thresholds) = criterion
            .node
            .find("suite_thresholds")
            .filter(|node| !node.is_blank())
        else {
            let is_counted = criterion.node.find("weight").and_then(Node::as_number) != Some(0.0);
            all.extend(is_counted.then(|| Gate::always_holds(position)));
            continue;
        };
        let allowed = criterion
            .node
            .find("allowed_labels")
            .map(Node::items)
            .unwrap_or_default();
        let allowed: Vec<&str> = allowed
            .iter()
            .filter_map(Node::as_str)
            .chain(outputs::STRAY_LABELS)
            .collect();
        let labels = match type_of(*criterion).map(|(name, _)| name) {
            Some("skill_triggered") => YES_AND_NO,
            Some("classification_match") if !allowed.iter().any(|label| label.contains("${")) => {
                Labels::These(&allowed)
            }
            Some("classification_match") | None => Labels::Any,
            Some(_) => Labels::None,
        };
        let entries = Field {
            name: "suite_thresholds",
            node: thresholds,
            ..*criterion
        }
        .entries();
        let floors = entries.filter_map(|entry| gates::floor(entry, labels));
        all.extend(floors.map(|(metric, floor)| Gate {
            scope: Scope::Check(position),
            metric,
            floor,
        }));
    }
    all
}

fn skill_triggered(fields: &Fields, context: &Context) -> Option<Rule> {
    let label = fields
        .written("expected_skill")
        .or_else(|| fields.missing("expected_skill"));
    let field = fields.require("skill_name")?;
    let name = bare_name(field.nonblank()?);
    let skills = context.skills.unwrap_or_default();
    let skill = skills
        .iter()
        .find(|skill| skill.name == name)
        .or_else(|| skills.iter().find(|s| s.answers_to(name)));
    if skill.is_none() && context.skills.is_some() {
        let remedy = match skills {
            [] => "List its plugin under `agent.plugins`, or pass `--skill DIR` or an experiment that installs it.".into(),
            _ => suggest(name, &skills.iter().map(|skill| skill.name.as_str()).collect::<Vec<_>>()),
        };
        field.error(
            Code::SkillNotInstalled,
            format!("the task does not install the skill {}", quote(name)),
            remedy,
        );
    }
    let label = label?;
    let wanted = bare_name(if label.node.is_null() {
        ""
    } else {
        label.str()?
    });
    let is_this =
        wanted.eq_ignore_ascii_case(name) || skill.is_some_and(|skill| skill.answers_to(wanted));
    let is_other = || {
        wanted.is_empty() || context.skills.is_none() || skills.iter().any(|s| s.answers_to(wanted))
    };
    if !is_this && skill.is_some() && !is_other() && nearest(wanted, [name]).is_some() {
        let message = format!(
            "{} is no installed skill, so `{name}` must stay quiet here",
            quote(wanted)
        );
        label.warn(
            Code::UnknownSkill,
            message,
            format!("Did you mean `{name}`?"),
        );
    }
    let expected = is_this || truth(wanted) == Some(true);
    Some(Rule::SkillTriggered {
        skill: skill.map_or(name, |skill| &skill.name).to_owned(),
        expected,
    })
}

fn tool_calls(fields: &Fields, count: Option<Count>) -> Option<Rule> {
    let pattern = |key| fields.read(key, |pattern| pattern.pattern(Syntax::python().dot_all()));
    let calls = ToolMatch {
        tool: fields.read("tool_name", Field::text),
        input: pattern("command_pattern"),
        exclude: pattern("exclude_pattern"),
        view: InputView::CommandLine,
        require_success: fields.flag("require_success", false),
    };
    Some(Rule::ToolCalls(Box::new(ToolCalls {
        calls,
        count: count?,
        partial_credit: true,
    })))
}

fn command_executed(fields: &Fields, _: &Context) -> Option<Rule> {
    tool_calls(fields, fields.count("min_count", "max_count"))
}

fn command_not_executed(fields: &Fields, _: &Context) -> Option<Rule> {
    fields.allow(&["min_count", "max_count"]);
    tool_calls(fields, Some(Count::NONE))
}

fn cli_called(fields: &Fields, _: &Context) -> Option<Rule> {
    let log = fields
        .read("log", Field::checked_path)
        .unwrap_or_else(|| FakeCli::LOG.to_owned());
    let (tool, argv) = (
        fields.read("tool", Field::text),
        argv::read(fields, &["output"]),
    );
    let count = fields.count("min_count", "max_count")?;
    if fields
        .any(&["tool", "verb", "verb_any_of", "positional", "flags"])
        .is_none()
    {
        return fields.missing("verb");
    }
    if count == (Count { min: 0, max: None }) {
        return fields.missing("max_count");
    }
    Some(Rule::CliCalled(Box::new(CliCalled {
        log,
        tool,
        argv,
        count,
    })))
}

fn commands_efficiency(fields: &Fields, _: &Context) -> Option<Rule> {
    Some(Rule::Efficiency {
        expected_calls: fields.need("expected_commands", |calls| calls.whole(1))?,
    })
}

fn unsupported(fields: &Fields, _: &Context) -> Option<Rule> {
    Some(Rule::Unsupported {
        name: fields.read("type", Field::text)?,
    })
}
