//! The CSV, Markdown and skill-creator exports.

use serde_json::{Value, json};
use skilltrial_core::{ArmRole, Cost};
use skilltrial_report::{SkillCreatorExport, csv, markdown, skill_creator_files};

use crate::fixture::{FixtureRun, tasks, triggers};
use crate::runs::{hostile, typical};

#[test]
fn markdown_of_a_typical_run() {
    insta::assert_snapshot!(markdown(&typical().summary()));
}

#[test]
fn text_cannot_become_markdown() {
    let page = markdown(&hostile().summary());
    let unescaped = ["\\\\", "\\<", "\\[", "\\|"]
        .iter()
        .fold(page.clone(), |page, escape| page.replace(escape, ""));
    assert!(
        !unescaped.contains(['<', '[', '\x1b'])
            && !page.contains("\n# 日本語")
            && !page.contains("@x"),
        "{page}"
    );
    assert!(page.contains("Привет"));
    let row = unescaped
        .lines()
        .find(|line| line.starts_with("| case-0"))
        .unwrap();
    assert_eq!(row.matches('|').count(), 6);
}

#[test]
fn csv_has_a_row_for_each_check_and_leaves_unknowns_empty() {
    let run = tasks(&["10 1? E ."]).each_result(|result| result.spend.cost = Cost::Unknown);
    insta::assert_snapshot!(csv(&run.manifest, &run.results).replace("\r\n", "\n"));
}

#[test]
fn no_csv_cell_can_become_a_formula() {
    let run = hostile();
    let table = csv(&run.manifest, &run.results);
    for cell in table.split([',', ';', '\t', '\n']) {
        assert!(
            !cell
                .trim_start_matches(['"', ' '])
                .starts_with(['=', '+', '-', '@']),
            "{cell}"
        );
    }
    assert!(table.contains("\"\"Привет\"\"") && !table.contains('\x1b'));
}

fn export(run: &FixtureRun) -> SkillCreatorExport {
    skill_creator_files(&run.manifest, &run.results)
}

fn read(export: &SkillCreatorExport, path: &str) -> Value {
    let file = export.files.iter().find(|(name, _)| name == path);
    file.map_or(Value::Null, |(_, text)| text.parse().expect("JSON"))
}

#[test]
fn the_workspace_has_the_layout_that_both_scripts_read() {
    let export = export(&tasks(&["10 E"]).without(&["00 00"]).judged(&["w"]));
    let paths: Vec<&str> = export.files.iter().map(|(path, _)| path.as_str()).collect();
    insta::assert_snapshot!(paths.join("\n"));
    assert_eq!(export.outputs.len(), 3);
    assert_eq!(export.outputs[2].1, "eval-1/without_skill/run-2/outputs");
    assert_eq!(
        (export.outputs[2].0.arm.as_str(), export.outputs[2].0.repeat),
        ("without_skill", 1)
    );

    let grading = read(&export, "eval-1/with_skill/run-1/grading.json");
    assert_eq!(
        grading["summary"],
        json!({ "passed": 1, "failed": 1, "total": 2, "pass_rate": 0.5 })
    );
    assert_eq!(
        grading["expectations"][0],
        json!({ "text": "The file is a PDF", "passed": true, "evidence": "As asked." })
    );
    assert_eq!(grading.get("timing"), None);
    let timing =
        json!({ "total_tokens": 38000, "duration_ms": 19000, "total_duration_seconds": 19.0 });
    assert_eq!(read(&export, "eval-1/with_skill/run-1/timing.json"), timing);
    let delta = json!({ "pass_rate": "+0.50", "time_seconds": "+8.0", "tokens": "+17000" });
    assert_eq!(
        read(&export, "benchmark.json")["run_summary"]["delta"],
        delta
    );
    let comparison = read(&export, "eval-1/comparison.json");
    assert_eq!(
        (
            &comparison["winner"],
            &comparison["rubric"]["B"]["overall_score"]
        ),
        (&json!("A"), &json!(6.0))
    );
}

#[test]
fn the_arm_under_test_sorts_before_its_baseline() {
    for (role, first, second) in [
        (ArmRole::OlderVersion, "new_skill", "old_skill"),
        (ArmRole::Baseline, "a_with_skill", "b_older"),
    ] {
        let run = tasks(&["0"])
            .against(role, &["1"])
            .arm("../forced", ArmRole::Forced, &["1"]);
        let summary = &read(&export(&run), "benchmark.json")["run_summary"];
        assert_eq!(
            summary.as_object().unwrap().keys().collect::<Vec<_>>(),
            [first, second, "x2____forced", "delta"]
        );
        assert_eq!(summary["delta"]["pass_rate"], "-1.00");
    }
}

#[test]
fn integer_case_ids_are_kept() {
    let run = tasks(&["1"])
        .edit(|suite| suite.cases[0].id = "7".into())
        .each_result(|result| result.key.case = "7".into());
    assert_eq!(
        read(&export(&run), "eval-7/with_skill/eval_metadata.json")["eval_id"],
        7
    );
}

#[test]
fn text_cannot_end_the_viewers_script() {
    let export = export(&hostile());
    assert!(!export.files.is_empty());
    assert_eq!(
        export
            .files
            .iter()
            .find(|(path, text)| path.ends_with(".json") && text.contains("</script")),
        None
    );
}

#[test]
fn no_measured_task_is_an_error_and_not_a_page_of_zeros() {
    for run in [triggers(&["+ 1"]), tasks(&["E"])] {
        let export = export(&run);
        assert!(export.files.is_empty() && export.problems[0].is_error());
    }
}
