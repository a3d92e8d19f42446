//! Merges the layers into a task's document.

use skilltrial_core::{Code, Problem, Suite};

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
        let mut tasks = vec![self.merge(task, None)];
        for variant in &self.variants {
            tasks.push(self.merge(task, Some(variant)));
        }
        tasks
    }

    fn merge(&self, task: &Node, variant: Option<&Layer>) -> LayeredTask {
        let stack = LayerStack {
            defaults: self.defaults.as_ref().map(|layer| &layer.node),
            task,
            variant: variant.map(|layer| &layer.node),
            overrides: self.overrides.as_ref(),
        };
        let mut root = stack.join_lists(stack.merge_blocks());
        let mut mutations = joined(&[
            at(stack.defaults, &["prompt_mutations"]),
            at(stack.variant, &["prompt_mutations"]),
        ]);
        // A variant's own prompt replaces the task's, and is not mutated.
        for key in PROMPT_KEYS {
            if let Some(prompt) = at(stack.variant, &[key]) {
                let without_prompt = root.with(PROMPT_KEYS[0], None).with(PROMPT_KEYS[1], None);
                root = set(&without_prompt, &[key], prompt.clone());
                mutations.clear();
                break;
            }
        }
        let default_repeats = self.defaults.as_ref().and_then(|layer| layer.repeats);
        let plugins = ["agent", "plugins"];
        LayeredTask {
            name: variant.map(|layer| layer.name.clone()).unwrap_or_default(),
            root,
            repeats: variant.and_then(|layer| layer.repeats).or(default_repeats),
            mutations,
            chooses_plugins: at(stack.variant, &plugins).is_some()
                || at(stack.overrides, &plugins).is_some(),
        }
    }

    /// Warns that layers were given for a suite whose reader does not apply them.
    pub fn report_if_unused(&self, suite: &Suite, reader: &Reader) {
        if self.overrides.is_none() && self.variants.is_empty() {
            return;
        }
        let id = quote(&suite.id);
        let message = format!("`-D` and `-e` change task files only, so {id} runs without them");
        let problem = Problem::warning(Code::NotApplied, message)
            .at(&suite.source)
            .remedy("Use flags such as `--model` and `--against` for other test files.");
        reader.problems.add(problem);
    }
}

/// The documents that make up one variant of a task, from the lowest to the highest.
struct LayerStack<'a> {
    defaults: Option<&'a Node>,
    task: &'a Node,
    variant: Option<&'a Node>,
    overrides: Option<&'a Node>,
}

impl LayerStack<'_> {
    /// The task with each of its [`BLOCKS`] merged over all layers.
    fn merge_blocks(&self) -> Node {
        let layers = [self.defaults, Some(self.task), self.variant, self.overrides];
        let mut root = self.task.clone();
        for key in BLOCKS {
            let blocks = layers
                .iter()
                .filter_map(|layer| at(*layer, &[key]).cloned());
            if let Some(block) = blocks.reduce(|lower, upper| overlay(&lower, &upper)) {
                root = set(&root, &[key], block);
            }
        }
        root
    }

    /// Sets the lists that layers add to instead of replacing. Only an override replaces them.
    fn join_lists(&self, mut root: Node) -> Node {
        let mut join = |path: &[&str], lists: &[Option<&Node>]| {
            if at(self.overrides, path).is_none()
                && let Some(first) = lists.iter().flatten().next()
            {
                root = set(&root, path, Node::list(joined(lists), first.source.clone()));
            }
        };
        let in_task = |path: &[&str]| at(Some(self.task), path);
        let in_defaults = |path: &[&str]| at(self.defaults, path);

        let path = ["sandbox", "template_sources"];
        let in_layer = |layer| at(layer, &["template_sources"]);
        join(
            &path,
            &[
                in_task(&path),
                in_layer(self.defaults),
                in_layer(self.variant),
            ],
        );
        let path = ["sandbox", "docker", "env_passthrough_extra"];
        join(&path, &[in_defaults(&path), in_task(&path)]);
        let path = ["pre_run"];
        join(&path, &[in_defaults(&path), in_task(&path)]);
        let path = ["post_run"];
        join(&path, &[in_task(&path), in_defaults(&path)]);
        root
    }
}

/// Lays one block over another. Either form of the system prompt replaces the other.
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
