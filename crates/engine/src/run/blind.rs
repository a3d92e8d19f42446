//! Has the judge choose between the outputs of an arm and its baseline, without knowing which is which.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::path::PathBuf;

use skilltrial_core::{Preference, PreferenceOutcome, Slot, Spend, SuiteKind, TrialKey};
use skilltrial_grade::ComparedOutput;
use skilltrial_store::{RunDir, StoredTrial, TrialDir};

use crate::event::{Listener, RunEvent};
use crate::grading::TrialRenderer;
use crate::judges::Judges;
use crate::plan::Plan;
use crate::schedule::{Charge, Completion, Queue, Scheduler, Task, Work};
use crate::workload::{RunWriter, not_stored};

/// A trial, and its baseline's trial of the same case and repeat.
#[derive(Clone, Copy)]
struct Pair {
    own: Slot,
    baseline: Slot,
}

/// Makes the comparisons that are still missing, as far as the budget allows.
pub(super) fn compare_all(
    plan: &Plan<'_>,
    dir: &RunDir,
    judges: &Judges<'_>,
    scheduler: &mut Scheduler<'_>,
    writer: &mut RunWriter<'_>,
    listener: Listener<'_>,
) {
    let pairs = missing_pairs(plan, &writer.manifest().outcome.preferences);
    if pairs.is_empty() {
        return;
    }
    listener(RunEvent::Comparing { pairs: pairs.len() });
    let mut queue = PairQueue {
        plan,
        judges,
        writer,
        pairs,
    };
    scheduler.run(&mut queue, |pair, _| Ok(compare(pair, plan, dir, judges)));
}

fn missing_pairs(plan: &Plan<'_>, preferences: &[Preference]) -> VecDeque<Pair> {
    let mut compared = HashSet::new();
    for preference in preferences {
        if !matches!(preference.outcome, PreferenceOutcome::Unmeasured(_)) {
            compared.insert(TrialKey {
                suite: preference.suite.clone(),
                case: preference.case.clone(),
                arm: preference.arm.clone(),
                repeat: preference.repeat,
            });
        }
    }
    let pairs = plan
        .record
        .slots()
        .into_iter()
        .filter_map(|slot| pair_of(slot, plan));
    pairs
        .filter(|pair| !compared.contains(&plan.record.trial_key(pair.own)))
        .collect()
}

fn pair_of(own: Slot, plan: &Plan<'_>) -> Option<Pair> {
    let suite = plan.suite(own);
    if suite.kind != SuiteKind::Task || !suite.settings.blind {
        return None;
    }
    let against = plan.arm(own).planned.against.as_ref()?;
    let arm = suite
        .arms
        .iter()
        .position(|arm| arm.planned.id == *against)?;
    Some(Pair {
        own,
        baseline: Slot { arm, ..own },
    })
}

struct PairQueue<'a, 'w> {
    plan: &'a Plan<'a>,
    judges: &'a Judges<'a>,
    writer: &'a mut RunWriter<'w>,
    pairs: VecDeque<Pair>,
}

impl Queue for PairQueue<'_, '_> {
    type Id = Pair;
    type Output = Option<Preference>;

    fn peek(&self) -> Option<Task<Pair>> {
        let pair = *self.pairs.front()?;
        Some(Task {
            id: pair,
            work: Some(Work::Comparison),
            skill: self.plan.record.suites[pair.own.suite].skill.clone(),
            runs_alone: false,
            blocked_by: None,
        })
    }

    fn start(&mut self, _: Pair) {
        self.pairs.pop_front();
    }

    fn skip(&mut self, _: Pair) {
        self.pairs.pop_front();
    }

    fn finish(&mut self, _: Pair, output: io::Result<Option<Preference>>) -> Completion {
        let mut spend = Spend::NOTHING;
        let mut stop = None;
        match output {
            Ok(None) => {}
            Ok(Some(preference)) => {
                spend = preference.spend;
                if let PreferenceOutcome::Unmeasured(fault) = &preference.outcome
                    && fault.cause.stops_the_run()
                {
                    stop = Some(fault.clone());
                }
                if let Err(error) = self.writer.add_preference(preference) {
                    stop = Some(not_stored("a comparison", &error));
                }
            }
            Err(error) => stop = Some(not_stored("a comparison", &error)),
        }
        Completion {
            charge: Charge::of_requests(spend).plus(self.judges.take_unbilled_cost()),
            stop,
        }
    }
}

/// It gives `None` unless both trials were measured.
fn compare(pair: Pair, plan: &Plan<'_>, dir: &RunDir, judges: &Judges<'_>) -> Option<Preference> {
    let key = plan.record.trial_key(pair.own);
    let baseline_key = plan.record.trial_key(pair.baseline);
    let own = MeasuredTrial::load(dir, &key)?;
    let baseline = MeasuredTrial::load(dir, &baseline_key)?;
    let suite = plan.suite(pair.own);
    let case = plan.case(pair.own);
    let renderer = |dir| TrialRenderer {
        dir,
        host: plan.host,
        cancel: judges.cancel,
    };
    let compared = judges.with(suite.judge.as_ref()?, case, &suite.under_test, |judge| {
        skilltrial_grade::compare(
            case,
            &own.output(&renderer(&own.dir)),
            &baseline.output(&renderer(&baseline.dir)),
            &suite.under_test,
            &judge,
        )
    });
    Some(Preference {
        suite: key.suite,
        case: key.case,
        repeat: key.repeat,
        arm: key.arm,
        against: baseline_key.arm,
        outcome: compared.outcome,
        model: compared.model,
        spend: compared.spend,
    })
}

struct MeasuredTrial {
    trial: StoredTrial,
    artifacts: PathBuf,
    dir: TrialDir,
}

impl MeasuredTrial {
    fn load(dir: &RunDir, key: &TrialKey) -> Option<Self> {
        let dir = dir.trial(key)?;
        let trial = dir.load().ok()??;
        if trial.result.unmeasured.is_some() {
            return None;
        }
        Some(Self {
            trial,
            artifacts: dir.artifacts(),
            dir,
        })
    }

    fn output<'a>(&'a self, renderer: &'a TrialRenderer<'_>) -> ComparedOutput<'a> {
        ComparedOutput {
            transcript: &self.trial.transcript,
            folder: &self.artifacts,
            artifacts: &self.trial.result.artifacts,
            renderer,
            skill_dirs: &self.trial.skill_dirs,
        }
    }
}
