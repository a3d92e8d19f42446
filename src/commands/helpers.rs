//! The hidden commands, by which this binary serves as its own helper processes.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;

use crate::output::{Exit, print, tell};

pub fn supervise(folder: &Path) -> Exit {
    report(skilltrial_agents::supervisor::supervise(folder).map(|()| Exit::OK))
}

pub fn fake_cli(script: &Path, log: &Path, argv: &[String]) -> Exit {
    report(
        skilltrial_engine::fake_cli::answer(script, log, argv).map(|response| {
            print(&response.stdout);
            _ = io::stderr().write_all(response.stderr.as_bytes());
            Exit(response.exit_code.to_le_bytes()[0])
        }),
    )
}

pub fn container(arguments: &[OsString]) -> Exit {
    report(skilltrial_agents::container::help(arguments).map(Exit))
}

pub fn mock_mcp(server: &Path) -> Exit {
    let server = std::fs::read(server).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    let serve = |server| {
        skilltrial_models::mock_mcp::serve(&server, io::stdin().lock(), io::stdout().lock())
    };
    report(server.and_then(serve).map(|()| Exit::OK))
}

pub fn pdf_text() -> Exit {
    let mut pdf = Vec::new();
    let text = io::stdin()
        .read_to_end(&mut pdf)
        .and_then(|_| skilltrial_grade::pdf_text(&pdf).map_err(io::Error::other));
    report(text.map(|text| print(&text)).map(|()| Exit::OK))
}

fn report(result: io::Result<Exit>) -> Exit {
    result.unwrap_or_else(|error| {
        tell(&error.to_string());
        Exit::FAILED
    })
}
