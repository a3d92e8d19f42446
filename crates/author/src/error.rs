//! Why a workflow did not run to its end.

use skilltrial_core::{Cause, Code, Problem, Unmeasured};
use skilltrial_history::StoredRun;
use skilltrial_store::StoreError;

pub enum AuthorError {
    /// A cap, an interruption or a fault of the agent or the provider stopped the work.
    Stopped(Unmeasured),
    /// The model's replies could not be used, however often it was asked.
    UnusableReply(String),
    /// The input or the store is at fault.
    Problems(Vec<Problem>),
}

impl AuthorError {
    /// The error for a run whose unmeasured trials leave too little to go on. It takes their cause.
    pub fn too_few_measured(run: &StoredRun, detail: impl Into<String>) -> Self {
        let summary = run.summary();
        let cause = summary
            .unmeasured
            .first()
            .map_or(Cause::CheckBroken, |gap| gap.cause);
        Self::Stopped(Unmeasured::new(cause, detail.into()))
    }

    pub fn reason(&self) -> String {
        match self {
            Self::Stopped(fault) => fault.to_string(),
            Self::UnusableReply(why) => why.clone(),
            Self::Problems(problems) => {
                let first_error = problems.iter().find(|problem| problem.is_error());
                first_error
                    .map(|error| error.message.clone())
                    .unwrap_or_default()
            }
        }
    }

    pub fn is_interruption(&self) -> bool {
        matches!(self, Self::Stopped(fault) if fault.cause == Cause::Interrupted)
    }

    /// What the user is told, with a remedy.
    pub fn into_problems(self) -> Vec<Problem> {
        let problem = match self {
            Self::Problems(problems) => return problems,
            Self::UnusableReply(why) => Problem::error(Code::UnusableReply, why)
                .remedy("try again with --fresh, or name another model with --author-model"),
            Self::Stopped(fault) => {
                Problem::error(Code::Stopped, fault.to_string()).remedy(remedy(fault.cause))
            }
        };
        vec![problem]
    }
}

fn remedy(cause: Cause) -> &'static str {
    match cause {
        Cause::BudgetSpent => "raise the cap or leave it out, and continue with --resume",
        Cause::LoginRefused | Cause::Crashed => "run `skilltrial doctor`",
        _ => "give the same command with --resume; nothing is paid for twice",
    }
}

impl From<Problem> for AuthorError {
    fn from(problem: Problem) -> Self {
        Self::Problems(vec![problem])
    }
}

impl From<Vec<Problem>> for AuthorError {
    fn from(problems: Vec<Problem>) -> Self {
        Self::Problems(problems)
    }
}

impl From<StoreError> for AuthorError {
    fn from(error: StoreError) -> Self {
        Problem::from(error).into()
    }
}
