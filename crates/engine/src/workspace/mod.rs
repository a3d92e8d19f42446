//! A case's workspace: made before the agent starts, and compared with that afterwards.

mod changes;
pub mod fake_cli;
mod inputs;

use std::io;
use std::path::Path;
use std::time::Duration;

use skilltrial_agents::{Area, Host, Policy, Sandbox, SuiteShell, files, quote};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Artifact, Cancel, Cause, Input, Needs, Script, Unmeasured, Workspace};
use skilltrial_models::{Shell, ShellCommand};

pub(crate) use changes::{Changes, Snapshot};
pub(crate) use inputs::list_starting_files;

const INSTALL_SECONDS: u64 = 600;

/// A sandbox that holds a case's files.
pub(crate) struct TrialWorkspace<'a> {
    pub sandbox: Sandbox<'a>,
    spec: &'a Workspace,
    cancel: &'a Cancel,
}

pub(crate) fn setup_failed(error: impl ToString) -> Unmeasured {
    Unmeasured::new(Cause::SetupFailed, error.to_string())
}

/// On a full disk, whatever else went wrong probably follows from that.
pub(crate) fn lack_of_room(folder: &Path) -> Option<Unmeasured> {
    (!files::has_room(folder))
        .then(|| Unmeasured::new(Cause::NoSpace, "the temporary folder has no room left"))
}

impl<'a> TrialWorkspace<'a> {
    /// Places the starting files, and runs nothing.
    pub fn new(
        host: &'a Host,
        policy: &Policy,
        spec: &'a Workspace,
        cancel: &'a Cancel,
    ) -> Result<Self, Unmeasured> {
        let path_dirs = spec
            .path_dirs
            .iter()
            .map(|dir| dir.as_str().into())
            .collect();
        let sandbox = Sandbox::new(
            host,
            Policy {
                path_dirs,
                ..policy.clone()
            },
        )
        .map_err(setup_failed)?;
        let bench = Self {
            sandbox,
            spec,
            cancel,
        };
        bench.place_files(host).map_err(setup_failed)?;
        Ok(bench)
    }

    fn place_files(&self, host: &Host) -> io::Result<()> {
        let root = self.sandbox.outside(Area::Workspace);
        // A clone needs an empty folder, so files that follow one wait for it.
        let mut early = self
            .spec
            .inputs
            .iter()
            .take_while(|input| !matches!(input, Input::Repo { .. }));
        early.try_for_each(|input| inputs::place(input, &root))?;
        self.spec
            .fake_clis
            .iter()
            .try_for_each(|fake| fake_cli::install(fake, &self.sandbox, host))
    }

    /// Clones repositories, installs packages and runs the suite's set-up commands.
    pub fn set_up(&self, needs: &Needs) -> Result<(), Unmeasured> {
        let root = self.sandbox.outside(Area::Workspace);
        for input in self
            .spec
            .inputs
            .iter()
            .skip_while(|input| !matches!(input, Input::Repo { .. }))
        {
            match input {
                Input::Repo { to, url, commit } => {
                    self.run(&inputs::clone_script(url, commit.as_deref(), to))?
                }
                _ => inputs::place(input, &root).map_err(setup_failed)?,
            }
        }
        for dir in &self.spec.path_dirs {
            let folder = files::make_folder(&root, dir.as_ref()).map_err(setup_failed)?;
            let mut programs = folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter(|it| it.file_type().is_ok_and(|it| it.is_file()));
            programs
                .try_for_each(|it| files::make_executable(&it.path()))
                .map_err(setup_failed)?;
        }
        let installers = [
            (
                "pip install --quiet --",
                &needs.python_packages,
                &self.spec.python_packages,
            ),
            (
                "npm install --no-save --install-links --no-audit --no-fund --prefix . --",
                &needs.node_packages,
                &self.spec.node_packages,
            ),
        ];
        for (installer, shared, own) in installers {
            let packages: Vec<_> = shared
                .iter()
                .chain(own)
                .map(|package| quote(package))
                .collect();
            if !packages.is_empty() {
                let command = format!("{installer} {}", packages.join(" "));
                self.run(&Script {
                    command,
                    timeout_seconds: INSTALL_SECONDS,
                    required: true,
                })?;
            }
        }
        needs
            .setup
            .iter()
            .chain(&self.spec.setup)
            .try_for_each(|script| self.run(script))
    }

