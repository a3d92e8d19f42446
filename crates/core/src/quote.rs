//! Finds a model's quote in its source as a reader would: by its words, and not by its markup.

/// A reader sees these as emphasis, structure or quotation marks.
const MARKUP: &str = "*_`~#|>\\[]\"'“”„‘’«»";
const DASHES: &str = "‐‑‒–—−";
const BULLETS: &str = "-+•:";

/// The line, from 1, on which the quote starts. Parts that an ellipsis separates must all be there,
/// in order.
pub fn line_of(quote: &str, source: &str) -> Option<usize> {
    let quote = quote.replace("...", "…");
    let parts = quote
        .split('…')
        .map(|part| as_read(part.trim().trim_end_matches(['.', ',', ';'])));
    let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
    if parts.is_empty() {
        // The quote is nothing but markup, which may be just what a check is about.
        return Some(
            1 + source
                .lines()
                .position(|line| line.contains(quote.trim()))?,
        );
    }
    let mut text = String::new();
    let mut line_ends = Vec::new();
    for line in source.lines() {
        text += &as_read(line);
        line_ends.push(text.len());
    }
    let mut start = None;
    let mut searched = 0;
    for part in &parts {
        let found = searched + text.get(searched..)?.find(part)?;
        start.get_or_insert(found);
        searched = found + part.len();
    }
    let start = start?;
    Some(1 + line_ends.partition_point(|&end| end <= start))
}

/// The text in lower case, without white space, markup or the targets of links.
fn as_read(text: &str) -> String {
    let mut read = String::new();
    for word in without_link_targets(text).split_whitespace() {
        let signs = word.chars().filter(|sign| !MARKUP.contains(*sign));
        let word =
            String::from_iter(signs.map(|sign| if DASHES.contains(sign) { '-' } else { sign }));
        if !word.chars().all(|sign| BULLETS.contains(sign)) {
            read += &word.to_lowercase();
        }
    }
    read
}

fn without_link_targets(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("](")
        && let Some((_, after)) = rest.split_once(')')
    {
        kept += before;
        text = after;
    }
    kept + text
}

#[cfg(test)]
mod tests {
    use super::line_of;

    const SOURCE: &str = "# Outage\n\nCheckout was down for **47 minutes**.\n- It’s in [the log](a.md) — see `db_1`\n- Cost: -1.5\n\n| a | b |\n|---|---|";

    #[test]
    fn a_quote_is_found_whatever_its_markup() {
        for (quote, line) in [
            ("Checkout was down for 47 minutes.", 3),
            ("\"checkout was down\"", 3),
            ("It's in the log - see db_1 Cost: -1.5", 4),
            ("Outage … 47 minutes", 1),
            ("|---|---|", 8),
        ] {
            assert_eq!(line_of(quote, SOURCE), Some(line), "{quote}");
        }
    }

    #[test]
    fn other_words_or_numbers_are_not() {
        for quote in [
            "down for 48 minutes",
            "Cost: 1.5",
            "Cost: -15",
            "47 minutes … Outage",
            "***",
        ] {
            assert_eq!(line_of(quote, SOURCE), None, "{quote}");
        }
    }
}
