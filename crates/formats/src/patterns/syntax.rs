//! The language of a pattern, and the flags that change its meaning.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Syntax {
    pub(super) javascript: bool,
    /// Go is read as Python is, but for a few things.
    pub(super) go: bool,
    pub(super) ignore_case: bool,
    pub(super) multiline: bool,
    pub(super) dot_all: bool,
    pub(super) verbose: bool,
    /// `\w`, `\d` and `\b` know only ASCII.
    pub(super) ascii: bool,
    /// JavaScript's `u` or `v`.
    pub(super) unicode_escapes: bool,
    pub(super) sticky: bool,
}

impl Syntax {
    pub fn python() -> Self {
        Self::default()
    }

    pub fn go() -> Self {
        Self {
            go: true,
            ascii: true,
            ..Self::default()
        }
    }

    pub fn dot_all(self) -> Self {
        Self {
            dot_all: true,
            ..self
        }
    }

    pub fn ignoring_case(self, ignore_case: bool) -> Self {
        Self {
            ignore_case: self.ignore_case || ignore_case,
            ..self
        }
    }

    /// The syntax for a sum of [`python_flags`]. `None` if the sum holds any other flag.
    pub fn python_with(flags: u32) -> Option<Self> {
        use python_flags::{ASCII, DOT_ALL, IGNORE_CASE, MULTILINE, UNICODE, VERBOSE};
        if flags & !(IGNORE_CASE | MULTILINE | DOT_ALL | UNICODE | VERBOSE | ASCII) != 0 {
            return None;
        }
        let has = |flag: u32| flags & flag != 0;
        Some(Self {
            ignore_case: has(IGNORE_CASE),
            multiline: has(MULTILINE),
            dot_all: has(DOT_ALL),
            verbose: has(VERBOSE),
            ascii: has(ASCII),
            ..Self::default()
        })
    }

    pub fn javascript(flags: &str) -> Option<Self> {
        if !flags.chars().all(|flag| "dgimsuvy".contains(flag)) {
            return None;
        }
        Some(Self {
            javascript: true,
            go: false,
            ignore_case: flags.contains('i'),
            multiline: flags.contains('m'),
            dot_all: flags.contains('s'),
            verbose: false,
            ascii: true,
            unicode_escapes: flags.contains(['u', 'v']),
            sticky: flags.contains('y'),
        })
    }

    pub fn language(self) -> &'static str {
        if self.javascript {
            "JavaScript"
        } else if self.go {
            "Go"
        } else {
            "Python"
        }
    }
}

/// The flags of Python's `re` module.
pub mod python_flags {
    pub const IGNORE_CASE: u32 = 2;
    pub const MULTILINE: u32 = 8;
    pub const DOT_ALL: u32 = 16;
    pub const UNICODE: u32 = 32;
    pub const VERBOSE: u32 = 64;
    pub const ASCII: u32 = 256;
}
