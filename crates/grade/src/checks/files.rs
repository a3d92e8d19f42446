//! How many paths match.

use skilltrial_core::Outcome;
use skilltrial_core::rule::{Count, FileKind, Files};

use super::evidence::wanted;
use crate::check_error::CheckError;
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
