//! A skill with every file that it refers to, as a model is shown it.

use std::path::{Path, PathBuf};

use skilltrial_core::text::cut_middle;
use skilltrial_core::{Form, Skill};
use skilltrial_grade::blocks;
use walkdir::WalkDir;

use crate::wording;

const FILE_BYTES: usize = 60_000;
const ALL_BYTES: usize = 240_000;
const LARGEST_FILE: u64 = 4 << 20;
const MOST_FILES: usize = 2000;
const MOST_NAMED: usize = 100;
const LEFT_OUT: [&str; 4] = ["evals", "node_modules", "__pycache__", "skilltrial.yaml"];

pub struct Reading {
    /// By their paths in the skill, with the skill's own file first.
    pub files: Vec<(String, String)>,
    /// Not referred to, or not text.
    others: Vec<String>,
    /// Referred to, and too long to be shown whole.
    pub cut: Vec<String>,
}

impl Reading {
    /// Nothing in `withheld` is read.
    pub fn of(skill: &Skill, withheld: &[PathBuf]) -> Self {
        let own = skill
            .source
            .file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let mut others = if skill.form == Form::Skill {
            paths_in(&skill.dir, withheld)
        } else {
            Vec::new()
        };
        others.retain(|path| *path != own);
        let mut reading = Self {
            files: vec![(own, skill.text.clone())],
            others: Vec::new(),
            cut: Vec::new(),
        };
        let (mut room, mut next) = (ALL_BYTES.saturating_sub(skill.text.len()), 0);
        while let Some((_, text)) = reading.files.get(next) {
            let referred = Vec::from_iter(others.extract_if(.., |path| refers_to(text, path)));
            for path in referred {
                let Some(text) = read_text(&skill.dir.join(&path)) else {
                    reading.others.push(path);
                    continue;
                };
                let limit = room.min(FILE_BYTES);
                reading
                    .cut
                    .extend((text.len() > limit).then(|| path.clone()));
                room = room.saturating_sub(text.len().min(limit));
                reading.files.push((path, cut_middle(&text, limit)));
            }
            next += 1;
        }
        reading.others.extend(others);
        reading
    }

    pub fn blocks(&self) -> String {
        let files = self
            .files
            .iter()
            .map(|(path, text)| blocks::write(&format!("skill file {path}"), text));
        let named =
            Vec::from_iter(self.others.iter().take(MOST_NAMED).map(String::as_str)).join("\n");
        files
            .chain((!named.is_empty()).then(|| blocks::write("other files of the skill", &named)))
            .collect()
    }

    /// `SKILL.md:12`, if some file holds the quote.
    pub fn place_of(&self, quote: &str) -> Option<String> {
        self.files.iter().find_map(|(path, text)| {
            let line = wording::line_of(quote, text)?;
            // Lines are missing from a file that was cut.
            Some(if self.cut.contains(path) {
                path.clone()
            } else {
                format!("{path}:{line}")
            })
        })
    }
}

fn paths_in(dir: &Path, withheld: &[PathBuf]) -> Vec<String> {
    let entries = WalkDir::new(dir)
        .follow_links(true)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    let entries = entries.filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        !(name.starts_with('.')
            || LEFT_OUT.contains(&&*name)
            || withheld.iter().any(|path| path == entry.path())
            || entry.path().join("CACHEDIR.TAG").exists())
    });
    let files = entries
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .take(MOST_FILES);
    files
        .filter_map(|file| Some(file.path().strip_prefix(dir).ok()?.to_str()?.to_owned()))
        .collect()
}

/// By its name, or by its folder alone, as in "see `references/`".
fn refers_to(text: &str, path: &str) -> bool {
    let is_name_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let stands_alone = |word: &str| {
        text.match_indices(word).any(|(at, _)| {
            let (before, after) = (text.get(..at), text.get(at + word.len()..));
            !before.is_some_and(|it| it.ends_with(is_name_part))
                && !after.is_some_and(|it| it.starts_with(is_name_part))
        })
    };
    match path.rsplit_once('/') {
        Some((folder, name)) => stands_alone(name) || stands_alone(&format!("{folder}/")),
        None => stands_alone(path),
    }
}

fn read_text(file: &Path) -> Option<String> {
    fs_err::metadata(file)
        .ok()
        .filter(|found| found.len() <= LARGEST_FILE)?;
    let bytes = fs_err::read(file)
        .ok()
        .filter(|bytes| !bytes.contains(&0))?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
