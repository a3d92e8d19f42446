//! A task's `driver: docker`, with its `docker` and `limits` blocks.

use std::path::{Path, PathBuf};

use skilltrial_core::{AgentSettings, Container, ImageSource, Mount, Severity, WorkingDir};

use super::values::{path_with_variables, with_variables};
use crate::fields::{Field, Fields};

const LIMITS: [&str; 3] = ["max_memory_mb", "max_cpus", "max_pids"];

/// Sets the agent's container, and the variables that are passed on to it.
pub fn read(sandbox: &Fields, agent: &mut AgentSettings) {
    if sandbox.read("driver", |driver| driver.one_of(&["tempdir", "docker"])) == Some("docker") {
        agent.container = Some(Container::default());
    }
    if let Some(docker) = sandbox.read("docker", Field::fields) {
        read_docker(&docker, agent);
        docker.report_unknown(Severity::Error);
    }
    if let Some(limits) = sandbox.read("limits", Field::fields) {
        read_limits(&limits, agent.container.as_mut());
        limits.report_unknown(Severity::Error);
    }
}

fn read_docker(docker: &Fields, agent: &mut AgentSettings) {
    agent.pass_env = docker.texts("env_passthrough");
    agent.pass_env.extend(docker.texts("env_passthrough_extra"));
    agent
        .pass_env
        .retain(|name| name != "HOME" && name != "PATH");
    docker.allow(&[
        "image",
        "dockerfile_path",
        "build",
        "network",
        "working_dir",
        "extra_mounts",
    ]);
    if let Some(container) = &mut agent.container {
        settings(docker, container);
    }
}

fn read_limits(limits: &Fields, container: Option<&mut Container>) {
    limits.allow(&["timeout", "max_disk_mb"]);
    let Some(container) = container else {
        for limit in LIMITS.into_iter().filter_map(|key| limits.get(key)) {
            limit.not_applied("Set `driver: docker`: only a container is limited.");
        }
        return;
    };
    // The engines refuse less than 6 MB.
    container.max_memory_mb = limits.read("max_memory_mb", |field| field.whole(6));
    container.max_cpus = limits.read("max_cpus", |field| field.number(0.01..=4096.0));
    container.max_pids = limits.read("max_pids", |field| field.whole(1));
}

fn settings(docker: &Fields, container: &mut Container) {
    let built = docker.read("dockerfile_path", |path| dockerfile(path, docker));
    container.image = built.or_else(|| docker.read("image", image_name));
    container.offline =
        docker.read("network", |network| network.one_of(&["bridge", "none"])) == Some("none");
    container.working_dir = docker.read("working_dir", working_dir).unwrap_or_default();
    container.mounts = docker.each("extra_mounts", mount);
}

fn image_name(field: Field) -> Option<ImageSource> {
    let name = field.nonblank()?.trim();
    // The engine would take a leading dash for an option.
    if name.starts_with('-') {
        return field.expected("the name of an image");
    }
    Some(ImageSource::Named(name.to_owned()))
}

fn dockerfile(field: Field, docker: &Fields) -> Option<ImageSource> {
    let build = |build: &Fields| {
        build.allow(&["buildkit"]);
        if let Some(extra) = build.get("extra_args") {
            extra.not_applied("Build the image yourself, and name it in `image`.");
        }
        let args = build
            .entries("args")
            .filter_map(|arg| Some((arg.name.to_owned(), with_variables(arg, &arg.text()?)?)));
        Some((args.collect(), build.texts("secrets")))
    };
    let (args, secrets) = docker
        .read("build", |block| block.strictly(build))
        .unwrap_or_default();
    let path = path_with_variables(field, &[field.folder()])?;
    if !path.is_file() {
        return field.expected("a Dockerfile");
    }
    Some(ImageSource::Dockerfile {
        path,
        args,
        secrets,
    })
}

fn working_dir(field: Field) -> Option<WorkingDir> {
    match field.nonblank()? {
        "auto" => Some(WorkingDir::OfImage),
        path => folder_inside(path)
            .map(WorkingDir::At)
            .or_else(|| field.expected("`auto`, or an absolute folder")),
    }
}

fn folder_inside(path: &str) -> Option<PathBuf> {
    Some(Path::new(path))
        .filter(|path| path.is_absolute() && path.parent().is_some())
        .map(Path::to_owned)
}

/// Reads a mount. Whether its source exists is checked only when a container is started.
fn mount(field: Field) -> Option<Mount> {
    let written = with_variables(field, field.nonblank()?)?;
    parse_mount(&written, field.folder())
        .or_else(|| field.expected("`SOURCE:/DESTINATION`, with `:ro` or `:rw` after it or not"))
}

fn parse_mount(written: &str, folder: &Path) -> Option<Mount> {
    let parts: Vec<&str> = written.split(':').collect();
    let ([outside, inside] | [outside, inside, "rw" | "ro"]) = parts[..] else {
        return None;
    };
    if outside.is_empty() {
        return None;
    }
    Some(Mount {
        outside: folder.join(outside),
        inside: folder_inside(inside)?,
        writable: parts.get(2) != Some(&"ro"),
    })
}
