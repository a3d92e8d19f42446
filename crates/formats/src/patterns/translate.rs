//! Rewrites a pattern piece by piece. Flags are resolved here wherever the engines disagree on them.

use super::escapes::{Piece, literal};
use super::scanner::Scanner;
use super::syntax::Syntax;

const JAVASCRIPT_BREAKS: &str = r"\n\r\x{2028}\x{2029}";

/// A pattern with this many classes, counting repeats, is well within the size that compiles.
const PLAIN_CLASSES: usize = 1_000;

struct Translator<'a> {
    scanner: Scanner<'a>,
    out: String,
    /// The flags to go back to at each `)`.
    open: Vec<Syntax>,
    usage: PatternUse,
    /// The last piece may be followed by a quantifier.
    can_repeat: bool,
    /// The product of all counted repeats.
    repeats: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PatternUse {
    /// Only whether the pattern matches will be asked, not where the match ends.
    Search,
    Replace,
}

pub struct Translation<'a> {
    /// The pattern for `fancy-regex`, in which groups have no names.
    pub pattern: String,
    /// The name of each capturing group, empty if it has none.
    pub groups: Vec<&'a str>,
    /// The pattern is sure to compile if it parses, since it is small and has no look-behind,
    /// back-reference or Unicode property.
    pub is_plain: bool,
}

pub fn translate(
    pattern: &str,
    syntax: Syntax,
    usage: PatternUse,
) -> Result<Translation<'_>, String> {
    let mut translator = Translator {
        scanner: Scanner {
            rest: pattern,
            syntax,
            groups: Vec::new(),
        },
        out: String::new(),
        open: Vec::new(),
        usage,
        can_repeat: false,
        repeats: 1,
    };
    while let Some(c) = translator.scanner.next() {
        translator.piece(c)?;
    }
    if !translator.open.is_empty() {
        return Err("a `(` is never closed".into());
    }
    let flags = if syntax.ignore_case { "(?i)" } else { "" };
    let Translator {
        out: body,
        scanner,
        repeats,
        ..
    } = translator;

    let classes = 1 + pattern.matches(['\\', '[', '.']).count();
    Ok(Translation {
        pattern: if syntax.sticky {
            format!(r"{flags}\A(?:{body})")
        } else {
            format!("{flags}{body}")
        },
        groups: scanner.groups,
        is_plain: !may_fail_to_compile(pattern) && classes.saturating_mul(repeats) <= PLAIN_CLASSES,
    })
}

fn may_fail_to_compile(pattern: &str) -> bool {
    const HARD_PARTS: [&str; 7] = ["(?<=", "(?<!", "(?(", "(?P=", r"\k<", r"\p{", r"\P{"];
    let mut escapes = pattern.split('\\').skip(1);
    HARD_PARTS.iter().any(|part| pattern.contains(part))
        || escapes.any(|escape| escape.starts_with(|c: char| c.is_ascii_digit()))
}

