//! Finds an agent program on this machine, and learns its version.

use std::path::{Path, PathBuf};
use std::process::Command;

use skilltrial_core::{AgentKind, Code, Problem};

use skilltrial_files::real_path;

use crate::{AgentSpec, Host, process, user_config};

#[derive(Clone)]
pub(crate) struct Installation {
    pub program: PathBuf,
    pub version: String,
    /// What it needs in order to start, which may lie in a folder that trials cannot see.
    pub readable: Vec<PathBuf>,
}

impl Installation {
    /// Finds the program that the agent's [`AgentSpec`] names.
    pub fn find(kind: AgentKind, host: &Host) -> Result<Self, Problem> {
        let Some(spec) = AgentSpec::of(kind).program else {
            let message = format!("{kind} has no program of its own");
            return Err(Problem::error(Code::AgentMissing, message));
        };
        let missing = |message: String| {
            Problem::error(Code::AgentMissing, message).remedy(format!(
                "install it with `npm install -g {}`, or pass --agent builtin",
                spec.npm_package
            ))
        };
        let program = host
            .program(spec.name)
            .ok_or_else(|| missing(format!("`{}` is not on PATH", spec.name)))?;
        // Asking takes some of the programs two seconds, so their package is looked at first.
        let version = match version_in_package(&program, spec.npm_package) {
            Some(version) => version,
            None => printed_version(&program, host).map_err(|error| {
                missing(format!("`{} --version` failed: {error}", program.display()))
            })?,
        };
        Ok(Self::new(program, version))
    }

    pub fn new(program: PathBuf, version: String) -> Self {
        let real = real_path(&program);
        // A program from npm needs all of the outermost `node_modules`.
        let packages = real.ancestors().filter(|it| it.ends_with("node_modules"));
        let needed = packages.last().unwrap_or(&real).to_owned();
        Self {
            readable: vec![program.clone(), needed],
            program,
            version,
        }
    }
}

/// What a program prints when it is run outside any trial, with the user's environment.
pub(crate) fn ask(program: &Path, argument: &str, host: &Host) -> Result<String, String> {
    let mut command = Command::new(program);
    process::probe(command.env_clear().envs(host.variables()).arg(argument))
}

fn version_in_package(program: &Path, package: &str) -> Option<String> {
    for folder in real_path(program).ancestors().skip(1).take(3) {
        let manifest = user_config::json(&folder.join("package.json"));
        if manifest["name"] == package {
            return manifest["version"].as_str().map(String::from);
        }
    }
    None
}

fn printed_version(program: &Path, host: &Host) -> Result<String, String> {
    let printed = ask(program, "--version", host)?;
    let is_number = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
    let version = printed.split_whitespace().find(is_number);
    // Copilot CLI prints a sentence.
    Ok(version
        .unwrap_or("unknown")
        .trim_end_matches('.')
        .to_owned())
}
