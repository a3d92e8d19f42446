//! The one test of the finalist: against the current description, both drawn afresh, on unseen requests.

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_core::{Code, Problem};
use skilltrial_report::number;
use skilltrial_stats::{Paired, RISK, Reading, Series};
use skilltrial_summary::Estimate;

use super::neighbours::Suspect;
use super::rows::{Row, Rows, Seen};
use crate::Verdict;
use crate::design::requests::{self, Wanted};
use crate::desk::{AuthorSession, Batch, CURRENT, Version};
use crate::outcome::Stop;
use crate::wording::{are_near, keywords};

pub const HELD_OUT: usize = 30;
/// With fewer, even a large gain would seldom be shown, so no trial is spent on them.
const FEWEST: usize = 20;
/// Some will be doubtful.
pub const TO_DRAFT: Wanted = Wanted {
    fires: 18,
    quiet: 18,
};
pub const FINALIST: &str = "finalist";

#[derive(Default, Serialize)]
pub struct Confirmation {
    requests: usize,
    /// They were drafted for this, and so are model-labelled.
    fresh: bool,
    /// `None` if there were too few requests to run.
    test: Option<Test>,
    #[serde(skip)]
    pub suspects: Vec<Suspect>,
}

#[derive(Serialize)]
struct Test {
    run: String,
    before: Rates,
    after: Rates,
    /// Requests that only the finalist got right, and that only the current description did.
    fixed: usize,
    broke: usize,
    unmeasured: usize,
    /// One-sided, with the unmeasured trials counted against the finalist.
    p: f64,
    /// The same, had they all gone its way.
    #[serde(skip)]
    p_at_best: f64,
}

#[derive(Serialize)]
struct Rates {
    accuracy: Estimate,
    #[serde(rename = "recall.yes")]
    fires: Estimate,
    #[serde(rename = "recall.no")]
    quiet: Estimate,
}

/// New requests from a model that is not shown the finalist. Doubtful ones are left out.
pub fn fresh_rows(
    desk: &AuthorSession<'_>,
    rows: &Rows,
    searched: &[Row],
) -> Result<Vec<Row>, Stop> {
    let drafts = match requests::draft(desk, &[], TO_DRAFT) {
        Err(Stop::Unusable(why)) => {
            desk.report(Problem::warning(Code::UnusableReply, why));
            Vec::new()
        }
        drafts => drafts?,
    };
    let mut known = Vec::from_iter(searched.iter().map(|row| keywords(&row.case.prompt)));
    let mut fresh: Vec<Row> = Vec::new();
    for (number, draft) in (1..).zip(drafts).filter(|(_, draft)| draft.doubt.is_none()) {
        let words = keywords(&draft.query);
        let has_room = fresh
            .iter()
            .filter(|row| row.fires == draft.should_trigger)
            .count()
            < HELD_OUT / 2;
        if has_room && !known.iter().any(|other| are_near(&words, other)) {
            known.push(words);
            fresh.extend(rows.new_row(
                format!("fresh-{number}"),
                &draft.query,
                draft.should_trigger,
            ));
        }
    }
    Ok(fresh)
}

pub fn versions(desk: &AuthorSession<'_>, finalist: &str) -> [Version; 2] {
    [(FINALIST, finalist), (CURRENT, &desk.skill.text)].map(|(name, text)| Version {
        name: name.into(),
        text: text.into(),
    })
}

