//! Carries the protocol over stdio and over streamable HTTP.

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use skilltrial_core::{Cancel, Code, Problem};

use crate::Server;

impl Server {
    /// Serves until the client hangs up or `stop` is set. A run that is under way then ends in good
    /// order.
    pub fn serve_stdio(self, stop: &Cancel) -> Result<(), Problem> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(failed)?;
        let served = runtime.block_on(async {
            tokio::select! {
                served = self.clone().answer_until_hang_up() => served,
                () = cancelled(stop) => Ok(()),
            }
        });
        // A read of stdin cannot be interrupted, so it is not waited for.
        runtime.shutdown_background();
        self.stop_runs();
        served
    }

    /// Answers at `/mcp`. The caller must check the token, `Host` and `Origin` of each request
    /// before it gets here.
    pub fn router<S: Clone + Send + Sync + 'static>(self) -> axum::Router<S> {
        let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        let sessions = Arc::new(LocalSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(self.clone()), sessions, config);
        axum::Router::new().route_service("/mcp", service)
    }

    async fn answer_until_hang_up(self) -> Result<(), Problem> {
        match self.serve((tokio::io::stdin(), tokio::io::stdout())).await {
            Ok(service) => {
                service.waiting().await.map_err(failed)?;
                Ok(())
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(error)),
        }
    }
}

async fn cancelled(flag: &Cancel) {
    while !flag.is_cancelled() {
        tokio::time::sleep(Cancel::POLL * 4).await;
    }
}

fn failed(error: impl ToString) -> Problem {
    Problem::error(Code::McpFailed, error.to_string())
        .remedy("`skilltrial mcp --setup` shows how to connect a client")
}
