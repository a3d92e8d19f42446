//! The six graders, from `case.yaml` and from `graders/*.md`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use skilltrial_core::rule::{
    Count, FileKind, Files, InputView, Material, Rubric, RubricMethod, Target, Text, ToolCalls,
    ToolMatch, ToolOrder,
};
use skilltrial_core::{Check, Code, Install, Problem, Rule, Severity, Skill};

use crate::checks::MAX_FILE_CHARS;
use crate::document::{Node, same_key};
use crate::fields::{Field, Fields};
use crate::ids::duplicate_id;
use crate::markdown::MarkdownFile;
use crate::mcp::Mocks;
use crate::patterns::Syntax;
use crate::problems::{quote, suggest};
use crate::{markdown, paths, skills};

const VOTES: u32 = 3;

type GraderReader = fn(&Fields) -> Option<Rule>;

/// Each type, with the key that a grader file's body fills.
const TYPES: [(&str, GraderReader, Option<&str>); 6] = [
    ("regex", regex, Some("pattern")),
    ("tool_used", tool_used, None),
    ("tool_order", tool_order, None),
    ("file_exists", file_exists, None),
    ("llm", llm, Some("criteria")),
    ("baseline", baseline, Some("criteria")),
];

pub fn read(case: &Fields, folder: &Path, mocks: &Mocks) -> Vec<Check> {
    let reader = case.field.reader;
    let mut nodes = case.each("graders", |grader| Some(grader.node.clone()));
    for file in paths::children(&folder.join("graders")) {
        if paths::extension(&file) == "md" {
            nodes.extend(from_file(&file, case.field));
        }
    }
    if nodes.is_empty() {
        case.field.error(
            Code::NoChecks,
            "the case has no grader",
            "Add one under `graders`, or as `graders/<name>.md`.",
        );
    }
    let mut checks: Vec<Check> = nodes
        .iter()
        .filter_map(|node| grader(reader.field("grader", node)))
        .collect();
    for check in &mut checks {
        name_mocked_tools(check, mocks, case.field);
    }
    let mut taken = HashMap::new();
    for check in &checks {
        if let Some(first) = taken.insert(&check.description, &check.source) {
            reader.problems.add(duplicate_id(
                "grader",
                &check.description,
                first,
                &check.source,
            ));
        }
    }
    // If no check would count in the arm without the skill, all count in both arms.
    if checks.iter().all(|check| check.with_skill_only) {
        for check in &mut checks {
            check.with_skill_only = false;
        }
    }
    checks
}

/// Tells a check on `mock_calls` which tools are mocks.
fn name_mocked_tools(check: &mut Check, mocks: &Mocks, case: Field) {
    let Some(Target::MockCalls(tools)) = target_of(&mut check.rule) else {
        return;
    };
    *tools = mocks.tool_names();
    if tools.is_empty() && mocks.refusals.is_empty() {
        let problem = Problem::error(
            Code::NoMocks,
            "this grader reads `mock_calls`, but the case has no mock",
        );
        case.reader.problems.add(
            problem
                .at(&check.source)
                .remedy("Add one as `mocks/<server>/<tool>.md`."),
        );
    }
}

/// The text that a `regex` or `llm` grader reads. No other grader lets its author choose one.
fn target_of(rule: &mut Rule) -> Option<&mut Target> {
    if let Rule::Text(text) = rule {
        return Some(&mut text.target);
    }
    if let Rule::Rubric(rubric) = rule
        && let Some(Material::Output(target)) = rubric.material.first_mut()
    {
        return Some(target);
    }
    None
}

