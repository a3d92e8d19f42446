//! One repeat of one case, with its arms side by side.

use maud::{Markup, html};
use skilltrial_summary::trials::MarkedTrial;

use super::checks::checks;
use super::parts::{self, text};
use super::transcript::transcript;
use super::{PageLinks, RepeatPosition, ReviewControls, SuiteView, TrialOutput, output};

/// `outputs` has one entry for each arm. Without `controls`, the page can only be read.
pub fn trial(
    suite: SuiteView,
    position: RepeatPosition,
    outputs: &[Option<TrialOutput>],
    links: &dyn PageLinks,
    controls: Option<&dyn ReviewControls>,
) -> Markup {
    let Some(case) = suite.planned.cases.get(position.case) else {
        return html! {};
    };
    let section = |title: &str, card: &dyn Fn(ArmColumn) -> Markup| {
        html! { section { h2 { (title) } (side_by_side(suite, position, outputs, card)) } }
    };
    html! {
        div.title {
            h1 { "Case " (case.id) " " small { "trial " (position.repeat + 1) } }
            span.marks { (links_to_repeats(suite, position, links)) }
        }
        @if !case.prompt.is_empty() { div.card.request tabindex="0" { (text(&case.prompt)) } }
        (section("Checks", &|column| checks(column.arm, column.trial, controls)))
        (section("Output", &|column| output_with_note(column, controls)))
        (section("Transcript", &|column| transcript(&column.output.transcript)))
    }
}

/// The trial of one arm.
struct ArmColumn<'a> {
    /// The position of the arm in its suite.
    arm: usize,
    trial: &'a MarkedTrial<'a>,
    output: &'a TrialOutput,
}

/// A card for each arm, which `card` fills if the arm's trial has run.
fn side_by_side(
    suite: SuiteView,
    position: RepeatPosition,
    outputs: &[Option<TrialOutput>],
    card: &dyn Fn(ArmColumn) -> Markup,
) -> Markup {
    html! {
        div.sides {
            @for (arm, (trials, output)) in suite.arms.iter().zip(outputs).enumerate() {
                div.card {
                    @if suite.arms.len() > 1 { h3.arm { (trials.arm.id.name()) } }
                    @match (position.trial_in(trials), output) {
                        (Some(trial), Some(output)) => (card(ArmColumn { arm, trial, output })),
                        _ => p.faint { "This trial has not run." },
                    }
                }
            }
        }
    }
}

/// A mark for each repeat of the case that has a result on the arm under test.
fn links_to_repeats(suite: SuiteView, current: RepeatPosition, links: &dyn PageLinks) -> Markup {
    let candidate = suite.candidate();
    let Some(case) = candidate.and_then(|(arm, _)| arm.cases.get(current.case)) else {
        return html! {};
    };
    html! {
        @for trial in case.trials.iter().filter(|trial| trial.result.is_some()) {
            @let href = links.trial(suite.repeat_at(current.case, trial.repeat));
            @let label = format!("trial {}", trial.repeat + 1);
            span.here[trial.repeat == current.repeat] {
                (parts::linked_mark(trial.status(), &label, href.as_deref()))
            }
        }
    }
}

fn output_with_note(column: ArmColumn, controls: Option<&dyn ReviewControls>) -> Markup {
    let note = &column.output.note;
    html! {
        (output(column.output))
        @if let Some(controls) = controls {
            (controls.note(column.arm, note))
        } @else if !note.is_empty() {
            p.note { span.tag.none { "note" } " " (text(note)) }
        }
    }
}
