//! Listens on loopback, and serves the routes behind the token.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::{Router, middleware};
use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Problem};
use skilltrial_engine::{RunJobs, RunRequest};

use crate::app::App;
use crate::guard::{self, AccessToken};
use crate::routes;

const DEFAULT_PORT: u16 = 4748;
/// The start waits this long for the stored runs to be read. Any that are left are read meanwhile.
const LONGEST_WARM_UP: Duration = Duration::from_secs(3);
const MOST_BODY_BYTES: usize = 64 << 20;

/// The web server, bound to its port.
pub struct Workbench {
    listener: TcpListener,
    token: AccessToken,
    app: Arc<App>,
}

impl Workbench {
    /// `request` names the project, and holds the defaults for its runs. Without a `port`, the
    /// server takes the default one, or else any that is free.
    pub fn bind(
        request: RunRequest,
        host: Host,
        port: Option<u16>,
        cancel: Cancel,
    ) -> Result<Self, Problem> {
        let listener = listen(port).map_err(cannot_serve)?;
        let address = listener.local_addr().map_err(cannot_serve)?;
        let token = AccessToken::new(address.port()).map_err(cannot_serve)?;
        let app = Arc::new(App::new(request, host, cancel));
        warm_up(Arc::clone(&app));
        Ok(Self {
            listener,
            token,
            app,
        })
    }

    /// The URL of the first page, with the token in it.
    pub fn url(&self) -> String {
        format!("{}/?token={}", self.origin(), self.token())
    }

    /// The scheme, address and port at which the server listens.
    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.token.port)
    }

    /// The secret that admits a request.
    pub fn token(&self) -> &str {
        &self.token.secret
    }

    /// The runs that the pages start and show. Whatever is served beside them can share these.
    pub fn jobs(&self) -> &RunJobs {
        &self.app.jobs
    }

    /// Serves the pages and `other_routes`, all behind the token, until it is cancelled. It returns
    /// once every run that it started has stored what it has measured.
    pub fn serve(self, other_routes: Router) -> Result<(), Problem> {
        let app = self.app;
        let router = router(&app, other_routes, self.token);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(cannot_serve)?;

        let served = runtime.block_on(serve_until_cancelled(self.listener, router, &app.cancel));

        app.drafts.stop();
        app.jobs.stop();
        served.map_err(cannot_serve)
    }
}

fn warm_up(app: Arc<App>) {
    let (done, is_done) = mpsc::channel();
    std::thread::spawn(move || {
        app.warm_up();
        _ = done.send(());
    });
    _ = is_done.recv_timeout(LONGEST_WARM_UP);
}

fn listen(port: Option<u16>) -> io::Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    match port {
        Some(port) => bind(port),
        None => bind(DEFAULT_PORT).or_else(|_| bind(0)),
    }
}

fn router(app: &Arc<App>, other_routes: Router, token: AccessToken) -> Router {
    routes::router()
        .with_state(Arc::clone(app))
        .merge(other_routes)
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .layer(middleware::from_fn_with_state(token, guard::guard))
}

async fn serve_until_cancelled(
    listener: TcpListener,
    router: Router,
    cancel: &Cancel,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let server = axum::serve(tokio::net::TcpListener::from_std(listener)?, router);
    let cancelled = async {
        while !cancel.is_cancelled() {
            tokio::time::sleep(Cancel::POLL).await;
        }
    };
    tokio::select! {
        ended = server.into_future() => ended,
        () = cancelled => Ok(()),
    }
}

fn cannot_serve(error: io::Error) -> Problem {
    let message = format!("the workbench cannot listen: {error}");
    Problem::error(Code::CannotServe, message).remedy("choose another --port, or leave it out")
}
