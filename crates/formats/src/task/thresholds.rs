//! A task's gates, from the `suite_thresholds` of its criteria.

use skilltrial_core::rule::Classification;
use skilltrial_core::{Gate, Scope};

use super::criteria::type_of;

use crate::document::Node;
use crate::fields::Field;
use crate::gates;
use crate::gates::{Labels, YES_AND_NO};

/// A criterion with thresholds is gated by them alone. Any other that has weight must hold in every trial.
pub fn read(criteria: &[Field]) -> Vec<Gate> {
    let mut gates = Vec::new();
    for (position, criterion) in criteria.iter().enumerate() {
        let weight = criterion.node.find("weight").and_then(Node::as_number);
        if let Some(node) = criterion.node.find("suite_thresholds")
            && !node.is_blank()
        {
            let thresholds = criterion.reader.field("suite_thresholds", node);
            gates.extend(stated_gates(thresholds, *criterion, position));
        } else if weight != Some(0.0) {
            gates.push(Gate::always_holds(position));
        }
    }
    gates
}

fn stated_gates(thresholds: Field, criterion: Field, position: usize) -> Vec<Gate> {
    let written = criterion.node.find("allowed_labels").map(Node::items);
    let allowed: Vec<&str> = written
        .unwrap_or_default()
        .iter()
        .filter_map(Node::as_str)
        .chain([Classification::NO_LABEL, Classification::UNLISTED_LABEL])
        .collect();
    let is_filled_by_rows = allowed.iter().any(|label| label.contains("${"));
    let labels = match type_of(criterion).map(|(name, _)| name) {
        Some("skill_triggered") => YES_AND_NO,
        Some("classification_match") if !is_filled_by_rows => Labels::These(&allowed),
        Some("classification_match") | None => Labels::Any,
        Some(_) => Labels::None,
    };
    thresholds
        .entries()
        .filter_map(|entry| gates::floor(entry, labels))
        .map(|(metric, floor)| Gate {
            scope: Scope::Check(position),
            metric,
            floor,
        })
        .collect()
}
