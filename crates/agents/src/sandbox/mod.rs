//! The folders, environment and confinement of one trial.

pub(crate) mod bubblewrap;
pub(crate) mod python;
mod seatbelt;
mod shell;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skilltrial_core::Isolation;

use crate::container::{Image, Running};
use crate::supervisor::Scratch;
use crate::{Host, files};
pub use shell::SuiteShell;

/// What a trial may see and do.
#[derive(Clone, Debug)]
pub struct Policy {
    pub isolation: Isolation,
    /// Present when the isolation is a container.
    pub image: Option<Arc<Image>>,
    /// Whether the agent's commands may use the network.
    pub network: bool,
    /// The author's files, which the agent must not find and the suite's own commands may read.
    pub hidden: Vec<PathBuf>,
    /// Paths that stay readable to the agent inside hidden ones.
    pub readable: Vec<PathBuf>,
    /// The variables that the suite or the user named.
    pub env: BTreeMap<String, String>,
    /// Folders of the workspace that come first on `PATH`.
    pub path_dirs: Vec<PathBuf>,
}

impl Policy {
    pub fn in_container(image: &Arc<Image>) -> Self {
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
            env: BTreeMap::new(),
            path_dirs: Vec::new(),
        }
    }
}

/// The writable folders of a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Paths of the host, each made writable at a path inside bubblewrap.
    pub writable: Vec<(PathBuf, PathBuf)>,
    /// What it starts in the background goes on until the trial ends.
    pub may_linger: bool,
}

/// Version managers find their programs through these, or else through a home that we replace.
const TOOLCHAIN_HOMES: [(&str, &str); 5] = [
    ("RUSTUP_HOME", ".rustup"),
    ("PYENV_ROOT", ".pyenv"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("VOLTA_HOME", ".volta"),
    ("MISE_DATA_DIR", ".local/share/mise"),
];

/// How this machine reaches the network at all.
pub(crate) const NETWORK_VARIABLES: [&str; 15] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
];

/// Dropping it ends its processes and deletes its folders.
pub struct Sandbox<'a> {
    pub(crate) host: &'a Host,
    pub(crate) policy: Policy,
    /// Before the folders, so that it is dropped first.
    container: Option<Running>,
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
        if let Some(image) = &sandbox.policy.image {
            sandbox.container = Some(Running::start(image, &sandbox)?);
        } else if let Some(python) = host.python() {
            python.make_environment(&sandbox.outside(Area::Tools), &sandbox.inside(Area::Tools))?;
        }
        if !sandbox.is_enclosed() {
            sandbox.fence_off_parents()?;
        }
        Ok(sandbox)
    }

    /// The folder as we see it.
    pub fn outside(&self, area: Area) -> PathBuf {
        self.scratch.path().join(area.name())
    }

    /// The folder as the trial sees it. When enclosed it is the same in every trial, which keeps requests
    /// alike for the provider's cache.
    pub fn inside(&self, area: Area) -> PathBuf {
        let working_dir = self
            .policy
            .image
            .as_ref()
            .and_then(|image| image.working_dir.clone());
        match (area, working_dir) {
            _ if !self.is_enclosed() => self.outside(area),
            (Area::Temp, _) => PathBuf::from("/tmp"),
            (Area::Workspace, Some(working_dir)) => working_dir,
            _ => Path::new(bubblewrap::ROOT).join(area.name()),
        }
    }

    /// Where a path of the trial's lies for us, if it is in one of the trial's folders.
    pub(crate) fn to_outside(&self, path: &Path) -> Option<PathBuf> {
        Area::ALL.into_iter().find_map(|area| {
            Some(
                self.outside(area)
                    .join(path.strip_prefix(self.inside(area)).ok()?),
            )
        })
    }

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
        let (marker, id) = self.scratch.marker();
        command
            .current_dir(self.outside(Area::Workspace))
            .envs(self.environment())
            .env(marker, id);
        command
    }

    fn command_on_host(&self, actor: Actor, program: &OsStr, access: Access) -> Command {
        // An agent's own sandbox covers only its shell, so we confine the suite's commands ourselves.
        let confine = self.is_bubblewrap()
            || (self.policy.isolation == Isolation::AgentSandbox && actor != Actor::Agent);
        let wrapper = match self.host.bubblewrap() {
            _ if !confine => None,
            Ok(bwrap) => Some(bubblewrap::command(bwrap, self, actor, access)),
            Err(_) => seatbelt::command(self),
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

    pub(crate) fn environment(&self) -> BTreeMap<String, String> {
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let mut env = BTreeMap::from([("LANG".to_owned(), "C.UTF-8".to_owned())]);
        for name in ["LANG", "TZ", "USER", "LOGNAME"]
            .into_iter()
            .chain(NETWORK_VARIABLES)
        {
            env.extend(
                self.host
                    .variable(name)
                    .map(|value| (name.to_owned(), value.to_owned())),
            );
        }
        let image = self.policy.image.as_deref();
        for (name, default) in TOOLCHAIN_HOMES.into_iter().filter(|_| image.is_none()) {
            let place = self
                .host
                .variable(name)
                .map(PathBuf::from)
                .or_else(|| Some(self.host.home()?.join(default)));
            env.extend(
                place
                    .filter(|place| place.is_dir())
                    .map(|place| (name.to_owned(), text(place))),
            );
        }
        env.extend(self.policy.env.clone());

        let (workspace, tools) = (self.inside(Area::Workspace), self.inside(Area::Tools));
        let own_dirs = self.policy.path_dirs.iter().map(|dir| workspace.join(dir));
        let own_dirs = own_dirs.chain([workspace.join("node_modules/.bin"), tools.join("bin")]);
        let other_dirs = match image {
            // pip installs into the home folder where the image's own is closed to the user.
            Some(image) => vec![
                self.inside(Area::Home).join(".local/bin"),
                image.path.as_str().into(),
            ],
            None => self.host.path_dirs().map(Path::to_owned).collect(),
        };
        let path: Vec<_> = own_dirs.chain(other_dirs).map(text).collect();
        env.insert("PATH".into(), path.join(":"));
        env.insert("HOME".into(), text(self.inside(Area::Home)));
        env.insert("TMPDIR".into(), text(self.inside(Area::Temp)));
        env.insert("NPM_CONFIG_PREFIX".into(), text(tools.clone()));
        env.insert("PYTHONDONTWRITEBYTECODE".into(), "1".into());
        if image.is_some() {
            env.insert("PIP_BREAK_SYSTEM_PACKAGES".into(), "1".into());
        } else if self.host.python().is_some() {
            env.insert("VIRTUAL_ENV".into(), text(tools));
        }
        env
    }

    /// Agents and git look upwards for a project. An empty repository around the workspace stops them.
    fn fence_off_parents(&self) -> io::Result<()> {
        let is_project = |dir: &Path| {
            [".git", ".claude"]
                .iter()
                .any(|name| dir.join(name).exists())
        };
        if self.root().ancestors().any(is_project) {
            files::write_into(
                self.root(),
                Path::new(".git/HEAD"),
                "ref: refs/heads/main\n",
            )?;
            files::make_folder(self.root(), Path::new(".git/objects"))?;
            files::make_folder(self.root(), Path::new(".git/refs"))?;
        }
        Ok(())
    }
}

/// One word for `/bin/sh`.
pub fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', ""))
        .map(Cow::into_owned)
        .unwrap_or_default()
}
