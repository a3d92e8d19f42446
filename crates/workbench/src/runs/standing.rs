//! What the stored runs say of a skill: its newest results, whether they still hold, and its history.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use skilltrial_core::{Skill, Suite, SuiteKind};
use skilltrial_report::html::{Past, Tally};
use skilltrial_summary::Status;

use super::digest::{Head, SuiteDigest, SuiteHead};
use super::{Entry, Runs};

const RUNS_IN_HISTORY: usize = 10;

/// A skill, as far as it takes to find its results.
pub struct Owner<'a> {
    pub skill: &'a Skill,
    pub suites: Vec<&'a Suite>,
    /// Another skill has its name, so its results are known by their test files.
    pub has_namesake: bool,
}

/// The newest result of one kind of test.
pub struct LatestResult {
    pub run: Arc<Entry>,
    /// The positions of the skill's suites in that run.
    pub suites: Vec<usize>,
    pub status: Status,
    pub tally: Tally,
    pub setting: String,
    /// The skill's files that have changed since. With any, the result is out of date.
    pub changed: Vec<String>,
}

impl Owner<'_> {
    fn suites_in(&self, run: &Head, kind: Option<SuiteKind>) -> Vec<usize> {
        let is_wanted = |suite: &SuiteHead| {
            let has_its_file = || {
                self.suites
                    .iter()
                    .any(|own| own.source.file.ends_with(&suite.source.file))
            };
            kind.is_none_or(|kind| suite.kind == kind) && (!self.has_namesake || has_its_file())
        };
        let named = run
            .by_skill
            .get(&self.skill.name)
            .into_iter()
            .flatten()
            .copied();
        named
            .filter(|position| run.suites.get(*position).is_some_and(is_wanted))
            .collect()
    }
}

/// Gives the positions of some of a run's suites.
type Pick<'a> = &'a dyn Fn(&Head) -> Vec<usize>;
type Part<'e> = (usize, &'e SuiteHead, &'e SuiteDigest);

impl Runs {
    /// `runs` come newest first.
    pub fn standing(
        &self,
        owner: &Owner,
        kind: SuiteKind,
        runs: &[Arc<Entry>],
    ) -> Option<LatestResult> {
        runs.iter().find_map(|run| {
            let parts = self.parts(run, &|head| owner.suites_in(head, Some(kind)));
            let (_, head, digest) = parts.first()?;
            let then = Some(&head.skill_hashes).filter(|hashes| !hashes.is_empty());
            let changed = |then| {
                skilltrial_engine::changed_since(then, owner.skill, owner.suites.iter().copied())
            };
            Some(LatestResult {
                run: Arc::clone(run),
                suites: parts.iter().map(|(position, ..)| *position).collect(),
                status: status(&parts),
                tally: tally(&parts, kind)?,
                setting: digest.setting.clone(),
                changed: then.map(changed).unwrap_or_default(),
            })
        })
    }

    pub fn history_of_skill(&self, owner: &Owner, runs: &[Arc<Entry>]) -> Vec<Past> {
        self.history(runs.iter().cloned(), None, &|head| {
            owner.suites_in(head, None)
        })
    }

    /// Empty if no earlier run had any of its suites.
    pub fn history_of_run(&self, run: &Entry) -> Vec<Past> {
        let ids: HashSet<_> = run.head.suites.iter().map(|suite| &suite.id).collect();
        let shared = |head: &Head| {
            head.suites
                .iter()
                .enumerate()
                .filter(|(_, it)| ids.contains(&it.id))
                .map(|(at, _)| at)
                .collect()
        };
        let earlier = self.newest_first().filter(|other| other.id < run.id);
        let runs = self.entry(&run.folder).into_iter().chain(earlier);
        Some(self.history(runs, Some(&run.id), &shared))
            .filter(|history| history.len() > 1)
            .unwrap_or_default()
    }

    fn history(
        &self,
        runs: impl Iterator<Item = Arc<Entry>>,
        current: Option<&str>,
        pick: Pick,
    ) -> Vec<Past> {
        let runs: Vec<_> = runs
            .filter(|run| !self.parts(run, pick).is_empty())
            .take(RUNS_IN_HISTORY + 1)
            .collect();
        let parts: Vec<_> = runs.iter().map(|run| self.parts(run, pick)).collect();
        let past = |(position, (run, now)): (usize, (&Arc<Entry>, &Vec<Part>))| {
            let is_current = current == Some(&run.id);
            Past {
                href: (!is_current).then(|| run.href()),
                is_current,
                started_at: run.head.started_at.clone(),
                status: status(now),
                setting: now
                    .first()
                    .map(|(.., digest)| digest.setting.clone())
                    .unwrap_or_default(),
                changes: changes(now, parts.get(position + 1..).unwrap_or_default()),
                triggers: tally(now, SuiteKind::Trigger),
                tasks: tally(now, SuiteKind::Task),
            }
        };
        runs.iter()
            .zip(&parts)
            .enumerate()
            .take(RUNS_IN_HISTORY)
            .map(past)
            .collect()
    }

    /// Reads the run's trials only if its plan has a suite that is wanted.
    fn parts<'e>(&self, run: &'e Entry, pick: Pick) -> Vec<Part<'e>> {
        let part = |at: usize| {
            Some((
                at,
                run.head.suites.get(at)?,
                self.digest(run)?.suites.get(at)?.as_ref()?,
            ))
        };
        pick(&run.head).into_iter().filter_map(part).collect()
    }
}

fn status(parts: &[Part]) -> Status {
    parts
        .iter()
        .map(|(.., digest)| digest.status)
        .max()
        .unwrap_or(Status::NotApplicable)
}

fn tally(parts: &[Part], kind: SuiteKind) -> Option<Tally> {
    let tallies = parts
        .iter()
        .filter(|(_, head, _)| head.kind == kind)
        .map(|(.., digest)| digest.tally);
    tallies.reduce(|one, other| Tally {
        passed: one.passed + other.passed,
        open: one.open + other.open,
        tests: one.tests + other.tests,
        pass_rate: None,
    })
}

/// Each suite is set beside the last run that had it.
fn changes(now: &[Part], earlier: &[Vec<Part>]) -> Vec<&'static str> {
    let mut changes = BTreeSet::new();
    for (_, head, _) in now {
        let Some((_, then, _)) = earlier
            .iter()
            .flatten()
            .find(|(_, then, _)| then.id == head.id)
        else {
            continue;
        };
        let is_test = |name: &String| {
            now.iter()
                .any(|(_, suite, _)| suite.source.file.ends_with(name))
        };
        let mut names = head.skill_hashes.keys().chain(then.skill_hashes.keys());
        let differs = names.any(|name| {
            head.skill_hashes.get(name) != then.skill_hashes.get(name) && !is_test(name)
        });
        changes.extend(differs.then_some("skill changed"));
        changes.extend((head.tests_hash != then.tests_hash).then_some("tests changed"));
    }
    changes.into_iter().collect()
}
