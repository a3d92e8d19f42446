use serde_json::json;
use skilltrial_core::{
    Activation, Cause, Check, Ending, Outcome, Rule, StopEarly, ToolStatus, Unmeasured,
};
use skilltrial_grade::live;

use crate::support::*;

fn triggered(skill: &str, expected: bool) -> Check {
    check(Rule::SkillTriggered {
        skill: skill.into(),
        expected,
    })
}

fn within(calls: u32, check: Check) -> Check {
    Check {
        stop_early: Some(StopEarly {
            on_pass: true,
            decide_within: Some(calls),
        }),
        ..check
    }
}

#[test]
fn firing_decides_at_any_ending() {
    let outage = Ending::Fault(Unmeasured::new(Cause::Outage, "500"));
    for ending in [
        Ending::Completed,
        Ending::Decided,
        Ending::TimedOut,
        Ending::WindowClosed,
        outage,
    ] {
        let scene = Scene::new()
            .ran("ls")
            .loaded("docx")
            .loaded("pdf-forms")
            .ended(ending);
        assert_scored(
            scene.grade(triggered("pdf-forms", true)),
            1.0,
            "fired in turn 3; docx (turn 2) fired too",
        );
        assert_scored(
            scene.grade(triggered("pdf-forms", false)),
            0.0,
            "fired in turn 3",
        );
        assert_eq!(
            label(scene.grade(triggered("pdf-forms", false))).unwrap(),
            "yes"
        );
    }
}

#[test]
fn absence_decides_only_when_the_agent_had_its_chance() {
    let scene = |ending| Scene::new().loaded("docx").ended(ending);
    for ending in [
        Ending::Completed,
        Ending::LimitReached,
        Ending::WindowClosed,
    ] {
        let scene = scene(ending);
        assert_scored(
            scene.grade(triggered("pdf-forms", true)),
            0.0,
            "docx (turn 1) fired instead",
        );
        assert_scored(
            scene.grade(triggered("pdf-forms", false)),
            1.0,
            "did not fire",
        );
        assert_eq!(
            label(scene.grade(triggered("pdf-forms", true))).unwrap(),
            "no"
        );
    }
    assert_scored(
        scene(Ending::WindowClosed).grade(triggered("pdf-forms", true)),
        0.0,
        "within 1 turn",
    );
    for ending in [Ending::Decided, Ending::TimedOut] {
        assert_unmeasured(
            scene(ending).grade(triggered("pdf-forms", false)),
            Cause::CutShort,
            "finished",
        );
    }
    let limited = scene(Ending::Fault(Unmeasured::new(Cause::RateLimited, "429")));
    assert_unmeasured(
        limited.grade(triggered("pdf-forms", false)),
        Cause::RateLimited,
        "429",
    );
}

#[test]
fn a_mention_or_a_failed_call_is_not_firing() {
    let scene = Scene::new().ran("echo skills/pdf-forms/").called(
        "Skill",
        json!({"skill": "pdf-forms"}),
        ToolStatus::Error,
    );
    assert_scored(
        scene.grade(triggered("pdf-forms", true)),
        0.0,
        "did not fire",
    );
}

#[test]
fn a_skill_answers_to_its_plugin_name_and_its_folder() {
    let mut scene = Scene::new().loaded("pdf-forms");
    scene.skills = vec![skill("pdf-forms", "/author/forms")];
    assert_scored(
        scene.grade(triggered("office:pdf-forms", true)),
        1.0,
        "fired",
    );
    assert_scored(scene.grade(triggered("forms", true)), 1.0, "fired");
    assert_scored(scene.grade(triggered("pdf", true)), 0.0, "did not fire");
}

#[test]
fn calling_a_skill_by_name_counts_nowhere() {
    let mut by_prompt = Scene::new();
    by_prompt.case.prompt = "/office:pdf-forms w9.pdf".into();
    let mut by_activation = Scene::new();
    by_activation.transcript.activations.push(Activation {
        skill: "pdf-forms".into(),
        turn: 0,
        explicit: true,
    });
    for scene in [by_prompt, by_activation] {
        assert!(matches!(
            scene.grade(triggered("pdf-forms", true)),
            Outcome::NotApplicable { .. }
        ));
        assert_scored(scene.grade(triggered("docx", false)), 1.0, "did not fire");
    }
}

#[test]
fn a_running_trial_is_decided_by_its_own_skill_alone() {
    let other = Scene::new().loaded("docx");
    assert_eq!(live(&triggered("pdf-forms", true), &other.transcript), None);
    assert_eq!(
        live(&triggered("pdf-forms", false), &other.transcript),
        None
    );
    let own = other.loaded("pdf-forms");
    assert_eq!(
        live(&triggered("pdf-forms", true), &own.transcript),
        Some(true)
    );
    assert_eq!(
        live(&triggered("pdf-forms", false), &own.transcript),
        Some(false)
    );
    assert_eq!(live(&statement("It works"), &own.transcript), None);
}

#[test]
fn a_deadline_fails_a_positive_case_whether_or_not_the_trial_stops() {
    let positive = || within(2, triggered("pdf-forms", true));
    assert_eq!(live(&positive(), &Scene::new().ran("ls").transcript), None);
    let pending = Scene::new().ran("ls").called(
        "Skill",
        json!({"skill": "pdf-forms"}),
        ToolStatus::Unfinished,
    );
    assert_eq!(live(&positive(), &pending.transcript), None);
    assert_scored(
        Scene::new().ran("ls").loaded("pdf-forms").grade(positive()),
        1.0,
        "turn 2",
    );

    let late = Scene::new().ran("ls").ran("pwd").ended(Ending::Decided);
    assert_eq!(live(&positive(), &late.transcript), Some(false));
    assert_eq!(
        live(&within(2, triggered("pdf-forms", false)), &late.transcript),
        None
    );
    assert_scored(late.grade(positive()), 0.0, "within 2 tool calls");
    assert_scored(
        late.loaded("pdf-forms")
            .ended(Ending::Completed)
            .grade(positive()),
        0.0,
        "within 2 tool calls",
    );
}

#[test]
fn an_unsupported_check_is_refused_by_name() {
    let outcome = Scene::new().grade(check(Rule::Unsupported {
        name: "uipath_eval".into(),
    }));
    assert_unmeasured(outcome, Cause::CheckBroken, "uipath_eval");
}
