use std::sync::Arc;

use serde_json::json;
use skilltrial_core::rule::{Material, Rubric, RubricMethod, Target};
use skilltrial_core::{Cause, Check, Grader, Rule, Workspace};
use skilltrial_grade::script::{self, rubric_reply};

use crate::support::*;

fn rubric(method: RubricMethod, material: Vec<Material>) -> Check {
    let rubric = Rubric {
        prompt: "Is it clear?".into(),
        material,
        model: Some("big".into()),
        max_file_chars: 20,
        method,
    };
    Check {
        pass_threshold: 0.7,
        ..check(Rule::Rubric(Box::new(rubric)))
    }
}

fn file(path: &str) -> Material {
    Material::Output(Target::File(path.into()))
}

fn scoring(scores: &[f64]) -> Scripted {
    Scripted::replying(
        scores
            .iter()
            .map(|score| rubric_reply(*score, &format!("Worth {score}."))),
    )
}

#[test]
fn the_judge_sees_only_what_the_author_chose() {
    let scene = Scene::new()
        .loaded("pdf-forms")
        .said("Thinking.")
        .ran("make")
        .wrote("a.txt", "content")
        .replied("Finished.");
    let parts = [
        "tax form",
        "Thinking.",
        "make",
        "content",
        "Finished.",
        "calls Skill",
    ];
    for (material, shown) in [
        (vec![file("a.txt")], vec!["content"]),
        (
            vec![Material::Output(Target::Reply), Material::ToolCalls],
            vec!["Finished.", "make"],
        ),
        (
            vec![Material::Dialog],
            vec!["tax form", "Thinking.", "Finished."],
        ),
        (
            vec![Material::Output(Target::Trace)],
            vec!["Thinking.", "make", "Finished."],
        ),
        (vec![Material::Output(Target::CreatedFiles)], vec!["a.txt"]),
        (vec![], vec!["tax form", "Finished."]),
    ] {
        let question = scene.request_for(rubric(RubricMethod::Score, material));
        let (prompt, material) = script::rubric(&question.prompt).unwrap();
        assert_eq!(
            (prompt.as_str(), question.model.as_deref()),
            ("Is it clear?", Some("big"))
        );
        assert_shows(
            &material,
            &shown,
            &Vec::from_iter(parts.into_iter().filter(|part| !shown.contains(part))),
        );
    }
}

#[test]
fn a_score_stands_if_it_is_in_range() {
    let graded = |model| Scene::new().judged(rubric(RubricMethod::Score, vec![]), &model);
    assert_scored(graded(scoring(&[0.8])), 0.8, "Worth 0.8");
    assert_scored(graded(scoring(&[3.0, 0.3])), 0.3, "Worth 0.3");
    assert_unmeasured(graded(scoring(&[3.0])), Cause::JudgeUnusable, "from 0 to 1");
    assert_unmeasured(
        graded(Scripted::replying([json!({"score": "high"})])),
        Cause::JudgeUnusable,
        "schema",
    );
    assert_unmeasured(
        graded(Scripted::failing(Cause::RequestRejected)),
        Cause::RequestRejected,
        "judge",
    );
}

#[test]
fn repeated_scores_give_the_middle_of_the_majority() {
    let mut scene = Scene::new();
    scene.votes = 5;
    let model = scoring(&[1.0, 0.7, 0.8, 0.1, 0.6]);
    let grade = scene
        .grade_all(vec![rubric(RubricMethod::Score, vec![])], Some(&model))
        .grades
        .remove(0);
    assert_eq!(
        grade.by,
        Grader::Judge {
            blind: Some(true),
            model: "judge-1".into(),
            votes: 5,
            agreeing: 3
        }
    );
    assert_scored(grade.outcome, 0.8, "Worth 0.8");
}

#[test]
fn a_majority_costs_no_more_votes_than_it_needs() {
    for (scores, result, requests) in [
        (&[1.0, 1.0, 0.0][..], 1.0, 2),
        (&[1.0, 0.0, 0.0], 0.0, 3),
        (&[0.5, 0.0], 0.0, 3),
    ] {
        let model = scoring(scores);
        assert_scored(
            Scene::new().judged(rubric(RubricMethod::Majority(3), vec![]), &model),
            result,
            "Worth",
        );
        assert_eq!(model.questions().len(), requests);
    }
}

#[test]
fn a_missing_file_fails_a_verdict_and_is_told_to_a_scorer() {
    let model = Scripted::approving();
    assert_scored(
        Scene::new().judged(
            rubric(RubricMethod::Majority(3), vec![file("a.txt")]),
            &model,
        ),
        0.0,
        "does not exist",
    );
    assert!(model.questions().is_empty());
    let prompt = Scene::new()
        .request_for(rubric(RubricMethod::Score, vec![file("a.txt")]))
        .prompt;
    assert_shows(&prompt, &["a.txt does not exist"], &[]);
}

#[test]
fn a_long_file_is_cut_and_the_judge_may_say_so() {
    let scene = Scene::new().wrote("a.txt", format!("start{}end", "-".repeat(50)));
    let model = Scripted::replying([json!({"reason": "Cut.", "score": 0, "cannot_tell": true})]);
    let outcome = scene.judged(rubric(RubricMethod::Score, vec![file("a.txt")]), &model);
    assert_unmeasured(outcome, Cause::CheckBroken, "cannot tell");
    assert_shows(
        &model.questions()[0].prompt,
        &["start", "end", "the middle was cut"],
        &[&"-".repeat(20)],
    );
}

#[test]
fn references_are_shown_or_left_to_explore() {
    let author = Scene::new()
        .given("solution/a.py", "print(1)")
        .given("notes.md", "Be brief.");
    let (solution, notes) = (
        author.workspace.path().join("solution"),
        author.workspace.path().join("notes.md"),
    );
    let references = || {
        vec![
            Material::Reference(solution.clone()),
            Material::Reference(notes.clone()),
        ]
    };
    let mut scene = Scene::new();
    scene.case.workspace = Arc::new(Workspace {
        reference: Some(solution.clone()),
        ..Workspace::default()
    });
    let scored = scene.request_for(rubric(RubricMethod::Score, references()));
    assert_shows(
        &scored.prompt,
        &["reference \"a.py\"", "print(1)", "Be brief."],
        &[],
    );

    let explored = scene.request_for(rubric(
        RubricMethod::Explore {
            max_turns: 9,
            timeout_seconds: 60,
        },
        references(),
    ));
    assert_shows(&explored.prompt, &["Be brief."], &["print(1)"]);
    let exploration = explored.explore.unwrap();
    assert_eq!(exploration.folder, scene.workspace.path());
    assert_eq!(
        (exploration.reference, exploration.max_turns),
        (Some(solution.clone()), 9)
    );

    let gone = rubric(
        RubricMethod::Score,
        vec![Material::Reference(solution.join("gone"))],
    );
    assert_unmeasured(
        scene.judged(gone, &Scripted::approving()),
        Cause::CheckBroken,
        "cannot be read",
    );
}
