//! The checks of one trial, each with its grades and their evidence.

use maud::{Markup, html};
use skilltrial_core::text::{check_in_words, count};
use skilltrial_core::{Cause, Grade, Grader, Outcome, PlannedCheck, TrialResult};
use skilltrial_summary::Status;
use skilltrial_summary::trials::{Mark, MarkedTrial};

use super::parts::{mark, sentence, text};
use crate::words::{self, number};

/// The forms with which a person reviews a trial. Arms and checks are named by their positions.
pub trait ReviewControls {
    /// `given` is the verdict that a person has already given.
    fn verdict(&self, arm: usize, check: usize, given: Option<bool>) -> Markup;
    fn note(&self, arm: usize, note: &str) -> Markup;
}

/// `arm` is the position of the trial's arm.
pub fn checks(arm: usize, trial: &MarkedTrial, controls: Option<&dyn ReviewControls>) -> Markup {
    let Some(result) = trial.result else {
        return html! {};
    };
    // No verdict on a check can change a trial that was unmeasured or forfeited.
    let overruled_by = match &result.unmeasured {
        Some(fault) => Some(fault.to_string()),
        None => result.forfeited.clone(),
    };
    html! {
        p {
            strong { (sentence(words::gate::status(trial.status()))) } " "
            small { (facts(result).join(" · ")) }
        }
        @if let Some(why) = &overruled_by { div.evidence { (text(&sentence(why))) } }
        ul.checks {
            @for (position, (check, counts_for)) in trial.marks.iter().enumerate() {
                @let grades = LatestGrades::of(result, position);
                @let content = describe(check, trial.check_status(position), &grades);
                @let can_be_reviewed = overruled_by.is_none() && *counts_for != Mark::NotApplicable;
                @match controls {
                    Some(controls) if can_be_reviewed => {
                        li id={ "check-" (arm) "-" (position) } tabindex="0" {
                            (content)
                            (controls.verdict(arm, position, grades.verdict_of_person()))
                        }
                    }
                    _ => li { (content) },
                }
            }
        }
    }
}

/// What fired in a trial, and what the trial took.
fn facts(result: &TrialResult) -> Vec<String> {
    let spend = &result.spend;
    let mut facts = vec![
        skills_fired(result),
        count(result.turns as usize, "turn"),
        number::seconds(result.duration_ms as f64 / 1000.0),
    ];
    if spend.tokens.total() > 0 {
        let at_least = if spend.tokens_complete { "" } else { "≥" };
        let tokens = number::tokens(spend.tokens.total() as f64);
        facts.push(format!("{at_least}{tokens} tokens"));
    }
    if spend.cost.known().or(spend.estimated_usd).is_some() {
        facts.push(number::cost(*spend));
    }
    if result.reused {
        facts.push("reused".to_owned());
    }
    if !result.retried.is_empty() {
        facts.push(count(result.retried.len() + 1, "attempt"));
    }
    facts
}

fn skills_fired(result: &TrialResult) -> String {
    if result.activations.is_empty() {
        return "no skill fired".to_owned();
    }
    let activations = result.activations.iter();
    let skills = activations.map(|fired| format!("{} in turn {}", fired.skill, fired.turn));
    format!("fired {}", words::list(skills, 4))
}

/// The grades of one check that have not been replaced by later ones.
struct LatestGrades<'a> {
    /// The grade by code or by a judge.
    automatic: Option<&'a Grade>,
    by_person: Option<&'a Grade>,
}

impl<'a> LatestGrades<'a> {
    fn of(result: &'a TrialResult, check: usize) -> Self {
        let grades = || result.grades.iter().filter(|grade| grade.check == check);
        Self {
            automatic: grades().rfind(|grade| grade.by != Grader::Person),
            by_person: grades().rfind(|grade| grade.by == Grader::Person),
        }
    }

    fn verdict_of_person(&self) -> Option<bool> {
        Some(self.by_person?.outcome.score()? > 0.0)
    }
}

fn describe(check: &PlannedCheck, status: Status, grades: &LatestGrades) -> Markup {
    html! {
        (mark(status))
        div {
            (text(&check_in_words(&check.description)))
            @if check.weight == 0.0 { " " small { "not counted" } }
            @for grade in grades.automatic.into_iter().chain(grades.by_person) {
                @match &grade.outcome {
                    Outcome::Unmeasured(fault) if fault.cause == Cause::AwaitingReview => {
                        @if grades.by_person.is_none() { (pending(&fault.detail)) }
                    }
                    _ => (describe_grade(grade, check)),
                }
            }
        }
    }
}

fn pending(detail: &str) -> Markup {
    html! { div { span.tag.open { "pending" } " " small { (sentence(detail)) } } }
}

fn describe_grade(grade: &Grade, check: &PlannedCheck) -> Markup {
    let (finding, evidence) = match &grade.outcome {
        Outcome::Scored {
            score, evidence, ..
        } => (describe_score(score.get(), check), evidence.trim()),
        Outcome::Unmeasured(fault) => (fault.cause.to_string(), fault.detail.trim()),
        Outcome::NotApplicable { reason } => ("not applicable".to_owned(), reason.trim()),
    };
    html! {
        div.evidence.person[grade.by == Grader::Person] {
            small { (sentence(&describe_grader(&grade.by))) ": " (finding) }
            @if !evidence.is_empty() { div { (text(evidence)) } }
        }
    }
}

/// Whether the check held, with the score if that lies between 0 and 1.
fn describe_score(score: f64, check: &PlannedCheck) -> String {
    let word = words::gate::status(Status::of_held(Some(check.holds(score))));
    if score == 0.0 || score == 1.0 {
        word.to_owned()
    } else {
        format!("{word} at {score:.2}")
    }
}

fn describe_grader(grader: &Grader) -> String {
    match grader {
        Grader::Code => "code".to_owned(),
        Grader::Judge {
            model,
            votes,
            agreeing,
            blind,
        } => {
            let mut details = vec![model.clone()];
            if *votes > 1 {
                details.push(format!("{agreeing} of {votes} votes"));
            }
            if *blind == Some(false) {
                details.push("not blind".to_owned());
            }
            format!("the judge ({})", details.join(", "))
        }
        Grader::Person => "a person".to_owned(),
    }
}
