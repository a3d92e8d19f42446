//! What is laid under and over a task: an experiment's defaults and variants, and `-D` overrides.

mod file;
mod layers;
mod overrides;
mod tree;

use crate::reader::Reader;

pub use layers::{LayeredTask, Layers, PROMPT_KEYS};
pub use overrides::blame_override;

/// Reads the experiment and the overrides that the request names.
pub fn read(reader: &Reader) -> Layers {
    let experiment = reader.request.experiment.as_deref();
    let mut layers = experiment
        .and_then(|path| file::read_experiment(path, reader))
        .unwrap_or_default();
    let given = reader.request.overrides.iter();
    layers.overrides = given
        .filter_map(|text| reader.problems.ok(overrides::read_override(text, reader)))
        .reduce(|lower, upper| lower.overlaid(&upper));
    layers
}
