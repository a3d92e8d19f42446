//! A skill's labelled requests: splitting them, running them, and reading what fired.

use std::sync::Arc;

use skilltrial_core::{Case, Check, Rule, Skill, Suite};
use skilltrial_engine::Finished;
use skilltrial_stats::sample::Generator;
use skilltrial_summary::trials::line_up;

use crate::design::label;
use crate::desk::AuthorSession;
use crate::wording::{are_near, own_keywords};

/// With fewer left for the search, nothing is held out.
const FEWEST_SEARCHED: usize = 16;

#[derive(Clone)]
pub struct Row {
    /// The id of its suite.
    pub suite: String,
    pub case: Case,
    pub fires: bool,
}

/// What happened in one measured trial.
#[derive(Clone)]
pub struct Seen {
    pub fired: bool,
    /// Another skill that fired.
    pub rival: Option<String>,
}

/// The suites that the rows come from, without their cases.
pub struct Rows {
    suites: Vec<Suite>,
    skill: Arc<Skill>,
}

impl Rows {
    pub fn of(mut suites: Vec<Suite>, skill: &Arc<Skill>) -> (Self, Vec<Row>) {
        let mut rows = Vec::new();
        for suite in &mut suites {
            suite.variants.clear();
            let row = |case: Case| {
                Some(Row {
                    suite: suite.id.clone(),
                    fires: label(&case, skill)?,
                    case,
                })
            };
            rows.extend(std::mem::take(&mut suite.cases).into_iter().filter_map(row));
        }
        (
            Self {
                suites,
                skill: Arc::clone(skill),
            },
            rows,
        )
    }

    /// A request that is in no file, to be run with the settings of the first suite.
    pub fn new_row(&self, id: String, prompt: &str, fires: bool) -> Option<Row> {
        let (suite, skill) = (self.suites.first()?, self.skill.name.clone());
        let description = format!("{skill} {}", if fires { "fires" } else { "stays quiet" });
        let check = Check::new(
            description,
            Rule::SkillTriggered {
                skill,
                expected: fires,
            },
            suite.source.clone(),
        );
        let case = Case {
            id,
            prompt: prompt.to_owned(),
            expected_output: None,
            workspace: Arc::default(),
            checks: vec![check],
            user: None,
            stratum: String::new(),
            source: suite.source.clone(),
        };
        Some(Row {
            suite: suite.id.clone(),
            case,
            fires,
        })
    }

    pub fn suites<'r>(&self, rows: impl IntoIterator<Item = &'r Row> + Clone) -> Vec<Suite> {
        let with_cases = |suite: &Suite| {
            let own = rows.clone().into_iter().filter(|row| row.suite == suite.id);
            Suite {
                cases: own.map(|row| row.case.clone()).collect(),
                ..suite.clone()
            }
        };
        self.suites.iter().map(with_cases).collect()
    }

    /// The other skills that the trials offer.
    pub fn neighbours(&self, desk: &AuthorSession<'_>) -> Vec<Arc<Skill>> {
        let own = self
            .suites
            .iter()
            .flat_map(|suite| &suite.installs)
            .cloned();
        desk.nearest(&Vec::from_iter(own.chain(desk.library())))
    }

    /// The measured trials of a row, on the version of this name or else on the only one.
    pub fn seen(&self, run: &Finished, version: Option<&str>, row: &Row) -> Vec<Seen> {
        let arms = line_up(&run.manifest, &run.results);
        let arms = arms.iter().filter(|it| {
            it.suite.id == row.suite && version.is_none_or(|name| it.arm.id.variant() == name)
        });
        let trials = arms
            .flat_map(|arm| &arm.cases)
            .filter(|it| it.case.id == row.case.id)
            .flat_map(|it| &it.trials);
        // A trial that ran out of time says nothing about the description.
        let results = trials
            .filter(|trial| trial.is_measured())
            .filter_map(|trial| trial.ran())
            .filter(|it| it.forfeited.is_none());
        let see = |result: &skilltrial_core::TrialResult| {
            let mut skills = result
                .activations
                .iter()
                .map(|activation| &activation.skill);
            Seen {
                fired: skills.clone().any(|name| *name == self.skill.name),
                rival: skills.find(|name| **name != self.skill.name).cloned(),
            }
        };
        results.map(see).collect()
    }
}

/// The rows for the search, and `wanted` others that are near-duplicates neither of those nor of each other. A
/// suite that cannot spare so many holds out none.
pub fn split(mut rows: Vec<Row>, wanted: usize, seed: u64) -> (Vec<Row>, Vec<Row>) {
    Generator::new(seed).shuffle(&mut rows);
    let rows = alternate(rows, |row| row.fires);
    let words = own_keywords(rows.iter().map(|row| row.case.prompt.as_str()));
    let mut left = Vec::from_iter(rows.iter().zip(&words));
    let mut held_out: Vec<Row> = Vec::new();
    while held_out.len() < wanted {
        let of_label = |fires: bool| rows.iter().filter(|row| row.fires == fires).count();
        let held = |fires: bool| held_out.iter().filter(|row| row.fires == fires).count();
        // A third of each label always stays for the search.
        let may_go = |fires: bool| {
            3 * (left
                .iter()
                .filter(|(row, _)| row.fires == fires)
                .count()
                .saturating_sub(1))
                >= of_label(fires)
        };
        let scarcer = held(true) <= held(false);
        let fires = [scarcer, !scarcer].into_iter().find(|fires| may_go(*fires));
        let Some(&(row, own)) = left.iter().rfind(|(row, _)| Some(row.fires) == fires) else {
            break;
        };
        left.retain(|(_, other)| !are_near(own, other));
        held_out.push(row.clone());
    }
    let has_both = |rows: &[Row]| {
        [true, false]
            .iter()
            .all(|fires| rows.iter().any(|row| row.fires == *fires))
    };
    let searched = alternate(
        left.into_iter().map(|(row, _)| row.clone()).collect(),
        |row| row.fires,
    );
    if held_out.len() == wanted
        && searched.len() >= FEWEST_SEARCHED
        && has_both(&searched)
        && has_both(&held_out)
    {
        (searched, held_out)
    } else {
        (rows, Vec::new())
    }
}

/// One of each kind in turn, for as long as both last.
pub fn alternate<T>(items: Vec<T>, is_first: impl Fn(&T) -> bool) -> Vec<T> {
    let mut counts = (0, 0);
    let mut ranked = Vec::from_iter(items.into_iter().map(|item| {
        let count = if is_first(&item) {
            &mut counts.0
        } else {
            &mut counts.1
        };
        *count += 1;
        ((*count, !is_first(&item)), item)
    }));
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}
