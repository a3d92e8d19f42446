//! Builds runs from a short notation. The report crate's tests share this file.
//!
//! A case is a string with one word for each repeat. A word has one character for each check: `1`
//! held, `0` failed, `?` unmeasured, `-` not applicable. Or it stands for the whole trial: `E`
//! unmeasured, `T` forfeited, `.` skipped. A trigger case starts with `+` if the skill should fire,
//! else with `!`.

// Neither crate uses all of it.
#![allow(dead_code)]

use skilltrial_core::*;
use skilltrial_core::{ArmId, ArmMethod, CheckKind, MatrixLabel, RunOutcome, RunPlan};
use skilltrial_summary::{Summary, summarize};

pub const SKILL: &str = "pdf-forms";
const CHECKS: [&str; 3] = [
    "The file is a PDF",
    "Every field is filled",
    "The form is flattened",
];

#[derive(Clone)]
pub struct FixtureRun {
    pub manifest: Manifest,
    pub results: Vec<TrialResult>,
}

pub fn gate(metric: &str, floor: f64) -> Gate {
    Gate::on_suite(metric.parse().expect("a metric"), floor)
}

pub fn triggers(cases: &[&str]) -> FixtureRun {
    FixtureRun::empty().suite("triggers", cases)
}

pub fn tasks(cases: &[&str]) -> FixtureRun {
    FixtureRun::empty().suite("evals", cases)
}

impl FixtureRun {
    pub fn empty() -> Self {
        let plan = RunPlan {
            silenced: Vec::new(),
            id: "run-1".into(),
            plan_hash: "plan".into(),
            started_at: "2026-01-02T03:04:05Z".into(),

            paths: vec![SKILL.into()],
            flags: Default::default(),
            isolation: Isolation::Bubblewrap,
            model_source: ModelSource::Model,
            suites: Vec::new(),
            min_pass_rate: None,
            draw_seed: None,
            draw_rule: skilltrial_core::DrawRule::ByGate,
            rehearsals: Vec::new(),
            part: None,
        };
        let outcome = RunOutcome {
            duration_ms: Some(130_000),
            ..RunOutcome::NOT_STARTED
        };
        let manifest = Manifest {
            plan,
            outcome,
            problems: Vec::new(),
        };
        Self {
            manifest,
            results: Vec::new(),
        }
    }

    /// Adds a suite with its format's default gates, and the arm `with_skill`.
    pub fn suite(mut self, id: &str, cases: &[&str]) -> Self {
        let is_trigger = cases.iter().any(|case| case.starts_with(['+', '!']));
        let (kind, format, gates) = if is_trigger {
            (
                SuiteKind::Trigger,
                Format::Triggers,
                vec![gate("accuracy", 0.85), gate("recall.yes", 0.8)],
            )
        } else {
            (SuiteKind::Task, Format::Evals, vec![gate("score", 0.8)])
        };
        let checks = cases
            .iter()
            .flat_map(|case| words(case))
            .map(str::len)
            .max()
            .unwrap_or(1);
        self.manifest.plan.suites.push(PlannedSuite {
            silenced: Vec::new(),
            id: id.into(),
            kind,
            format,
            source: Source::file("evals.json"),
            skill: Some(SKILL.into()),
            purpose: None,
            skill_files: Vec::new(),
            skill_hashes: Default::default(),
            tests_hash: "tests".into(),
            window: is_trigger.then_some(4),
            gates,
            arms: Vec::new(),
            cases: cases
                .iter()
                .enumerate()
                .map(|(number, case)| planned_case(number, case, checks))
                .collect(),
        });
        self.arm("with_skill", ArmRole::Candidate, cases)
    }

    /// Adds an arm to the last suite.
    pub fn arm(mut self, name: &str, role: ArmRole, cases: &[&str]) -> Self {
        let suite = self.manifest.plan.suites.last_mut().expect("a suite");
        let baseline = suite.arms.iter().find_map(|arm| arm.against.clone());
        suite.arms.push(PlannedArm {
            id: arm_id(name),
            role,
            against: baseline,
            agent: AgentKind::ClaudeCode,
            agent_version: "2.1.358".into(),
            model: None,
            skills_hash: name.into(),
            repeats: cases.first().map_or(1, |case| words(case).count() as u32),
        });
        for (case, notation) in suite.cases.iter().zip(cases) {
            for (repeat, word) in (0..).zip(words(notation)).filter(|(_, word)| *word != ".") {
                let key = TrialKey {
                    suite: suite.id.clone(),
                    case: case.id.clone(),
                    arm: name.into(),
                    repeat,
                };
                self.results.push(result(key, case, role, word));
            }
        }
        self
    }

    /// Adds a baseline to the last suite, for its other arms to be compared with.
    pub fn against(mut self, role: ArmRole, cases: &[&str]) -> Self {
        let name = if role == ArmRole::WithoutSkill {
            "without_skill"
        } else {
            "older"
        };
        self = self.arm(name, role, cases);
        self.edit(|suite| {
            for arm in &mut suite.arms {
                arm.against = (arm.id.name() != name).then(|| arm_id(name));
            }
        })
    }

    pub fn without(self, cases: &[&str]) -> Self {
        self.against(ArmRole::WithoutSkill, cases)
    }

    pub fn gates(self, gates: &[Gate]) -> Self {
        self.edit(|suite| suite.gates = gates.to_vec())
    }

    pub fn edit(mut self, edit: impl FnOnce(&mut PlannedSuite)) -> Self {
        edit(self.manifest.plan.suites.last_mut().expect("a suite"));
        self
    }

    pub fn each_result(mut self, edit: impl FnMut(&mut TrialResult)) -> Self {
        self.results.iter_mut().for_each(edit);
        self
    }

