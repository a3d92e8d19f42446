//! Agent adapters, the sandboxes they run in, and the supervisor that cleans up after them.
//! Knows nothing of checks or statistics.

mod agent;
mod builtin;
mod claude;
pub mod container;
pub mod files;
mod grants;
mod host;
mod process;
mod respondent;
mod role;
mod sandbox;
mod selector;
mod skill_set;
pub mod supervisor;

use std::sync::Arc;

use skilltrial_core::{AgentKind, Problem};

pub use agent::{Agent, Brief, Flow, Ran, SignIn};
pub use grants::Grants;
pub use host::Host;
pub use respondent::{Inquiry, Respondent};
pub use role::AgentModel;
pub use sandbox::{Area, Policy, Sandbox, SuiteShell, quote};
pub use selector::Selector;
pub use skill_set::{Installed, SkillSet};

/// The agent of this kind as the user has it set up. The builtin agent picks its provider by `model`.
pub fn find(kind: AgentKind, model: Option<&str>, host: &Host) -> Result<Arc<dyn Agent>, Problem> {
    match kind {
        AgentKind::ClaudeCode => Ok(Arc::new(claude::ClaudeCode::find(host)?)),
        AgentKind::Builtin => Ok(Arc::new(builtin::Builtin::connect(model, host.variables())?)),
        AgentKind::Codex | AgentKind::Gemini | AgentKind::Opencode => {
            Err(Problem::error("agent-unsupported", format!("skilltrial cannot drive {kind} yet"))
                .remedy("pass --agent claude-code or --agent builtin"))
        }
    }
}