/// Reads `graders/<name>.md` as the map that `case.yaml` would hold for it.
fn from_file(file: &Path, case: Field) -> Option<Node> {
    let MarkdownFile { mut keys, body } = markdown::read(file, &case.reader.problems)?;
    if keys.is_blank() {
        let message = "this file has no frontmatter, so it is not a grader";
        keys.source.line = Some(1);
        case.reader.field("grader", &keys).warn(
            Code::UnreadCheck,
            message,
            "Start it with `---`, `type: llm` and `---`.",
        );
        return None;
    }
    let kind = keys.get("type").and_then(Node::as_str);
    let body_key = TYPES
        .iter()
        .find(|(name, ..)| kind.is_some_and(|kind| same_key(name, kind)))
        .and_then(|(.., key)| *key);
    if let Some(key) = body_key.filter(|key| keys.get(key).is_none()) {
        keys = keys.with(key, body);
    }
    if keys.get("name").is_none() {
        let name = Node::text(paths::stem(file), keys.source.clone());
        keys = keys.with("name", Some(name));
    }
    Some(keys)
}

fn grader(field: Field) -> Option<Check> {
    let fields = field.fields()?;
    let name = fields.need("name", Field::nonblank).unwrap_or("grader");
    let weight = fields.read("weight", Field::weight).unwrap_or(1.0);
    let with_only = fields.read("arm", |arm| {
        arm.choice(&[("with-only", true), ("both", false)])
    });
    let kind = fields.require("type")?;
    let written = kind.str()?;
    let rule = match TYPES.iter().find(|(name, ..)| same_key(name, written)) {
        Some((_, read, _)) => {
            let rule = read(&fields);
            fields.report_unknown(Severity::Error);
            rule
        }
        None => {
            let message = format!("{} is not a type of grader", quote(written));
            kind.reject(
                Code::UnknownCriterion,
                message,
                suggest(written, &TYPES.map(|(name, ..)| name)),
            )
        }
    };
    let rule = rule.unwrap_or_else(|| Rule::Unsupported {
        name: written.to_owned(),
    });
    let with_skill_only = with_only.unwrap_or(skill_calls(&rule).is_some());
    Some(Check {
        weight,
        with_skill_only,
        ..Check::new(name, rule, field.source().clone())
    })
}

fn skill_calls(rule: &Rule) -> Option<&ToolMatch> {
    if let Rule::ToolCalls(rule) = rule
        && rule.calls.tool.as_deref() == Some("Skill")
    {
        return Some(&rule.calls);
    }
    None
}

/// The one skill whose loading the graders look for.
pub fn skill_looked_for(checks: &[Check], installs: &[Install]) -> Option<Arc<Skill>> {
    let patterns: Vec<_> = checks
        .iter()
        .filter_map(|check| skill_calls(&check.rule)?.input.as_ref())
        .collect();
    let is_looked_for = |install: &Install, skill: &Skill| {
        let prefix = match install {
            Install::Plugin(plugin) => format!("{}:", plugin.name),
            Install::Skill(_) => String::new(),
        };
        let call = serde_json::json!({ "skill": format!("{prefix}{}", skill.name) }).to_string();
        patterns
            .iter()
            .any(|pattern| matches!(pattern.find(&call), Ok(Some(_))))
    };
    let matching = installs.iter().flat_map(|install| {
        install
            .skills()
            .iter()
            .filter(|s| is_looked_for(install, s))
    });
    skills::only_skill(&matching.cloned().map(Install::Skill).collect::<Vec<_>>())
}

/// Reads which text a grader looks at. It is the reply unless `key` says otherwise.
fn read_target(fields: &Fields, key: &'static str) -> Option<Target> {
    let choices = [
        ("last_message", Target::Reply),
        ("trace", Target::Trace),
        ("files", Target::CreatedFiles),
        ("mock_calls", Target::MockCalls(Vec::new())),
    ];
    let file = |target: &Fields| {
        target.need("source", |source| source.one_of(&["file"]));
        target.need("path", Field::checked_path).map(Target::File)
    };
    match fields.get(key) {
        None => Some(Target::Reply),
        Some(field) if field.node.as_map().is_some() => field.strictly(file),
        Some(field) => field.choice(&choices),
    }
}

