//! The model's audit of one task: which of the skill's phases each trial followed, and why some
//! checks were unstable.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use skilltrial_core::text::one_line;
use skilltrial_grade::blocks;

use super::task_results::TaskResults;
use crate::error::AuthorError;
use crate::schema::{integer, list, object, one_of, text};
use crate::session::AuthorSession;
use crate::session::ask::{AuthorQuestion, retain_valid};
use crate::skill_map::Phase;
use crate::trial_record::{TrialRecords, grades};
use crate::wording::line_of;

/// Phases, trials and checks are all numbered from 1.
#[derive(Deserialize)]
pub struct Compliance {
    phases: Vec<PhaseAudit>,
    unstable: Vec<UnstableCheck>,
}

/// How one trial went through one phase.
#[derive(Deserialize)]
#[serde(expecting = "struct Audit")]
pub struct PhaseAudit {
    phase: usize,
    trial: u32,
    pub status: PhaseStatus,
    /// Words of the trial's record that show it. There are none for a phase that was left out.
    pub quote: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PhaseStatus {
    Followed,
    Partly,
    Skipped,
    NotNeeded,
    /// The phase forbids something that the agent did not do, so there is nothing to quote.
    Avoided,
}

#[derive(Deserialize)]
#[serde(expecting = "struct Unstable")]
pub struct UnstableCheck {
    check: usize,
    /// The words of the skill that bear on the check. It is empty if there are none.
    pub instruction: String,
    pub why: String,
}

impl Compliance {
    pub fn ask(
        session: &AuthorSession<'_>,
        phases: &[Phase],
        task: &TaskResults<'_>,
        records: &TrialRecords,
    ) -> Result<Self, AuthorError> {
        let mut material = phases_block(phases) + &blocks::write("task", &task.case.prompt);
        let mut shown = HashMap::new();
        for trial in task.trials_to_read() {
            if let Some(record) = records.record(trial) {
                let number = trial.repeat + 1;
                material += &blocks::write(&format!("record of trial {number}"), &record);
                material += &blocks::write(&format!("checks of trial {number}"), &grades(trial));
                shown.insert(number, record);
            }
        }
        let unstable = task.unstable_checks();
        let question = AuthorQuestion {
            step: &format!("auditing task {}", task.case.id),
            instructions: include_str!("compliance.txt"),
            material: format!("{material}Unstable checks: {unstable:?}\n"),
            schema: schema(),
        };
        session.ask(&question, |mut reply: Self, faults| {
            reply
                .phases
                .retain(|audit| shown.contains_key(&audit.trial));
            retain_valid(&mut reply.phases, faults, |audit| audit.verify(&shown));
            retain_valid(&mut reply.unstable, faults, |remark| remark.verify(session));
            reply
                .unstable
                .retain(|remark| unstable.contains(&remark.check));
            Some(reply)
        })
    }

    pub fn phase_audit(&self, phase: usize, trial: u32) -> Option<&PhaseAudit> {
        self.phases
            .iter()
            .find(|audit| audit.phase == phase && audit.trial == trial)
    }

    pub fn remark_on(&self, check: usize) -> Option<&UnstableCheck> {
        self.unstable.iter().find(|remark| remark.check == check)
    }

    /// One line for each phase that was not followed, and for each unstable check.
    pub fn findings(&self, phases: &[Phase]) -> String {
        let mut lines = String::new();
        for audit in &self.phases {
            if matches!(audit.status, PhaseStatus::Partly | PhaseStatus::Skipped)
                && let Some(position) = audit.phase.checked_sub(1)
                && let Some(phase) = phases.get(position)
            {
                let status = audit.status.label();
                lines += &format!("trial {} {status} the phase {}\n", audit.trial, phase.name);
            }
        }
        for remark in &self.unstable {
            lines += &format!("check {} is unstable: {}\n", remark.check, remark.why);
        }
        lines
    }
}

impl PhaseAudit {
    /// `records` holds the record of each trial that the model was shown.
    fn verify(&mut self, records: &HashMap<u32, String>) -> Result<(), String> {
        if matches!(
            self.status,
            PhaseStatus::Skipped | PhaseStatus::NotNeeded | PhaseStatus::Avoided
        ) {
            self.quote.clear();
            return Ok(());
        }
        let Self {
            phase,
            trial,
            quote,
            ..
        } = self;
        if records
            .get(trial)
            .is_some_and(|record| line_of(quote, record).is_some())
        {
            return Ok(());
        }
        Err(format!(
            "the quote for phase {phase} is not in the record of trial {trial}"
        ))
    }
}

impl UnstableCheck {
    fn verify(&self, session: &AuthorSession<'_>) -> Result<(), String> {
        if self.instruction.is_empty() || session.contents.locate(&self.instruction).is_some() {
            return Ok(());
        }
        Err(format!(
            "the instruction quoted for check {} is not in the skill",
            self.check
        ))
    }
}

impl PhaseStatus {
    pub fn label(self) -> &'static str {
        match self {
            Self::Followed => "followed",
            Self::Partly => "partly followed",
            Self::Skipped => "skipped",
            Self::NotNeeded => "not needed",
            Self::Avoided => "avoided what it forbids",
        }
    }
}

fn phases_block(phases: &[Phase]) -> String {
    let mut lines = String::new();
    for (number, phase) in (1..).zip(phases) {
        lines += &format!("{number}. {}: {}\n", phase.name, one_line(&phase.quote));
    }
    blocks::write("phases", &lines)
}

fn schema() -> Value {
    let status = one_of(&["followed", "partly", "skipped", "not_needed", "avoided"]);
    let audit = object([
        ("phase", integer()),
        ("trial", integer()),
        ("quote", text()),
        ("status", status),
    ]);
    let remark = object([
        ("check", integer()),
        ("instruction", text()),
        ("why", text()),
    ]);
    object([("phases", list(audit)), ("unstable", list(remark))])
}
