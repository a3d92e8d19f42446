//! Several demands on the agent's steps that pass or fail as one.

use skilltrial_core::Outcome;

use super::evidence::{PartResult, score_groups};

/// One part that fails decides the whole, even if another could not be measured.
pub fn combine(outcomes: Vec<Outcome>) -> Outcome {
    let mut parts = Vec::new();
    let mut unmeasured = None;
    for outcome in outcomes {
        let held = outcome.score() == Some(1.0);
        match outcome {
            Outcome::Scored { evidence, .. } => parts.push(PartResult {
                held,
                seen: evidence,
            }),
            Outcome::Unmeasured(_) => unmeasured = Some(outcome),
            Outcome::NotApplicable { .. } => {}
        }
    }
    let all_held = parts.iter().all(|part| part.held);
    if all_held && let Some(outcome) = unmeasured {
        return outcome;
    }
    match score_groups("the steps", &[parts]) {
        Some(Outcome::Scored { evidence, .. }) => Outcome::scored(all_held, evidence),
        _ => Outcome::NotApplicable {
            reason: "the prompt calls the skill, so the model did not choose it".to_owned(),
        },
    }
}
