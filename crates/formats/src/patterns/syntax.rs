//! The language of a pattern, and the flags that change its meaning.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Syntax {
    pub(super) javascript: bool,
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

    /// From a sum of the `re` module's flags.
    pub fn python_with(flags: u32) -> Option<Self> {
        let has = |flag: u32| flags & flag != 0;
        let (ignore_case, multiline, dot_all, verbose, ascii) =
            (has(2), has(8), has(16), has(64), has(256));
        let known = flags & !(2 | 8 | 16 | 32 | 64 | 256) == 0;
        known.then_some(Self {
            ignore_case,
            multiline,
            dot_all,
            verbose,
            ascii,
            ..Self::default()
        })
    }

    pub fn javascript(flags: &str) -> Option<Self> {
        flags
            .chars()
            .all(|flag| "dgimsuvy".contains(flag))
            .then(|| Self {
                javascript: true,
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
        } else {
            "Python"
        }
    }
}
