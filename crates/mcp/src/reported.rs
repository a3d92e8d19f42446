//! Results that a client says it got: `.skilltrial/reported/<time>.json`.
//!
//! Nobody checked them. They are kept apart from runs, so no gate, floor or comparison can ever read them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use skilltrial_core::{Problem, Skill, Suite, SuiteKind};
use skilltrial_packages::Context;
use skilltrial_store::{Store, StoreError, versioned};

const AREA: &str = "reported";
/// For each skill.
const KEPT: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub at: String,
    /// The skill's folder, from the project.
    pub place: String,
    /// As the client named itself when it connected.
    pub client: String,
    pub model: String,
    pub method: Method,
    pub results: Vec<Reported>,
    pub(crate) skill_hashes: BTreeMap<String, String>,
}

/// How the trigger tests were tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    FreshContext,
    SimulatedSelection,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reported {
    pub kind: SuiteKind,
    /// The test as it was then, since ids move when tests are edited.
    pub prompt: String,
    pub should_trigger: Option<bool>,
    pub passed: bool,
    pub passed_without_skill: Option<bool>,
    pub note: String,
}

impl Report {
    /// Newest first. A file that cannot be read is passed over.
    pub fn all_of(skill: &Skill, context: &Context) -> Vec<Self> {
        stored(&context.shown(&skill.dir), context)
            .into_iter()
            .map(|(_, report)| report)
            .collect()
    }

    /// Editing only the tests does not count.
    pub fn is_out_of_date<'a>(
        &self,
        skill: &Skill,
        suites: impl IntoIterator<Item = &'a Suite>,
    ) -> bool {
        !skilltrial_engine::changed_since(&self.skill_hashes, skill, suites).is_empty()
    }

    /// `8 of 10 trigger tests, 2 of 3 task tests passed`.
    pub fn counts(&self) -> String {
        let of_kind = |(kind, name)| {
            let results = self.results.iter().filter(|result| result.kind == kind);
            let (passed, all) = (
                results.clone().filter(|result| result.passed).count(),
                results.count(),
            );
            (all > 0).then(|| format!("{passed} of {}", skilltrial_core::text::count(all, name)))
        };
        let kinds = [
            (SuiteKind::Trigger, "trigger test"),
            (SuiteKind::Task, "task test"),
        ];
        format!(
            "{} passed",
            Vec::from_iter(kinds.into_iter().filter_map(of_kind)).join(", ")
        )
    }

    pub(crate) fn save(&self, context: &Context) -> Result<(), Problem> {
        let mut report = self.clone();
        // This type always serialises.
        _ = context.redactor().deep(&mut report);
        let area = Store::in_folder(&context.cwd)
            .area(AREA)
            .map_err(StoreError::from)?;
        let file = area.join(format!("{}.json", Store::new_run_id()));
        versioned::write(&file, serde_json::json!(report)).map_err(StoreError::from)?;
        for (old, _) in stored(&self.place, context).into_iter().skip(KEPT) {
            _ = fs_err::remove_file(old);
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            at,
            client,
            model,
            method,
            ..
        } = self;
        write!(
            formatter,
            "{} (unverified: reported by {client} on {model}, {method}, {at})",
            self.counts()
        )
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::FreshContext => "each test in a fresh context",
            Self::SimulatedSelection => "simulated selection",
        })
    }
}

fn stored(place: &str, context: &Context) -> Vec<(PathBuf, Report)> {
    let entries = Store::in_folder(&context.cwd)
        .root()
        .join(AREA)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.path()));
    files.sort_by(|one, other| other.cmp(one));
    let reports = files
        .into_iter()
        .filter_map(|file| Some((file.clone(), versioned::read::<Report>(&file).ok()?)));
    reports
        .filter(|(_, report)| report.place == place)
        .collect()
}
