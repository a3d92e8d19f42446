//! Links and paths in `SKILL.md` that lead to no file.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Parser, Tag};
use skilltrial_core::{Code, WorkspacePath, without_skill_folder};

use super::file::SkillFile;
use crate::findings::Findings;
use crate::paths::{entries_under, is_placeholder};

const CUSTOMARY_FOLDERS: [&str; 3] = ["references", "scripts", "assets"];

struct FileReference {
    path: String,
    /// Where it is in the skill's body, in bytes.
    offset: usize,
    is_link: bool,
}

pub fn lint(file: &SkillFile<'_>, findings: &mut Findings) {
    let dir = &file.skill.dir;
    let body = &file.front.body;
    let files = LazyCell::new(|| entries_under(dir));
    let line_ends = LazyCell::new(|| {
        body.match_indices('\n')
            .map(|(offset, _)| offset)
            .collect::<Vec<_>>()
    });
    let mut seen = HashSet::new();
    let mut references = references(body, dir);
    // A path that is both linked and mentioned is reported once, as the link.
    references.sort_by_key(|reference| !reference.is_link);
    for FileReference {
        path,
        offset,
        is_link,
    } in references
    {
        if !seen.insert(path.clone()) || dir.join(&path).exists() {
            continue;
        }
        let is_own = WorkspacePath::new(&path).is_some();
        // Authors also write paths from the root of their plugin or repository.
        if !is_link
            && dir
                .ancestors()
                .take(4)
                .any(|root| root.join(&path).exists())
        {
            continue;
        }
        let code = if is_link && is_own {
            Code::BrokenLink
        } else {
            Code::BrokenMention
        };
        let remedy = match namesake(&path, &files) {
            Some(found) => format!("Write {} instead.", found.display()),
            None => {
                "Add the file, or correct the path; it starts from the skill's folder.".to_owned()
            }
        };
        let line = file.front.body_line + line_ends.partition_point(|end| *end < offset) as u32;
        findings.add(
            code,
            &file.line(line),
            format!("there is no {path} for the agent to open"),
            remedy,
        );
    }
}

fn references(body: &str, dir: &Path) -> Vec<FileReference> {
    let mut found = Vec::new();
    let mut in_code_block = false;
    for (event, span) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(Tag::Link {
                link_type: LinkType::Email,
                ..
            }) => {}
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                found.extend(linked_path(&dest_url).map(|path| FileReference {
                    path,
                    offset: span.start,
                    is_link: true,
                }));
            }
            Event::Start(Tag::CodeBlock(_)) => in_code_block = true,
            Event::End(_) => in_code_block = false,
            Event::Code(_) | Event::Text(_) if in_code_block || matches!(event, Event::Code(_)) => {
                let mut offset = span.start;
                for word in body[span].split_inclusive(char::is_whitespace) {
                    let path = mentioned_path(word, dir);
                    found.extend(path.map(|path| FileReference {
                        path: path.to_owned(),
                        offset,
                        is_link: false,
                    }));
                    offset += word.len();
                }
            }
            _ => {}
        }
    }
    found
}

/// The file that a link leads to. `None` for a URL, an anchor or a placeholder such as `(url)`.
fn linked_path(target: &str) -> Option<String> {
    let path = percent_decode_str(target.split(['#', '?']).next()?).decode_utf8_lossy();
    let path = without_skill_folder(&path).unwrap_or(&path);
    let is_relative =
        !path.contains(':') && !path.starts_with(['/', '~']) && !path.starts_with("www.");
    if !is_relative || !path.contains(['.', '/']) || is_placeholder(path) {
        return None;
    }
    Some(path.trim_start_matches("./").to_owned())
}

/// A path in code may be the user's, so it counts only under a folder that is plainly the skill's.
fn mentioned_path<'a>(word: &'a str, dir: &Path) -> Option<&'a str> {
    let word = word.trim().trim_start_matches(['`', '"', '\'', '(']);
    let word = word
        .split(['#', ':', '`', '"', '\'', ')', ',', ';'])
        .next()?
        .trim_end_matches('.');
    let path = without_skill_folder(word).or_else(|| in_customary_folder(word, dir))?;
    if Path::new(path).extension().is_none() || is_placeholder(path) {
        return None;
    }
    Some(path)
}

/// The path, if it starts with `references/`, or with another customary folder that the skill has.
fn in_customary_folder<'a>(word: &'a str, dir: &Path) -> Option<&'a str> {
    let path = word.trim_start_matches("./");
    let (folder, _) = path.split_once('/')?;
    if folder == "references" || (CUSTOMARY_FOLDERS.contains(&folder) && dir.join(folder).is_dir())
    {
        Some(path)
    } else {
        None
    }
}

/// A file of the same name in another folder or letter case.
fn namesake<'a>(path: &str, files: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let name = path
        .rsplit(['/', '\\'])
        .next()
        .filter(|name| *name != "SKILL.md")?;
    files.iter().find(|file| {
        file.file_name()
            .is_some_and(|other| other.eq_ignore_ascii_case(name))
    })
}
