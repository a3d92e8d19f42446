//! The host's Python, and a private environment of it for each trial, so that `python` exists and
//! `pip install` stays inside.
//!
//! `python -m venv` takes seconds. A virtual environment is only a few small files (PEP 405), so we
//! write them ourselves and borrow the host's pip. No Python process starts unless the trial starts
//! one.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use skilltrial_core::text::shell_quote;
use skilltrial_files as files;

use super::Host;
use crate::process;

const DESCRIBE: &str = r#"
import json, os, sys
print(json.dumps({
    "program": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "prefix": sys.base_prefix,
    "version": "%d.%d" % sys.version_info[:2],
    "package_dirs": [p for p in sys.path if p.endswith("-packages") and os.path.isdir(p)],
}))
"#;

#[derive(Deserialize)]
pub(crate) struct Python {
    program: PathBuf,
    prefix: PathBuf,
    pub version: String,
    package_dirs: Vec<PathBuf>,
}

impl Python {
    pub fn probe(host: &Host) -> Option<Self> {
        let program = host.program("python3").or_else(|| host.program("python"))?;
        // It runs in the root folder, so that no `json.py` in the project is imported.
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(host.variables())
            .current_dir("/")
            .args(["-B", "-c", DESCRIBE]);
        serde_json::from_str(&process::probe(&mut command).ok()?).ok()
    }

    /// The host's folders that an environment reads.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.package_dirs
            .iter()
            .chain([&self.prefix])
            .map(PathBuf::as_path)
    }

    /// Makes the folder `outside`, which the trial sees as `inside`, an environment.
    pub fn make_environment(&self, outside: &Path, inside: &Path) -> io::Result<()> {
        let home = self.program.parent().unwrap_or(&self.prefix).display();
        fs_err::write(
            outside.join("pyvenv.cfg"),
            format!("home = {home}\ninclude-system-site-packages = true\n"),
        )?;
        // The user's packages stay importable, wherever they are. A JSON list is valid Python.
        let dirs = serde_json::to_string(&self.package_dirs)?;
        let host_packages = format!("lib/python{}/site-packages/host-packages.pth", self.version);
        files::write_into(
            outside,
            Path::new(&host_packages),
            format!("import site; list(map(site.addsitedir, {dirs}))\n"),
        )?;

        let bin = outside.join("bin");
        for name in ["python", "python3", &format!("python{}", self.version)] {
            fs_err::os::unix::fs::symlink(&self.program, bin.join(name))?;
        }
        let python = shell_quote(&inside.join("bin/python").to_string_lossy());
        let pip = format!(
            "#!/bin/sh\n{python} -c 'import pip' 2>/dev/null || {python} -m ensurepip >&2\n\
             exec {python} -m pip \"$@\"\n"
        );
        files::write_program(&bin.join("pip"), &pip)?;
        files::write_program(&bin.join("pip3"), &pip)
    }
}
