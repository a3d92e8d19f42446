//! Chooses what confines an agent, a judge or a check's command.

use skilltrial_agents::{Agent, Host};
use skilltrial_core::{Code, Isolation, IsolationChoice, Problem};

/// The strongest isolation that works here, unless the user chose one.
pub(crate) fn choose(
    choice: IsolationChoice,
    agent: Option<&dyn Agent>,
    host: &Host,
) -> Result<Isolation, Problem> {
    strongest(choice, agent.is_some_and(Agent::has_own_sandbox), host)
}

/// The same where only checks run. Beside an agent's own sandbox, it is we who confine those.
pub(crate) fn for_checks(choice: IsolationChoice, host: &Host) -> Result<Isolation, Problem> {
    let can_confine = cfg!(target_os = "macos") || host.bubblewrap().is_ok();
    strongest(choice, can_confine, host)
}

fn strongest(
    choice: IsolationChoice,
    has_own_sandbox: bool,
    host: &Host,
) -> Result<Isolation, Problem> {
    match choice {
        IsolationChoice::None => Ok(Isolation::TemporaryFolder),
        IsolationChoice::Agent if has_own_sandbox => Ok(Isolation::AgentSandbox),
        IsolationChoice::Agent => Err(unavailable(
            "the agent has no sandbox of its own that works here".to_owned(),
        )),
        IsolationChoice::Bubblewrap => match host.bubblewrap() {
            Ok(_) => Ok(Isolation::Bubblewrap),
            Err(why) => Err(unavailable(format!("bubblewrap does not work here: {why}"))),
        },
        IsolationChoice::Auto if host.bubblewrap().is_ok() => Ok(Isolation::Bubblewrap),
        IsolationChoice::Auto if has_own_sandbox => Ok(Isolation::AgentSandbox),
        IsolationChoice::Auto => Ok(Isolation::TemporaryFolder),
    }
}

fn unavailable(message: String) -> Problem {
    Problem::error(Code::IsolationUnavailable, message)
        .remedy("see `skilltrial doctor`, or leave out --isolation")
}

/// A run says that it had the weakest isolation of any of its arms.
pub(crate) fn weakest(isolations: impl Iterator<Item = Isolation>) -> Isolation {
    let strength = |isolation: &Isolation| match isolation {
        Isolation::TemporaryFolder => 0,
        Isolation::AgentSandbox => 1,
        Isolation::Bubblewrap => 2,
        Isolation::Container => 3,
    };
    isolations
        .min_by_key(strength)
        .unwrap_or(Isolation::TemporaryFolder)
}
