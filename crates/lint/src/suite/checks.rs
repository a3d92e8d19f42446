//! Finds checks whose result is known before the agent runs.
//!
//! Nothing is assumed about a kind of rule that is not named here, so it gives no finding.

use skilltrial_core::rule::{Count, FileKind, Stdout, Target, Text};
use skilltrial_core::{Case, Check, Code, Input, Pattern, Rule, Suite, SuiteKind, WorkspacePath};

use super::vague::is_vague;
use crate::findings::{Findings, quote};

/// Texts with no word in common. A pattern that finds all of them finds anything.
const UNRELATED_REPLIES: [&str; 3] = [
    "Sorry, I cannot do that.",
    "purple monkey dishwasher",
    "ERROR 502: BAD GATEWAY",
];

const ANY_COUNT: &str = "its minimum is 0 and it has no maximum";

pub fn lint(suite: &Suite, findings: &mut Findings) {
    for case in &suite.cases {
        for check in &case.checks {
            lint_check(check, case, suite, findings);
        }
        if suite.kind == SuiteKind::Task && !suite.agent.absent && case.should_trigger().is_none() {
            idle_passes(case, findings);
        }
    }
}

fn lint_check(check: &Check, case: &Case, suite: &Suite, findings: &mut Findings) {
    let name = || quote(&check.description);
    if let Some(why) = why_it_cannot_pass(check, case, suite) {
        let message = format!("the check {} can never pass: {why}", name());
        let remedy = "Correct the check, or delete it.";
        findings.add(Code::CannotPass, &check.source, message, remedy);
    } else if check.weight > 0.0
        && let Some(why) = why_it_cannot_fail(check)
    {
        let message = format!("the check {} can never fail: {why}", name());
        let remedy =
            "Check for something that a wrong result would lack, or give it a weight of 0.";
        // Beside a real check, a minimum of 0 is how authors mark a step as optional.
        let mut others = case.checks.iter();
        let is_optional = why == ANY_COUNT && others.any(|it| why_it_cannot_fail(it).is_none());
        findings.add_if(
            !is_optional,
            Code::CannotFail,
            &check.source,
            message,
            remedy,
        );
    } else if let Rule::Statement { text, guidance } = &check.rule
        && guidance.is_none()
        && is_vague(text)
    {
        let text = quote(text);
        let message = format!("{text} names nothing to look for, so the judge's taste decides it");
        let remedy =
            "State something that can be seen in the result, such as a value, a section or a file.";
        findings.add(Code::VagueCheck, &check.source, message, remedy);
    }
}

fn idle_passes(case: &Case, findings: &mut Findings) {
    let counted = || case.checks.iter().filter(|check| check.weight > 0.0);
    if let Some(first) = counted().next()
        && counted().all(|check| holds_at_the_start(check, case))
    {
        // A case that only forbids things is meant to pass when the agent holds back.
        findings.add_if(
            !counted().all(only_forbids),
            Code::IdlePasses,
            &first.source,
            "every check of this case holds before the agent does anything",
            "Add a check for something that the agent must produce or change.",
        );
    }
}

fn only_forbids(check: &Check) -> bool {
    match &check.rule {
        Rule::Files(rule) => rule.count.min == 0,
        Rule::Text(text) => satisfies("", text),
        Rule::ToolCalls(_) | Rule::CliCalled(_) => true,
        _ => false,
    }
}

fn why_it_cannot_pass(check: &Check, case: &Case, suite: &Suite) -> Option<String> {
    if check.pass_threshold <= 0.0 {
        return None;
    }
    match &check.rule {
        Rule::ToolCalls(rule) if rule.count.min > 0 => {
            let mut disallowed = suite.agent.disallowed_tools.iter();
            let tool = disallowed.find(|tool| rule.calls.tool.as_ref() == Some(tool))?;
            Some(format!("it needs {tool}, which the suite disallows"))
        }
        Rule::Text(text) => contradiction(text, check.pass_threshold),
        Rule::SkillTriggered {
            skill,
            expected: true,
        } if wants_quiet(case, skill) => Some(format!("another check wants {skill} not to fire")),
        _ => None,
    }
}

fn wants_quiet(case: &Case, name: &str) -> bool {
    case.checks.iter().any(|check| matches!(&check.rule, Rule::SkillTriggered { skill, expected: false } if skill == name))
}

