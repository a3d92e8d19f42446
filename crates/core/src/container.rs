//! The container that a suite asks its trials to run in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Container {
    /// `None` when the file asks for a container and names no image.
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
    /// Built with the Dockerfile's folder as the context.
    Dockerfile {
        path: PathBuf,
        args: BTreeMap<String, String>,
        secrets: Vec<String>,
    },
}

/// Where the workspace appears in the container. It starts with what the image has there.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub enum WorkingDir {
    #[default]
    Ours,
    OfImage,
    At(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mount {
    pub outside: PathBuf,
    pub inside: PathBuf,
    pub writable: bool,
}
