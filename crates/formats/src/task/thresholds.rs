//! A task's gates, from the `suite_thresholds` of its criteria.

use skilltrial_core::{Gate, Scope};

use super::criteria::type_of;
use super::outputs;
use crate::document::Node;
use crate::fields::Field;
use crate::gates;
use crate::gates::{Labels, YES_AND_NO};

/// A criterion with thresholds is gated by them alone. Any other that has weight must hold in every trial.
pub fn read(criteria: &[Field]) -> Vec<Gate> {
    let mut all = Vec::new();
    for (position, criterion) in criteria.iter().enumerate() {
        let Some(thresholds) = criterion
            .node
            .find("suite_thresholds")
            .filter(|node| !node.is_blank())
        else {
            let is_counted = criterion.node.find("weight").and_then(Node::as_number) != Some(0.0);
            all.extend(is_counted.then(|| Gate::always_holds(position)));
            continue;
        };
        let allowed = criterion
            .node
            .find("allowed_labels")
            .map(Node::items)
            .unwrap_or_default();
        let allowed: Vec<&str> = allowed
            .iter()
            .filter_map(Node::as_str)
            .chain(outputs::STRAY_LABELS)
            .collect();
        let labels = match type_of(*criterion).map(|(name, _)| name) {
            Some("skill_triggered") => YES_AND_NO,
            Some("classification_match") if !allowed.iter().any(|label| label.contains("${")) => {
                Labels::These(&allowed)
            }
            Some("classification_match") | None => Labels::Any,
            Some(_) => Labels::None,
        };
        let entries = Field {
            name: "suite_thresholds",
            node: thresholds,
            ..*criterion
        }
        .entries();
        let floors = entries.filter_map(|entry| gates::floor(entry, labels));
        all.extend(floors.map(|(metric, floor)| Gate {
            scope: Scope::Check(position),
            metric,
            floor,
        }));
    }
    all
}
