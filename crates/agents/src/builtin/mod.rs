//! Our own small agent: a tool loop over a provider's API, for those with no agent program.

mod prompt;
mod session;
mod tool_check;
mod tool_specs;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;

use skilltrial_core::secret::names_a_secret;
use skilltrial_core::{AgentKind, Cause, ModelSource, Problem, Transcript, Unmeasured};
use skilltrial_models::{Connection, Protocol, connect};

use crate::agent::endpoint;
use crate::{Agent, AgentOutput, AgentRequest, AgentSpec, Flow, Sandbox, SignIn};
use tool_check::ToolCheck;

/// The model that stands for the keyword estimate.
const OFFLINE: &str = "offline";
const DEFAULT_MAX_TURNS: u32 = 100;

pub(crate) struct Builtin {
    connection: Connection,
    /// The model that the connection was asked for, which it may know by another name.
    requested_model: Option<String>,
    variables: BTreeMap<String, String>,
    tool_check: ToolCheck,
}

impl Builtin {
    pub fn connect(
        model: Option<&str>,
        variables: &BTreeMap<String, String>,
    ) -> Result<Self, Problem> {
        let connection = connect(model, variables)?;
        let is_hosted = endpoint(variables).is_none() || connection.model.contains("claude");
        let tool_check = if is_hosted || connection.model == OFFLINE {
            ToolCheck::passed()
        } else {
            ToolCheck::default()
        };
        Ok(Self {
            connection,
            requested_model: model.map(String::from),
            variables: variables.clone(),
            tool_check,
        })
    }

    fn run_on(
        &self,
        connection: &Connection,
        request: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput {
        if request.answer_schema.is_some() && connection.model == OFFLINE {
            let detail = "the offline model only matches keywords; name another with --judge-model";
            return AgentOutput::failed(Unmeasured::new(Cause::CheckBroken, detail));
        }
        let request = AgentRequest {
            max_turns: request.max_turns.or(Some(DEFAULT_MAX_TURNS)),
            ..*request
        };
        let mut output = session::run(connection, &request, sandbox, watch);
        self.tool_check
            .apply(&mut output.transcript, connection, &request);
        output
    }
}

impl Agent for Builtin {
    fn spec(&self) -> &'static AgentSpec {
        AgentSpec::of(AgentKind::Builtin)
    }

    fn version(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    fn sign_in(&self) -> SignIn {
        let mut secrets = Vec::new();
        for (name, value) in &self.variables {
            let is_providers = name.starts_with("ANTHROPIC_") || name.starts_with("OPENAI_");
            if is_providers && names_a_secret(name) {
                secrets.push(value.clone());
            }
        }
        SignIn {
            method: Some(format!("the API of {}", self.connection.model)),
            endpoint: endpoint(&self.variables),
            secrets,
            ..SignIn::default()
        }
    }

    fn model_source(&self) -> ModelSource {
        if self.connection.model == OFFLINE {
            ModelSource::KeywordEstimate
        } else {
            ModelSource::Model
        }
    }

    fn provider_reports_cost(&self) -> bool {
        self.connection.reports_cost
    }

    fn against_stand_in(&self, url: &str) -> Result<Arc<dyn Agent>, Problem> {
        let (provider, url) = match self.connection.protocol {
            Protocol::OpenAi => ("OPENAI", format!("{url}/v1")),
            _ => ("ANTHROPIC", url.to_owned()),
        };
        let variables = [
            (format!("{provider}_BASE_URL"), url),
            (format!("{provider}_API_KEY"), "dummy".to_owned()),
        ];
        let model = format!("{}/{}", provider.to_lowercase(), self.connection.model);
        Ok(Arc::new(Self {
            requested_model: self.requested_model.clone(),
            tool_check: ToolCheck::passed(),
            ..Self::connect(Some(&model), &variables.into())?
        }))
    }

    fn run(
        &self,
        request: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput {
        if request.model.is_none() || request.model == self.requested_model.as_deref() {
            return self.run_on(&self.connection, request, sandbox, watch);
        }
        match connect(request.model, &self.variables) {
            Ok(other) => self.run_on(&other, request, sandbox, watch),
            Err(problem) => {
                AgentOutput::failed(Unmeasured::new(Cause::UnknownModel, problem.message))
            }
        }
    }
}
