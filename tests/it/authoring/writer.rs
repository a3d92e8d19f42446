//! The author's model, scripted, and an agent's model whose choices depend on the descriptions.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skilltrial_grade::blocks;
use skilltrial_models::standin::{Reply, Seen};

use crate::support::*;

type Answer = Arc<dyn Fn(&str) -> Value + Send + Sync>;

/// Answers each kind of question, known by the first key of its schema. Judging is left to the fair judge.
#[derive(Clone, Default)]
pub struct Writer {
    answers: Arc<Mutex<HashMap<&'static str, Answer>>>,
    asked: Arc<Mutex<Vec<(&'static str, String)>>>,
}

impl Writer {
    /// It maps the skill, and drafts and labels requests, until told otherwise.
    pub fn of(project: &Project) -> Self {
        let writer = Self::default();
        let own = writer.clone();
        project
            .provider
            .set_judge(step(move |seen| own.reply(seen)));
        writer.on("kind", |_| {
            json!({
                "kind": "procedural", "languages": ["English", "Deutsch"], "inputs": ["a ledger"], "outputs": ["a reminder"],
                "phases": [{"name": "Sign", "quote": BODY}], "decisions": [], "questions": [],
            })
        });
        let next = AtomicUsize::new(1000);
        writer.on("requests", move |_| {
            let row = |topic| {
                let query = request(topic, next.fetch_add(1, Ordering::SeqCst));
                json!({"query": query, "should_trigger": topic == "dunning", "meant_for": ""})
            };
            json!({"requests": Vec::from_iter(["dunning", "payroll"].repeat(20).into_iter().map(row))})
        });
        writer.on("labels", |asked| {
            labels(asked, |message| message.contains("dunning"))
        });
        writer
    }

    pub fn on(&self, key: &'static str, answer: impl Fn(&str) -> Value + Send + Sync + 'static) {
        self.answers.lock().unwrap().insert(key, Arc::new(answer));
    }

    /// The last answer is given again and again.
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

    fn reply(&self, seen: &Seen) -> Reply {
        let tool = seen.body["tools"]
            .as_array()
            .unwrap()
            .iter()
            .find(|tool| tool["name"] == "StructuredOutput");
        let first = tool.unwrap()["input_schema"]["required"][0]
            .as_str()
            .unwrap();
        let known = self
            .answers
            .lock()
            .unwrap()
            .get_key_value(first)
            .map(|(key, it)| (*key, Arc::clone(it)));
        let Some((key, answer)) = known else {
            return Provider::fair_judge(seen);
        };
        self.asked.lock().unwrap().push((key, seen.text()));
        Reply::Tool {
            name: "StructuredOutput".into(),
            input: answer(&seen.text()),
        }
    }
}

pub fn labels(asked: &str, fires: impl Fn(&str) -> bool) -> Value {
    let label = |(title, message): (&str, &str)| {
        let number: usize = title.strip_prefix("message ")?.parse().ok()?;
        Some(
            json!({"number": number, "reason": "by its topic", "fires": if fires(message) { "yes" } else { "no" }}),
        )
    };
    json!({"labels": Vec::from_iter(blocks::read(asked).filter_map(label))})
}

/// Requests of different numbers share no keyword but their topic.
pub fn request(topic: &str, number: usize) -> String {
    format!("About the {topic}: qa{number}x, qb{number}x and qc{number}x")
}

/// Loads the first listed skill whose description has the request's topic.
pub fn route(seen: &Seen) -> Reply {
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
        Some((name, _)) => Reply::Tool {
            name: "Skill".into(),
            input: json!({ "skill": name }),
        },
        None => Reply::Text("Done.".into()),
    }
}

/// A trigger file with this many requests of each label, and a model that routes them.
pub fn routed_triggers(project: &Project, each: usize) {
    let row = |number: usize| {
        let topic = ["dunning", "payroll"][number % 2];
        json!({"query": request(topic, number), "should_trigger": topic == "dunning"})
    };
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
pub fn snapshot(project: &Project) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    files_under(&project.path(SKILL))
        .into_iter()
        .map(|file| (file.clone(), std::fs::read(file).unwrap()))
        .collect()
}

/// Makes the project a plugin whose other skill has a request of its own, about a chargeback.
pub fn add_sibling(project: &Project) {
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
