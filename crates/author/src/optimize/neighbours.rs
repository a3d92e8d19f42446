//! Whether the finalist takes requests that belong to other skills.

use serde::Serialize;
use skilltrial_core::{Code, Problem, SuiteKind, Unmeasured};
use skilltrial_models::keywords::similarity;

use super::confirm::{FINALIST, versions};
use super::propose::Candidate;
use super::rows::{Row, Rows};
use crate::design::label;
use crate::desk::{AuthorSession, Batch, CURRENT};
use crate::outcome::Stop;

const BORROWED: usize = 10;
const MOST_SUSPECTS: usize = 4;
/// One trial may be chance, so a suspect is run this often on both descriptions.
const REPEATS: u32 = 3;
pub const MOST_TRIALS: usize = 2 * (BORROWED + MOST_SUSPECTS * REPEATS as usize);

/// A neighbour's request that the finalist took once, and the current description did not.
#[derive(Clone)]
pub struct Suspect {
    pub row: Row,
    pub neighbour: String,
}

#[derive(Serialize)]
pub struct Taken {
    pub neighbour: String,
    pub request: String,
}

pub fn taken(
    desk: &AuthorSession<'_>,
    rows: &Rows,
    finalist: &Candidate,
    known: &[Suspect],
) -> Result<Vec<Taken>, Stop> {
    let versions = versions(desk, &finalist.text);
    let taken_among = |suspects: Vec<Suspect>, step: &str, repeats: u32| {
        if suspects.is_empty() {
            return Ok(suspects);
        }
        let suites = rows.suites(suspects.iter().map(|it| &it.row));
        let run = desk.run(
            step,
            &Batch {
                suites,
                versions: &versions,
                repeats: Some(repeats),
                decides: true,
            },
        )?;
        let summary = run.summary();
        if let Some(gap) = summary
            .unmeasured
            .first()
            .filter(|_| summary.trials.measured < summary.trials.planned)
        {
            let detail = "it is not known whether the finalist takes requests from its neighbours";
            return Err(Stop::Fault(Unmeasured::new(gap.cause, detail)));
        }
        let mostly_fires = |version, row: &Row| {
            2 * rows
                .seen(&run, Some(version), row)
                .iter()
                .filter(|seen| seen.fired)
                .count()
                > repeats as usize
        };
        Ok(Vec::from_iter(suspects.into_iter().filter(|it| {
            mostly_fires(FINALIST, &it.row) && !mostly_fires(CURRENT, &it.row)
        })))
    };
    let mut suspects = taken_among(
        borrow(desk, rows, &finalist.description),
        "trying the neighbours' own requests",
        1,
    )?;
    suspects.extend(known.iter().cloned());
    let is_cut = suspects.len() > MOST_SUSPECTS;
    suspects.truncate(MOST_SUSPECTS);
    let taken = taken_among(
        suspects,
        "repeating the requests that it seemed to take",
        REPEATS,
    )?;
    if taken.is_empty() && is_cut {
        let problem = Problem::warning(
            Code::NeighboursInDoubt,
            "it took some further requests from neighbours once, and those were not repeated",
        );
        desk.report(problem.remedy("run the neighbours' tests with --library after applying it"));
    }
    Ok(taken
        .into_iter()
        .map(|it| Taken {
            neighbour: it.neighbour,
            request: it.row.case.prompt,
        })
        .collect())
}

/// Of the requests that the nearest neighbours' own tests give them, those most like the new description.
fn borrow(desk: &AuthorSession<'_>, rows: &Rows, description: &str) -> Vec<Suspect> {
    let ours = desk
        .tests(SuiteKind::Trigger)
        .into_iter()
        .flat_map(|suite| &suite.cases);
    let ours = Vec::from_iter(
        ours.filter(|case| label(case, &desk.skill) == Some(true))
            .map(|case| &case.prompt),
    );
    let mut theirs = Vec::new();
    for neighbour in rows.neighbours(desk) {
        let project = skilltrial_formats::read(&skilltrial_formats::Request {
            paths: vec![neighbour.dir.to_string_lossy().into_owned()],
            cwd: desk.request.cwd.clone(),
            variables: desk.studio.host.variables().clone(),
            ..Default::default()
        });
        let cases = project
            .suites
            .into_iter()
            .filter(|suite| suite.kind == SuiteKind::Trigger)
            .flat_map(|it| it.cases);
        let own = cases
            .filter(|case| label(case, &neighbour) == Some(true) && !ours.contains(&&case.prompt));
        theirs.extend(own.map(|case| (case.prompt, neighbour.name.clone())));
    }
    theirs.sort_by_cached_key(|(prompt, _)| {
        (
            std::cmp::Reverse((similarity(prompt, description) * 1e6) as u64),
            prompt.clone(),
        )
    });
    theirs.dedup_by(|one, other| one.0 == other.0);
    let suspect = |(number, (prompt, neighbour)): (usize, (String, String))| {
        Some(Suspect {
            row: rows.new_row(format!("neighbour-{number}"), &prompt, false)?,
            neighbour,
        })
    };
    (1..=BORROWED).zip(theirs).filter_map(suspect).collect()
}
