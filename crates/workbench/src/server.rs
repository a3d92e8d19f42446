//! Listens on loopback, and hands each request to a page on a blocking thread.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Router, middleware};
use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Problem};
use skilltrial_engine::Request;
use skilltrial_mcp::{Server, Setup};

use crate::app::App;
use crate::guard::{self, Token};
use crate::routes;
use crate::web::PageRequest;

const USUAL_PORT: u16 = 4748;
const MOST_BODY_BYTES: usize = 64 << 20;

pub struct Workbench {
    listener: TcpListener,
    token: Token,
    app: Arc<App>,
}

impl Workbench {
    /// `request` names the project, and holds the defaults for its runs. Without a port it takes the usual
    /// one, or any that is free.
    pub fn bind(
        request: Request,
        host: Host,
        port: Option<u16>,
        cancel: Cancel,
    ) -> Result<Self, Problem> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = port
            .map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind)
            .map_err(cannot_serve)?;
        let token = listener
            .local_addr()
            .and_then(|address| Token::new(address.port()))
            .map_err(cannot_serve)?;
        Ok(Self {
            listener,
            token,
            app: Arc::new(App::new(request, host, cancel)),
        })
    }

    /// With the token.
    pub fn url(&self) -> String {
        format!(
            "http://127.0.0.1:{}/?token={}",
            self.token.port, self.token.secret
        )
    }

    /// How an agent connects to the MCP server that runs beside the pages.
    pub fn mcp_setup(&self) -> Setup {
        Setup::http(
            &format!("http://127.0.0.1:{}/mcp", self.token.port),
            &self.token.secret,
        )
    }

    /// Returns once it is cancelled, and every run that it started has stored what it has.
    pub fn serve(self) -> Result<(), Problem> {
        let Self {
            listener,
            token,
            app,
        } = self;
        let mcp = Server::new(
            app.request.cwd.clone(),
            app.jobs.clone(),
            app.request.flags.clone(),
        );
        let router = Router::new()
            .merge(mcp.router())
            .fallback(answer)
            .with_state(Arc::clone(&app))
            .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
            .layer(middleware::from_fn_with_state(token, guard::guard));
        let warming = Arc::clone(&app);
        std::thread::spawn(move || warming.runs.warm_up());
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(cannot_serve)?;
        let served = runtime.block_on(async {
            listener.set_nonblocking(true)?;
            let cancelled = async {
                while !app.cancel.is_cancelled() {
                    tokio::time::sleep(Cancel::POLL).await;
                }
            };
            tokio::select! {
                ended = axum::serve(tokio::net::TcpListener::from_std(listener)?, router).into_future() => ended,
                () = cancelled => Ok(()),
            }
        });
        app.drafts.stop();
        app.jobs.stop();
        served.map_err(cannot_serve)
    }
}

async fn answer(State(app): State<Arc<App>>, method: Method, uri: Uri, body: Bytes) -> Response {
    let page = move || routes::answer(&app, &PageRequest::new(&method, &uri, &body));
    let crashed = |_| {
        (
            StatusCode::INTERNAL_SERVER_ERROR,
            "The page crashed. Please report this.",
        )
            .into_response()
    };
    tokio::task::spawn_blocking(page)
        .await
        .unwrap_or_else(crashed)
}

fn cannot_serve(error: io::Error) -> Problem {
    Problem::error(
        Code::CannotServe,
        format!("the workbench cannot listen: {error}"),
    )
    .remedy("choose another --port, or leave it out")
}
