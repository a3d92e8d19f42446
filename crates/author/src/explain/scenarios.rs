//! A task case with its trials on every arm, and its table of checks against trials.

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{ArmRole, PlannedCase, SuiteKind};
use skilltrial_report::Page;
use skilltrial_summary::trials::{ArmTrials, CaseTrials, Mark, Trial, by_suite};

const MOST_ATTEMPTS_READ: usize = 3;
/// Of one arm. Past this its marks are counted instead of listed.
const MOST_MARKS: usize = 6;

pub struct Scenario<'t, 'a> {
    pub suite: &'a str,
    pub case: &'a PlannedCase,
    /// Those under test come first.
    arms: Vec<(&'t ArmTrials<'a>, &'t CaseTrials<'a>)>,
}

impl<'t, 'a> Scenario<'t, 'a> {
    pub fn all(arms: &'t [ArmTrials<'a>]) -> Vec<Self> {
        let of_suite = |arms: &'t [ArmTrials<'a>]| {
            let suite = arms
                .first()
                .map(|arm| arm.suite)
                .filter(|suite| suite.kind == SuiteKind::Task);
            suite.into_iter().flat_map(move |suite| {
                suite.cases.iter().enumerate().map(move |(position, case)| {
                    let mut arms = Vec::from_iter(
                        arms.iter()
                            .filter_map(|arm| Some((arm, arm.cases.get(position)?))),
                    );
                    arms.sort_by_key(|(arm, _)| arm.arm.role != ArmRole::Candidate);
                    Self {
                        suite: &suite.id,
                        case,
                        arms,
                    }
                })
            })
        };
        by_suite(arms).flat_map(of_suite).collect()
    }

    /// Of the first arm under test.
    pub fn trials(&self) -> &'t [Trial<'a>] {
        self.arms.first().map_or(&[], |(_, case)| &case.trials)
    }

    /// The trials that the model reads: a few of those that ran, as different as may be.
    pub fn attempts(&self) -> impl Iterator<Item = &'t Trial<'a>> + use<'t, 'a> {
        let held =
            |trial: &Trial<'_>| Vec::from_iter(trial.marks.iter().map(|(_, mark)| mark.held()));
        let ran = Vec::from_iter(self.trials().iter().filter(|trial| trial.ran().is_some()));
        let mut chosen = ran.clone();
        chosen.sort_by_cached_key(|trial| {
            ran.iter()
                .any(|it| it.repeat < trial.repeat && held(it) == held(trial))
        });
        chosen.truncate(MOST_ATTEMPTS_READ);
        chosen.sort_by_key(|trial| trial.repeat);
        chosen.into_iter()
    }

    pub fn has_failures(&self) -> bool {
        self.trials()
            .iter()
            .flat_map(Trial::counted)
            .any(|(_, mark)| mark.held() == Some(false))
    }

    /// The positions of the checks that held in one trial and failed in another.
    pub fn unstable_checks(&self) -> Vec<usize> {
        // A forfeit fails every check, and so says nothing about any one.
        let graded = || {
            self.trials()
                .iter()
                .filter(|trial| trial.ran().is_some_and(|it| it.forfeited.is_none()))
        };
        let went =
            |position, held| graded().any(|trial| mark(trial, position).held() == Some(held));
        (0..self.case.checks.len())
            .filter(|&position| went(position, true) && went(position, false))
            .collect()
    }

    pub fn draw_checks(&self, page: &mut Page) {
        let names = self.arms.iter().map(|(arm, _)| arm.arm.id.to_string());
        let mut rows = vec![
            ["Check".to_owned()]
                .into_iter()
                .chain(names)
                .chain(["Evidence".to_owned()])
                .collect(),
        ];
        for (position, check) in self.case.checks.iter().enumerate() {
            let category = check
                .category
                .map(|it| format!("{it:?}: "))
                .unwrap_or_default();
            let cells = self
                .arms
                .iter()
                .map(|(_, case)| marks(&case.trials, position));
            let row = [format!("{category}{}", check.description)]
                .into_iter()
                .chain(cells)
                .chain([self.evidence(position)]);
            rows.push(row.collect());
        }
        page.table(&rows);
    }

    /// From the first trial in which the check failed, and the first in which it held.
    fn evidence(&self, position: usize) -> String {
        let first = |wanted: bool| {
            self.trials()
                .iter()
                .find_map(|trial| match mark(trial, position) {
                    Mark::Scored { held, evidence, .. } if held == wanted => Some(format!(
                        "trial {}: {}",
                        trial.repeat + 1,
                        shorten(&one_line(evidence), 240)
                    )),
                    _ => None,
                })
        };
        let unmeasured = || {
            self.trials()
                .iter()
                .find_map(Trial::fault)
                .map(|fault| shorten(&fault.to_string(), 240))
        };
        let found = [false, true]
            .into_iter()
            .filter_map(first)
            .reduce(|failed, held| format!("{failed} · {held}"));
        found.or_else(unmeasured).unwrap_or_default()
    }
}

fn mark<'a>(trial: &Trial<'a>, position: usize) -> Mark<'a> {
    trial
        .marks
        .get(position)
        .map_or(Mark::Missing, |(_, mark)| *mark)
}

fn marks(trials: &[Trial<'_>], position: usize) -> String {
    let symbols = Vec::from_iter(trials.iter().map(|trial| match mark(trial, position) {
        Mark::Scored { held: true, .. } => "✓",
        Mark::Scored { .. } => "✗",
        Mark::Missing => "?",
        Mark::NotApplicable => "–",
    }));
    if symbols.len() <= MOST_MARKS {
        return symbols.join(" ");
    }
    let counts = ["✓", "✗", "?", "–"]
        .map(|symbol| (symbols.iter().filter(|it| **it == symbol).count(), symbol));
    Vec::from_iter(
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, symbol)| format!("{count} {symbol}")),
    )
    .join(", ")
}
