//! The model's advice on the whole run: causes of trigger misses, scripts to bundle, and fixes.

use serde::Deserialize;
use serde_json::Value;
use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_grade::blocks;
use skilltrial_report::words;
use skilltrial_summary::Summary;

use super::misses::{MOST_MISSES, TriggerMiss, misses};
use super::task_results::TaskResults;
use crate::error::AuthorError;
use crate::schema::{integer, list, object, one_of, text};
use crate::session::AuthorSession;
use crate::session::ask::{AuthorQuestion, retain_valid};
use crate::skill_contents::SkillContents;
use crate::trial_record::{RECORD_BYTES, TrialRecords, grades};
use crate::wording::{line_of, occurs_once};

/// About this many trials are shown, shared out among the tasks.
const TRIALS_SHOWN: usize = 12;

#[derive(Deserialize)]
pub struct RunAdvice {
    pub causes: Vec<MissCause>,
    pub scripts: Vec<ScriptToBundle>,
    pub fixes: Vec<SuggestedFix>,
}

#[derive(Deserialize)]
#[serde(expecting = "struct Cause")]
pub struct MissCause {
    /// The numbers of the misses, from 1.
    pub requests: Vec<usize>,
    pub cause: String,
    /// The words of the description that are to blame, if any are.
    pub quote: String,
}

/// Code that the agent wrote again in several trials.
#[derive(Deserialize)]
#[serde(expecting = "struct Script")]
pub struct ScriptToBundle {
    pub name: String,
    pub purpose: String,
    pub seen_in: Vec<ScriptQuote>,
}

#[derive(Deserialize)]
#[serde(expecting = "struct Sighting")]
pub struct ScriptQuote {
    /// The number, from 1, under which the model was shown the trial.
    attempt: usize,
    pub quote: String,
    /// The task and the trial, as the reader knows them.
    #[serde(skip)]
    pub place: String,
}

#[derive(Deserialize)]
#[serde(expecting = "struct Fix")]
pub struct SuggestedFix {
    pub priority: Priority,
    pub reason: String,
    pub file: String,
    /// The text to replace. If it is empty, `new` is added at the end.
    pub old: String,
    pub new: String,
    /// The line on which `old` starts, if that is known.
    #[serde(skip)]
    pub line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    High,
    Medium,
    Low,
}

/// A task, with what its audit found.
pub struct AuditedTask<'t, 'a> {
    pub task: &'t TaskResults<'a>,
    pub findings: String,
}

/// A trial that the model was shown, kept to verify its quotes.
struct ShownTrial {
    place: String,
    record: String,
}

impl RunAdvice {
    pub fn ask(
        session: &AuthorSession<'_>,
        summary: &Summary,
        audited: &[AuditedTask<'_, '_>],
        records: &TrialRecords,
    ) -> Result<Self, AuthorError> {
        let mut misses = misses(summary);
        misses.truncate(MOST_MISSES);
        let mut material = findings_block(summary) + &misses_block(&misses);
        let mut shown = Vec::new();
        for AuditedTask { task, findings } in audited {
            let title = format!("task {}", task.case.id);
            material += &blocks::write(&title, &shorten(&task.case.prompt, 1500));
            if !findings.is_empty() {
                material += &blocks::write("audit of that task", findings);
            }
            let trials_per_task = TRIALS_SHOWN.div_ceil(audited.len());
            for trial in task.trials_to_read().into_iter().take(trials_per_task) {
                let record = records.record(trial).unwrap_or_default();
                let text = format!(
                    "{}\n{}",
                    cut_middle(&record, RECORD_BYTES / 2),
                    grades(trial)
                );
                shown.push(ShownTrial {
                    place: format!("{title}, trial {}", trial.repeat + 1),
                    record,
                });
                material += &blocks::write(&format!("attempt {}", shown.len()), &text);
            }
        }
        let question = AuthorQuestion {
            step: "writing the advice",
            instructions: include_str!("advice.txt"),
            material,
            schema: schema(),
        };
        let description = &session.skill.description;
        session.ask(&question, |mut advice: Self, faults| {
            retain_valid(&mut advice.causes, faults, |cause| {
                cause.verify(description, misses.len())
            });
            retain_valid(&mut advice.scripts, faults, |script| script.verify(&shown));
            retain_valid(&mut advice.fixes, faults, |fix| {
                fix.verify(&session.contents)
            });
            advice.fixes.sort_by_key(|fix| fix.priority);
            Some(advice)
        })
    }
}

