//! Has the judge choose between the outputs of an arm and its baseline, without knowing which is which.

use std::sync::Mutex;
use std::thread;

use skilltrial_core::{Preference, PreferenceOutcome, Spend, SuiteKind, Unmeasured};
use skilltrial_grade::Output;
use skilltrial_store::{StoredTrial, TrialDir};

use crate::event::{Event, Listener};
use crate::plan::Slot;
use crate::schedule::{Schedule, lock};
use crate::trial::Runner;

/// Adds the preferences that are still missing, as far as the budget allows.
pub(crate) fn compare_all(
    runner: &Runner<'_>,
    schedule: &mut Schedule,
    preferences: &mut Vec<Preference>,
    listener: Listener<'_>,
) {
    let plan = runner.plan;
    preferences
        .retain(|preference| !matches!(preference.outcome, PreferenceOutcome::Unmeasured(_)));
    let pairs =
        plan.slots().filter_map(|slot| {
            let (suite, key) = (&plan.suites[slot.suite], plan.key(slot));
            let against =
                plan.arm(slot).planned.against.as_ref().filter(|_| {
                    suite.kind == SuiteKind::Task && suite.options.blind == Some(true)
                })?;
            let is_done = |it: &Preference| {
                (&it.suite, &it.case, &it.arm, it.repeat)
                    == (&key.suite, &key.case, &key.arm, key.repeat)
            };
            let arm = suite
                .arms
                .iter()
                .position(|arm| &arm.planned.id == against)?;
            (!preferences.iter().any(is_done)).then_some((slot, Slot { arm, ..slot }))
        });
    let pairs: Vec<_> = pairs.collect();
    if pairs.is_empty() {
        return;
    }
    listener(Event::Comparing { pairs: pairs.len() });
    let shared = Mutex::new((
        pairs.into_iter().peekable(),
        &mut *schedule,
        &mut *preferences,
    ));
    let next = || {
        let (pairs, schedule, _) = &mut *lock(&shared);
        let &(slot, _) = pairs
            .peek()
            .filter(|_| schedule.stopped.is_none() && !runner.cancel.is_cancelled())?;
        // A thread that finds no room leaves the rest to those still at work.
        let started = schedule
            .budget
            .start_comparison(slot, runner.judges.control_spend())?;
        started.map_err(|fault| schedule.stop(fault)).ok()?;
        pairs.next()
    };
    thread::scope(|scope| {
        for _ in 0..plan.jobs() {
            scope.spawn(|| {
                while let Some((slot, against)) = next() {
                    let preference = compare(runner, slot, against);
                    let (_, schedule, preferences) = &mut *lock(&shared);
                    let spend = preference.as_ref().map_or(Spend::NOTHING, |it| it.spend);
                    schedule.budget.finish_comparison(slot, spend);
                    if let Some(PreferenceOutcome::Unmeasured(fault)) =
                        preference.as_ref().map(|it| &it.outcome)
                        && fault.cause.stops_the_run()
                    {
                        schedule.stop(fault.clone());
                    }
                    preferences.extend(preference);
                }
            });
        }
    });
    if runner.cancel.is_cancelled() {
        schedule.stopped = Some(Unmeasured::interrupted());
    }
    preferences.sort_by(|a, b| {
        (&a.suite, &a.arm, &a.case, a.repeat).cmp(&(&b.suite, &b.arm, &b.case, b.repeat))
    });
}

/// `None` unless both trials were measured.
fn compare(runner: &Runner<'_>, slot: Slot, against: Slot) -> Option<Preference> {
    let plan = runner.plan;
    let load = |slot: Slot| -> Option<(TrialDir, StoredTrial)> {
        let dir = runner.dir.trial(&plan.key(slot))?;
        let trial = dir
            .load()
            .ok()?
            .filter(|trial| trial.result.unmeasured.is_none())?;
        Some((dir, trial))
    };
    let trials = [load(slot)?, load(against)?].map(|(dir, trial)| (dir.artifacts(), trial));
    let [own, other] = trials.each_ref().map(|(folder, trial)| Output {
        transcript: &trial.transcript,
        folder,
        artifacts: &trial.result.artifacts,
        skill_dirs: &trial.skill_dirs,
    });
    let (suite, key) = (&plan.suites[slot.suite], plan.key(slot));
    let case = &plan.arm(slot).cases[slot.case];
    let compared = runner
        .judges
        .with(suite.seat.as_ref()?, case, &suite.subjects, |judge| {
            skilltrial_grade::compare(case, &own, &other, &suite.subjects, &judge)
        });
    Some(Preference {
        suite: key.suite,
        case: key.case,
        repeat: key.repeat,
        arm: key.arm,
        against: plan.key(against).arm,
        outcome: compared.outcome,
        model: compared.model,
        spend: compared.spend,
    })
}
