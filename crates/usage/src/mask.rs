//! Hides secrets, addresses and home folders in a request, before anyone sees it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use skilltrial_agents::Host;
use skilltrial_core::secret::{is_ordinary_text, secrets_in};
use skilltrial_project::secrets;

const SECRET: &str = "[secret]";

/// Each pattern with its replacement, in the order in which they apply.
static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let patterns = [
        (
            r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|\z)",
            SECRET,
        ),
        (r"://[^/\s]+@", "://[secret]@"),
        (
            r"\b(Bearer|Basic) +[A-Za-z0-9._~+/-]*[0-9=][A-Za-z0-9._~+/=-]*",
            "$1 [secret]",
        ),
        // A value after a telling name, as in `API_KEY=…`, `"token": "…"` and `--password=…`.
        (
            r#"(?i)((?:password|passwd|passphrase|secret|token|[_-]key|apikey|[_-]pwd|[_-]pass)["']?(?:=| = |["']: ?))(?:"[^"]*"|'[^']*'|[^\s&;,]+)"#,
            "$1[secret]",
        ),
        // In a sentence, only a value with a digit or a sign is told from the next ordinary word.
        (
            r"(?i)((?:password|passwd|passphrase|secret|token|[ _-]key|apikey)(?::| is)? +)[^\s]*[0-9!@#$%^&*][^\s,;]{3,}|((?:password|passwd|passphrase)(?::| is)? +)[^\s]{3,}[0-9!@#$%^&*]",
            "$1$2[secret]",
        ),
        (r"[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}", "[email]"),
        (r"\b(\d{1,3}\.){3}\d{1,3}\b", "[ip address]"),
        (
            r"(?i)\b([0-9a-f]{1,4}:){2,7}(:|[0-9a-f]{1,4}:[0-9a-f]{1,4}:)[0-9a-f:]*\b",
            "[ip address]",
        ),
        (r"(^|[^\w.])(/home|/Users|[A-Z]:\\Users)[/\\][\w.-]+", "$1~"),
    ];
    let compiled = patterns.map(|(pattern, mask)| Some((Regex::new(pattern).ok()?, mask)));
    compiled.into_iter().flatten().collect()
});
static WORD: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[A-Za-z0-9_.+-]{16,}").ok());

pub(crate) struct Mask {
    /// The secrets among the user's variables, and the home folder, each with its replacement.
    literals: Vec<(String, &'static str)>,
}

impl Mask {
    pub fn new(host: &Host) -> Self {
        let mut literals = Vec::new();
        for secret in secrets(host.variables()) {
            if !is_ordinary_text(&secret.value) {
                literals.push((secret.value, SECRET));
            }
        }
        if let Some(home) = host.home().filter(|home| home.parent().is_some()) {
            literals.push((format!("{}/", home.display()), "~/"));
        }
        Self { literals }
    }

    pub fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (literal, mask) in &self.literals {
            text = text.replace(literal, mask);
        }
        for (pattern, mask) in PATTERNS.iter() {
            text = pattern.replace_all(&text, *mask).into_owned();
        }
        let hide_token = |word: &Captures| {
            if secrets_in("", &word[0]).is_empty() {
                word[0].to_owned()
            } else {
                SECRET.to_owned()
            }
        };
        match &*WORD {
            Some(word) => word.replace_all(&text, hide_token).into_owned(),
            None => text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(text: &str) -> String {
        let variables = [("HOME", "/srv/me"), ("DEPLOY_TOKEN", "dummy-4711-x")];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
        Mask::new(&Host::new(variables.into()).unwrap()).apply(text)
    }

    #[test]
    fn private_parts_are_masked() {
        for (text, expected) in [
            ("deploy with dummy-4711-x", "deploy with [secret]"),
            ("try (ghp_dummy0dummy0dummy0)", "try ([secret])"),
            ("set API_KEY=dummy now", "set API_KEY=[secret] now"),
            (r#"{"password": "a b"}"#, r#"{"password": [secret]}"#),
            ("my password is dummy2", "my password is [secret]"),
            (
                "Authorization: Bearer dummy.1",
                "Authorization: Bearer [secret]",
            ),
            ("pg://app:pw@db/x", "pg://[secret]@db/x"),
            ("-----BEGIN RSA PRIVATE KEY-----\ndummy", "[secret]"),
            ("mail a.b@example.com.", "mail [email]."),
            (
                "ping 192.0.2.1 or 2001:db8::1",
                "ping [ip address] or [ip address]",
            ),
            ("open /srv/me/a and /Users/x/b", "open ~/a and ~/b"),
            (r"C:\Users\x\b", r"~\b"),
        ] {
            assert_eq!(masked(text), expected);
        }
    }

    #[test]
    fn ordinary_requests_stay_as_they_are() {
        for text in [
            "Add a password reset page to src/home/index.ts",
            "Bump react@18.2.0 to 19.1 at 12:30:45",
            "Explain Basic authentication and the token limit",
            "Call std::fs::read in internationalization_helpers.rs",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
