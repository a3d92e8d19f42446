//! The structure and formatting of Office files, in words.

mod charts;
mod deck;
mod document;
mod package;
mod properties;
mod workbook;

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use skilltrial_core::DocumentKind;

use super::archive::Archive;
use crate::check_error::contain_panic;
use package::Package;

/// A small file can refer to one large part many times, so the description is bounded by itself.
const MAX_BYTES: usize = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);

/// It gives `None` for a kind of file that has no such description.
pub fn describe(bytes: &[u8], kind: DocumentKind) -> Option<Result<String, String>> {
    let describe = match kind {
        DocumentKind::Workbook { .. } => workbook::describe,
        DocumentKind::Word => document::describe,
        DocumentKind::Slides => deck::describe,
        DocumentKind::Pdf | DocumentKind::Svg | DocumentKind::Html => return None,
    };
    let bytes = bytes.to_vec();
    Some(within(TIMEOUT, move || {
        let mut lines = Lines::default();
        describe(&mut Package::new(Archive::open(&bytes)?), &mut lines)?;
        Ok(lines.text)
    }))
}

/// A thread cannot be ended from outside, so one that takes too long is left to finish unheard.
fn within(
    limit: Duration,
    work: impl FnOnce() -> Result<String, String> + Send + 'static,
) -> Result<String, String> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || sender.send(contain_panic(work)))
        .map_err(|error| error.to_string())?;
    receiver
        .recv_timeout(limit)
        .map_err(|_| format!("reading it took over {} s", limit.as_secs()))?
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_that_does_not_end_is_given_up() {
        let (_never_sent, receiver) = mpsc::channel::<String>();
        let stuck = move || receiver.recv().map_err(|error| error.to_string());
        let reason = within(Duration::ZERO, stuck).unwrap_err();
        assert_eq!(reason, "reading it took over 0 s");
    }
}