impl Translator<'_> {
    fn piece(&mut self, c: char) -> Result<(), String> {
        let Syntax {
            javascript,
            multiline,
            dot_all,
            verbose,
            ..
        } = self.scanner.syntax;
        let (text, can_repeat) = match c {
            ' ' | '\t'..='\r' if verbose => return Ok(()),
            '#' if verbose => {
                self.scanner.rest = self
                    .scanner
                    .rest
                    .split_once('\n')
                    .map_or("", |(_, rest)| rest);
                return Ok(());
            }
            '(' if !javascript && self.scanner.eat("?#") => {
                return self.scanner.until(')').map(drop);
            }
            '(' if !javascript && self.scanner.eat("?P=") => {
                let name = self.scanner.until(')')?;
                (format!(r"(?:\{})", self.scanner.group_number(name)?), true)
            }
            '(' => (self.group()?, false),
            ')' => {
                self.scanner.syntax = self.open.pop().ok_or("a `)` closes nothing")?;
                (")".into(), true)
            }
            '*' | '+' | '?' => (self.repeat(c.into())?, false),
            '{' => match self.bounds() {
                Some(bounds) => (self.repeat(bounds?)?, false),
                None => (literal(c), true),
            },
            '|' => ("|".into(), false),
            '[' => (self.class()?, true),
            '.' if dot_all => ("(?s:.)".into(), true),
            '.' if javascript => (format!("[^{JAVASCRIPT_BREAKS}]"), true),
            '.' => (".".into(), true),
            '^' if multiline && javascript => ("(?Rm:^)".into(), false),
            '^' => (if multiline { "(?m:^)" } else { r"\A" }.into(), false),
            '$' => (self.end().into(), false),
            '\\' => match self.scanner.escape(false)? {
                Piece::Char(c) => (literal(c), true),
                Piece::Set(set) => (set, true),
                Piece::Anchor(anchor) => (anchor, false),
            },
            _ => (literal(c), true),
        };
        self.out.push_str(&text);
        self.can_repeat = can_repeat;
        Ok(())
    }

    /// Python's `$` also matches before a final line break.
    fn end(&self) -> &'static str {
        match (
            self.scanner.syntax.javascript,
            self.scanner.syntax.multiline,
        ) {
            (true, true) => "(?Rm:$)",
            (true, false) => r"\z",
            (false, true) => "(?m:$)",
            _ if self.scanner.syntax.go => r"\z",
            // Matching the line break itself avoids a look-ahead, which needs the slower engine.
            _ if self.usage == PatternUse::Search
                && self.open.is_empty()
                && self.scanner.rest.chars().next().is_none_or(|c| c == '|') =>
            {
                r"\n?\z"
            }
            _ => r"(?=\n?\z)",
        }
    }

    /// What follows `{`, if it is a count of repeats.
    fn bounds(&mut self) -> Option<Result<String, String>> {
        let (inside, rest) = self.scanner.rest.split_once('}')?;
        let (low, high) = inside.split_once(',').unwrap_or((inside, inside));
        let is_count = low
            .bytes()
            .chain(high.bytes())
            .all(|byte| byte.is_ascii_digit());
        if !is_count || inside.is_empty() || (low.is_empty() && self.scanner.syntax.javascript) {
            return None;
        }
        self.scanner.rest = rest;
        let low = if low.is_empty() { "0" } else { low };
        let most = high.parse().or_else(|_| low.parse()).unwrap_or(1_usize);
        self.repeats = self.repeats.saturating_mul(most.max(1));
        Some(match (low.parse::<u32>(), high.parse::<u32>()) {
            (Ok(low), Ok(high)) if low <= high => Ok(format!("{{{low},{high}}}")),
            (Ok(low), _) if high.is_empty() => Ok(format!("{{{low},}}")),
            _ => Err(format!("`{{{inside}}}` is no range of repeats")),
        })
    }

    fn repeat(&mut self, mut count: String) -> Result<String, String> {
        if !self.can_repeat {
            return Err(format!("`{count}` has nothing to repeat"));
        }
        if self.scanner.eat("?") {
            count.push('?');
        } else if !self.scanner.syntax.javascript && self.scanner.eat("+") {
            count.push('+');
        }
        Ok(count)
    }

    fn group(&mut self) -> Result<String, String> {
        self.open.push(self.scanner.syntax);
        let python = !self.scanner.syntax.javascript;
        if !self.scanner.eat("?") {
            self.scanner.groups.push("");
            return Ok("(".into());
        }
        for kind in [":", "=", "!", "<=", "<!"] {
            if self.scanner.eat(kind) {
                return Ok(format!("(?{kind}"));
            }
        }
        if python && self.scanner.eat(">") {
            return Ok("(?>".into());
        }
        if self.scanner.eat(if python { "P<" } else { "<" })
            || (self.scanner.syntax.go && self.scanner.eat("<"))
        {
            let name = self.scanner.until('>')?;
            self.scanner.groups.push(name);
            return Ok("(".into());
        }
        if python && self.scanner.eat("(") {
            let name = self.scanner.until(')')?;
            return Ok(format!("(?({})", self.scanner.group_number(name)?));
        }
        self.flags()
    }

    /// Reads inline flags, as in `(?i)` and `(?s-i:`.
    fn flags(&mut self) -> Result<String, String> {
        let python = !self.scanner.syntax.javascript;
        let mut on = true;
        loop {
            let case = if self.scanner.syntax.ignore_case {
                "i"
            } else {
                "-i"
            };
            match self.scanner.next() {
                Some('i') => self.scanner.syntax.ignore_case = on,
                Some('m') => self.scanner.syntax.multiline = on,
                Some('s') => self.scanner.syntax.dot_all = on,
                Some('x') if python => self.scanner.syntax.verbose = on,
                Some(flag @ ('a' | 'u')) if python => self.scanner.syntax.ascii = flag == 'a',
                Some('-') if on => on = false,
                Some(':') => return Ok(format!("(?{case}:")),
                Some(')') if python => {
                    self.open.pop();
                    return Ok(if self.scanner.syntax.ignore_case || !on {
                        format!("(?{case})")
                    } else {
                        String::new()
                    });
                }
                Some(')') => return Err("it has no inline flags; put them under `flags`".into()),
                Some('<') if python => {
                    return Err("a named group is written `(?P<name>...)`".into());
                }
                _ => return Err("what follows `(?` is no kind of group".into()),
            }
        }
    }

    fn class(&mut self) -> Result<String, String> {
        let negated = self.scanner.eat("^");
        if self.scanner.syntax.javascript && self.scanner.eat("]") {
            return Ok(if negated { "(?s:.)" } else { r"[^\s\S]" }.into());
        }
        let mut members = String::new();
        while members.is_empty() || !self.scanner.eat("]") {
            let first = self.member()?;
            if self.scanner.syntax.go && matches!(first, Piece::Set(_)) {
                members.push_str(&first.in_class());
                continue;
            }
            if self.scanner.rest.starts_with("-]") || !self.scanner.eat("-") {
                members.push_str(&first.in_class());
                continue;
            }
            let joint = match (&first, self.member()?) {
                (Piece::Char(low), last @ Piece::Char(high)) if *low <= high => {
                    format!("-{}", last.in_class())
                }
                (Piece::Char(_), Piece::Char(_)) => {
                    return Err("a range in `[...]` runs backwards".into());
                }
                (_, last) if self.scanner.syntax.javascript => format!(r"\-{}", last.in_class()),
                _ => return Err("a range in `[...]` must run between two characters".into()),
            };
            members.extend([first.in_class(), joint]);
        }
        Ok(format!("[{}{members}]", if negated { "^" } else { "" }))
    }

    fn member(&mut self) -> Result<Piece, String> {
        match self.scanner.next().ok_or("a `[` is never closed")? {
            '\\' => self.scanner.escape(true),
            '[' if self.scanner.syntax.go
                && self.scanner.rest.contains(":]")
                && self.scanner.eat(":") =>
            {
                Ok(Piece::Set(format!("[:{}]", self.scanner.until(']')?)))
            }
            c => Ok(Piece::Char(c)),
        }
    }
}
