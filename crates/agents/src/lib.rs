//! Agent adapters, the sandboxes they run in, and the supervisor that cleans up after them.
//! Knows nothing of checks or statistics.
//!
//! An adapter starts its agent and decodes what it reports into `AgentEvent`s. One `Recorder` builds
//! the transcript from those, and decides when a trial must end.

mod agent;
mod builtin;
mod capabilities;
mod claude;
mod codex;
mod command;
mod copilot;
mod credentials;
mod event;
mod gemini;
#[cfg(test)]
mod golden;
mod grants;
mod headless;
mod host;
mod image_agent;
mod installation;
mod kinds;
pub mod logs;
mod mcp_servers;
mod opencode;
mod process;
mod recorder;
pub mod render;
mod respondent;
mod role;
mod running;
mod sandbox;
mod selector;
mod skill_links;
mod skill_set;
mod spec;
pub mod supervisor;
#[cfg(test)]
mod testing;
mod user_config;
mod wire;

pub use agent::{Agent, AgentOutput, AgentRequest, Flow, SignIn};
pub use capabilities::RequiredCapabilities;
pub use grants::Grants;
pub use host::Host;
pub use kinds::{find, first_installed, untested_version};
pub use respondent::{Inquiry, Respondent};
pub use role::AgentModel;
pub use sandbox::{Area, Policy, Sandbox, SuiteShell, can_be_shown, container, is_loader_variable};
pub use selector::Selector;
pub use skill_set::{Installed, SkillSet};
pub use spec::{AgentSpec, Capability, ProgramSpec};
