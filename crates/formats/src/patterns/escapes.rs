//! Translates the escapes in a pattern, which start with a backslash.

use super::scanner::Scanner;

const ASCII_WORD: &str = "0-9A-Za-z_";

/// What an escape, or a member of a `[...]` class, stands for.
pub enum Piece {
    Char(char),
    /// Matches some text: a class or a back-reference.
    Set(String),
    Anchor(String),
}

impl Piece {
    pub fn in_class(&self) -> String {
        match self {
            Self::Char(c) if c.is_ascii_punctuation() => format!(r"\x{:02X}", u32::from(*c)),
            Self::Char(c) => c.to_string(),
            Self::Set(text) | Self::Anchor(text) => text.clone(),
        }
    }
}

pub fn literal(c: char) -> String {
    if r"\.+*?()|[]{}^$#".contains(c) {
        format!(r"\{c}")
    } else {
        c.to_string()
    }
}

impl Scanner<'_> {
    pub fn escape(&mut self, in_class: bool) -> Result<Piece, String> {
        let escaped = self.rest;
        let c = self.next().ok_or("it ends in a backslash")?;
        let javascript = self.syntax.javascript;
        Ok(match c {
            'n' => Piece::Char('\n'),
            'r' => Piece::Char('\r'),
            't' => Piece::Char('\t'),
            'f' => Piece::Char('\x0c'),
            'v' => Piece::Char('\x0b'),
            'b' if in_class => Piece::Char('\x08'),
            'b' | 'B' if !in_class => Piece::Anchor(self.boundary(c)),
            'd' | 'D' | 'w' | 'W' | 's' | 'S' => Piece::Set(self.shorthand(c)),
            '0'..='9' => {
                self.rest = escaped;
                self.numbered(in_class)?
            }
            _ if javascript => self.javascript_escape(c, in_class)?,
            'p' | 'P' | 'x' if self.syntax.go && self.eat("{") => {
                Piece::Set(format!(r"\{c}{{{}}}", self.until('}')?))
            }
            'a' => Piece::Char('\x07'),
            'A' if !in_class => Piece::Anchor(r"\A".into()),
            'Z' | 'z' if !in_class => Piece::Anchor(r"\z".into()),
            'x' | 'u' | 'U' => {
                let digits = match c {
                    'x' => 2,
                    'u' => 4,
                    _ => 8,
                };
                let code = self.hex(digits).and_then(char::from_u32);
                Piece::Char(code.ok_or_else(|| {
                    format!(r"`\{c}` needs {digits} hex digits that name a character")
                })?)
            }
            'N' => return Err(r"`\N{...}` is not supported; write the character itself".into()),
            _ if c.is_ascii_alphabetic() => return Err(format!(r"`\{c}` is not an escape")),
            _ => Piece::Char(c),
        })
    }

    /// An escape that JavaScript does not know stands for the letter itself.
    fn javascript_escape(&mut self, c: char, in_class: bool) -> Result<Piece, String> {
        let unicode = self.syntax.unicode_escapes;
        let code = match c {
            'p' | 'P' if unicode && self.eat("{") => {
                return Ok(Piece::Set(format!(r"\{c}{{{}}}", self.until('}')?)));
            }
            'k' if !in_class && self.eat("<") => {
                let name = self.until('>')?;
                return Ok(Piece::Set(format!(r"(?:\{})", self.group_number(name)?)));
            }
            'c' if self.rest.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                self.next().map(|c| u32::from(c) % 32)
            }
            'u' if unicode && self.eat("{") => {
                Some(u32::from_str_radix(self.until('}')?, 16).unwrap_or(u32::MAX))
            }
            'u' => self.hex(4).map(|unit| self.with_low_surrogate(unit)),
            'x' => self.hex(2),
            _ => None,
        };
        let c = code.map_or(Some(c), char::from_u32);
        Ok(Piece::Char(
            c.ok_or(r"a `\u` escape names no whole character")?,
        ))
    }

    /// Joins a high surrogate with the `\u` escape after it. Any other code is returned as it is.
    fn with_low_surrogate(&mut self, high: u32) -> u32 {
        if (0xd800..0xdc00).contains(&high)
            && self.eat(r"\u")
            && let Some(low @ 0xdc00..0xe000) = self.hex(4)
        {
            return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
        }
        high
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let (hex, rest) = self.rest.split_at_checked(digits)?;
        if hex.starts_with('+') {
            return None;
        }
        let code = u32::from_str_radix(hex, 16).ok()?;
        self.rest = rest;
        Some(code)
    }

    /// An octal escape or a back-reference.
    fn numbered(&mut self, in_class: bool) -> Result<Piece, String> {
        let octal = self
            .rest
            .bytes()
            .take(3)
            .take_while(|digit| (b'0'..=b'7').contains(digit))
            .count();
        let is_octal = in_class || octal == 3 || self.rest.starts_with('0');
        let length = if is_octal {
            octal
        } else {
            self.rest
                .bytes()
                .take(2)
                .take_while(u8::is_ascii_digit)
                .count()
        };
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        if is_octal {
            let code =
                u8::from_str_radix(digits, 8).map_err(|_| "an octal escape is out of range")?;
            return Ok(Piece::Char(code.into()));
        }
        match digits.parse::<usize>() {
            Ok(group) if group <= self.groups.len() => Ok(Piece::Set(format!(r"(?:\{group})"))),
            _ => Err(format!(r"`\{digits}` refers to no earlier group")),
        }
    }

    fn shorthand(&self, c: char) -> String {
        let members = match (c.to_ascii_lowercase(), self.syntax.ascii) {
            ('d', true) => "0-9",
            ('w', true) => ASCII_WORD,
            ('s', true) if !self.syntax.javascript => r" \t-\r",
            _ => return format!(r"\{c}"),
        };
        format!(
            "[{}{members}]",
            if c.is_ascii_uppercase() { "^" } else { "" }
        )
    }

    fn boundary(&self, c: char) -> String {
        if !self.syntax.ascii {
            return format!(r"\{c}");
        }
        let (after_word, after_other) = if c == 'b' { ('!', '=') } else { ('=', '!') };
        let word = format!("[{ASCII_WORD}]");
        format!("(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))")
    }
}
