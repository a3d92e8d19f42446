//! Merges the layers into a task's document.

use skilltrial_core::{Code, Format, Problem, Suite};

use super::tree::{at, joined, set};
use crate::document::Node;
use crate::problems::quote;
use crate::reader::Reader;

/// A task gives its prompt under one of these.
pub const PROMPT_KEYS: [&str; 2] = ["initial_prompt", "initial_prompt_file"];

/// The blocks of a task into which layers are merged.
const BLOCKS: [&str; 5] = [
    "agent",
    "run_limits",
    "sandbox",
    "simulation",
    "checker_context",
];

#[derive(Default)]
pub struct Layers {
    pub(super) defaults: Option<Layer>,
    pub(super) variants: Vec<Layer>,
    pub(super) overrides: Option<Node>,
}

/// An experiment's defaults, or one of its variants.
pub struct Layer {
    pub name: String,
    pub node: Node,
    pub repeats: Option<u32>,
}

/// A task's document with the layers of one variant merged in.
pub struct LayeredTask {
    pub name: String,
    pub root: Node,
    pub repeats: Option<u32>,
    pub mutations: Vec<Node>,
    /// The variant or an override sets `plugins`, so an empty list means an arm without the skill.
    pub chooses_plugins: bool,
}

impl Layers {
    /// The task under the defaults alone, then under each variant.
    pub fn apply(&self, task: &Node) -> Vec<LayeredTask> {
        [None]
            .into_iter()
            .chain(self.variants.iter().map(Some))
            .map(|variant| self.merge(task, variant))
            .collect()
    }

    fn merge(&self, task: &Node, variant: Option<&Layer>) -> LayeredTask {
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
        LayeredTask {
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
