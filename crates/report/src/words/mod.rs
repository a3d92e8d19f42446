//! The wording that the views share, as plain text.

pub mod audit;
pub mod command;
pub mod comparison;
pub mod coverage;
pub mod gate;
pub mod hint;
pub mod number;
pub mod plan;
pub mod review;
pub mod routing;
pub mod run;
pub mod run_comparison;
pub mod usage;

/// Makes text safe to print: characters that would command a terminal or reorder a line become
/// visible escapes such as `\u{1b}`. Line breaks are escaped too, and a tab becomes a space.
pub fn neutralise(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match character {
            '\t' => safe.push(' '),
            _ if character.is_control() || reorders => safe.extend(character.escape_default()),
            _ => safe.push(character),
        }
    }
    safe
}

/// `a`, `a, b`, or `a, b, c and 4 more`.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(most)
        .map(|item| item.as_ref().to_owned())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
