//! Our own small agent: a tool loop over a provider's API, for those with no agent program.

mod control;
mod dialog;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use skilltrial_core::text::{cut_middle, names_a_secret};
use skilltrial_core::{
    Activation, AgentKind, Cause, Cost, Ending, ModelSource, Problem, Step, ToolCall, ToolStatus,
    Transcript, Unmeasured,
};
use skilltrial_models::{
    Block, ChatError, ChatReply, ChatRequest, Connection, Message, Protocol, Role, Stop, ToolSpec,
    connect, render_listing,
};

use crate::agent::{MAX_TOOL_OUTPUT, StallDetector, endpoint, millis};
use crate::{
    Agent, AgentOutput, AgentRequest, Flow, Inquiry, RequiredCapabilities, Sandbox, SignIn,
    skill_set,
};
use control::Control;
use tools::Tools;

const OFFLINE: &str = "offline";
const ANSWER_TOOL: &str = "StructuredOutput";
const DEFAULT_MAX_TURNS: u32 = 100;
const MAX_TOKENS: u32 = 8192;
/// The seconds before each new try at one request. Longer waits are the scheduler's, for the whole run.
const RETRY_PAUSES: [u64; 2] = [1, 2];
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(60);

pub(crate) struct Builtin {
    connection: Connection,
    /// The model that the connection was asked for, which it may know by another name.
    requested: Option<String>,
    variables: BTreeMap<String, String>,
    control: Control,
}

impl Builtin {
    pub fn connect(
        model: Option<&str>,
        variables: &BTreeMap<String, String>,
    ) -> Result<Self, Problem> {
        let connection = connect(model, variables)?;
        let is_hosted = endpoint(variables).is_none() || connection.model.contains("claude");
        let control = if is_hosted || connection.model == OFFLINE {
            Control::passed()
        } else {
            Control::default()
        };
        Ok(Self {
            connection,
            requested: model.map(String::from),
            variables: variables.clone(),
            control,
        })
    }

    fn first_request(
        model: &str,
        brief: &AgentRequest<'_>,
        listing: &[(String, String)],
    ) -> ChatRequest {
        let own = include_str!("system.txt");
        let alone = if brief.user.is_none() {
            dialog::ALONE
        } else {
            ""
        };
        let mut system = match (
            &brief.settings.system_prompt,
            brief.settings.replace_system_prompt,
        ) {
            (Some(prompt), true) => prompt.clone(),
            (extra, _) => format!("{own}{alone}{}", extra.as_deref().unwrap_or_default()),
        };
        let mut tools = tools::offered(brief);
        if let Some(schema) = brief.answer_schema {
            let description = "Gives your answer and ends the conversation.".to_owned();
            tools.push(ToolSpec {
                name: ANSWER_TOOL.into(),
                description,
                input_schema: schema.clone(),
            });
        }
        if !listing.is_empty() {
            system = format!("{system}\n{}", render_listing(listing));
        }
        let blocks = brief
            .images
            .iter()
            .cloned()
            .map(Block::Image)
            .chain([Block::Text(brief.prompt.to_owned())]);
        ChatRequest {
            model: model.to_owned(),
            system,
            messages: vec![Message {
                role: Role::User,
                blocks: blocks.collect(),
            }],
            force_tool: (brief.answer_schema.is_some() && tools.len() == 1)
                .then(|| ANSWER_TOOL.to_owned()),
            tools,
            max_tokens: MAX_TOKENS,
            timeout: brief.timeout,
        }
    }
}

