//! Runs one arm's agent against the rehearsal's script.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use skilltrial_agents::{Agent, AgentOutput, AgentRequest, Flow, Host, Installed, Respondent};
use skilltrial_core::{Cancel, Code, Isolation, Problem, SetupNeeds, SuiteKind, Workspace};
use skilltrial_models::standin::{ModelRequest, StandIn};

use super::script::{self, Script};
use crate::arm::{Arm, SuitePlan};
use crate::conversation::Silent;
use crate::workspace::TrialWorkspace;

const TIMEOUT: Duration = Duration::from_secs(120);

/// A rehearsal that got as far as sending the prompt.
pub(super) struct RehearsalRun {
    pub installed: Vec<Installed>,
    pub tried_shell: bool,
    /// The request that carried the prompt.
    pub first_request: ModelRequest,
    pub output: AgentOutput,
}

/// The first case's files are in place, but none of the suite's commands is run.
pub(super) fn run(
    suite: &SuitePlan,
    arm: &Arm,
    agent: &dyn Agent,
    host: &Host,
    cancel: &Cancel,
) -> Result<RehearsalRun, Problem> {
    let case = arm.cases.first();
    let no_files = Workspace::default();
    let starting_state = case.map_or(&no_files, |case| &case.workspace);
    let workspace = TrialWorkspace::new(host, &arm.policy, starting_state, cancel)
        .map_err(|fault| failed(arm, fault.detail))?;
    // The case's files could bring a `git` of their own, so it runs only in a confinement.
    if arm.policy.isolation != Isolation::TemporaryFolder {
        workspace
            .make_repository(&arm.needs)
            .map_err(|fault| failed(arm, fault.detail))?;
    }
    let installed = arm
        .install_skills(&workspace)
        .map_err(|fault| failed(arm, fault.detail))?;

    let script = Arc::new(script_for(suite, arm, &installed));
    let tried_shell = script.tries_shell();
    let stand_in =
        StandIn::start(move |seen| script.reply(seen)).map_err(|error| failed(arm, error))?;
    let agent = agent
        .against_stand_in(&stand_in.url())
        .map_err(|problem| failed(arm, problem.message))?;

    let mut settings = arm.agent_settings.clone();
    if has_set_up(&arm.needs, starting_state) {
        // A server may need what the set-up installs.
        settings.mcp_servers.clear();
    }
    let has_user = case.is_some_and(|case| arm.user_of(case).is_some());
    let request = AgentRequest {
        settings: &settings,
        user: has_user.then_some(&Silent as &dyn Respondent),
        prompt: script::PROMPT,
        max_turns: None,
        timeout: TIMEOUT,
        ..arm.request(&installed, cancel)
    };
    let output = agent.run(&request, &workspace.sandbox, &mut |_| Flow::Continue);

    if let Some(fault) = output.transcript.ending.fault() {
        let problem = failed(arm, &fault.detail);
        if output.mcp_server_failed {
            return Err(problem.remedy(
                "run the server's command yourself; \
                 in a trial it starts in the workspace, with only the `env` given",
            ));
        }
        return Err(problem);
    }
    let mut requests = stand_in.requests().into_iter();
    let Some(first_request) = requests.find(script::is_main_conversation) else {
        return Err(failed(arm, "it sent the model no request with tools"));
    };
    Ok(RehearsalRun {
        installed,
        tried_shell,
        first_request,
        output,
    })
}

fn script_for(suite: &SuitePlan, arm: &Arm, installed: &[Installed]) -> Script {
    let to_load = Vec::from_iter(
        installed
            .iter()
            .filter(|it| suite.needs_offer(&it.skill, arm)),
    );
    if arm.planned.id.is_simulated() {
        return Script::picking(&to_load);
    }
    let mut script = Script::loading(&to_load);
    let is_left = |tool| !to_load.iter().any(|it| it.skill.disallows(tool));
    if !arm.grants.withheld_by_suite("Read") && is_left("Read") {
        script.read_a_file(&to_load, &arm.skills);
    }
    if suite.kind == SuiteKind::Task && arm.grants.allows("Bash") && is_left("Bash") {
        script.run_a_command();
    }
    script
}

fn has_set_up(needs: &SetupNeeds, workspace: &Workspace) -> bool {
    let packages = [
        &needs.python_packages,
        &needs.node_packages,
        &workspace.python_packages,
        &workspace.node_packages,
    ];
    packages.iter().any(|list| !list.is_empty())
        || !needs.setup.is_empty()
        || !workspace.setup.is_empty()
}

fn failed(arm: &Arm, reason: impl Display) -> Problem {
    let message = format!(
        "{} did not get through the rehearsal: {reason}",
        arm.planned.agent
    );
    Problem::error(Code::RehearsalFailed, message)
        .remedy("run `skilltrial doctor`, and check the suite's agent settings")
}
