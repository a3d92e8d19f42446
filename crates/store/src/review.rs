//! What a person adds to a run: verdicts on checks, notes on outputs, and blind choices.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skilltrial_core::{Grade, Grader, Outcome, Preference, TrialKey, TrialResult};

use crate::run_dir::{self, MANIFEST};
use crate::{Redactor, RunDir, StoreError, TrialDir, versioned};

/// This file has skill-creator's shape, so it has no format number.
const NOTES: &str = "feedback.json";
const CHOICES: &str = "choices.json";

#[derive(Default, Serialize, Deserialize)]
struct FeedbackFile {
    #[serde(default)]
    reviews: Vec<FeedbackNote>,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct FeedbackNote {
    /// The trial's folder in the run.
    run_id: String,
    #[serde(default)]
    feedback: String,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

#[derive(Default, Serialize, Deserialize)]
struct ChoicesFile {
    choices: Vec<Preference>,
}

impl RunDir {
    /// Records a person's verdict beside the other grades of a check, or with `None` withdraws it.
    /// Returns the trial's new result. Refuses a run that is under way.
    pub fn give_verdict(
        &self,
        key: &TrialKey,
        check: usize,
        held: Option<bool>,
    ) -> Result<TrialResult, StoreError> {
        let _lock = run_dir::lock(self.path())?;
        let missing = || {
            io::Error::new(
                io::ErrorKind::NotFound,
                "the run has no such trial or check",
            )
        };
        let dir = self.trial(key).ok_or_else(missing)?;
        let mut trial = dir
            .load()?
            .filter(|trial| check < trial.checks.len())
            .ok_or_else(missing)?;
        let grades = &mut trial.result.grades;
        grades.retain(|grade| grade.check != check || grade.by != Grader::Person);
        if let Some(held) = held {
            grades.push(Grade {
                check,
                by: Grader::Person,
                outcome: Outcome::scored(held, ""),
            });
        }
        dir.save(&mut trial, &Redactor::default())?;
        // Whoever keeps the run in memory watches this one file.
        File::open(self.path().join(MANIFEST))?.set_modified(SystemTime::now())?;
        Ok(trial.result)
    }

    /// Copies the notes and blind choices of a run with the same trials.
    pub fn take_reviews_of(&self, other: &Self) -> io::Result<()> {
        for name in [NOTES, CHOICES] {
            let file = other.path().join(name);
            if file.exists() {
                fs_err::copy(file, self.path().join(name))?;
            }
        }
        Ok(())
    }

    /// A person's note on a trial's output, or an empty text.
    pub fn note(&self, key: &TrialKey) -> Result<String, StoreError> {
        Ok(FeedbackFile::of_run(self.path())?.note(&self.note_id(key)))
    }

    /// Gives a reused trial the note that its `source` has in an earlier run.
    pub fn take_note_of(&self, source: &TrialDir, key: &TrialKey) -> Result<(), StoreError> {
        let mut folders = source.path().ancestors();
        let Some(run) = folders.find(|folder| folder.join(MANIFEST).is_file()) else {
            return Ok(());
        };
        let note = FeedbackFile::of_run(run)?.note(&note_id(source, run));
        if note.is_empty() {
            return Ok(());
        }
        self.set_note(key, &note)
    }

    /// Replaces the note on a trial. An empty text removes it.
    pub fn set_note(&self, key: &TrialKey, text: &str) -> Result<(), StoreError> {
        // Trials are reused on several threads, and all their notes lie in one file.
        static WRITING: Mutex<()> = Mutex::new(());
        let _writing = WRITING.lock();
        let mut feedback = FeedbackFile::of_run(self.path())?;
        let run_id = self.note_id(key);
        feedback.reviews.retain(|note| note.run_id != run_id);
        if !text.trim().is_empty() {
            let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
            let others = [("timestamp".to_owned(), now.into())].into();
            feedback.reviews.push(FeedbackNote {
                run_id,
                feedback: text.to_owned(),
                others,
            });
        }
        feedback
            .others
            .entry("status".to_owned())
            .or_insert("in_progress".into());
        let text = format!("{:#}\n", json!(feedback));
        Ok(versioned::write_atomically(
            &self.path().join(NOTES),
            text.as_bytes(),
        )?)
    }

    /// The blind choices that a person has made between outputs.
    pub fn choices(&self) -> Result<Vec<Preference>, StoreError> {
        let file: Option<ChoicesFile> = versioned::read_if_present(&self.path().join(CHOICES))?;
        Ok(file.unwrap_or_default().choices)
    }

    /// Records a blind choice, in place of any earlier one between the same two trials.
    pub fn choose(&self, choice: Preference) -> Result<(), StoreError> {
        let mut choices = self.choices()?;
        choices.retain(|earlier| !earlier.is_same_pair(&choice));
        choices.push(choice);
        Ok(versioned::write(
            &self.path().join(CHOICES),
            json!(ChoicesFile { choices }),
        )?)
    }

    fn note_id(&self, key: &TrialKey) -> String {
        let trial = self.trial(key);
        trial.map_or(String::new(), |trial| note_id(&trial, self.path()))
    }
}

impl FeedbackFile {
    fn of_run(folder: &Path) -> Result<Self, StoreError> {
        let file = folder.join(NOTES);
        if !file.exists() {
            return Ok(Self::default());
        }
        serde_json::from_slice(&fs_err::read(&file)?)
            .map_err(|cause| StoreError::Damaged { file, cause })
    }

    fn note(self, id: &str) -> String {
        let note = self.reviews.into_iter().rfind(|note| note.run_id == id);
        note.map(|note| note.feedback).unwrap_or_default()
    }
}

fn note_id(trial: &TrialDir, run: &Path) -> String {
    let relative = trial.path().strip_prefix(run);
    relative.unwrap_or(trial.path()).display().to_string()
}
