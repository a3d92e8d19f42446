//! Agent adapters, the sandboxes they run in, and the supervisor that cleans up after them.
//! Knows nothing of checks or statistics.

mod agent;
mod builtin;
mod claude;
mod codex;
mod command;
mod credentials;
mod demands;
pub mod files;
mod gemini;
mod grants;
mod headless;
mod host;
mod image_agent;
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
mod user_config;

pub use agent::{Agent, AgentOutput, AgentRequest, Flow, SignIn};
pub use demands::RequiredCapabilities;
pub use grants::Grants;
pub use host::Host;
pub use kinds::{find, first_installed, untested_version};
pub use respondent::{Inquiry, Respondent};
pub use role::AgentModel;
pub use sandbox::{Area, Policy, Sandbox, SuiteShell, container};
pub use selector::Selector;
pub use skill_set::{Installed, SkillSet};
pub use skilltrial_core::text::shell_quote as quote; // TRANSITION
pub use spec::{AgentSpec, Capability, ProgramSpec};
