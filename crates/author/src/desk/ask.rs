//! Asks the author's model. A reply is checked before it is used, and asked for again if it is faulty.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skilltrial_agents::{files, first_installed};
use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_core::{Cause, Code, Options, Problem, Spend, Unmeasured};
use skilltrial_engine::Role;
use skilltrial_grade::blocks;
use skilltrial_models::keywords::Offline;
use skilltrial_models::{Model, Question};

use super::AuthorSession;
use crate::Event;
use crate::outcome::Stop;
use crate::wording::hash;

/// For a reply of which nothing can be used. One that is usable in part gets a single second chance.
const ATTEMPTS: usize = 3;
const LAST_ANSWER_BYTES: usize = 40_000;
const AGAIN: &str = "Your last answer had the faults listed above. Give the whole answer again, with them mended.\n";

pub struct Asking<'a> {
    /// Reads well after "while".
    pub step: &'a str,
    pub instructions: &'static str,
    /// What the model is shown after the skill.
    pub material: String,
    pub schema: Value,
}

#[derive(Serialize, Deserialize)]
struct Reply {
    /// The error says why there is no object.
    answer: Result<Value, String>,
    model: String,
    spend: Spend,
}

impl AuthorSession<'_> {
    /// `vet` gives what is usable of a reply, if anything is, and lists what is wrong with it.
    pub fn ask<Raw: DeserializeOwned, Usable>(
        &self,
        asking: &Asking<'_>,
        mut vet: impl FnMut(Raw, &mut Vec<String>) -> Option<Usable>,
    ) -> Result<Usable, Stop> {
        self.step(asking.step);
        let first_prompt = self.reading.blocks() + &asking.material;
        let mut question = Question {
            system: [asking.instructions, include_str!("data.txt")].concat(),
            prompt: first_prompt.clone(),
            schema: asking.schema.clone(),
            ..Question::default()
        };
        let (mut best, mut faults, mut places) = (None, Vec::new(), Vec::new());
        for attempt in 1..=ATTEMPTS {
            let key = hash(&(
                &question.system,
                &question.prompt,
                self.author_options().judge_model,
                attempt,
            ));
            let place = self.sitting.place(&format!("reply-{key}.json"));
            let answer = self.reply(&question, &place)?;
            places.push(place);
            faults.clear();
            let raw = answer.clone().and_then(|value| {
                Raw::deserialize(value)
                    .map_err(|error| format!("it does not fit the schema: {error}"))
            });
            let usable = raw
                .map_err(|fault| faults.push(fault))
                .ok()
                .and_then(|raw| vet(raw, &mut faults));
            best = usable.map(|usable| (usable, faults.clone())).or(best);
            if best.is_some() && (faults.is_empty() || attempt > 1) {
                break;
            }
            let last = answer
                .map(|value| cut_middle(&value.to_string(), LAST_ANSWER_BYTES))
                .unwrap_or_default();
            let (last, faults) = (
                blocks::write("your last answer", &last),
                blocks::write("faults", &faults.join("\n")),
            );
            question.prompt = format!("{first_prompt}{last}{faults}{AGAIN}");
        }
        let Some((usable, faults)) = best else {
            // Kept, these would make every later start fail in the same way.
            places
                .iter()
                .for_each(|place| _ = files::remove(&self.journal.path().join(place)));
            let why = shorten(&one_line(&faults.join("; ")), 400);
            let step = asking.step;
            return Err(Stop::Unusable(format!(
                "while {step}, the model gave no usable reply in {ATTEMPTS} tries: {why}"
            )));
        };
        for fault in faults {
            let message = format!(
                "left out while {}: {}",
                asking.step,
                shorten(&one_line(&fault), 300)
            );
            self.report(Problem::note(Code::DraftDropped, message));
        }
        Ok(usable)
    }

    fn reply(&self, question: &Question, place: &str) -> Result<Result<Value, String>, Stop> {
        let kept = self.journal.read::<Reply>(place).ok().flatten();
        self.ledger.borrow_mut().replayed += usize::from(kept.is_some());
        let reply = kept.map_or_else(|| self.pay_for(question, place), Ok)?;
        let mut ledger = self.ledger.borrow_mut();
        ledger.add_question(reply.spend);
        ledger.models.insert(reply.model);
        Ok(reply.answer)
    }

    fn pay_for(&self, question: &Question, place: &str) -> Result<Reply, Stop> {
        self.check_cancelled()?;
        self.ledger.borrow().allow_question()?;
        let asked = self.with_author(|model| model.ask(question))?;
        let answer = match asked.value {
            Ok(value) => Ok(value),
            Err(fault) if fault.cause == Cause::JudgeUnusable => Err(fault.detail),
            Err(fault) => {
                self.ledger.borrow_mut().add_question(asked.spend);
                self.check_cancelled()?;
                return Err(Stop::Fault(fault));
            }
        };
        let reply = Reply {
            answer,
            model: asked.model,
            spend: asked.spend,
        };
        self.journal.write(place, &reply)?;
        Ok(reply)
    }

    pub fn check_cancelled(&self) -> Result<(), Stop> {
        if self.studio.cancel.is_cancelled() {
            Err(Stop::Fault(Unmeasured::interrupted()))
        } else {
            Ok(())
        }
    }

    /// Whether there is a model to ask. It asks nothing.
    pub fn find_author(&self) -> Result<(), Vec<Problem>> {
        let options = self.author_options();
        let model = options
            .judge_model
            .as_ref()
            .or(options.model.iter().flatten().next());
        if model.is_some_and(|model| model == Offline::MODEL) {
            let problem = Problem::error(
                Code::NoAuthorModel,
                "the offline model only matches keywords, and writes nothing",
            );
            return Err(vec![problem.remedy("name a model with --author-model")]);
        }
        self.with_author(|_| ()).map_err(|problem| vec![problem])
    }

    /// Of the model's input, if its agent knows. Finding out is free.
    pub fn usd_per_token(&self) -> Option<f64> {
        self.find_author().ok()?;
        self.with_author(|author| author.usd_per_token()).ok()?
    }

    fn with_author<T>(&self, work: impl FnOnce(&Role<'_>) -> T) -> Result<T, Problem> {
        let of_suites = || {
            self.project
                .suites
                .iter()
                .find_map(|suite| suite.agent.kind)
        };
        let agent = self
            .options
            .agent
            .iter()
            .flatten()
            .next()
            .copied()
            .or_else(of_suites);
        let studio = self.studio;
        let listener = |event: skilltrial_engine::Event<'_>| (studio.listener)(Event::Run(event));
        let agent = agent.unwrap_or_else(|| first_installed(studio.host));
        Ok(work(&Role::new(
            agent,
            &self.author_options(),
            studio.host,
            studio.cancel,
            &listener,
        )?))
    }

    fn author_options(&self) -> Options {
        Options {
            judge_model: self.studio.author_model.clone(),
            ..Options::default()
        }
        .or(&self.options)
    }
}