impl Agent for Builtin {
    fn version(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    fn sign_in(&self) -> SignIn {
        let is_provider = |name: &str| {
            ["ANTHROPIC_", "OPENAI_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        };
        let keys = self
            .variables
            .iter()
            .filter(|(name, _)| is_provider(name) && names_a_secret(name));
        let secrets = keys.map(|(_, key)| key.clone()).collect();
        let method = Some(format!("the API of {}", self.connection.model));
        SignIn {
            method,
            endpoint: endpoint(&self.variables),
            secrets,
            caveat: None,
        }
    }

    fn realism(&self) -> ModelSource {
        if self.connection.model == OFFLINE {
            ModelSource::KeywordEstimate
        } else {
            ModelSource::Model
        }
    }

    fn objections(&self, demands: &RequiredCapabilities<'_>) -> Vec<Problem> {
        demands.unmet(AgentKind::Builtin, &["effort", "context_window"])
    }

    fn skills_folder(&self) -> &'static str {
        "skills"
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
            requested: self.requested.clone(),
            control: Control::passed(),
            ..Self::connect(Some(&model), &variables.into())?
        }))
    }

    fn run(
        &self,
        brief: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        watch: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput {
        let other = brief
            .model
            .filter(|_| brief.model != self.requested.as_deref());
        let other = match other
            .map(|model| connect(Some(model), &self.variables))
            .transpose()
        {
            Ok(other) => other,
            Err(problem) => {
                return AgentOutput::failed(Unmeasured::new(Cause::UnknownModel, problem.message));
            }
        };
        let connection = other.as_ref().unwrap_or(&self.connection);
        let listing = skill_set::listing(brief.skills);
        let mut session = Session {
            connection,
            request: Self::first_request(&connection.model, brief, &listing),
            tools: Tools {
                brief,
                sandbox,
                started: Instant::now(),
            },
            patience: StallDetector::new(brief.timeout),
            ran: AgentOutput::new(Transcript::empty(Ending::Completed)),
        };
        session.load_explicit_skill();
        let ending = loop {
            if let Some(ending) = session.turn(watch) {
                break ending;
            }
        };
        let mut ran = session.ran;
        ran.transcript.ending = ending;
        ran.transcript.duration_ms = millis(session.tools.started.elapsed());
        ran.listing = Some(listing.into_iter().collect());
        self.control.vet(&mut ran, connection, brief);
        ran
    }
}

struct Session<'a> {
    connection: &'a Connection,
    request: ChatRequest,
    tools: Tools<'a>,
    patience: StallDetector,
    ran: AgentOutput,
}

