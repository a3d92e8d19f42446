//! The little that lists and histories need of a run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use skilltrial_core::{Manifest, Source, SuiteKind};
use skilltrial_report::html::{Run, Tally, parts};
use skilltrial_report::words;
use skilltrial_summary::Status;

/// From the plan alone.
pub struct Head {
    pub started_at: String,
    pub suites: Vec<SuiteHead>,
    /// The positions of each skill's suites.
    pub by_skill: HashMap<String, Vec<usize>>,
}

pub struct SuiteHead {
    pub id: String,
    pub kind: SuiteKind,
    pub source: Source,
    pub tests_hash: String,
    pub skill_hashes: BTreeMap<String, String>,
}

pub struct Digest {
    pub status: Status,
    pub verdict: String,
    pub heading: String,
    pub totals: String,
    /// In the head's order. `None` for a suite of which no trial was started.
    pub suites: Vec<Option<SuiteDigest>>,
}

pub struct SuiteDigest {
    pub status: Status,
    pub tally: Tally,
    /// Agent, model and method.
    pub setting: String,
}

impl Head {
    pub fn new(manifest: Manifest) -> Self {
        let mut by_skill = HashMap::<_, Vec<_>>::new();
        for (position, skill) in manifest
            .plan
            .suites
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, it.skill.clone()?)))
        {
            by_skill.entry(skill).or_default().push(position);
        }
        let suites = manifest.plan.suites.into_iter().map(|suite| SuiteHead {
            id: suite.id,
            kind: suite.kind,
            source: suite.source,
            tests_hash: suite.tests_hash,
            skill_hashes: suite.skill_hashes,
        });
        Self {
            started_at: manifest.plan.started_at,
            suites: suites.collect(),
            by_skill,
        }
    }
}

impl Digest {
    pub fn new(run: &Run) -> Self {
        let method = words::run::realism(run.summary)
            .map(|(label, _)| format!(" ({label})"))
            .unwrap_or_default();
        let suites = run.suites().map(|suite| {
            let (arm, summary) = suite
                .candidate()
                .filter(|(_, it)| it.trials.skipped < it.trials.planned)?;
            let statuses: Vec<_> = arm.cases.iter().map(parts::case_status).collect();
            let with = |status| statuses.iter().filter(|other| **other == status).count();
            let (passed, tests) = (with(Status::Pass), statuses.len());
            let pass_rate = summary.metrics.get("pass_rate").copied();
            let names: BTreeSet<_> = summary.models.iter().collect();
            let names = [summary.agent.to_string()]
                .into_iter()
                .chain(names.into_iter().cloned());
            Some(SuiteDigest {
                status: run.status(suite),
                tally: Tally {
                    passed,
                    open: tests - passed - with(Status::Fail),
                    tests,
                    pass_rate,
                },
                setting: words::list(names, 3) + &method,
            })
        });
        Self {
            status: parts::verdict_status(run.summary),
            verdict: parts::verdict_word(run.summary),
            heading: words::run::heading(run.summary).unwrap_or_default(),
            totals: words::run::totals(run.summary).join(" · "),
            suites: suites.collect(),
        }
    }
}
