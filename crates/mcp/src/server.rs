//! Answers the protocol's requests: tools, the prompt, and completions of its argument.

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, CompleteRequestParams,
    CompleteResult, CompletionInfo, ContentBlock, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, Prompt, PromptArgument, PromptMessage, ProtocolVersion, Role,
    ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use skilltrial_core::{Cancel, Options};
use skilltrial_engine::RunJobs;
use skilltrial_project::{Environment, Project, Target};

use crate::tools::{self, CallContext, Effect, ServerState, Tool, ToolProgress};

const PROMPT: &str = "evaluate-skill";

/// The MCP server of one project. Clones share its runs.
#[derive(Clone)]
pub struct Server(Arc<ServerState>);

impl Server {
    /// `flags` are the defaults for its runs. A client can lower their caps, but never raise them.
    pub fn new(cwd: PathBuf, jobs: RunJobs, flags: Options) -> Self {
        let environment = Environment::new(&cwd, jobs.host().variables());
        Self(Arc::new(ServerState::new(environment, jobs, flags)))
    }

    /// Cancels the runs, and waits until each has stored what it has.
    pub(crate) fn stop_runs(&self) {
        self.0.jobs.stop();
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_prompts()
            .enable_tools()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("skilltrial", env!("CARGO_PKG_VERSION")))
            .with_instructions(include_str!("texts/instructions.txt"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut result = ListToolsResult::with_all_items(tools::all().map(describe).into());
        if requires_cache_hints(&request) {
            result.ttl_ms = Some(0);
            result.cache_scope = Some(CacheScope::Public);
        }
        Ok(result)
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::named(&params.name)
            .map_err(|message| ErrorData::invalid_params(message, None))?;
        let (progress_sender, mut progress_receiver) = tokio::sync::mpsc::unbounded_channel();
        let cancel = Cancel::default();
        let call = CallContext {
            server: Arc::clone(&self.0),
            client: client_name(&request),
            cancel: cancel.clone(),
            on_progress: Box::new(move |progress| _ = progress_sender.send(progress)),
        };
        let arguments = params.arguments.unwrap_or_default();
        let work = tokio::task::spawn_blocking(move || tool.call(&call, arguments));
        // The channel closes when the tool returns.
        loop {
            tokio::select! {
                progress = progress_receiver.recv() => match progress {
                    Some(progress) => notify(&request, progress).await,
                    None => break,
                },
                () = request.ct.cancelled(), if !cancel.is_cancelled() => cancel.cancel(),
            }
        }
        let result = match work.await.map_err(crashed)? {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        };
        Ok(result.into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let skill = PromptArgument::new("skill")
            .with_description("The skill's name or folder")
            .with_required(false);
        let purpose = "Test a skill: read or draft its tests, run them, and explain what to change";
        let prompt = Prompt::new(PROMPT, Some(purpose), Some(vec![skill]));
        let mut result = ListPromptsResult::with_all_items(vec![prompt]);
        if requires_cache_hints(&request) {
            result.ttl_ms = Some(0);
            result.cache_scope = Some(CacheScope::Public);
        }
        Ok(result)
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if params.name != PROMPT {
            let message = format!("the only prompt is `{PROMPT}`");
            return Err(ErrorData::invalid_params(message, None));
        }
        let arguments = params.arguments.unwrap_or_default();
        let skill = arguments.get("skill").or(arguments.get("name"));
        let routine = tools::routine(skill.and_then(|skill| skill.as_str()));
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, routine)]).into())
    }

    /// Completes a skill's name, which is the prompt's only argument.
    async fn complete(
        &self,
        params: CompleteRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        let state = Arc::clone(&self.0);
        let open = move || Project::open(&Target::default(), &state.environment);
        let project = tokio::task::spawn_blocking(open).await.map_err(crashed)?;
        let names = project
            .skills()
            .iter()
            .map(|skill| skill.name.clone())
            .filter(|name| name.contains(&params.argument.value))
            .take(CompletionInfo::MAX_VALUES);
        let completion = CompletionInfo::new(names.collect()).unwrap_or_default();
        Ok(CompleteResult::new(completion))
    }
}

fn describe(tool: Tool) -> rmcp::model::Tool {
    let hints = ToolAnnotations::new()
        .read_only(tool.effect == Effect::Reads)
        .destructive(false)
        .open_world(tool.effect == Effect::Spends);
    rmcp::model::Tool::new(tool.name, tool.description, (tool.schema)()).with_annotations(hints)
}

fn client_name(request: &RequestContext<RoleServer>) -> String {
    match request.client_info() {
        Some(client) => format!("{} {}", client.name, client.version),
        None => "an unnamed client".to_owned(),
    }
}

/// Sends the progress to the client, if it has asked for that.
async fn notify(request: &RequestContext<RoleServer>, progress: ToolProgress) {
    let Some(token) = request.meta.get_progress_token() else {
        return;
    };
    let mut notification =
        ProgressNotificationParam::new(token, progress.done as f64).with_message(progress.message);
    if progress.total > 0 {
        notification = notification.with_total(progress.total as f64);
    }
    // The transport notices a client that has gone.
    _ = request.peer.notify_progress(notification).await;
}

/// Newer clients require a list to say how it may be cached, and older ones do not know the keys.
fn requires_cache_hints(request: &RequestContext<RoleServer>) -> bool {
    let version = request.protocol_version();
    version.is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
}

fn crashed(error: tokio::task::JoinError) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
