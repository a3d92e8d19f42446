//! `plan`: all that `run` does before it spends, and what it would spend.

use serde::Serialize;
use skilltrial_core::{Code, Isolation, Problem, Rehearsal, Severity};
use skilltrial_engine::{RunRequest, Selection, prepare_despite_errors, select};
use skilltrial_summary::{CostEstimate, Detectable, PlanSummary, SuiteSize};

use super::listing::Listing;
use super::{CommandResult, run};
use crate::invocation::Invocation;
use crate::output::Exit;
use crate::progress::Progress;

pub(super) fn plan(args: run::Args, invocation: &Invocation) -> CommandResult {
    let findings = invocation.open_project(args.target.clone()).findings();
    let request = RunRequest {
        is_preview: true,
        ..args.into_request(invocation)
    };
    let selection = select(request, &invocation.host);
    invocation.catch_signals();
    let status = Progress::rehearsing();
    let mut plan =
        prepare_despite_errors(&selection, &invocation.host, &invocation.cancel)?.summary();
    drop(status);

    let mut problems = Vec::from_iter(plan.problems.into_iter().map(excuse_missing_agent));
    // What only the linter objects to does not stop a run.
    problems.extend(findings.into_iter().map(at_most_a_warning));
    plan.problems = invocation.tidy(problems);

    let output = &invocation.output;
    let document = PlanDocument::new(&plan, &selection, output.json);
    output.show(&document, |style| {
        skilltrial_report::plan(&plan, style) + "\n"
    });
    if invocation.cancel.is_cancelled() {
        Ok(Exit::INTERRUPTED)
    } else if plan.has_errors() {
        Ok(Exit::INVALID)
    } else {
        Ok(Exit::OK)
    }
}

/// A plan is still worth having with no agent at hand.
fn excuse_missing_agent(mut problem: Problem) -> Problem {
    if problem.code != Code::AgentMissing {
        return problem;
    }
    problem.message = format!("nothing was rehearsed: {}", problem.message);
    at_most_a_warning(problem)
}

fn at_most_a_warning(mut problem: Problem) -> Problem {
    if problem.is_error() {
        problem.severity = Severity::Warning;
    }
    problem
}

/// What `--json` prints.
#[derive(Serialize)]
struct PlanDocument<'a> {
    #[serde(flatten)]
    listing: Listing<'a>,
    isolation: Isolation,
    rehearsals: &'a [Rehearsal],
    suites: Vec<SuiteEntry<'a>>,
    estimate: &'a CostEstimate,
}

#[derive(Serialize)]
struct SuiteEntry<'a> {
    id: &'a str,
    cases: usize,
    arms: Vec<&'a str>,
    trials: usize,
    /// It is present when arms are compared.
    detectable: Option<Detectable>,
}

impl<'a> PlanDocument<'a> {
    /// The detectable effects are slow to compute, so they are left out unless it `is_printed`.
    fn new(plan: &'a PlanSummary, selection: &'a Selection, is_printed: bool) -> Self {
        let entry = |suite: &'a SuiteSize| SuiteEntry {
            id: &suite.id,
            cases: suite.cases,
            arms: suite.arms.iter().map(|arm| arm.id.name()).collect(),
            trials: suite.trials(),
            detectable: if is_printed { suite.detectable() } else { None },
        };
        Self {
            listing: Listing::new(&selection.skills, &selection.suites, plan.problems.clone()),
            isolation: plan.isolation,
            rehearsals: &plan.rehearsals,
            suites: plan.suites.iter().map(entry).collect(),
            estimate: &plan.estimate,
        }
    }
}
