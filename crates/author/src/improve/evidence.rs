//! What a run teaches about the body: failed checks, transcripts and the author's feedback.

use skilltrial_core::text::cut_middle;
use skilltrial_core::{ArmRole, Case, Skill, Suite};
use skilltrial_grade::blocks;
use skilltrial_history::StoredRun;
use skilltrial_summary::trials::{ArmTrials, MarkedTrial, line_up};

use super::feedback::{self, FeedbackNote};
use crate::error::AuthorError;
use crate::trial_record::{RECORD_BYTES, TrialRecords, grades};

/// About this much evidence goes into a question.
pub const USUAL_BYTES: usize = 3 * RECORD_BYTES;
const MOST_CASES: usize = 30;
/// Only this many of the cases are shown with a transcript.
const MOST_RECORDS: usize = 8;
const PROMPT_BYTES: usize = 3000;

pub struct RunEvidence<'c> {
    pub cases: Vec<CaseEvidence<'c>>,
    /// The feedback that is about no case in particular.
    pub feedback: Vec<String>,
}

/// How one case went with the skill.
pub struct CaseEvidence<'c> {
    pub case: &'c Case,
    pub measured: usize,
    /// How many trials failed though the skill was loaded.
    pub failed: usize,
    pub failed_without_firing: usize,
    pub feedback: Vec<String>,
    example: Option<ExampleTrial>,
}

/// The trial of a case that has most to teach: one with feedback, else one that failed, else any.
struct ExampleTrial {
    grades: String,
    record: String,
}

impl<'c> RunEvidence<'c> {
    /// `feedback` is what the author gave besides the run's own file.
    pub fn gather(
        skill: &Skill,
        run: &StoredRun,
        suites: &'c [Suite],
        feedback: &[String],
    ) -> Result<Self, AuthorError> {
        let mut gatherer = Gatherer {
            skill,
            arms: &line_up(&run.manifest, &run.results),
            records: TrialRecords::of(run)?,
            notes: feedback::read(&run.folder)?,
        };
        let mut cases = Vec::new();
        for suite in suites {
            for case in &suite.cases {
                cases.push(gatherer.case_evidence(suite, case));
            }
        }
        let mut feedback = feedback.to_vec();
        feedback.extend(gatherer.general_notes());
        feedback.retain(|text| !text.trim().is_empty());
        Ok(Self { cases, feedback })
    }

    pub fn calls_for_change(&self) -> bool {
        !self.feedback.is_empty() || self.cases.iter().any(CaseEvidence::calls_for_change)
    }

    /// What the model is shown of these cases, with those that have most to teach first.
    pub fn blocks(&self, studied: &[&CaseEvidence<'_>]) -> String {
        let mut cases = studied.to_vec();
        cases.retain(|case| case.measured > 0 || !case.feedback.is_empty());
        cases.sort_by_key(|case| (case.feedback.is_empty(), case.failed == 0));
        let mut text = blocks::write("the author's feedback", &self.feedback.join("\n"));
        for (number, case) in (1..=MOST_CASES).zip(cases) {
            text += &case.blocks(number);
        }
        text
    }
}

impl CaseEvidence<'_> {
    pub fn calls_for_change(&self) -> bool {
        self.failed > 0 || !self.feedback.is_empty()
    }

    fn blocks(&self, number: usize) -> String {
        let title = format!(
            "task {number}, which failed in {} of {} attempts",
            self.failed, self.measured
        );
        let mut text = blocks::write(&title, &cut_middle(&self.case.prompt, PROMPT_BYTES));
        if !self.feedback.is_empty() {
            let title = format!("the author's feedback on task {number}");
            text += &blocks::write(&title, &self.feedback.join("\n"));
        }
        if let Some(example) = &self.example {
            text += &blocks::write(
                &format!("checks of an attempt at task {number}"),
                &example.grades,
            );
            if number <= MOST_RECORDS {
                text += &blocks::write("what the agent did in that attempt", &example.record);
            }
        }
        text
    }
}

/// Shares out a run's trials and feedback among the cases.
struct Gatherer<'a> {
    skill: &'a Skill,
    arms: &'a [ArmTrials<'a>],
    records: TrialRecords,
    /// The notes that no case has taken yet.
    notes: Vec<FeedbackNote>,
}

impl<'a> Gatherer<'a> {
    fn case_evidence<'c>(&mut self, suite: &Suite, case: &'c Case) -> CaseEvidence<'c> {
        let all_trials = self.trials(suite, case, |_| true);
        let with_skill = self.trials(suite, case, |role| {
            matches!(role, ArmRole::Candidate | ArmRole::Forced)
        });
        let is_about = |note: &FeedbackNote, trials: &[&MarkedTrial<'_>]| {
            trials
                .iter()
                .any(|trial| self.records.has_id(trial, &note.trial_id))
        };
        let notes = Vec::from_iter(
            self.notes
                .extract_if(.., |note| is_about(note, &all_trials)),
        );
        let feedback = notes.iter().map(|note| {
            if is_about(note, &with_skill) {
                note.text.clone()
            } else {
                format!(
                    "On an attempt without this version of the skill: {}",
                    note.text
                )
            }
        });

        let measured = Vec::from_iter(
            with_skill
                .iter()
                .copied()
                .filter(|trial| trial.is_measured()),
        );
        let (failed, failed_without_firing): (Vec<&MarkedTrial<'_>>, Vec<_>) = measured
            .iter()
            .copied()
            .filter(|trial| trial.pass().and_then(|pass| pass.value()) == Some(0.0))
            .partition(|trial| trial.loaded(Some(&self.skill.name)) == Some(true));
        let reviewed = with_skill
            .iter()
            .find(|trial| notes.iter().any(|note| is_about(note, &[trial])));
        let example = reviewed
            .or(failed.first())
            .or(measured.first())
            .and_then(|trial| {
                Some(ExampleTrial {
                    grades: grades(trial),
                    record: self.records.record(trial)?,
                })
            });
        CaseEvidence {
            case,
            measured: measured.len(),
            failed: failed.len(),
            failed_without_firing: failed_without_firing.len(),
            feedback: feedback.collect(),
            example,
        }
    }

    /// The trials of the case on some arms, provided that it had the prompt that it has now.
    fn trials(
        &self,
        suite: &Suite,
        case: &Case,
        is_wanted: fn(ArmRole) -> bool,
    ) -> Vec<&'a MarkedTrial<'a>> {
        self.arms
            .iter()
            .filter(|arm| arm.suite.id == suite.id && is_wanted(arm.arm.role))
            .flat_map(|arm| &arm.cases)
            .filter(|stored| stored.case.id == case.id && stored.case.prompt == case.prompt)
            .flat_map(|stored| &stored.trials)
            .collect()
    }

    /// The notes that name no trial. A note on a trial that no case took is about another skill or
    /// about a trigger, and is dropped.
    fn general_notes(&self) -> impl Iterator<Item = String> {
        let names_a_trial = |note: &FeedbackNote| {
            let mut trials = self.arms.iter().flat_map(|arm| arm.trials());
            trials.any(|trial| self.records.has_id(trial, &note.trial_id))
        };
        self.notes
            .iter()
            .filter(move |note| !names_a_trial(note))
            .map(|note| note.text.clone())
    }
}
