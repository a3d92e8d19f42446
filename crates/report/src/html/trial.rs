//! One repeat of one case, with its arms side by side.

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{Cause, Grade, Grader, Outcome, PlannedCheck, Transcript, TrialResult};
use skilltrial_summary::Status;
use skilltrial_summary::trials::{Mark, MarkedTrial, holds};

use super::parts::{self, mark, sentence, text};
use super::timeline::timeline;
use super::{ArtifactPreview, PageLinks, RepeatPosition, SuiteView, output};
use crate::words::{self, number};

/// What one stored trial holds beyond its result.
pub struct TrialOutput {
    pub transcript: Transcript,
    pub previews: Vec<ArtifactPreview>,
    pub more_files: usize,
    /// A reviewer's note on the output.
    pub note: String,
}

/// What a reviewer can do. Arms and checks are named by their positions.
pub trait ReviewControls {
    /// `given` is a person's standing verdict.
    fn verdict(&self, arm: usize, check: usize, given: Option<bool>) -> Markup;
    fn note(&self, arm: usize, note: &str) -> Markup;
}

/// `works` has one entry for each arm.
pub fn trial(
    suite: SuiteView,
    spot: RepeatPosition,
    works: &[Option<TrialOutput>],
    links: &dyn PageLinks,
    controls: Option<&dyn ReviewControls>,
) -> Markup {
    let Some(case) = suite.planned.cases.get(spot.case) else {
        return html! {};
    };
    let sides = |title: &str, side: &dyn Fn(usize, &MarkedTrial, &TrialOutput) -> Markup| {
        html! {
            section {
                h2 { (title) }
                div.sides {
                    @for (position, (arm, work)) in suite.arms.iter().zip(works).enumerate() {
                        div.card {
                            @if suite.arms.len() > 1 { h3.arm { (arm.arm.id.name()) } }
                            @let trial = arm.cases.get(spot.case).and_then(|case| case.trials.get(spot.repeat as usize));
                            @match trial.zip(work.as_ref()) {
                                Some((trial, work)) => (side(position, trial, work)),
                                None => p.faint { "This trial has not run." },
                            }
                        }
                    }
                }
            }
        }
    };
    let repeats = suite
        .candidate()
        .and_then(|(arm, _)| arm.cases.get(spot.case))
        .map(|case| &case.trials);
    html! {
        div.title {
            h1 { "Case " (case.id) " " small { "trial " (spot.repeat + 1) } }
            span.marks {
                @for trial in repeats.into_iter().flatten().filter(|trial| trial.result.is_some()) {
                    span.here[trial.repeat == spot.repeat] {
                        @let href = links.trial(RepeatPosition { repeat: trial.repeat, ..spot });
                        (parts::linked_mark(trial.status(), &format!("trial {}", trial.repeat + 1), href.as_deref()))
                    }
                }
            }
        }
        @if !case.prompt.is_empty() { div.card.request tabindex="0" { (text(&case.prompt)) } }
        (sides("Checks", &|arm, trial, _| checks(arm, trial, controls)))
        (sides("Output", &|arm, _, work| html! {
            (output(work))
            @if let Some(controls) = controls {
                (controls.note(arm, &work.note))
            } @else if !work.note.is_empty() {
                p.note { span.tag.none { "note" } " " (text(&work.note)) }
            }
        }))
        (sides("Transcript", &|_, _, work| timeline(&work.transcript)))
    }
}

