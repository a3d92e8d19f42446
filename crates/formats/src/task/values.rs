//! Kinds of value that several blocks of a task take.

use std::path::{Path, PathBuf};

use skilltrial_core::Code;

use crate::fields::{Field, Fields};
use crate::patterns::Syntax;
use crate::problems::quote;
use crate::{encoding, limits, paths};

/// The trimmed text of the file that the value names.
pub fn file_text(field: Field) -> Option<String> {
    let text = encoding::read_text(
        &field.existing_path()?,
        limits::FILE_BYTES,
        &field.reader.problems,
    )?;
    Some(text.trim().to_owned())
}

pub fn python_syntax(fields: &Fields) -> Syntax {
    let read = |flags: Field| {
        let sum = flags
            .node
            .as_str()
            .and_then(|sum| sum.trim().parse().ok())
            .and_then(Syntax::python_with);
        sum.or_else(|| {
            flags.expected("a sum of 2 (ignore case), 8 (multiline), 16 (dot-all) and 64 (verbose)")
        })
    };
    fields.read("flags", read).unwrap_or_default()
}

/// An existing path from one of `bases`, in which `$NAME`, `${NAME}` and a leading `~` are expanded.
pub fn path_with_variables(field: Field, bases: &[&Path]) -> Option<PathBuf> {
    let path = with_variables(field, field.nonblank()?)?;
    bases
        .iter()
        .find_map(|base| paths::existing(base, &path))
        .or_else(|| field.existing(bases.first()?, &path))
}

/// The field's `text` with `$NAME`, `${NAME}` and a leading `~` expanded.
pub fn with_variables(field: Field, text: &str) -> Option<String> {
    let mut pieces = text.split('$');
    let mut path = field.reader.expand_home(pieces.next().unwrap_or_default());
    for piece in pieces {
        let bare = piece.split_at(
            piece
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .unwrap_or(piece.len()),
        );
        let (name, rest) = piece
            .strip_prefix('{')
            .and_then(|braced| braced.split_once('}'))
            .unwrap_or(bare);
        let value = match field.reader.variable(name) {
            Some(value) => value,
            None if name.is_empty() => "$",
            None => {
                let remedy =
                    format!("Run `export {name}=/the/folder` first, or write the path itself.");
                return field.reject(
                    Code::UnsetVariable,
                    format!("the variable {} is not set", quote(name)),
                    remedy,
                );
            }
        };
        path.extend([value, rest]);
    }
    Some(path)
}
