//! All that an audit says of one skill.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use skilltrial_core::text::estimated_tokens;
use skilltrial_core::{Listed, Skill, SuiteKind, TestCounts};
use skilltrial_formats::Frontmatter;
use skilltrial_summary::{IntervalEstimate, Spread};
use skilltrial_usage::{Signal, SkillUse, Usage};

use crate::results::Results;
use crate::{Basis, ModelChange, Reason};

/// A figure is missing where nothing has been measured.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: String,
    /// From the working directory.
    pub path: String,
    #[serde(skip)]
    pub(crate) dir: PathBuf,
    #[serde(skip)]
    pub(crate) has_namesake: bool,
    /// What its name and description cost in every conversation.
    pub listing_tokens: u64,
    /// What the rest of `SKILL.md` costs each time that it is loaded.
    pub body_tokens: u64,
    /// How the agent lists it among the others, if that was rehearsed.
    pub listed: Option<Listed>,
    pub tests: TestCounts,
    pub recall: Option<IntervalEstimate>,
    pub false_firing: Option<IntervalEstimate>,
    /// The share of its requests that each neighbour took.
    pub taken_by: BTreeMap<String, IntervalEstimate>,
    /// Of its tasks, with the skill.
    pub pass_rate: Option<IntervalEstimate>,
    /// In pass rate.
    pub gain: Option<IntervalEstimate>,
    pub score_gain: Option<IntervalEstimate>,
    /// The share of task trials in which it was loaded.
    pub loaded_in_tasks: Option<IntervalEstimate>,
    /// The agent's cost for one task with the skill.
    pub cost_per_use_usd: Option<Spread>,
    /// The same by list prices, where the agent reported none.
    pub estimated_cost_per_use_usd: Option<Spread>,
    pub trigger_run: Option<Basis>,
    pub task_run: Option<Basis>,
    pub out_of_date: bool,
    pub model_change: Option<ModelChange>,
    pub usage: Option<RealUse>,
    pub reason: Reason,
}

#[derive(Clone, Debug, Serialize)]
pub struct RealUse {
    #[serde(flatten)]
    pub counts: SkillUse,
    /// The corrected requests that are no tests yet.
    pub new_misses: usize,
}

impl Row {
    pub(crate) fn new(results: &Results, path: String, reason: Reason) -> Self {
        let Results {
            skill,
            triggers,
            tasks,
            change,
            ..
        } = results;
        let firing = triggers.as_ref().map(|it| &it.figures);
        let work = tasks.as_ref().map(|it| &it.figures);
        let runs = [SuiteKind::Trigger, SuiteKind::Task].map(|kind| results.basis(kind));
        let cost = work.and_then(|it| it.resources.cost_usd);
        Self {
            name: skill.name.clone(),
            path,
            dir: skill.dir.clone(),
            has_namesake: false,
            listing_tokens: listing_tokens(skill),
            body_tokens: estimated_tokens(Frontmatter::parse(&skill.text).body.trim().len()),
            listed: None,
            tests: TestCounts::of(results.suites.iter().copied()),
            recall: firing.and_then(|it| it.recall),
            false_firing: firing.and_then(|it| it.false_firing),
            taken_by: firing.map(|it| it.taken_by.clone()).unwrap_or_default(),
            pass_rate: work.and_then(|it| it.pass_rate),
            gain: work.and_then(|it| Some(it.gain?.passes.delta)),
            score_gain: work.and_then(|it| Some(it.gain?.scores.delta)),
            loaded_in_tasks: work.and_then(|it| it.loaded),
            cost_per_use_usd: cost,
            estimated_cost_per_use_usd: work.and_then(|it| it.resources.estimated_cost_usd),
            trigger_run: runs[0].cloned(),
            task_run: runs[1].cloned(),
            out_of_date: runs.into_iter().flatten().any(Basis::is_out_of_date),
            model_change: Some(*change).filter(|it| !it.is_empty()),
            usage: None,
            reason,
        }
    }

    /// Its name, or its path if another skill has that name.
    pub fn label(&self) -> &str {
        if self.has_namesake {
            &self.path
        } else {
            &self.name
        }
    }

    /// What it really takes of the listing, as far as the rehearsal shows.
    pub fn tokens_listed(&self) -> u64 {
        match self.listed {
            None | Some(Listed::InFull | Listed::InPart) => self.listing_tokens,
            Some(Listed::NameOnly) => estimated_tokens(self.name.len()),
            Some(Listed::Absent) => 0,
        }
    }

    /// The neighbour that took most of its requests.
    pub fn main_rival(&self) -> Option<(&String, &IntervalEstimate)> {
        let share = |estimate: &IntervalEstimate| estimate.value.unwrap_or(0.0);
        let rivals = self.taken_by.iter();
        rivals.max_by(|one, other| share(one.1).total_cmp(&share(other.1)))
    }

    pub fn runs(&self) -> impl Iterator<Item = &Basis> {
        self.trigger_run.iter().chain(&self.task_run)
    }

    /// Whether its tests of this kind lack a whole, current result from a real model.
    pub fn needs_measuring(&self, kind: SuiteKind) -> bool {
        let is_whole =
            |run: &Option<Basis>| run.as_ref().is_some_and(|it| it.holds() && !it.incomplete);
        match kind {
            SuiteKind::Trigger => self.tests.triggers > 0 && !is_whole(&self.trigger_run),
            SuiteKind::Task => self.tests.tasks > 0 && !is_whole(&self.task_run),
        }
    }

    pub(crate) fn add_usage(&mut self, usage: &Usage) {
        let Some(counts) = usage.skills.iter().find(|it| it.name == self.name) else {
            return;
        };
        let own = usage.requests.iter().filter(|it| it.skill == self.name);
        let new_misses = own.filter(|it| it.signal == Signal::Corrected && !it.tested && !it.cut);
        let real_use = RealUse {
            counts: counts.clone(),
            new_misses: new_misses.count(),
        };
        if real_use.new_misses > 0 {
            self.reason = self.reason.min(Reason::MissedInRealUse);
        }
        self.usage = Some(real_use);
    }
}

/// The model is not told of a skill that only a user can call.
fn listing_tokens(skill: &Skill) -> u64 {
    if !skill.model_invocable {
        return 0;
    }
    estimated_tokens(format!("- {}: {}\n", skill.name, skill.description).len())
}
