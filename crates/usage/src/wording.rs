//! What can be told from the words of a request.

use skilltrial_core::text::{find_word, one_line};
use skilltrial_keywords::terms;

/// A later message with fewer meaningful words than this is a reply, in any language.
const LEAST_TERMS: usize = 4;
/// English words that point back to what was said before.
const BACK_REFERENCES: [&str; 8] = [
    "again", "also", "above", "earlier", "instead", "previous", "same", "too",
];
/// English words with which a message goes on from the one before.
const CONTINUATIONS: [&str; 12] = [
    "and", "but", "it", "no", "now", "ok", "okay", "that", "then", "those", "yes", "thanks",
];

/// Whether a message that is not the first of its conversation seems to need those before it.
pub(crate) fn needs_context(prompt: &str) -> bool {
    let lower = prompt.to_lowercase();
    let mut words = lower.split(|sign: char| !sign.is_alphanumeric());
    let first = words.clone().next().unwrap_or_default();
    terms(prompt).len() < LEAST_TERMS
        || CONTINUATIONS.contains(&first)
        || words.any(|word| BACK_REFERENCES.contains(&word))
}

/// Whether the prompt asks for a skill in so many words, as in "use the pdf skill" or "try /pdf".
/// The name alone is not enough, since it may be an ordinary word.
pub(crate) fn asks_for(prompt: &str, name: &str) -> bool {
    let (prompt, name) = (prompt.to_lowercase(), name.to_lowercase());
    let is_padding = |sign: char| sign.is_whitespace() || "`'\"".contains(sign);
    let spaced = name.replace('-', " ");
    let mut starts = find_word(&prompt, &name).chain(find_word(&prompt, &spaced));
    starts.any(|start| {
        let (before, after) = (&prompt[..start], &prompt[start + name.len()..]);
        let is_command = before
            .strip_suffix(['/', '$'])
            .is_some_and(|rest| rest.is_empty() || rest.ends_with(is_padding));
        (is_command && !after.starts_with('/'))
            || before.trim_end_matches(is_padding).ends_with("skill")
            || after.trim_start_matches(is_padding).starts_with("skill")
    })
}

/// The form in which two prompts count as the same test.
pub(crate) fn normal_form(prompt: &str) -> String {
    let line = one_line(prompt).to_lowercase();
    line.trim_end_matches(['.', '!', '?']).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skill_is_asked_for_by_more_than_its_bare_name() {
        assert!(asks_for("use the pdf forms skill", "pdf-forms"));
        for prompt in ["Use the `pdf` skill", "with skill PDF", "try /pdf", "$pdf"] {
            assert!(asks_for(prompt, "pdf"), "{prompt}");
        }
        for prompt in [
            "merge this pdf",
            "see docs/pdf",
            "in /pdf/a",
            "the pdf-forms skill",
        ] {
            assert!(!asks_for(prompt, "pdf"), "{prompt}");
        }
    }

    #[test]
    fn a_reply_needs_its_context_and_a_whole_request_does_not() {
        for prompt in [
            "yes",
            "好的",
            "Write the same reminder for Acme's overdue invoice",
        ] {
            assert!(needs_context(prompt), "{prompt}");
        }
        assert!(!needs_context(
            "Write a reminder for Acme's overdue invoice"
        ));
    }
}
