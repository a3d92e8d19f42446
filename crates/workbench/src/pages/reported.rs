//! The results that MCP clients reported for a skill. They are shown apart from runs, and marked as
//! unverified.

use maud::{Markup, html};
use skilltrial_history::{ReportedResult, ReportedRun};
use skilltrial_project::SkillUnderTest;
use skilltrial_report::html::parts;
use skilltrial_summary::Status;

pub fn section(tested: &SkillUnderTest) -> Markup {
    let runs = ReportedRun::all_of(tested);
    html! {
        @if !runs.is_empty() {
            section #reported {
                h2 {
                    "Reported by your agent "
                    small { "skilltrial did not see these run, and they decide no gate" }
                }
                @for (position, run) in runs.iter().enumerate() {
                    details.card open[position == 0] {
                        (heading(run, tested))
                        ul.tests.plain { @for result in &run.results { (row(result)) } }
                    }
                }
            }
        }
    }
}

fn heading(run: &ReportedRun, tested: &SkillUnderTest) -> Markup {
    html! {
        summary {
            strong { (run.counts()) } " " span.tag.none { "unverified" }
            @if run.is_out_of_date(tested) { " " span.tag.open { "out of date" } }
            div.faint.small {
                (run.client) " · " (run.model) " · " (run.method) " · "
                (parts::time(&run.reported_at))
            }
        }
    }
}

fn row(result: &ReportedResult) -> Markup {
    let remark = match (result.passed_without_skill, result.should_trigger) {
        (Some(true), _) => "passes without the skill",
        (Some(false), _) => "fails without the skill",
        (None, Some(true)) => "should fire",
        (None, Some(false)) => "should stay quiet",
        (None, None) => "task",
    };
    html! {
        li {
            (parts::mark(Status::of_held(Some(result.passed))))
            div {
                span dir="auto" { (result.prompt) } " " small { (remark) }
                @if !result.note.is_empty() { div.faint.small dir="auto" { (result.note) } }
            }
        }
    }
}
