//! JSON files that say which format they have, and are never seen half written.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Redactor, StoreError};

/// Raise it, and migrate in [`read`], when a stored type changes in a way that `serde(default)`
/// cannot bridge.
const FORMAT: u32 = 1;

/// Writes `content`, which must be an object, after the format number.
pub fn write(file: &Path, content: Value) -> io::Result<()> {
    let mut document = Map::from_iter([("format".to_owned(), FORMAT.into())]);
    if let Value::Object(fields) = content {
        document.extend(fields);
    }
    let mut bytes = serde_json::to_vec_pretty(&document)?;
    bytes.push(b'\n');
    write_atomically(file, &bytes)
}

/// Like [`write`], without secrets. A large run would take several times its size as a tree of
/// values, so one is built only when there is something to mask.
pub(crate) fn write_masked(
    file: &Path,
    content: &impl Serialize,
    redactor: &Redactor,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct WithFormat<'a, T> {
        format: u32,
        #[serde(flatten)]
        content: &'a T,
    }
    let mut bytes = serde_json::to_vec_pretty(&WithFormat {
        format: FORMAT,
        content,
    })?;
    if redactor.may_mask_in_json(&bytes) {
        let mut json = serde_json::from_slice(&bytes)?;
        redactor.record(&mut json);
        return write(file, json);
    }
    bytes.push(b'\n');
    write_atomically(file, &bytes)
}

/// Replaces a file in one step, once its new content is on the disk.
pub fn write_atomically(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let write = || {
        let mut partial = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o644))
            .tempfile_in(file.parent().unwrap_or(Path::new(".")))?;
        partial.write_all(bytes)?;
        partial.as_file().sync_data()?;
        partial.persist(file).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error: io::Error| {
        io::Error::new(
            error.kind(),
            format!("cannot write {}: {error}", file.display()),
        )
    })
}

/// Like [`read`], but returns `None` if there is no such file.
pub(crate) fn read_if_present<T: DeserializeOwned>(file: &Path) -> Result<Option<T>, StoreError> {
    match read(file) {
        Err(StoreError::Io(error)) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Reads a file that [`write`] wrote. A newer format than ours is refused.
pub fn read<T: DeserializeOwned>(file: &Path) -> Result<T, StoreError> {
    #[derive(Deserialize)]
    struct OnlyFormat {
        format: u32,
    }
    let bytes = fs_err::read(file)?;
    let damaged = |cause| StoreError::Damaged {
        file: file.to_owned(),
        cause,
    };
    let OnlyFormat { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format > FORMAT {
        return Err(StoreError::TooNew {
            file: file.to_owned(),
            format,
        });
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}
