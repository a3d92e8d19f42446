//! Makes a skill's files reachable by the fixed paths that it gives for them, such as
//! `~/.claude/skills/NAME/run.sh`. A trial keeps its skills elsewhere.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use skilltrial_core::text::words_like_paths;
use skilltrial_files as files;

use crate::{Area, Installed, Sandbox};

const IN_HOME: [&str; 3] = ["~/", "$HOME/", "${HOME}/"];
/// A bare slash is what is left of a variable in quotes.
const IN_PROJECT: [&str; 4] = ["./", "$CLAUDE_PROJECT_DIR/", "${CLAUDE_PROJECT_DIR}/", "/"];

/// `copy` is our path for the installed skill's folder.
pub(crate) fn make(installed: &Installed, copy: &Path, sandbox: &Sandbox<'_>) -> io::Result<()> {
    for (area, folder) in places_named_by(installed) {
        let root = sandbox.outside(area);
        if root.join(&folder).exists() {
            continue;
        }
        let folder = files::make_folder(&root, &folder)?;
        for entry in fs_err::read_dir(copy)? {
            let name = entry?.file_name();
            // With this file, the agent would find the skill twice.
            if name != "SKILL.md" {
                fs_err::os::unix::fs::symlink(installed.dir.join(&name), folder.join(&name))?;
            }
        }
    }
    Ok(())
}

/// The folders, each in the home folder or the workspace, in which the skill says that it lies.
fn places_named_by(installed: &Installed) -> BTreeSet<(Area, PathBuf)> {
    let own_folder = format!("/skills/{}/", installed.folder);
    let mut places = BTreeSet::new();
    for word in words_like_paths(&installed.skill.text) {
        let Some((start, _)) = word.split_once(&own_folder) else {
            continue;
        };
        let after = |prefixes: &[&str]| prefixes.iter().find_map(|it| start.strip_prefix(it));
        let (area, agents_folder) = match after(&IN_HOME) {
            Some(rest) => (Area::Home, rest),
            None => (Area::Workspace, after(&IN_PROJECT).unwrap_or(start)),
        };
        let is_word = |name: &str| !name.is_empty() && name.chars().all(char::is_alphanumeric);
        if agents_folder.strip_prefix('.').is_some_and(is_word) {
            let folder = Path::new(agents_folder).join("skills");
            places.insert((area, folder.join(&installed.folder)));
        }
    }
    places
}
