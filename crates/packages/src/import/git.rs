//! One commit of a git repository, fetched with the user's own git. No hook, filter or submodule of it runs.

use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use skilltrial_core::text::shorten;
use skilltrial_core::{Cancel, Code, Problem};
use walkdir::WalkDir;

use crate::files::{Allowance, io_problem};
use crate::{MAX_BYTES, archive};

const SCHEMES: [&str; 5] = ["https", "http", "ssh", "git", "file"];
const PATIENCE: Duration = Duration::from_secs(300);

pub(super) struct Address {
    url: String,
    place: Place,
}

enum Place {
    Reference(String),
    /// What follows `tree/` or `blob/` on GitHub: a reference, which may hold slashes, and then a path.
    Page(String),
}

impl Address {
    pub fn parse(written: &str) -> Result<Self, Problem> {
        let (url, fragment) = written.split_once('#').unwrap_or((written, ""));
        let reference = Place::Reference(
            if fragment.is_empty() {
                "HEAD"
            } else {
                fragment
            }
            .to_owned(),
        );
        let bare = url
            .trim_start_matches("https://")
            .trim_start_matches("http://")
            .trim_start_matches("www.");
        if let Some(page) = bare.strip_prefix("github.com/") {
            let mut parts = page
                .split('?')
                .next()
                .unwrap_or(page)
                .trim_end_matches('/')
                .splitn(4, '/');
            if let (Some(owner), Some(repository)) = (parts.next(), parts.next()) {
                let place = match (parts.next(), parts.next()) {
                    (Some("tree" | "blob"), Some(rest)) => Place::Page(percent_decoded(rest)),
                    (Some("commit"), Some(commit)) => Place::Reference(commit.to_owned()),
                    (None, _) if fragment != "readme" => reference,
                    (None, _) => Place::Reference("HEAD".into()),
                    _ => return Err(unknown(written)),
                };
                return Ok(Self {
                    url: format!("https://github.com/{owner}/{repository}"),
                    place,
                });
            }
        }
        let is_git = match url.split_once("://") {
            Some((scheme, _)) => SCHEMES.contains(&scheme),
            None => url
                .split_once(':')
                .is_some_and(|(host, _)| host.contains('@') && !host.contains('/')),
        };
        if is_git && !url.starts_with('-') {
            Ok(Self {
                url: url.to_owned(),
                place: reference,
            })
        } else {
            Err(unknown(written))
        }
    }

    pub fn label(&self) -> String {
        without_login(&self.url)
    }

    pub fn name(&self) -> String {
        let last = self
            .url
            .trim_end_matches('/')
            .rsplit(['/', ':'])
            .next()
            .unwrap_or_default();
        last.trim_end_matches(".git").to_owned()
    }
}

/// Fills `folder`, and gives the place in it that the address points to.
pub(super) fn check_out(
    address: &Address,
    folder: &Path,
    cancel: &Cancel,
) -> Result<PathBuf, Problem> {
    let git = Git {
        folder,
        address,
        cancel,
    };
    git.run(&["init", "--quiet", "--template="])?;
    let (reference, inner) = match &address.place {
        Place::Reference(reference) => (reference.as_str(), ""),
        Place::Page(page) => split_page(
            page,
            &git.run(&["ls-remote", "--heads", "--tags", "--", &address.url])?,
        ),
    };
    if reference.contains([':', '*']) {
        return Err(git.failed(&format!("`{reference}` is no branch, tag or commit")));
    }
    git.run(&[
        "fetch",
        "--quiet",
        "--depth=1",
        "--no-tags",
        "--no-recurse-submodules",
        "--",
        &address.url,
        reference,
    ])?;
    git.check_size()?;
    // The repository's own attributes could otherwise start a filter, or change line ends.
    fs_err::create_dir_all(folder.join(".git/info")).map_err(io_problem)?;
    fs_err::write(
        folder.join(".git/info/attributes"),
        "* -text -filter -ident -working-tree-encoding\n",
    )
    .map_err(io_problem)?;
    git.run(&["read-tree", "--reset", "-u", "FETCH_HEAD"])?;
    let place = folder.join(archive::safe_path(
        inner.strip_suffix("SKILL.md").unwrap_or(inner),
    )?);
    let place = place
        .canonicalize()
        .ok()
        .filter(|place| place.starts_with(folder));
    place.ok_or_else(|| git.failed(&format!("`{reference}` has no `{inner}`")))
}

/// The longest branch or tag that the page starts with, else its first part as a commit, and the path after it.
fn split_page<'a>(page: &'a str, listing: &str) -> (&'a str, &'a str) {
    let names = listing
        .lines()
        .filter_map(|line| line.split_once('\t')?.1.splitn(3, '/').nth(2));
    let known = names
        .filter(|name| Path::new(page).starts_with(name))
        .map(str::len)
        .max();
    let split = known
        .and_then(|length| page.split_at_checked(length))
        .or(page.split_once('/'));
    split.map_or((page, ""), |(reference, inner)| {
        (reference, inner.trim_start_matches('/'))
    })
}

