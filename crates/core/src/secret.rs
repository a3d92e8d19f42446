//! What counts as a secret. Runs, packages and the servers all use this one definition.

/// A shorter value, such as `1`, `dummy` or `Bearer`, would match ordinary text.
pub const MIN_LENGTH: usize = 8;

/// The words that mark a variable's name, between its underscores, as that of a credential.
const SECRET_WORDS: [&str; 10] = [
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
/// How well-known kinds of token begin.
const TOKEN_PREFIXES: [&str; 12] = [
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
const MIN_PREFIXED_TOKEN: usize = 16;
const MIN_RANDOM_TOKEN: usize = 32;
/// From this length on, even plain words are unlikely to occur in a file by chance.
const MIN_PASSPHRASE: usize = 20;

/// The parts of a variable's value that must not be stored or shown: all of it if it is a
/// credential, and the login of a URL.
pub fn secrets_in<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let mut secrets = Vec::new();
    if is_secret(name, value) {
        secrets.push(value);
    }
    secrets.extend(login_in_url(value));
    secrets.retain(|secret| secret.len() >= MIN_LENGTH);
    secrets
}

/// Whether a variable is likely to hold a credential, by its name or by the look of its value.
pub fn is_secret(name: &str, value: &str) -> bool {
    names_a_secret(name) || looks_like_a_token(value)
}

/// Whether a variable of this name is likely to hold a credential.
pub fn names_a_secret(variable: &str) -> bool {
    variable.split('_').any(|word| {
        SECRET_WORDS
            .iter()
            .any(|secret| word.eq_ignore_ascii_case(secret))
    })
}

/// The `user:password` or the token before the `@` of a URL, exactly as it is written there.
pub fn login_in_url(url: &str) -> Option<&str> {
    let (_, rest) = url.split_once("://")?;
    let authority = rest.split('/').next()?;
    let (login, _) = authority.rsplit_once('@')?;
    Some(login)
}

/// Whether a secret is a few plain words, a number or a path, as in `SORT_KEY=created_at`. A file
/// may well hold such a value by chance.
pub fn is_ordinary_text(secret: &str) -> bool {
    let is_words = secret
        .chars()
        .all(|letter| letter.is_alphabetic() || " -_.:".contains(letter));
    let is_number = secret.chars().all(|digit| digit.is_ascii_digit());
    // A token in Base64 may start with a slash too, but it has capitals.
    let is_path = secret.starts_with("~/")
        || (secret.starts_with('/') && !secret.contains(char::is_uppercase));
    is_path || (secret.len() < MIN_PASSPHRASE && (is_words || is_number))
}

fn looks_like_a_token(value: &str) -> bool {
    let is_one_word = value
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "-_.+=".contains(letter));
    let has_several = |is_of_kind: fn(&char) -> bool| value.chars().filter(is_of_kind).count() > 2;
    let is_random = value.len() >= MIN_RANDOM_TOKEN
        && has_several(char::is_ascii_uppercase)
        && has_several(char::is_ascii_lowercase)
        && has_several(char::is_ascii_digit);
    let has_known_prefix = value.len() >= MIN_PREFIXED_TOKEN
        && TOKEN_PREFIXES
            .iter()
            .any(|prefix| value.starts_with(prefix));
    is_one_word && (is_random || has_known_prefix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_known_by_its_name_its_look_or_its_place_in_a_url() {
        let token = "ghp_dummy0dummy0dummy0";
        assert_eq!(secrets_in("DB_PASSWORD", "dummy-pw"), ["dummy-pw"]);
        assert_eq!(secrets_in("GH_AUTH", token), [token]);
        assert_eq!(secrets_in("DB", "pg://app:p@ss1@host/a@b"), ["app:p@ss1"]);
        for (name, value) in [
            ("API_KEY", "short"),
            ("KEYBOARD", "us-international"),
            ("REMOTE", "ssh://git@example.invalid/a"),
            ("PAGE", "https://example.invalid/@someone-else"),
        ] {
            assert_eq!(secrets_in(name, value), [""; 0], "{name}");
        }
    }

    #[test]
    fn words_numbers_and_paths_are_ordinary_text() {
        for text in [
            "password",
            "created_at",
            "postgres:postgres",
            "12345678",
            "~/.ssh/id_ed25519",
        ] {
            assert!(is_ordinary_text(text), "{text}");
        }
        for text in ["dummy-Hunter-2024", "pa$$word", "correct horse battery"] {
            assert!(!is_ordinary_text(text), "{text}");
        }
    }
}
