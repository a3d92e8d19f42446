//! `comparison.json`: one blind comparison, with the arm under test as A and its baseline as B.

use serde_json::{Map, Value, json};
use skilltrial_core::{CriterionScores, Preference, PreferenceOutcome, Winner};
use skilltrial_summary::Spread;

const GROUPS: [(&str, [&str; 3]); 2] = [
    ("content", ["correctness", "completeness", "accuracy"]),
    ("structure", ["organization", "formatting", "usability"]),
];

/// `None` for a comparison that was not measured.
pub(super) fn comparison(preference: &Preference) -> Option<Value> {
    let PreferenceOutcome::Judged {
        winner,
        criteria,
        reasons,
        ..
    } = &preference.outcome
    else {
        return None;
    };
    let winner = match winner {
        Winner::Arm => "A",
        Winner::Against => "B",
        Winner::Tie => "TIE",
    };
    let a = rubric(criteria, |criterion| criterion.arm);
    let b = rubric(criteria, |criterion| criterion.against);
    let quality = |rubric: &Value, lead: fn(&CriterionScores) -> f64| {
        let criteria_with_sign = |sign: f64| {
            criteria
                .iter()
                .filter(|criterion| lead(criterion) * sign > 0.0)
                .map(|criterion| criterion.name.as_str())
                .collect::<Value>()
        };
        json!({ "score": rubric["overall_score"], "strengths": criteria_with_sign(1.0), "weaknesses": criteria_with_sign(-1.0) })
    };
    Some(json!({
        "winner": winner,
        "reasoning": reasons.join("\n\n"),
        "output_quality": { "A": quality(&a, |criterion| criterion.arm - criterion.against), "B": quality(&b, |criterion| criterion.against - criterion.arm) },
        "rubric": { "A": a, "B": b },
        "arms": { "A": preference.arm, "B": preference.against },
        "run_number": u64::from(preference.repeat) + 1,
    }))
}

fn rubric(criteria: &[CriterionScores], score: fn(&CriterionScores) -> f64) -> Value {
    let round = |value: f64| (value * 10.0).round() / 10.0;
    let mut rubric = Map::new();
    let mut overall = Some(0.0);
    for (group, names) in GROUPS {
        let members = || {
            criteria
                .iter()
                .filter(|criterion| names.contains(&criterion.name.as_str()))
        };
        let mean = Spread::of(&members().map(score).collect::<Vec<_>>()).map(|spread| spread.mean);
        rubric.insert(
            group.to_owned(),
            members()
                .map(|criterion| (criterion.name.clone(), score(criterion)))
                .collect(),
        );
        rubric.insert(format!("{group}_score"), mean.map(round).into());
        overall = overall.zip(mean).map(|(sum, mean)| sum + mean);
    }
    rubric.insert("overall_score".to_owned(), overall.map(round).into());
    rubric.into()
}
