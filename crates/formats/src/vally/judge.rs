//! The `prompt` grader, which has a judge mark the work by the stimulus's `rubric`.

use skilltrial_core::Rule;
use skilltrial_core::rule::RubricMethod;

use crate::copilot_suite;
use crate::fields::{Field, Fields};

pub fn read(config: &Fields, criteria: &[String]) -> Rule {
    copilot_suite::report_judge_model(config);
    config.allow(&["output_delivery", "threshold"]);
    for evidence in config.get("evidence").into_iter().flat_map(Field::items) {
        if !matches!(evidence.node.as_str(), Some("trajectory" | "diff")) {
            evidence.unsupported("Keep only `trajectory` and `diff`.");
        }
    }
    let scales = [("binary", 2), ("scale_1_5", 5), ("scale_1_10", 10)];
    let top = config.read("scoring", |it| it.choice(&scales)).unwrap_or(5);

    let mut parts = Vec::from_iter(config.read("prompt", Field::text));
    if criteria.is_empty() {
        parts.push(include_str!("no_rubric.txt").trim().to_owned());
    } else {
        parts.push(format!(
            "Judge the work as a whole by these criteria:\n- {}",
            criteria.join("\n- ")
        ));
    }
    if top == 2 {
        return copilot_suite::rubric(parts.join("\n\n"), RubricMethod::Majority(1));
    }
    let scale = include_str!("scale.txt").trim();
    parts.push(
        scale
            .replace("{top}", &top.to_string())
            .replace("{steps}", &(top - 1).to_string()),
    );
    copilot_suite::rubric(parts.join("\n\n"), RubricMethod::Score)
}
