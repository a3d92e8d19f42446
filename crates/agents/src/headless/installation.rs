//! Where an agent program is, and which version.

use std::path::{Path, PathBuf};
use std::process::Command;

use skilltrial_core::{Code, Problem};

use super::user_config;
use crate::{Host, process};

#[derive(Clone)]
pub(crate) struct Installation {
    pub program: PathBuf,
    pub version: String,
    /// What it needs to start, which may lie in a folder that trials cannot see.
    pub readable: Vec<PathBuf>,
}

impl Installation {
    /// The program called `name`, which npm has as `package`.
    pub fn find(name: &str, package: &str, host: &Host) -> Result<Self, Problem> {
        let missing = |message: String| {
            Problem::error(Code::AgentMissing, message)
                .remedy(format!("install it with `npm install -g {package}`"))
        };
        let program = host
            .program(name)
            .ok_or_else(|| missing(format!("`{name}` is not on PATH")))?;
        let real = program.canonicalize().unwrap_or_else(|_| program.clone());
        // Asking takes some of them two seconds.
        let manifests = real
            .ancestors()
            .skip(1)
            .take(3)
            .map(|dir| user_config::json(&dir.join("package.json")));
        let declared = manifests
            .filter(|it| it["name"] == package)
            .find_map(|it| Some(it["version"].as_str()?.to_owned()));
        let version = match declared {
            Some(version) => version,
            None => {
                let printed = process::probe(
                    Command::new(&program)
                        .env_clear()
                        .envs(host.variables())
                        .arg("--version"),
                )
                .map_err(|error| {
                    missing(format!("`{} --version` failed: {error}", program.display()))
                })?;
                let is_number =
                    |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
                printed
                    .split_whitespace()
                    .find(is_number)
                    .unwrap_or("unknown")
                    .to_owned()
            }
        };
        Ok(Self {
            readable: Self::folders(&program),
            program,
            version,
        })
    }

    /// The program and the file that it really is, or all of `node_modules` for an npm install.
    pub fn folders(program: &Path) -> Vec<PathBuf> {
        let real = program
            .canonicalize()
            .unwrap_or_else(|_| program.to_owned());
        let folder = real
            .ancestors()
            .filter(|folder| folder.ends_with("node_modules"))
            .last()
            .unwrap_or(&real);
        vec![program.to_owned(), folder.to_owned()]
    }
}
