//! A position in a pattern, with the flags and groups that are in force there.

use super::syntax::Syntax;

pub struct Scanner<'a> {
    /// The part of the pattern that is still to be read.
    pub rest: &'a str,
    pub syntax: Syntax,
    /// The name of each capturing group so far, empty if it has none.
    pub groups: Vec<&'a str>,
}

impl<'a> Scanner<'a> {
    pub fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    /// Skips `prefix` if it comes next, and says whether it did.
    pub fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// The text up to `end`, which is skipped.
    pub fn until(&mut self, end: char) -> Result<&'a str, String> {
        let (text, rest) = self
            .rest
            .split_once(end)
            .ok_or_else(|| format!("a `{end}` is missing"))?;
        self.rest = rest;
        Ok(text)
    }

    pub fn group_number(&self, name: &str) -> Result<usize, String> {
        find_group(&self.groups, name).ok_or_else(|| format!("no group is named `{name}`"))
    }
}

/// The number of the group that a name, or a number in digits, refers to.
pub fn find_group(groups: &[&str], name: &str) -> Option<usize> {
    if name.is_empty() {
        return None;
    }
    match groups.iter().position(|group| *group == name) {
        Some(position) => Some(position + 1),
        None => name.parse().ok(),
    }
}
