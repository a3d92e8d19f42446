//! A task's `success_criteria`: the list of their types, and the keys that all types share.

use skilltrial_core::{Check, Code, Rule, Severity, StopEarly};

use super::context::CriterionContext;
use super::{actions, judges, outputs};
use crate::checks::CATEGORIES;
use crate::document::{Node, same_key, truth};
use crate::fields::{Field, Fields};
use crate::problems::{quote, suggest};

const JUDGE_PASS_THRESHOLD: f64 = 0.7;

type CriterionReader = fn(&Fields, &CriterionContext) -> Option<Rule>;

const TYPES: [(&str, CriterionReader); 21] = [
    ("skill_triggered", actions::skill_triggered),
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
    ("command_executed", actions::command_executed),
    ("command_not_executed", actions::command_not_executed),
    ("cli_called", actions::cli_called),
    ("commands_efficiency", actions::commands_efficiency),
    ("llm_judge", judges::llm_judge),
    ("agent_judge", judges::agent_judge),
    ("reference_comparison", unsupported),
    ("system_one_judge", unsupported),
    ("uipath_eval", unsupported),
];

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

pub fn type_of(criterion: Field) -> Option<(&'static str, CriterionReader)> {
    let written = criterion.node.find("type")?.as_str()?;
    let exact = TYPES.into_iter().find(|(name, _)| *name == written);
    exact.or_else(|| TYPES.into_iter().find(|(name, _)| same_key(name, written)))
}

/// A faulty criterion keeps its place as an unsupported check, so that positions and counts stay true.
pub fn check(criterion: Field, context: &CriterionContext) -> Check {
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
        let watches_agent = rule.as_ref().is_some_and(|rule| rule.needs().agent_steps);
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
    let threshold = if kind.ends_with("_judge") {
        JUDGE_PASS_THRESHOLD
    } else {
        check.pass_threshold
    };
    check.pass_threshold = fields
        .read("pass_threshold", Field::share)
        .unwrap_or(threshold);
    check.weight = fields.read("weight", Field::weight).unwrap_or(check.weight);
    check.category = fields.read("category", |category| category.choice(&CATEGORIES));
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

fn unsupported(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    Some(Rule::Unsupported {
        name: fields.read("type", Field::text)?,
    })
}
