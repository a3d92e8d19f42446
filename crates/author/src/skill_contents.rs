//! A skill with every file that it refers to, as a model is shown it.

use std::path::{Path, PathBuf};

use skilltrial_core::text::{cut_middle, find_word};
use skilltrial_core::{Form, Skill};
use skilltrial_files::skip;
use skilltrial_grade::blocks;
use walkdir::WalkDir;

use crate::wording::line_of;

const FILE_BYTES: usize = 60_000;
const ALL_BYTES: usize = 240_000;
const LARGEST_FILE: u64 = 4 << 20;
const MOST_FILES: usize = 2000;
const MOST_NAMED: usize = 100;

pub struct SkillContents {
    /// The files whose text is shown, with the skill's own file first.
    pub files: Vec<ShownFile>,
    /// The files that are only named, because nothing refers to them or they are not text.
    named_only: Vec<String>,
}

pub struct ShownFile {
    /// The path within the skill.
    pub path: String,
    pub text: String,
    /// The file was too long, so its middle is missing from `text`.
    pub is_cut: bool,
}

impl SkillContents {
    /// Follows references from the skill's own file, breadth first. Nothing in `withheld` is read.
    pub fn read(skill: &Skill, withheld: &[PathBuf]) -> Self {
        let own_path = skill
            .source
            .file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let mut unreferred = Vec::new();
        if skill.form == Form::Skill {
            unreferred = paths_in(&skill.dir, withheld);
            unreferred.retain(|path| *path != own_path);
        }
        let mut files = vec![ShownFile {
            path: own_path.into_owned(),
            text: skill.text.clone(),
            is_cut: false,
        }];
        let mut named_only = Vec::new();
        let mut room = ALL_BYTES.saturating_sub(skill.text.len());
        let mut next = 0;
        while let Some(file) = files.get(next) {
            let referred =
                Vec::from_iter(unreferred.extract_if(.., |path| refers_to(&file.text, path)));
            for path in referred {
                let Some(text) = read_text(&skill.dir.join(&path)) else {
                    named_only.push(path);
                    continue;
                };
                let limit = room.min(FILE_BYTES);
                room -= text.len().min(limit);
                files.push(ShownFile {
                    path,
                    text: cut_middle(&text, limit),
                    is_cut: text.len() > limit,
                });
            }
            next += 1;
        }
        named_only.extend(unreferred);
        Self { files, named_only }
    }

    /// The start of every prompt.
    pub fn blocks(&self) -> String {
        let mut text = String::new();
        for file in &self.files {
            text += &blocks::write(&format!("skill file {}", file.path), &file.text);
        }
        if !self.named_only.is_empty() {
            let names = self.named_only.iter().take(MOST_NAMED).map(String::as_str);
            text += &blocks::write(
                "other files of the skill",
                &Vec::from_iter(names).join("\n"),
            );
        }
        text
    }

    /// Where the quote stands, such as `SKILL.md:12`. For a file that was cut, the line is not known.
    pub fn locate(&self, quote: &str) -> Option<String> {
        self.files.iter().find_map(|file| {
            let line = line_of(quote, &file.text)?;
            if file.is_cut {
                Some(file.path.clone())
            } else {
                Some(format!("{}:{line}", file.path))
            }
        })
    }

    pub fn cut_paths(&self) -> Vec<&str> {
        self.files
            .iter()
            .filter(|file| file.is_cut)
            .map(|file| file.path.as_str())
            .collect()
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
            || skip::contains(skip::NOT_SHOWN_TO_MODELS, entry.file_name())
            || withheld.iter().any(|path| path == entry.path())
            || skip::is_cache(entry.path()))
    });
    let files = entries
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .take(MOST_FILES);
    files
        .filter_map(|file| Some(file.path().strip_prefix(dir).ok()?.to_str()?.to_owned()))
        .collect()
}

/// Whether the text names the file, or just its folder, as in "see `references/`".
fn refers_to(text: &str, path: &str) -> bool {
    let has_word = |word: &str| find_word(text, word).next().is_some();
    match path.rsplit_once('/') {
        Some((folder, name)) => has_word(name) || has_word(&format!("{folder}/")),
        None => has_word(path),
    }
}

/// The file's text, unless it is unreadable, very large or binary.
fn read_text(file: &Path) -> Option<String> {
    if fs_err::metadata(file).ok()?.len() > LARGEST_FILE {
        return None;
    }
    let bytes = fs_err::read(file).ok()?;
    if bytes.contains(&0) {
        return None;
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
