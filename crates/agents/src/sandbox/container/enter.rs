//! The helper on the host. It has the engine run one command, and relays its connections.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, OnceLock};
use std::thread;

use super::SUBCOMMAND;
use super::protocol::{EXEC_SPEC_VARIABLE, ExecRequest, ExecSpec, exit_code};
use super::relay::Relay;
use crate::sandbox::Actor;
use crate::supervisor::MARKER;

pub(super) fn run(argv: &[String]) -> io::Result<u8> {
    let text = |text: OsString| text.to_string_lossy().into_owned();
    let mut env: BTreeMap<String, String> = std::env::vars_os()
        .map(|(name, value)| (text(name), text(value)))
        .collect();
    let spec: ExecSpec = serde_json::from_str(&env.remove(EXEC_SPEC_VARIABLE).unwrap_or_default())?;
    env.remove(MARKER);
    env.extend(spec.loader_variables.clone());
    let relay = Relay::new(&spec, argv, &mut env);
    let request = serde_json::to_string(&ExecRequest {
        argv: argv.to_vec(),
        env,
        ports: relay.ports(),
        is_suite: spec.actor == Actor::Suite,
    })?;

    // A socket's whole path has a short limit, so it is named from its folder.
    let socket = format!("{}.socket", std::process::id());
    std::env::set_current_dir(&spec.link_folder)?;
    _ = std::fs::remove_file(&socket);
    let listener = UnixListener::bind(&socket)?;
    let control = Arc::new(OnceLock::new());
    let shared = Arc::clone(&control);
    thread::Builder::new().spawn(move || serve(&listener, &shared, &request, relay))?;

    let status = spec
        .engine
        .command()
        .args(["exec", "--interactive", &spec.container])
        .arg(std::env::current_exe()?)
        .args([SUBCOMMAND, "inside", &socket])
        .status()?;
    if control.get().is_none() {
        let message = format!("{} could not run a command in it", spec.engine.name);
        return Err(io::Error::other(message));
    }
    Ok(exit_code(status))
}

/// The first connection is from `inside`, which gets the request on it. It is kept open in
/// `control` until we die, which ends the command. Every later connection is relayed.
fn serve(listener: &UnixListener, control: &OnceLock<UnixStream>, request: &str, relay: Relay) {
    let mut connections = listener.incoming().flatten();
    if let Some(connection) = connections.next() {
        let mut control = control.get_or_init(|| connection);
        _ = writeln!(control, "{request}");
    }
    let relay = Arc::new(relay);
    for connection in connections {
        let relay = Arc::clone(&relay);
        _ = thread::Builder::new().spawn(move || relay.serve(connection));
    }
}
