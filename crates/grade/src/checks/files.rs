//! How many paths match, and how many of those hold a pattern.

use skilltrial_core::Outcome;
use skilltrial_core::rule::{Count, FileKind, Files, FilesHolding};
use skilltrial_core::text::shorten;

use super::evidence::wanted;
use crate::check_error::{CheckError, is_match};
use crate::folder::{EntryKind, Folder, first_few, glob, inside};
use crate::target;
use crate::trial::Trial;

pub fn grade(rule: &Files, trial: &Trial<'_>) -> Result<Outcome, CheckError> {
    let folder = Folder::open(trial.workspace)?;
    let found = match rule.kind {
        FileKind::Any => folder.find(&rule.path, EntryKind::Files)?,
        FileKind::Folder => folder.find(&rule.path, EntryKind::Folders)?,
        FileKind::Created => {
            let pattern = inside(&rule.path)?;
            let glob = glob(pattern.as_str());
            let mut created = target::created(trial.artifacts);
            created.retain(|path| {
                path == pattern.as_str() || glob.as_ref().is_some_and(|glob| glob.is_match(path))
            });
            created
        }
    };
    let mut evidence = match (found.is_empty(), rule.kind) {
        (true, FileKind::Created) => {
            format!("the agent created no file that matches {}", rule.path)
        }
        (true, _) => folder.why_absent(&rule.path),
        (false, _) => format!("found {}", first_few(&found)),
    };
    if rule.count != Count::SOME {
        evidence += &format!(" (wanted {})", wanted(rule.count));
    }
    Ok(Outcome::scored(rule.count.contains(found.len()), evidence))
}

pub fn grade_holding(rule: &FilesHolding, trial: &Trial<'_>) -> Result<Outcome, CheckError> {
    let folder = Folder::open(trial.workspace)?;
    let found = folder.find(&rule.path, EntryKind::Files)?;
    let mut holding = Vec::new();
    for path in &found {
        let text = String::from_utf8_lossy(&folder.read(path)?).replace("\r\n", "\n");
        if is_match(&rule.pattern, &text)? {
            holding.push(path.clone());
        }
    }
    let written = shorten(rule.pattern.written(), 80);
    let evidence = if found.is_empty() {
        folder.why_absent(&rule.path)
    } else if holding.is_empty() {
        format!("/{written}/ does not match in {}", first_few(&found))
    } else {
        format!("/{written}/ matches in {}", first_few(&holding))
    };
    Ok(Outcome::scored(
        rule.count.contains(holding.len()),
        evidence,
    ))
}
