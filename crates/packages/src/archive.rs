//! Zip files. One that leaves its folder or unpacks past the limits is refused whole.

use std::io::{Cursor, Read, Write};

use skilltrial_core::text::shorten;
use skilltrial_core::{Code, Problem, WorkspacePath};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::files::{Allowance, File, Files, io_problem};

/// No real path is nearly as deep, and each level costs a folder on disk.
const MAX_DEPTH: usize = 64;

/// The same files always give the same bytes.
pub(crate) fn write(files: &Files, prefix: &str) -> Result<Vec<u8>, Problem> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, file) in files {
        let options = SimpleFileOptions::default()
            .last_modified_time(zip::DateTime::default())
            .unix_permissions(if file.executable { 0o755 } else { 0o644 });
        zip.start_file(format!("{prefix}{path}"), options)
            .map_err(io_problem)?;
        zip.write_all(&file.bytes).map_err(io_problem)?;
    }
    Ok(zip.finish().map_err(io_problem)?.into_inner())
}

/// A link becomes a copy of what it points to in the archive.
pub(crate) fn read(bytes: &[u8]) -> Result<Files, Problem> {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut files, mut links, mut allowance) = (Files::new(), Vec::new(), Allowance::default());
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).map_err(unreadable)?;
        let name = entry.name().map_err(unreadable)?.into_owned();
        let path = safe_path(&name)?;
        // The stated size refuses an honest giant at once. It may lie, so what comes out is counted too.
        let mut bytes = Vec::new();
        if entry.size() <= allowance.bytes_left() {
            entry
                .by_ref()
                .take(allowance.bytes_left() + 1)
                .read_to_end(&mut bytes)
                .map_err(unreadable)?;
        }
        allowance.take(entry.size().max(bytes.len() as u64), &path)?;
        if entry.is_symlink() {
            links.push((path, String::from_utf8_lossy(&bytes).into_owned()));
        } else if !entry.is_dir() && !name.ends_with('\\') {
            let executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
            add(
                &mut files,
                path,
                File {
                    executable,
                    ..File::plain(bytes)
                },
            )?;
        }
    }
    for (path, target) in links {
        let real =
            WorkspacePath::new(&format!("{path}/../{target}")).filter(|_| !target.starts_with('/'));
        let real = real
            .ok_or_else(|| escapes(&format!("{path} -> {target}")))?
            .as_str()
            .to_owned();
        let folder = format!("{real}/");
        let inside = files
            .range(folder.clone()..)
            .take_while(|(other, _)| other.starts_with(&folder));
        let mut copies = Vec::new();
        for (other, file) in files.get_key_value(&real).into_iter().chain(inside) {
            allowance.take(file.bytes.len() as u64, &path)?;
            copies.push((safe_path(&other.replacen(&real, &path, 1))?, file.clone()));
        }
        copies
            .into_iter()
            .try_for_each(|(path, file)| add(&mut files, path, file))?;
    }
    Ok(files)
}

/// A name from an archive or an upload, as a path that stays in its folder.
pub(crate) fn safe_path(name: &str) -> Result<String, Problem> {
    let mut parts = name.split(['/', '\\']);
    let is_plain = parts.clone().count() <= MAX_DEPTH && parts.all(|part| part != "..");
    WorkspacePath::new(name)
        .filter(|_| is_plain)
        .map(|it| it.as_str().to_owned())
        .ok_or_else(|| escapes(name))
}

pub(crate) fn add(files: &mut Files, path: String, file: File) -> Result<(), Problem> {
    if path
        .split('/')
        .any(|part| part.eq_ignore_ascii_case(".git") || part == "__MACOSX")
    {
        return Ok(());
    }
    match path.is_empty() || files.insert(path.clone(), file).is_some() {
        true => Err(unreadable(format!(
            "it holds `{}` twice",
            shorten(&path, 200)
        ))),
        false => Ok(()),
    }
}

fn escapes(name: &str) -> Problem {
    Problem::error(
        Code::ArchiveEscapes,
        format!("`{}` would leave the archive's folder", shorten(name, 200)),
    )
    .remedy("nothing was imported; ask its author for an archive of the skill's folder alone")
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    Problem::error(
        Code::BadArchive,
        format!("this is no zip file that can be read: {cause}"),
    )
    .remedy("give a .zip or .skill file without a password, or unpack it and give the folder")
}
