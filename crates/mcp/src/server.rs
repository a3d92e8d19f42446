//! The protocol, over stdio and streamable HTTP.

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, CompleteRequestParams,
    CompleteResult, CompletionInfo, ContentBlock, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, Prompt, PromptArgument, PromptMessage, ProtocolVersion, Role,
    ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use skilltrial_core::{Cancel, Code, Options, Problem};
use skilltrial_engine::Jobs;
use skilltrial_packages::Context;
use skilltrial_project::Environment;

use crate::tools::{self, Call, Effect, Shared, Step};

const PROMPT: &str = "evaluate-skill";

/// Clones serve the same project and share its runs.
#[derive(Clone)]
pub struct Server(Arc<Shared>);

impl Server {
    /// `flags` are the defaults for its runs. A client can lower their caps and never raise them.
    pub fn new(cwd: PathBuf, jobs: Jobs, flags: Options) -> Self {
        let context = Context {
            cwd,
            variables: jobs.host().variables().clone(),
        };
        Self(Arc::new(Shared {
            environment: Environment::new(&context.cwd, &context.variables),
            context,
            jobs,
            flags,
            writing: Default::default(),
        }))
    }

    /// Serves until the client hangs up or `stop` is set. A run that is under way then ends in good order.
    pub fn serve_stdio(self, stop: &Cancel) -> Result<(), Problem> {
        let failed = |detail: String| {
            Problem::error(Code::McpFailed, detail)
                .remedy("`skilltrial mcp --setup` shows how to connect a client")
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let runtime = runtime.map_err(|error| failed(error.to_string()))?;
        let serving = async {
            match self
                .clone()
                .serve((tokio::io::stdin(), tokio::io::stdout()))
                .await
            {
                Ok(service) => service
                    .waiting()
                    .await
                    .map(drop)
                    .map_err(|error| error.to_string()),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(error.to_string()),
            }
        };
        let stopped = async {
            while !stop.is_cancelled() {
                tokio::time::sleep(Cancel::POLL * 4).await;
            }
        };
        let served = runtime.block_on(async {
            tokio::select! {
                served = serving => served,
                () = stopped => Ok(()),
            }
        });
        // A read of stdin cannot be interrupted, so it is not waited for.
        runtime.shutdown_background();
        self.0.jobs.stop();
        served.map_err(failed)
    }

    /// Answers at `/mcp`. It checks no token, `Host` or `Origin`: the caller must, before a request gets here.
    pub fn router<S: Clone + Send + Sync + 'static>(self) -> axum::Router<S> {
        let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        let sessions = Arc::new(LocalSessionManager::default());
        axum::Router::new().route_service(
            "/mcp",
            StreamableHttpService::new(move || Ok(self.clone()), sessions, config),
        )
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_completions()
                .enable_prompts()
                .enable_tools()
                .build(),
        )
        .with_server_info(Implementation::new("skilltrial", env!("CARGO_PKG_VERSION")))
        .with_instructions(include_str!("texts/instructions.txt"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let described = tools::all().into_iter().map(|tool| {
            let hints = ToolAnnotations::new()
                .read_only(tool.effect == Effect::Reads)
                .destructive(false)
                .open_world(tool.effect == Effect::Spends);
            rmcp::model::Tool::new(tool.name, tool.description, (tool.schema)())
                .with_annotations(hints)
        });
        let (ttl_ms, cache_scope) = cache_hints(&request);
        Ok(ListToolsResult {
            ttl_ms,
            cache_scope,
            ..ListToolsResult::with_all_items(described.collect())
        })
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::named(&params.name)
            .map_err(|message| ErrorData::invalid_params(message, None))?;
        let (steps, mut progress) = tokio::sync::mpsc::unbounded_channel();
        let client = request
            .client_info()
            .map(|client| format!("{} {}", client.name, client.version));
        let call = Call {
            shared: Arc::clone(&self.0),
            client: client.unwrap_or_else(|| "an unnamed client".into()),
            cancel: Cancel::default(),
            progress: Box::new(move |step| _ = steps.send(step)),
        };
        let cancel = call.cancel.clone();
        let work = tokio::task::spawn_blocking(move || {
            tool.call(&call, params.arguments.unwrap_or_default())
        });
        // The channel closes when the tool returns.
        loop {
            tokio::select! {
                step = progress.recv() => match step {
                    Some(step) => notify(&request, step).await,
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
        let prompts = vec![Prompt::new(PROMPT, Some(purpose), Some(vec![skill]))];
        let (ttl_ms, cache_scope) = cache_hints(&request);
        Ok(ListPromptsResult {
            ttl_ms,
            cache_scope,
            ..ListPromptsResult::with_all_items(prompts)
        })
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if params.name != PROMPT {
            return Err(ErrorData::invalid_params(
                format!("the only prompt is `{PROMPT}`"),
                None,
            ));
        }
        let skill = params
            .arguments
            .as_ref()
            .and_then(|it| it.get("skill").or(it.get("name"))?.as_str());
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(
            Role::User,
            tools::routine(skill),
        )])
        .into())
    }

    /// The prompt's one argument is a skill.
    async fn complete(
        &self,
        params: CompleteRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        let shared = Arc::clone(&self.0);
        let project = tokio::task::spawn_blocking(move || shared.context.read("."))
            .await
            .map_err(crashed)?;
        let names = project.skills.iter().map(|skill| skill.name.clone());
        let names = names
            .filter(|name| name.contains(&params.argument.value))
            .take(CompletionInfo::MAX_VALUES);
        Ok(CompleteResult::new(
            CompletionInfo::new(names.collect()).unwrap_or_default(),
        ))
    }
}

async fn notify(
    request: &RequestContext<RoleServer>,
    Step {
        done,
        total,
        message,
    }: Step,
) {
    let Some(token) = request.meta.get_progress_token() else {
        return;
    };
    let progress = ProgressNotificationParam::new(token, done as f64).with_message(message);
    let progress = if total > 0 {
        progress.with_total(total as f64)
    } else {
        progress
    };
    // A client that has gone is noticed elsewhere.
    _ = request.peer.notify_progress(progress).await;
}

/// Newer clients require these, and older ones do not know them.
fn cache_hints(request: &RequestContext<RoleServer>) -> (Option<u64>, Option<CacheScope>) {
    let is_required = request
        .protocol_version()
        .is_some_and(|it| it >= ProtocolVersion::V_2026_07_28);
    is_required.then_some((0, CacheScope::Public)).unzip()
}

fn crashed(error: tokio::task::JoinError) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
