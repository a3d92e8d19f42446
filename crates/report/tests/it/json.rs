//! The `--json` document of a run.

use serde_json::{Value, json};
use skilltrial_core::{Code, Problem, Unmeasured};
use skilltrial_report::SummaryDocument;
use skilltrial_summary::{RunConclusion, Summary};

use crate::fixture::{FixtureRun, tasks, triggers};

fn document_of(summary: &Summary) -> Value {
    serde_json::to_value(SummaryDocument::new(summary)).expect("JSON")
}

fn next_command(run: &FixtureRun) -> Value {
    document_of(&run.summary())["next"]["command"].clone()
}

#[test]
fn a_suggested_command_quotes_its_paths() {
    let mut run = tasks(&["0"]);
    run.manifest.plan.paths = vec!["my skill's/*".into(), "$HOME".into(), "навык".into()];
    assert_eq!(
        next_command(&run),
        r#"skilltrial improve "my skill's/*" '$HOME' навык"#
    );
}

#[test]
fn a_suggested_command_keeps_the_flags_that_its_subcommand_takes() {
    let with_flags = |mut run: FixtureRun| {
        let flags = json!({
            "agent": ["codex"],
            "model": ["a", "b"],
            "env": ["A=1"],
            "window": 2,
            "judge_model": "opus",
            "blind": true,
        });
        run.manifest.plan.flags = flags.as_object().unwrap().clone();
        run
    };
    assert_eq!(
        next_command(&with_flags(tasks(&["0"]))),
        "skilltrial improve pdf-forms --agent codex --env A=1 --judge-model opus"
    );
    assert_eq!(
        next_command(&with_flags(triggers(&["+ 0"]))),
        "skilltrial optimize pdf-forms --agent codex --env A=1 --window 2"
    );
    let mut interrupted = with_flags(tasks(&["."]));
    interrupted.manifest.outcome.stopped = Some(Unmeasured::interrupted());
    assert_eq!(
        next_command(&interrupted),
        "skilltrial run pdf-forms --agent codex --model a --model b --env A=1 --window 2 \
         --judge-model opus --blind --resume"
    );
}

#[test]
fn the_document_has_its_fixed_keys() {
    let run = tasks(&["1 1", "1 E"])
        .without(&["0 0", "0 ."])
        .each_result(|result| result.reused = result.key.repeat == 0);
    let document = document_of(&run.summary());
    assert_eq!(
        (&document["schema"], &document["run"], &document["verdict"]),
        (&json!(1), &json!("run-1"), &json!("not_measured"))
    );
    assert_eq!(
        document["trials"],
        json!({ "planned": 8, "measured": 6, "unmeasured": 1, "skipped": 1, "reused": 4 })
    );
    let suite = &document["suites"][1];
    let comparison = &document["comparisons"][0];
    assert_eq!(
        [&suite["id"], &suite["kind"], &suite["arm"]],
        ["evals", "task", "without_skill"]
    );
    assert_eq!(suite["metrics"]["pass_rate"]["value"], 0.0);
    let names = ["suite", "arm", "against", "verdict"].map(|key| &comparison[key]);
    assert_eq!(names, ["evals", "with_skill", "without_skill", "not_shown"]);
    assert!(
        comparison["p"].is_f64()
            && ["value", "low", "high"]
                .iter()
                .all(|key| comparison["delta"][key].is_f64())
    );

    let invalid = Summary::invalid(vec![Problem::error(Code::NoCases, "there are none")]);
    let document = document_of(&invalid);
    assert_eq!(
        (invalid.conclusion(), &document["verdict"]),
        (RunConclusion::Invalid, &json!("invalid"))
    );
    assert_eq!(document["problems"][0]["code"], "no-cases");
}
