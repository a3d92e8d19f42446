//! Criteria on what the agent did: the skills that it loaded and the tools that it called.

use skilltrial_core::rule::{CliCalled, Count, InputView, ToolCalls, ToolMatch};
use skilltrial_core::{Code, FakeCli, Rule, Skill};

use super::argv;
use super::context::CriterionContext;
use crate::document::truth;
use crate::fields::{Field, Fields};
use crate::patterns::Syntax;
use crate::problems::{nearest, quote, suggest};
use crate::skills::bare_name;

pub fn skill_triggered(fields: &Fields, context: &CriterionContext) -> Option<Rule> {
    let label = fields
        .written("expected_skill")
        .or_else(|| fields.missing("expected_skill"));
    let field = fields.require("skill_name")?;
    let name = bare_name(field.nonblank()?);
    let skill = installed_skill(name, field, context);
    let label = label?;
    let wanted = bare_name(label.str_or_empty()?);
    let is_this =
        wanted.eq_ignore_ascii_case(name) || skill.is_some_and(|skill| skill.answers_to(wanted));
    // A misspelt label would turn a positive case into a negative one.
    let mut installed = context.skills.unwrap_or_default().iter();
    let is_unknown = !is_this && !wanted.is_empty() && !installed.any(|it| it.answers_to(wanted));
    if skill.is_some() && is_unknown && nearest(wanted, [name]).is_some() {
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

/// The installed skill of this name. Its absence is reported, if the installed skills are known.
fn installed_skill<'a>(
    name: &str,
    field: Field,
    context: &CriterionContext<'a>,
) -> Option<&'a Skill> {
    let skills = context.skills?;
    let exact = skills.iter().find(|skill| skill.name == name);
    if let Some(skill) = exact.or_else(|| skills.iter().find(|skill| skill.answers_to(name))) {
        return Some(skill);
    }
    let names: Vec<&str> = skills.iter().map(|skill| skill.name.as_str()).collect();
    let remedy = if names.is_empty() {
        "List its plugin under `agent.plugins`, or pass `--skill DIR` or an experiment that \
         installs it."
            .to_owned()
    } else {
        suggest(name, &names)
    };
    let message = format!("the task does not install the skill {}", quote(name));
    field.reject(Code::SkillNotInstalled, message, remedy)
}

fn tool_calls(fields: &Fields, count: Option<Count>) -> Option<Rule> {
    let pattern = |key| fields.read(key, |pattern| pattern.pattern(Syntax::python().dot_all()));
    let calls = ToolMatch {
        tool: fields.read("tool_name", Field::text),
        input: pattern("command_pattern"),
        exclude: pattern("exclude_pattern"),
        view: InputView::CommandLine,
        require_success: fields.flag("require_success", false),
        ..ToolMatch::default()
    };
    Some(Rule::ToolCalls(Box::new(ToolCalls {
        calls,
        count: count?,
        partial_credit: true,
    })))
}

pub fn command_executed(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    tool_calls(fields, fields.count("min_count", "max_count"))
}

pub fn command_not_executed(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    fields.allow(&["min_count", "max_count"]);
    tool_calls(fields, Some(Count::NONE))
}

pub fn cli_called(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    let log = fields
        .read("log", Field::checked_path)
        .unwrap_or_else(|| FakeCli::LOG.to_owned());
    let tool = fields.read("tool", Field::text);
    let argv = argv::read(fields, &["output"]);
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

pub fn commands_efficiency(fields: &Fields, _: &CriterionContext) -> Option<Rule> {
    Some(Rule::Efficiency {
        expected_calls: fields.need("expected_commands", |calls| calls.whole(1))?,
    })
}
