//! A trial's page, where a person gives verdicts and notes.

use maud::{Markup, html};
use skilltrial_core::{Cause, Code, Grader, Outcome, Problem, TrialKey};
use skilltrial_history::LoadedRun;
use skilltrial_html_report::{run_view, trial_output};
use skilltrial_report::html::{
    RepeatPosition, ReviewControls, RunView, SuiteView, TrialOutput, parts, trial,
};
use skilltrial_store::StoredTrial;
use skilltrial_summary::trials::MarkedTrial;

use super::run_links::{RunLinks, crumbs, find_repeat, find_trial};
use crate::app::App;
use crate::layout;
use crate::web::{PageError, PageRequest, PageResult, fingerprint, redirect};

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let run = app.runs.open(request.id)?;
    let view = run_view(&run);
    let (suite, position) = find_repeat(&view, request)?;
    let links = RunLinks(run.id());
    let outputs = outputs_by_arm(app, &run, suite, position);
    let forms = ReviewForms { links, position };
    // A run that is under way holds its folder, and would refuse a verdict.
    let forms = (!run.summary.is_in_progress).then_some(&forms as &dyn ReviewControls);
    let main = html! {
        div.head { (crumbs(&run, Some(suite))) (navigation(&view, links, position)) }
        (trial(suite, position, &outputs, &links, forms))
        @if forms.is_some() { (key_legend()) } @else { p.faint { "You can review it once the run has ended." } }
    };
    layout::page(app, &format!("Trial of {}", suite.planned.id), main)
}

fn outputs_by_arm(
    app: &App,
    run: &LoadedRun,
    suite: SuiteView,
    position: RepeatPosition,
) -> Vec<Option<TrialOutput>> {
    let mut outputs = Vec::new();
    for (arm, trials) in suite.arms.iter().enumerate() {
        let files_href = RunLinks(run.id()).for_trial("file", position, arm);
        let file_href = |file| Some(format!("{files_href}&file={file}"));
        let key = suite.key(position, trials.arm.id.name());
        outputs.push(key.and_then(|key| trial_output(&run.dir, &key, &app.pdf_reader, &file_href)));
    }
    outputs
}

fn navigation(view: &RunView, links: RunLinks, current: RepeatPosition) -> Markup {
    let all: Vec<_> = view.suites().flat_map(SuiteView::repeats).collect();
    let previous = all.iter().copied().rfind(|other| *other < current);
    let next = all.iter().copied().find(|other| *other > current);
    let button = |target: Option<RepeatPosition>, label: &str, key: &str, key_label: &str| {
        html! {
            @if let Some(target) = target {
                a.button href=(links.review(target)) data-key=(key) {
                    (label) " " kbd { (key_label) }
                }
            }
        }
    };
    html! {
        nav.actions aria-label="Trials" {
            (button(previous, "Previous", "ArrowLeft", "←"))
            (button(next, "Next", "ArrowRight", "→"))
            (button(next_pending(view, Some(current)), "Next pending", "u", "u"))
        }
    }
}

fn key_legend() -> Markup {
    html! {
        p.keys {
            span { kbd { "j" } kbd { "k" } " choose a check" }
            span { kbd { "p" } " pass" }
            span { kbd { "f" } " fail" }
            span { kbd { "n" } " write a note" }
            span { kbd { "Esc" } " leave the note" }
            span { kbd { "←" } kbd { "→" } " other trials" }
        }
    }
}

/// The first repeat after `current` that has a check waiting for a person. If there is none, the
/// search starts again from the top.
pub fn next_pending(view: &RunView, current: Option<RepeatPosition>) -> Option<RepeatPosition> {
    let mut first_before = None;
    for suite in view.suites() {
        for position in suite.repeats() {
            let is_pending = suite.trials(position).any(awaits_review);
            if !is_pending || Some(position) == current {
                continue;
            }
            if current.is_none_or(|current| position > current) {
                return Some(position);
            }
            first_before = first_before.or(Some(position));
        }
    }
    first_before
}

fn awaits_review(trial: &MarkedTrial) -> bool {
    let Some(result) = trial.usable_result() else {
        return false;
    };
    (0..trial.marks.len()).any(|check| match result.outcome(check) {
        Some(Outcome::Unmeasured(why)) => why.cause == Cause::AwaitingReview,
        _ => false,
    })
}

/// The forms that the page puts beside each check and each output.
struct ReviewForms<'a> {
    links: RunLinks<'a>,
    position: RepeatPosition,
}

