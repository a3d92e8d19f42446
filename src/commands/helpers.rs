//! The hidden commands, by which this binary serves as its own helper processes.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;

use crate::output::{Exit, print, tell};

pub fn supervise(folder: &Path) -> Exit {
    exit_with(|| {
        skilltrial_agents::supervisor::supervise(folder)?;
        Ok(Exit::OK)
    })
}

pub fn fake_cli(script: &Path, log: &Path, argv: &[String]) -> Exit {
    exit_with(|| {
        let response = skilltrial_engine::fake_cli::answer(script, log, argv)?;
        print(&response.stdout);
        _ = io::stderr().write_all(response.stderr.as_bytes());
        // As with any process, only the lowest byte of the code is seen.
        let [lowest, ..] = response.exit_code.to_le_bytes();
        Ok(Exit(lowest))
    })
}

pub fn container(arguments: &[OsString]) -> Exit {
    exit_with(|| skilltrial_agents::container::run_helper(arguments).map(Exit))
}

pub fn mock_mcp(server: &Path) -> Exit {
    exit_with(|| {
        let server = serde_json::from_slice(&std::fs::read(server)?)?;
        skilltrial_models::mock_mcp::serve(&server, io::stdin().lock(), io::stdout().lock())?;
        Ok(Exit::OK)
    })
}

pub fn pdf_text() -> Exit {
    exit_with(|| {
        let mut pdf = Vec::new();
        io::stdin().read_to_end(&mut pdf)?;
        print(&skilltrial_grade::pdf_text(&pdf).map_err(io::Error::other)?);
        Ok(Exit::OK)
    })
}

/// A helper is started by another process, so its error is one plain line on stderr.
fn exit_with(helper: impl FnOnce() -> io::Result<Exit>) -> Exit {
    helper().unwrap_or_else(|error| {
        tell(&error.to_string());
        Exit::FAILED
    })
}