struct Git<'a> {
    folder: &'a Path,
    address: &'a Address,
    cancel: &'a Cancel,
}

impl Git<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        for setting in [
            "core.hooksPath=/dev/null",
            "core.fsmonitor=false",
            "maintenance.auto=false",
            "gc.auto=0",
        ] {
            command.args(["-c", setting]);
        }
        // These are set when we are started from a hook of the user's own repository.
        for variable in [
            "GIT_DIR",
            "GIT_WORK_TREE",
            "GIT_INDEX_FILE",
            "GIT_OBJECT_DIRECTORY",
            "GIT_COMMON_DIR",
        ] {
            command.env_remove(variable);
        }
        command
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_ALLOW_PROTOCOL", SCHEMES.join(":"));
        command
            .args(arguments)
            .current_dir(self.folder)
            .stdin(Stdio::null());
        command
    }

    /// Gives what it printed. It is ended if it takes too long or downloads too much.
    fn run(&self, arguments: &[&str]) -> Result<String, Problem> {
        let mut output = tempfile::tempfile().map_err(io_problem)?;
        let [stdout, stderr] =
            [output.try_clone(), output.try_clone()].map(|file| file.map_err(io_problem));
        let mut child = self
            .command(arguments)
            .stdout(stdout?)
            .stderr(stderr?)
            .spawn()
            .map_err(no_git)?;
        let started = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait().map_err(io_problem)? {
                break status;
            }
            let why = if !self.cancel.sleep(Cancel::POLL) {
                "it was interrupted".to_owned()
            } else if started.elapsed() > PATIENCE {
                format!("it took more than {} s", PATIENCE.as_secs())
            } else if self.downloaded() > MAX_BYTES {
                format!("it is larger than {} MB", MAX_BYTES >> 20)
            } else {
                continue;
            };
            _ = child.kill().and_then(|()| child.wait());
            return Err(self.failed(&why));
        };
        let mut said = Vec::new();
        output
            .rewind()
            .and_then(|()| output.take(MAX_BYTES).read_to_end(&mut said))
            .map_err(io_problem)?;
        let said = String::from_utf8_lossy(&said).into_owned();
        let cause = || {
            said.lines()
                .find_map(|line| line.strip_prefix("fatal: "))
                .unwrap_or(said.trim())
        };
        if status.success() {
            Ok(said)
        } else {
            Err(self.failed(cause()))
        }
    }

    fn downloaded(&self) -> u64 {
        let files = WalkDir::new(self.folder.join(".git/objects"))
            .into_iter()
            .flatten();
        files
            .filter_map(|file| file.metadata().ok())
            .map(|file| file.len())
            .sum()
    }

    /// A tiny repository can list billions of files, so the list is read only as far as the limits.
    fn check_size(&self) -> Result<(), Problem> {
        let mut listing = self.command(&["ls-tree", "-r", "-t", "-l", "FETCH_HEAD"]);
        let mut child = listing
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(no_git)?;
        let mut allowance = Allowance::default();
        let mut lines = child
            .stdout
            .take()
            .into_iter()
            .flat_map(|it| BufReader::new(it).split(b'\n'));
        let within = lines.try_for_each(|line| {
            let line = String::from_utf8_lossy(&line.map_err(io_problem)?).into_owned();
            let (facts, name) = line.split_once('\t').unwrap_or_default();
            allowance.take(
                facts
                    .rsplit(' ')
                    .next()
                    .and_then(|size| size.parse().ok())
                    .unwrap_or(0),
                name,
            )
        });
        _ = child.kill().and_then(|()| child.wait());
        within.map_err(|problem| problem.remedy("clone it yourself, and import the skill's folder"))
    }

    fn failed(&self, why: &str) -> Problem {
        let why = Vec::from_iter(why.split(' ').map(without_login)).join(" ");
        Problem::error(
            Code::GitFailed,
            format!(
                "cannot fetch {}: {}",
                self.address.label(),
                shorten(&why, 300)
            ),
        )
        .remedy(
            "check that `git clone` can reach it without asking, or clone it and import the folder",
        )
    }
}

fn without_login(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return url.to_owned();
    };
    let host_starts = rest
        .split('/')
        .next()
        .and_then(|authority| authority.rfind('@'))
        .map_or(0, |at| at + 1);
    format!("{scheme}://{}", rest.get(host_starts..).unwrap_or_default())
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let code = piece
            .split_at_checked(2)
            .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)));
        let (byte, rest) = code.unwrap_or((b'%', piece));
        bytes.push(byte);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn no_git(error: std::io::Error) -> Problem {
    Problem::error(Code::GitMissing, format!("git cannot be started: {error}"))
        .remedy("install git, or download the repository as a zip and import that")
}

fn unknown(written: &str) -> Problem {
    Problem::error(Code::NoSuchSource, format!("`{}` is no folder, file or git URL", without_login(written))).remedy(
        "give a folder, a .zip or .skill file, or a URL such as https://github.com/OWNER/REPO/tree/main/skills/NAME",
    )
}
