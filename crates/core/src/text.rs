//! Small helpers for putting other people's text into messages.

/// At most `limit` characters, ending in `…` if any were dropped.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars()
        .take(limit.saturating_sub(1))
        .chain(['…'])
        .collect()
}

/// The start and end of a long text, with a note of how much is missing between them.
pub fn cut_middle(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    format!(
        "{}\n[… {} bytes cut …]\n{}",
        &text[..head],
        tail - head,
        &text[tail..]
    )
}

/// The text with each run of white space made one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `1 case`, `2 cases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Whether a variable of this name is likely to hold a credential.
pub fn names_a_secret(variable: &str) -> bool {
    let words = [
        "KEY",
        "APIKEY",
        "TOKEN",
        "SECRET",
        "PASSWORD",
        "PASSWD",
        "PASSPHRASE",
        "PASS",
        "PAT",
        "DSN",
    ];
    variable
        .split('_')
        .any(|word| words.iter().any(|secret| word.eq_ignore_ascii_case(secret)))
}

/// Whether a variable is likely to hold a credential, by its name or by the look of its value.
pub fn is_secret(name: &str, value: &str) -> bool {
    const STARTS: [&str; 12] = [
        "sk-",
        "sk_",
        "ghp_",
        "gho_",
        "ghs_",
        "github_pat_",
        "glpat-",
        "xox",
        "hf_",
        "npm_",
        "AKIA",
        "eyJ",
    ];
    let is_one_word = value
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "-_.+=".contains(letter));
    let kinds = [
        char::is_ascii_uppercase,
        char::is_ascii_lowercase,
        char::is_ascii_digit,
    ];
    let is_random = value.len() >= 32
        && kinds
            .iter()
            .all(|is_of_kind| value.chars().filter(is_of_kind).count() > 2);
    let has_known_start = value.len() >= 16 && STARTS.iter().any(|start| value.starts_with(start));
    names_a_secret(name) || (is_one_word && (is_random || has_known_start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_respects_characters() {
        assert_eq!(shorten("привет", 6), "привет");
        assert_eq!(shorten("привет", 4), "при…");
        assert_eq!(cut_middle("привет", 6), "п\n[… 8 bytes cut …]\nт");
    }
}
