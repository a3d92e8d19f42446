//! The result of `ablate`: the skill's outline, with each part's verdict.

use skilltrial_ablation::{Coverage, PartResult};

use super::Style;
use super::page::{TerminalPage, Tone, clip};
use crate::words::{coverage as words, number};

const LINES_END: usize = 9;
const TOKENS_END: usize = 17;
const VERDICT_COLUMN: usize = 19;
const TITLE_COLUMN: usize = 33;
const MOST_CHECKS: usize = 3;

pub fn coverage(coverage: &Coverage, style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    page.flow_under(0, Tone::Strong, &words::headline(coverage));
    page.flow_under(0, Tone::Faint, &words::setting(coverage));
    for warning in words::warnings(coverage) {
        page.flow_under(0, Tone::Doubtful, &warning);
    }
    page.blank();
    page.right(LINES_END, Tone::Faint, "lines")
        .right(TOKENS_END, Tone::Faint, "tokens")
        .tab(VERDICT_COLUMN)
        .put(Tone::Faint, "verdict")
        .tab(TITLE_COLUMN)
        .put(Tone::Faint, "part")
        .end();
    let in_body = coverage.parts.iter().filter(|part| !part.is_file);
    // A title above all the other parts would only push them to the right.
    let top = in_body.skip(1).map(|part| part.depth).min().unwrap_or(0);
    for part in &coverage.parts {
        row(&mut page, part, 2 * part.depth.saturating_sub(top));
    }
    page.blank();
    for note in words::notes(coverage) {
        page.flow_under(0, Tone::Faint, &note);
    }
    page.finish()
}

fn row(page: &mut TerminalPage, part: &PartResult, indent: usize) {
    page.right(LINES_END, Tone::Faint, &words::place(part))
        .right(TOKENS_END, Tone::Plain, &number::tokens(part.tokens as f64))
        .tab(VERDICT_COLUMN)
        .put(words::status(part.verdict).into(), part.verdict.label())
        .tab(TITLE_COLUMN + indent);
    let title = clip(&part.title, page.room());
    page.put(Tone::Plain, &title).end();
    let detail = VERDICT_COLUMN + 2;
    if let Some(remark) = words::remark(part) {
        page.gap(detail).flow(Tone::Faint, &remark);
    }
    let cap = page.cap(MOST_CHECKS);
    for check in part.checks.iter().take(cap) {
        page.gap(detail)
            .flow(Tone::Plain, &words::affected_check(check));
        if let Some(trial) = check.trial.as_ref().filter(|_| check.confirmed) {
            page.gap(detail).flow(Tone::Faint, &words::example(trial));
            if page.verbose {
                page.gap(detail).flow(Tone::Faint, &trial.folder);
            }
        }
    }
    page.more(detail, part.checks.len(), cap, "check");
    if page.verbose {
        for check in &part.mapped_checks {
            page.gap(detail)
                .flow(Tone::Faint, &format!("checked by \"{check}\""));
        }
    }
}
