//! What is laid under and over a task: an experiment's defaults and variants, and `-D` overrides.

use std::collections::HashMap;
use std::path::Path;

use skilltrial_core::{Code, Format, Problem, Source, Suite};

use super::PROMPT_KEYS;
use crate::document::{self, Node};
use crate::fields::{Field, Fields};
use crate::problems::{quote, suggest};
use crate::reader::Reader;
use crate::{limits, paths, test_file};

/// Stands for the file of values given with `-D`, so that their paths start from the working directory.
const COMMAND_LINE: &str = "(command line)";
const BLOCKS: [&str; 5] = [
    "agent",
    "run_limits",
    "sandbox",
    "simulation",
    "checker_context",
];
const OVERRIDABLE: [&str; 3] = ["agent", "run_limits", "sandbox"];

#[derive(Default)]
pub struct Layers {
    defaults: Option<Layer>,
    variants: Vec<Layer>,
    overrides: Option<Node>,
}

struct Layer {
    name: String,
    node: Node,
    repeats: Option<u32>,
}

/// A task's document with the layers of one variant merged in.
pub struct Layered {
    pub name: String,
    pub root: Node,
    pub repeats: Option<u32>,
    pub mutations: Vec<Node>,
    /// The variant or an override sets `plugins`, so an empty list means an arm without the skill.
    pub chooses_plugins: bool,
}

impl Layers {
    pub fn read(reader: &Reader) -> Self {
        let experiment = reader
            .request
            .experiment
            .as_deref()
            .and_then(|path| read_experiment(path, reader));
        let overrides = reader
            .request
            .overrides
            .iter()
            .filter_map(|text| reader.problems.ok(read_override(text, reader)));
        Self {
            overrides: overrides.reduce(|lower, upper| lower.overlaid(&upper)),
            ..experiment.unwrap_or_default()
        }
    }

    /// The task under the defaults alone, then under each variant.
    pub fn apply(&self, task: &Node) -> Vec<Layered> {
        [None]
            .into_iter()
            .chain(self.variants.iter().map(Some))
            .map(|variant| self.merge(task, variant))
            .collect()
    }

    fn merge(&self, task: &Node, variant: Option<&Layer>) -> Layered {
        let defaults = self.defaults.as_ref().map(|layer| &layer.node);
        let (upper, overrides) = (variant.map(|layer| &layer.node), self.overrides.as_ref());
        let layers = [defaults, Some(task), upper, overrides];
        let mut root = task.clone();
        for key in BLOCKS {
            let blocks = layers
                .iter()
                .filter_map(|layer| at(*layer, &[key]).cloned());
            root = blocks
                .reduce(|lower, upper| overlay(&lower, &upper))
                .map_or(root.clone(), |block| set(&root, &[key], block));
        }
        let mut append = |path: &[&str], lists: &[Option<&Node>]| {
            if let Some(first) = lists
                .iter()
                .flatten()
                .next()
                .filter(|_| at(overrides, path).is_none())
            {
                root = set(&root, path, Node::list(joined(lists), first.source.clone()));
            }
        };
        let sources = ["sandbox", "template_sources"];
        append(
            &sources,
            &[
                at(Some(task), &sources),
                at(defaults, &sources[1..]),
                at(upper, &sources[1..]),
            ],
        );
        let passed = ["sandbox", "docker", "env_passthrough_extra"];
        append(&passed, &[at(defaults, &passed), at(Some(task), &passed)]);
        append(
            &["pre_run"],
            &[at(defaults, &["pre_run"]), at(Some(task), &["pre_run"])],
        );
        append(
            &["post_run"],
            &[at(Some(task), &["post_run"]), at(defaults, &["post_run"])],
        );

        let mut mutations = joined(&[
            at(defaults, &["prompt_mutations"]),
            at(upper, &["prompt_mutations"]),
        ]);
        if let Some((key, prompt)) = PROMPT_KEYS
            .into_iter()
            .find_map(|key| Some((key, at(upper, &[key])?)))
        {
            root = set(
                &root.with(PROMPT_KEYS[0], None).with(PROMPT_KEYS[1], None),
                &[key],
                prompt.clone(),
            );
            mutations.clear();
        }
        Layered {
            name: variant.map(|layer| layer.name.clone()).unwrap_or_default(),
            root,
            repeats: variant
                .into_iter()
                .chain(&self.defaults)
                .find_map(|layer| layer.repeats),
            mutations,
            chooses_plugins: [upper, overrides]
                .into_iter()
                .any(|layer| at(layer, &["agent", "plugins"]).is_some()),
        }
    }

    pub fn report_if_unused(&self, suites: &[Suite], reader: &Reader) {
        let is_given = self.overrides.is_some() || !self.variants.is_empty();
        if let Some(suite) = suites
            .iter()
            .find(|suite| is_given && suite.format != Format::TaskYaml)
        {
            let message = format!(
                "`-D` and `-e` change task files only, so {} runs without them",
                quote(&suite.id)
            );
            let remedy = "Use flags such as `--model` and `--against` for other test files.";
            reader.problems.add(
                Problem::warning(Code::NotApplied, message)
                    .at(&suite.source)
                    .remedy(remedy),
            );
        }
    }
}

fn at<'a>(node: Option<&'a Node>, path: &[&str]) -> Option<&'a Node> {
    path.iter()
        .try_fold(node?, |node, key| node.find(key))
        .filter(|node| !node.is_null())
}

