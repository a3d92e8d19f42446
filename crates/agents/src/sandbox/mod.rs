//! The folders, environment and confinement of one trial.

mod bubblewrap;
pub mod container;
mod environment;
mod network;
mod seatbelt;
mod shell;
mod visibility;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skilltrial_core::text::shell_quote;
use skilltrial_core::{Isolation, Mount};
use skilltrial_files as files;

use crate::Host;
use crate::supervisor::Scratch;
use container::{ContainerImage, RunningContainer};
pub use environment::is_loader_variable;
pub(crate) use network::{PROXY_VARIABLES, is_network_variable};
pub use shell::SuiteShell;
pub use visibility::can_be_shown;
pub(crate) use visibility::{credential_paths, shown_paths};

/// Where a trial's folders appear in bubblewrap and in a container.
pub(crate) const ROOT: &str = "/sandbox";
/// Users have a git identity, and a trial's empty home would have none. A sandbox may run as
/// another user than the owner of its folders, which git refuses unless they are called safe.
const GIT_CONFIG: &str = "[user]
name = User
email = user@example.com
[init]
defaultBranch = main
[safe]
directory = *
";

/// Where one trial runs. Dropping it ends its processes and deletes its folders.
pub struct Sandbox<'a> {
    pub(crate) host: &'a Host,
    pub(crate) policy: Policy,
    /// This comes before `scratch`, so that the container is gone before its folders are.
    container: Option<RunningContainer>,
    scratch: Scratch,
}

impl<'a> Sandbox<'a> {
    pub fn new(host: &'a Host, policy: Policy) -> io::Result<Self> {
        let mut sandbox = Self {
            host,
            policy,
            container: None,
            scratch: Scratch::new(host)?,
        };
        for area in Area::ALL {
            fs_err::create_dir(sandbox.outside(area))?;
        }
        fs_err::create_dir(sandbox.outside(Area::Tools).join("bin"))?;
        fs_err::write(sandbox.outside(Area::Home).join(".gitconfig"), GIT_CONFIG)?;
        if let Some(image) = &sandbox.policy.image {
            sandbox.container = Some(RunningContainer::start(image, &sandbox)?);
        } else if let Some(python) = host.python() {
            python.make_environment(&sandbox.outside(Area::Tools), &sandbox.inside(Area::Tools))?;
        }
        if !sandbox.is_enclosed() {
            sandbox.fence_off_parents()?;
        }
        tracing::debug!(
            root = %sandbox.root().display(),
            isolation = ?sandbox.policy.isolation,
            "made a sandbox"
        );
        Ok(sandbox)
    }

    /// The folder's path as we see it.
    pub fn outside(&self, area: Area) -> PathBuf {
        self.scratch.path().join(area.name())
    }

    /// The folder's path as the trial sees it. In an enclosed sandbox it is the same for every
    /// trial, which keeps requests alike for the provider's cache.
    pub fn inside(&self, area: Area) -> PathBuf {
        if !self.is_enclosed() {
            return self.outside(area);
        }
        let image = self.policy.image.as_ref();
        match (area, image.and_then(|image| image.working_dir.as_ref())) {
            (Area::Temp, _) => PathBuf::from("/tmp"),
            (Area::Workspace, Some(working_dir)) => working_dir.clone(),
            _ => Path::new(ROOT).join(area.name()),
        }
    }

    /// Our path for one of the trial's paths, if that is in one of the trial's folders.
    pub(crate) fn to_outside(&self, path: &Path) -> Option<PathBuf> {
        Area::ALL.into_iter().find_map(|area| {
            let relative = path.strip_prefix(self.inside(area)).ok()?;
            Some(self.outside(area).join(relative))
        })
    }

    /// The temporary folder that holds all the trial's folders.
    pub(crate) fn root(&self) -> &Path {
        self.scratch.path()
    }

    /// Whether the whole agent program is confined, in bubblewrap or a container.
    pub(crate) fn is_enclosed(&self) -> bool {
        self.policy.isolation.encloses()
    }

    pub(crate) fn is_bubblewrap(&self) -> bool {
        self.policy.isolation == Isolation::Bubblewrap
    }

    /// The shell words that start a program without a network, from inside the sandbox. They are
    /// needed only where the agent itself must keep its network while its shell has none.
    pub(crate) fn offline_shell_prefix(&self) -> Option<String> {
        if !self.is_bubblewrap() || self.policy.network {
            return None;
        }
        let bwrap = shell_quote(&self.host.bubblewrap().ok()?.to_string_lossy());
        Some(format!(
            "{bwrap} --unshare-user --unshare-net --dev-bind / /"
        ))
    }

