//! The sections on the tasks as a whole: the benchmark, the findings and the unstable checks.

use skilltrial_core::{Metric, SuiteKind};
use skilltrial_report::{MarkdownPage, number};
use skilltrial_summary::{Comparison, FindingKind, Resources, Summary};

use super::words::{MODEL_WRITTEN, UNVERIFIED, direction, rate, table_with};
use crate::explain::commentary::Commentary;
use crate::explain::compliance::Compliance;
use crate::explain::task_results::TaskResults;
use crate::skill_contents::SkillContents;

pub fn write_benchmark(page: &mut MarkdownPage, summary: &Summary) {
    page.heading(2, "Benchmark");
    let mut rows = table_with(&[
        "Suite",
        "Arm",
        "Pass rate",
        "Score",
        "Time",
        "Tokens",
        "Cost",
    ]);
    for suite in &summary.suites {
        if suite.kind == SuiteKind::Task {
            rows.push(vec![
                suite.id.clone(),
                suite.arm.to_string(),
                rate(suite, Metric::PassRate),
                rate(suite, Metric::Score),
                number::mean_and_sd(suite.resources.time_seconds, number::seconds),
                number::mean_and_sd(suite.resources.tokens, number::tokens),
                cost(&suite.resources),
            ]);
        }
    }
    page.table(&rows);
    page.list(None, summary.all_comparisons().map(describe_comparison));
}

fn cost(resources: &Resources) -> String {
    if resources.cost_usd.is_none() && resources.estimated_cost_usd.is_some() {
        return number::mean_and_sd(resources.estimated_cost_usd, number::dollars) + " (estimated)";
    }
    number::mean_and_sd(resources.cost_usd, number::dollars)
}

/// Repeated scripts are left out, since they have a section of their own.
pub fn write_findings(page: &mut MarkdownPage, summary: &Summary) {
    let findings = summary
        .findings
        .iter()
        .filter(|finding| finding.kind != FindingKind::RepeatedScript)
        .map(|finding| format!("{}: {}; {}", finding.suite, finding.message, finding.advice));
    page.list(Some((2, "Analysis")), findings);
}

pub fn write_unstable_checks(
    page: &mut MarkdownPage,
    contents: &SkillContents,
    tasks: &[TaskResults<'_>],
    commentary: &Commentary,
) {
    let mut rows = table_with(&[
        "Task",
        "Check",
        &format!("Instruction behind it {MODEL_WRITTEN}"),
        &format!("Why {MODEL_WRITTEN}"),
    ]);
    for (position, task) in tasks.iter().enumerate() {
        let unstable = task.unstable_checks();
        for (number, check) in (1..).zip(&task.case.checks) {
            if unstable.contains(&number) {
                let [instruction, why] = remark_cells(contents, commentary.audit(position), number);
                rows.push(vec![
                    task.case.id.clone(),
                    check.description.clone(),
                    instruction,
                    why,
                ]);
            }
        }
    }
    if rows.len() > 1 {
        page.heading(3, "Unstable checks");
        page.table(&rows);
    }
}

/// The instruction behind the check of this number, and why the check is unstable.
fn remark_cells(contents: &SkillContents, audit: Option<&Compliance>, check: usize) -> [String; 2] {
    let Some(audit) = audit else {
        return ["not examined".to_owned(), String::new()];
    };
    let Some(remark) = audit.remark_on(check) else {
        return [UNVERIFIED.to_owned(), String::new()];
    };
    let instruction = match contents.locate(&remark.instruction) {
        Some(place) => format!("“{}” ({place})", remark.instruction),
        None => "the skill is silent on it".to_owned(),
    };
    [instruction, remark.why.clone()]
}

fn describe_comparison(comparison: &Comparison) -> String {
    let Comparison {
        suite,
        arm,
        against,
        pass_rate,
        ..
    } = comparison;
    let change = number::delta(&pass_rate.delta);
    let verdict = direction(pass_rate.verdict);
    let mut text =
        format!("{suite}, {arm} against {against}: pass rate {change}, {verdict} on these cases");
    if let Some(p) = pass_rate.p {
        text += &format!(" ({})", number::p_value(p));
    }
    text
}
