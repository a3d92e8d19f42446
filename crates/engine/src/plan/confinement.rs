//! What an arm's trials run in, what is hidden from them, and which variables they are given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_agents::container::ContainerImage;
use skilltrial_agents::{Host, SkillSet, can_be_shown};
use skilltrial_core::{
    AgentKind, Code, ConfigSection, Isolation, IsolationChoice, Problem, Skill, Suite, SuiteKind,
    SuiteSettings,
};

use crate::agent_cache::AgentCache;
use crate::arm::Arm;
use crate::select::Selection;

/// The image that a suite's trials run in, unless it asks for none or the user chose an isolation.
pub(crate) fn image(
    suite: &Suite,
    settings: &SuiteSettings,
    agents: &AgentCache<'_>,
    problems: &mut Vec<Problem>,
) -> Result<Option<Arc<ContainerImage>>, Problem> {
    let Some(container) = &suite.agent.container else {
        return Ok(None);
    };
    if settings.isolation != IsolationChoice::Auto {
        let message = "`driver: docker` is set aside by the choice of isolation: \
                       tasks use this machine's programs";
        problems.push(Problem::note(Code::ContainerOff, message));
        return Ok(None);
    }
    agents.image(container).map(Some).map_err(|mut problem| {
        let remedy = problem.remedy.take().unwrap_or_default();
        problem.remedy(format!(
            "{remedy}; or choose an --isolation to run without the container"
        ))
    })
}

/// The author's project, whose files and history hold the answers and the skill.
pub(super) fn hidden(
    suite: &Suite,
    skills: &SkillSet,
    under_test: &[Arc<Skill>],
    own_folders: &[PathBuf],
    selection: &Selection,
    host: &Host,
) -> Vec<PathBuf> {
    // The sandbox hides the home folder by its own rules, and those above it hold the programs.
    let can_hide_whole = |dir: &&Path| {
        dir.components().count() > 2 && !host.home().is_some_and(|home| home.starts_with(dir))
    };
    // A library is hidden whole where it can be, which takes one mount instead of hundreds.
    let library_roots = selection
        .library(suite)
        .into_iter()
        .flat_map(|library| &library.roots);
    let libraries = Vec::from_iter(library_roots.map(PathBuf::as_path).filter(can_hide_whole));
    let outside_libraries = skills
        .skills()
        .filter(|skill| !libraries.iter().any(|root| skill.dir.starts_with(root)));

    let mut paths = Vec::from_iter(suite.installs.iter().map(|install| install.root()));
    paths.extend(
        outside_libraries
            .chain(under_test)
            .map(|skill| skill.dir.as_path()),
    );
    paths.extend(
        suite
            .answer_key
            .iter()
            .chain(own_folders)
            .map(PathBuf::as_path),
    );
    let repositories = paths
        .iter()
        .filter_map(|path| path.ancestors().find(|dir| dir.join(".git").exists()));
    let projects = repositories
        .chain([selection.request.cwd.as_path()])
        .filter(can_hide_whole);

    let all = projects.chain(paths.iter().chain(&libraries).copied());
    let mut hidden = Vec::from_iter(all.map(Path::to_owned));
    hidden.sort();
    hidden.dedup();
    hidden
}

/// The variables that `skilltrial.yaml`, the test file and `--env` name, with their values.
pub(crate) fn named_variables(
    suite: &Suite,
    settings: &SuiteSettings,
    config: &ConfigSection,
    agents: &AgentCache<'_>,
    problems: &mut Vec<Problem>,
) -> BTreeMap<String, String> {
    let of_host = agents.host.variables();
    let mut env = config.env_values.clone();
    env.extend(suite.agent.env.clone());
    for name in &suite.agent.pass_env {
        if let Some(value) = of_host.get(name) {
            env.insert(name.clone(), value.clone());
        }
    }
    for entry in &settings.env {
        if let Some((name, value)) = entry.split_once('=') {
            env.insert(name.to_owned(), value.to_owned());
        } else if let Some(value) = of_host.get(entry) {
            env.insert(entry.clone(), value.clone());
        } else {
            let message = format!("the variable {entry} is to be passed to trials, but is not set");
            let remedy = format!("export {entry}, or take it out of --env and skilltrial.yaml");
            problems.push(Problem::error(Code::VariableUnset, message).remedy(remedy));
        }
    }
    agents.add_secrets(&env);
    env
}

/// What the arm needs of its isolation, and this machine cannot give.
pub(super) fn shortfalls(
    kind: SuiteKind,
    arm: &Arm,
    settings: &SuiteSettings,
    host: &Host,
) -> Vec<Problem> {
    let Arm { policy, grants, .. } = arm;
    let mut problems = Vec::new();
    let is_unconfined = policy.isolation == Isolation::TemporaryFolder;
    let user_decided_on_shell = grants.allows_some_shell()
        || !settings.allow_tools.is_empty()
        || arm
            .agent_settings
            .disallowed_tools
            .iter()
            .any(|tool| tool == "Bash");
    if is_unconfined && kind == SuiteKind::Task && !user_decided_on_shell {
        let why = host.bubblewrap().err().unwrap_or("--isolation none");
        let message = format!("tasks need a shell, and nothing confines one here ({why})");
        let remedy = format!(
            "{}, or pass --allow-tools Bash to let the agent run commands on this machine as you",
            host.bubblewrap_remedy()
        );
        problems.push(Problem::error(Code::NoConfinement, message).remedy(remedy));
    }
    if is_unconfined && !policy.network && grants.allows_some_shell() {
        let message = "`network: false` cannot be enforced on an unconfined shell";
        let remedy = format!(
            "{}, or take the setting out of skilltrial.yaml",
            host.bubblewrap_remedy()
        );
        problems.push(Problem::error(Code::NetworkUnenforced, message).remedy(remedy));
    }
    if policy.isolation == Isolation::AgentSandbox {
        problems.push(home_readable(arm.planned.agent));
    }
    for path in &policy.home_paths {
        if !can_be_shown(path, host) {
            let message = format!(
                "`readable` cannot show {}, which holds logins or keys",
                path.display()
            );
            let remedy = "name a narrower folder, or pass a token with --env";
            problems.push(Problem::warning(Code::NotApplied, message).remedy(remedy));
        }
    }
    let may_run_hooks = policy.isolation.encloses() || (is_unconfined && grants.allows("Bash"));
    if arm.skills.has_hooks() && !may_run_hooks {
        let message = "the skill's hooks are switched off, since they would run unconfined";
        let remedy = "use bubblewrap, or pass --isolation none --allow-tools Bash";
        problems.push(Problem::warning(Code::HooksOff, message).remedy(remedy));
    }
    problems
}

fn home_readable(agent: AgentKind) -> Problem {
    let message = if agent == AgentKind::ClaudeCode {
        "the agent's own sandbox hides your home folder from its shell, \
         but its file tools can read all there except the usual credentials"
            .to_owned()
    } else {
        format!("the sandbox of {agent} limits writing only, so a trial can read your home folder")
    };
    Problem::note(Code::HomeReadable, message)
        .remedy("use bubblewrap or a container for a skill that you do not trust")
}
