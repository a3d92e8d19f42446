//! Mounts this binary into a container, with the loader and libraries that it runs on here, so
//! that it works in an image with another C library or none.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use skilltrial_core::Mount;
use skilltrial_core::text::shell_quote;
use skilltrial_files as files;

use crate::Host;

const FOLDER: &str = "/sandbox/own";

/// With these mounts, the binary's own path works in the container too.
pub(super) fn mounts(host: &Host, scratch: &Path) -> io::Result<Vec<Mount>> {
    let maps = fs_err::read_to_string("/proc/self/maps")?;
    let mapped = maps
        .lines()
        .filter_map(|line| Some(Path::new(line.get(line.find('/')?..)?)));
    let libraries: BTreeSet<_> = mapped
        .filter_map(|path| Some((linked_name(path)?, path)))
        .collect();
    let loader = libraries
        .iter()
        .map(|(name, _)| name)
        .find(|name| name.starts_with("ld-"));
    let loader_command = match loader {
        Some(name) => format!("{FOLDER}/{} --library-path {FOLDER}", shell_quote(name)),
        None => String::new(),
    };
    let launcher = scratch.join("own-program");
    let script = format!("#!/bin/sh\nexec {loader_command} {FOLDER}/skilltrial \"$@\"\n");
    files::write_program(&launcher, &script)?;

    let folder = Path::new(FOLDER);
    let mut mounts = Vec::new();
    for (name, path) in &libraries {
        mounts.push(Mount::read_only(path, folder.join(name)));
    }
    mounts.push(Mount::read_only(
        host.own_program(),
        folder.join("skilltrial"),
    ));
    mounts.push(Mount::read_only(launcher, host.own_program()));
    Ok(mounts)
}

/// The name by which programs ask for a library: the shortest of its names that has a version, or
/// else its own. It is `None` for a file that is no library.
fn linked_name(library: &Path) -> Option<String> {
    let own = library.file_name()?.to_str()?;
    if !own.contains(".so") || !library.is_file() {
        return None;
    }
    let mut names = Vec::new();
    for entry in library.parent()?.read_dir().ok()?.flatten() {
        if entry
            .path()
            .read_link()
            .is_ok_and(|target| target.ends_with(own))
        {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.push(own.to_owned());
    names.retain(|name| name.contains(".so."));
    let shortest = names.into_iter().min_by_key(String::len);
    Some(shortest.unwrap_or_else(|| own.to_owned()))
}
