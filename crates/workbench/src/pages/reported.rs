//! Results that an MCP client reported. They stand apart from runs, and say that nobody checked them.

use maud::{Markup, html};
use skilltrial_mcp::reported::{Report, Reported};
use skilltrial_report::html::parts;

use crate::app::App;
use crate::served_skill::ServedSkill;

pub fn section(app: &App, subject: &ServedSkill) -> Markup {
    let reports = Report::all_of(&subject.skill, &app.context());
    html! {
        @if !reports.is_empty() {
            section #reported {
                h2 { "Reported by your agent " small { "skilltrial did not see these run, and they decide no gate" } }
                @for (position, report) in reports.iter().enumerate() {
                    details.card open[position == 0] {
                        summary {
                            strong { (report.counts()) } " " span.tag.none { "unverified" }
                            @if report.is_out_of_date(&subject.skill, &subject.suites) { " " span.tag.open { "out of date" } }
                            div.faint.small {
                                (report.client) " · " (report.model) " · " (report.method) " · " (parts::time(&report.at))
                            }
                        }
                        ul.tests.plain { @for result in &report.results { (row(result)) } }
                    }
                }
            }
        }
    }
}

fn row(result: &Reported) -> Markup {
    let what = match (result.passed_without_skill, result.should_trigger) {
        (Some(true), _) => "passes without the skill",
        (Some(false), _) => "fails without the skill",
        (None, Some(true)) => "should fire",
        (None, Some(false)) => "should stay quiet",
        (None, None) => "task",
    };
    html! {
        li {
            (parts::mark(parts::held(Some(result.passed))))
            div {
                span dir="auto" { (result.prompt) } " " small { (what) }
                @if !result.note.is_empty() { div.faint.small dir="auto" { (result.note) } }
            }
        }
    }
}
