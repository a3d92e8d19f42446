//! A case's workspace. It is made before the agent starts, and compared with that state afterwards.

mod changes;
pub mod fake_cli;
mod inputs;
mod scripts;
mod snapshot;

use std::io;
use std::path::Path;

use skilltrial_agents::{Area, Host, Policy, Sandbox, SuiteShell};
use skilltrial_core::{Artifact, Cancel, Cause, Input, Script, SetupNeeds, Unmeasured, Workspace};
use skilltrial_files as files;

pub(crate) use changes::Changes;
pub(crate) use inputs::list_starting_files;
use scripts::{NPM_INSTALL, PIP_INSTALL};
pub(crate) use snapshot::Snapshot;

/// A sandbox that holds a case's files.
pub(crate) struct TrialWorkspace<'a> {
    pub sandbox: Sandbox<'a>,
    spec: &'a Workspace,
    cancel: &'a Cancel,
}

impl<'a> TrialWorkspace<'a> {
    /// Places the starting files, and runs nothing.
    pub fn new(
        host: &'a Host,
        policy: &Policy,
        spec: &'a Workspace,
        cancel: &'a Cancel,
    ) -> Result<Self, Unmeasured> {
        let path_dirs = spec.path_dirs.iter().map(|dir| dir.as_str().into());
        let policy = Policy {
            path_dirs: path_dirs.collect(),
            ..policy.clone()
        };
        let workspace = Self {
            sandbox: Sandbox::new(host, policy).map_err(setup_failed)?,
            spec,
            cancel,
        };
        workspace.place_files(host).map_err(setup_failed)?;
        Ok(workspace)
    }

    /// Clones repositories, installs packages and runs the suite's set-up commands.
    pub fn set_up(&self, needs: &SetupNeeds) -> Result<(), Unmeasured> {
        for input in &self.spec.inputs[self.first_clone()..] {
            if let Input::Repo { to, url, commit } = input {
                self.run_set_up(&scripts::git_clone(url, commit.as_deref(), to))?;
            } else {
                self.place(input).map_err(setup_failed)?;
            }
        }
        self.make_path_dirs_executable().map_err(setup_failed)?;

        let python = needs
            .python_packages
            .iter()
            .chain(&self.spec.python_packages);
        let node = needs.node_packages.iter().chain(&self.spec.node_packages);
        let installs = [
            scripts::install(PIP_INSTALL, python),
            scripts::install(NPM_INSTALL, node),
        ];
        let installs = installs.iter().flatten();
        for script in installs.chain(&needs.setup).chain(&self.spec.setup) {
            self.run_set_up(script)?;
        }
        self.make_repository(needs)
    }

    /// Commits the workspace as it stands, if it needs to be a repository and is none yet.
    pub fn make_repository(&self, needs: &SetupNeeds) -> Result<(), Unmeasured> {
        if !needs.repository {
            return Ok(());
        }
        self.run_set_up(&Script {
            command: scripts::GIT_INIT.to_owned(),
            timeout_seconds: 60,
            // Without git the skill's own command fails, and that is reported.
            required: false,
        })
    }

    /// Rewrites the links that name the workspace by its path inside the sandbox. They would lead
    /// nowhere for the checks that read from outside.
    pub fn make_links_relative(&self, artifacts: &[Artifact]) {
        let outside = self.sandbox.outside(Area::Workspace);
        let inside = self.sandbox.inside(Area::Workspace);
        for artifact in artifacts {
            let link = outside.join(&artifact.path);
            // No link is kept, so a kept artifact is none.
            if artifact.not_kept.is_some()
                && let Ok(target) = link.read_link()
                && let Ok(within) = target.strip_prefix(&inside)
            {
                let depth = artifact.path.matches('/').count();
                let target = Path::new(".").join("../".repeat(depth)).join(within);
                _ = std::fs::remove_file(&link)
                    .and_then(|()| std::os::unix::fs::symlink(target, &link));
            }
        }
    }

    /// Puts back the protected starting files, whatever the agent made of them.
    pub fn restore_protected(&self) -> io::Result<()> {
        for input in &self.spec.inputs {
            if let Input::Inline { protected, .. } = input
                && *protected
            {
                self.place(input)?;
            }
        }
        Ok(())
    }

    /// Runs the suite's closing commands, and returns their failures for the log. They run after
    /// Ctrl-C too, since they may release something outside the trial.
    pub fn tear_down(&self) -> String {
        let never_cancelled = Cancel::default();
        let shell = SuiteShell {
            cancel: &never_cancelled,
            ..self.shell()
        };
        let mut log = String::new();
        for script in &self.spec.teardown {
            if let Err(failure) = scripts::run(&shell, script) {
                log += &format!("after the trial, {}\n", failure.detail);
            }
        }
        log
    }

    pub fn lack_of_room(&self) -> Option<Unmeasured> {
        lack_of_room(&self.sandbox.outside(Area::Workspace))
    }

    /// The shell in which the suite's own commands run.
    pub fn shell(&self) -> SuiteShell<'_> {
        let mut places = Vec::new();
        if let Some(task_dir) = &self.spec.task_dir {
            places.push(("TASK_DIR", task_dir.clone()));
        }
        if let Some(reference) = &self.spec.reference {
            let folder = match reference.parent() {
                Some(parent) if reference.is_file() => parent,
                _ => reference,
            };
            places.push(("REFERENCE_DIR", folder.to_owned()));
        }
        SuiteShell {
            sandbox: &self.sandbox,
            places,
            is_set_up: false,
            cancel: self.cancel,
        }
    }

    fn place_files(&self, host: &Host) -> io::Result<()> {
        for input in &self.spec.inputs[..self.first_clone()] {
            self.place(input)?;
        }
        for fake in &self.spec.fake_clis {
            fake_cli::install(fake, &self.sandbox, host)?;
        }
        Ok(())
    }

    /// The position of the first repository among the inputs, or else their number. A clone needs an
    /// empty folder, so the inputs that follow one wait for the set-up.
    fn first_clone(&self) -> usize {
        let inputs = &self.spec.inputs;
        let is_repository = |input| matches!(input, &Input::Repo { .. });
        inputs
            .iter()
            .position(is_repository)
            .unwrap_or(inputs.len())
    }

    fn place(&self, input: &Input) -> io::Result<()> {
        inputs::place(input, &self.sandbox.outside(Area::Workspace))
    }

    fn make_path_dirs_executable(&self) -> io::Result<()> {
        for dir in &self.spec.path_dirs {
            let folder = files::make_folder(&self.sandbox.outside(Area::Workspace), dir.as_ref())?;
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_file()) {
                    files::make_executable(&entry.path())?;
                }
            }
        }
        Ok(())
    }

    fn run_set_up(&self, script: &Script) -> Result<(), Unmeasured> {
        let shell = SuiteShell {
            is_set_up: true,
            ..self.shell()
        };
        let result = scripts::run(&shell, script);
        if script.required { result } else { Ok(()) }
    }
}

pub(crate) fn setup_failed(error: impl ToString) -> Unmeasured {
    Unmeasured::new(Cause::SetupFailed, error.to_string())
}

/// Says so if the folder's disk is full. Whatever else went wrong then probably follows from that.
pub(crate) fn lack_of_room(folder: &Path) -> Option<Unmeasured> {
    if files::has_room(folder) {
        return None;
    }
    Some(Unmeasured::new(
        Cause::NoSpace,
        "the temporary folder has no room left",
    ))
}
