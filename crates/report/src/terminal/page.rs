//! Lines of text within a width. All text passes through here, and is neutralised on the way.

use anstyle::AnsiColor;
use skilltrial_core::text::one_line;
use skilltrial_summary::Status;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Style;
use crate::words::{gate, neutralise};

const NARROWEST: usize = 40;
/// Longer lines are hard to read.
const WIDEST: usize = 140;
/// Text that would start with less room than this goes on the next line.
const LEAST_ROOM: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Doubtful,
}

impl Tone {
    fn ansi_style(self) -> anstyle::Style {
        match self {
            Self::Plain => anstyle::Style::new(),
            Self::Strong => anstyle::Style::new().bold(),
            Self::Faint => anstyle::Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
            Self::Doubtful => AnsiColor::Yellow.on_default(),
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Pass => Self::Good,
            Status::Fail => Self::Bad,
            Status::NotMeasured => Self::Doubtful,
            Status::NotApplicable => Self::Faint,
        }
    }
}

pub struct TerminalPage {
    text: String,
    /// Where the next character goes, counting the pending spaces.
    column: usize,
    /// Spaces are written only once something follows them.
    pending_spaces: usize,
    colour: bool,
    width: usize,
    pub verbose: bool,
}

impl TerminalPage {
    pub fn new(style: &Style) -> Self {
        let Style {
            colour,
            width,
            verbose,
        } = *style;
        Self {
            text: String::new(),
            column: 0,
            pending_spaces: 0,
            colour,
            width: width.clamp(NARROWEST, WIDEST),
            verbose,
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    /// How many items of a list to show.
    pub fn cap(&self, most: usize) -> usize {
        if self.verbose { usize::MAX } else { most }
    }

    /// The columns left on this line.
    pub fn room(&self) -> usize {
        self.width.saturating_sub(self.column)
    }

    /// Adds text that is never broken.
    pub fn put(&mut self, tone: Tone, text: &str) -> &mut Self {
        if text.is_empty() {
            return self;
        }
        let text = neutralise(text);
        self.text.extend(std::iter::repeat_n(
            ' ',
            std::mem::take(&mut self.pending_spaces),
        ));
        self.column += text.width();
        if self.colour {
            let style = tone.ansi_style();
            self.text.push_str(&format!("{style}{text}{style:#}"));
        } else {
            self.text.push_str(&text);
        }
        self
    }

    pub fn gap(&mut self, spaces: usize) -> &mut Self {
        self.pending_spaces += spaces;
        self.column += spaces;
        self
    }

    /// Moves on to `column`, or by one space if that is already behind.
    pub fn tab(&mut self, column: usize) -> &mut Self {
        self.gap(
            column
                .saturating_sub(self.column)
                .max(usize::from(self.column > 0)),
        )
    }

    /// Adds text so that it ends at `column`.
    pub fn right(&mut self, column: usize, tone: Tone, text: &str) -> &mut Self {
        self.tab(column.saturating_sub(width(text))).put(tone, text)
    }

    /// Adds a status symbol and a space.
    pub fn symbol(&mut self, status: Status) -> &mut Self {
        self.put(status.into(), gate::symbol(status)).gap(1)
    }

    /// Goes on to a new line, indented, unless this much room is left.
    pub fn need(&mut self, room: usize, indent: usize) -> &mut Self {
        if self.room() < room && self.column > indent {
            self.end().gap(indent);
        }
        self
    }

    pub fn end(&mut self) -> &mut Self {
        self.text.push('\n');
        self.column = 0;
        self.pending_spaces = 0;
        self
    }

    /// Leaves one empty line, except at the top.
    pub fn blank(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.end();
        }
    }

    /// Ends the line with text that wraps under its own start.
    pub fn flow(&mut self, tone: Tone, text: &str) {
        let indent = self.need(LEAST_ROOM, 4).column;
        self.flow_under(indent, tone, text);
    }

    /// Ends the line with text that wraps to `indent`.
    pub fn flow_under(&mut self, indent: usize, tone: Tone, text: &str) {
        let mut line = String::new();
        let text = neutralise(&one_line(text));
        let full = self.width.saturating_sub(indent);
        for word in text.split(' ').flat_map(|word| pieces(word, full)) {
            if !line.is_empty() && line.width() + 1 + word.width() > self.room() {
                self.put(tone, &std::mem::take(&mut line)).end().gap(indent);
            }
            if !line.is_empty() {
                line.push(' ');
            }
            line.push_str(word);
        }
        self.put(tone, &line).end();
    }

    /// Ends the line with text of several lines, keeping their breaks and indentation.
    pub fn block(&mut self, tone: Tone, text: &str) {
        let indent = self.column;
        for (number, line) in text.trim_end().split('\n').enumerate() {
            let inset = (line.len() - line.trim_start_matches(' ').len()).min(LEAST_ROOM);
            self.gap(if number == 0 { inset } else { indent + inset })
                .flow(tone, line);
        }
    }

    /// Says that a capped list goes on.
    pub fn more(&mut self, indent: usize, all: usize, cap: usize, noun: &str) {
        if all > cap {
            let more = skilltrial_core::text::count(all - cap, &format!("more {noun}"));
            self.gap(indent).flow(Tone::Faint, &format!("… and {more}"));
        }
    }
}

pub fn width(text: &str) -> usize {
    neutralise(text).width()
}

/// The text on one line of at most `columns`, ending in `…` if it was cut.
pub fn clip(text: &str, columns: usize) -> String {
    let text = neutralise(&one_line(text));
    if text.width() <= columns {
        return text;
    }
    format!(
        "{}…",
        split_at_width(&text, columns.saturating_sub(1))
            .0
            .trim_end()
    )
}

/// Breaks a word that no line can hold. Paths and addresses stay whole, so that they can be copied.
fn pieces(word: &str, columns: usize) -> Vec<&str> {
    if word.is_ascii() && word.contains('/') {
        return vec![word];
    }
    let mut pieces = Vec::new();
    let mut rest = word;
    while !rest.is_empty() {
        let (piece, after) = split_at_width(rest, columns.max(LEAST_ROOM));
        pieces.push(piece);
        rest = after;
    }
    pieces
}

fn split_at_width(text: &str, columns: usize) -> (&str, &str) {
    let mut used = 0;
    for (at, character) in text.char_indices() {
        used += character.width().unwrap_or(0);
        if used > columns {
            return text.split_at(at);
        }
    }
    (text, "")
}
