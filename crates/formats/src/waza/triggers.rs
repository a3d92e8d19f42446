//! `trigger_tests.yaml`: requests that should fire the skill, and requests that should not.

use std::path::PathBuf;

use skilltrial_core::rule::yes_or_no;
use skilltrial_core::{Case, Code, Format, Gate, Metric, Severity, Suite};

use super::{spec, task_list};
use crate::checks::firing_check;
use crate::document::{Node, same_key, truth};
use crate::fields::Field;
use crate::paired_skill::no_skill;
use crate::paths;
use crate::reader::Reader;
use crate::test_file::{TRIGGER_DEFAULTS, TestFile, trigger_gates};

/// A look-up also finds the other spelling, `shouldTriggerPrompts`.
const LISTS: [(&str, bool); 2] = [
    ("should_trigger_prompts", true),
    ("should_not_trigger_prompts", false),
];

pub fn is_trigger_file(root: &Node) -> bool {
    root.has_any(&LISTS.map(|(key, _)| key))
}

pub fn resembles(text: &str) -> bool {
    let mut keys = text.lines().filter_map(|line| line.split_once(':'));
    keys.any(|(key, _)| same_key(key, LISTS[0].0))
}

pub fn read(file: &TestFile, reader: &Reader) -> Option<Suite> {
    let root = reader.field("trigger file", &file.root).fields()?;
    root.allow(&["$schema", "name", "description", "version"]);
    let beside = task_list::suites_in(paths::parent(file.path))
        .into_iter()
        .next();
    let beside = beside.as_ref().map(|(_, root)| root);
    let stated = root.any(&["skill", "skill_name"]);
    let listed = beside
        .map(|it| listed_skills(it, reader))
        .unwrap_or_default();
    let skill = spec::tested_skill(file, stated, &listed, reader);
    let stated = stated.and_then(|name| name.node.as_str());
    if skill.is_none() {
        reader.problems.add(no_skill(file.path, stated));
    }
    let name = skill
        .as_ref()
        .map_or(stated.unwrap_or("skill"), |skill| &skill.name);

    let mut cases = Vec::new();
    let mut first_doubtful = None;
    for (key, fires) in LISTS {
        for entry in root.get(key).into_iter().flat_map(Field::items) {
            let Some((prompt, doubt)) = request(entry) else {
                continue;
            };
            first_doubtful = first_doubtful.or(doubt);
            cases.push(Case {
                id: (cases.len() + 1).to_string(),
                prompt: prompt.to_owned(),
                expected_output: None,
                workspace: Default::default(),
                checks: vec![firing_check(name, fires, entry.source())],
                user: None,
                stratum: yes_or_no(fires).to_owned(),
                source: entry.source().clone(),
            });
        }
    }
    root.report_unknown(Severity::Error);
    if let Some(confidence) = first_doubtful {
        confidence.warn(
            Code::NotApplied,
            "`confidence` is not applied: each request counts fully, where waza counts a `medium` one half",
            "Remove the requests whose label is in doubt.",
        );
    }
    if cases.is_empty() {
        return root.field.reject(
            Code::NoCases,
            "the file has no requests",
            "Add some, or remove the file.",
        );
    }

    let mut skills = Vec::from_iter(skill.clone());
    for other in listed.iter().filter_map(|it| reader.catalog.skill(it)) {
        if skills.iter().all(|skill| skill.name != other.name) {
            skills.push(other);
        }
    }
    let floor = beside.and_then(|suite| accuracy_floor(suite, reader));
    let id = format!("{name}/{}", paths::stem(file.path));
    Some(Suite {
        installs: reader.catalog.installs_for(&skills),
        gates: floor.map_or_else(trigger_gates, |floor| {
            vec![Gate::on_suite(Metric::Accuracy, floor)]
        }),
        skill: skill.clone(),
        ..Suite::new(id, Format::Triggers, TRIGGER_DEFAULTS, file.path, cases)
    })
}

/// The prompt, and its `confidence` if that is not high.
fn request(entry: Field<'_>) -> Option<(&str, Option<Field<'_>>)> {
    if entry.node.as_map().is_none() {
        return Some((entry.nonblank()?, None));
    }
    let fields = entry.fields()?;
    fields.allow(&["reason"]);
    let doubt = fields.get("confidence");
    let doubt = doubt.filter(|it| it.one_of(&["high", "medium", "low"]) != Some("high"));
    let prompt = fields.need("prompt", Field::nonblank);
    fields.report_unknown(Severity::Warning);
    Some((prompt?, doubt))
}

/// The folders in the `skill_directories` of the suite beside the file.
fn listed_skills(suite: &Node, reader: &Reader) -> Vec<PathBuf> {
    let config = suite
        .find("config")
        .and_then(|it| reader.field("config", it).fields());
    let listed = config.map(|it| spec::skill_directories(&it, it.field.folder()));
    listed.unwrap_or_default()
}

/// The threshold of that suite's metric `trigger_accuracy`.
fn accuracy_floor(suite: &Node, reader: &Reader) -> Option<f64> {
    let text = |metric: &'_ Node, key| metric.find(key).and_then(Node::as_str).map(str::to_owned);
    let metric = suite.find("metrics")?.items().iter().find(|metric| {
        text(metric, "name").as_deref() == Some("trigger_accuracy")
            && text(metric, "enabled").and_then(|it| truth(&it)) != Some(false)
    })?;
    reader.field("threshold", metric.find("threshold")?).share()
}
