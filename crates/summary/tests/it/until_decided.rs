//! Runs the early decider as the scheduler does, on worlds whose every result is known beforehand.

use std::collections::HashMap;

use skilltrial_core::{ArmRole, Gate, Metric, Scope, Slot, TrialResult};
use skilltrial_stats::sample::Generator;
use skilltrial_summary::{EarlyDecider, Status, Summary, Verdict, summarize};

use crate::fixture::{FixtureRun, gate, tasks, triggers};

struct World {
    run: FixtureRun,
    results: HashMap<Slot, TrialResult>,
}

impl World {
    fn new(run: FixtureRun) -> Self {
        let slot = |result: &TrialResult| {
            let key = &result.key;
            let suite = run
                .manifest
                .plan
                .suites
                .iter()
                .position(|suite| suite.id == key.suite)
                .unwrap();
            let planned = &run.manifest.plan.suites[suite];
            let arm = planned
                .arms
                .iter()
                .position(|arm| arm.id.name() == key.arm)
                .unwrap();
            let case = planned
                .cases
                .iter()
                .position(|case| case.id == key.case)
                .unwrap();
            Slot {
                suite,
                arm,
                case,
                repeat: key.repeat,
            }
        };
        Self {
            results: run
                .results
                .iter()
                .map(|result| (slot(result), result.clone()))
                .collect(),
            run,
        }
    }

    /// Four trials run at once, and one that went wrong ends only when all in flight have: the
    /// order of ending that flatters a skill most.
    fn play(&mut self, seed: u64, is_stored: impl Fn(&TrialResult) -> bool) -> Summary {
        self.run.manifest.plan.draw_seed = Some(seed);
        let mut decider = EarlyDecider::new(&self.run.manifest.plan).unwrap();
        let mut in_flight = Vec::new();
        let mut ended = Vec::new();
        for (&slot, result) in self.results.iter().filter(|(_, result)| is_stored(result)) {
            decider.start(slot);
            decider.record(slot, result);
            ended.push(result.clone());
        }
        loop {
            while in_flight.len() < 4
                && let Some(slot) = decider.wanted()
            {
                decider.start(slot);
                in_flight.push(slot);
            }
            if in_flight.is_empty() {
                return summarize(&self.run.manifest, &ended);
            }
            let first = in_flight
                .iter()
                .position(|slot| went_right(&self.results[slot]))
                .unwrap_or(0);
            let slot = in_flight.remove(first);
            decider.record(slot, &self.results[&slot]);
            ended.push(self.results[&slot].clone());
        }
    }

    fn once(run: FixtureRun) -> Summary {
        Self::new(run).play(1, |_| false)
    }
}

fn went_right(result: &TrialResult) -> bool {
    result
        .grades
        .iter()
        .all(|grade| grade.outcome.score() == Some(1.0))
}

fn rows<'a>(groups: &[(usize, &'a str)]) -> Vec<&'a str> {
    groups
        .iter()
        .flat_map(|&(rows, notation)| vec![notation; rows])
        .collect()
}

/// 110 positives and 90 negatives.
fn activation(hits: usize, false_alarms: usize) -> FixtureRun {
    triggers(&rows(&[
        (hits, "+1"),
        (110 - hits, "+0"),
        (false_alarms, "!0"),
        (90 - false_alarms, "!1"),
    ]))
    .gates(&[
        gate("recall.yes", 0.8),
        gate("precision.yes", 0.9),
        gate("recall.no", 0.98),
    ])
}

fn started(summary: &Summary) -> usize {
    summary.trials.planned - summary.trials.skipped
}

#[test]
fn few_verdicts_differ_from_the_full_run_even_one_trial_from_a_floor() {
    const SEEDS: u64 = 100;
    let on_recall =
        |groups: &[(usize, &str)]| triggers(&rows(groups)).gates(&[gate("recall.yes", 0.8)]);
    let worlds = [
        activation(88, 1),
        activation(87, 0),
        activation(110, 2),
        on_recall(&[(48, "+1"), (12, "+0")]),
        on_recall(&[(47, "+1"), (13, "+0")]),
        // Repeats that agree within a case.
        on_recall(&[(15, "+1 1 1"), (1, "+1 1 0"), (4, "+0 0 0")]),
        // Every trial that would go wrong is unmeasured instead.
        on_recall(&[(47, "+1"), (13, "+E")]),
    ];
    for (number, run) in worlds.into_iter().enumerate() {
        let full = run.summary().verdict;
        let mut world = World::new(run);
        let differing = (0..SEEDS)
            .filter(|&seed| world.play(seed, |_| false).verdict != full)
            .count();
        assert!(differing <= 5, "{differing} of {SEEDS} in world {number}");
    }
}

