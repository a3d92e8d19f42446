use skilltrial_core::{Cause, Ending, PreferenceOutcome, Winner};
use skilltrial_grade::script::{self, comparison_reply};
use skilltrial_grade::{Compared, ComparedOutput, compare};

use crate::support::*;

fn compared(arm: &Scene, against: &Scene, model: &Scripted) -> Compared {
    let skill_dirs = [SKILL_DIR.to_owned()];
    let [first, second] = [arm, against].map(|scene| ComparedOutput {
        renderer: &skilltrial_grade::NoRenderer,
        transcript: &scene.transcript,
        folder: scene.workspace.path(),
        artifacts: &scene.artifacts,
        skill_dirs: &skill_dirs,
    });
    compare(&arm.case, &first, &second, &arm.skills, &arm.judge(model))
}

fn preferring_signed() -> Scripted {
    Scripted::new(|_, question| {
        let scores = script::comparison(&question.prompt)
            .unwrap()
            .map(|output| if output.contains("Signed") { 5 } else { 2 });
        Ok(comparison_reply(
            scores,
            if scores[0] == 5 {
                "Output 1 is signed."
            } else {
                "Output 2 is signed."
            },
        ))
    })
}

fn signed() -> Scene {
    Scene::new().wrote("out.txt", "Signed").replied("Done.")
}

fn cause(compared: Compared) -> Option<Cause> {
    match compared.outcome {
        PreferenceOutcome::Unmeasured(fault) => Some(fault.cause),
        PreferenceOutcome::Judged { .. } => None,
    }
}

#[test]
fn the_better_output_wins_from_either_side() {
    let (signed, blank) = (signed(), Scene::new().replied("Done."));
    for (arm, against, expected, scores, reason) in [
        (
            &signed,
            &blank,
            Winner::Arm,
            (5.0, 2.0),
            "Output A is signed.",
        ),
        (
            &blank,
            &signed,
            Winner::Against,
            (2.0, 5.0),
            "Output B is signed.",
        ),
    ] {
        let result = compared(arm, against, &preferring_signed());
        let PreferenceOutcome::Judged {
            winner,
            orders_agree,
            criteria,
            reasons,
        } = result.outcome
        else {
            panic!("{result:?}")
        };
        assert_eq!(
            (winner, orders_agree, result.spend.requests),
            (expected, true, 2)
        );
        assert_eq!(reasons, [reason; 2]);
        assert_eq!(
            criteria
                .iter()
                .map(|criterion| (criterion.arm, criterion.against))
                .collect::<Vec<_>>(),
            [scores; 6]
        );
    }
}

#[test]
fn a_judge_that_favours_the_first_place_gives_a_tie() {
    let result = compared(
        &signed(),
        &Scene::new(),
        &Scripted::replying([comparison_reply([5, 2], "It is first.")]),
    );
    let PreferenceOutcome::Judged {
        winner,
        orders_agree,
        criteria,
        ..
    } = result.outcome
    else {
        panic!("{result:?}")
    };
    assert_eq!(
        (winner, orders_agree, criteria[0].arm, criteria[0].against),
        (Winner::Tie, false, 3.5, 3.5)
    );
}

#[test]
fn the_judge_learns_nothing_of_the_skill() {
    let mut arm = signed()
        .loaded("pdf-forms")
        .wrote("log.txt", format!("ran {SKILL_DIR}/fill.py"))
        .replied("I used pdf-forms.");
    arm.case.prompt = "Use the pdf-forms skill on my form.".into();
    arm.case.checks = vec![
        statement("Has a date"),
        statement("Loads the pdf-forms skill"),
    ];
    let model = preferring_signed();
    compared(&arm, &Scene::new(), &model);
    assert_eq!(model.questions().len(), 2);
    for question in model.questions() {
        assert_shows(
            &question.prompt,
            &["on my form", "Has a date"],
            &["pdf-forms", "skill", "Skill"],
        );
    }
}

#[test]
fn identical_outputs_tie_for_free() {
    let result = compared(
        &signed().loaded("pdf-forms"),
        &signed(),
        &preferring_signed(),
    );
    assert!(matches!(
        result.outcome,
        PreferenceOutcome::Judged {
            winner: Winner::Tie,
            ..
        }
    ));
    assert_eq!((result.model, result.spend.requests), (None, 0));
}

#[test]
fn faults_give_no_preference() {
    let against_blank = |model| cause(compared(&signed(), &Scene::new(), &model));
    assert_eq!(
        against_blank(Scripted::replying([comparison_reply([9, 2], "Great.")])),
        Some(Cause::JudgeUnusable)
    );
    assert_eq!(
        against_blank(Scripted::failing(Cause::Outage)),
        Some(Cause::Outage)
    );
    let unfinished = Scene::new().ended(Ending::TimedOut);
    assert_eq!(
        cause(compared(&signed(), &unfinished, &preferring_signed())),
        Some(Cause::CutShort)
    );
}
