//! Who agrees to a command's spending: the person at the terminal, or nobody.

use skilltrial_engine::Approver;
use skilltrial_report::words;
use skilltrial_summary::{PaidWork, PlanSummary};

use crate::dialogue::{ask, is_interactive};
use crate::invocation::Invocation;
use crate::output::tell;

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
