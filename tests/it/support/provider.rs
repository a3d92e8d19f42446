//! The paid provider's double: a model whose every choice the test has written down.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skilltrial_grade::script::{self, Verdict};
use skilltrial_models::standin::{Reply, Seen, StandIn};

use super::{BODY, SKILL};

/// One model turn.
pub type Step = Arc<dyn Fn(&Seen) -> Reply + Send + Sync>;

pub fn step(reply: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Step {
    Arc::new(reply)
}

pub fn tool(name: &'static str, input: Value) -> Step {
    step(move |_| Reply::Tool {
        name: name.into(),
        input: input.clone(),
    })
}

pub fn bash(command: &str) -> Step {
    tool("Bash", json!({ "command": command }))
}

pub fn say(text: &str) -> Step {
    let text = text.to_owned();
    step(move |_| Reply::Text(text.clone()))
}

pub fn fail(status: u16) -> Step {
    step(move |_| Reply::Error {
        status,
        message: "scripted".into(),
        retry_after: None,
    })
}

/// Calls the skill by its listed name. Where it is not listed, the turn goes on a harmless command.
pub fn load() -> Step {
    step(|seen| {
        match seen
            .listing()
            .into_iter()
            .find(|(name, _)| name.ends_with(SKILL))
        {
            Some((name, _)) => Reply::Tool {
                name: "Skill".into(),
                input: json!({ "skill": name }),
            },
            None => bash("pwd")(seen),
        }
    })
}

#[derive(Default)]
struct Scripts {
    prompts: Vec<(String, Vec<Step>)>,
    judge: Option<Step>,
}

pub struct Provider {
    stand_in: StandIn,
    scripts: Arc<Mutex<Scripts>>,
}

impl Provider {
    pub fn start() -> Self {
        let scripts = Arc::new(Mutex::new(Scripts::default()));
        let shared = Arc::clone(&scripts);
        let stand_in = StandIn::start(move |seen| {
            let scripts = shared.lock().unwrap();
            let step = if is_judge(seen) {
                Some(
                    scripts
                        .judge
                        .clone()
                        .unwrap_or_else(|| step(Self::fair_judge)),
                )
            } else {
                let text = seen.text();
                let steps = scripts
                    .prompts
                    .iter()
                    .find(|(prompt, _)| text.contains(prompt));
                steps.and_then(|(_, steps)| steps.get(seen.turn()).cloned())
            };
            drop(scripts);
            step.map_or_else(|| Reply::Text("Done.".into()), |step| step(seen))
        });
        Self {
            stand_in: stand_in.unwrap(),
            scripts,
        }
    }

    pub fn url(&self) -> String {
        self.stand_in.url()
    }

    /// A new prompt, which the model answers with these steps and then `Done.`
    pub fn prompt(&self, steps: Vec<Step>) -> String {
        let prompt = format!(
            "Please see to item {:04} of the ledger.",
            self.scripts.lock().unwrap().prompts.len()
        );
        self.script(&prompt, steps);
        prompt
    }

    /// The steps for requests that hold this text. A later script for the same text replaces an earlier one.
    pub fn script(&self, text: &str, steps: Vec<Step>) {
        self.scripts
            .lock()
            .unwrap()
            .prompts
            .insert(0, (text.to_owned(), steps));
    }

    pub fn set_judge(&self, judge: Step) {
        self.scripts.lock().unwrap().judge = Some(judge);
    }

    /// Passes a statement if the phrase that it quotes is in the work, and likewise scores a rubric. Of two
    /// outputs it prefers the longer.
    pub fn fair_judge(seen: &Seen) -> Reply {
        let text = seen.text();
        let phrase = |wording: &str| wording.split('"').nth(1).unwrap_or(wording).to_owned();
        let input = if let Some(asked) = script::statements(&text) {
            script::statements_reply(asked.statements.iter().map(|statement| {
                let passed = asked.material.contains(&phrase(statement));
                Verdict {
                    passed,
                    quote: if passed {
                        phrase(statement)
                    } else {
                        String::new()
                    },
                    reason: "I looked.".into(),
                }
            }))
        } else if let Some(outputs) = script::comparison(&text) {
            script::comparison_reply(
                if outputs[0].len() > outputs[1].len() {
                    [5, 2]
                } else {
                    [2, 5]
                },
                "It is fuller.",
            )
        } else {
            let (prompt, material) = script::rubric(&text).unwrap_or_default();
            script::rubric_reply(
                f64::from(u8::from(material.contains(&phrase(&prompt)))),
                "I looked.",
            )
        };
        Reply::Tool {
            name: "StructuredOutput".into(),
            input,
        }
    }

    pub fn agent_requests(&self) -> Vec<Seen> {
        self.stand_in
            .requests()
            .into_iter()
            .filter(|seen| !is_judge(seen))
            .collect()
    }

    pub fn judge_requests(&self) -> Vec<Seen> {
        self.stand_in
            .requests()
            .into_iter()
            .filter(is_judge)
            .collect()
    }

    /// The first request of each attempt at a trial.
    pub fn trials_started(&self) -> usize {
        self.agent_requests()
            .iter()
            .filter(|seen| seen.turn() == 0)
            .count()
    }

    /// What was asked of it as a proxy: attempts to reach another host.
    pub fn refused(&self) -> Vec<String> {
        self.stand_in.refused()
    }
}

fn is_judge(seen: &Seen) -> bool {
    seen.wants_object()
}

/// Writes `reminder.txt`, signed as the skill asks only if the model has been given the skill.
pub fn write_reminder() -> Step {
    step(|seen| {
        let signature = if seen.text().contains(BODY) {
            "Accounts Receivable"
        } else {
            "me"
        };
        bash(&format!("echo 'Please pay. {signature}' > reminder.txt"))(seen)
    })
}