    /// A command in the workspace, with the trial's environment and nothing of the user's.
    pub(crate) fn command(
        &self,
        actor: Actor,
        program: impl AsRef<OsStr>,
        access: Access,
    ) -> Command {
        let mut command = match &self.container {
            Some(container) => container.command(self, actor, program.as_ref()),
            None => self.command_on_host(actor, program.as_ref(), access),
        };
        let mut variables = self.environment();
        let is_bubblewrap = |bwrap| command.get_program() == bwrap;
        if self.container.is_some() || self.host.bubblewrap().is_ok_and(is_bubblewrap) {
            // The program that confines runs unconfined, so it is told to set these only inside.
            variables.retain(|name, _| !is_loader_variable(name));
        }
        let (marker, id) = self.scratch.marker();
        command
            .current_dir(self.outside(Area::Workspace))
            .envs(variables)
            .env(marker, id);
        command
    }

    fn command_on_host(&self, actor: Actor, program: &OsStr, access: Access) -> Command {
        // An agent's own sandbox covers only its shell, so we confine the other commands ourselves.
        let is_confined = self.is_bubblewrap()
            || (self.policy.isolation == Isolation::AgentSandbox && actor != Actor::Agent);
        let wrapper = if !is_confined {
            None
        } else if let Ok(bwrap) = self.host.bubblewrap() {
            Some(bubblewrap::command(bwrap, self, actor, access))
        } else {
            seatbelt::command(self)
        };
        let mut command = match wrapper {
            Some(mut wrapper) => {
                wrapper.arg(program);
                wrapper
            }
            None => Command::new(program),
        };
        command.env_clear();
        command
    }

    /// Agents and git look upwards for a project. An empty repository around the trial stops them.
    fn fence_off_parents(&self) -> io::Result<()> {
        let root = self.root();
        let is_project = |dir: &Path| dir.join(".git").exists() || dir.join(".claude").exists();
        if root.ancestors().any(is_project) {
            files::write_into(root, Path::new(".git/HEAD"), "ref: refs/heads/main\n")?;
            files::make_folder(root, Path::new(".git/objects"))?;
            files::make_folder(root, Path::new(".git/refs"))?;
        }
        Ok(())
    }
}

/// What a trial may see and do.
#[derive(Clone, Debug)]
pub struct Policy {
    pub isolation: Isolation,
    /// The image, if the isolation is a container.
    pub image: Option<Arc<ContainerImage>>,
    /// Whether the agent's commands may use the network.
    pub network: bool,
    /// The author's files, which the agent must not find. A suite's command sees those that it names.
    pub hidden: Vec<PathBuf>,
    /// Paths that stay readable to the agent inside hidden ones.
    pub readable: Vec<PathBuf>,
    /// What `skilltrial.yaml` lets trials read of the home folder.
    pub home_paths: Vec<PathBuf>,
    /// The variables that the suite or the user named.
    pub env: BTreeMap<String, String>,
    /// Folders of the workspace that come first on `PATH`.
    pub path_dirs: Vec<PathBuf>,
}

impl Policy {
    pub fn in_container(image: &Arc<ContainerImage>) -> Self {
        Self {
            image: Some(Arc::clone(image)),
            ..Self::new(Isolation::Container)
        }
    }

    pub fn new(isolation: Isolation) -> Self {
        Self {
            isolation,
            image: None,
            network: true,
            hidden: Vec::new(),
            readable: Vec::new(),
            home_paths: Vec::new(),
            env: BTreeMap::new(),
            path_dirs: Vec::new(),
        }
    }
}

/// The writable folders of a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    Workspace,
    Home,
    Temp,
    Skills,
    /// A Python environment and global npm packages. Its `bin` is on `PATH`.
    Tools,
    /// The agent program's own state.
    Config,
}

impl Area {
    pub(crate) const ALL: [Self; 6] = [
        Self::Workspace,
        Self::Home,
        Self::Temp,
        Self::Skills,
        Self::Tools,
        Self::Config,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Workspace => "workspace",
            Self::Home => "home",
            Self::Temp => "tmp",
            Self::Skills => "shared",
            Self::Tools => "tools",
            Self::Config => "config",
        }
    }
}

/// Whose command it is, which decides what it may see.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Actor {
    /// The agent program, which must reach its provider.
    Agent,
    /// A command that the model chose.
    Model,
    /// A set-up command or a check.
    Suite,
}

/// What one command needs beyond the policy. A container grants none of it.
#[derive(Default)]
pub(crate) struct Access {
    pub readable: Vec<PathBuf>,
    /// Files inside those that stay hidden all the same.
    pub unreadable: Vec<PathBuf>,
    /// Paths of the host that are mounted in bubblewrap.
    pub mounts: Vec<Mount>,
    /// What the command starts in the background goes on until the trial ends.
    pub may_linger: bool,
}
