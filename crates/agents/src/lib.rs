//! Agent adapters, the sandboxes they run in, and the supervisor that cleans up after them.
//! Knows nothing of checks or statistics.

mod agent;
mod builtin;
mod claude;
mod codex;
mod command;
pub mod container;
mod demands;
pub mod files;
mod gemini;
mod grants;
mod headless;
mod host;
mod kinds;
mod opencode;
mod process;
mod respondent;
mod role;
mod sandbox;
mod selector;
mod skill_set;
mod spec;
pub mod supervisor;

pub use agent::{Agent, AgentOutput, AgentRequest, Flow, SignIn};
pub use demands::RequiredCapabilities;
pub use grants::Grants;
pub use host::Host;
pub use kinds::{find, first_installed, untested_version};
pub use respondent::{Inquiry, Respondent};
pub use role::AgentModel;
pub use sandbox::{Area, Policy, Sandbox, SuiteShell, quote};
pub use selector::Selector;
pub use skill_set::{Installed, SkillSet};
pub use spec::{AgentSpec, Capability, ProgramSpec};
