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
    /// Most often missed first.
    pub misses: Vec<MissedRequest>,
    /// Most often confused first.
    pub overlaps: Vec<Overlap>,
}

/// The measured trials of the requests meant for one skill. A trial counts for every skill that fired in it.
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
            .any(|it| it.arm == arm && !it.neighbours.is_empty())
    };
    let all = side_by_side(arms)
        .into_iter()
        .filter_map(|group| Routing::new(&group));
    all.filter(|it| {
        has_neighbours(&it.arm) || it.rows.iter().flat_map(|row| &row.expected).count() > 1
    })
    .collect()
}

/// Groups the trigger suites whose trials met the same skills in the same way.
fn side_by_side<'t, 'a>(arms: &'t [ArmTrials<'a>]) -> Vec<Vec<&'t ArmTrials<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for trials in arms.iter().filter(|it| it.suite.kind == SuiteKind::Trigger) {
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
    let wanted = case
        .checks
        .iter()
        .filter(|it| is_trigger(it) && is_counted(it) && it.expected_label.as_deref() == Some(YES));
    wanted
        .filter_map(|check| check.skill.as_deref()?.rsplit(':').next())
        .collect()
}

/// What the model chose, if the trial has a result and left the choice to it.
fn chosen(trial: &MarkedTrial) -> Option<BTreeSet<String>> {
    let result = trial
        .usable_result()
        .filter(|_| trial.is_measured() && trial.pass().is_some() && !trial.is_explicit())?;
    Some(
        result
            .activations
            .iter()
            .map(|activation| activation.skill.to_string())
            .collect(),
    )
}

impl Routing {
    fn new(group: &[&ArmTrials]) -> Option<Self> {
        let (mut rows, mut misses) = (BTreeMap::<_, RoutingRow>::new(), Vec::new());
        for (arm, case) in group
            .iter()
            .flat_map(|arm| arm.cases.iter().map(move |case| (arm, case)))
        {
            let choices: Vec<_> = case.trials.iter().filter_map(chosen).collect();
            let wanted = meant_for(case.case);
            let labels = wanted
                .iter()
                .copied()
                .map(Some)
                .chain(wanted.is_empty().then_some(None));
            for expected in labels.filter(|_| !choices.is_empty()) {
                let row = rows.entry((expected.is_none(), expected)).or_default();
                row.expected = expected.map(String::from);
                row.trials += choices.len();
                row.nothing += choices.iter().filter(|fired| fired.is_empty()).count();
                count_into(&mut row.fired, choices.iter().flatten());
                misses.extend(
                    expected.and_then(|skill| MissedRequest::new(arm, case, skill, &choices)),
                );
            }
        }
        let rows: Vec<_> = rows.into_values().collect();
        let mut skills: Vec<String> = rows.iter().filter_map(|row| row.expected.clone()).collect();
        let fired: BTreeSet<_> = rows.iter().flat_map(|row| row.fired.keys()).collect();
        skills.extend(Vec::from_iter(
            fired.into_iter().filter(|it| !skills.contains(it)).cloned(),
        ));
        misses.sort_by_key(|miss: &MissedRequest| miss.trials - miss.missed);
        Some(Self {
            arm: group
                .first()
                .filter(|_| !rows.is_empty())?
                .arm
                .id
                .to_string(),
            suites: group.iter().map(|arm| arm.suite.id.clone()).collect(),
            skills,
            rows,
            misses,
            overlaps: overlap::overlaps(group),
        })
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
        let mut taken_by = BTreeMap::new();
        count_into(&mut taken_by, missed.iter().copied().flatten());
        (!missed.is_empty()).then(|| Self {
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
    skills.for_each(|skill| *counts.entry(skill.clone()).or_default() += 1);
}
