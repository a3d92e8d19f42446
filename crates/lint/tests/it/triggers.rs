use crate::support::{codes, faults, lint_files, lint_triggers, skill, tells_apart, triggers};

const POSITIVES: [&str; 5] = [
    "my accountant sent this W-9, can you deal with it",
    "the landlord wants the lease and its annex as one attachment",
    "get the totals off these supplier bills and into a sheet",
    "put my address in the visa application",
    "I need to fill in a PDF for the bank",
];
const NEGATIVES: [&str; 3] = [
    "build a signup form in React",
    "merge my branch into main",
    "draft an invoice reminder for a late client",
];

#[test]
fn a_good_suite_is_quiet() {
    assert_eq!(lint_triggers(&POSITIVES, &NEGATIVES), []);
}

#[test]
fn one_weak_positive_gets_one_finding() {
    for (request, code) in [
        (
            "put my  address in the visa application",
            "duplicate-request",
        ),
        (
            "Please get totals off the supplier's bills, into sheets!",
            "similar-request",
        ),
        (
            "fill PDF forms and merge the scanned contracts for me",
            "copied-description",
        ),
        ("use the paperwork skill on my tax return", "names-skill"),
        ("please open lease.pdf", "trivial-request"),
    ] {
        let problems = lint_triggers(&[&POSITIVES[..], &[request]].concat(), &NEGATIVES);
        assert_eq!(
            (
                codes(&problems),
                problems.first().and_then(|problem| problem.line)
            ),
            (vec![code], Some(7))
        );
    }
}

#[test]
fn one_request_cannot_have_both_labels_but_a_minimal_pair_can() {
    let with_negative = |request| lint_triggers(&POSITIVES, &[&NEGATIVES[..], &[request]].concat());
    let conflict = tells_apart(
        "conflicting-labels",
        with_negative(POSITIVES[0]),
        with_negative("deal with it"),
    );
    assert!(
        conflict.is_error() && conflict.message.ends_with("`no` here and `yes` on line 2"),
        "{conflict:?}"
    );
    assert_eq!(
        with_negative("do not get the totals off these supplier bills and into a sheet"),
        []
    );
}

#[test]
fn both_labels_are_needed_in_some_file_of_the_skill() {
    let (positives, negatives) = (triggers(&POSITIVES, &[]), triggers(&[], &NEGATIVES));
    let split = || {
        lint_files(&[
            ("paperwork/evals/yes.json", &positives),
            ("paperwork/evals/no.json", &negatives),
        ])
    };
    tells_apart("no-negatives", lint_triggers(&POSITIVES, &[]), split());
    tells_apart("no-positives", lint_triggers(&[], &NEGATIVES), split());
}

#[test]
fn a_whole_set_may_lie_beside_its_parts() {
    let problems = lint_files(&[
        (
            "paperwork/evals/all.json",
            &triggers(&POSITIVES, &NEGATIVES),
        ),
        (
            "paperwork/evals/train.json",
            &triggers(&POSITIVES[..2], &NEGATIVES[..1]),
        ),
    ]);
    assert!(codes(&problems).contains(&"duplicate-request"));
    assert_eq!(faults(&problems), [""; 0]);
}

#[test]
fn a_file_that_routes_among_skills_needs_no_negatives() {
    let routes = r#"{"cases": [{"prompt": "fill a form", "expect": "paperwork"}, {"prompt": "plan a trip", "expect": "travel"}]}"#;
    let travel = "---\nname: travel\ndescription: Books journeys\n---\nBody";
    assert!(
        !codes(&lint_files(&[
            ("travel/SKILL.md", travel),
            ("evals/triggers.json", routes)
        ]))
        .contains(&"no-negatives")
    );
}

#[test]
fn negatives_must_be_near_misses() {
    let far = ["weather in Oslo?", "a haiku on autumn", NEGATIVES[0]];
    assert_eq!(codes(&lint_triggers(&POSITIVES, &far)), ["far-negatives"]);
}

#[test]
fn a_suite_that_keywords_pass_is_too_easy() {
    let positives = [
        "fill this PDF",
        "merge two contracts",
        "extract the tables",
        "scanned invoice",
        "a tax form",
    ];
    let negatives = [
        "tax advice for expats",
        "two ideas for dinner",
        "tax rates in Spain",
    ];
    assert_eq!(
        codes(&lint_triggers(&positives, &negatives)),
        ["keywords-pass"]
    );
}

#[test]
fn a_gate_needs_room_for_one_miss() {
    let few = lint_triggers(&POSITIVES[..4], &NEGATIVES);
    let finding = tells_apart("few-cases", few, lint_triggers(&POSITIVES, &NEGATIVES));
    assert!(
        finding
            .message
            .contains("`recall.yes` ≥ 0.8 rests on 4 cases"),
        "{finding:?}"
    );
}

#[test]
fn a_hidden_skill_fires_only_by_its_command() {
    let hidden = skill("description: Forms\ndisable-model-invocation: true", "Body");
    let asked = |request| {
        lint_files(&[
            ("paperwork/SKILL.md", &hidden),
            ("paperwork/evals/triggers.json", &triggers(&[request], &[])),
        ])
    };
    tells_apart(
        "cannot-fire",
        asked("fill the form"),
        asked("/paperwork fill the form"),
    );
}
