//! First tests for a skill, made from its description by rule. They run as they are, and are meant
//! to be replaced.

use serde_json::{Value, json};
use skilltrial_core::Skill;
use skilltrial_core::text::one_line;

const MOST_OF_A_KIND: usize = 3;
const MOST_WORDS: usize = 30;
/// After these words a description says what a user comes for.
const WISHES: [&str; 6] = [
    " wants to ",
    " want to ",
    " asks to ",
    " ask to ",
    " needs to ",
    " need to ",
];
/// After these words a description says when the skill is not wanted.
const EXCLUSIONS: [&str; 4] = [" do not ", " don't ", " not for ", " never "];
const UNRELATED: [&str; 3] = [
    "Why do leaves turn yellow in autumn?",
    "Suggest three names for a grey kitten.",
    "How many minutes are there in a leap year?",
];

/// A trigger file. Requests for the project's other skills are the nearest misses that a rule can
/// find.
pub(super) fn triggers(skill: &Skill, others: &[&Skill]) -> Value {
    let positives = requests(skill);
    let near_misses = others
        .iter()
        .filter_map(|other| requests(other).into_iter().next())
        .filter(|request| !positives.contains(request))
        .take(MOST_OF_A_KIND);
    let negatives = near_misses
        .chain(UNRELATED.map(String::from))
        .take(MOST_OF_A_KIND + 1);
    let mut cases = Vec::new();
    for query in &positives {
        cases.push(json!({"query": query, "should_trigger": true}));
    }
    for query in negatives {
        cases.push(json!({"query": query, "should_trigger": false}));
    }
    Value::Array(cases)
}

/// An `evals.json` with one task.
pub(super) fn evals(skill: &Skill) -> Value {
    let slash_command = if skill.model_invocable {
        String::new()
    } else {
        format!("/{} ", skill.name)
    };
    let request = requests(skill).pop().unwrap_or_default();
    let purpose = first_sentence(&skill.description);
    json!({
        "skill_name": skill.name,
        "evals": [{
            "id": 1,
            "prompt": format!("{slash_command}{request} Make up a small example to work on."),
            "files": [],
            "expectations": [
                "The reply or a new file holds a finished result, not only a plan or a question",
                format!("The result is an instance of this: {purpose}"),
            ],
        }],
    })
}

/// Requests that should fire the skill: the phrases that its description quotes, and then
/// one request in a user's voice.
fn requests(skill: &Skill) -> Vec<String> {
    let description = one_line(&skill.description);
    let wanted = before_exclusions(&description);
    let quoted = wanted
        .split(['"', '“', '”'])
        .skip(1)
        .step_by(2)
        .map(|phrase| phrase.trim_matches([' ', ',']));
    let mut requests: Vec<_> = quoted
        .filter(|phrase| phrase.contains(' '))
        .take(MOST_OF_A_KIND - 1)
        .map(String::from)
        .collect();
    let wish = WISHES
        .iter()
        .filter_map(|words| wanted.split_once(words))
        .min_by_key(|(before, _)| before.len());
    requests.push(match wish {
        Some((_, wish)) => format!("Help me {}", first_sentence(wish)),
        None => format!(
            "I need a hand with this kind of work: {}",
            first_sentence(wanted)
        ),
    });
    requests
}

fn before_exclusions(description: &str) -> &str {
    let lower = description.to_ascii_lowercase();
    let starts = EXCLUSIONS.iter().filter_map(|words| lower.find(words));
    let end = starts.min().unwrap_or(description.len());
    description.get(..end).unwrap_or(description)
}

fn first_sentence(text: &str) -> String {
    let mut words = Vec::new();
    for word in text.split_whitespace().take(MOST_WORDS) {
        words.push(word);
        if word.ends_with('.') && !["e.g.", "(e.g.", "i.e."].contains(&word) {
            break;
        }
    }
    format!(
        "{}.",
        words.join(" ").trim_end_matches(['.', ',', ';', ':'])
    )
}
