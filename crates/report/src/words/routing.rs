//! Skills side by side, in words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use skilltrial_core::text::count;
use skilltrial_summary::{Agreement, Crowding, MissedRequest, Overlap, Routing, RoutingRow};

use super::{list, number};

/// The matrix as text, with its header first.
pub fn matrix(routing: &Routing) -> Vec<Vec<String>> {
    let mut header = vec!["meant for".to_owned(), "trials".to_owned()];
    header.extend(routing.skills.iter().cloned());
    header.push("nothing".to_owned());
    let cell = |trials: usize| match trials {
        0 => "·".to_owned(),
        _ => trials.to_string(),
    };
    let mut matrix = vec![header];
    for row in &routing.rows {
        let mut cells = vec![meant_for(row).to_owned(), row.trials.to_string()];
        for skill in &routing.skills {
            cells.push(cell(row.fired.get(skill).copied().unwrap_or(0)));
        }
        cells.push(cell(row.nothing));
        matrix.push(cells);
    }
    matrix
}

pub fn meant_for(row: &RoutingRow) -> &str {
    row.expected.as_deref().unwrap_or("(negatives)")
}

/// `pdf 12, docx 3, nothing 1`, for a matrix too wide to draw.
pub fn fired(row: &RoutingRow, most: usize) -> String {
    let mut parts = Vec::new();
    if !row.fired.is_empty() {
        parts.push(by_count(&row.fired, most));
    }
    if row.nothing > 0 {
        parts.push(format!("nothing {}", row.nothing));
    }
    parts.join(", ")
}

pub fn taken_by(miss: &MissedRequest) -> String {
    if miss.taken_by.is_empty() {
        "nothing".to_owned()
    } else {
        by_count(&miss.taken_by, 5)
    }
}

fn by_count(counts: &BTreeMap<String, usize>, most: usize) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|(_, trials)| Reverse(**trials));
    list(
        counts
            .iter()
            .map(|(skill, trials)| format!("{skill} {trials}")),
        most,
    )
}

/// `docx and pdf: docx took 3 trials meant for pdf; both fired in 1 trial`.
pub fn overlap(overlap: &Overlap) -> String {
    let Overlap {
        skills: [one, other],
        took: [by_one, by_other],
        together,
    } = overlap;
    let mut parts = Vec::new();
    for (rival, trials, owner) in [(one, *by_one, other), (other, *by_other, one)] {
        if trials > 0 {
            let trials = count(trials, "trial");
            parts.push(format!("{rival} took {trials} meant for {owner}"));
        }
    }
    if *together > 0 {
        parts.push(format!("both fired in {}", count(*together, "trial")));
    }
    format!("{one} and {other}: {}", parts.join("; "))
}

/// One sentence for each way in which descriptions were lost, naming at most `most` skills in each.
pub fn crowding(crowding: &Crowding, most: usize) -> Vec<String> {
    let Crowding {
        arm,
        installed,
        cut,
        name_only,
        unlisted,
    } = crowding;
    let ways = [
        (name_only, "listed by name only"),
        (cut, "cut short"),
        (unlisted, "not listed"),
    ];
    let ways = ways.into_iter().filter(|(skills, _)| !skills.is_empty());
    let all = count(*installed, "skill");
    ways.map(|(skills, how)| {
        format!(
            "{} of {all} {how} in {arm}: {}",
            skills.len(),
            list(skills, most)
        )
    })
    .collect()
}

pub fn agreement(agreement: &Agreement, most: usize) -> String {
    let Agreement {
        suite,
        real,
        pairs,
        agreeing,
        rate,
        differing,
        ..
    } = agreement;
    let text = format!(
        "simulated selection agreed with {real} in {agreeing} of {} of {suite}, {}",
        count(*pairs, "trial"),
        number::rate(rate)
    );
    match differing.len() {
        0 => text,
        1 => format!("{text}; it differed on case {}", list(differing, most)),
        _ => format!("{text}; it differed on cases {}", list(differing, most)),
    }
}
