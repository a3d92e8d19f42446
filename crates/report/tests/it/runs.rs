//! Runs that several views are tested on.

use skilltrial_core::{
    Activation, AgentKind, Code, Format, Gate, Listed, Offer, Outcome, Problem, Rehearsal, Source,
};

use crate::fixture::{FixtureRun, SKILL, triggers};

pub const HOSTILE: &str = "=1+1;@x \x1b]0;title\x07\x1b[2J\r\u{9b}\u{202e} </script><img src=x> [a](b) | \"Привет\"\n# 日本語";

/// A skill that helps, but misses some requests.
pub fn typical() -> FixtureRun {
    let requests = [
        vec!["+ 0 0 0", "+ 0 0 0", "+ 1 0 0", "+ 1 1 0"],
        vec!["+ 1 1 1"; 6],
        vec!["! 1 1 1"; 9],
        vec!["! 1 0 1"],
    ];
    let mut run = triggers(&requests.concat())
        .each_result(|result| {
            if result.key.case == "case-0" {
                result.activations.push(Activation {
                    skill: "docx".into(),
                    turn: 1,
                    explicit: false,
                });
            }
        })
        .suite(
            "evals",
            &[
                "111 111 111",
                "111 111 111",
                "111 111 111",
                "111 111 110",
                "111 101 111",
            ],
        )
        .without(&[
            "100 100 100",
            "111 111 111",
            "100 110 100",
            "110 111 100",
            "111 100 111",
        ])
        .judged(&["www", "ttw"]);
    run.manifest.plan.rehearsals = [
        ("with_skill", Listed::InFull, 14),
        ("without_skill", Listed::Absent, 13),
    ]
    .map(|(arm, listed, skills_listed)| Rehearsal {
        neighbours: Vec::new(),
        siblings_left_out: 0,
        arm: arm.into(),
        agent: AgentKind::ClaudeCode,
        model: "claude-sonnet-5".into(),
        skills_listed,
        offers: vec![Offer {
            skill: SKILL.into(),
            listed,
        }],
        tools: vec!["Skill".into(), "Read".into()],
        request_tokens: 14_200,
    })
    .into();
    run
}

/// A folder of task files, of which every seventh fails.
pub fn task_files(count: usize) -> FixtureRun {
    (0..count).fold(FixtureRun::empty(), |run, number| {
        let trial = match number {
            _ if number % 49 == 1 => "01",
            _ if number % 7 == 1 => "10",
            _ => "11",
        };
        let run = run
            .suite(&format!("task-{number}"), &[trial])
            .edit(|suite| suite.format = Format::TaskYaml);
        run.gates(&[Gate::always_holds(0), Gate::always_holds(1)])
    })
}

/// Every text that a user or an agent controls is [`HOSTILE`].
pub fn hostile() -> FixtureRun {
    let mut run = FixtureRun::empty()
        .suite(HOSTILE, &["00 E"])
        .without(&["11 11"])
        .edit(|suite| {
            suite.skill = Some(HOSTILE.into());
            suite.cases[0].prompt = HOSTILE.into();
            suite.cases[0].checks[0].description = HOSTILE.into();
        })
        .each_result(|result| {
            result.model = Some(HOSTILE.into());
            result.grades[0].outcome = Outcome::scored(false, HOSTILE);
            if let Some(fault) = &mut result.unmeasured {
                fault.detail = HOSTILE.into();
            }
        });
    run.manifest.plan.paths = vec![HOSTILE.into()];
    run.manifest.problems.push(
        Problem::warning(Code::BadValue, HOSTILE)
            .remedy(HOSTILE)
            .at(&Source::file(HOSTILE)),
    );
    run
}
