//! Asks the author's model. A reply is checked before use, and asked for again if it is faulty.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skilltrial_agents::first_installed;
use skilltrial_core::text::{cut_middle, estimated_tokens, one_line, shorten};
use skilltrial_core::{AgentKind, Cause, Code, JudgeSettings, Options, Problem, Spend};
use skilltrial_engine::{ModelRole, PricedModel, RunEvent};
use skilltrial_grade::blocks;
use skilltrial_models::{Offline, Question};
use skilltrial_store::short_hash;

use super::AuthorSession;
use crate::context::AuthorEvent;
use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;

/// A question is asked this often while nothing of its replies can be used. After a reply that is
/// usable in part, it is asked at most once more.
const ATTEMPTS: usize = 3;
const LAST_ANSWER_BYTES: usize = 40_000;
const AGAIN: &str = "Your last answer had the faults listed above. Give the whole answer again, with them mended.\n";
/// The usual size of a question's instructions, its schema and what it quotes besides the skill.
const USUAL_EXTRA_BYTES: usize = 6000;

pub struct AuthorQuestion<'a> {
    /// What is being done, in words that read well after "while".
    pub step: &'a str,
    pub instructions: &'static str,
    /// What the model is shown after the skill.
    pub material: String,
    pub schema: Value,
}

/// A reply as the journal keeps it.
#[derive(Serialize, Deserialize)]
struct StoredReply {
    /// The error says why the reply holds no JSON object.
    answer: Result<Value, String>,
    model: String,
    spend: Spend,
}

