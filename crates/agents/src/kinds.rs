//! The agents that we can drive, and what we know of each.

use std::sync::Arc;

use skilltrial_core::{AgentKind, Code, Problem};

use crate::{Agent, Host, builtin, claude, codex, command, gemini, opencode};

/// In the order of choice: each agent program's name, and the version that the conformance tests run on.
const PROGRAMS: [(AgentKind, &str, &str); 4] = [
    (AgentKind::ClaudeCode, "claude", "2.1.358"),
    (AgentKind::Codex, "codex", "0.177.3"),
    (AgentKind::Gemini, "gemini", "0.72.0"),
    (AgentKind::Opencode, "opencode", "1.19.5"),
];

/// The agent of this kind as the user has it set up. The builtin agent picks its provider by `model`.
pub fn find(kind: AgentKind, model: Option<&str>, host: &Host) -> Result<Arc<dyn Agent>, Problem> {
    Ok(match kind {
        AgentKind::ClaudeCode => Arc::new(claude::ClaudeCode::find(host)?),
        AgentKind::Codex => Arc::new(codex::Codex::find(host)?),
        AgentKind::Gemini => Arc::new(gemini::Gemini::find(host)?),
        AgentKind::Opencode => Arc::new(opencode::OpenCode::find(host)?),
        AgentKind::Command => Arc::new(command::UsersCommand::find(host)?),
        AgentKind::Builtin => Arc::new(builtin::Builtin::connect(model, host.variables())?),
    })
}

/// The name of the agent's program, if it is one of those that we know.
pub(crate) fn program(kind: AgentKind) -> Option<&'static str> {
    PROGRAMS
        .into_iter()
        .find(|(known, ..)| *known == kind)
        .map(|(_, name, _)| name)
}

/// The first agent program on `PATH`. With none it is Claude Code, which then says how to install it.
pub fn first_installed(host: &Host) -> AgentKind {
    let installed = PROGRAMS
        .into_iter()
        .find(|(_, name, _)| host.program(name).is_some());
    installed.map_or(AgentKind::ClaudeCode, |(kind, ..)| kind)
}

/// A note, not an error: the rehearsal decides whether another version works.
pub fn untested_version(kind: AgentKind, version: &str) -> Option<Problem> {
    let (.., tested) = PROGRAMS
        .into_iter()
        .find(|(known, _, tested)| *known == kind && *tested != version)?;
    let message = format!(
        "skilltrial was tested with {kind} {tested}, not {version}; the rehearsal checks that it works"
    );
    Some(Problem::note(Code::UntestedVersion, message))
}