impl MissCause {
    fn verify(&mut self, description: &str, misses_shown: usize) -> Result<(), String> {
        self.requests
            .retain(|number| (1..=misses_shown).contains(number));
        if self.requests.is_empty() {
            return Err("a cause names none of the numbered requests".into());
        }
        if !self.quote.is_empty() && line_of(&self.quote, description).is_none() {
            let requests = &self.requests;
            return Err(format!(
                "the quote for the requests {requests:?} is not in the description"
            ));
        }
        Ok(())
    }
}

impl ScriptToBundle {
    /// Keeps the first true quote from each trial. It takes two to show that code was repeated.
    fn verify(&mut self, shown: &[ShownTrial]) -> Result<(), String> {
        let mut verified: Vec<ScriptQuote> = Vec::new();
        for seen in std::mem::take(&mut self.seen_in) {
            if let Some(position) = seen.attempt.checked_sub(1)
                && let Some(trial) = shown.get(position)
                && line_of(&seen.quote, &trial.record).is_some()
                && verified.iter().all(|other| other.attempt != seen.attempt)
            {
                verified.push(ScriptQuote {
                    place: trial.place.clone(),
                    ..seen
                });
            }
        }
        if verified.len() < 2 {
            return Err(format!(
                "the code quoted for {} is not found in two attempts",
                self.name
            ));
        }
        self.seen_in = verified;
        Ok(())
    }
}

impl SuggestedFix {
    fn verify(&mut self, contents: &SkillContents) -> Result<(), String> {
        let path = &self.file;
        let Some(file) = contents.files.iter().find(|file| file.path == *path) else {
            return Err(format!(
                "a fix names {path}, which is not among the skill's files"
            ));
        };
        let text = file.text.replace("\r\n", "\n");
        let has_a_place = self.old.is_empty() || occurs_once(&self.old, &text);
        if self.old == self.new || !has_a_place {
            return Err(format!(
                "a fix changes nothing, or its old text does not occur exactly once in {path}"
            ));
        }
        if !self.old.is_empty()
            && !file.is_cut
            && let Some((before, _)) = text.split_once(&self.old)
        {
            self.line = Some(before.matches('\n').count() + 1);
        }
        Ok(())
    }
}

fn findings_block(summary: &Summary) -> String {
    let mut lines = String::new();
    for finding in &summary.findings {
        lines += &format!("{}; {}\n", finding.message, finding.advice);
    }
    for comparison in &summary.comparisons {
        let mut reading = vec![words::comparison::verdict(comparison)];
        reading.extend(words::comparison::caveats(comparison));
        lines += &format!(
            "{} against {}: {}\n",
            comparison.arm,
            comparison.against,
            reading.join("; ")
        );
    }
    for gap in &summary.unmeasured {
        let example = gap.details.first().map_or("", |(_, detail)| detail);
        let trials = skilltrial_core::text::count(gap.trials, "trial");
        lines += &format!(
            "{trials} had no result, for a reason other than the skill ({}): {example}\n",
            gap.cause
        );
    }
    blocks::write("findings", &lines)
}

fn misses_block(misses: &[TriggerMiss<'_>]) -> String {
    let mut lines = String::new();
    for (number, miss) in (1..).zip(misses) {
        lines += &format!(
            "{number}. {}: {}\n",
            miss.what_happened,
            one_line(miss.prompt)
        );
    }
    blocks::write("requests on which the agent chose wrongly", &lines)
}

fn schema() -> Value {
    let cause = object([
        ("requests", list(integer())),
        ("cause", text()),
        ("quote", text()),
    ]);
    let quote = object([("attempt", integer()), ("quote", text())]);
    let script = object([
        ("name", text()),
        ("purpose", text()),
        ("seen_in", list(quote)),
    ]);
    let fix = object([
        ("reason", text()),
        ("priority", one_of(&["high", "medium", "low"])),
        ("file", text()),
        ("old", text()),
        ("new", text()),
    ]);
    object([
        ("causes", list(cause)),
        ("scripts", list(script)),
        ("fixes", list(fix)),
    ])
}