/// The map with the value at `path` replaced. Something else in the way is kept, for its reader to report.
fn set(map: &Node, path: &[&str], value: Node) -> Node {
    let Some((key, rest)) = path.split_first() else {
        return value;
    };
    if map.as_map().is_none() {
        return map.clone();
    }
    let written = map
        .entries()
        .iter()
        .map(|(name, _)| &**name)
        .find(|name| document::same_key(name, key));
    let inner = at(Some(map), &[key])
        .cloned()
        .unwrap_or_else(|| Node::map(Vec::new(), value.source.clone()));
    map.with(written.unwrap_or(key), Some(set(&inner, rest, value)))
}

fn joined(lists: &[Option<&Node>]) -> Vec<Node> {
    lists
        .iter()
        .flatten()
        .flat_map(|list| list.as_list().unwrap_or(std::slice::from_ref(list)))
        .cloned()
        .collect()
}

/// Either form of the system prompt replaces the other.
fn overlay(lower: &Node, upper: &Node) -> Node {
    let forms = ["system_prompt", "system_prompt_file"];
    if lower.as_map().is_some() && forms.iter().any(|form| upper.get(form).is_some()) {
        return lower
            .with(forms[0], None)
            .with(forms[1], None)
            .overlaid(upper);
    }
    lower.overlaid(upper)
}

fn read_experiment(path: &Path, reader: &Reader) -> Option<Layers> {
    let path = reader.cwd.join(path);
    let root = document::load(&paths::real(&path).unwrap_or(path), &reader.problems)?;
    reader.field("experiment", &root).strictly(|fields| {
        fields.need("experiment_id", Field::nonblank);
        fields.allow(&["description", "$schema"]);
        let defaults = fields.read("defaults", |block| block.strictly(read_defaults));
        let list = fields.require("variants")?;
        if !(1..=limits::VARIANTS).contains(&list.items().count()) {
            return list.expected(&format!("a list of 1 to {} variants", limits::VARIANTS));
        }
        let variants = fields.each("variants", |entry| entry.strictly(read_variant));
        let mut taken = HashMap::new();
        for Layer { name, node, .. } in &variants {
            if let Some(first) = taken.insert(name, &node.source) {
                reader.problems.add(test_file::duplicate_id(
                    "variant",
                    name,
                    first,
                    &node.source,
                ));
            }
        }
        Some(Layers {
            defaults,
            variants,
            overrides: None,
        })
    })
}

fn read_defaults(fields: &Fields) -> Option<Layer> {
    fields.allow(&["sandbox", "pre_run", "post_run", "prompt_mutations"]);
    let mut layer = read_layer(fields, "");
    let sandbox = at(Some(&layer.node), &["sandbox"]);
    if let Some((sandbox, node)) = sandbox.zip(at(sandbox, &["template_sources"])) {
        Field {
            name: "template_sources",
            node,
            ..fields.field
        }
        .not_applied("Move it up, directly under `defaults`.");
        layer.node = set(
            &layer.node,
            &["sandbox"],
            sandbox.with("template_sources", None),
        );
    }
    Some(layer)
}

fn read_variant(fields: &Fields) -> Option<Layer> {
    fields.allow(&["description"]);
    fields.at_most_one(&["prompt_mutations", PROMPT_KEYS[0], PROMPT_KEYS[1]]);
    let name = fields.need("variant_id", super::rows::row_id);
    Some(read_layer(fields, name.unwrap_or_default())).filter(|_| name.is_some())
}

/// The blocks are checked when a task is read with them merged in.
fn read_layer(fields: &Fields, name: &str) -> Layer {
    fields.allow(&[
        "agent",
        "run_limits",
        "template_sources",
        "simulation",
        "checker_context",
    ]);
    let node = fields.field.node;
    Layer {
        name: name.to_owned(),
        node: fields.get("driver").map_or(node.clone(), |driver| {
            set(node, &["sandbox", "driver"], driver.node.clone())
        }),
        repeats: fields.read("repeats", Field::repeats),
    }
}

/// `agent.model=x` as the map `{agent: {model: x}}`. The value is YAML, or else plain text.
fn read_override(text: &str, reader: &Reader) -> Result<Node, Problem> {
    let fail =
        |cause: &str| Problem::error(Code::BadOverride, format!("`-D` {} {cause}", quote(text)));
    let usage = "Write it like `-D run_limits.max_turns=20`.";
    let (path, value) = text
        .split_once('=')
        .ok_or_else(|| fail("has no `=`").remedy(usage))?;
    let keys: Vec<&str> = path.trim().split('.').collect();
    let [block, _, ..] = keys[..] else {
        return Err(fail("names no key inside a block").remedy(usage));
    };
    if keys.len() > limits::NESTING || keys.contains(&"") {
        return Err(fail("is not a path of keys").remedy(usage));
    }
    if !OVERRIDABLE.contains(&block) {
        return Err(fail("is outside the blocks that can be overridden")
            .remedy(suggest(block, &OVERRIDABLE)));
    }
    let source = Source::file(reader.cwd.join(COMMAND_LINE));
    let parsed = document::parse_yaml(value, &source)
        .ok()
        .map(|parsed| parsed.root);
    // `system_prompt=Note: be brief` is text, not a map.
    let parsed =
        parsed.filter(|node| node.as_map().is_none() || value.trim_start().starts_with('{'));
    let value = parsed.unwrap_or_else(|| Node::text(value, source.clone()));
    Ok(set(&Node::map(Vec::new(), source), &keys, value))
}

/// A fault in a value given with `-D` has no file.
pub fn blame_override(problem: Problem) -> Problem {
    match &problem.file {
        Some(file) if paths::name(file) == COMMAND_LINE => Problem {
            message: format!("in `-D`: {}", problem.message),
            file: None,
            line: None,
            ..problem
        },
        _ => problem,
    }
}
