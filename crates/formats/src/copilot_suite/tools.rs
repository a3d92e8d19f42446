//! Copilot's names for tools, and the ones that transcripts use for every agent.

use skilltrial_core::rule::{Count, ToolCalls, ToolMatch};
use skilltrial_core::{COPILOT_TOOLS, Pattern, Rule};

use crate::fields::Field;

/// Suites also name these, which Copilot's other versions and platforms have.
const OTHER_NAMES: [(&str, &str); 4] = [
    ("powershell", "Bash"),
    ("shell", "Bash"),
    ("update_todo", "TodoWrite"),
    ("ask_user", "AskUserQuestion"),
];

/// Copilot's name, and ours. The first of several names for one tool is the usual one.
pub fn names() -> impl DoubleEndedIterator<Item = (&'static str, &'static str)> {
    COPILOT_TOOLS.into_iter().chain(OTHER_NAMES)
}

/// Calls of the tool with exactly this name. An MCP tool may be named without its server.
pub fn named(field: Field) -> Option<ToolMatch> {
    let name = field.nonblank()?.trim();
    let known = names().filter(|(theirs, ours)| name == *theirs || name == *ours);
    let mut ours = Vec::from_iter(known.map(|(_, ours)| ours));
    ours.dedup();
    let whole = match ours[..] {
        [only] => {
            return Some(ToolMatch {
                tool: Some(only.to_owned()),
                ..ToolMatch::default()
            });
        }
        [] => format!(r"\A(?:mcp__.+__)?{}\z", fancy_regex::escape(name)),
        _ => format!(r"\A(?:{})\z", ours.join("|")),
    };
    Some(ToolMatch {
        name: Some(Pattern::deferred(name, &whole).ok()?),
        ..ToolMatch::default()
    })
}

/// Calls of the tools whose name, as Copilot spells it, holds a match of the pattern.
pub fn matching(pattern: &Pattern) -> Option<ToolMatch> {
    let mut alternatives = vec![format!("(?:{})", pattern.translated())];
    for (theirs, ours) in names() {
        if matches!(pattern.find(theirs), Ok(Some(_))) {
            alternatives.push(format!(r"\A{ours}\z"));
        }
    }
    Some(ToolMatch {
        name: Some(Pattern::deferred(pattern.written(), &alternatives.join("|")).ok()?),
        ..ToolMatch::default()
    })
}

/// Calls that loaded this skill, or any skill.
pub fn loading(skill: Option<&str>) -> ToolMatch {
    let argument = skill.and_then(|name| {
        let whole = format!(r"\A(?:.+:)?{}\z", fancy_regex::escape(name));
        Some(("skill".to_owned(), Pattern::deferred(name, &whole).ok()?))
    });
    ToolMatch {
        tool: Some("Skill".to_owned()),
        require_success: true,
        arguments: Vec::from_iter(argument),
        ..ToolMatch::default()
    }
}

pub fn counted(calls: ToolMatch, count: Count) -> Rule {
    Rule::ToolCalls(Box::new(ToolCalls {
        calls,
        count,
        partial_credit: false,
    }))
}

pub fn at_least(calls: ToolMatch, min: u32) -> Rule {
    counted(calls, Count { min, max: None })
}

pub fn at_most(calls: ToolMatch, max: u32) -> Rule {
    let max = Some(max);
    counted(calls, Count { min: 0, max })
}

/// Whether the rule is about calls of the tool that loads skills.
pub fn watches_skills(rule: &Rule) -> bool {
    let is_skill_tool = |calls: &ToolMatch| {
        let fits = |name: &Pattern| matches!(name.find("Skill"), Ok(Some(_)));
        calls.tool.as_deref() == Some("Skill") || calls.name.as_ref().is_some_and(fits)
    };
    match rule {
        Rule::SkillTriggered { .. } => true,
        Rule::ToolCalls(rule) => is_skill_tool(&rule.calls),
        Rule::ToolSequence(calls) => calls.iter().any(is_skill_tool),
        Rule::AllSteps(steps) => steps.iter().any(watches_skills),
        _ => false,
    }
}
