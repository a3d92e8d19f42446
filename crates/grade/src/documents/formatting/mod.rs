//! The structure and formatting of Office files, in words.

mod charts;
mod deck;
mod document;
mod package;
mod properties;
mod workbook;

use skilltrial_core::DocumentKind;

use super::archive::Archive;
use package::Package;

/// A small file can refer to one large part many times, so the description is bounded by itself.
const MAX_BYTES: usize = 1 << 20;

/// It gives `None` for a kind of file that has no such description.
pub fn describe(bytes: &[u8], kind: DocumentKind) -> Option<Result<String, String>> {
    let describe = match kind {
        DocumentKind::Workbook { .. } => workbook::describe,
        DocumentKind::Word => document::describe,
        DocumentKind::Slides => deck::describe,
        DocumentKind::Pdf | DocumentKind::Svg | DocumentKind::Html => return None,
    };
    let mut lines = Lines::default();
    let described =
        Archive::open(bytes).and_then(|archive| describe(&mut Package::new(archive), &mut lines));
    Some(described.map(|()| lines.text))
}

#[derive(Default)]
struct Lines {
    text: String,
    is_full: bool,
}

impl Lines {
    fn add(&mut self, line: &str) {
        if self.is_full {
            return;
        }
        self.text += line;
        self.text.push('\n');
        if self.text.len() > MAX_BYTES {
            self.text += "[the rest is not shown]\n";
            self.is_full = true;
        }
    }

    /// Adds `subject: details`, unless there are no details.
    fn add_about(&mut self, subject: &str, details: &str) {
        if !details.is_empty() {
            self.add(&format!("{subject}: {details}"));
        }
    }
}

/// Joins the parts that are not empty.
fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(separator)
}

/// The start of a text in quotes, by which a reader can find it.
fn quoted(text: &str) -> String {
    format!("\"{}\"", skilltrial_core::text::shorten(text.trim(), 40))
}