fn regex(fields: &Fields) -> Option<Rule> {
    let flags = fields.read("flags", |flags| {
        Syntax::javascript(flags.str()?).or_else(|| flags.expected("letters of `dgimsuvy`"))
    });
    let count = fields.read("match", |field| {
        let exactly = |n: &str| {
            n.trim().parse().ok().map(|n| Count {
                min: n,
                max: Some(n),
            })
        };
        match field.str()? {
            "contains" => Some(Count::SOME),
            "not_contains" => Some(Count::NONE),
            other => other
                .strip_prefix("count:")
                .and_then(exactly)
                .or_else(|| field.expected("`contains`, `not_contains` or `count:N`")),
        }
    });
    let pattern = fields.need("pattern", |pattern| {
        pattern.pattern(flags.or_else(|| Syntax::javascript(""))?)
    });
    let target = read_target(fields, "target")?;
    Some(Rule::Text(Box::new(Text {
        patterns: vec![(pattern?, count.unwrap_or(Count::SOME))],
        ..Text::of(target)
    })))
}

fn tool_match(fields: &Fields) -> Option<ToolMatch> {
    let input = fields.read("input_match", |pattern| {
        pattern.pattern(Syntax::javascript("")?)
    });
    Some(ToolMatch {
        input,
        ..any_call(fields.need("tool", Field::nonblank)?)
    })
}

fn any_call(tool: &str) -> ToolMatch {
    // A skill has fired only if it loaded.
    let require_success = tool == "Skill";
    ToolMatch {
        tool: Some(tool.to_owned()),
        view: InputView::CompactJson,
        require_success,
        ..ToolMatch::default()
    }
}

fn tool_used(fields: &Fields) -> Option<Rule> {
    let calls = tool_match(fields);
    let count = fields.count("min", "max");
    Some(Rule::ToolCalls(Box::new(ToolCalls {
        calls: calls?,
        count: count?,
        partial_credit: false,
    })))
}

fn tool_order(fields: &Fields) -> Option<Rule> {
    let read = |call: Field| match call.node.as_map() {
        Some(_) => call.strictly(tool_match),
        None => call.nonblank().map(any_call),
    };
    let before = fields.need("before", read);
    let after = fields.need("after", read);
    Some(Rule::ToolOrder(Box::new(ToolOrder {
        before: before?,
        after: after?,
    })))
}

fn file_exists(fields: &Fields) -> Option<Rule> {
    let count = if fields.flag("exists", true) {
        Count::SOME
    } else {
        Count::NONE
    };
    let path = fields.need("path", Field::checked_path)?;
    Some(Rule::Files(Box::new(Files {
        path,
        kind: FileKind::Created,
        count,
    })))
}

fn llm(fields: &Fields) -> Option<Rule> {
    let criteria = fields.need("criteria", Field::nonblank);
    let focus = read_target(fields, "focus")?;
    Some(majority_rubric(
        criteria?.to_owned(),
        vec![Material::Output(focus)],
    ))
}

fn baseline(fields: &Fields) -> Option<Rule> {
    let criteria = fields.need("criteria", Field::nonblank);
    let file = fields.require("baseline_file")?;
    // The path starts from the case's folder, even in a file under `graders`.
    let mut folder = file.folder();
    if paths::name(folder) == "graders" {
        folder = paths::parent(folder);
    }
    let earlier = file.existing(folder, file.nonblank()?)?;
    let prompt = format!(
        "Pass if this run is no worse than the reference run, by these criteria:\n{}",
        criteria?
    );
    Some(majority_rubric(
        prompt,
        vec![
            Material::Output(Target::Trace),
            Material::Reference(earlier),
        ],
    ))
}

fn majority_rubric(prompt: String, material: Vec<Material>) -> Rule {
    let method = RubricMethod::Majority(VOTES);
    Rule::Rubric(Box::new(Rubric {
        prompt,
        material,
        model: None,
        max_file_chars: MAX_FILE_CHARS,
        method,
    }))
}
