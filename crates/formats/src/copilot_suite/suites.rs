//! Sorts a file's cases into suites. A suite's cases share their skills and limits, which these
//! files may set for each case.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::rule::yes_or_no;
use skilltrial_core::{
    AgentSettings, Case, Code, Format, Gate, Limits, Metric, Problem, Scope, Skill, Source, Suite,
    SuiteDefaults, SuiteKind,
};

use super::tools;
use crate::ids::duplicate_id;
use crate::paired_skill::{no_skill, skill_called};
use crate::problems::quote;
use crate::reader::Reader;
use crate::skills::only_skill;
use crate::test_file::{EVAL_DEFAULTS, TRIGGER_DEFAULTS};
use crate::{paths, project_files};

pub struct PendingCase {
    pub case: Case,
    pub setup: CaseSetup,
    /// The skills that its checks are about.
    pub named: Vec<NamedSkill>,
    /// All its tags, with those that it has from its file.
    pub tags: Vec<String>,
}

/// Cases with the same set-up make one suite.
#[derive(Clone, Default, PartialEq)]
pub struct CaseSetup {
    /// The folders of the skills that the agent is offered. With `None`, it gets the skill under
    /// test and those that any check of the file names.
    pub skills: Option<Vec<PathBuf>>,
    pub agent: AgentSettings,
    pub timeout_seconds: u64,
    pub forces_skill: bool,
    pub skip: bool,
    /// It keeps cases that only check firing apart from the rest.
    pub is_set_apart: bool,
}

pub struct NamedSkill {
    pub name: String,
    pub must_fire: bool,
    pub source: Source,
}

/// What all the suites of one file share.
pub struct SuiteOutline<'a> {
    pub file: &'a Path,
    pub format: Format,
    pub tested: Option<Arc<Skill>>,
    /// What the file calls the skill under test.
    pub stated: Option<&'a str>,
    pub gate: Gate,
    pub repeats: Option<u32>,
    pub compares_with_baseline: bool,
    pub tags: Vec<String>,
    pub answer_key: Vec<PathBuf>,
}

/// The pass rule of both tools where a file sets no threshold.
pub fn every_trial_passes() -> Gate {
    Gate {
        scope: Scope::EveryCase,
        metric: Metric::PassRate,
        floor: 1.0,
    }
}

