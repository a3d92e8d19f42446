//! Fetches one commit with the user's own git. No hook, filter or submodule of it runs.

use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use skilltrial_core::text::shorten;
use skilltrial_core::{Cancel, Code, Problem};
use skilltrial_files::io_problem;
use skilltrial_project::Git;
use walkdir::WalkDir;

use super::address::{GitAddress, GitLocation, SCHEMES, without_login};
use crate::archive;
use crate::limits::{MAX_BYTES, SizeLimit};

const TIMEOUT: Duration = Duration::from_secs(300);
/// These override the repository's own attributes, which could start a filter or change line ends.
const PLAIN_ATTRIBUTES: &str = "* -text -filter -ident -working-tree-encoding\n";

/// Fills `folder`, and returns the path in it that the address points to.
pub(super) fn check_out(
    address: &GitAddress,
    folder: &Path,
    git: Git<'_>,
    cancel: &Cancel,
) -> Result<PathBuf, Problem> {
    let fetch = GitFetch {
        git,
        folder,
        address,
        cancel,
    };
    fetch.run(&["init", "--quiet", "--template="])?;
    let (revision, inner) = match &address.location {
        GitLocation::Revision(revision) => (revision.as_str(), ""),
        GitLocation::Page(page) => {
            let refs = fetch.run(&["ls-remote", "--heads", "--tags", "--", &address.url])?;
            split_page(page, &refs)
        }
    };
    if revision.contains([':', '*']) {
        return Err(fetch.failure(&format!("`{revision}` is no branch, tag or commit")));
    }
    fetch.run(&[
        "fetch",
        "--quiet",
        "--depth=1",
        "--no-tags",
        "--no-recurse-submodules",
        "--",
        &address.url,
        revision,
    ])?;
    fetch.check_size()?;
    skilltrial_files::write_into(folder, ".git/info/attributes".as_ref(), PLAIN_ATTRIBUTES)
        .map_err(io_problem)?;
    fetch.run(&["read-tree", "--reset", "-u", "FETCH_HEAD"])?;

    let relative = archive::safe_path(inner.strip_suffix("SKILL.md").unwrap_or(inner))?;
    match folder.join(relative).canonicalize() {
        Ok(path) if path.starts_with(folder) => Ok(path),
        _ => Err(fetch.failure(&format!("`{revision}` has no `{inner}`"))),
    }
}

/// Splits a GitHub page into its revision and its path. The revision is the longest branch or tag
/// of `git ls-remote` that the page starts with, or else its first part, taken as a commit.
fn split_page<'a>(page: &'a str, refs: &str) -> (&'a str, &'a str) {
    let longest_name = refs
        .lines()
        .filter_map(|line| line.split_once('\t')?.1.splitn(3, '/').nth(2))
        .filter(|name| Path::new(page).starts_with(name))
        .map(str::len)
        .max();
    let (revision, path) = longest_name
        .and_then(|length| page.split_at_checked(length))
        .or(page.split_once('/'))
        .unwrap_or((page, ""));
    (revision, path.trim_start_matches('/'))
}

/// Runs git in a temporary repository, within limits on time and size.
struct GitFetch<'a> {
    git: Git<'a>,
    folder: &'a Path,
    address: &'a GitAddress,
    cancel: &'a Cancel,
}

impl GitFetch<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.git.scratch_command(self.folder, arguments);
        command.env("GIT_ALLOW_PROTOCOL", SCHEMES.join(":"));
        command
    }

    /// Returns what git printed.
    fn run(&self, arguments: &[&str]) -> Result<String, Problem> {
        let mut output = tempfile::tempfile().map_err(io_problem)?;
        let mut child = self
            .command(arguments)
            .stdout(output.try_clone().map_err(io_problem)?)
            .stderr(output.try_clone().map_err(io_problem)?)
            .spawn()
            .map_err(git_missing)?;
        let status = self.wait(&mut child)?;
        let mut printed = Vec::new();
        output
            .rewind()
            .and_then(|()| output.take(MAX_BYTES).read_to_end(&mut printed))
            .map_err(io_problem)?;
        let printed = String::from_utf8_lossy(&printed);
        if status.success() {
            return Ok(printed.into_owned());
        }
        let fatal = printed.lines().find_map(|l| l.strip_prefix("fatal: "));
        Err(self.failure(fatal.unwrap_or(printed.trim())))
    }

    /// Waits for git, and ends it if it takes too long or downloads too much.
    fn wait(&self, child: &mut Child) -> Result<ExitStatus, Problem> {
        let started = Instant::now();
        loop {
            if let Some(status) = child.try_wait().map_err(io_problem)? {
                return Ok(status);
            }
            let why = if !self.cancel.sleep(Cancel::POLL) {
                "it was interrupted".to_owned()
            } else if started.elapsed() > TIMEOUT {
                format!("it took more than {} s", TIMEOUT.as_secs())
            } else if self.downloaded_bytes() > MAX_BYTES {
                format!("it is larger than {} MB", MAX_BYTES >> 20)
            } else {
                continue;
            };
            _ = child.kill().and_then(|()| child.wait());
            return Err(self.failure(&why));
        }
    }

    fn downloaded_bytes(&self) -> u64 {
        WalkDir::new(self.folder.join(".git/objects"))
            .into_iter()
            .filter_map(|entry| entry.ok()?.metadata().ok())
            .map(|metadata| metadata.len())
            .sum()
    }

    /// A tiny repository can list billions of files, so the list is read only as far as the limits.
    fn check_size(&self) -> Result<(), Problem> {
        let mut child = self
            .command(&["ls-tree", "-r", "-t", "-l", "FETCH_HEAD"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(git_missing)?;
        let counted = child.stdout.take().map_or(Ok(()), count_listed_files);
        _ = child.kill().and_then(|()| child.wait());
        let remedy = "clone it yourself, and import the skill's folder";
        counted.map_err(|problem| problem.remedy(remedy))
    }

    fn failure(&self, why: &str) -> Problem {
        let why = Vec::from_iter(why.split(' ').map(without_login)).join(" ");
        let label = self.address.label();
        let message = format!("cannot fetch {label}: {}", shorten(&why, 300));
        Problem::error(Code::GitFailed, message).remedy(
            "check that `git clone` can reach it without asking, or clone it and import the folder",
        )
    }
}

/// Counts the lines of `git ls-tree -l`, `<mode> <type> <id> <size>\t<name>`, against the limits.
fn count_listed_files(listing: impl Read) -> Result<(), Problem> {
    let mut limit = SizeLimit::default();
    for line in BufReader::new(listing).split(b'\n') {
        let line = line.map_err(io_problem)?;
        let line = String::from_utf8_lossy(&line);
        let (columns, name) = line.split_once('\t').unwrap_or_default();
        let size = columns.rsplit(' ').next().unwrap_or_default();
        // A folder's size is `-`.
        limit.count(size.parse().unwrap_or(0), name)?;
    }
    Ok(())
}

fn git_missing(error: io::Error) -> Problem {
    Problem::error(Code::GitMissing, format!("git cannot be started: {error}"))
        .remedy("install git, or download the repository as a zip and import that")
}
