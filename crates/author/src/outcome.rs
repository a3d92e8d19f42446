//! How a job ended.

use serde::Serialize;
use serde_json::Value;
use skilltrial_core::text::{count, one_line};
use skilltrial_core::{Cause, Code, ModelSource, Problem, Spend, Unmeasured};
use skilltrial_report::{neutralise, number};
use skilltrial_store::StoreError;

use crate::desk::AuthorSession;
use crate::{Proposal, Workflow};

/// Serialized, this is the `--json` document.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub workflow: Workflow,
    pub skill: String,
    pub verdict: Verdict,
    pub headline: String,
    /// The workflow's own figures; `docs/authoring.md` lists them.
    pub details: Value,
    /// Present when it may be applied. Only a verdict that is worth saving recommends that.
    pub proposal: Option<Proposal>,
    /// Over every start of the job, less those that were reused from other runs.
    pub trials: usize,
    pub questions: usize,
    /// How many of those trials and questions an earlier start had paid for.
    pub replayed: usize,
    pub spend: Spend,
    /// The models that answered the questions.
    pub models: Vec<String>,
    /// What played the model in the trials.
    pub realism: Option<ModelSource>,
    pub problems: Vec<Problem>,
    #[serde(skip)]
    lines: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Drafted,
    Explained,
    Improved,
    /// It did better in the search, and there were too few new requests to confirm that on.
    Unconfirmed,
    NotShown,
    Worse,
    NothingToDo,
    /// Bad input, found before anything was spent.
    Invalid,
    NotMeasured,
    Interrupted,
}

impl Verdict {
    pub fn is_worth_saving(self) -> bool {
        matches!(self, Self::Drafted | Self::Improved)
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Drafted | Self::Explained | Self::Improved => 0,
            Self::Unconfirmed | Self::NotShown | Self::Worse | Self::NothingToDo => 1,
            Self::Invalid => 2,
            Self::NotMeasured => 3,
            Self::Interrupted => 130,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Drafted => "drafted",
            Self::Explained => "explained",
            Self::Improved => "improved",
            Self::Unconfirmed => "unconfirmed",
            Self::NotShown => "no improvement shown",
            Self::Worse => "worse",
            Self::NothingToDo => "nothing to do",
            Self::Invalid => "invalid",
            Self::NotMeasured => "not measured",
            Self::Interrupted => "interrupted",
        }
    }
}

/// What a workflow found when it ran to its end.
pub(crate) struct Conclusion {
    pub verdict: Verdict,
    pub reason: String,
    /// For people.
    pub lines: Vec<String>,
    pub details: Value,
    pub proposal: Option<Proposal>,
}

impl Conclusion {
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            reason: reason.into(),
            lines: Vec::new(),
            details: Value::Null,
            proposal: None,
        }
    }
}

/// Why a workflow did not run to its end.
pub(crate) enum Stop {
    Fault(Unmeasured),
    /// The model's replies could not be used, however often it was asked.
    Unusable(String),
    Refused(Vec<Problem>),
}

impl Stop {
    pub fn reason(&self) -> String {
        match self {
            Self::Fault(fault) => fault.to_string(),
            Self::Unusable(why) => why.clone(),
            Self::Refused(problems) => problems
                .iter()
                .find(|it| it.is_error())
                .map(|it| it.message.clone())
                .unwrap_or_default(),
        }
    }

    pub fn is_interruption(&self) -> bool {
        matches!(self, Self::Fault(fault) if fault.cause == Cause::Interrupted)
    }

    fn problems(self) -> Vec<Problem> {
        let problem = |code, remedy| vec![Problem::error(code, self.reason()).remedy(remedy)];
        match &self {
            Self::Refused(problems) => problems.clone(),
            Self::Unusable(_) => problem(
                Code::UnusableReply,
                "try again with --fresh, or name another model with --author-model",
            ),
            Self::Fault(fault) => match fault.cause {
                Cause::BudgetSpent => problem(
                    Code::Stopped,
                    "raise the cap or leave it out, and continue with --resume",
                ),
                Cause::LoginRefused | Cause::Crashed => {
                    problem(Code::Stopped, "run `skilltrial doctor`")
                }
                _ => problem(
                    Code::Stopped,
                    "give the same command with --resume; nothing is paid for twice",
                ),
            },
        }
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Refused(vec![problem])
    }
}

impl From<Vec<Problem>> for Stop {
    fn from(problems: Vec<Problem>) -> Self {
        Self::Refused(problems)
    }
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Problem::from(error).into()
    }
}

impl Outcome {
    pub(crate) fn new(ended: Result<Conclusion, Stop>, desk: AuthorSession<'_>) -> Self {
        let Conclusion {
            verdict,
            reason,
            lines,
            details,
            proposal,
        } = ended.unwrap_or_else(|stop| {
            let verdict = match stop {
                _ if stop.is_interruption() => Verdict::Interrupted,
                Stop::Refused(_) if desk.ledger.borrow().spend.requests == 0 => Verdict::Invalid,
                _ => Verdict::NotMeasured,
            };
            stop.problems()
                .into_iter()
                .for_each(|problem| desk.report(problem));
            Conclusion::new(verdict, "no file was changed")
        });
        let (ledger, mut problems) = (desk.ledger.into_inner(), desk.problems.into_inner());
        problems
            .iter_mut()
            .for_each(|problem| problem.make_relative(&desk.request.cwd));
        Self {
            workflow: desk.workflow,
            skill: desk.skill.name.clone(),
            verdict,
            headline: format!("{}: {reason}", verdict.label()),
            details,
            proposal,
            trials: ledger.trials,
            questions: ledger.questions,
            replayed: ledger.replayed,
            spend: ledger.spend,
            models: ledger.models.into_iter().collect(),
            realism: ledger.realism,
            problems,
            lines,
        }
    }

    /// [`Outcome::findings`] and [`Outcome::ending`]. The diff and the problems are not part of it.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.findings(), self.ending())
            .trim_start()
            .to_owned()
    }

    /// The plan or the figures, as plain text that is safe to print.
    pub fn findings(&self) -> String {
        self.lines
            .iter()
            .skip_while(|line| line.is_empty())
            .map(|line| neutralise(line.trim_end()) + "\n")
            .collect()
    }

    /// The headline, and what it all took.
    pub fn ending(&self) -> String {
        let caveat = self.realism.and_then(caveat).map(String::from);
        let lines = [one_line(&self.headline)]
            .into_iter()
            .chain(caveat)
            .chain([self.totals()]);
        lines.map(|line| neutralise(&line) + "\n").collect()
    }

    fn totals(&self) -> String {
        let parts = [
            Some(count(self.questions, "question")),
            (self.trials > 0).then(|| count(self.trials, "trial")),
            (self.replayed > 0)
                .then(|| format!("{} of them kept from an earlier start", self.replayed)),
            Some(number::cost(self.spend.cost)),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    }
}

/// What must be said with figures that no real agent and model gave.
pub(crate) fn caveat(realism: ModelSource) -> Option<&'static str> {
    match realism {
        ModelSource::Model => None,
        ModelSource::KeywordEstimate => {
            Some("These figures are a keyword estimate: no model chose.")
        }
        ModelSource::Simulated => Some("These figures are from simulated selection: no agent ran."),
        ModelSource::Scripted => Some("These figures come from a scripted model."),
    }
}
