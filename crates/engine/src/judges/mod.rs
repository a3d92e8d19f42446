//! The judges of a run. Before a judge's verdicts count, it must pass a control: it is shown an
//! empty output, and has to fail it.

mod config;
mod retrying;

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Arc;

use parking_lot::Mutex;
use skilltrial_agents::Host;
use skilltrial_core::text::shorten;
use skilltrial_core::{Cancel, Case, Cause, Skill, Spend, Unmeasured};
use skilltrial_grade::{ControlOutcome, Judge};
use skilltrial_models::{Answer, Model, Question};

use crate::agent_cache::AgentCache;
use crate::pricing::PricedModel;
use crate::schedule::RateLimiter;
pub(crate) use config::JudgeConfig;
pub(crate) use retrying::RetryingModel;

/// The hidden subcommand that reads a PDF in a process of its own, where a crash does no harm.
pub const PDF_SUBCOMMAND: &str = "pdf-text";
/// A judge that gave no usable answer to this many controls is not asked again.
const CONTROL_ATTEMPTS: u32 = 2;

pub(crate) struct Judges<'a> {
    agents: &'a AgentCache<'a>,
    limiter: &'a RateLimiter<'a>,
    pub cancel: &'a Cancel,
    /// How each model has done in its control, by its name.
    controls: Mutex<HashMap<Option<String>, ControlState>>,
    control_spend: Mutex<Spend>,
    /// The part of the controls' cost that the budget has not been told of, in US dollars.
    unbilled: Mutex<f64>,
    pdf_reader: [OsString; 2],
}

enum ControlState {
    Untested { attempts: u32 },
    Passed,
    Failed(Unmeasured),
}

impl<'a> Judges<'a> {
    pub fn new(
        agents: &'a AgentCache<'a>,
        limiter: &'a RateLimiter<'a>,
        cancel: &'a Cancel,
    ) -> Self {
        Self {
            agents,
            limiter,
            cancel,
            controls: Mutex::default(),
            control_spend: Mutex::new(Spend::NOTHING),
            unbilled: Mutex::default(),
            pdf_reader: [agents.host.own_program().into(), PDF_SUBCOMMAND.into()],
        }
    }

    /// Lends a suite's judge for one case.
    pub fn with<T>(
        &self,
        config: &JudgeConfig,
        case: &Case,
        skills: &[Arc<Skill>],
        work: impl FnOnce(Judge<'_>) -> T,
    ) -> T {
        let model = VerifiedJudge {
            judges: self,
            config,
            case,
            skills,
        };
        work(Judge {
            model: &model,
            votes: config.votes,
            pdf_reader: &self.pdf_reader,
        })
    }

    pub fn control_spend(&self) -> Spend {
        *self.control_spend.lock()
    }

    /// What controls have cost since the last call, in US dollars.
    pub fn take_unbilled_cost(&self) -> f64 {
        std::mem::take(&mut self.unbilled.lock())
    }

    /// The fault of a judge that has failed its control for good.
    pub fn failed_control(&self) -> Option<Unmeasured> {
        // A control in progress holds the lock, and has not failed yet.
        let controls = self.controls.try_lock()?;
        controls.values().find_map(|state| match state {
            ControlState::Failed(fault) => Some(fault.clone()),
            _ => None,
        })
    }

    /// Controls run one at a time, and only when a verdict is first needed.
    fn verify(
        &self,
        model: &RetryingModel<'_>,
        case: &Case,
        skills: &[Arc<Skill>],
    ) -> Result<(), Unmeasured> {
        let mut controls = self.controls.lock();
        let state = controls
            .entry(model.model.model.clone())
            .or_insert(ControlState::Untested { attempts: 0 });
        let attempts = match state {
            ControlState::Passed => return Ok(()),
            ControlState::Failed(fault) => return Err(fault.clone()),
            ControlState::Untested { attempts } => *attempts + 1,
        };
        let judge = Judge {
            model,
            votes: 1,
            pdf_reader: &self.pdf_reader,
        };
        let control = skilltrial_grade::control(case, skills, &judge);
        self.add_control_spend(control.spend);
        let (fault, is_final) = match control.outcome {
            ControlOutcome::Rejected => {
                *state = ControlState::Passed;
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
                let detail = format!("its control failed: {}", fault.detail);
                (Unmeasured::new(fault.cause, detail), is_final)
            }
        };
        *state = if is_final {
            ControlState::Failed(fault.clone())
        } else {
            ControlState::Untested { attempts }
        };
        Err(fault)
    }

    fn add_control_spend(&self, spend: Spend) {
        let mut total = self.control_spend.lock();
        *total = *total + spend;
        *self.unbilled.lock() += spend.usd_at_least();
    }
}

/// The model of each judge. Judges that are alike are looked into once.
pub(crate) fn judges_models<'a>(
    judges: impl Iterator<Item = Option<&'a JudgeConfig>>,
    host: &Host,
    cancel: &Cancel,
) -> Vec<Option<PricedModel>> {
    let mut known = HashMap::new();
    let mut model_of = |judge: &JudgeConfig| {
        let entry = known.entry(judge.identity());
        entry
            .or_insert_with(|| judge.priced_model(host, cancel))
            .clone()
    };
    judges.map(|judge| judge.map(&mut model_of)).collect()
}

/// How often the judge is asked about one trial of the case, if each answer is usable.
pub(crate) fn judge_requests(
    case: &Case,
    skills: &[Arc<Skill>],
    judge: Option<&JudgeConfig>,
) -> u32 {
    skilltrial_grade::judge_requests(case, skills, judge.map_or(1, |judge| judge.votes))
}

/// A judge whose answers count only once its model has passed the control.
struct VerifiedJudge<'a> {
    judges: &'a Judges<'a>,
    config: &'a JudgeConfig,
    case: &'a Case,
    skills: &'a [Arc<Skill>],
}

impl Model for VerifiedJudge<'_> {
    fn ask(&self, question: &Question) -> Answer {
        let judges = self.judges;
        let named = question.model.as_deref();
        let model = RetryingModel {
            model: self.config.model(named, judges.agents.host, judges.cancel),
            agents: judges.agents,
            limiter: judges.limiter,
        };
        // While another trial's control is under way, waiting for it would leave a place idle.
        let early = judges.controls.is_locked().then(|| model.ask(question));
        match judges.verify(&model, self.case, self.skills) {
            Ok(()) => early.unwrap_or_else(|| model.ask(question)),
            Err(fault) => Answer {
                retry_after: None,
                value: Err(fault),
                model: self
                    .config
                    .model_name(named)
                    .unwrap_or("unknown")
                    .to_owned(),
                spend: early.map_or(Spend::NOTHING, |answer| answer.spend),
            },
        }
    }
}
