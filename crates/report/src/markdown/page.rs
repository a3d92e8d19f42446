//! A Markdown document that is built block by block, with all its text escaped.

use skilltrial_core::text::one_line;

use crate::words::neutralise;

/// All text passes through here, and is escaped on the way.
#[derive(Default)]
pub struct MarkdownPage(String);

impl MarkdownPage {
    pub fn finish(mut self) -> String {
        self.0.truncate(self.0.trim_end().len() + 1);
        self.0
    }

    /// Lines as they are, in a fence that they cannot close.
    pub fn code(&mut self, language: &str, text: &str) {
        let longest = text
            .split(|character| character != '`')
            .map(str::len)
            .max()
            .unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        let lines: String = text.lines().map(|line| neutralise(line) + "\n").collect();
        self.0
            .push_str(&format!("{fence}{language}\n{lines}{fence}\n\n"));
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        self.0
            .push_str(&format!("{} {}\n\n", "#".repeat(level), escape(text)));
    }

    pub fn paragraph(&mut self, text: &str) {
        if !text.is_empty() {
            self.0.push_str(&format!("{}\n\n", escape_block(text)));
        }
    }

    /// The heading is left out with the list, if that is empty.
    pub fn list(&mut self, heading: Option<(usize, &str)>, items: impl Iterator<Item = String>) {
        let items: String = items
            .map(|item| format!("- {}\n", escape_block(&item)))
            .collect();
        if !items.is_empty() {
            if let Some((level, text)) = heading {
                self.heading(level, text);
            }
            self.0.push_str(&format!("{items}\n"));
        }
    }

    /// The first row is the header.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        for (number, row) in rows.iter().enumerate() {
            self.0
                .extend(row.iter().map(|cell| format!("| {} ", escape(cell))));
            self.0.push_str("|\n");
            if number == 0 {
                self.0.push_str(&format!("{}|\n", "|---".repeat(row.len())));
            }
        }
        self.0.push('\n');
    }
}

fn escape(text: &str) -> String {
    let characters: Vec<char> = neutralise(&one_line(text)).chars().collect();
    let is_word = |at: Option<usize>| {
        at.and_then(|at| characters.get(at))
            .is_some_and(|character| character.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (at, &character) in characters.iter().enumerate() {
        let is_markup = match character {
            '_' => !is_word(at.checked_sub(1)) || !is_word(Some(at + 1)),
            _ => "\\`*[]<>|#~&$".contains(character),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(character);
        // A word joiner, so that a posted report notifies nobody whom an agent happened to name.
        if character == '@' && !is_word(at.checked_sub(1)) {
            escaped.push_str("&#8288;");
        }
    }
    escaped
}

/// For text that starts a line, where it could also begin a list or a rule.
fn escape_block(text: &str) -> String {
    let mut escaped = escape(text);
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let markers: &[u8] = if digits > 0 { b".)" } else { b"-+=" };
    if escaped
        .as_bytes()
        .get(digits)
        .is_some_and(|next| markers.contains(next))
    {
        escaped.insert(digits, '\\');
    }
    escaped
}