    /// Adds a blind comparison of the last suite's first two arms: `w`on, `l`ost, `t`ied or `?` for
    /// each repeat.
    pub fn judged(mut self, cases: &[&str]) -> Self {
        let suite = self.manifest.plan.suites.last().expect("a suite");
        for (case, choices) in suite.cases.iter().zip(cases) {
            self.manifest
                .outcome
                .preferences
                .extend(
                    (0..)
                        .zip(choices.chars())
                        .map(|(repeat, choice)| Preference {
                            suite: suite.id.clone(),
                            case: case.id.clone(),
                            repeat,
                            arm: suite.arms[0].id.to_string(),
                            against: suite.arms[1].id.to_string(),
                            outcome: preference(choice),
                            model: Some("claude-opus-5".into()),
                            spend: spend(1000),
                        }),
                );
        }
        self
    }

    pub fn summary(&self) -> Summary {
        summarize(&self.manifest, &self.results)
    }

    pub fn stored(&self) -> (&Manifest, &[TrialResult]) {
        (&self.manifest, &self.results)
    }
}

fn words(case: &str) -> impl Iterator<Item = &str> {
    case.trim_start_matches(['+', '!']).split_whitespace()
}

fn planned_case(number: usize, notation: &str, checks: usize) -> PlannedCase {
    let label = [('+', "yes"), ('!', "no")]
        .into_iter()
        .find(|(sign, _)| notation.starts_with(*sign));
    let check = |description: &&str| PlannedCheck {
        counts_by_score: false,
        is_uncompared: false,
        description: if label.is_some() {
            "Fires as labelled"
        } else {
            description
        }
        .to_string(),
        kind: if label.is_some() {
            CheckKind::SkillTriggered
        } else {
            CheckKind::Statement
        },
        weight: 1.0,
        pass_threshold: 0.9,
        category: None,
        expected_label: label.map(|(_, label)| label.into()),
        skill: label.map(|_| SKILL.into()),
    };
    PlannedCase {
        id: format!("case-{number}"),
        prompt: format!(
            "my accountant sent this W-{number}, can you deal with it before Friday's deadline"
        ),
        source: Source::file("evals.json"),
        checks: CHECKS.iter().take(checks).map(check).collect(),
        hash: String::new(),
        forbids_skills: false,
    }
}

fn spend(tokens: u64) -> Spend {
    let cost = Cost::Exact(tokens as f64 / 1e6);
    Spend {
        requests: 1,
        tokens: Usage {
            input: tokens,
            ..Usage::default()
        },
        tokens_complete: true,
        cost,
        estimated_usd: None,
    }
}

fn result(key: TrialKey, case: &PlannedCase, role: ArmRole, word: &str) -> TrialResult {
    let expected = case.checks[0].expected_label.as_deref();
    let fired = expected.map_or(role != ArmRole::WithoutSkill, |label| {
        (label == "yes") == (word != "0")
    });
    let outcome = |mark| match mark {
        '0' | '1' | 'T' => Outcome::Scored {
            score: (mark != '0').into(),
            evidence: if mark == '0' {
                "The \"Signature date\" field is empty."
            } else {
                "As asked."
            }
            .into(),
            observed_label: expected.map(|_| rule::yes_or_no(fired).into()),
        },
        '-' => Outcome::NotApplicable {
            reason: "called by name".into(),
        },
        _ => Outcome::Unmeasured(Unmeasured::new(
            Cause::JudgeUnusable,
            "the reply was not JSON",
        )),
    };
    let activation = Activation {
        skill: SKILL.into(),
        turn: 1,
        explicit: word == "-",
    };
    let tokens = if role == ArmRole::WithoutSkill {
        21_000
    } else {
        38_000
    };
    TrialResult {
        duration_ms: tokens / 2 + 1000 * u64::from(key.repeat),
        key,
        fingerprint: String::new(),
        started_at: String::new(),
        retried: Vec::new(),
        ending: Ending::Completed,
        unmeasured: (word == "E").then(|| Unmeasured::new(Cause::RateLimited, "429 after 4 tries")),
        forfeited: (word == "T").then(|| "still working after 600 s".into()),
        grades: word
            .chars()
            .enumerate()
            .map(|(check, mark)| Grade {
                check,
                by: Grader::Code,
                outcome: outcome(mark),
            })
            .collect(),
        activations: fired.then_some(activation).into_iter().collect(),
        model: Some("claude-sonnet-5".into()),
        turns: 2,
        spend: spend(tokens),
        judge_spend: Spend::NOTHING,
        artifacts: Vec::new(),
        skill_files_read: Vec::new(),
        failed_scripts: Vec::new(),
        reused: false,
    }
}

fn preference(choice: char) -> PreferenceOutcome {
    let (winner, arm, against) = match choice {
        'w' => (Winner::Arm, 5.0, 3.0),
        'l' => (Winner::Against, 2.0, 4.0),
        't' => (Winner::Tie, 4.0, 4.0),
        _ => {
            return PreferenceOutcome::Unmeasured(Unmeasured::new(
                Cause::JudgeUnusable,
                "no scores",
            ));
        }
    };
    let scores = |name: &str| CriterionScores {
        name: name.into(),
        arm,
        against,
        reasons: Vec::new(),
    };
    let criteria = ["correctness", "formatting"].map(scores).to_vec();
    PreferenceOutcome::Judged {
        winner,
        orders_agree: choice != 't',
        criteria,
        reasons: vec!["One fills more fields.".into()],
    }
}

fn arm_id(variant: &str) -> ArmId {
    ArmId::new(variant, ArmMethod::Real, MatrixLabel::default())
}
