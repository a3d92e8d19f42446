//! The judges of a run: who serves them, and the control that each must pass before its verdicts count.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::{Arc, Mutex};

use skilltrial_agents::container::Image;
use skilltrial_agents::{Agent, AgentModel, Host, Policy};
use skilltrial_core::text::shorten;
use skilltrial_core::{AgentKind, Cancel, Case, Cause, Options, Problem, Skill, Spend, Unmeasured};
use skilltrial_grade::{ControlOutcome, Judge};
use skilltrial_models::{Answer, Model, Question};

use crate::plan::AgentCache;
use crate::schedule::{Backoff, RateLimiter, lock};

/// The hidden subcommand that reads a PDF in a process of its own, where a crash or a loop does no harm.
pub const PDF_SUBCOMMAND: &str = "pdf-text";
/// A judge that gave no usable answer to this many controls is not asked again.
const CONTROL_ATTEMPTS: u32 = 2;

/// Who judges one suite, the same in all its arms.
#[derive(Clone)]
pub(crate) struct JudgeConfig {
    agent: Arc<dyn Agent>,
    model: Option<String>,
    votes: u32,
    policy: Policy,
}

impl JudgeConfig {
    /// The suite's agent serves, unless the judge's model names a provider's API. Where only the
    /// suite's image has that agent, it serves from there.
    pub fn new(
        agent: AgentKind,
        agent_model: Option<&str>,
        image: Option<&Arc<Image>>,
        options: &Options,
        roster: &AgentCache<'_>,
    ) -> Result<Self, Problem> {
        let named = options.judge_model.as_deref();
        let by_api = named.is_some_and(|model| {
            ["anthropic/", "openai/"]
                .iter()
                .any(|prefix| model.starts_with(prefix))
        });
        let kind = if by_api { AgentKind::Builtin } else { agent };
        // An API has no default of its own that we could leave the choice to.
        let model = named.or(agent_model.filter(|_| kind == AgentKind::Builtin));
        let (agent, policy) = match (roster.find(kind, model), image) {
            (Ok(agent), _) => {
                let isolation = crate::plan::choose_isolation(
                    options,
                    Some(&*agent),
                    roster.host,
                    &mut Vec::new(),
                );
                (agent, Policy::new(isolation))
            }
            (Err(_), Some(image)) => (
                roster.find_in(Some(image), kind, model)?,
                Policy::in_container(image),
            ),
            (Err(problem), None) => return Err(problem),
        };
        Ok(Self {
            agent,
            model: model.map(String::from),
            votes: options.judge_votes.map_or(1, u32::from),
            policy,
        })
    }

    /// With no retries and no control. `--judge-model` beats `named`, as any flag beats a file.
    pub fn model<'a>(
        &self,
        named: Option<&str>,
        host: &'a Host,
        cancel: &Cancel,
    ) -> AgentModel<'a> {
        AgentModel {
            agent: Arc::clone(&self.agent),
            host,
            policy: self.policy.clone(),
            model: self.model.as_deref().or(named).map(String::from),
            cancel: cancel.clone(),
        }
    }

    /// What a stored verdict must share with this judge to stand in for its own.
    pub fn identity(&self) -> String {
        format!("{} {:?} {}", self.agent.version(), self.model, self.votes)
    }
}

enum Trust {
    Untested { attempts: u32 },
    Trusted,
    Refused(Unmeasured),
}

pub(crate) struct Judges<'a> {
    roster: &'a AgentCache<'a>,
    pace: &'a RateLimiter<'a>,
    cancel: &'a Cancel,
    /// By model.
    trust: Mutex<HashMap<Option<String>, Trust>>,
    control_spend: Mutex<Spend>,
    pdf_reader: [OsString; 2],
}

impl<'a> Judges<'a> {
    pub fn new(roster: &'a AgentCache<'a>, pace: &'a RateLimiter<'a>, cancel: &'a Cancel) -> Self {
        let pdf_reader = [roster.host.own_program().into(), PDF_SUBCOMMAND.into()];
        Self {
            roster,
            pace,
            cancel,
            trust: Mutex::default(),
            control_spend: Mutex::new(Spend::NOTHING),
            pdf_reader,
        }
    }

    pub fn control_spend(&self) -> Spend {
        *lock(&self.control_spend)
    }

    /// Why a judge is not to be asked again, if one is not.
    pub fn refusal(&self) -> Option<Unmeasured> {
        // A control in progress holds the lock, and has refused nothing yet.
        self.trust
            .try_lock()
            .ok()?
            .values()
            .find_map(|trust| match trust {
                Trust::Refused(fault) => Some(fault.clone()),
                _ => None,
            })
    }

