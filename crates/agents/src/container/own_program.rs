//! Lends this binary to a container, with the loader and libraries that it runs on here, so that it works in
//! an image with another C library or none.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use skilltrial_core::Mount;

use crate::{Host, files, quote};

const FOLDER: &str = "/sandbox/own";

/// With these, the binary's own path works in the container too.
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
    let start = loader.map(|name| format!("{FOLDER}/{} --library-path {FOLDER}", quote(name)));
    let launcher = scratch.join("own-program");
    let script = format!(
        "#!/bin/sh\nexec {} {FOLDER}/skilltrial \"$@\"\n",
        start.unwrap_or_default()
    );
    files::write_program(&launcher, &script)?;

    let lent = |outside: &Path, inside: PathBuf| Mount {
        outside: outside.to_owned(),
        inside,
        writable: false,
    };
    let own = [
        lent(host.own_program(), Path::new(FOLDER).join("skilltrial")),
        lent(&launcher, host.own_program().to_owned()),
    ];
    Ok(libraries
        .iter()
        .map(|(name, path)| lent(path, Path::new(FOLDER).join(name)))
        .chain(own)
        .collect())
}

/// The name that programs ask for a library by: the shortest link to it that has a version, else its own.
fn linked_name(library: &Path) -> Option<String> {
    let name_of = |path: &Path| Some(path.file_name()?.to_str()?.to_owned());
    let own = name_of(library).filter(|name| name.contains(".so") && library.is_file())?;
    let beside = library
        .parent()?
        .read_dir()
        .ok()?
        .flatten()
        .map(|entry| entry.path());
    let links = beside.filter(|path| path.read_link().is_ok_and(|target| target.ends_with(&own)));
    let names = links.filter_map(|path| name_of(&path)).chain([own.clone()]);
    names
        .filter(|name| name.contains(".so."))
        .min_by_key(String::len)
        .or(Some(own))
}
