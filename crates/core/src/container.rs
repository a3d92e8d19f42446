//! The container that a suite asks its trials to run in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Container {
    /// This is `None` when the file asks for a container and names no image.
    pub image: Option<ImageSource>,
    /// The container has no network, apart from the agent's way to its model.
    pub offline: bool,
    pub working_dir: WorkingDir,
    pub mounts: Vec<Mount>,
    pub max_memory_mb: Option<u64>,
    pub max_cpus: Option<f64>,
    pub max_pids: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum ImageSource {
    Named(String),
    /// The image is built with the Dockerfile's folder as the context.
    Dockerfile {
        path: PathBuf,
        args: BTreeMap<String, String>,
        secrets: Vec<String>,
    },
}

/// Where the workspace appears in the container. It starts with what the image has there.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub enum WorkingDir {
    /// The same path as in bubblewrap.
    #[default]
    Ours,
    /// The image's own `WORKDIR`.
    OfImage,
    At(PathBuf),
}

/// A file or folder of the host's that appears in a container or in bubblewrap.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mount {
    pub outside: PathBuf,
    pub inside: PathBuf,
    pub writable: bool,
}

impl Mount {
    pub fn read_only(outside: impl Into<PathBuf>, inside: impl Into<PathBuf>) -> Self {
        Self {
            outside: outside.into(),
            inside: inside.into(),
            writable: false,
        }
    }

    pub fn writable(outside: impl Into<PathBuf>, inside: impl Into<PathBuf>) -> Self {
        Self {
            writable: true,
            ..Self::read_only(outside, inside)
        }
    }
}