impl Session<'_> {
    /// A prompt that starts with `/name` gets that skill without the model choosing it.
    fn load_explicit_skill(&mut self) {
        let command = self
            .tools
            .brief
            .prompt
            .trim_start()
            .strip_prefix('/')
            .and_then(|it| it.split_whitespace().next());
        if let (Some(skill), Some(first)) = (
            command.and_then(|name| self.tools.skill(name)),
            self.request.messages.first_mut(),
        ) {
            first.blocks.push(Block::Text(tools::instructions(skill)));
            self.ran.transcript.activations.push(Activation {
                skill: skill.skill.name.clone(),
                turn: 0,
                explicit: true,
            });
        }
    }

    /// One request and its tool calls. Gives the ending once there is one.
    fn turn(&mut self, watch: &mut dyn FnMut(&Transcript) -> Flow) -> Option<Ending> {
        let brief = self.tools.brief;
        if self.ran.transcript.turns >= brief.max_turns.unwrap_or(DEFAULT_MAX_TURNS) {
            return Some(Ending::LimitReached);
        }
        if self
            .ran
            .transcript
            .spend
            .cost
            .known()
            .zip(brief.budget)
            .is_some_and(|(cost, share)| cost > share)
        {
            return Some(Ending::Fault(Unmeasured::share_spent()));
        }
        self.request.timeout = self.tools.time_left();
        if self.request.timeout.is_zero() {
            return Some(self.patience.ending());
        }
        self.patience.waiting();
        let reply = match self.complete() {
            Ok(reply) => reply,
            Err(error) => return Some(self.ending_after(error)),
        };
        self.patience.heard();
        let transcript = &mut self.ran.transcript;
        transcript.turns += 1;
        transcript.spend = transcript.spend + reply.spend;
        transcript.model = Some(reply.model);
        transcript.final_reply.clear();

        let mut results = Vec::new();
        for block in &reply.blocks {
            match block {
                Block::Text(text) => {
                    let transcript = &mut self.ran.transcript;
                    transcript.final_reply.push_str(text);
                    transcript.steps.push(Step::Message {
                        turn: transcript.turns,
                        text: text.clone(),
                    });
                    self.ran
                        .log
                        .push_str(&format!("{}\n", json!({ "text": text })));
                }
                Block::ToolUse { name, input, .. }
                    if name == ANSWER_TOOL && brief.answer_schema.is_some() =>
                {
                    self.ran.answer = Some(input.clone());
                    return Some(Ending::Completed);
                }
                Block::ToolUse { id, name, input } if reply.stop == Stop::Finished => {
                    match self.call(name, input.clone()) {
                        Ok((output, is_error)) => results.push(Block::ToolResult {
                            id: id.clone(),
                            output,
                            is_error,
                        }),
                        Err(fault) => return Some(Ending::Fault(fault)),
                    }
                }
                _ => {}
            }
        }
        let has_loaded = self
            .ran
            .transcript
            .activations
            .iter()
            .any(|it| Some(it.skill.as_str()) == brief.stop_after);
        if brief.cancel.is_cancelled() {
            Some(Ending::Fault(Unmeasured::interrupted()))
        } else if reply.stop == Stop::OutputLimit {
            Some(Ending::LimitReached)
        } else if results.is_empty() {
            self.follow_up(reply.blocks)
        } else if has_loaded || watch(&self.ran.transcript) == Flow::Stop {
            Some(Ending::Decided)
        } else {
            self.request.messages.push(Message {
                role: Role::Assistant,
                blocks: reply.blocks,
            });
            self.request.messages.push(Message {
                role: Role::User,
                blocks: results,
            });
            None
        }
    }

    /// Once a trial has paid for a turn, sending one request again is cheaper than starting over.
    fn complete(&mut self) -> Result<ChatReply, ChatError> {
        let cancel = self.tools.brief.cancel;
        for seconds in RETRY_PAUSES
            .into_iter()
            .filter(|_| self.ran.transcript.turns > 0)
        {
            let error = match self.connection.chat.complete(&self.request, cancel) {
                Err(error) if error.fault.cause.is_transient() => error,
                other => return other,
            };
            let pause = Duration::from_secs(seconds).max(error.retry_after.unwrap_or_default());
            if pause > LONGEST_RETRY_PAUSE
                || pause >= self.tools.time_left()
                || !cancel.sleep(pause)
            {
                return Err(error);
            }
            self.patience.provider_failed();
            self.ran.was_throttled |= error.fault.cause == Cause::RateLimited;
            self.request.timeout = self.tools.time_left();
        }
        self.connection.chat.complete(&self.request, cancel)
    }

    fn ending_after(&mut self, error: ChatError) -> Ending {
        self.ran.retry_after = error.retry_after;
        if matches!(error.fault.cause, Cause::Stalled | Cause::Interrupted) {
            // The provider may bill a request that we walked away from.
            let spend = &mut self.ran.transcript.spend;
            (spend.tokens_complete, spend.cost) = (false, spend.cost + Cost::Unknown);
        }
        if error.fault.cause == Cause::Stalled {
            self.patience.ending()
        } else {
            Ending::Fault(error.fault)
        }
    }

    /// Gives the output, and whether it is an error.
    fn call(&mut self, name: &str, mut input: Value) -> Result<(String, bool), Unmeasured> {
        let started = Instant::now();
        let (status, output) = match self
            .tools
            .brief
            .user
            .filter(|_| name == Inquiry::TOOL && self.tools.offers(name))
        {
            Some(user) => self.ask(user, &mut input)?,
            None => self.tools.call(name, &input),
        };
        let output = cut_middle(&output, MAX_TOOL_OUTPUT);
        let transcript = &mut self.ran.transcript;
        let loaded = input["skill"]
            .as_str()
            .filter(|_| name == "Skill" && status == ToolStatus::Ok);
        if let Some(skill) = loaded
            .and_then(|name| self.tools.skill(name))
            .map(|it| it.skill.name.clone())
            && !transcript
                .activations
                .iter()
                .any(|earlier| earlier.skill == skill)
        {
            transcript.activations.push(Activation {
                skill,
                turn: transcript.turns,
                explicit: false,
            });
        }
        let call = ToolCall {
            turn: transcript.turns,
            name: name.to_owned(),
            input,
            output: output.clone(),
            status,
            duration_ms: Some(millis(started.elapsed())),
            in_subagent: false,
        };
        self.ran.log.push_str(&format!("{}\n", json!(call)));
        transcript.steps.push(Step::Tool(call));
        Ok((output, status != ToolStatus::Ok))
    }
}
