//! The summary of a run, from its heading to its verdict.

use skilltrial_core::text::count;
use skilltrial_summary::Summary;

use super::page::{TerminalPage, Tone, clip, width};
use super::{Style, agents, problems, routing, suites};
use crate::words::{self, number};

const NOTICE_COLUMN: usize = 14;

pub fn terminal(summary: &Summary, style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    heading(&mut page, summary);
    suites::draw(&mut page, summary);
    agents::draw(&mut page, summary);
    routing::draw(&mut page, summary);
    if let Some(gate) = &summary.overall_gate {
        page.blank();
        page.symbol(gate.status).flow(
            Tone::Plain,
            &format!("overall {}", words::gate::sentence(gate)),
        );
    }
    page.blank();
    gaps(&mut page, summary);
    page.blank();
    problems::draw_capped(&mut page, &summary.problems);
    page.blank();
    verdict(&mut page, summary);
    page.finish()
}

fn notice(page: &mut TerminalPage, tone: Tone, label: &str, text: &str) {
    page.put(tone, label)
        .tab(NOTICE_COLUMN)
        .flow(Tone::Plain, text);
}

fn heading(page: &mut TerminalPage, summary: &Summary) {
    if let Some(heading) = words::run::heading(summary) {
        page.flow_under(2, Tone::Strong, &heading);
    }
    match words::run::rehearsal(summary) {
        Some((true, text)) => notice(page, Tone::Good, "✓ rehearsal", &text),
        Some((false, text)) => notice(page, Tone::Doubtful, "! rehearsal", &text),
        None => {}
    }
    if page.verbose {
        for rehearsal in summary
            .setting
            .iter()
            .flat_map(|setting| &setting.rehearsals)
        {
            let tools = count(rehearsal.tools.len(), "tool");
            let tokens = number::tokens(rehearsal.request_tokens as f64);
            let text = format!(
                "{}: {tools}, about {tokens} tokens in the first request",
                rehearsal.arm
            );
            page.tab(NOTICE_COLUMN).flow(Tone::Faint, &text);
        }
    }
    if let Some((label, statement)) = words::run::model_source(summary) {
        notice(page, Tone::Doubtful, &format!("! {label}"), statement);
    }
}

fn gaps(page: &mut TerminalPage, summary: &Summary) {
    let next = summary.next.as_ref().map(|next| next.text.as_str());
    if summary.trials.unmeasured > 0 {
        let text = format!(
            "{}, counted neither for nor against the skill",
            count(summary.trials.unmeasured, "trial")
        );
        notice(page, Tone::Doubtful, "? unmeasured", &text);
    }
    for gap in &summary.unmeasured {
        page.gap(2)
            .put(Tone::Plain, &format!("{} × {}", gap.trials, gap.cause))
            .end();
        for (case, detail) in gap.details.iter().take(page.cap(1)) {
            let text = format!("{case}: {detail}");
            let text = if page.verbose {
                text
            } else {
                clip(&text, 2 * page.room())
            };
            page.gap(4).block(Tone::Faint, &text);
        }
        if next != Some(gap.remedy) {
            page.gap(4)
                .put(Tone::Faint, "→")
                .gap(1)
                .flow(Tone::Plain, gap.remedy);
        }
    }
    let skipped = count(summary.trials.skipped, "trial");
    match &summary.stopped {
        Some(stopped) => notice(
            page,
            Tone::Doubtful,
            "? stopped",
            &format!("{stopped}; {skipped} never started"),
        ),
        None if summary.has_trials_to_run() => notice(
            page,
            Tone::Doubtful,
            "? skipped",
            &format!("{skipped} never started"),
        ),
        None => {}
    }
    if let Some(text) = words::run::partial(summary) {
        notice(page, Tone::Doubtful, "! partial", &text);
    }
}

fn verdict(page: &mut TerminalPage, summary: &Summary) {
    page.put(summary.status().into(), words::run::verdict(summary));
    for part in words::run::totals(summary) {
        page.gap(3).need(width(&part), 2).put(Tone::Plain, &part);
    }
    page.end();
    let label = |page: &mut TerminalPage, label| {
        page.gap(2).put(Tone::Faint, label).tab(11);
    };
    if let Some(next) = &summary.next {
        label(page, "next:");
        page.flow(Tone::Plain, &next.text);
        if let Some(step) = &next.step {
            label(page, "then:");
            page.put(Tone::Strong, &words::command::of(step)).end();
        }
    }
    if let Some(run) = &summary.run
        && !page.verbose
    {
        label(page, "details:");
        page.put(Tone::Plain, &format!("skilltrial report {run} --verbose"))
            .end();
    }
}
