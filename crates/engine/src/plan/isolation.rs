//! What confines an arm's trials, what is hidden from them, and what they are handed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_agents::container::Image;
use skilltrial_agents::{Agent, Grants, Host, Policy, SkillSet};
use skilltrial_core::{
    Code, Isolation, IsolationChoice, Options, Problem, Settings, Skill, Suite, SuiteKind,
};

use super::AgentCache;
use crate::Selection;

/// The image that a suite's trials run in, unless it asks for none or the user chose another isolation.
pub(crate) fn image(
    suite: &Suite,
    options: &Options,
    roster: &AgentCache<'_>,
    problems: &mut Vec<Problem>,
) -> Result<Option<Arc<Image>>, Problem> {
    let Some(container) = &suite.agent.container else {
        return Ok(None);
    };
    if options.isolation.unwrap_or_default() != IsolationChoice::Auto {
        let message = "`driver: docker` is set aside by the choice of isolation: tasks use this machine's programs";
        problems.push(Problem::note(Code::ContainerOff, message));
        return Ok(None);
    }
    roster.image(container).map(Some).map_err(|mut problem| {
        let remedy = problem.remedy.take().unwrap_or_default();
        problem.remedy(format!(
            "{remedy}; or choose an --isolation to run without the container"
        ))
    })
}

/// The strongest confinement that works here, unless the user chose one.
pub(crate) fn choose(
    options: &Options,
    agent: Option<&dyn Agent>,
    host: &Host,
    problems: &mut Vec<Problem>,
) -> Isolation {
    let has_own = agent.is_some_and(Agent::has_own_sandbox);
    let mut unavailable = |message: String| {
        problems.push(
            Problem::error(Code::IsolationUnavailable, message)
                .remedy("see `skilltrial doctor`, or leave out --isolation"),
        );
        Isolation::TemporaryFolder
    };
    match options.isolation.unwrap_or_default() {
        IsolationChoice::None => Isolation::TemporaryFolder,
        IsolationChoice::Agent if has_own => Isolation::AgentSandbox,
        IsolationChoice::Agent => {
            unavailable("the agent has no sandbox of its own that works here".into())
        }
        choice => match host.bubblewrap() {
            Ok(_) => Isolation::Bubblewrap,
            Err(why) if choice == IsolationChoice::Bubblewrap => {
                unavailable(format!("bubblewrap does not work here: {why}"))
            }
            Err(_) if has_own => Isolation::AgentSandbox,
            Err(_) => Isolation::TemporaryFolder,
        },
    }
}

pub(super) fn weaker(isolation: Isolation, other: Option<Isolation>) -> Isolation {
    match (isolation, other) {
        (_, Some(Isolation::Container)) => isolation,
        (Isolation::Container | Isolation::Bubblewrap, Some(other))
        | (_, Some(other @ Isolation::TemporaryFolder)) => other,
        _ => isolation,
    }
}

/// The author's project, whose files and history hold the answers and the skill.
pub(super) fn hidden(
    suite: &Suite,
    skills: &SkillSet,
    subjects: &[Arc<Skill>],
    own_folders: &[PathBuf],
    selection: &Selection,
    host: &Host,
) -> Vec<PathBuf> {
    // The home folder and those above it hold the user's programs too.
    let is_project = |dir: &&Path| {
        dir.components().count() > 2 && !host.home().is_some_and(|home| home.starts_with(dir))
    };
    let sources = suite.installs.iter().map(|install| install.root());
    // A library is hidden whole where it can be: one mount instead of hundreds.
    let libraries = selection
        .library(suite)
        .map_or(&[][..], |library| &library.roots);
    let libraries: Vec<_> = libraries
        .iter()
        .map(PathBuf::as_path)
        .filter(is_project)
        .collect();
    let skills = skills
        .skills()
        .filter(|skill| !libraries.iter().any(|root| skill.dir.starts_with(root)));
    let sources = sources.chain(skills.chain(subjects).map(|skill| skill.dir.as_path()));
    let named: Vec<&Path> = sources
        .chain(
            suite
                .answer_key
                .iter()
                .chain(own_folders)
                .map(PathBuf::as_path),
        )
        .collect();
    let repositories = named
        .iter()
        .filter_map(|path| path.ancestors().find(|dir| dir.join(".git").exists()));
    let projects = repositories
        .chain([selection.request.cwd.as_path()])
        .filter(is_project);
    let mut hidden: Vec<_> = projects
        .chain(named.iter().chain(&libraries).copied())
        .map(Path::to_owned)
        .collect();
    hidden.sort();
    hidden.dedup();
    hidden
}

/// The variables that `skilltrial.yaml`, the test file and `--env` name, in rising precedence.
pub(crate) fn named_variables(
    suite: &Suite,
    settings: &Settings,
    options: &Options,
    roster: &AgentCache<'_>,
    problems: &mut Vec<Problem>,
) -> BTreeMap<String, String> {
    let mut env = settings.env_values.clone();
    env.extend(suite.agent.env.clone());
    let passed = |name: &String| Some((name.clone(), roster.host.variables().get(name)?.clone()));
    env.extend(suite.agent.pass_env.iter().filter_map(passed));
    for entry in settings.options.env.iter().chain(&options.env).flatten() {
        match entry
            .split_once('=')
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .or_else(|| passed(entry))
        {
            Some((name, value)) => _ = env.insert(name, value),
            None => problems.push(
                Problem::error(
                    Code::VariableUnset,
                    format!("the variable {entry} is to be passed to trials, but is not set"),
                )
                .remedy(format!(
                    "export {entry}, or take it out of --env and skilltrial.yaml"
                )),
            ),
        }
    }
    roster.keep_secret(&env);
    env
}

/// What this machine cannot give a suite.
pub(super) fn shortfalls(
    suite: &Suite,
    policy: &Policy,
    grants: &Grants,
    skills: &SkillSet,
    allow_tools: &[String],
    host: &Host,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    let is_unconfined = policy.isolation == Isolation::TemporaryFolder;
    let shell_is_settled = grants.allows_some_shell()
        || !allow_tools.is_empty()
        || suite.agent.disallowed_tools.iter().any(|it| it == "Bash");
    if is_unconfined && suite.kind == SuiteKind::Task && !shell_is_settled {
        let why = host.bubblewrap().err().unwrap_or("--isolation none");
        let message = format!("tasks need a shell, and nothing confines one here ({why})");
        let remedy = "install bubblewrap, or pass --allow-tools Bash to let the agent run commands on this machine as you";
        problems.push(Problem::error(Code::NoConfinement, message).remedy(remedy));
    }
    if is_unconfined && !policy.network && grants.allows_some_shell() {
        let problem = Problem::error(
            Code::NetworkUnenforced,
            "`network: false` cannot be enforced on an unconfined shell",
        );
        problems
            .push(problem.remedy("install bubblewrap, or take the setting out of skilltrial.yaml"));
    }
    if !policy.isolation.encloses()
        && skills.has_hooks()
        && !(is_unconfined && grants.allows("Bash"))
    {
        let problem = Problem::warning(
            Code::HooksOff,
            "the skill's hooks are switched off, since they would run unconfined",
        );
        problems
            .push(problem.remedy("use bubblewrap, or pass --isolation none --allow-tools Bash"));
    }
    problems
}
