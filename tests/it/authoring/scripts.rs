//! The author's model, scripted, and an agent's model whose choices depend on the descriptions.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skilltrial_grade::blocks;
use skilltrial_models::standin::{ModelRequest, ScriptedReply};

use crate::support::*;

const ANSWER_TOOL: &str = "StructuredOutput";

type ScriptedAnswer = Arc<dyn Fn(&str) -> Value + Send + Sync>;

/// Answers each kind of question, which it knows by the first key of its schema. Judging is left
/// to the fair judge.
#[derive(Clone, Default)]
pub struct ScriptedAuthor {
    answers: Arc<Mutex<HashMap<&'static str, ScriptedAnswer>>>,
    asked: Arc<Mutex<Vec<(String, String)>>>,
}

impl ScriptedAuthor {
    /// It maps the skill, and drafts and labels requests, until told otherwise.
    pub fn of(project: &TestProject) -> Self {
        let author = Self::default();
        let own = author.clone();
        project
            .provider
            .set_judge(step(move |seen| own.reply(seen)));
        author.on("kind", |_| {
            json!({
                "kind": "procedural",
                "languages": ["English", "Deutsch"],
                "inputs": ["a ledger"],
                "outputs": ["a reminder"],
                "phases": [{"name": "Sign", "quote": BODY}],
                "decisions": [],
                "questions": [],
            })
        });
        let next = AtomicUsize::new(1000);
        author.on("requests", move |_| {
            let first = next.fetch_add(40, Ordering::SeqCst);
            drafts(first..first + 40)
        });
        author.on("labels", |asked| {
            labels(asked, |message| message.contains("dunning"))
        });
        author
    }

    pub fn on(&self, key: &'static str, answer: impl Fn(&str) -> Value + Send + Sync + 'static) {
        self.answers.lock().unwrap().insert(key, Arc::new(answer));
    }

    /// Gives the answers one after another, and then the last one again and again.
    pub fn in_turn(&self, key: &'static str, answers: Vec<Value>) {
        let turn = AtomicUsize::new(0);
        self.on(key, move |_| {
            answers[turn.fetch_add(1, Ordering::SeqCst).min(answers.len() - 1)].clone()
        });
    }

    /// The whole text of each question of this kind.
    pub fn asked(&self, key: &str) -> Vec<String> {
        self.asked
            .lock()
            .unwrap()
            .iter()
            .filter(|(kind, _)| *kind == key)
            .map(|(_, text)| text.clone())
            .collect()
    }

    fn reply(&self, seen: &ModelRequest) -> ScriptedReply {
        let mut tools = seen.body["tools"].as_array().unwrap().iter();
        let tool = tools.find(|tool| tool["name"] == ANSWER_TOOL).unwrap();
        let first_key = tool["input_schema"]["required"][0].as_str().unwrap();
        let Some(answer) = self.answers.lock().unwrap().get(first_key).cloned() else {
            return Provider::fair_judge(seen);
        };
        self.asked
            .lock()
            .unwrap()
            .push((first_key.to_owned(), seen.text()));
        ScriptedReply::Tool {
            name: ANSWER_TOOL.into(),
            input: answer(&seen.text()),
        }
    }
}

/// The answer to the blind labelling of the messages in a question.
pub fn labels(asked: &str, fires: impl Fn(&str) -> bool) -> Value {
    let mut labels = Vec::new();
    for (title, message) in blocks::read(asked) {
        if let Some(number) = title.strip_prefix("message ") {
            let number: usize = number.parse().unwrap();
            let label = if fires(message) { "yes" } else { "no" };
            labels.push(json!({"number": number, "reason": "by its topic", "fires": label}));
        }
    }
    json!({"labels": labels})
}

/// One request of the model's drafts.
pub fn drafted(query: &str, should_trigger: bool) -> Value {
    json!({"query": query, "should_trigger": should_trigger, "meant_for": ""})
}

/// Drafts with these numbers. The even ones should fire, and the odd ones should not.
pub fn drafts(numbers: Range<usize>) -> Value {
    let draft = |number: usize| drafted(&alternating_request(number), number.is_multiple_of(2));
    json!({"requests": Vec::from_iter(numbers.map(draft))})
}

fn alternating_request(number: usize) -> String {
    request(["dunning", "payroll"][number % 2], number)
}

/// Requests of different numbers share no keyword but their topic.
pub fn request(topic: &str, number: usize) -> String {
    format!("About the {topic}: qa{number}x, qb{number}x and qc{number}x")
}

/// Loads the first listed skill whose description has the request's topic.
pub fn route(seen: &ModelRequest) -> ScriptedReply {
    let text = seen.user_texts().join("\n");
    let topic = text
        .split_once("About the ")
        .and_then(|(_, rest)| rest.split_once(':'))
        .unwrap_or_default()
        .0;
    let mut listing = seen.listing();
    listing.sort();
    match listing
        .into_iter()
        .find(|(_, description)| !topic.is_empty() && description.contains(topic))
    {
        Some((name, _)) => ScriptedReply::Tool {
            name: "Skill".into(),
            input: json!({ "skill": name }),
        },
        None => ScriptedReply::Text("Done.".into()),
    }
}

/// A trigger file with this many requests of each label, and a model that routes them.
pub fn routed_triggers(project: &TestProject, each: usize) {
    let row = |number: usize| json!({"query": alternating_request(number), "should_trigger": number.is_multiple_of(2)});
    project.write(
        &format!("{SKILL}/evals/triggers.json"),
        Value::from_iter((0..2 * each).map(row)),
    );
    project.provider.script("About the ", vec![step(route)]);
}

pub fn skill_file() -> String {
    format!("{SKILL}/SKILL.md")
}

/// Every file of the skill, with its content.
pub fn snapshot(project: &TestProject) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    files_under(&project.path(SKILL))
        .into_iter()
        .map(|file| (file.clone(), std::fs::read(file).unwrap()))
        .collect()
}

/// Makes the project a plugin whose other skill has a request of its own, about a chargeback.
pub fn add_sibling(project: &TestProject) {
    project.write(
        ".claude-plugin/plugin.json",
        json!({"name": "team", "skills": [format!("./{SKILL}"), "./refunds"]}),
    );
    project.write(
        "refunds/SKILL.md",
        "---\nname: refunds\ndescription: Handles a chargeback.\n---\nRefund.\n",
    );
    project.write(
        "refunds/evals/triggers.json",
        json!([{"query": request("chargeback", 7), "should_trigger": true}]),
    );
}

/// The values of one key in a JSON array of objects.
pub fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a Value> {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| &row[key])
        .collect()
}

#[track_caller]
pub fn assert_contains_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// The message of the problem with this code.
#[track_caller]
pub fn message<'a>(output: &'a CommandOutput, code: &str) -> &'a str {
    output.problem(code)["message"].as_str().unwrap()
}

/// The prompts of the first suite in a run's report.
pub fn prompts_of_run(report: &CommandOutput) -> Vec<&str> {
    let prompts = column(&report.json["suites"][0]["cases"], "prompt");
    prompts
        .iter()
        .map(|prompt| prompt.as_str().unwrap())
        .collect()
}