impl SuiteOutline<'_> {
    pub fn suites(&self, cases: Vec<PendingCase>, reader: &Reader) -> Vec<Suite> {
        report_duplicate_ids(&cases, reader);
        let usual = self.usual_skills(&cases, reader);
        let mut groups: Vec<Vec<PendingCase>> = Vec::new();
        for mut pending in cases {
            // A list of just the usual skills sets no case apart.
            let is_usual = |listed: &mut Vec<PathBuf>| {
                !usual.is_empty() && listed.iter().eq(usual.iter().map(|it| &it.dir))
            };
            pending.setup.skills.take_if(is_usual);
            for input in &mut Arc::make_mut(&mut pending.case.workspace).inputs {
                project_files::withhold(input, &self.answer_key);
            }
            let label = pending.case.should_trigger().map(yes_or_no);
            pending.case.stratum = label.unwrap_or_default().to_owned();
            match groups.iter_mut().find(|it| it[0].setup == pending.setup) {
                Some(group) => group.push(pending),
                None => groups.push(vec![pending]),
            }
        }
        let is_split = groups.len() > 1;
        let mut uses: HashMap<String, u32> = HashMap::new();
        let mut suites = Vec::new();
        for group in groups {
            let mut suite = self.suite(group, &usual, reader);
            if is_split && suite.kind == SuiteKind::Trigger {
                suite.id += "-triggers";
            }
            let number = uses.entry(suite.id.clone()).or_default();
            *number += 1;
            if *number > 1 {
                suite.id += &format!("-{number}");
            }
            suites.push(suite);
        }
        suites
    }

    /// Every case gets the same ones, since a listing of its own would give its label away.
    fn usual_skills(&self, cases: &[PendingCase], reader: &Reader) -> Vec<Arc<Skill>> {
        let mut skills = Vec::from_iter(self.tested.clone());
        for NamedSkill { name, .. } in cases.iter().flat_map(|pending| &pending.named) {
            if !skills.iter().any(|skill| skill.answers_to(name)) {
                skills.extend(skill_called(name, self.file, reader));
            }
        }
        skills
    }

    fn suite(&self, group: Vec<PendingCase>, usual: &[Arc<Skill>], reader: &Reader) -> Suite {
        let setup = group[0].setup.clone();
        let skills = match &setup.skills {
            Some(folders) => self.listed_skills(folders, reader),
            None => usual.to_vec(),
        };
        let required = group
            .iter()
            .flat_map(|it| &it.named)
            .filter(|it| it.must_fire);
        let required = Vec::from_iter(required);
        if skills.is_empty() && setup.skills.is_none() {
            reader.problems.add(no_skill(self.file, self.stated));
        } else if !setup.skip {
            report_absent(&required, &skills, reader);
        }
        let installs = reader.catalog.installs_for(&skills);
        let skill = self
            .skill_under_test(&skills, &required)
            .or_else(|| only_skill(&installs));

        let owner = match &skill {
            Some(skill) => &skill.name,
            None => self.stated.unwrap_or(paths::name(paths::parent(self.file))),
        };
        let id = format!("{owner}/{}", paths::stem(self.file));
        let defaults = SuiteDefaults {
            repeats: 1,
            window: TRIGGER_DEFAULTS.window,
            compares_with_baseline: self.compares_with_baseline,
            baseline_installs_nothing: true,
            ..EVAL_DEFAULTS
        };
        let tags_of = |it: &PendingCase| (it.case.id.clone(), it.tags.clone());
        let case_tags = group.iter().map(tags_of).collect();
        let cases = group.into_iter().map(|pending| pending.case).collect();
        let mut suite = Suite {
            forces_skill: setup.forces_skill && skill.is_some(),
            skill,
            installs,
            gates: vec![self.gate.clone()],
            agent: setup.agent,
            limits: Limits {
                timeout_seconds: Some(setup.timeout_seconds),
                ..Limits::default()
            },
            repeats: self.repeats,
            tags: self.tags.clone(),
            case_tags,
            skip: setup.skip,
            answer_key: self.answer_key.clone(),
            ..Suite::new(id, self.format, defaults, self.file, cases)
        };
        // A trigger trial has no user, so it would never hear the later turns.
        if suite.cases.iter().any(|case| case.user.is_some()) {
            suite.kind = SuiteKind::Task;
        }
        if suite.kind == SuiteKind::Task {
            for check in suite.cases.iter_mut().flat_map(|case| &mut case.checks) {
                check.is_uncompared = tools::watches_skills(&check.rule);
            }
        }
        suite
    }

    /// The skill under test takes the place of a listed one of its name, as `--skill` asks.
    fn listed_skills(&self, folders: &[PathBuf], reader: &Reader) -> Vec<Arc<Skill>> {
        let mut skills: Vec<Arc<Skill>> = Vec::new();
        for listed in folders.iter().filter_map(|it| reader.catalog.skill(it)) {
            if skills.iter().all(|skill| skill.name != listed.name) {
                let tested = self.tested.clone().filter(|it| it.name == listed.name);
                skills.push(tested.unwrap_or(listed));
            }
        }
        skills
    }

    /// The file's own skill if it is offered, or else the only one that must fire.
    fn skill_under_test(
        &self,
        skills: &[Arc<Skill>],
        required: &[&NamedSkill],
    ) -> Option<Arc<Skill>> {
        let is_tested =
            |skill: &&Arc<Skill>| self.tested.as_ref().is_some_and(|it| it.dir == skill.dir);
        let is_always_meant = |skill: &&Arc<Skill>| {
            !required.is_empty() && required.iter().all(|it| skill.answers_to(&it.name))
        };
        let tested = skills.iter().find(is_tested);
        tested
            .or_else(|| skills.iter().find(is_always_meant))
            .cloned()
    }
}

fn report_absent(required: &[&NamedSkill], skills: &[Arc<Skill>], reader: &Reader) {
    for NamedSkill { name, source, .. } in required {
        if !skills.iter().any(|skill| skill.answers_to(name)) {
            let message = format!("{} must fire, but the agent is not offered it", quote(name));
            let remedy = "Correct the name, or add its folder to the suite's skills.";
            let problem = Problem::error(Code::SkillNotInstalled, message);
            reader.problems.add(problem.at(source).remedy(remedy));
        }
    }
}

fn report_duplicate_ids(cases: &[PendingCase], reader: &Reader) {
    let mut taken = HashMap::new();
    for PendingCase { case, .. } in cases {
        if let Some(first) = taken.insert(&case.id, &case.source) {
            let problem = duplicate_id("case", &case.id, first, &case.source);
            reader.problems.add(problem);
        }
    }
}
