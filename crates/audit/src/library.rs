//! The audit of all the skills of a project.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;
use skilltrial_core::{
    AgentKind, Listed, Problem, Rehearsal, Severity, Skill, Suite, without_plugin,
};
use skilltrial_history::RunCache;
use skilltrial_project::{Environment, Project};
use skilltrial_usage::Usage;

use crate::results::{Results, find_newest};
use crate::{Choice, ModelChange, Row, advice, model_change};

pub struct Audit {
    /// The most pressing come first.
    pub rows: Vec<Row>,
    pub choice: Choice,
    pub listing: Option<ListingCheck>,
    /// None is an error, since a fault of one skill must not hide the others.
    pub problems: Vec<Problem>,
}

/// The rehearsal that showed how the skills are listed.
#[derive(Clone, Debug, Serialize)]
pub struct ListingCheck {
    pub agent: AgentKind,
    pub model: String,
    /// How many skills the model was told of, the agent's own included.
    pub skills_listed: usize,
}

impl Audit {
    /// Reads the stored runs, and starts no program.
    pub fn of(
        project: &Project,
        environment: &Environment,
        runs: &RunCache,
        choice: Choice,
    ) -> Self {
        let shared = Vec::from_iter(project.suites().iter().filter(|it| it.skill.is_none()));
        let mut all = Vec::new();
        for (skill, mut suites) in project.skills_with_suites() {
            suites.extend(shared.iter().filter(|suite| checks_firing_of(suite, skill)));
            suites.retain(|suite| !suite.skip);
            all.push(Results {
                skill,
                suites,
                settings: &project.config().for_skill(Some(&skill.name)).options,
                triggers: None,
                tasks: None,
                change: ModelChange::default(),
            });
        }
        let problems = find_newest(&mut all, project, runs, &environment.cwd, &choice);
        model_change::decide(all.iter_mut().map(|it| &mut it.change));

        let row = |results: &Results| {
            let purpose = project
                .config()
                .for_skill(Some(&results.skill.name))
                .purpose;
            let path = environment.display_path(&results.skill.dir);
            Row {
                has_namesake: project.has_namesake(results.skill),
                ..Row::new(results, path, advice::reason(results, purpose, &all))
            }
        };
        let mut audit = Self {
            rows: all.iter().map(row).collect(),
            choice,
            listing: None,
            problems,
        };
        audit.add_problems(project.errors().cloned());
        audit.sort();
        audit
    }

    pub fn add_listing(&mut self, rehearsal: &Rehearsal) {
        let offers = rehearsal.neighbours.iter();
        let listed: HashMap<&String, Listed> = offers.map(|it| (&it.skill, it.listed)).collect();
        for row in &mut self.rows {
            row.listed = listed.get(&row.name).copied();
        }
        self.listing = Some(ListingCheck {
            agent: rehearsal.agent,
            model: rehearsal.model.clone(),
            skills_listed: rehearsal.skills_listed,
        });
        self.sort();
    }

    pub fn add_usage(&mut self, usage: &Usage) {
        // With no request at all, a row of zeros would say that the skills go unused.
        if !usage.requests_read.is_empty() {
            for row in &mut self.rows {
                row.add_usage(usage);
            }
        }
        self.problems.extend(usage.problems.iter().cloned());
        self.sort();
    }

    pub fn add_problems(&mut self, problems: impl IntoIterator<Item = Problem>) {
        for mut problem in problems {
            problem.severity = problem.severity.max(Severity::Warning);
            self.problems.push(problem);
        }
    }

    /// Among skills with the same reason, those that are listed badly, used most or largest come first.
    fn sort(&mut self) {
        self.rows.sort_by_cached_key(|row| {
            let counts = row.usage.as_ref().map(|it| &it.counts);
            (
                row.reason,
                row.listed.is_none_or(|listed| listed == Listed::InFull),
                Reverse(counts.map(|it| it.fired + it.explicit)),
                Reverse(row.listing_tokens + row.body_tokens),
                row.name.clone(),
            )
        });
    }
}

/// Whether a suite about several skills has a check on this one.
pub(crate) fn checks_firing_of(suite: &Suite, skill: &Skill) -> bool {
    let checks = suite.cases.iter().flat_map(|case| &case.checks);
    let mut named = checks.filter_map(|check| check.rule.needs().skill);
    named.any(|name| skill.answers_to(without_plugin(name)))
}
