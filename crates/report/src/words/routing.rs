//! Skills side by side, in words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use skilltrial_core::text::count;
use skilltrial_summary::{Agreement, Crowding, MissedRequest, Overlap, Routing, RoutingRow};

use super::{list, number};

/// The matrix as text, with its header first.
pub fn matrix(routing: &Routing) -> Vec<Vec<String>> {
    let header = ["meant for", "trials"]
        .into_iter()
        .chain(routing.skills.iter().map(String::as_str));
    let rows = routing.rows.iter().map(|row| {
        let fired = routing
            .skills
            .iter()
            .map(|skill| row.fired.get(skill).copied().unwrap_or(0));
        let cells = fired.chain([row.nothing]).map(|trials| {
            if trials == 0 {
                "·".into()
            } else {
                trials.to_string()
            }
        });
        [meant_for(row).to_owned(), row.trials.to_string()]
            .into_iter()
            .chain(cells)
            .collect()
    });
    [header.chain(["nothing"]).map(String::from).collect()]
        .into_iter()
        .chain(rows)
        .collect()
}

pub fn meant_for(row: &RoutingRow) -> &str {
    row.expected.as_deref().unwrap_or("(negatives)")
}

/// `pdf 12, docx 3, nothing 1`, for a matrix too wide to draw.
pub fn fired(row: &RoutingRow, most: usize) -> String {
    let nothing = (row.nothing > 0).then(|| format!("nothing {}", row.nothing));
    let skills = (!row.fired.is_empty()).then(|| by_count(&row.fired, most));
    list(skills.into_iter().chain(nothing), 2)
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
    let took = |rival, trials: usize, owner| {
        (trials > 0).then(|| format!("{rival} took {} meant for {owner}", count(trials, "trial")))
    };
    let both = (*together > 0).then(|| format!("both fired in {}", count(*together, "trial")));
    let parts: Vec<_> = [took(one, *by_one, other), took(other, *by_other, one), both]
        .into_iter()
        .flatten()
        .collect();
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
