//! Whether the finalist takes requests that belong to other skills.

use serde::Serialize;
use skilltrial_core::{Code, Problem, SuiteKind};
use skilltrial_project::{Project, Target};

use super::confirm::{FINALIST, SuspectRequest};
use super::propose::Candidate;
use super::requests::{LabelledRequest, TriggerSuites};
use crate::error::AuthorError;
use crate::label::should_fire;
use crate::session::AuthorSession;
use crate::session::trials::TrialBatch;
use crate::session::versions::CURRENT;
use crate::wording::most_similar_first;

/// This many requests are borrowed from the neighbours' own tests.
const BORROWED: usize = 10;
const MOST_SUSPECTS: usize = 4;
/// One trial may go either way by chance, so a suspect is run this often on both descriptions.
const REPEATS: u32 = 3;
pub const MOST_TRIALS: usize = 2 * (BORROWED + MOST_SUSPECTS * REPEATS as usize);

#[derive(Serialize)]
pub struct TakenRequest {
    pub neighbour: String,
    pub request: String,
}

/// Tries the finalist once on the neighbours' own requests. Then it repeats those that the finalist
/// took, and the `known` suspects, to see which it takes as a rule.
pub fn taken_requests(
    session: &AuthorSession<'_>,
    suites: &TriggerSuites,
    finalist: &Candidate,
    known: &[SuspectRequest],
) -> Result<Vec<TakenRequest>, AuthorError> {
    let mut suspects = borrow_requests(session, suites, &finalist.description);
    let step = "trying the neighbours' own requests";
    retain_taken(session, suites, finalist, &mut suspects, step, 1)?;

    suspects.extend_from_slice(known);
    let has_too_many = suspects.len() > MOST_SUSPECTS;
    suspects.truncate(MOST_SUSPECTS);
    let step = "repeating the requests that it seemed to take";
    retain_taken(session, suites, finalist, &mut suspects, step, REPEATS)?;
    if suspects.is_empty() && has_too_many {
        let message =
            "it took some further requests from neighbours once, and those were not repeated";
        session.report(
            Problem::warning(Code::NeighboursInDoubt, message)
                .remedy("run the neighbours' tests with --library after applying it"),
        );
    }
    let taken = suspects.into_iter().map(|suspect| TakenRequest {
        neighbour: suspect.neighbour,
        request: suspect.request.case.prompt,
    });
    Ok(taken.collect())
}

/// Runs the suspects on both descriptions, and keeps those on which only the finalist mostly fires.
fn retain_taken(
    session: &AuthorSession<'_>,
    suites: &TriggerSuites,
    finalist: &Candidate,
    suspects: &mut Vec<SuspectRequest>,
    step: &str,
    repeats: u32,
) -> Result<(), AuthorError> {
    if suspects.is_empty() {
        return Ok(());
    }
    let batch = TrialBatch {
        suites: suites.with_requests(suspects.iter().map(|suspect| &suspect.request)),
        versions: &session.against_current(FINALIST, &finalist.skill_text),
        repeats: Some(repeats),
        decides_verdict: true,
        round: None,
    };
    let run = session.run(step, &batch)?;
    let summary = run.summary();
    if summary.trials.measured < summary.trials.planned && !summary.unmeasured.is_empty() {
        let detail = "it is not known whether the finalist takes requests from its neighbours";
        return Err(AuthorError::too_few_measured(&run, detail));
    }
    let mostly_fires = |version, request: &LabelledRequest| {
        let results = suites.results(&run, Some(version), request);
        2 * results.iter().filter(|result| result.fired).count() > repeats as usize
    };
    suspects.retain(|suspect| {
        mostly_fires(FINALIST, &suspect.request) && !mostly_fires(CURRENT, &suspect.request)
    });
    Ok(())
}

/// Of the requests that should fire a neighbour by its own tests, those most like `description`.
/// A request that should also fire this skill is not borrowed.
fn borrow_requests(
    session: &AuthorSession<'_>,
    suites: &TriggerSuites,
    description: &str,
) -> Vec<SuspectRequest> {
    let ours: Vec<&String> = session
        .cases(SuiteKind::Trigger)
        .filter(|case| should_fire(case, &session.skill) == Some(true))
        .map(|case| &case.prompt)
        .collect();
    let mut theirs = Vec::new();
    for neighbour in suites.neighbours(session) {
        let project = Project::open(&Target::path(&neighbour.dir), &session.tested.environment);
        let cases = project
            .suites()
            .iter()
            .filter(|suite| suite.kind == SuiteKind::Trigger)
            .flat_map(|suite| &suite.cases);
        for case in cases {
            if should_fire(case, &neighbour) == Some(true) && !ours.contains(&&case.prompt) {
                theirs.push((case.prompt.clone(), neighbour.name.clone()));
            }
        }
    }
    theirs.sort_by_cached_key(|(prompt, _)| {
        (most_similar_first(prompt, description), prompt.clone())
    });
    theirs.dedup_by(|(prompt, _), (other, _)| prompt == other);
    let mut suspects = Vec::new();
    for (number, (prompt, neighbour)) in (1..=BORROWED).zip(theirs) {
        if let Some(request) = suites.new_request(format!("neighbour-{number}"), &prompt, false) {
            suspects.push(SuspectRequest { request, neighbour });
        }
    }
    suspects
}
