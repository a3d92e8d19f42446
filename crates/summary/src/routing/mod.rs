//! Who fired on whose requests, when several skills are offered side by side.

mod agreement;
mod competing;
mod crowding;
mod overlap;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use skilltrial_core::{ArmRole, Manifest, PlannedCase, SuiteKind};

use crate::cases::excerpt;
use crate::trials::{ArmTrials, CaseTrials, MarkedTrial, YES, is_counted, is_trigger};
pub use agreement::Agreement;
pub(crate) use agreement::agreements;
pub(crate) use competing::gate_on_competing;
pub use crowding::Crowding;
pub use overlap::Overlap;

/// The who-fired matrix of the trigger suites that ran on one arm among the same skills.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Routing {
    pub arm: String,
    pub suites: Vec<String>,
    /// The columns: every skill that should have fired or did, those that should have first.
    pub skills: Vec<String>,
    pub rows: Vec<RoutingRow>,
    /// The requests that were missed most often come first.
    pub misses: Vec<MissedRequest>,
    /// The pairs that were confused most often come first.
    pub overlaps: Vec<Overlap>,
}

/// The measured trials of the requests meant for one skill. A trial counts for every skill that
/// fired in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RoutingRow {
    /// `None` for requests that the skills under test should leave alone.
    pub expected: Option<String>,
    pub trials: usize,
    pub fired: BTreeMap<String, usize>,
    /// Trials in which no skill fired.
    pub nothing: usize,
}

/// A request on which its skill did not always fire.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MissedRequest {
    pub suite: String,
    pub case: String,
    pub prompt: String,
    pub expected: String,
    pub missed: usize,
    pub trials: usize,
    /// What fired in the trials that missed.
    pub taken_by: BTreeMap<String, usize>,
}

pub(crate) fn routings(manifest: &Manifest, arms: &[ArmTrials]) -> Vec<Routing> {
    let has_neighbours = |arm: &str| {
        manifest
            .plan
            .rehearsals
            .iter()
            .any(|rehearsal| rehearsal.arm == arm && !rehearsal.neighbours.is_empty())
    };
    let mut routings = Vec::new();
    for group in side_by_side(arms) {
        let Some(routing) = Routing::new(&group) else {
            continue;
        };
        let expected_skills = routing.rows.iter().flat_map(|row| &row.expected).count();
        if expected_skills > 1 || has_neighbours(&routing.arm) {
            routings.push(routing);
        }
    }
    routings
}

/// Groups the trigger suites whose trials met the same skills in the same way.
fn side_by_side<'t, 'a>(arms: &'t [ArmTrials<'a>]) -> Vec<Vec<&'t ArmTrials<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for trials in arms
        .iter()
        .filter(|trials| trials.suite.kind == SuiteKind::Trigger)
    {
        let arm = trials.arm;
        if matches!(arm.role, ArmRole::Candidate | ArmRole::Simulated) {
            let key = (
                arm.id.name(),
                &arm.skills_hash,
                arm.agent,
                &arm.model,
                trials.suite.window,
            );
            groups.entry(key).or_default().push(trials);
        }
    }
    groups.into_values().collect()
}

/// The skills that a case's request is meant for.
fn meant_for(case: &PlannedCase) -> BTreeSet<&str> {
    let wanted = case.checks.iter().filter(|check| {
        is_trigger(check) && is_counted(check) && check.expected_label.as_deref() == Some(YES)
    });
    wanted
        .filter_map(|check| check.skill.as_deref()?.rsplit(':').next())
        .collect()
}

/// What the model chose, if the trial has a result and left the choice to it.
fn chosen(trial: &MarkedTrial) -> Option<BTreeSet<String>> {
    if !trial.is_measured() || trial.pass().is_none() || trial.is_explicit() {
        return None;
    }
    let activations = trial.usable_result()?.activations.iter();
    Some(
        activations
            .map(|activation| activation.skill.to_string())
            .collect(),
    )
}

impl Routing {
    fn new(group: &[&ArmTrials]) -> Option<Self> {
        let mut skill_rows: BTreeMap<&str, RoutingRow> = BTreeMap::new();
        let mut negatives = RoutingRow::default();
        let mut misses = Vec::new();
        for arm in group {
            for case in &arm.cases {
                let choices: Vec<_> = case.trials.iter().filter_map(chosen).collect();
                if choices.is_empty() {
                    continue;
                }
                let wanted = meant_for(case.case);
                if wanted.is_empty() {
                    negatives.add(&choices);
                }
                for skill in wanted {
                    let row = skill_rows.entry(skill).or_default();
                    row.expected = Some(skill.to_owned());
                    row.add(&choices);
                    misses.extend(MissedRequest::new(arm, case, skill, &choices));
                }
            }
        }
        misses.sort_by_key(|miss| miss.trials - miss.missed);

        let mut rows: Vec<_> = skill_rows.into_values().collect();
        if negatives.trials > 0 {
            rows.push(negatives);
        }
        if rows.is_empty() {
            return None;
        }
        let mut skills: Vec<String> = rows.iter().filter_map(|row| row.expected.clone()).collect();
        let fired: BTreeSet<_> = rows.iter().flat_map(|row| row.fired.keys()).collect();
        for skill in fired {
            if !skills.contains(skill) {
                skills.push(skill.clone());
            }
        }
        Some(Self {
            arm: group.first()?.arm.id.to_string(),
            suites: group.iter().map(|arm| arm.suite.id.clone()).collect(),
            skills,
            rows,
            misses,
            overlaps: overlap::overlaps(group),
        })
    }
}

impl RoutingRow {
    /// Adds the trials of one request, each given by the skills that fired in it.
    fn add(&mut self, choices: &[BTreeSet<String>]) {
        self.trials += choices.len();
        self.nothing += choices.iter().filter(|fired| fired.is_empty()).count();
        count_into(&mut self.fired, choices.iter().flatten());
    }
}

impl MissedRequest {
    fn new(
        arm: &ArmTrials,
        case: &CaseTrials,
        skill: &str,
        choices: &[BTreeSet<String>],
    ) -> Option<Self> {
        let missed: Vec<_> = choices
            .iter()
            .filter(|fired| !fired.contains(skill))
            .collect();
        if missed.is_empty() {
            return None;
        }
        let mut taken_by = BTreeMap::new();
        count_into(&mut taken_by, missed.iter().copied().flatten());
        Some(Self {
            suite: arm.suite.id.clone(),
            case: case.case.id.clone(),
            prompt: excerpt(&case.case.prompt),
            expected: skill.to_owned(),
            missed: missed.len(),
            trials: choices.len(),
            taken_by,
        })
    }
}

fn count_into<'s>(counts: &mut BTreeMap<String, usize>, skills: impl Iterator<Item = &'s String>) {
    for skill in skills {
        *counts.entry(skill.clone()).or_default() += 1;
    }
}
