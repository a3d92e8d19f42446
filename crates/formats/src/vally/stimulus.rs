//! One case of a suite.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use skilltrial_core::{Case, Check, Code, Problem, Rule, Severity, Skill, Source, User};

use super::environment::{Environment, GRADER_FILES_REMEDY, Project};
use super::graders::{self, Grader, Graders};
use super::scoring::Scoring;
use super::values;
use crate::checks::firing_check;
use crate::copilot_suite::{CaseSetup, PendingCase, strict_check};
use crate::fields::{Field, Fields};
use crate::paths;
use crate::problems::quote;
use crate::reader::Reader;

/// The values under each key.
pub type Tags = BTreeMap<String, Vec<String>>;

pub struct Stimulus {
    name: String,
    /// The prompt, and then what the user says after each reply.
    turns: Vec<String>,
    graders: Graders,
    environment: Environment,
    timeout_seconds: Option<u64>,
    tags: Tags,
    /// The right answers, which serve only to test the graders themselves.
    pub golden_files: Vec<PathBuf>,
    source: Source,
}

impl Stimulus {
    pub fn read(
        entry: Field,
        shared: &Environment,
        project: &Project,
        file_tags: &Tags,
        tested: Option<&Skill>,
    ) -> Option<Self> {
        let fields = Field {
            name: "stimulus",
            ..entry
        }
        .fields()?;
        fields.allow(&[
            "description",
            "artifacts",
            "supported_executors",
            "golden_command",
        ]);
        let golden_file = |key| {
            let path = fields.get(key)?.node.find("path")?.as_str()?;
            paths::existing(entry.folder(), path)
        };
        let golden = ["golden_patch", "golden_trajectory", "golden_custom_metrics"];
        let golden_files = golden.into_iter().filter_map(golden_file).collect();
        // A key of its own takes the place of the file's.
        let mut all_tags = file_tags.clone();
        all_tags.extend(tags(&fields));
        fields.refuse(&["grading_environment"], GRADER_FILES_REMEDY);
        fields.refuse(
            &["attachments"],
            "Give the files under `environment.files`, and name them in the prompt.",
        );
        fields.refuse(
            &["simulation"],
            "Remove it, and put `mocks` in skilltrial.yaml.",
        );

        let mut graders = Graders::read(&fields);
        if let Some(flag) = fields.get("expect_activation")
            && flag.flag() == Some(false)
        {
            match tested {
                Some(skill) => graders.add_quiet(&skill.name, flag),
                None => flag.error(
                    Code::NoSkill,
                    "it is not clear which skill must stay quiet",
                    "Name it in a `skill-invocation` grader, under `disallowed`.",
                ),
            }
        }
        let read_constraints = |field: Field| field.strictly(|it| constraints(it, &mut graders));
        let timeout_seconds = fields.read("constraints", read_constraints);
        let environment = shared.with(&fields, project);
        let name = fields.need("name", Field::nonblank);
        let turns = read_turns(&fields);
        fields.report_unknown(Severity::Error);
        Some(Self {
            name: name?.trim().to_owned(),
            turns: turns?,
            graders,
            environment,
            timeout_seconds,
            tags: all_tags,
            golden_files,
            source: entry.source().clone(),
        })
    }

    pub fn only_checks_firing(&self) -> bool {
        matches!(&self.graders.all[..], [only] if only.kind == graders::SKILL_INVOCATION)
    }

    /// In a suite that `is_routing`, each skill that a grader names gets a check of its own.
    pub fn into_case(
        self,
        scoring: &Scoring,
        is_routing: bool,
        usual_timeout: u64,
        reader: &Reader,
    ) -> PendingCase {
        let mut checks = Vec::new();
        for grader in &self.graders.all {
            let alike = self.graders.all.iter().filter(|it| it.kind == grader.kind);
            let weight = scoring.weight(grader.kind, alike.count());
            let parts = checks_of(grader, is_routing).into_iter();
            checks.extend(parts.map(|check| Check { weight, ..check }));
        }
        if !self.graders.has_fault && checks.iter().all(|check| check.weight == 0.0) {
            reader.problems.add(self.nothing_counts(checks.is_empty()));
        }

        let workspace = self.environment.workspace().into();
        let mut turns = self.turns.into_iter();
        let prompt = turns.next().unwrap_or_default();
        let replies = Vec::from_iter(turns);
        PendingCase {
            case: Case {
                id: self.name,
                prompt,
                expected_output: None,
                workspace,
                checks,
                user: (!replies.is_empty()).then(|| Arc::new(User::Scripted { replies })),
                stratum: String::new(),
                source: self.source,
            },
            setup: CaseSetup {
                skills: self.environment.skills,
                agent: self.environment.agent,
                timeout_seconds: self.timeout_seconds.unwrap_or(usual_timeout),
                ..CaseSetup::default()
            },
            named: self.graders.named,
            tags: self.tags.into_values().flatten().collect(),
        }
    }

    fn nothing_counts(&self, has_no_grader: bool) -> Problem {
        let name = quote(&self.name);
        let problem = if has_no_grader {
            Problem::warning(
                Code::NoChecks,
                format!("{name} has no grader, so it is not scored"),
            )
            .remedy("Give it `graders`.")
        } else {
            Problem::error(
                Code::NoChecks,
                format!("no grader of {name} has any weight"),
            )
            .remedy("Add its graders' types to `scoring.weights`.")
        };
        problem.at(&self.source)
    }
}

pub fn tags(owner: &Fields) -> Tags {
    let tag = |it: Field| (it.name.to_owned(), it.texts());
    match owner.get("tags") {
        Some(list) if list.node.as_map().is_none() => Tags::from([tag(list)]),
        _ => owner.entries("tags").map(tag).collect(),
    }
}

fn checks_of(grader: &Grader, is_routing: bool) -> Vec<Check> {
    let check = |rule: &Rule| match rule {
        Rule::SkillTriggered { skill, expected } => firing_check(skill, *expected, &grader.source),
        _ => Check {
            pass_threshold: grader.threshold,
            ..strict_check(&grader.name, rule.clone(), &grader.source)
        },
    };
    if is_routing || grader.rules.len() == 1 {
        return grader.rules.iter().map(check).collect();
    }
    vec![check(&Rule::AllSteps(grader.rules.clone()))]
}

fn read_turns(fields: &Fields) -> Option<Vec<String>> {
    let text = |field: Field| field.nonblank().map(str::to_owned);
    match fields.get("turns").filter(|turns| !turns.node.is_blank()) {
        Some(turns) => {
            fields.at_most_one(&["turns", "prompt"]);
            turns.items().map(text).collect()
        }
        None => Some(vec![fields.need("prompt", text)?]),
    }
}

/// Gives the stimulus's own timeout. Older files also state graders here.
fn constraints(fields: &Fields, graders: &mut Graders) -> Option<u64> {
    for (key, grader) in [("max_turns", "turn-count"), ("max_tokens", "token-budget")] {
        if let Some(limit) = fields.get(key) {
            let message = format!("`{key}` limits nothing, here or in Vally");
            let remedy = format!("Use a `{grader}` grader.");
            limit.report(Severity::Note, Code::NotApplied, message, remedy);
        }
    }
    fields.refuse(&["max_agent_duration"], "Use `max_duration`.");
    graders.add_constraints(fields);
    fields.read("max_duration", values::seconds)
}
