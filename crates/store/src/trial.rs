//! One trial's folder: `task.json`, `task.log` and `artifacts/`.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skilltrial_core::{Rendering, Transcript, TrialResult};

use crate::{Masked, Redactor, StoreError, versioned};

const RECORD: &str = "task.json";
const LOG: &str = "task.log";
/// It has a folder for each artifact that was rendered, at the path of that artifact.
const RENDERED: &str = "rendered";
const RECALCULATED: &str = "recalculated.xlsx";
const LARGEST_RENDERED: u64 = 64 << 20;

/// The content of `task.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredTrial {
    pub prompt: String,
    /// A hash of the prompt and the starting files.
    pub case_hash: String,
    /// The grades refer to the checks by their position here.
    pub checks: Vec<StoredCheck>,
    pub result: TrialResult,
    /// The skills whose files shaped the trial, each with a hash of them.
    pub skills_used: BTreeMap<String, String>,
    /// The agent and model that played the user, if a simulated user had a say in the trial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub simulated_user: Option<String>,
    /// The folders of the installed skills, as the agent saw them.
    pub skill_dirs: Vec<String>,
    /// The skills that this arm was meant to do without. A check of their firing says nothing.
    pub skills_withheld: Vec<String>,
    /// The first tool call that we, and not the suite, refused.
    pub imposed_denial: Option<String>,
    /// Whether the starting files and the artifacts are all that the agent left. Installed packages
    /// are not kept.
    pub restorable: bool,
    #[serde(default, skip_serializing_if = "MaskedParts::is_empty")]
    pub masked: MaskedParts,
    pub transcript: Transcript,
}

/// Where the stored trial differs from what the agent did, since secrets were masked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MaskedParts {
    pub transcript: Masked,
    pub artifacts: Masked,
}

impl MaskedParts {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredCheck {
    pub description: String,
    /// A hash of everything that its grade depends on, apart from the trial.
    pub hash: String,
    /// A finer hash of the author's files that the check reads, which holds only on this machine.
    /// Trials of the first release have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files_hash: Option<String>,
}

impl StoredCheck {
    /// Whether a grade that this check gave is also the grade of `newer`.
    pub fn stands_for(&self, newer: &Self) -> bool {
        self.hash == newer.hash
            && (self.files_hash.is_none() || self.files_hash == newer.files_hash)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrialDir(pub(crate) PathBuf);

impl TrialDir {
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn artifacts(&self) -> PathBuf {
        self.0.join("artifacts")
    }

    /// The pictures that were made of an artifact, if any were.
    pub fn rendering(&self, artifact: &str) -> Option<Rendering> {
        let read = |name: String| {
            let file = Path::new(RENDERED).join(artifact).join(name);
            skilltrial_files::read_within(&self.0, &file, LARGEST_RENDERED).ok()
        };
        let pages = Vec::from_iter(
            (1..=Rendering::MOST_PAGES + 1).map_while(|number| read(page_name(number))),
        );
        if pages.is_empty() {
            return None;
        }
        Some(Rendering {
            pages,
            recalculated: read(RECALCULATED.to_owned()),
            failure: None,
        })
    }

    pub fn keep_rendering(&self, artifact: &str, rendering: &Rendering) -> io::Result<()> {
        let write = |name: &str, content: &[u8]| {
            skilltrial_files::write_into(
                &self.0,
                &Path::new(RENDERED).join(artifact).join(name),
                content,
            )
        };
        if let Some(workbook) = &rendering.recalculated {
            write(RECALCULATED, workbook)?;
        }
        // The first page goes last, so that a rendering is found whole or not at all.
        for (position, page) in rendering.pages.iter().enumerate().rev() {
            write(&page_name(position + 1), page)?;
        }
        Ok(())
    }

    pub fn copy_renderings(&self, source: &Self) -> io::Result<()> {
        let folder = source.0.join(RENDERED);
        if !folder.is_dir() {
            return Ok(());
        }
        skilltrial_files::copy_into(&self.0, Path::new(RENDERED), &folder, |_| true)
    }

    /// Empties the folder and writes the log. The trial counts as stored only once it is saved.
    pub fn begin(&self, log: &str, redactor: &Redactor) -> io::Result<()> {
        if self.0.exists() {
            // The record goes first, so that a kill leaves no record without its artifacts.
            _ = fs_err::remove_file(self.0.join(RECORD));
            fs_err::remove_dir_all(&self.0)?;
        }
        fs_err::create_dir_all(self.artifacts())?;
        fs_err::write(self.0.join(LOG), redactor.bytes(log.as_bytes()))
    }

    /// The log is for people, so a failure to add to it changes no result.
    pub fn append_log(&self, text: &str, redactor: &Redactor) {
        if !text.is_empty() {
            let log = fs_err::OpenOptions::new()
                .append(true)
                .open(self.0.join(LOG));
            _ = log.and_then(|mut log| log.write_all(&redactor.bytes(text.as_bytes())));
        }
    }

    pub fn log(&self) -> String {
        fs_err::read_to_string(self.0.join(LOG)).unwrap_or_default()
    }

    /// Keeps a file whole, with its permissions, or not at all.
    pub fn keep_artifact(
        &self,
        relative: &Path,
        content: &[u8],
        mode: u32,
        redactor: &Redactor,
    ) -> io::Result<Masked> {
        let (content, masked) = redactor.mask_bytes(content);
        let to = self.artifacts().join(redactor.path(relative));
        fs_err::create_dir_all(to.parent().unwrap_or(&self.0))?;
        fs_err::write(&to, content)
            .and_then(|()| {
                fs_err::set_permissions(&to, Permissions::from_mode(mode & 0o755 | 0o600))
            })
            .inspect_err(|_| _ = fs_err::remove_file(&to))?;
        Ok(masked)
    }

    /// Writes `task.json`. Secrets are masked in `trial` too, so that what is shown is what is
    /// stored. A trial that is still to be graded is therefore saved as a copy.
    pub fn save(&self, trial: &mut StoredTrial, redactor: &Redactor) -> io::Result<()> {
        let mut json = serde_json::to_value(&*trial)?;
        let in_transcript = redactor.record(&mut json["transcript"]);
        // A file whose name is masked can no longer be found by it.
        let in_names = redactor.record(&mut json["result"]["artifacts"]);
        let elsewhere = redactor.record(&mut json);
        if in_transcript.max(in_names).max(elsewhere) != Masked::Nothing {
            *trial = serde_json::from_value(json)?;
            trial.masked.transcript = trial.masked.transcript.max(in_transcript);
            trial.masked.artifacts = trial.masked.artifacts.max(in_names);
            json = serde_json::to_value(&*trial)?;
        }
        versioned::write(&self.0.join(RECORD), json)
    }

    /// Returns `None` for a trial that never ended.
    pub fn load(&self) -> Result<Option<StoredTrial>, StoreError> {
        versioned::read_if_present(&self.0.join(RECORD))
    }

    /// Reads the result alone, which is faster than loading the transcript too.
    pub(crate) fn result(&self) -> Result<Option<TrialResult>, StoreError> {
        #[derive(Deserialize)]
        struct OnlyResult {
            result: TrialResult,
        }
        let record: Option<OnlyResult> = versioned::read_if_present(&self.0.join(RECORD))?;
        Ok(record.map(|record| record.result))
    }
}

fn page_name(number: usize) -> String {
    format!("page-{number}.png")
}
