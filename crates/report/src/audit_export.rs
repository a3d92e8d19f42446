//! An audit for programs and spreadsheets: JSON and CSV.

use serde::Serialize;
use serde_json::Value;
use skilltrial_audit::{Advice, Audit, ListingCheck, Row};
use skilltrial_core::Problem;
use skilltrial_summary::SCHEMA;

use crate::csv::cell;
use crate::words::audit as words;

/// The columns of the CSV, each a place in a skill's JSON.
const COLUMNS: [&str; 36] = [
    "name",
    "path",
    "advice",
    "evidence",
    "next",
    "listing_tokens",
    "body_tokens",
    "listed",
    "tests/triggers",
    "tests/tasks",
    "recall/value",
    "recall/low",
    "recall/high",
    "false_firing/value",
    "false_firing/low",
    "false_firing/high",
    "gain/value",
    "gain/low",
    "gain/high",
    "cost_per_use_usd/mean",
    "cost_per_use_usd/at_least",
    "estimated_cost_per_use_usd/mean",
    "loses_to",
    "out_of_date",
    "trigger_run/realism",
    "task_run/realism",
    "usage/offered",
    "usage/fired",
    "usage/explicit",
    "usage/corrected",
    "model_change/recall/old",
    "model_change/recall/new",
    "model_change/recall/shown",
    "model_change/gain/old",
    "model_change/gain/new",
    "model_change/gain/shown",
];

#[derive(Serialize)]
pub struct AuditDocument<'a> {
    schema: u32,
    /// How the counts of tokens were made.
    token_estimate: &'static str,
    model: Option<&'a str>,
    against: Option<&'a str>,
    listing: Option<&'a ListingCheck>,
    skills: Vec<SkillEntry<'a>>,
    problems: &'a [Problem],
}

#[derive(Serialize)]
struct SkillEntry<'a> {
    #[serde(flatten)]
    row: &'a Row,
    loses_to: Option<&'a String>,
    advice: Advice,
    evidence: String,
    next: Option<String>,
}

impl<'a> AuditDocument<'a> {
    pub fn new(audit: &'a Audit) -> Self {
        let entry = |row: &'a Row| SkillEntry {
            row,
            loses_to: row.main_rival().map(|(name, _)| name),
            advice: row.reason.advice(),
            evidence: words::evidence(row, &audit.choice),
            next: words::next_command(row, &audit.choice),
        };
        Self {
            schema: SCHEMA,
            token_estimate: "four bytes each",
            model: audit.choice.model.as_deref(),
            against: audit.choice.old_model.as_deref(),
            listing: audit.listing.as_ref(),
            skills: audit.rows.iter().map(entry).collect(),
            problems: &audit.problems,
        }
    }

    /// One row for each skill. What is unknown is an empty cell, and no cell can become a formula.
    pub fn csv(&self) -> String {
        let mut table = COLUMNS.join(",").replace('/', "_") + "\r\n";
        for entry in &self.skills {
            let entry = serde_json::to_value(entry).unwrap_or_default();
            let cells = COLUMNS.map(|place| match entry.pointer(&format!("/{place}")) {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => cell(text),
                Some(number) => number.to_string(),
            });
            table += &(cells.join(",") + "\r\n");
        }
        table
    }
}
