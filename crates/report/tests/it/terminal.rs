//! The terminal views.

use std::collections::BTreeMap;

use insta::assert_snapshot;
use skilltrial_core::{
    ArmRole, Cause, Code, Cost, Ending, ModelSource, Problem, Source, TrialResult, Unmeasured,
};
use skilltrial_report::{Style, csv, floors, markdown, problems, run_comparison, terminal};
use skilltrial_summary::{EarlyDecider, Summary, compare_runs, propose_floors};
use unicode_width::UnicodeWidthStr;

use crate::fixture::{FixtureRun, gate, tasks, triggers};
use crate::runs::{hostile, task_files, typical};

const PLAIN: Style = Style {
    colour: false,
    width: 80,
    verbose: false,
};
const VERBOSE: Style = Style {
    verbose: true,
    ..PLAIN
};

#[track_caller]
fn within_80(view: String) -> String {
    assert_eq!(
        view.lines()
            .find(|line| line.width() > 80 || line.ends_with(' ')),
        None
    );
    view
}

#[track_caller]
fn view(run: &FixtureRun, style: Style) -> String {
    within_80(terminal(&run.summary(), &style))
}

#[test]
fn a_typical_run() {
    assert_snapshot!(view(&typical(), PLAIN));
}

#[test]
fn a_typical_run_in_full() {
    assert_snapshot!(view(&typical(), VERBOSE));
}

#[test]
fn a_run_that_was_decided_early() {
    let mut run = triggers(&["+0"; 60]);
    run.manifest.plan.draw_seed = Some(7);
    let mut decider = EarlyDecider::new(&run.manifest.plan).unwrap();
    let mut drawn = Vec::new();
    while let Some(slot) = decider.wanted() {
        decider.start(slot);
        decider.record(slot, &run.results[slot.case]);
        drawn.push(TrialResult {
            ending: Ending::WindowClosed,
            ..run.results[slot.case].clone()
        });
    }
    run.results = drawn;
    run.manifest.outcome.other_spend.tokens.cache_read = 600_000;
    assert_snapshot!(view(&run, PLAIN));
    assert!(markdown(&run.summary()).contains("another verdict is at most 5%"));
    assert!(csv(&run.manifest, &run.results).ends_with(",0.05,\r\n"));
}

#[test]
fn a_time_too_short_to_print_has_no_percentage() {
    let run = tasks(&["1"])
        .without(&["0"])
        .each_result(|result| result.duration_ms = result.spend.tokens.total() / 1000);
    let view = view(&run, PLAIN);
    assert!(
        view.lines()
            .any(|line| line.contains("time") && line.ends_with("0.0s")),
        "{view}"
    );
}

#[test]
fn a_few_task_files() {
    assert_snapshot!(view(&task_files(2), PLAIN));
}

#[test]
fn hundreds_of_task_files() {
    assert_snapshot!(view(&task_files(300), PLAIN));
}

#[test]
fn dozens_of_skills() {
    let add = |run: FixtureRun, number| {
        run.suite(
            &format!("skill-{number}"),
            &["+ 1", if number == 9 { "! 0" } else { "! 1" }],
        )
    };
    assert_snapshot!(view(&(0..30).fold(FixtureRun::empty(), add), PLAIN));
}

#[test]
fn a_run_that_was_stopped() {
    let run = triggers(&["+ 1 E", "+ ? .", "+ - -", "! . ."])
        .each_result(|result| result.spend.cost = Cost::Unknown);
    let mut run = run.gates(&[
        gate("recall.yes", 0.8),
        gate("recall.no", 0.9),
        gate("macro_f1", 0.5),
    ]);
    run.manifest.outcome.stopped = Some(Unmeasured::new(
        Cause::QuotaSpent,
        "the credit balance is too low",
    ));
    assert_snapshot!(view(&run, PLAIN));
}

#[test]
fn a_scripted_run_whose_skill_never_fires() {
    let run = tasks(&["10 10", "10 T"])
        .without(&["10 10", "10 10"])
        .each_result(|result| result.activations.clear());
    let mut run = run.arm("forced", ArmRole::Forced, &["11 11", "11 11"]);
    run.manifest.plan.model_source = ModelSource::Scripted;
    assert_snapshot!(view(&run, PLAIN));
}

#[test]
fn a_regression() {
    let run = tasks(&["10 10"; 4])
        .gates(&[gate("score", 0.5)])
        .against(ArmRole::OlderVersion, &["11 11"; 4]);
    assert_snapshot!(view(&run, PLAIN));
}

#[test]
fn bad_input() {
    let found = vec![
        Problem::error(Code::DuplicateId, "the id `direct-0` is used twice")
            .at(&Source::file("evals/rows.jsonl").at_line(3))
            .remedy("rename one"),
        Problem::warning(Code::NoNegatives, "no request should leave the skill quiet"),
    ];
    let view = terminal(&Summary::invalid(found.clone()), &PLAIN);
    assert!(view.starts_with(&problems(&found, &PLAIN)));
    assert_snapshot!(view);
}

#[test]
fn two_runs() {
    let older = triggers(&["+ 0 0 1", "! 1 1 1"]).suite("evals", &["11 11"; 5]);
    let mut newer = triggers(&["+ 1 1 1", "! 1 1 1"])
        .suite("evals", &["10 10"; 6])
        .edit(|suite| {
            (suite.tests_hash, suite.arms[0].agent_version) = ("edited".into(), "2.2.0".into())
        });
    newer.manifest.plan.id = "run-2".into();
    assert_snapshot!(within_80(run_comparison(
        &compare_runs(older.stored(), newer.stored()),
        &PLAIN
    )));
}

#[test]
fn new_floors_against_old() {
    let proposal = propose_floors(&[typical().summary(), typical().summary()]);
    let earlier = vec![
        gate("recall.yes", 0.8),
        gate("accuracy", 0.5),
        gate("macro_f1", 0.5),
    ];
    assert_snapshot!(within_80(floors(
        &proposal,
        &BTreeMap::from([("triggers".into(), earlier)]),
        &PLAIN
    )));
}

#[test]
fn a_value_just_under_its_floor_does_not_look_equal_to_it() {
    let run = tasks(&[vec!["1"; 199], vec!["0"; 50]].concat());
    assert!(view(&run, PLAIN).contains("79.9%"));
}

#[test]
fn colour_adds_nothing_but_colour() {
    let coloured = terminal(
        &typical().summary(),
        &Style {
            colour: true,
            ..VERBOSE
        },
    );
    let mut parts = coloured.split('\x1b');
    let first = parts.next().unwrap().to_owned();
    let stripped = parts.fold(first, |text, part| text + part.split_once('m').unwrap().1);
    assert_ne!(coloured, stripped);
    assert_eq!(stripped, view(&typical(), VERBOSE));
}

#[test]
fn text_cannot_command_the_terminal_at_any_width() {
    let summary = hostile().summary();
    for (width, verbose) in [
        (0, false),
        (45, true),
        (80, false),
        (80, true),
        (usize::MAX, false),
    ] {
        let view = terminal(
            &summary,
            &Style {
                colour: false,
                width,
                verbose,
            },
        );
        assert!(
            !view.contains(|c: char| c != '\n' && (c.is_control() || c == '\u{202e}')),
            "{view}"
        );
        assert!(view.contains("Привет") && view.contains(r"\u{1b}"));
    }
}
