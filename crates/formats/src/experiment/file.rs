//! An experiment file: its defaults and its variants.

use std::collections::HashMap;
use std::path::Path;

use super::layers::{Layer, Layers, PROMPT_KEYS};
use super::tree::{at, set};
use crate::fields::{Field, Fields};
use crate::ids::duplicate_id;
use crate::reader::Reader;
use crate::{document, ids, limits, paths};

pub fn read_experiment(path: &Path, reader: &Reader) -> Option<Layers> {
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
                reader
                    .problems
                    .add(duplicate_id("variant", name, first, &node.source));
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
    if let Some(sandbox) = sandbox
        && let Some(node) = at(Some(sandbox), &["template_sources"])
    {
        let misplaced = fields.field.reader.field("template_sources", node);
        misplaced.not_applied("Move it up, directly under `defaults`.");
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
    let name = fields.need("variant_id", ids::row_id);
    // A variant without a name is read too, so that its other faults are reported.
    let layer = read_layer(fields, name.unwrap_or_default());
    name.and(Some(layer))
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
    let mut node = fields.field.node.clone();
    if let Some(driver) = fields.get("driver") {
        node = set(&node, &["sandbox", "driver"], driver.node.clone());
    }
    Layer {
        name: name.to_owned(),
        node,
        repeats: fields.read("repeats", Field::repeats),
    }
}
