//! Figures for each check of a suite, and for each category of check.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use skilltrial_core::{Category, CheckKind, Format, Grade, Grader, PlannedCheck};
use skilltrial_stats::Series;

use crate::accumulator::MetricAccumulator;
use crate::trials::{ArmTrials, MarkedTrial, holds, is_counted};
use crate::{ConfusionCell, IntervalEstimate, Metrics};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckSummary {
    pub description: String,
    pub kind: CheckKind,
    pub category: Option<Category>,
    /// False for a check that is shown but is in no rate and no gate.
    pub counted: bool,
    pub held: usize,
    pub measured: usize,
    /// In how many cases it held in one repeat and failed in another.
    pub flips: usize,
    pub metrics: Metrics,
    pub confusion: Vec<ConfusionCell>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct JudgeAgreement {
    pub models: BTreeSet<String>,
    /// Verdicts that were put to more than one vote.
    pub voted: usize,
    pub unanimous: usize,
    /// The share of their votes that went with the verdict.
    pub agreement: Option<f64>,
    /// Its verdicts on which a person gave one too, and those of them in which the two agree.
    pub reviewed: usize,
    pub upheld: usize,
}

/// What makes the checks of different cases the same check.
#[derive(PartialEq, Eq, Hash)]
enum CheckIdentity<'a> {
    /// The rows of a dataset share their checks, though each row may word them differently.
    Position(usize),
    Wording(CheckKind, &'a str),
}

/// Every arm of a suite gives the same checks in the same order.
pub(crate) fn summarize<'a>(arm: &ArmTrials<'a>) -> Vec<CheckSummary> {
    let mut slots = HashMap::new();
    let mut groups: Vec<(&PlannedCheck, MetricAccumulator, BTreeSet<usize>)> = Vec::new();
    for (number, case) in arm.cases.iter().enumerate() {
        for (position, check) in case.case.checks.iter().enumerate() {
            let identity = match arm.suite.format {
                Format::TaskYaml | Format::Triggers => CheckIdentity::Position(position),
                Format::Evals | Format::PluginEval => {
                    CheckIdentity::Wording(check.kind, &check.description)
                }
            };
            let slot = *slots
                .entry((identity, is_counted(check)))
                .or_insert_with(|| {
                    groups.push((check, MetricAccumulator::of_check(check), BTreeSet::new()));
                    groups.len() - 1
                });
            let Some((_, tally, flipping)) = groups.get_mut(slot) else {
                continue;
            };
            let mark = |trial: &MarkedTrial<'a>| trial.marks.get(position).map(|&(_, mark)| mark);
            case.trials
                .iter()
                .filter_map(mark)
                .for_each(|mark| tally.add_mark(number, check, mark));
            // A forfeit fails every check, and so says nothing about this one.
            let graded = || {
                case.trials.iter().filter(|trial| {
                    trial
                        .usable_result()
                        .is_some_and(|it| it.forfeited.is_none())
                })
            };
            if [true, false]
                .into_iter()
                .all(|held| graded().filter_map(mark).any(|it| it.held() == Some(held)))
            {
                flipping.insert(number);
            }
        }
    }
    let summarize =
        |(check, tally, flipping): (&PlannedCheck, MetricAccumulator, BTreeSet<usize>)| {
            CheckSummary {
                description: check.description.clone(),
                kind: check.kind,
                category: check.category,
                counted: is_counted(check),
                held: tally.pass_count().passed,
                measured: tally.pass_count().measured,
                flips: flipping.len(),
                metrics: tally.check_metrics(),
                confusion: tally.confusion(),
            }
        };
    groups.into_iter().map(summarize).collect()
}

/// The score over each category's checks, for the categories that have any.
pub(crate) fn categories(arm: &ArmTrials) -> BTreeMap<Category, IntervalEstimate> {
    let score = |category| {
        Some((
            category,
            score_over(arm, |check| check.category == Some(category))?,
        ))
    };
    [Category::Process, Category::Outcome, Category::Compliance]
        .into_iter()
        .filter_map(score)
        .collect()
}

/// The score over some of the checks, if any of them counts.
pub(crate) fn score_over(
    arm: &ArmTrials,
    chosen: impl Fn(&PlannedCheck) -> bool,
) -> Option<IntervalEstimate> {
    let mut series = Series::default();
    for (number, case) in arm.cases.iter().enumerate() {
        case.trials
            .iter()
            .filter_map(|trial| trial.score_of(&chosen))
            .for_each(|score| series.add(number, score));
    }
    (!series.is_empty()).then(|| series.rate().into())
}

/// `None` if no judge graded anything. Grades that a regrade replaced are left out.
pub(crate) fn judge_agreement(arm: &ArmTrials) -> Option<JudgeAgreement> {
    let mut judge = JudgeAgreement::default();
    let (mut all_votes, mut all_agreeing) = (0.0, 0.0);
    for (trial, result) in arm
        .trials()
        .filter_map(|trial| Some((trial, trial.usable_result()?)))
    {
        let grades = |by_person| {
            result
                .grades
                .iter()
                .filter(move |it| (it.by == Grader::Person) == by_person)
        };
        let latest: HashMap<usize, _> = grades(false).map(|grade| (grade.check, grade)).collect();
        for grade in latest
            .values()
            .filter(|grade| grade.outcome.score().is_some())
        {
            let Grader::Judge {
                model,
                votes,
                agreeing,
            } = &grade.by
            else {
                continue;
            };
            if !judge.models.contains(model) {
                judge.models.insert(model.clone());
            }
            if let Some(review) = grades(true).rfind(|review| review.check == grade.check) {
                let held =
                    |it: &Grade| Some(holds(trial.marks.get(it.check)?.0, it.outcome.score()?));
                judge.reviewed += 1;
                judge.upheld += usize::from(held(review) == held(grade));
            }
            if *votes > 1 {
                judge.voted += 1;
                judge.unanimous += usize::from(agreeing >= votes);
                all_votes += f64::from(*votes);
                all_agreeing += f64::from(*agreeing.min(votes));
            }
        }
    }
    judge.agreement = (judge.voted > 0).then(|| all_agreeing / all_votes);
    (!judge.models.is_empty()).then_some(judge)
}