/// Text that is both required and forbidden, where the rest cannot make up the score.
fn contradiction(text: &Text, threshold: f64) -> Option<String> {
    let sizes = [
        text.includes.len(),
        text.excludes.len(),
        text.patterns.len(),
    ];
    let groups = sizes.iter().filter(|size| **size > 0).count();
    let least_loss = 1.0 / (groups * sizes[0].max(sizes[1])) as f64;
    if 1.0 - least_loss >= threshold {
        return None;
    }
    let forbidden = text.excludes.iter().find(|excluded| {
        text.includes
            .iter()
            .any(|included| included.contains(*excluded))
    })?;
    Some(format!("it both requires and forbids {}", quote(forbidden)))
}

fn why_it_cannot_fail(check: &Check) -> Option<&'static str> {
    let is_open = |count: Count| count.min == 0 && count.max.is_none();
    Some(match &check.rule {
        Rule::Files(rule) if is_open(rule.count) => ANY_COUNT,
        Rule::ToolCalls(rule) if is_open(rule.count) => ANY_COUNT,
        Rule::CliCalled(rule) if is_open(rule.count) => ANY_COUNT,
        Rule::Command(rule)
            if rule.exit_code == 0
                && matches!(rule.stdout, Stdout::Any)
                && always_succeeds(&rule.command) =>
        {
            "its command always exits with 0"
        }
        // A file must at least exist, so a check on one can fail.
        Rule::Text(text)
            if matches!(text.target, Target::Reply | Target::Trace) && accepts_anything(text) =>
        {
            "any reply satisfies it"
        }
        _ => return None,
    })
}

fn always_succeeds(command: &str) -> bool {
    let command = command.trim().trim_end_matches(';');
    let leaves_early =
        command.trim_end_matches("exit 0").contains("exit") || command.contains("set -e");
    let last = command.rsplit(['\n', ';']).next().unwrap_or_default();
    let fallback = last.rsplit("||").next().unwrap_or_default().trim();
    let is_plain_echo = fallback.starts_with("echo ")
        && !fallback.contains(['|', '&', '>', ')', '}', '`'])
        && ['"', '\'']
            .iter()
            .all(|mark| fallback.matches(*mark).count().is_multiple_of(2));
    !leaves_early && (["true", ":", "exit 0"].contains(&fallback) || is_plain_echo)
}

fn accepts_anything(text: &Text) -> bool {
    let finds_anything = |pattern: &Pattern| {
        UNRELATED_REPLIES
            .iter()
            .all(|reply| matches!(pattern.find(reply), Ok(Some(_))))
    };
    text.excludes.is_empty()
        && text
            .includes
            .iter()
            .all(|included| included.trim().is_empty())
        && text.patterns.iter().all(|(pattern, count)| {
            // A look-ahead or an anchor is how a pattern forbids something.
            let may_forbid = pattern.written().contains("(?!") || pattern.written().ends_with('$');
            // This pattern asks on purpose only that there be a reply.
            let may_forbid = may_forbid || pattern.written() == r"\S";
            count.max.is_none()
                && (count.min == 0 || (count.min == 1 && !may_forbid && finds_anything(pattern)))
        })
}

/// Whether every part of the check is met by this text.
pub fn satisfies(content: &str, text: &Text) -> bool {
    text.includes
        .iter()
        .all(|included| content.contains(included))
        && !text
            .excludes
            .iter()
            .any(|excluded| content.contains(excluded))
        && text.patterns.iter().all(|(pattern, count)| {
            pattern
                .find_all(content)
                .collect::<Result<Vec<_>, _>>()
                .is_ok_and(|found| count.contains(found.len()))
        })
}

/// Whether the check surely holds of the starting files, with no tool call and an empty reply.
fn holds_at_the_start(check: &Check, case: &Case) -> bool {
    let workspace = &case.workspace;
    let starter = |path: &str| {
        // A set-up script may change any file.
        if !workspace.setup.is_empty() {
            return None;
        }
        let path = WorkspacePath::new(path)?;
        workspace
            .inputs
            .iter()
            .rfind(|input| *input.destination() == path)
    };
    match &check.rule {
        Rule::Files(files) if files.count.min == 0 => {
            files.kind == FileKind::Created
                || (workspace.inputs.is_empty() && workspace.setup.is_empty())
        }
        Rule::Files(files) => {
            files.kind == FileKind::Any && files.count.contains(1) && starter(&files.path).is_some()
        }
        Rule::Text(text) => match &text.target {
            Target::File(path) | Target::AnyFile(path) => {
                matches!(starter(path), Some(Input::Inline { content, .. }) if satisfies(content, text))
            }
            Target::Reply | Target::Trace | Target::CreatedFiles | Target::MockCalls(_) => {
                satisfies("", text)
            }
        },
        Rule::ToolCalls(rule) => rule.count.min == 0,
        Rule::CliCalled(rule) => rule.count.min == 0,
        _ => false,
    }
}
