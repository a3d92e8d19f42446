//! Keeps secrets out of everything that is stored, shown or sent to a judge.

use std::borrow::Cow;

use memchr::memmem;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use skilltrial_core::secret::MIN_LENGTH;

const MASK: &[u8] = b"[redacted]";
/// This much of either end gives a secret away, as when a long output was cut in the middle of it.
const TELLTALE: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Redactor {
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
        self.secrets
            .iter()
            .fold(Cow::Borrowed(bytes), |bytes, secret| {
                mask(&bytes, secret.as_bytes()).map_or(bytes, Cow::Owned)
            })
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.bytes(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(masked) => Cow::Owned(String::from_utf8_lossy(&masked).into_owned()),
        }
    }

    /// Masks every string inside a value.
    pub fn deep<T: Serialize + DeserializeOwned>(&self, value: &mut T) -> serde_json::Result<()> {
        let mut json = serde_json::to_value(&*value)?;
        if self.json(&mut json) {
            *value = serde_json::from_value(json)?;
        }
        Ok(())
    }

    /// False only if no string of this JSON text holds a secret.
    pub(crate) fn may_mask_in_json(&self, text: &[u8]) -> bool {
        let is_escaped = |byte: u8| byte < b' ' || b"\"\\".contains(&byte);
        self.secrets
            .iter()
            .any(|it| it.bytes().any(is_escaped) || mask(text, it.as_bytes()).is_some())
    }

    /// Gives whether anything changed.
    pub(crate) fn json(&self, value: &mut Value) -> bool {
        match value {
            Value::String(text) => {
                let Cow::Owned(masked) = self.text(text) else {
                    return false;
                };
                *text = masked;
                true
            }
            Value::Array(items) => {
                items
                    .iter_mut()
                    .filter_map(|item| self.json(item).then_some(()))
                    .count()
                    > 0
            }
            Value::Object(fields) => {
                fields
                    .values_mut()
                    .filter_map(|field| self.json(field).then_some(()))
                    .count()
                    > 0
            }
            _ => false,
        }
    }
}

/// `None` when the secret does not occur.
fn mask(bytes: &[u8], secret: &[u8]) -> Option<Vec<u8>> {
    let telltale = TELLTALE.min(secret.len());
    let starts = memmem::find_iter(bytes, &secret[..telltale]).map(|start| {
        start
            ..start
                + bytes[start..]
                    .iter()
                    .zip(secret)
                    .take_while(|(a, b)| a == b)
                    .count()
    });
    let ends = memmem::find_iter(bytes, &secret[secret.len() - telltale..]).map(|found| {
        let end = found + telltale;
        end - bytes[..end]
            .iter()
            .rev()
            .zip(secret.iter().rev())
            .take_while(|(a, b)| a == b)
            .count()..end
    });
    let mut spans: Vec<_> = starts.chain(ends).collect();
    spans.sort_by_key(|span| span.start);
    spans.first()?;
    let (mut masked, mut done) = (Vec::with_capacity(bytes.len()), 0);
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
