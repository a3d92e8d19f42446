//! Finds an agent on this machine.

use std::sync::Arc;

use skilltrial_core::{AgentKind, Code, Problem};

use crate::{Agent, AgentSpec, Host, builtin, claude, codex, command, copilot, gemini, opencode};

/// The agent of this kind as the user has it set up. The builtin agent picks its provider by `model`.
pub fn find(kind: AgentKind, model: Option<&str>, host: &Host) -> Result<Arc<dyn Agent>, Problem> {
    Ok(match kind {
        AgentKind::ClaudeCode => Arc::new(claude::ClaudeCode::find(host)?),
        AgentKind::Codex => Arc::new(codex::Codex::find(host)?),
        AgentKind::Gemini => Arc::new(gemini::Gemini::find(host)?),
        AgentKind::Opencode => Arc::new(opencode::OpenCode::find(host)?),
        AgentKind::Copilot => Arc::new(copilot::Copilot::find(host)?),
        AgentKind::Command => Arc::new(command::UserAdapter::find(host)?),
        AgentKind::Builtin => Arc::new(builtin::Builtin::connect(model, host.variables())?),
    })
}

/// The first agent program on `PATH`. With none it is Claude Code, which then says how to
/// install it.
pub fn first_installed(host: &Host) -> AgentKind {
    for spec in AgentSpec::all() {
        if let Some(program) = spec.program
            && host.program(program.name).is_some()
        {
            return spec.kind;
        }
    }
    AgentKind::ClaudeCode
}

/// This is only a note, because the rehearsal decides whether another version works.
pub fn untested_version(kind: AgentKind, version: &str) -> Option<Problem> {
    let tested = AgentSpec::of(kind).program?.tested_version;
    if tested == version {
        return None;
    }
    let message = format!(
        "skilltrial was tested with {kind} {tested}, not {version}; \
         the rehearsal checks that it works"
    );
    Some(Problem::note(Code::UntestedVersion, message))
}
