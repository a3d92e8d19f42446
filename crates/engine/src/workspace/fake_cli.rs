//! Programs that record how the agent called them, and answer from a script. Each is a launcher
//! that starts a hidden subcommand of ours.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;
use skilltrial_agents::{Area, Host, Sandbox};
use skilltrial_core::text::shell_quote;
use skilltrial_core::{FakeCli, FakeResponse};
use skilltrial_files::{make_executable, write_into};

/// The hidden subcommand that calls [`answer`].
pub const SUBCOMMAND: &str = "fake-cli";

pub(super) fn install(fake: &FakeCli, sandbox: &Sandbox<'_>, host: &Host) -> io::Result<()> {
    let tools = sandbox.outside(Area::Tools);
    let script = Path::new("share").join(format!("{}.json", fake.tool));
    write_into(&tools, &script, serde_json::to_vec(fake)?)?;
    // An empty log says that nothing was called. A missing one might have been deleted.
    write_into(&sandbox.outside(Area::Workspace), FakeCli::LOG.as_ref(), "")?;

    let quote_path = |path: &Path| shell_quote(&path.to_string_lossy());
    let program = quote_path(host.own_program());
    let script = quote_path(&sandbox.inside(Area::Tools).join(script));
    let log = quote_path(&sandbox.inside(Area::Workspace).join(FakeCli::LOG));
    let text = format!("#!/bin/sh\nexec {program} {SUBCOMMAND} {script} {log} -- \"$@\"\n");
    let launcher = Path::new("bin").join(&fake.tool);
    write_into(&tools, &launcher, text)?;
    make_executable(&tools.join(launcher))
}

/// Records one call and gives the scripted answer.
pub fn answer(script: &Path, log: &Path, argv: &[String]) -> io::Result<FakeResponse> {
    let fake: FakeCli = serde_json::from_slice(&fs_err::read(script)?)?;
    let line = format!("{}\n", json!({"tool": fake.tool, "argv": argv}));
    // The line is appended in one write, so that calls in parallel do not mix their lines.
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
