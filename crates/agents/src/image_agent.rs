//! Finds the agent that runs a container's trials.

use std::sync::Arc;

use skilltrial_core::{AgentKind, Code, Problem};

use crate::container::ContainerImage;
use crate::{Agent, AgentSpec, Host};

impl ContainerImage {
    /// The agent program of the image, signed in as the user's own would be. The builtin agent
    /// stays outside, and runs only its commands in the container.
    pub fn agent(
        &self,
        kind: AgentKind,
        model: Option<&str>,
        host: &Host,
    ) -> Result<Arc<dyn Agent>, Problem> {
        let Some(program) = &AgentSpec::of(kind).program else {
            return crate::find(kind, model, host);
        };
        // The adapter must learn the version of the image's program, not of the user's.
        let host = self.host_with_program(program.name, host)?;
        let agent = match crate::find(kind, model, &host) {
            Err(problem) if problem.code == Code::AgentMissing => {
                let message = format!("`{}` does not run in {}", program.name, self.name);
                return Err(Problem::error(Code::AgentMissing, message)
                    .remedy("install it in the image, or pass --agent builtin"));
            }
            found => found?,
        };
        let caveat = agent.sign_in().caveat;
        if caveat.is_some_and(|caveat| caveat.code == Code::StoredLogin) {
            let message = format!("your stored login to {kind} cannot be used in a container");
            return Err(Problem::error(Code::StoredLogin, message).remedy(
                "put an API key or a token in the environment; \
                 for Claude Code, see `claude setup-token`",
            ));
        }
        Ok(agent)
    }
}
