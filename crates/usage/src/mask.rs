//! Hides secrets, addresses and home folders in a request, before anyone sees it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use skilltrial_agents::Host;
use skilltrial_core::secret::{is_ordinary_text, secrets_in};
use skilltrial_project::secrets;

const SECRET: &str = "[secret]";

/// The words that make a name that of a secret, as in `DB_PASSWORD` and `privateKey`.
const SECRET_NAME: &str = "password|passwd|passphrase|pwd|secret|token|credential|\
    (?:api|access|private|account|auth|license|signing)[ _-]?key";

/// Each pattern with its replacement, in the order in which they apply. They spell out ASCII
/// letters, since scripts without spaces put their own right beside an address.
static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let named_value = format!(
        r#"(?i)((?:{SECRET_NAME})(?:[_-][a-z_-]+)?["'*]*(?:=| = |: ?)\** ?)(?:"[^"]*"|'[^']*'|[!-~]+)"#
    );
    // In a sentence, only a value with a digit is told from the next ordinary word.
    let spoken_value =
        format!(r"(?i)((?:{SECRET_NAME}) is |password |passphrase )[!-~]*[0-9][!-~]*");
    let patterns = [
        (
            r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(-----END [A-Z ]*-----|\z)",
            SECRET,
        ),
        (r"://[^/\s]+@|://[^/\s:]+:[^\s@0-9][^\s@]*@", "://[secret]@"),
        (
            r"(?i)((?:authorization|cookie): *)[^'\x22\n]+",
            "$1[secret]",
        ),
        (r"(?i)(bearer )[a-z._~+/-]*[0-9][!-~]{5,}", "$1[secret]"),
        (
            r"(?i)([?&](?:key|sig|signature|code)=)[^\s&]+",
            "$1[secret]",
        ),
        (r"(hooks\.slack\.com/|/webhooks/)[!-~]{20,}", "$1[secret]"),
        (
            r"( (?:-u|--user) [^\s:]+:|mysql\w* (?:[^\n]* )?-p)[!-~]+",
            "$1[secret]",
        ),
        (&named_value, "$1[secret]"),
        (&spoken_value, "$1[secret]"),
        (
            r"(?-u:\b)([0-9]{1,3}\.){3}[0-9]{1,3}(?-u:\b)",
            "[ip address]",
        ),
        (
            r"(?i)(?-u:\b)(([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|(2[0-9a-f]{3}|f[c-e][0-9a-f]{2})(:[0-9a-f]{1,4})*::[0-9a-f:]*)(?-u:\b)",
            "[ip address]",
        ),
        (
            r"(^|[^A-Za-z0-9_.])((/var)?/home|(/mnt/[a-z])?/Users|[A-Za-z]:\\[Uu]sers)[/\\][\w.-]+([/\\])",
            "$1~$5",
        ),
    ];
    Vec::from(patterns.map(|(pattern, mask)| (compiled(pattern), mask)))
});
/// The domain starts with a letter, unlike that of `logo@2x.png`.
static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"([A-Za-z0-9_.+-]+)@([0-9]{2,}|[A-Za-z])[A-Za-z0-9.-]*\.[A-Za-z]{2,}")
});
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| compiled(r"[A-Za-z0-9_.+-]{16,}"));

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constants")
}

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
        let text = EMAIL.replace_all(&text, |address: &Captures| {
            // Every repository's address has this user.
            let shown = if &address[1] == "git" {
                &address[0]
            } else {
                "[email]"
            };
            shown.to_owned()
        });
        let text = LONG_WORD.replace_all(&text, |word: &Captures| {
            let is_token = !secrets_in("", &word[0]).is_empty();
            let shown = if is_token { SECRET } else { &word[0] };
            shown.to_owned()
        });
        text.into_owned()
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
    fn no_secret_is_left() {
        for text in [
            "deploy with dummy-4711-x",
            "try (ghp_dummy0dummy0dummy0)",
            "set API_KEY=dummy and SECRET_KEY_BASE=dummy",
            "DB_PASSWORD: dummy",
            "**Password:** dummy",
            "password=a,b&dummy",
            "Server=a;Pwd=dummy; AccountKey=dummy",
            r#"{"privateKey":"a dummy"}"#,
            "my password is dummy2",
            "-H 'authorization: bearer dummy' -H 'Cookie: id=dummy'",
            "use Bearer a1.dummy",
            "curl -u admin:dummy https://example.invalid/?key=dummy&sig=dummy",
            "mysql -u root -pdummy",
            "https://hooks.slack.com/services/T000/B000/dummy",
            "pg://app:dummy@db/x or pg://app:a/dummy@db",
            "-----BEGIN PGP PRIVATE KEY BLOCK-----\ndummy",
        ] {
            assert!(!masked(text).contains("dummy"), "{}", masked(text));
        }
    }

    #[test]
    fn addresses_and_home_folders_are_masked_and_the_words_around_them_stay() {
        for (text, expected) in [
            ("mail a.b@example.com.", "mail [email]."),
            ("发给a@example.com吧", "发给[email]吧"),
            ("服务器192.0.2.1连不上", "服务器[ip address]连不上"),
            (
                "ping fe80::1 or 2001:db8::1",
                "ping [ip address] or [ip address]",
            ),
            ("open /srv/me/a and /mnt/c/Users/x/b", "open ~/a and ~/b"),
            ("打开/Users/x/b", "打开~/b"),
            (r"c:\users\x\b", r"~\b"),
        ] {
            assert_eq!(masked(text), expected);
        }
    }

    #[test]
    fn ordinary_requests_stay_as_they_are() {
        for text in [
            "Add a reset password page! It is src/home/a/index.ts, at /home/dashboard",
            "Bump react@18.2.0 to 19.1 at 12:30:45, with logo@2x.png",
            "Add Basic 2FA support, and explain the token limit and max_tokens=100",
            "Summarise the key 2024 results by sort_key=name",
            "Clone git@example.com:a/b.git and open http://localhost:3000/@me",
            "Call std::fs::read in internationalization_helpers.rs",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
