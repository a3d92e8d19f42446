//! A stored suite's present cases, and who grades them.

use std::collections::HashSet;
use std::sync::Arc;

use skilltrial_agents::Policy;
use skilltrial_core::{
    Case, Code, PlannedArm, PlannedSuite, Problem, SetupNeeds, Skill, Slot, Source, Suite,
};
use skilltrial_store::Floors;

use crate::agent_cache::AgentCache;
use crate::arm::{setup_needs, skills_under_test};
use crate::hash::FileHashes;
use crate::inputs::stored_hashes;
use crate::judges::JudgeConfig;
use crate::select::Selection;
use crate::{isolation, plan};

pub(super) struct RegradedSuite {
    /// For each arm, the cases that ran, as its variant has them now.
    cases: Vec<Vec<Case>>,
    pub under_test: Vec<Arc<Skill>>,
    pub needs: SetupNeeds,
    pub judge: Option<JudgeConfig>,
    /// What confines the checks' commands.
    pub policy: Policy,
}

impl RegradedSuite {
    /// It also gives `planned` today's cases and gates.
    pub fn new(
        planned: &mut PlannedSuite,
        selection: &Selection,
        floors: &Floors,
        agents: &AgentCache<'_>,
        hashes: &FileHashes,
        problems: &mut Vec<Problem>,
    ) -> Result<Self, Problem> {
        let Some(suite) = selection.suites.iter().find(|suite| suite.id == planned.id) else {
            let message = format!("the suite {} is no longer there", planned.id);
            return Err(Problem::error(Code::RegradeSuiteGone, message)
                .at(&Source::file(&planned.source.file))
                .remedy("regrade from the folder that the run was started in"));
        };
        let ran: HashSet<_> = planned.cases.iter().map(|case| case.id.clone()).collect();
        // A variant has its suite's cases in the same order.
        let cases_of = |version: &Suite| {
            let pairs = suite.cases.iter().zip(&version.cases);
            Vec::from_iter(
                pairs
                    .filter(|(case, _)| ran.contains(&case.id))
                    .map(|(_, case)| case.clone()),
            )
        };
        let cases = cases_of(suite);
        let is_compared = planned.arms.iter().any(|arm| arm.against.is_some());
        planned.kind = suite.kind;
        planned.silenced = selection.silence.codes(suite.skill.as_deref());
        planned.gates = plan::gates(suite, selection, floors);
        planned.cases = plan::planned_cases(&cases, is_compared);
        stored_hashes::hash_tests(planned, &[&cases], hashes, &selection.request.cwd);

        let settings = selection.settings_for(suite);
        let config = selection.config_for(suite);
        let image = plan::image(suite, &settings, agents, problems)?;
        let mut checks = cases.iter().flat_map(|case| &case.checks);
        let mut judge = None;
        if checks.any(|check| check.rule.needs().judge)
            && let Some(arm) = planned.arms.first()
        {
            judge = Some(JudgeConfig::new(
                arm.agent,
                arm.model.as_deref(),
                image.as_ref(),
                &settings.judge,
                agents,
            )?);
        }
        let mut policy = match &image {
            Some(image) => Policy::in_container(image),
            None => Policy::new(isolation::for_checks(settings.isolation, agents.host)?),
        };
        policy.env = plan::named_variables(suite, &settings, config, agents, problems);
        policy.home_paths = config.needs.readable.clone();
        policy.hidden = vec![selection.request.cwd.clone()];
        Ok(Self {
            cases: planned
                .arms
                .iter()
                .map(|arm| cases_of(variant_of(arm, suite)))
                .collect(),
            under_test: skills_under_test(suite),
            needs: setup_needs(config, &skills_under_test(suite)),
            judge,
            policy,
        })
    }

    pub fn case(&self, slot: Slot) -> &Case {
        &self.cases[slot.arm][slot.case]
    }
}

fn variant_of<'a>(arm: &PlannedArm, suite: &'a Suite) -> &'a Suite {
    let variant = suite
        .variants
        .iter()
        .find(|variant| variant.name == arm.id.variant());
    variant.map_or(suite, |variant| &variant.suite)
}
