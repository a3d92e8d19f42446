//! `--method`: the arms in which a model picks from descriptions instead of an agent running.

use std::sync::Arc;

use skilltrial_agents::{Agent, Selector};
use skilltrial_core::{ArmRole, Code, Method, ModelSource, Options, Problem, Suite, SuiteKind};

use super::builder::Builder;
use super::sides::ArmVariant;

impl<'s> Builder<'s, '_> {
    /// The sides that the method asks for, any simulated twins last. `None` leaves the suite out.
    pub(super) fn by_method(
        &mut self,
        mut sides: Vec<ArmVariant<'s>>,
        suite: &Suite,
        options: &Options,
    ) -> Option<Vec<ArmVariant<'s>>> {
        let simulated = |side: &ArmVariant<'s>, role| ArmVariant {
            role,
            is_simulated: true,
            ..side.clone()
        };
        // One verdict never rests on both kinds of trial, so `simulated` holds for the whole run or not at all.
        let is_all_simulated = self.selection.options.method == Some(Method::Simulated);
        match (suite.kind, is_all_simulated) {
            (SuiteKind::Task, true) => {
                let message = "simulated selection does no work, so tasks are left out";
                let problem = Problem::note(Code::SimulatedTasks, message);
                self.problems
                    .push(problem.remedy("run tasks with --method real or both"));
                return None;
            }
            (SuiteKind::Trigger, true) => {
                sides = sides.iter().map(|it| simulated(it, it.role)).collect()
            }
            (SuiteKind::Trigger, false) if options.method == Some(Method::Simulated) => {
                let message =
                    "`method: simulated` is set for one skill, but holds only for a whole run";
                let problem = Problem::warning(Code::NotApplied, message);
                self.problems
                    .push(problem.remedy("run that skill alone, or pass --method simulated"));
            }
            (SuiteKind::Trigger, false) if options.method == Some(Method::Both) => {
                let candidates = sides.iter().filter(|side| side.role == ArmRole::Candidate);
                sides.extend(Vec::from_iter(
                    candidates.map(|side| simulated(side, ArmRole::Simulated)),
                ));
            }
            (_, false) => {}
        }
        Some(sides)
    }
}

/// The agent that runs this side's trials.
pub(super) fn agent_for(
    side: &ArmVariant<'_>,
    agent: Arc<dyn Agent>,
) -> Result<Arc<dyn Agent>, Problem> {
    match (side.is_simulated, agent.realism()) {
        (false, _) => Ok(agent),
        (true, ModelSource::KeywordEstimate) => Err(Problem::error(
            Code::SimulatedOffline,
            "simulated selection needs a model to ask",
        )
        .remedy("name one with --model, or leave out --method")),
        (true, _) => Ok(Arc::new(Selector::new(agent))),
    }
}
