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
    let mut criteria = Vec::new();
    for criterion in list.items() {
        let enabled = criterion.node.find("enabled").and_then(Node::as_str);
        if enabled.and_then(truth) == Some(false) {
            criterion.report(
                Severity::Note,
                Code::NotApplied,
                "this criterion is turned off",
                "Remove `enabled` to run it.",
            );
        } else {
            criteria.push(criterion);
        }
    }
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

/// Reads a criterion. A faulty one becomes an unsupported check, so that the others keep their
/// positions.
pub fn check(criterion: Field, context: &CriterionContext) -> Check {
    let written = |key| criterion.node.find(key).and_then(Node::as_str);
    let kind = written("type").unwrap_or("criterion");
    let description = written("description").unwrap_or(kind).trim();
    let unsupported = Rule::Unsupported {
        name: kind.to_owned(),
    };
    let mut check = Check::new(description, unsupported, criterion.source().clone());

    let Some(fields) = criterion.reader.field(kind, criterion.node).fields() else {
        return check;
    };
    let Some((name, read_rule)) = type_of(criterion) else {
        report_unknown_type(&fields);
        return check;
    };
    fields.allow(&["type", "description", "suite_thresholds", "enabled"]);
    let rule = read_rule(&fields, context);
    read_shared(&fields, name, &mut check);
    let watches_agent = rule.as_ref().is_some_and(|rule| rule.needs().agent_steps);
    if watches_agent && !context.has_agent {
        criterion.error(
            Code::ConflictingKeys,
            format!("`{name}` needs an agent"),
            "Change `agent.type` from `none`.",
        );
    }
    // The keys of a type that is not supported are not known.
    if !matches!(rule, Some(Rule::Unsupported { .. })) {
        fields.report_unknown(Severity::Error);
    }
    if let Some(rule) = rule {
        check.rule = rule;
    }
    check
}

fn report_unknown_type(fields: &Fields) {
    let Some(field) = fields.require("type") else {
        return;
    };
    let Some(written) = field.str() else {
        return;
    };
    let remedy = match written {
        "program_stdout_equals" | "code_lints" | "scored_command" => {
            "Use `run_command` instead.".to_owned()
        }
        _ => suggest(written, &TYPES.map(|(name, _)| name)),
    };
    let message = format!("{} is not a type of criterion", quote(written));
    field.error(Code::UnknownCriterion, message, remedy);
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
