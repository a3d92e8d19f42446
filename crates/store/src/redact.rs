//! Keeps secrets out of everything that is stored, shown or sent to a judge.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skilltrial_core::secret::{MIN_LENGTH, is_ordinary_text};

const MASK: &[u8] = b"[redacted]";
/// This many bytes of either end give a secret away, as when an output was cut in the middle of it.
const MIN_FRAGMENT: usize = 20;

/// The fields of our records that name something or hold one of a few fixed words. They say nothing
/// that a trial could have leaked, and a record would lose its meaning if they were masked.
const KEYS: &[&str] = &[
    "against",
    "agent",
    "arm",
    "case",
    "cause",
    "change",
    "code",
    "experiment",
    "file",
    "format",
    "id",
    "isolation",
    "kind",
    "listed",
    "method",
    "metric",
    "model",
    "name",
    "paths",
    "purpose",
    "realism",
    "role",
    "severity",
    "silenced",
    "skill",
    "skill_dirs",
    "skill_folder",
    "skills_withheld",
    "status",
    "suite",
    "type",
    "variant",
];
/// The field of a tool call whose own fields are named by the agent, so none of them is a key.
const TOOL_INPUT: &str = "input";

/// What masking took out of something. Each kind changes its meaning more than the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Masked {
    #[default]
    Nothing,
    /// Values such as tokens, which mean no more to a reader than the mask does.
    Tokens,
    /// A secret that is ordinary text, and may have been used in its ordinary sense.
    Words,
}

/// Replaces known secrets with `[redacted]`.
#[derive(Clone, Debug, Default)]
pub struct Redactor {
    /// The longest come first, since one secret may hold another.
    secrets: Vec<String>,
}

impl Redactor {
    pub fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        let mut secrets: Vec<_> = secrets
            .into_iter()
            .filter(|secret| secret.len() >= MIN_LENGTH)
            .collect();
        secrets.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        secrets.dedup();
        Self { secrets }
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        self.mask_bytes(bytes).0
    }

    pub(crate) fn mask_bytes<'a>(&self, bytes: &'a [u8]) -> (Cow<'a, [u8]>, Masked) {
        let mut bytes = Cow::Borrowed(bytes);
        let mut masked = Masked::Nothing;
        for secret in &self.secrets {
            if let Some(without) = mask(&bytes, secret.as_bytes()) {
                bytes = Cow::Owned(without);
                if is_ordinary_text(secret) {
                    masked = Masked::Words;
                }
                masked = masked.max(Masked::Tokens);
            }
        }
        (bytes, masked)
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.bytes(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(masked) => Cow::Owned(String::from_utf8_lossy(&masked).into_owned()),
        }
    }

    pub fn path(&self, path: &Path) -> PathBuf {
        OsStr::from_bytes(&self.bytes(path.as_os_str().as_bytes())).into()
    }

    /// Masks one of our records, apart from its keys.
    pub fn deep<T: Serialize + DeserializeOwned>(&self, value: &mut T) -> serde_json::Result<()> {
        let mut json = serde_json::to_value(&*value)?;
        if self.record(&mut json) != Masked::Nothing {
            *value = serde_json::from_value(json)?;
        }
        Ok(())
    }

    /// Returns false only if no string of this JSON text holds a secret.
    pub(crate) fn may_mask_in_json(&self, text: &[u8]) -> bool {
        let is_escaped = |byte: u8| byte < b' ' || b"\"\\".contains(&byte);
        self.secrets
            .iter()
            .any(|secret| secret.bytes().any(is_escaped) || holds_secret(text, secret))
    }

    /// Masks every string inside a JSON value.
    pub fn json(&self, value: &mut Value) -> Masked {
        self.mask_fields(value, &[])
    }

    /// Masks the JSON of one of our records, apart from its keys.
    pub(crate) fn record(&self, value: &mut Value) -> Masked {
        self.mask_fields(value, KEYS)
    }

    fn mask_fields(&self, value: &mut Value, keys: &[&str]) -> Masked {
        let mut masked = Masked::Nothing;
        match value {
            Value::String(text) => {
                if let (Cow::Owned(bytes), kind) = self.mask_bytes(text.as_bytes()) {
                    *text = String::from_utf8_lossy(&bytes).into_owned();
                    masked = kind;
                }
            }
            Value::Array(items) => {
                for item in items {
                    masked = masked.max(self.mask_fields(item, keys));
                }
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    if name == TOOL_INPUT {
                        masked = masked.max(self.json(field));
                    } else if field.is_object() || !keys.contains(&name.as_str()) {
                        masked = masked.max(self.mask_fields(field, keys));
                    }
                }
            }
            _ => {}
        }
        masked
    }
}

/// Whether the bytes hold a secret, or enough of one that a [`Redactor`] would mask it.
pub fn holds_secret(bytes: &[u8], secret: &str) -> bool {
    occurrences(bytes, secret.as_bytes()).next().is_some()
}

/// Returns `None` when the secret does not occur.
fn mask(bytes: &[u8], secret: &[u8]) -> Option<Vec<u8>> {
    let mut spans: Vec<_> = occurrences(bytes, secret).collect();
    if spans.is_empty() {
        return None;
    }
    spans.sort_by_key(|span| span.start);
    let mut masked = Vec::with_capacity(bytes.len());
    let mut done = 0;
    for span in spans {
        if span.start >= done {
            masked.extend_from_slice(&bytes[done..span.start]);
            masked.extend_from_slice(MASK);
        }
        done = done.max(span.end);
    }
    masked.extend_from_slice(&bytes[done..]);
    Some(masked)
}

/// The spans that hold the start or the end of a secret, each as long as it goes on matching. They
/// may overlap.
fn occurrences(bytes: &[u8], secret: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let fragment = MIN_FRAGMENT.min(secret.len());
    let starts = memmem::find_iter(bytes, &secret[..fragment]).map(move |start| {
        let pairs = bytes[start..].iter().zip(secret);
        start..start + pairs.take_while(|(a, b)| a == b).count()
    });
    let ends = memmem::find_iter(bytes, &secret[secret.len() - fragment..]).map(move |found| {
        let end = found + fragment;
        let pairs = bytes[..end].iter().rev().zip(secret.iter().rev());
        end - pairs.take_while(|(a, b)| a == b).count()..end
    });
    starts.chain(ends)
}

#[cfg(test)]
mod tests {
    use super::Redactor;

    #[test]
    fn masks_whole_and_cut_secrets_but_not_short_values() {
        let secret = "sk-test-0123456789abcdefghijklmnopqrstuvwxyz";
        let redactor = Redactor::new([secret.to_owned(), "true".to_owned()]);
        assert_eq!(
            redactor.text(&format!("a {secret}{secret} true")),
            "a [redacted][redacted] true"
        );
        assert_eq!(
            redactor.text(&format!("{}… …{}", &secret[..30], &secret[15..])),
            "[redacted]… …[redacted]"
        );
        assert_eq!(
            redactor.text("sk-test-0 is a prefix"),
            "sk-test-0 is a prefix"
        );
    }

    #[test]
    fn a_secret_is_noticed_in_json_even_where_it_is_escaped() {
        let may_mask = |secret: &str, text: &str| {
            Redactor::new([secret.to_owned()]).may_mask_in_json(&serde_json::to_vec(text).unwrap())
        };
        assert!(may_mask("plain-secret", "a plain-secret"));
        assert!(may_mask("pass\"word\\1", "a pass\"word\\1"));
        assert!(!may_mask("plain-secret", "plain text"));
    }
}