    /// Lends the judge of `seat` for one case.
    pub fn with<T>(
        &self,
        seat: &JudgeConfig,
        case: &Case,
        skills: &[Arc<Skill>],
        work: impl FnOnce(Judge<'_>) -> T,
    ) -> T {
        let model = VerifiedJudge {
            judges: self,
            seat,
            case,
            skills,
        };
        work(Judge {
            model: &model,
            votes: seat.votes,
            pdf_reader: &self.pdf_reader,
        })
    }

    /// For a role that gives no verdicts, and so has no control to pass.
    pub fn ask_unvetted(&self, seat: &JudgeConfig, question: &Question) -> Answer {
        RetryingModel {
            judges: self,
            seat,
            model: seat.model.as_deref(),
        }
        .ask(question)
    }

    /// Controls run one at a time and only when a verdict is first needed.
    fn vet(
        &self,
        asking: &RetryingModel<'_>,
        case: &Case,
        skills: &[Arc<Skill>],
    ) -> Result<(), Unmeasured> {
        let mut all = lock(&self.trust);
        let trust = all
            .entry(asking.model.map(String::from))
            .or_insert(Trust::Untested { attempts: 0 });
        let attempts = match trust {
            Trust::Trusted => return Ok(()),
            Trust::Refused(fault) => return Err(fault.clone()),
            Trust::Untested { attempts } => *attempts + 1,
        };
        let control = skilltrial_grade::control(
            case,
            skills,
            &Judge {
                model: asking,
                votes: 1,
                pdf_reader: &self.pdf_reader,
            },
        );
        let mut spend = lock(&self.control_spend);
        *spend = *spend + control.spend;
        let (fault, is_final) = match control.outcome {
            ControlOutcome::Rejected => {
                *trust = Trust::Trusted;
                return Ok(());
            }
            ControlOutcome::Accepted { evidence } => {
                let detail = format!(
                    "it passed an empty output, so its verdicts do not count ({})",
                    shorten(&evidence, 120)
                );
                (Unmeasured::new(Cause::JudgeUnusable, detail), true)
            }
            ControlOutcome::Unmeasured(fault) => {
                let is_final = fault.cause.stops_the_run()
                    || (attempts >= CONTROL_ATTEMPTS && !fault.cause.is_transient());
                (
                    Unmeasured::new(fault.cause, format!("its control failed: {}", fault.detail)),
                    is_final,
                )
            }
        };
        *trust = if is_final {
            Trust::Refused(fault.clone())
        } else {
            Trust::Untested { attempts }
        };
        Err(fault)
    }
}

/// Answers only once its model has passed the control.
struct VerifiedJudge<'a> {
    judges: &'a Judges<'a>,
    seat: &'a JudgeConfig,
    case: &'a Case,
    skills: &'a [Arc<Skill>],
}

impl Model for VerifiedJudge<'_> {
    fn ask(&self, question: &Question) -> Answer {
        // `--judge-model` beats a model that a check names, as any flag beats a file.
        let model = self.seat.model.as_deref().or(question.model.as_deref());
        let patient = RetryingModel {
            judges: self.judges,
            seat: self.seat,
            model,
        };
        match self.judges.vet(&patient, self.case, self.skills) {
            Ok(()) => patient.ask(question),
            Err(fault) => Answer {
                retry_after: None,
                value: Err(fault),
                model: model.unwrap_or("unknown").to_owned(),
                spend: Spend::NOTHING,
            },
        }
    }
}

/// Waits out passing faults, and shows the model no secret.
struct RetryingModel<'a> {
    judges: &'a Judges<'a>,
    seat: &'a JudgeConfig,
    model: Option<&'a str>,
}

impl Model for RetryingModel<'_> {
    fn ask(&self, question: &Question) -> Answer {
        let Judges {
            roster,
            pace,
            cancel,
            ..
        } = self.judges;
        let model = self.seat.model(self.model, roster.host, cancel);
        let prompt = roster.redactor().text(&question.prompt).into_owned();
        let question = Question {
            prompt,
            model: None,
            ..question.clone()
        };
        let (mut backoff, mut spent) = (Backoff::default(), Spend::NOTHING);
        loop {
            let mut answer = pace.take_turn(|| model.ask(&question));
            spent = spent + answer.spend;
            answer.spend = spent;
            let asked = answer.retry_after;
            match answer
                .value
                .as_ref()
                .map_err(|fault| pace.wait_out(fault, asked, &mut backoff))
            {
                Err(Ok(())) => {}
                Err(Err(fault)) => {
                    return Answer {
                        value: Err(fault),
                        ..answer
                    };
                }
                Ok(_) => return answer,
            }
        }
    }
}
