//! The loose ways in which people write keys, truth values and lists.

/// Whether two keys differ only in letter case and word separators: `Expected Skill`, `expectedSkill`.
pub fn same_key(one: &str, other: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars()
            .filter(|c| !matches!(c, '_' | '-') && !c.is_whitespace())
            .flat_map(char::to_lowercase)
    }
    // Nearly every call compares keys that differ in their first letter, so that is tried first.
    let first = |key: &str| {
        key.bytes()
            .next()
            .filter(u8::is_ascii_alphanumeric)
            .map(|it| it.to_ascii_lowercase())
    };
    if let (Some(one), Some(other)) = (first(one), first(other))
        && one != other
    {
        return false;
    }
    letters(one).eq(letters(other))
}

/// Yes or no, as people and spreadsheets write them.
pub fn truth(text: &str) -> Option<bool> {
    let is_one_of = |words: &[&str]| {
        words
            .iter()
            .any(|word| word.eq_ignore_ascii_case(text.trim()))
    };
    if is_one_of(&["true", "yes", "y", "on", "1", "1.0"]) {
        Some(true)
    } else if is_one_of(&["false", "no", "n", "off", "0", "0.0"]) {
        Some(false)
    } else {
        None
    }
}

/// Splits at separators outside parentheses, which keeps `Bash(git add, git commit)` whole.
pub fn split_list(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<String> {
    let mut depth = 0_usize;
    let parts = text.split(|c| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && is_separator(c)
    });
    parts
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}
