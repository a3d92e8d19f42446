//! The paid provider's double: a model whose every choice the test has written down.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skilltrial_grade::script::{self, ScriptedVerdict};
use skilltrial_models::standin::{ModelRequest, ScriptedReply, StandIn};

use super::{BODY, SKILL};

/// What the scripted model does in one turn.
pub type ScriptStep = Arc<dyn Fn(&ModelRequest) -> ScriptedReply + Send + Sync>;

pub fn step(reply: impl Fn(&ModelRequest) -> ScriptedReply + Send + Sync + 'static) -> ScriptStep {
    Arc::new(reply)
}

pub fn tool(name: &'static str, input: Value) -> ScriptStep {
    step(move |_| ScriptedReply::Tool {
        name: name.into(),
        input: input.clone(),
    })
}

pub fn bash(command: &str) -> ScriptStep {
    tool("Bash", json!({ "command": command }))
}

pub fn say(text: &str) -> ScriptStep {
    let text = text.to_owned();
    step(move |_| ScriptedReply::Text(text.clone()))
}

pub fn fail(status: u16) -> ScriptStep {
    step(move |_| ScriptedReply::Error {
        status,
        message: "scripted".into(),
        retry_after: None,
    })
}

/// Calls the skill by its listed name. Where it is not listed, the model runs a harmless command.
pub fn load() -> ScriptStep {
    step(|seen| {
        match seen
            .listing()
            .into_iter()
            .find(|(name, _)| name.ends_with(SKILL))
        {
            Some((name, _)) => ScriptedReply::Tool {
                name: "Skill".into(),
                input: json!({ "skill": name }),
            },
            None => bash("pwd")(seen),
        }
    })
}

#[derive(Default)]
struct Scripts {
    prompts: Vec<(String, Vec<ScriptStep>)>,
    judge: Option<ScriptStep>,
}

impl Scripts {
    /// The step that answers this request, if one was written for it.
    fn step_for(&self, seen: &ModelRequest) -> Option<ScriptStep> {
        if is_judge(seen) {
            let judge = self.judge.clone();
            return Some(judge.unwrap_or_else(|| step(Provider::fair_judge)));
        }
        let text = seen.text();
        let mut prompts = self.prompts.iter();
        let (_, steps) = prompts.find(|(prompt, _)| text.contains(prompt))?;
        steps.get(seen.turn()).cloned()
    }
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
            // A step may block, so the lock is released before it runs.
            let step = shared.lock().unwrap().step_for(seen);
            match step {
                Some(step) => step(seen),
                None => ScriptedReply::Text("Done.".into()),
            }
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
    pub fn prompt(&self, steps: Vec<ScriptStep>) -> String {
        let prompt = format!(
            "Please see to item {:04} of the ledger.",
            self.scripts.lock().unwrap().prompts.len()
        );
        self.script(&prompt, steps);
        prompt
    }

    /// Sets the steps for requests that hold this text. A later script for the same text replaces
    /// an earlier one.
    pub fn script(&self, text: &str, steps: Vec<ScriptStep>) {
        self.scripts
            .lock()
            .unwrap()
            .prompts
            .insert(0, (text.to_owned(), steps));
    }

    pub fn set_judge(&self, judge: ScriptStep) {
        self.scripts.lock().unwrap().judge = Some(judge);
    }

    /// Passes a statement if the phrase that it quotes is in the work, and likewise scores a
    /// rubric. Of two outputs it prefers the longer.
    pub fn fair_judge(seen: &ModelRequest) -> ScriptedReply {
        let text = seen.text();
        let phrase = |wording: &str| wording.split('"').nth(1).unwrap_or(wording).to_owned();
        let input = if let Some(asked) = script::statements(&text) {
            script::statements_reply(asked.statements.iter().map(|statement| {
                let passed = asked.material.contains(&phrase(statement));
                ScriptedVerdict {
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
            let first_is_longer = outputs[0].len() > outputs[1].len();
            let scores = if first_is_longer { [5, 2] } else { [2, 5] };
            script::comparison_reply(scores, "It is fuller.")
        } else {
            let (prompt, material) = script::rubric(&text).unwrap_or_default();
            let passed = material.contains(&phrase(&prompt));
            script::rubric_reply(f64::from(passed), "I looked.")
        };
        ScriptedReply::Tool {
            name: "StructuredOutput".into(),
            input,
        }
    }

    pub fn agent_requests(&self) -> Vec<ModelRequest> {
        self.stand_in
            .requests()
            .into_iter()
            .filter(|seen| !is_judge(seen))
            .collect()
    }

    pub fn judge_requests(&self) -> Vec<ModelRequest> {
        self.stand_in
            .requests()
            .into_iter()
            .filter(is_judge)
            .collect()
    }

    /// Counts the attempts at trials, by their first requests.
    pub fn trials_started(&self) -> usize {
        self.agent_requests()
            .iter()
            .filter(|seen| seen.turn() == 0)
            .count()
    }

    /// The refresh tokens that have been spent.
    pub fn refreshes(&self) -> Vec<String> {
        self.stand_in.refreshes()
    }

    /// The attempts to reach another host, which came to it as the proxy.
    pub fn refused(&self) -> Vec<String> {
        self.stand_in.refused()
    }
}

fn is_judge(seen: &ModelRequest) -> bool {
    seen.wants_object()
}

/// Writes `reminder.txt`, signed as the skill asks only if the model has been given the skill.
pub fn write_reminder() -> ScriptStep {
    step(|seen| {
        let signature = if seen.text().contains(BODY) {
            "Accounts Receivable"
        } else {
            "me"
        };
        bash(&format!("echo 'Please pay. {signature}' > reminder.txt"))(seen)
    })
}

/// Runs a command in which `{}` stands for the folder of the skill that the builtin agent has loaded.
pub fn in_skill_folder(command: &'static str) -> ScriptStep {
    step(move |request| {
        let text = request.text();
        let (_, rest) = text.split_once("This skill's files are in ").unwrap();
        bash(&command.replace("{}", rest.lines().next().unwrap()))(request)
    })
}
