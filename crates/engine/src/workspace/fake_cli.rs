//! Programs that record how the agent called them and answer from a script. Each is this binary in disguise.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;
use skilltrial_agents::{Area, Host, Sandbox, files, quote};
use skilltrial_core::{FakeCli, FakeResponse};

/// The hidden subcommand that calls [`answer`].
pub const SUBCOMMAND: &str = "fake-cli";

pub(super) fn install(fake: &FakeCli, sandbox: &Sandbox<'_>, host: &Host) -> io::Result<()> {
    let script = Path::new("share").join(format!("{}.json", fake.tool));
    files::write_into(
        &sandbox.outside(Area::Tools),
        &script,
        serde_json::to_vec(fake)?,
    )?;
    // An empty log says that nothing was called; a missing one could not be told from a deleted one.
    files::write_into(
        &sandbox.outside(Area::Workspace),
        Path::new(FakeCli::LOG),
        "",
    )?;
    let paths = [
        host.own_program(),
        &sandbox.inside(Area::Tools).join(script),
        &sandbox.inside(Area::Workspace).join(FakeCli::LOG),
    ];
    let [program, script, log] = paths.map(|path| quote(&path.to_string_lossy()));
    let launcher = Path::new("bin").join(&fake.tool);
    files::write_into(
        &sandbox.outside(Area::Tools),
        &launcher,
        format!("#!/bin/sh\nexec {program} {SUBCOMMAND} {script} {log} -- \"$@\"\n"),
    )?;
    files::make_executable(&sandbox.outside(Area::Tools).join(launcher))
}

/// Records one call and gives the scripted answer.
pub fn answer(script: &Path, log: &Path, argv: &[String]) -> io::Result<FakeResponse> {
    let fake: FakeCli = serde_json::from_slice(&fs_err::read(script)?)?;
    let line = format!("{}\n", json!({"tool": fake.tool, "argv": argv}));
    // One write to a file in append mode, so that calls in parallel do not mix their lines.
    fs_err::OpenOptions::new()
        .create(true)
        .append(true)
        .open(log)?
        .write_all(line.as_bytes())?;
    let matching = fake
        .responses
        .into_iter()
        .find(|(when, _)| skilltrial_grade::argv_matches(when, argv));
    Ok(matching.map_or(fake.otherwise, |(_, response)| response))
}