impl ReviewControls for ReviewForms<'_> {
    fn verdict(&self, arm: usize, check: usize, given: Option<bool>) -> Markup {
        let action = self.links.for_trial("verdict", self.position, arm);
        html! {
            form.choice method="post" action={ (action) "&check=" (check) } {
                (verdict_button("pass", "p", given == Some(true)))
                (verdict_button("fail", "f", given == Some(false)))
            }
        }
    }

    fn note(&self, arm: usize, note: &str) -> Markup {
        let action = self.links.for_trial("note", self.position, arm);
        let placeholder = "Your note: what is wrong or missing here?";
        html! {
            form.note id={ "note-" (arm) } method="post" action=(action) autocomplete="off"
                data-autosave data-was=(fingerprint(note)) {
                (layout::text_area("note", "Your note on this output", placeholder, note))
                div.feedback aria-live="polite" {}
            }
        }
    }
}

fn verdict_button(verdict: &str, key: &str, is_given: bool) -> Markup {
    // Pressing the button again takes the verdict back.
    let value = if is_given { "" } else { verdict };
    html! {
        button.(verdict) name="verdict" value=(value) aria-pressed=(is_given)
            data-item-key=(key) tabindex="-1" { (verdict) }
    }
}

pub fn save_verdict(app: &App, request: &PageRequest) -> PageResult {
    let _writing = app.writing.lock();
    let run = app.runs.open(request.id)?;
    let (position, key) = find_trial(&run_view(&run), request)?;
    let Some(check) = request.number("check") else {
        return Err(PageError::not_found("check"));
    };
    let held = match request.field("verdict") {
        "pass" => Some(true),
        "fail" => Some(false),
        "" => None,
        _ => return Err(PageError::not_found("verdict")),
    };
    let before = stored_trial(&run, &key);
    let result = run.dir.give_verdict(&key, check, held)?;
    app.runs.cache.replace_result(&run, result)?;
    if let Some(original) = before {
        for copy in app.runs.cache.later_copies(&run, &original, &key) {
            let wanted = original.checks.get(check);
            let mut checks = copy.trial.checks.iter();
            // A verdict that was given on the copy itself stays.
            if let Some(same) = checks.position(|it| wanted.is_some_and(|old| old.stands_for(it)))
                && persons_verdict(&copy.trial, same) == persons_verdict(&original, check)
            {
                // A later run that is under way has read this trial already.
                _ = copy.run.give_verdict(&key, same, held);
            }
        }
    }
    redirect(&RunLinks(run.id()).review(position))
}

pub fn save_note(app: &App, request: &PageRequest) -> PageResult {
    let _writing = app.writing.lock();
    let run = app.runs.open(request.id)?;
    let (_, key) = find_trial(&run_view(&run), request)?;
    let (saved, note, was) = (
        run.dir.note(&key)?,
        request.field("note"),
        request.field("was"),
    );
    if !was.is_empty() && was != fingerprint(&saved) && saved != note {
        return Err(note_conflict(&saved));
    }
    run.dir.set_note(&key, note)?;
    if let Some(original) = stored_trial(&run, &key) {
        for copy in app.runs.cache.later_copies(&run, &original, &key) {
            // A note that was written on the copy itself stays.
            if copy.run.note(&key).is_ok_and(|other| other == saved) {
                copy.run.set_note(&key, note)?;
            }
        }
    }
    let now = fingerprint(&run.dir.note(&key)?);
    layout::notice(html! { small data-was=(now) { "Saved" } })
}

fn note_conflict(saved: &str) -> PageError {
    let problem = Problem::error(
        Code::EditedElsewhere,
        "not saved, since the note was changed elsewhere to the text below",
    )
    .remedy("copy what you need of it into yours");
    let choices = html! {
        (parts::block(saved))
        div.actions {
            button name="was" value=(fingerprint(saved)) { "Replace it with mine" }
            a.button href="" data-discard { "Discard mine" }
        }
    };
    PageError::with_details(problem, choices)
}

fn persons_verdict(trial: &StoredTrial, check: usize) -> Option<&Outcome> {
    let mut grades = trial.result.grades.iter();
    let grade = grades.rfind(|grade| grade.check == check && grade.by == Grader::Person)?;
    Some(&grade.outcome)
}

fn stored_trial(run: &LoadedRun, key: &TrialKey) -> Option<StoredTrial> {
    run.dir.trial(key)?.load().ok()?
}
