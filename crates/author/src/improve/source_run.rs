//! Finds the stored run that a revision is written from.
//!
//! Throughout, `planned` holds the skill's task suites as they would run now.

use skilltrial_core::{AgentKind, ArmRole, Code, PlannedCase, PlannedSuite, Problem};
use skilltrial_files::changed_since;
use skilltrial_history::{StoredRun, run_folders_latest_first};
use skilltrial_store::Store;

use super::feedback::FEEDBACK_FILE;
use crate::session::AuthorSession;

const RUNS_SEARCHED: usize = 20;

/// The run that `--run` names. If the skill has changed since then, that is only a warning.
pub fn named(
    session: &AuthorSession<'_>,
    planned: &[PlannedSuite],
    name: &str,
) -> Result<StoredRun, Problem> {
    let run = StoredRun::load(&Store::in_folder(&session.request.cwd).find(name)?)?;
    let stored = shared_suites(&run, planned);
    if stored.is_empty() {
        let message = format!("run {name} has no task of {}", session.skill.name);
        return Err(Problem::error(Code::NoOutputs, message)
            .remedy("leave --run out, and the tasks are run first"));
    }
    if !has_same_skill(session, &stored) {
        let message = format!("the skill has changed since run {name}");
        session.report(Problem::warning(Code::OutOfDate, message));
    }
    Ok(run)
}

/// The newest run that tested these tasks on this agent and model, with the skill as it is now.
/// Under `--fresh`, only a run with feedback is taken. The search never goes past a run with
/// feedback.
pub fn newest(session: &AuthorSession<'_>, planned: &[PlannedSuite]) -> Option<StoredRun> {
    let folders = run_folders_latest_first(&session.request.cwd).take(RUNS_SEARCHED);
    for run in folders.filter_map(|folder| StoredRun::load(&folder).ok()) {
        let stored = shared_suites(&run, planned);
        if stored.is_empty() {
            continue;
        }
        let has_feedback = run.folder.join(FEEDBACK_FILE).exists();
        let is_reusable = !session.checkpoint.is_fresh
            && run.manifest.outcome.stopped.is_none()
            && has_every_case(&stored, planned);
        if (has_feedback || is_reusable)
            && has_same_agents(&stored, planned)
            && has_same_skill(session, &stored)
        {
            return Some(run);
        }
        if has_feedback {
            let id = &run.manifest.plan.id;
            let message =
                format!("the feedback on run {id} is about another version, agent or model");
            session.report(
                Problem::note(Code::OldFeedback, message)
                    .remedy(format!("pass --run {id} to use it")),
            );
            break;
        }
    }
    None
}

/// The run's suites that are also planned now.
fn shared_suites<'r>(run: &'r StoredRun, planned: &[PlannedSuite]) -> Vec<&'r PlannedSuite> {
    let stored = run.manifest.plan.suites.iter();
    stored
        .filter(|then| planned.iter().any(|now| now.id == then.id))
        .collect()
}

fn has_same_skill(session: &AuthorSession<'_>, stored: &[&PlannedSuite]) -> bool {
    stored.iter().all(|suite| {
        changed_since(&suite.skill_hashes, &session.skill, &session.project_suites).is_empty()
    })
}

fn has_same_agents(stored: &[&PlannedSuite], planned: &[PlannedSuite]) -> bool {
    planned.iter().all(|now| {
        stored
            .iter()
            .filter(|then| then.id == now.id)
            .all(|then| agents_and_models(then) == agents_and_models(now))
    })
}

fn agents_and_models(suite: &PlannedSuite) -> Vec<(AgentKind, Option<&str>)> {
    let under_test = suite
        .arms
        .iter()
        .filter(|arm| arm.role == ArmRole::Candidate);
    under_test
        .map(|arm| (arm.agent, arm.model.as_deref()))
        .collect()
}

/// Whether every planned case ran with the prompt and the checks that it has now.
fn has_every_case(stored: &[&PlannedSuite], planned: &[PlannedSuite]) -> bool {
    planned.iter().all(|now| {
        let stored_cases = stored
            .iter()
            .filter(|then| then.id == now.id)
            .flat_map(|then| &then.cases);
        now.cases
            .iter()
            .all(|case| stored_cases.clone().any(|then| is_same_case(then, case)))
    })
}

fn is_same_case(then: &PlannedCase, now: &PlannedCase) -> bool {
    let checks_then = then.checks.iter().map(|check| &check.description);
    let checks_now = now.checks.iter().map(|check| &check.description);
    then.id == now.id && then.prompt == now.prompt && checks_then.eq(checks_now)
}
