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
const SECRET_ENDINGS: [&str; 7] = [
    "PASSWORD",
    "PWD",
    "KEY",
    "TOKEN",
    "SECRET",
    "CREDENTIALS",
    "COOKIE",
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
/// credential, and else the credentials inside it.
pub fn secrets_in<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let mut secrets = Vec::new();
    if is_secret(name, value) {
        secrets.push(value);
    }
    secrets.extend(login_in_url(value));
    // These are guesses, which must not cost a file its ordinary words.
    let guesses = likely_secrets(name, value).into_iter();
    secrets.extend(guesses.filter(|guess| !is_ordinary_text(guess)));
    secrets.dedup();
    secrets.retain(|secret| secret.len() >= MIN_LENGTH);
    secrets
}

fn likely_secrets<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let mut secrets = Vec::new();
    if ends_like_a_secret(name) {
        secrets.push(value);
    }
    // The rest of such an address is the same for all of the service's users.
    if name.to_uppercase().contains("WEBHOOK") {
        secrets.extend(value.rsplit('/').next());
    }
    let schemes = ["Bearer ", "Basic "];
    secrets.extend(
        schemes
            .iter()
            .find_map(|scheme| Some(value.split_once(scheme)?.1)),
    );
    let login = login_in_url(value).and_then(|login| login.split_once(':'));
    secrets.extend(login.map(|(_, password)| password));
    // A query or a connection string has fields such as `password=…`.
    for field in value.split(['?', '&', ';', ' ']) {
        if let Some((key, content)) = field.split_once('=')
            && ends_like_a_secret(key)
        {
            secrets.push(content);
        }
    }
    secrets
}

/// This catches names such as `PGPASSWORD` and `AccountKey`, which have no word for it alone.
fn ends_like_a_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    let is_working_folder = name == "PWD" || name == "OLDPWD";
    !is_working_folder && SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether a variable is likely to hold a credential, by its name or by the look of its value.
/// The stored hashes depend on this, so it cannot change.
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
        for (name, value, secret) in [
            ("PGPASSWORD", "dummy-pw-1", "dummy-pw-1"),
            ("MYSQL_PWD", "dummy-pw-1", "dummy-pw-1"),
            ("HEADER", "Authorization: Bearer dummy-123", "dummy-123"),
            (
                "WEBHOOK_URL",
                "https://example.invalid/a/dummy123",
                "dummy123",
            ),
            ("DB", "pg://app:dummy-pw-1@host/a", "dummy-pw-1"),
            (
                "DB",
                "jdbc:pg://host/a?user=a&password=dummy-pw-1",
                "dummy-pw-1",
            ),
            (
                "STORAGE",
                "AccountName=a;AccountKey=dummy123==",
                "dummy123==",
            ),
        ] {
            assert!(secrets_in(name, value).contains(&secret), "{value}");
        }
        for (name, value) in [
            ("PWD", "/Users/Someone/project-2"),
            ("HOTKEY", "control-shift"),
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
