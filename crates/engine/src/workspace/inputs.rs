//! Puts a case's starting files in place.

use std::io;
use std::path::Path;

use globset::{Glob, GlobSet};
use skilltrial_agents::{files, quote};
use skilltrial_core::{Input, Script, WorkspacePath};

const CLONE_SECONDS: u64 = 120;

/// Does nothing for a repository, which is cloned by a command.
pub(super) fn place(input: &Input, root: &Path) -> io::Result<()> {
    match input {
        Input::Inline { to, content, .. } => files::write_into(root, to.as_ref(), content),
        Input::Copy {
            to,
            from,
            ignore,
            include,
        } => {
            let (ignore, wanted) = (globs(ignore)?, globs(include)?);
            let is_ignored = |path: &Path| path.iter().any(|name| ignore.is_match(name));
            // An ignored folder is entered when something in it may be wanted.
            let leads_to_wanted = |path: &Path| {
                let inside = || walkdir::WalkDir::new(from.join(path)).into_iter().flatten();
                !wanted.is_empty()
                    && inside().any(|it| {
                        it.path()
                            .strip_prefix(from)
                            .is_ok_and(|it| wanted.is_match(it))
                    })
            };
            let keep = |path: &Path| {
                !is_ignored(path)
                    || path.ancestors().any(|it| wanted.is_match(it))
                    || leads_to_wanted(path)
            };
            files::copy_into(root, to.as_ref(), from, keep)
        }
        Input::Repo { .. } => Ok(()),
    }
}

fn globs(patterns: &[String]) -> io::Result<GlobSet> {
    let globs: Result<Vec<_>, _> = patterns.iter().map(|pattern| Glob::new(pattern)).collect();
    globs.and_then(GlobSet::new).map_err(io::Error::other)
}

pub(super) fn clone(url: &str, commit: Option<&str>, to: &WorkspacePath) -> Script {
    let folder = quote(&to.to_string());
    let mut command = format!(
        "GIT_TERMINAL_PROMPT=0 git clone --quiet -- {} {folder}",
        quote(url)
    );
    if let Some(commit) = commit {
        command += &format!(
            " && git -C {folder} checkout --quiet {} --",
            quote(commit.trim_start_matches('-'))
        );
    }
    Script {
        command,
        timeout_seconds: CLONE_SECONDS,
        required: true,
    }
}
