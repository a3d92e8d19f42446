//! A case's prompt, prepared once for the rules that compare wording.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use skilltrial_core::{Case, Rule, Suite, without_plugin};
use skilltrial_keywords::terms;

pub struct CasePrompt<'a> {
    pub suite: &'a Suite,
    pub case: &'a Case,
    /// The prompt, less the opening and ending that every row of its dataset shares.
    pub own_text: &'a str,
    /// The keywords of `own_text`, in order.
    pub terms: Vec<Term>,
}

/// A keyword's hash, which keeps a large dataset small.
pub type Term = u64;

impl<'a> CasePrompt<'a> {
    pub fn all_of(suite: &'a Suite) -> impl Iterator<Item = Self> {
        let (head, tail) = if suite.sampling.is_some() {
            template(&suite.cases)
        } else {
            (0, 0)
        };
        suite.cases.iter().map(move |case| {
            let prompt = &case.prompt;
            let own =
                prompt.floor_char_boundary(head)..prompt.ceil_char_boundary(prompt.len() - tail);
            let own_text = prompt
                .get(own)
                .filter(|text| !text.is_empty())
                .unwrap_or(prompt);
            Self {
                suite,
                case,
                own_text,
                terms: terms_of(own_text),
            }
        })
    }

    /// Whether the skill under test should fire of its own accord, if the case says.
    pub fn should_fire(&self) -> Option<bool> {
        should_fire(self.suite, self.case)
    }
}

pub fn should_fire(suite: &Suite, case: &Case) -> Option<bool> {
    if case.explicit_skill().is_some() {
        return None;
    }
    let Some(tested) = &suite.skill else {
        return case.should_trigger();
    };
    case.checks.iter().find_map(|check| match &check.rule {
        Rule::SkillTriggered { skill, expected } if tested.answers_to(without_plugin(skill)) => {
            Some(*expected)
        }
        _ => None,
    })
}

/// How many bytes of whole words all the prompts share at their start, and at their end.
fn template(cases: &[Case]) -> (usize, usize) {
    fn shared<'a, Words: Iterator<Item = &'a str>>(
        cases: &'a [Case],
        words: impl Fn(&'a str) -> Words,
    ) -> usize {
        let common = |pair: &'a [Case]| {
            let both = words(&pair[0].prompt).zip(words(&pair[1].prompt));
            both.take_while(|(one, other)| one == other)
                .map(|(word, _)| word.len())
                .sum()
        };
        cases.windows(2).map(common).min().unwrap_or(0)
    }
    let words = |text| str::split_inclusive(text, char::is_whitespace);
    (
        shared(cases, words),
        shared(cases, |text| words(text).rev()),
    )
}

pub fn terms_of(text: &str) -> Vec<Term> {
    terms(text).iter().map(hash).collect()
}

/// A hash that is the same on every run, so that the findings are too.
pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Every run of three keywords in a text, for finding wording that was taken from it.
pub struct Wording(HashSet<[Term; 3]>);

impl Wording {
    pub fn of(text: &str) -> Self {
        Self(terms_of(text).array_windows().copied().collect())
    }

    /// The length, in keywords, of the longest passage that `terms` share with the text. A passage
    /// of fewer than three counts as 0.
    pub fn longest_passage(&self, terms: &[Term]) -> usize {
        let mut longest = 0;
        let mut run = 0;
        for three in terms.array_windows() {
            if self.0.contains(three) {
                run += 1;
                longest = longest.max(run + 2);
            } else {
                run = 0;
            }
        }
        longest
    }
}
