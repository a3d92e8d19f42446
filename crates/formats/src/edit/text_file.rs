//! A text file that can be saved only if nobody else has changed it since it was read.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Problem, Source};

use crate::{encoding, limits, paths};

/// The code of the problem that a conflicting edit gets.
pub const EDITED_ELSEWHERE: Code = Code::EditedElsewhere;
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Debug)]
pub struct TextFile {
    path: PathBuf,
    /// `None` while there is no such file.
    content: Option<String>,
}

impl TextFile {
    /// A file that does not exist reads as empty.
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let mut content = None;
        if path.symlink_metadata().is_ok() {
            let bytes = encoding::read_bytes(path, limits::FILE_BYTES)?;
            let text = String::from_utf8(bytes).map_err(|_| {
                Problem::error(Code::BadEncoding, "only UTF-8 files can be edited")
                    .at(&Source::file(path))
                    .remedy("Save the file as UTF-8.")
            })?;
            content = Some(text);
        }
        Ok(Self {
            path: path.to_owned(),
            content,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text without a byte-order mark, and with lines that end in `\n`. Saving restores both.
    pub fn text(&self) -> String {
        let content = self.content.as_deref().unwrap_or_default();
        content
            .trim_start_matches(BYTE_ORDER_MARK)
            .replace("\r\n", "\n")
    }

    /// A hash of the file's bytes, or `new`.
    pub fn revision(&self) -> String {
        match &self.content {
            Some(content) => blake3::hash(content.as_bytes()).to_hex()[..16].to_owned(),
            None => "new".to_owned(),
        }
    }

    /// Fails unless the file is as it was when someone was shown this revision.
    pub fn expect(&self, revision: &str) -> Result<(), Problem> {
        if self.revision() == revision {
            return Ok(());
        }
        let message = format!(
            "{} was changed elsewhere, so nothing was saved",
            paths::name(&self.path)
        );
        Err(Problem::error(EDITED_ELSEWHERE, message)
            .at(&Source::file(&self.path))
            .remedy("Look at the file as it is now, then make the change again."))
    }

    /// Replaces the file in one step, unless it has changed since it was opened.
    pub fn save(&mut self, text: &str) -> Result<(), Problem> {
        Self::open(&self.path)?.expect(&self.revision())?;
        let text = text.replace("\r\n", "\n");
        if self.content.is_some() && text == self.text() {
            return Ok(());
        }
        let old = self.content.as_deref().unwrap_or_default();
        let mut content = text;
        if old.contains("\r\n") {
            content = content.replace('\n', "\r\n");
        }
        if old.starts_with(BYTE_ORDER_MARK) {
            content.insert_str(0, BYTE_ORDER_MARK);
        }
        replace(&self.path, &content).map_err(|error| {
            Problem::error(
                Code::UnwritableFile,
                format!("cannot write the file: {error}"),
            )
            .at(&Source::file(&self.path))
            .remedy("Check its permissions and the free space.")
        })?;
        self.content = Some(content);
        Ok(())
    }
}

/// Replaces the file atomically. A link stays a link, and the file keeps its mode.
fn replace(path: &Path, content: &str) -> io::Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mode =
        fs::metadata(&target).map_or(Permissions::from_mode(0o644), |found| found.permissions());
    fs::create_dir_all(paths::parent(&target))?;
    let mut partial = tempfile::NamedTempFile::new_in(paths::parent(&target))?;
    partial.write_all(content.as_bytes())?;
    partial.as_file().set_permissions(mode)?;
    partial.as_file().sync_data()?;
    partial
        .persist(&target)
        .map(drop)
        .map_err(|error| error.error)
}
