//! `evals.json` and trigger files: lists of requests with checks, with labels, or with both.

pub mod assertions;
mod case;
mod destinations;
mod inputs;
mod label_words;
pub mod labels;
mod machine_checks;
pub mod shape;
mod suites;
mod tested_skill;
mod unread;

use std::path::Path;

use skilltrial_core::{Source, Suite};

use crate::document::Node;
use crate::problems::Problems;
use crate::reader::Reader;
use crate::test_file::{LoadedFile, TestFile, TestFormat};
use crate::{dataset, paths};

pub use inputs::{FILE_KEYS, FILE_NAME_KEYS};

pub struct CaseListFormat;

impl TestFormat for CaseListFormat {
    fn recognises(&self, file: &TestFile) -> bool {
        shape::recognises(file)
    }

    fn resembles(&self, text: &str) -> bool {
        shape::resembles(text)
    }

    fn read(&self, file: &TestFile, reader: &Reader) -> Vec<Suite> {
        suites::read(file, reader)
    }

    /// A table reads as a list with one case for each row.
    fn load(&self, path: &Path, expected: bool, problems: &Problems) -> Option<LoadedFile> {
        if !dataset::is_table(path) || !(expected || paths::lies_among_tests(path)) {
            return None;
        }
        let rows = dataset::read_rows(path, &shape::columns(), problems);
        Some(LoadedFile {
            root: rows.map(|rows| Node::list(rows, Source::file(path).at_line(1))),
            resembles_tests: paths::is_named_for_triggers(path),
        })
    }
}
