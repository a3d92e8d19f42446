//! The address of a git repository, or of a page of one on GitHub.
//!
//! An address is split but never normalised: git must get it as the user wrote it, or the user's
//! `insteadOf` rules would not match, and `user@host:path` is no URL at all.

use percent_encoding::percent_decode_str;
use skilltrial_core::secret::login_in_url;
use skilltrial_core::{Code, Problem};

/// The protocols that git may use.
pub(super) const SCHEMES: [&str; 5] = ["https", "http", "ssh", "git", "file"];

pub(super) struct GitAddress {
    pub url: String,
    pub location: GitLocation,
}

/// What an address points to in its repository.
pub(super) enum GitLocation {
    /// A branch, tag or commit.
    Revision(String),
    /// What follows `tree/` or `blob/` on GitHub: a revision, which may hold slashes, and then a
    /// path.
    Page(String),
}

impl GitAddress {
    pub fn parse(written: &str) -> Result<Self, Problem> {
        let (url, fragment) = written.split_once('#').unwrap_or((written, ""));
        let address = match github_path(url).as_deref() {
            Some([owner, repository, page @ ..]) => {
                github_location(page, fragment).map(|location| Self {
                    url: format!("https://github.com/{owner}/{repository}"),
                    location,
                })
            }
            _ if is_git_url(url) => Some(Self {
                url: url.to_owned(),
                location: revision_or_head(fragment),
            }),
            _ => None,
        };
        address.ok_or_else(|| {
            let message = format!("`{}` is no folder, file or git URL", without_login(written));
            Problem::error(Code::NoSuchSource, message).remedy(
                "give a folder, a .zip or .skill file, or a URL such as \
                 https://github.com/OWNER/REPO/tree/main/skills/NAME",
            )
        })
    }

    /// The URL as it may be shown and stored.
    pub fn label(&self) -> String {
        without_login(&self.url)
    }

    pub fn repository_name(&self) -> &str {
        let mut parts = self.url.trim_end_matches('/').rsplit(['/', ':']);
        parts.next().unwrap_or_default().trim_end_matches(".git")
    }
}

/// Removes the user name and password from a URL. Any other text is left as it is.
pub(super) fn without_login(url: &str) -> String {
    match login_in_url(url) {
        Some(login) => url.replacen(&format!("://{login}@"), "://", 1),
        None => url.to_owned(),
    }
}

/// Splits a GitHub address into owner, repository, kind of page and the rest, as far as it has them.
fn github_path(url: &str) -> Option<Vec<&str>> {
    let path = url
        .trim_start_matches("https://")
        .trim_start_matches("http://")
        .trim_start_matches("www.")
        .strip_prefix("github.com/")?;
    let path = path.split_once('?').map_or(path, |(path, _query)| path);
    Some(path.trim_end_matches('/').splitn(4, '/').collect())
}

/// Returns `None` for a page that shows no files, such as an issue.
fn github_location(page: &[&str], fragment: &str) -> Option<GitLocation> {
    match page {
        ["tree" | "blob", rest] => {
            let decoded = percent_decode_str(rest).decode_utf8_lossy();
            Some(GitLocation::Page(decoded.into_owned()))
        }
        ["commit", commit] => Some(GitLocation::Revision((*commit).to_owned())),
        // `#readme` is an anchor on the repository's front page, and no branch.
        [] if fragment == "readme" => Some(revision_or_head("")),
        [] => Some(revision_or_head(fragment)),
        _ => None,
    }
}

fn revision_or_head(fragment: &str) -> GitLocation {
    if fragment.is_empty() {
        GitLocation::Revision("HEAD".to_owned())
    } else {
        GitLocation::Revision(fragment.to_owned())
    }
}

fn is_git_url(url: &str) -> bool {
    if let Some((scheme, _)) = url.split_once("://") {
        return SCHEMES.contains(&scheme);
    }
    // What is left is ssh's short form, `user@host:path`, which must not look like an option.
    url.split_once(':').is_some_and(|(host, _)| {
        host.contains('@') && !host.contains('/') && !host.starts_with('-')
    })
}
