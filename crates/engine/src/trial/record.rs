//! Turns a trial's last attempt into the record that is stored.

use skilltrial_core::{Attempt, Ending, Slot, Step, SuiteKind, Transcript, TrialResult};
use skilltrial_store::{MaskedParts, StoredTrial};

use super::attempt::LiveAttempt;
use super::skill_files::SkillFileUse;
use super::{skills_used, validity};
use crate::arm::{Arm, SuitePlan};
use crate::inputs::stored_hashes;
use crate::plan::Plan;

/// What is known of a trial apart from its last attempt.
pub(super) struct Provenance {
    pub fingerprint: String,
    pub started_at: String,
    pub retried: Vec<Attempt>,
}

/// The record takes the attempt's transcript. It has no grades or artifacts yet.
pub(super) fn ungraded_trial(
    plan: &Plan<'_>,
    slot: Slot,
    last: &mut LiveAttempt<'_>,
    provenance: Provenance,
) -> StoredTrial {
    let (suite, arm, case) = (plan.suite(slot), plan.arm(slot), plan.case(slot));
    mark_built_in_namesakes(&mut last.output.transcript, suite, arm);
    let unmeasured = validity::why_unmeasured(suite, arm, case, last);
    let transcript = std::mem::replace(
        &mut last.output.transcript,
        Transcript::empty(Ending::Completed),
    );
    let forfeited = match unmeasured {
        Some(_) => None,
        None => validity::why_forfeited(arm, &transcript),
    };
    let skill_files = match last.installed.iter().find(|it| suite.tests(&it.skill)) {
        Some(installed) => SkillFileUse::of(installed, &arm.skills, &transcript),
        None => SkillFileUse::default(),
    };
    let skill_dirs = last
        .installed
        .iter()
        .map(|it| it.dir.to_string_lossy().into_owned());
    let simulated_user = if last.user_spend.requests > 0 || has_heard_the_user(&transcript) {
        suite.simulated_user(arm, case)
    } else {
        None
    };
    StoredTrial {
        prompt: case.prompt.clone(),
        case_hash: stored_hashes::case_hash(case, &plan.hashes),
        checks: Vec::new(),
        result: TrialResult {
            key: plan.record.trial_key(slot),
            fingerprint: provenance.fingerprint,
            started_at: provenance.started_at,
            retried: provenance.retried,
            ending: transcript.ending.clone(),
            unmeasured,
            forfeited,
            grades: Vec::new(),
            activations: transcript.activations.clone(),
            model: transcript.model.clone(),
            turns: transcript.turns,
            duration_ms: transcript.duration_ms,
            spend: transcript.spend,
            judge_spend: last.user_spend,
            artifacts: Vec::new(),
            skill_files_read: skill_files.opened,
            failed_scripts: skill_files.failed_scripts,
            reused: false,
        },
        skills_used: skills_used::with_hashes(&last.installed, &arm.skills, &transcript),
        simulated_user,
        skill_dirs: skill_dirs.collect(),
        skills_withheld: skills_withheld(suite, arm),
        imposed_denial: validity::imposed_denial(suite, arm, &transcript),
        restorable: false,
        masked: MaskedParts::default(),
        transcript,
    }
}

/// A user who repeats an answer from another trial makes no request, so the transcript must tell.
fn has_heard_the_user(transcript: &Transcript) -> bool {
    transcript.steps.iter().any(|step| match step {
        Step::User { .. } => true,
        Step::Tool(call) => call.name == "AskUserQuestion",
        Step::Message { .. } => false,
    })
}

/// A skill that loads in an arm that lacks ours of that name must be one of the agent's own.
fn mark_built_in_namesakes(transcript: &mut Transcript, suite: &SuitePlan, arm: &Arm) {
    for activation in &mut transcript.activations {
        if let Some(name) = activation.skill.listed_name()
            && suite.withheld_from(arm).any(|skill| skill.answers_to(name))
        {
            activation.mark_built_in();
        }
    }
}

/// The names of the skills that a task's baseline is meant to do without.
fn skills_withheld(suite: &SuitePlan, arm: &Arm) -> Vec<String> {
    if suite.kind != SuiteKind::Task {
        return Vec::new();
    }
    let mut names = Vec::new();
    for skill in suite.withheld_from(arm) {
        names.extend([skill.name.clone(), skill.folder_name().to_owned()]);
    }
    names.dedup();
    names
}
