//! Results that an MCP client says it got, in `.skilltrial/reported/<time>.json`.
//!
//! Nobody checked them. They are kept apart from runs, so that no gate, floor or comparison can
//! ever read them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use skilltrial_core::SuiteKind;
use skilltrial_core::text::count;
use skilltrial_project::{Environment, SkillUnderTest, secrets};
use skilltrial_store::{Redactor, Store, StoreError, versioned};

use crate::changed_files;

const STORE_AREA: &str = "reported";
const KEPT_PER_SKILL: usize = 5;

/// The results of one skill's tests, as a client reported them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportedRun {
    #[serde(rename = "at")]
    pub reported_at: String,
    /// The skill's folder, relative to the project.
    #[serde(rename = "place")]
    skill_folder: String,
    /// The name that the client gave when it connected.
    pub client: String,
    pub model: String,
    pub method: TriggerMethod,
    pub results: Vec<ReportedResult>,
    skill_hashes: BTreeMap<String, String>,
}

/// How the trigger tests were tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TriggerMethod {
    FreshContext,
    SimulatedSelection,
}

/// The result of one test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportedResult {
    pub kind: SuiteKind,
    /// The test is named by its prompt, since ids move when tests are edited.
    pub prompt: String,
    pub should_trigger: Option<bool>,
    pub passed: bool,
    pub passed_without_skill: Option<bool>,
    pub note: String,
}

impl ReportedRun {
    /// Results for the skill as it is now.
    pub fn new(
        tested: &SkillUnderTest,
        client: String,
        model: String,
        method: TriggerMethod,
        results: Vec<ReportedResult>,
    ) -> Self {
        Self {
            reported_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            skill_folder: skill_folder(tested),
            client,
            model,
            method,
            results,
            skill_hashes: skilltrial_files::skill_hashes(&tested.skill),
        }
    }

    /// What is stored for this skill, newest first.
    pub fn all_of(tested: &SkillUnderTest) -> Vec<Self> {
        let stored = read_all(&tested.environment.cwd, &skill_folder(tested));
        stored.into_iter().map(|(_, run)| run).collect()
    }

    /// Stores it without secrets, and deletes the skill's oldest reported results.
    pub fn save(&self, environment: &Environment) -> Result<(), StoreError> {
        let cwd = &environment.cwd;
        let secrets = secrets(&environment.variables).into_iter();
        let redactor = Redactor::new(secrets.map(|secret| secret.value));
        let mut masked = self.clone();
        // Masking fails only for a type that cannot be serialised.
        _ = redactor.deep(&mut masked);
        let area = Store::in_folder(cwd).area(STORE_AREA)?;
        let file = area.join(format!("{}.json", Store::new_run_id()));
        versioned::write(&file, serde_json::json!(masked))?;
        for (old_file, _) in read_all(cwd, &self.skill_folder)
            .iter()
            .skip(KEPT_PER_SKILL)
        {
            _ = fs_err::remove_file(old_file);
        }
        Ok(())
    }

    /// Whether the skill has changed since. An edit to its tests alone does not count.
    pub fn is_out_of_date(&self, tested: &SkillUnderTest) -> bool {
        !changed_files(&self.skill_hashes, &tested.skill, &tested.suites).is_empty()
    }

    /// The counts in words, such as `8 of 10 trigger tests, 2 of 3 task tests passed`.
    pub fn counts(&self) -> String {
        let kinds = [
            (SuiteKind::Trigger, "trigger test"),
            (SuiteKind::Task, "task test"),
        ];
        let mut parts = Vec::new();
        for (kind, noun) in kinds {
            let results = || self.results.iter().filter(|result| result.kind == kind);
            let total = results().count();
            if total > 0 {
                let passed = results().filter(|result| result.passed).count();
                parts.push(format!("{passed} of {}", count(total, noun)));
            }
        }
        format!("{} passed", parts.join(", "))
    }
}

impl fmt::Display for ReportedRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} (unverified: reported by {} on {}, {}, {})",
            self.counts(),
            self.client,
            self.model,
            self.method,
            self.reported_at
        )
    }
}

impl fmt::Display for TriggerMethod {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::FreshContext => "each test in a fresh context",
            Self::SimulatedSelection => "simulated selection",
        })
    }
}

fn skill_folder(tested: &SkillUnderTest) -> String {
    tested.environment.display_path(&tested.skill.dir)
}

/// One skill's reported results with their files, newest first. A file that cannot be read is left
/// out.
fn read_all(cwd: &Path, skill_folder: &str) -> Vec<(PathBuf, ReportedRun)> {
    let area = Store::in_folder(cwd).root().join(STORE_AREA);
    let Ok(entries) = area.read_dir() else {
        return Vec::new();
    };
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    // The names of the files sort by time.
    files.sort();
    let mut runs = Vec::new();
    for file in files.into_iter().rev() {
        if let Ok(run) = versioned::read::<ReportedRun>(&file)
            && run.skill_folder == skill_folder
        {
            runs.push((file, run));
        }
    }
    runs
}