impl AuthorSession<'_> {
    /// Asks until a reply is usable. `validate` returns what is usable of a reply, if anything is,
    /// and adds what is wrong with it to the list of faults.
    ///
    /// A reply is stored under the hash of its prompt, and a repeated question quotes serde's error.
    /// So the types within `Raw` fix their names in those errors, with `#[serde(expecting)]`.
    pub fn ask<Raw: DeserializeOwned, Usable>(
        &self,
        asked: &AuthorQuestion<'_>,
        mut validate: impl FnMut(Raw, &mut Vec<String>) -> Option<Usable>,
    ) -> Result<Usable, AuthorError> {
        self.step(asked.step);
        let first_prompt = self.contents.blocks() + &asked.material;
        let mut question = Question {
            system: [asked.instructions, include_str!("data.txt")].concat(),
            prompt: first_prompt.clone(),
            schema: asked.schema.clone(),
            ..Question::default()
        };
        let mut entries = Vec::new();
        let mut faults = Vec::new();
        let mut best = None;
        for attempt in 1..=ATTEMPTS {
            let entry = self.reply_entry(&question, attempt);
            let reply = self.reply(&question, &entry)?;
            entries.push(entry);
            faults.clear();
            match reply.parse() {
                Ok(raw) => {
                    if let Some(usable) = validate(raw, &mut faults) {
                        best = Some((usable, faults.clone()));
                    }
                }
                Err(fault) => faults.push(fault),
            }
            if best.is_some() && (faults.is_empty() || attempt > 1) {
                break;
            }
            question.prompt = first_prompt.clone() + &reply.correction(&faults);
        }
        let Some((usable, its_faults)) = best else {
            return Err(self.give_up(asked.step, &entries, &faults));
        };
        for fault in its_faults {
            let message = format!(
                "left out while {}: {}",
                asked.step,
                shorten(&one_line(&fault), 300)
            );
            self.report(Problem::note(Code::DraftDropped, message));
        }
        Ok(usable)
    }

    /// Checks that there is a model to ask. Nothing is asked.
    pub fn check_author_model(&self) -> Result<(), Vec<Problem>> {
        let options = self.author_options();
        let agents_model = options.model.iter().flatten().next();
        let model = options.judge_model.as_ref().or(agents_model);
        if model.is_some_and(|model| model == Offline::MODEL) {
            let message = "the offline model only matches keywords, and writes nothing";
            let problem = Problem::error(Code::NoAuthorModel, message);
            return Err(vec![problem.remedy("name a model with --author-model")]);
        }
        self.with_author(|_| ()).map_err(|problem| vec![problem])
    }

    /// `evidence_bytes` is how much all the questions together show beyond the skill.
    pub fn estimate_questions(&self, questions: usize, evidence_bytes: usize) -> AuthorEstimate {
        let bytes = questions * (self.contents.blocks().len() + USUAL_EXTRA_BYTES) + evidence_bytes;
        let tokens = estimated_tokens(bytes);
        let price = if questions > 0 {
            self.priced_model().and_then(|model| model.price)
        } else {
            None
        };
        AuthorEstimate {
            questions,
            question_tokens: tokens,
            question_usd: price.map(|price| price.input * tokens as f64 / 1e6),
            continues: self.checkpoint.is_continued,
            repeats_trials: self.checkpoint.had_another_plan(self.plan_hash.get()),
            ..AuthorEstimate::default()
        }
    }

    /// Removes the unusable replies, which would make every later start fail in the same way.
    fn give_up(&self, step: &str, entries: &[String], faults: &[String]) -> AuthorError {
        for entry in entries {
            _ = skilltrial_files::remove(&self.journal.path().join(entry));
        }
        let why = shorten(&one_line(&faults.join("; ")), 400);
        AuthorError::UnusableReply(format!(
            "while {step}, the model gave no usable reply in {ATTEMPTS} tries: {why}"
        ))
    }

    /// Where the journal keeps the reply to this attempt at a question.
    fn reply_entry(&self, question: &Question, attempt: usize) -> String {
        let model = self.author_options().judge_model;
        let key = short_hash(&(&question.system, &question.prompt, model, attempt));
        self.checkpoint.entry(&format!("reply-{key}.json"))
    }

    /// The reply that an earlier start stored, or else a new one.
    fn reply(&self, question: &Question, entry: &str) -> Result<StoredReply, AuthorError> {
        let reply = match self.journal.read::<StoredReply>(entry) {
            Ok(Some(stored)) => {
                self.totals.borrow_mut().replayed += 1;
                self.budget.borrow_mut().add_question(stored.spend);
                stored
            }
            _ => self.pay_for(question, entry)?,
        };
        let mut totals = self.totals.borrow_mut();
        totals.add_question(reply.spend);
        totals.models.insert(reply.model.clone());
        Ok(reply)
    }

    fn pay_for(&self, question: &Question, entry: &str) -> Result<StoredReply, AuthorError> {
        self.check_cancelled()?;
        let asked = self.with_author(|model| model.ask(question, &mut self.budget.borrow_mut()))?;
        let asked = asked.map_err(|cap| self.stopped_by(cap))?;
        let answer = match asked.value {
            Ok(value) => Ok(value),
            Err(fault) if fault.cause == Cause::JudgeUnusable => Err(fault.detail),
            Err(fault) => {
                self.totals.borrow_mut().add_question(asked.spend);
                self.check_cancelled()?;
                return Err(AuthorError::Stopped(fault));
            }
        };
        let reply = StoredReply {
            answer,
            model: asked.model,
            spend: asked.spend,
        };
        self.journal.write(entry, &reply)?;
        Ok(reply)
    }

    /// Finding out is free, but may start the agent, so it is done once.
    fn priced_model(&self) -> Option<&PricedModel> {
        let find = || {
            self.check_author_model().ok()?;
            self.with_author(|author| author.priced_model()).ok()
        };
        self.priced_model.get_or_init(find).as_ref()
    }

    /// The error for a cap on cost that the author's model could not be held to.
    pub fn unworkable_cap(&self) -> Option<Problem> {
        self.options.max_cost?;
        self.priced_model()?.refuse_cap()
    }

    pub fn signed_out(&self) -> Option<Problem> {
        self.with_author(|author| author.signed_out()).ok()?
    }

    fn with_author<T>(&self, work: impl FnOnce(&ModelRole<'_>) -> T) -> Result<T, Problem> {
        let context = self.context;
        let listener = |event: RunEvent<'_>| (context.listener)(AuthorEvent::Run(event));
        let options = self.author_options();
        let agent_model = options.model.iter().flatten().next();
        let author = ModelRole::new(
            self.author_agent(),
            agent_model.map(String::as_str),
            &JudgeSettings::of(&options),
            &self.config,
            context.host,
            context.cancel,
            &listener,
        )?;
        Ok(work(&author))
    }

    /// The agent that serves the author's model.
    fn author_agent(&self) -> AgentKind {
        let named = self.options.agent.iter().flatten().next().copied();
        named
            .or_else(|| {
                self.project_suites
                    .iter()
                    .find_map(|suite| suite.agent.kind)
            })
            .unwrap_or_else(|| first_installed(self.context.host))
    }

    /// The session's options, with the author's model in the place of the judge's.
    fn author_options(&self) -> Options {
        let author = Options {
            judge_model: self.context.author_model.clone(),
            ..Options::default()
        };
        author.or(&self.options)
    }
}

impl StoredReply {
    fn parse<Raw: DeserializeOwned>(&self) -> Result<Raw, String> {
        Raw::deserialize(self.answer.clone()?)
            .map_err(|error| format!("it does not fit the schema: {error}"))
    }

    /// What is added to the prompt when the question is asked again.
    fn correction(&self, faults: &[String]) -> String {
        let answer = match &self.answer {
            Ok(value) => cut_middle(&value.to_string(), LAST_ANSWER_BYTES),
            Err(_) => String::new(),
        };
        blocks::write("your last answer", &answer)
            + &blocks::write("faults", &faults.join("\n"))
            + AGAIN
    }
}

/// Keeps the items that `validate` accepts, and adds its reasons for the others to `faults`.
pub fn retain_valid<T>(
    items: &mut Vec<T>,
    faults: &mut Vec<String>,
    mut validate: impl FnMut(&mut T) -> Result<(), String>,
) {
    items.retain_mut(|item| match validate(item) {
        Ok(()) => true,
        Err(fault) => {
            faults.push(fault);
            false
        }
    });
}
