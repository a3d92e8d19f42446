//! What a trial, its `enter` helper and its `inside` helper tell each other.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitStatus;

use serde::{Deserialize, Serialize};

use super::engine::ContainerEngine;
use crate::process;
use crate::sandbox::Actor;

/// Where the container sees a read-only folder of the trial's, with the sockets and two locks.
pub(super) const LINK_FOLDER: &str = "/sandbox/link";
/// We hold this lock while the trial lasts. The container ends when it is free, however we died.
pub(super) const ALIVE_LOCK: &str = "alive";
/// This lock is held while any process of the agent's lives.
pub(super) const BUSY_LOCK: &str = "busy";
/// The variable that gives `enter` its [`ExecSpec`]. All its other variables are for the command.
pub(super) const EXEC_SPEC_VARIABLE: &str = "SKILLTRIAL_CONTAINER";

/// What a trial tells `enter`: which container to run a command in, and how.
#[derive(Serialize, Deserialize)]
pub(super) struct ExecSpec {
    pub engine: ContainerEngine,
    pub container: String,
    /// The host's side of [`LINK_FOLDER`].
    pub link_folder: PathBuf,
    pub actor: Actor,
    pub is_offline: bool,
    /// The variables that the suite set. An address in these means the container's own loopback.
    pub suite_variables: Vec<String>,
    /// The command's variables for the dynamic loader, which `enter` itself must not obey.
    pub loader_variables: BTreeMap<String, String>,
}

/// What `enter` asks `inside` to run.
#[derive(Serialize, Deserialize)]
pub(super) struct ExecRequest {
    pub argv: Vec<String>,
    /// These are added to the image's own variables.
    pub env: BTreeMap<String, String>,
    /// The loopback ports whose connections go to `enter`.
    pub ports: Vec<u16>,
    /// The command is the suite's own, and may leave a service running.
    pub is_suite: bool,
}

/// The code with which a helper exits, after the command that it ran has ended like this.
pub(super) fn exit_code(status: ExitStatus) -> u8 {
    let code = process::exit_code(status);
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}
