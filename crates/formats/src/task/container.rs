//! A task's `driver: docker`, with its `docker` and `limits` blocks.

use std::path::{Path, PathBuf};

use skilltrial_core::{AgentSettings, Container, ImageSource, Mount, WorkingDir};

use super::values::{path_with_variables, with_variables};
use crate::fields::{Field, Fields};

const LIMITS: [&str; 3] = ["max_memory_mb", "max_cpus", "max_pids"];

pub fn read(sandbox: &Fields, agent: &mut AgentSettings) {
    let is_asked_for =
        sandbox.read("driver", |driver| driver.one_of(&["tempdir", "docker"])) == Some("docker");
    let mut container = is_asked_for.then(Container::default);
    sandbox.read("docker", |block| {
        block.strictly(|docker| {
            let names = ["env_passthrough", "env_passthrough_extra"]
                .into_iter()
                .flat_map(|key| docker.texts(key));
            agent.pass_env = names
                .filter(|name| !matches!(name.as_str(), "HOME" | "PATH"))
                .collect();
            docker.allow(&[
                "image",
                "dockerfile_path",
                "build",
                "network",
                "working_dir",
                "extra_mounts",
            ]);
            container
                .as_mut()
                .map(|container| settings(docker, container))
        })
    });
    sandbox.read("limits", |block| {
        block.strictly(|limits| {
            limits.allow(&["timeout", "max_disk_mb"]);
            if container.is_none() {
                let given = LIMITS.into_iter().filter_map(|key| limits.get(key));
                given.for_each(|limit| {
                    limit.not_applied("Set `driver: docker`: only a container is limited.")
                });
            }
            let container = container.as_mut()?;
            // The engines refuse less than 6 MB.
            container.max_memory_mb = limits.read("max_memory_mb", |field| field.whole(6));
            container.max_cpus = limits.read("max_cpus", |field| field.number(0.01..=4096.0));
            container.max_pids = limits.read("max_pids", |field| field.whole(1));
            Some(())
        })
    });
    agent.container = container;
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
        let written = build.get("args").into_iter().flat_map(Field::entries);
        let args = written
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

/// Whether its source exists is checked only when a container is started.
fn mount(field: Field) -> Option<Mount> {
    let written = with_variables(field, field.nonblank()?)?;
    let parts = match written.split(':').collect::<Vec<_>>()[..] {
        [outside, inside] | [outside, inside, "rw"] => Some((outside, inside, true)),
        [outside, inside, "ro"] => Some((outside, inside, false)),
        _ => None,
    };
    let mount = parts.filter(|(outside, ..)| !outside.is_empty()).and_then(
        |(outside, inside, writable)| {
            Some(Mount {
                outside: field.folder().join(outside),
                inside: folder_inside(inside)?,
                writable,
            })
        },
    );
    mount.or_else(|| field.expected("`SOURCE:/DESTINATION`, with `:ro` or `:rw` after it or not"))
}
