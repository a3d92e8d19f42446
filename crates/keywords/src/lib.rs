//! Routes a request to a skill by the words they share. An estimate, and never a stand-in for a model's choice.

mod index;
mod terms;

use std::collections::BTreeSet;

pub use index::Index;
pub use terms::terms;
use terms::weight;

/// The least score at which a skill is picked. `docs/measurements.md` says how it was chosen.
pub const THRESHOLD: f64 = 0.1;
/// A description's words from one of these to the end of the sentence say what the skill is not for.
const EXCLUSIONS: [&str; 7] = [
    "do not use",
    "don't use",
    "not for ",
    "do not trigger",
    "never use",
    "not when ",
    "skip when ",
];

/// The name of the best match among `(name, description)` pairs, if any is good enough. The first wins a tie.
pub fn route<'a>(request: &str, skills: &'a [(String, String)]) -> Option<&'a str> {
    Router::new(skills).route(request)
}

/// From 0, when no meaningful word is shared, to 1, when all are.
pub fn similarity(request: &str, description: &str) -> f64 {
    Topic::of_skill("", description).score(&Topic::of(request), |_| 1.0)
}

/// [`route`] for many requests: it reads the skills once.
pub struct Router<'a> {
    skills: Vec<(&'a str, Topic)>,
}

impl<'a> Router<'a> {
    pub fn new(skills: &'a [(String, String)]) -> Self {
        let read = |(name, description): &'a (String, String)| {
            (name.as_str(), Topic::of_skill(name, description))
        };
        Self {
            skills: skills.iter().map(read).collect(),
        }
    }

    pub fn route(&self, request: &str) -> Option<&'a str> {
        let request = Topic::of(request);
        // A term that several skills use does less to tell them apart.
        let rarity = |term: &str| {
            let users = self
                .skills
                .iter()
                .filter(|(_, topic)| topic.terms.contains(term))
                .count();
            1.0 / (1.0 + (users as f64).ln() / 2.0)
        };
        (self.skills.iter().rev())
            .map(|(name, topic)| (*name, topic.score(&request, rarity)))
            .filter(|(_, score)| *score >= THRESHOLD)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(name, _)| name)
    }
}

/// Ordered, so that sums come out the same on every run.
struct Topic {
    terms: BTreeSet<String>,
    weight: f64,
}

impl Topic {
    fn of(text: &str) -> Self {
        let terms: BTreeSet<String> = terms(text).into_iter().collect();
        Self {
            weight: terms.iter().map(|term| weight(term)).sum(),
            terms,
        }
    }

    fn of_skill(name: &str, description: &str) -> Self {
        // A plugin's prefix is shared by all its skills.
        let mut text = name.rsplit(':').next().unwrap_or(name).to_owned();
        for sentence in description
            .to_lowercase()
            .split(". ")
            .flat_map(|part| part.split(['\n', '。']))
        {
            let end = EXCLUSIONS
                .iter()
                .filter_map(|phrase| sentence.find(phrase))
                .min();
            text.push(' ');
            text.push_str(&sentence[..end.unwrap_or(sentence.len())]);
        }
        Self::of(&text)
    }

    fn score(&self, request: &Self, rarity: impl Fn(&str) -> f64) -> f64 {
        let shared: f64 = request
            .terms
            .intersection(&self.terms)
            .map(|term| weight(term) * rarity(term))
            .sum();
        cosine(shared, self.weight, request.weight)
    }
}

/// The cosine of two sets of terms, from the weight of those that they share and that of each set.
fn cosine(shared: f64, one: f64, other: f64) -> f64 {
    if shared > 0.0 {
        (shared / (one * other).sqrt()).min(1.0)
    } else {
        0.0
    }
}

#[cfg(test)]
mod tests {
    use super::{route, similarity};

    fn pairs(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
        pairs
            .iter()
            .map(|(name, description)| (name.to_string(), description.to_string()))
            .collect()
    }

    fn skills() -> Vec<(String, String)> {
        pairs(&[
            (
                "forms",
                "Fills in PDF forms and merges PDFs. Do not use for scanned photos.",
            ),
            (
                "sheets",
                "Analyses spreadsheets: pivot tables, formulas, charts.",
            ),
            ("zhoubao", "根据提交记录生成每周工作总结"),
        ])
    }

    #[test]
    fn the_choice_follows_names_and_descriptions() {
        for (request, skill) in [
            ("I'm merging two PDFs", Some("forms")),
            ("add a chart to my spreadsheet", Some("sheets")),
            ("zhoubao, please", Some("zhoubao")),
            ("帮我写工作总结", Some("zhoubao")),
            ("sharpen this scanned photo", None),
            ("what is it for?", None),
            ("", None),
        ] {
            assert_eq!(route(request, &skills()), skill, "{request}");
        }
        assert_eq!(
            route(
                "I'm merging two PDFs",
                &pairs(&[("forms", "Helps with documents.")])
            ),
            None
        );
    }

    #[test]
    fn similarity_runs_from_nothing_shared_to_everything() {
        assert_eq!(similarity("bake bread", "Merges PDFs"), 0.0);
        assert_eq!(similarity("merge the PDF", "Merges PDFs"), 1.0);
        assert_eq!(similarity("merge invoices", "Merges PDFs"), 0.5);
    }
}
