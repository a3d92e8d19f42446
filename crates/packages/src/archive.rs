//! Zip files. One that leaves its folder or unpacks past the limits is refused whole.

use std::io::{Cursor, Read, Write};

use skilltrial_core::text::shorten;
use skilltrial_core::{Code, Problem, WorkspacePath};
use skilltrial_files::{SkillFile, SkillFiles, io_problem};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::limits::SizeLimit;

/// No real path is nearly as deep, and each level costs a folder on disk.
const MAX_DEPTH: usize = 64;

/// Zips the files, with `prefix` before each path. The same files always give the same bytes.
pub(crate) fn write(files: &SkillFiles, prefix: &str) -> Result<Vec<u8>, Problem> {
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

/// Unzips an archive in memory. A link becomes a copy of what it points to in the archive.
pub(crate) fn read(bytes: &[u8]) -> Result<SkillFiles, Problem> {
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut files = SkillFiles::new();
    let mut links = Vec::new();
    let mut limit = SizeLimit::default();
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).map_err(unreadable)?;
        let name = entry.name().map_err(unreadable)?.into_owned();
        let path = safe_path(&name)?;
        // An entry that states too large a size is refused unread. The stated size may be false,
        // so the bytes that come out are counted too.
        let mut bytes = Vec::new();
        if entry.size() <= limit.bytes_left() {
            let mut content = entry.by_ref().take(limit.bytes_left() + 1);
            content.read_to_end(&mut bytes).map_err(unreadable)?;
        }
        limit.count(entry.size().max(bytes.len() as u64), &path)?;
        if entry.is_symlink() {
            links.push((path, String::from_utf8_lossy(&bytes).into_owned()));
        } else if !entry.is_dir() && !name.ends_with('\\') {
            let mut file = SkillFile::plain(bytes);
            file.executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
            add(&mut files, path, file)?;
        }
    }
    for (link, target) in links {
        copy_link_target(&mut files, &link, &target, &mut limit)?;
    }
    Ok(files)
}

/// Puts a copy of the file or folder that a link points to in the link's place.
fn copy_link_target(
    files: &mut SkillFiles,
    link: &str,
    target: &str,
    limit: &mut SizeLimit,
) -> Result<(), Problem> {
    let resolved = match WorkspacePath::new(&format!("{link}/../{target}")) {
        Some(resolved) if !target.starts_with('/') => resolved,
        _ => return Err(escapes(&format!("{link} -> {target}"))),
    };
    let resolved = resolved.as_str();
    let folder = format!("{resolved}/");
    let in_folder = files
        .range(folder.clone()..)
        .take_while(|(path, _)| path.starts_with(&folder));
    let mut copies = Vec::new();
    for (path, file) in files.get_key_value(resolved).into_iter().chain(in_folder) {
        limit.count(file.bytes.len() as u64, link)?;
        copies.push((safe_path(&path.replacen(resolved, link, 1))?, file.clone()));
    }
    for (path, file) in copies {
        add(files, path, file)?;
    }
    Ok(())
}

/// Turns a name from an archive or an upload into a path that stays in its folder.
pub(crate) fn safe_path(name: &str) -> Result<String, Problem> {
    let parts = || name.split(['/', '\\']);
    let is_plain = parts().count() <= MAX_DEPTH && parts().all(|part| part != "..");
    match WorkspacePath::new(name) {
        Some(path) if is_plain => Ok(path.as_str().to_owned()),
        _ => Err(escapes(name)),
    }
}

/// Adds a file that came from elsewhere, unless it belongs to git or to macOS's archiver.
pub(crate) fn add(files: &mut SkillFiles, path: String, file: SkillFile) -> Result<(), Problem> {
    let is_foreign = |part: &str| part.eq_ignore_ascii_case(".git") || part == "__MACOSX";
    if path.split('/').any(is_foreign) {
        return Ok(());
    }
    if path.is_empty() || files.contains_key(&path) {
        let path = shorten(&path, 200);
        return Err(unreadable(format!("it holds `{path}` twice")));
    }
    files.insert(path, file);
    Ok(())
}

fn escapes(name: &str) -> Problem {
    let message = format!("`{}` would leave the archive's folder", shorten(name, 200));
    Problem::error(Code::ArchiveEscapes, message)
        .remedy("nothing was imported; ask its author for an archive of the skill's folder alone")
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    let message = format!("this is no zip file that can be read: {cause}");
    Problem::error(Code::BadArchive, message)
        .remedy("give a .zip or .skill file without a password, or unpack it and give the folder")
}
