//! Who agrees to what a command spends or lifts: the person at the terminal, or nobody.

use skilltrial_core::{Code, Options, Problem};
use skilltrial_engine::Approver;
use skilltrial_report::words;
use skilltrial_summary::{PaidWork, PlanSummary};

use crate::dialogue::{ask, is_interactive};
use crate::invocation::Invocation;
use crate::output::tell;

/// At a terminal, shows what the project's files lift and asks whether to go on. Only the flag
/// `--yes` skips the question, since the files cannot vouch for themselves.
pub fn agree_to_lifting(
    lifted: Option<&Problem>,
    flags: &Options,
    invocation: &Invocation,
) -> Result<(), Problem> {
    let Some(lifted) = lifted else {
        return Ok(());
    };
    if !is_interactive() || flags.yes == Some(true) {
        return Ok(());
    }
    let lifted = std::slice::from_ref(lifted);
    tell(skilltrial_report::problems(lifted, &invocation.output.style).trim_end());
    if ask("Allow that? [y/N] ", &invocation.cancel) {
        return Ok(());
    }
    Err(Problem::error(Code::Declined, "nothing was run")
        .remedy("take what you do not want out of the project's files"))
}

pub fn with_approver<T>(invocation: &Invocation, approve: impl FnOnce(Approver<'_>) -> T) -> T {
    if invocation.cancel.is_cancelled() {
        // No trial will start, and the run is stored so that it can be resumed.
        return approve(Approver::AlreadyGiven);
    }
    if !is_interactive() {
        return approve(Approver::Nobody);
    }
    approve(Approver::Person(&|plan, paid| {
        show_and_ask(plan, paid, invocation)
    }))
}

fn show_and_ask(plan: &PlanSummary, paid: PaidWork, invocation: &Invocation) -> bool {
    if paid.trials > 0 {
        tell(&skilltrial_report::plan(plan, &invocation.output.style));
    } else {
        // No agent will run, so its arms and rehearsals are beside the point.
        tell(&words::plan::estimate(&plan.estimate));
    }
    let question = format!("{} [y/N] ", words::plan::question(paid));
    ask(&question, &invocation.cancel)
}
