//! The helper on the host: it has the engine run one command, and serves that command's connections.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::relay::Routes;
use super::{Order, SUBCOMMAND, exit_code};
use crate::sandbox::Actor;
use crate::supervisor::MARKER;

/// The variable that holds a [`ExecSpec`]. All the others are for the command.
pub(super) const WAY: &str = "SKILLTRIAL_CONTAINER";

#[derive(Serialize, Deserialize)]
pub(super) struct ExecSpec {
    pub engine: Engine,
    pub container: String,
    pub link: PathBuf,
    pub actor: Actor,
    pub is_offline: bool,
    /// What the suite set. An address in these means the container's own loopback.
    pub named_variables: Vec<String>,
}

pub(super) fn run(argv: &[String]) -> io::Result<u8> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let mut env =
        BTreeMap::from_iter(std::env::vars_os().map(|(name, value)| (text(name), text(value))));
    let way: ExecSpec = serde_json::from_str(&env.remove(WAY).unwrap_or_default())?;
    env.remove(MARKER);
    let routes = Arc::new(Routes::new(&way, argv, &mut env));
    let order = Order {
        argv: argv.to_vec(),
        env,
        ports: routes.ports(),
        is_suite: way.actor == Actor::Suite,
    };
    let order = serde_json::to_string(&order)?;

    // A socket's whole path has a short limit, so it is named from its folder.
    let socket = format!("{}.socket", std::process::id());
    std::env::set_current_dir(&way.link)?;
    _ = std::fs::remove_file(&socket);
    let listener = UnixListener::bind(&socket)?;
    // The first connection stays open. It closes when we die, which ends the command.
    let control = Arc::new(OnceLock::new());
    let first = Arc::clone(&control);
    std::thread::Builder::new().spawn(move || {
        let mut connections = listener.incoming().flatten();
        if let Some(connection) = connections.next() {
            let mut control = first.get_or_init(|| connection);
            _ = writeln!(control, "{order}");
        }
        for connection in connections {
            let routes = Arc::clone(&routes);
            _ = std::thread::Builder::new().spawn(move || routes.serve(connection));
        }
    })?;

    let mut exec = way.engine.command();
    exec.args(["exec", "--interactive", &way.container])
        .arg(std::env::current_exe()?);
    let status = exec.args([SUBCOMMAND, "inside", &socket]).status()?;
    if control.get().is_none() {
        return Err(io::Error::other(format!(
            "{} could not run a command in it",
            way.engine.name
        )));
    }
    Ok(exit_code(status))
}