pub fn confirm(
    desk: &AuthorSession<'_>,
    rows: &Rows,
    unseen: &[Row],
    fresh: bool,
    finalist: &str,
) -> Result<Confirmation, Stop> {
    let mut confirmation = Confirmation {
        requests: unseen.len(),
        fresh,
        ..Confirmation::default()
    };
    if unseen.len() < FEWEST {
        return Ok(confirmation);
    }
    let batch = Batch {
        suites: rows.suites(unseen),
        versions: &versions(desk, finalist),
        repeats: Some(1),
        decides: true,
    };
    let run = desk.run(
        &format!(
            "confirming the finalist on {}",
            count(unseen.len(), "unseen request")
        ),
        &batch,
    )?;
    let [before, after] = [CURRENT, FINALIST].map(|version| {
        Vec::from_iter(
            unseen
                .iter()
                .map(|row| rows.seen(&run, Some(version), row).pop()),
        )
    });
    let (mut paired, mut at_best) = (Paired::default(), Paired::default());
    let (mut fixed, mut broke) = (0, 0);
    for (row, (old, new)) in unseen.iter().zip(before.iter().zip(&after)) {
        let [was_right, is_right] = [old, new].map(|seen| right(row, seen));
        paired.add(&[reading(is_right)], &[reading(was_right)]);
        at_best.add(
            &[is_right.unwrap_or(true).into()],
            &[was_right.unwrap_or(false).into()],
        );
        fixed += usize::from((was_right, is_right) == (Some(false), Some(true)));
        broke += usize::from((was_right, is_right) == (Some(true), Some(false)));
        let rival = old.as_ref().and_then(|old| old.rival.clone());
        let rival =
            rival.filter(|_| !row.fires && (was_right, is_right) == (Some(true), Some(false)));
        confirmation.suspects.extend(rival.map(|neighbour| Suspect {
            row: row.clone(),
            neighbour,
        }));
    }
    confirmation.test = Some(Test {
        run: run.manifest.plan.id,
        unmeasured: before
            .iter()
            .chain(&after)
            .filter(|seen| seen.is_none())
            .count(),
        before: Rates::of(unseen, &before),
        after: Rates::of(unseen, &after),
        fixed,
        broke,
        p: paired.one_sided(),
        p_at_best: at_best.one_sided(),
    });
    Ok(confirmation)
}

fn right(row: &Row, seen: &Option<Seen>) -> Option<bool> {
    seen.as_ref().map(|seen| seen.fired == row.fires)
}

fn reading(is_right: Option<bool>) -> Reading {
    is_right.map_or(Reading::UNKNOWN, Reading::from)
}

impl Rates {
    fn of(rows: &[Row], seen: &[Option<Seen>]) -> Self {
        let rate = |label: Option<bool>| {
            let mut series = Series::default();
            let own = rows
                .iter()
                .zip(seen)
                .enumerate()
                .filter(|(_, (row, _))| label.is_none_or(|it| it == row.fires));
            own.for_each(|(case, (row, seen))| series.add(case, reading(right(row, seen))));
            series.rate().into()
        };
        Self {
            accuracy: rate(None),
            fires: rate(Some(true)),
            quiet: rate(Some(false)),
        }
    }
}

impl Confirmation {
    pub fn verdict(&self) -> (Verdict, String) {
        let Some(test) = &self.test else {
            let unseen = count(self.requests, "unseen request");
            return (
                Verdict::Unconfirmed,
                format!(
                    "it did better in the search, but {unseen} cannot confirm that; it takes {FEWEST}"
                ),
            );
        };
        let figures = format!(
            "it fixed {} and broke {} of {} ({})",
            test.fixed,
            test.broke,
            count(self.requests, "unseen request"),
            number::p_value(test.p)
        );
        if test.p <= RISK {
            (Verdict::Improved, figures)
        } else if test.p_at_best <= RISK {
            (
                Verdict::NotMeasured,
                format!(
                    "{figures}, and it turns on {}; --resume runs them again",
                    count(test.unmeasured, "unmeasured trial")
                ),
            )
        } else {
            (Verdict::NotShown, figures)
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let Some(Test {
            run,
            before,
            after,
            unmeasured,
            ..
        }) = &self.test
        else {
            return Vec::new();
        };
        let kind = if self.fresh {
            "fresh, model-labelled request"
        } else {
            "held-out request"
        };
        let row = |name: &str, old: &str, new: &str| format!("  {name:<24}{old:<16}{new}");
        let rates = |name, rate: fn(&Rates) -> &Estimate| {
            row(
                name,
                &number::rate(rate(before)),
                &number::rate(rate(after)),
            )
        };
        let mut lines = vec![
            String::new(),
            format!("Confirmation   {}, run {run}", count(self.requests, kind)),
            row("", "before", "after"),
            rates("accuracy", |rates| &rates.accuracy),
            rates("fires when it should", |rates| &rates.fires),
            rates("quiet when it should", |rates| &rates.quiet),
        ];
        lines.extend((*unmeasured > 0).then(|| {
            format!(
                "  {} counted against the finalist",
                count(*unmeasured, "unmeasured trial")
            )
        }));
        lines
    }
}
