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

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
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
        let named = self
            .groups
            .iter()
            .position(|group| !name.is_empty() && *group == name)
            .map(|at| at + 1);
        named
            .or_else(|| name.parse().ok())
            .ok_or_else(|| format!("no group is named `{name}`"))
    }
}