fn checks(arm: usize, trial: &MarkedTrial, controls: Option<&dyn ReviewControls>) -> Markup {
    let Some(result) = trial.result else {
        return html! {};
    };
    let status = trial.status();
    let set_aside = result
        .unmeasured
        .as_ref()
        .map(ToString::to_string)
        .or_else(|| result.forfeited.clone());
    html! {
        p { strong { (sentence(words::gate::status(status))) } " " small { (facts(result).join(" · ")) } }
        @if let Some(why) = &set_aside { div.evidence { (text(&sentence(why))) } }
        ul.checks {
            @for (position, (check, counted)) in trial.marks.iter().enumerate() {
                @let is_open = set_aside.is_none() && *counted != Mark::NotApplicable;
                @let controls = controls.filter(|_| is_open);
                @let id = controls.map(|_| format!("check-{arm}-{position}"));
                li id=[id] tabindex=[controls.map(|_| "0")] {
                    (mark(trial.check_status(position)))
                    div {
                        (text(&check.description))
                        @if check.weight == 0.0 { " " small { "not counted" } }
                        @let grades = standing_grades(result, position);
                        @for it in grades.iter().flatten() { (grade(it, check, grades[1].is_some())) }
                    }
                    @if let Some(controls) = controls {
                        (controls.verdict(arm, position, grades_by_person(result, position)))
                    }
                }
            }
        }
    }
}

fn facts(result: &TrialResult) -> Vec<String> {
    let fired = result
        .activations
        .iter()
        .map(|it| format!("{} in turn {}", it.skill, it.turn));
    let mut facts = vec![
        if result.activations.is_empty() {
            "no skill fired".into()
        } else {
            format!("fired {}", words::list(fired, 4))
        },
        count(result.turns as usize, "turn"),
        number::seconds(result.duration_ms as f64 / 1000.0),
    ];
    let (tokens, at_least) = (
        result.spend.tokens.total(),
        if result.spend.tokens_complete {
            ""
        } else {
            "≥"
        },
    );
    facts.extend(
        (tokens > 0).then(|| format!("{at_least}{} tokens", number::tokens(tokens as f64))),
    );
    facts.extend(
        result
            .spend
            .cost
            .known()
            .map(|_| number::cost(result.spend.cost)),
    );
    facts.extend(result.reused.then(|| "reused".to_owned()));
    facts.extend((!result.retried.is_empty()).then(|| count(result.retried.len() + 1, "attempt")));
    facts
}

/// The last grade by code or a judge, and the last by a person.
fn standing_grades(result: &TrialResult, check: usize) -> [Option<&Grade>; 2] {
    let last = |by_person| {
        result
            .grades
            .iter()
            .rfind(|it| it.check == check && (it.by == Grader::Person) == by_person)
    };
    [last(false), last(true)]
}

fn grades_by_person(result: &TrialResult, check: usize) -> Option<bool> {
    standing_grades(result, check)[1]?
        .outcome
        .score()
        .map(|score| score > 0.0)
}

fn grade(grade: &Grade, check: &PlannedCheck, is_reviewed: bool) -> Markup {
    let who = match &grade.by {
        Grader::Code => "code".to_owned(),
        Grader::Judge {
            model, votes: ..=1, ..
        } => format!("the judge ({model})"),
        Grader::Judge {
            model,
            votes,
            agreeing,
        } => {
            format!("the judge ({model}, {agreeing} of {votes} votes)")
        }
        Grader::Person => "a person".to_owned(),
    };
    let (said, evidence) = match &grade.outcome {
        Outcome::Scored {
            score, evidence, ..
        } => {
            let word = words::gate::status(Status::of_held(Some(holds(check, score.get()))));
            let is_whole = score.get() == 0.0 || score.get() == 1.0;
            (
                if is_whole {
                    word.to_owned()
                } else {
                    format!("{word} at {:.2}", score.get())
                },
                evidence.as_str(),
            )
        }
        Outcome::Unmeasured(fault) if fault.cause == Cause::AwaitingReview => {
            return html! { @if !is_reviewed { div { span.tag.open { "pending" } " " small { (sentence(&fault.detail)) } } } };
        }
        Outcome::Unmeasured(fault) => (fault.cause.to_string(), fault.detail.as_str()),
        Outcome::NotApplicable { reason } => ("not applicable".to_owned(), reason.as_str()),
    };
    html! {
        div.evidence.person[grade.by == Grader::Person] {
            small { (sentence(&who)) ": " (said) }
            @if !evidence.trim().is_empty() { div { (text(evidence.trim())) } }
        }
    }
}