    /// A link to the workspace by the sandbox's own path would lead nowhere for the checks that read from outside.
    pub fn make_links_relative(&self, artifacts: &[Artifact]) {
        let (outside, inside) = (
            self.sandbox.outside(Area::Workspace),
            self.sandbox.inside(Area::Workspace),
        );
        for artifact in artifacts
            .iter()
            .filter(|artifact| artifact.not_kept.is_some())
        {
            let link = outside.join(&artifact.path);
            let Ok(target) = link.read_link() else {
                continue;
            };
            let Ok(within) = target.strip_prefix(&inside) else {
                continue;
            };
            let to_top = Path::new(".").join("../".repeat(artifact.path.matches('/').count()));
            _ = std::fs::remove_file(&link)
                .and_then(|()| std::os::unix::fs::symlink(to_top.join(within), &link));
        }
    }

    /// Puts back the protected starting files, whatever the agent made of them.
    pub fn restore_protected(&self) -> io::Result<()> {
        let mut protected = self.spec.inputs.iter().filter(|input| {
            matches!(
                input,
                Input::Inline {
                    protected: true,
                    ..
                }
            )
        });
        protected.try_for_each(|input| inputs::place(input, &self.sandbox.outside(Area::Workspace)))
    }

    /// Runs the suite's closing commands, also after Ctrl-C: they may release something outside the trial.
    /// Gives their failures, for the log.
    pub fn tear_down(&self) -> String {
        let cancel = Cancel::default();
        let shell = SuiteShell {
            cancel: &cancel,
            ..self.shell()
        };
        let failures = self
            .spec
            .teardown
            .iter()
            .filter_map(|script| run(&shell, script).err());
        failures
            .map(|fault| format!("after the trial, {}\n", fault.detail))
            .collect()
    }

    pub fn lack_of_room(&self) -> Option<Unmeasured> {
        lack_of_room(&self.sandbox.outside(Area::Workspace))
    }

    pub fn shell(&self) -> SuiteShell<'_> {
        let reference = self.spec.reference.as_deref();
        let reference = reference.and_then(|path| {
            if path.is_file() {
                path.parent()
            } else {
                Some(path)
            }
        });
        let places = [
            ("TASK_DIR", self.spec.task_dir.as_deref()),
            ("REFERENCE_DIR", reference),
        ];
        let places = places
            .into_iter()
            .filter_map(|(name, place)| Some((name, Path::to_owned(place?))));
        SuiteShell {
            sandbox: &self.sandbox,
            places: places.collect(),
            is_set_up: false,
            cancel: self.cancel,
        }
    }

    fn run(&self, script: &Script) -> Result<(), Unmeasured> {
        run(
            &SuiteShell {
                is_set_up: true,
                ..self.shell()
            },
            script,
        )
        .or_else(|fault| if script.required { Err(fault) } else { Ok(()) })
    }
}

fn run(shell: &SuiteShell<'_>, script: &Script) -> Result<(), Unmeasured> {
    let command = ShellCommand {
        script: &script.command,
        timeout: Duration::from_secs(script.timeout_seconds),
    };
    let output = shell.run(&command)?;
    let how = match output.exit_code {
        Some(0) => return Ok(()),
        Some(code) => format!("exited with {code}"),
        None => format!("ran for more than {} s", script.timeout_seconds),
    };
    let said = [&output.stderr, &output.stdout]
        .into_iter()
        .find_map(|text| text.lines().rev().find(|line| !line.trim().is_empty()));
    let said = said
        .map(|line| format!(": {}", shorten(line.trim(), 200)))
        .unwrap_or_default();
    Err(setup_failed(format!(
        "`{}` {how}{said}",
        shorten(&one_line(&script.command), 80)
    )))
}