#[test]
fn the_bound_on_a_count_is_seldom_wrong_at_any_time() {
    let mut generator = Generator::new(7);
    for marked in [10, 30, 50] {
        let mut population: Vec<bool> = (0..60).map(|member| member < marked).collect();
        let mut is_ever_wrong = || {
            generator.shuffle(&mut population);
            let [mut yes, mut no] =
                [skilltrial_stats::SequentialBound::new(60, 0.05, &[(0.0, 0.25), (1.0, 0.25)]); 2];
            for &is_marked in &population {
                yes.draw(is_marked);
                no.draw(!is_marked);
            }
            (yes.at_least(), no.at_least()) != (marked, 60 - marked)
        };
        let wrong = (0..1000).filter(|_| is_ever_wrong()).count();
        assert!(
            (1..=50).contains(&wrong),
            "{wrong} of 1000 with {marked} marked"
        );
    }
}

#[test]
fn clear_cases_take_a_fraction_of_the_trials() {
    for (hits, verdict, most) in [
        (0, Verdict::Fail, 12),
        (33, Verdict::Fail, 22),
        (105, Verdict::Pass, 140),
    ] {
        let mut world = World::new(activation(hits, 0));
        let runs: Vec<Summary> = (0..20).map(|seed| world.play(seed, |_| false)).collect();
        assert!(
            runs.iter()
                .all(|run| run.verdict == verdict && run.partial.unwrap().needs_no_more)
        );
        let mean = runs.iter().map(started).sum::<usize>() / runs.len();
        assert!(mean <= most, "{mean} trials with {hits} hits");
    }
}

#[test]
fn stored_successes_do_not_pass_a_failing_skill() {
    let mut world = World::new(activation(80, 0));
    assert!((0..20).all(|seed| world.play(seed, went_right).verdict == Verdict::Fail));
}

#[test]
fn a_label_that_no_gate_depends_on_is_not_drawn() {
    let summary = World::once(activation(110, 90).gates(&[gate("recall.yes", 0.8)]));
    let suite = &summary.suites[0];
    assert_eq!(
        (summary.verdict, suite.value(Metric::recall_no())),
        (Verdict::Pass, None)
    );
    assert!(suite.partial && suite.gates[0].at_risk && suite.gates[0].bounds.unwrap().low >= 0.8);
}

#[test]
fn every_suite_and_candidate_must_pass() {
    let good = rows(&[(60, "+1")]);
    let with = |other: &[&str]| {
        triggers(&good)
            .suite("more", &good)
            .arm("other", ArmRole::Candidate, other)
    };
    let passed = World::once(with(&good));
    assert_eq!(passed.verdict, Verdict::Pass);
    assert!(
        passed
            .suites
            .iter()
            .all(|suite| suite.partial && suite.status() == Status::Pass)
    );
    assert_eq!(
        World::once(with(&rows(&[(30, "+1"), (30, "+0")]))).verdict,
        Verdict::Fail
    );
}

#[test]
fn what_cannot_be_bounded_gets_all_its_trials() {
    let cases = rows(&[(40, "11")]);
    let every_case = Gate {
        scope: Scope::EveryCase,
        metric: Metric::PassRate,
        floor: 0.5,
    };
    for gate in [
        gate("score", 0.5),
        gate("median", 0.5),
        gate("pass_rate", 1.0),
        every_case,
    ] {
        let summary = World::once(tasks(&cases).gates(&[gate]));
        assert_eq!(
            (summary.verdict, started(&summary), summary.partial),
            (Verdict::Pass, 40, None)
        );
    }
    let against = |role| {
        World::once(
            tasks(&cases)
                .gates(&[gate("pass_rate", 0.5)])
                .against(role, &cases),
        )
    };
    assert_eq!(started(&against(ArmRole::OlderVersion)), 80);
    assert_eq!(against(ArmRole::WithoutSkill).suites[1].trials.measured, 0);
}

#[test]
fn the_overall_floor_is_bounded_across_suites_of_one_case() {
    let mut run = (0..100).fold(FixtureRun::empty(), |run, number| {
        run.suite(&format!("t{number}"), &["1"]).gates(&[])
    });
    run.manifest.plan.min_pass_rate = Some(0.7);
    let summary = World::once(run);
    assert_eq!(summary.verdict, Verdict::Pass);
    assert!(started(&summary) < 30, "{}", started(&summary));
}

#[test]
fn an_outage_decides_nothing() {
    let summary = World::once(triggers(&rows(&[(50, "+E")])));
    assert_eq!(
        (summary.verdict, summary.trials.unmeasured),
        (Verdict::NotMeasured, 50)
    );
}
