//! A trial's page, where a person gives verdicts and notes.

use axum::http::header;
use axum::response::IntoResponse;
use maud::{Markup, html};
use skilltrial_core::{Cause, Outcome, TrialKey};
use skilltrial_report::html::{Controls, Run, Spot, Suite, trial};
use skilltrial_summary::trials::Trial;

use super::run::{RunLinks, crumbs, find_suite, spot_fields, trial_href};
use crate::app::{App, lock};
use crate::web::{PageError, PageRequest, PageResult, redirect};
use crate::{exhibits, layout};

const MOST_DOWNLOAD_BYTES: u64 = 256 << 20;
/// A file that is opened by itself can run nothing, whatever it holds.
const FILE_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; sandbox; frame-ancestors 'self'";
/// Browsers show no PDF in a sandbox.
const PDF_POLICY: &str =
    "script-src 'none'; connect-src 'none'; form-action 'none'; frame-ancestors 'self'";

struct Forms<'a> {
    run: &'a str,
    spot: Spot,
}

impl Forms<'_> {
    fn action(&self, what: &str, arm: usize) -> String {
        format!(
            "/runs/{}/{what}?{}&arm={arm}",
            self.run,
            spot_fields(self.spot)
        )
    }
}

impl Controls for Forms<'_> {
    fn verdict(&self, arm: usize, check: usize, given: Option<bool>) -> Markup {
        html! {
            form.choice method="post" action={ (self.action("verdict", arm)) "&check=" (check) } {
                @for (held, word, key) in [(true, "pass", "p"), (false, "fail", "f")] {
                    @let is_given = given == Some(held);
                    // Pressing it again takes the verdict back.
                    button.(word) name="verdict" value=(if is_given { "" } else { word }) aria-pressed=(is_given) data-item-key=(key) tabindex="-1" { (word) }
                }
            }
        }
    }

    fn note(&self, arm: usize, note: &str) -> Markup {
        html! {
            form.note id={ "note-" (arm) } method="post" action=(self.action("note", arm)) data-autosave {
                (layout::text_area("note", "Your note on this output", "Your note: what is wrong or missing here?", note))
                div.feedback aria-live="polite" {}
            }
        }
    }
}

pub fn find_spot<'a>(run: &'a Run, ask: &PageRequest) -> Result<(Suite<'a>, Spot), PageError> {
    let suite = find_suite(run, ask)?;
    let spot = ask.number("case").zip(ask.number("repeat"));
    let spot = spot.map(|(case, repeat)| Spot {
        suite: suite.position,
        case,
        repeat,
    });
    Ok((
        suite,
        spot.filter(|spot| suite.trials(*spot).next().is_some())
            .ok_or_else(|| PageError::not_found("trial"))?,
    ))
}

fn find_trial(run: &Run, ask: &PageRequest) -> Result<(Spot, TrialKey), PageError> {
    let (suite, spot) = find_spot(run, ask)?;
    let key = ask
        .number("arm")
        .and_then(|arm: usize| suite.key(spot, suite.arms.get(arm)?.arm.id.name()));
    Ok((spot, key.ok_or_else(|| PageError::not_found("trial"))?))
}

/// The first trial after `after`, else before it, with a check that waits for a person.
pub fn next_pending(run: &Run, after: Option<Spot>) -> Option<Spot> {
    let is_pending = |trial: &Trial| {
        let waits = |check| matches!(trial.ran().and_then(|it| it.outcome(check)), Some(Outcome::Unmeasured(it)) if it.cause == Cause::AwaitingReview);
        (0..trial.marks.len()).any(waits)
    };
    let of_suite = |suite| {
        Suite::spots(suite)
            .filter(move |spot| suite.trials(*spot).any(|(_, trial)| is_pending(trial)))
    };
    let pending: Vec<_> = run
        .suites()
        .flat_map(of_suite)
        .filter(|spot| Some(*spot) != after)
        .collect();
    pending
        .iter()
        .find(|spot| Some(**spot) > after)
        .or(pending.first())
        .copied()
}

pub fn page(app: &App, id: &str, ask: &PageRequest) -> PageResult {
    let (entry, loaded) = app.runs.find(id)?;
    let run = loaded.view();
    let (suite, spot) = find_spot(&run, ask)?;
    let forms = Forms {
        run: &entry.id,
        spot,
    };
    let work = |(position, arm): (usize, &skilltrial_summary::trials::ArmTrials)| {
        let href = |file| Some(format!("{}&file={file}", forms.action("file", position)));
        exhibits::work(
            &loaded.dir,
            &suite.key(spot, arm.arm.id.name())?,
            app.jobs.host(),
            &href,
        )
    };
    let works: Vec<_> = suite.arms.iter().enumerate().map(work).collect();
    let spots: Vec<_> = run.suites().flat_map(Suite::spots).collect();
    let steps = [
        (
            spots.iter().rfind(|other| **other < spot).copied(),
            "ArrowLeft",
            "←",
            "Previous",
        ),
        (
            spots.iter().find(|other| **other > spot).copied(),
            "ArrowRight",
            "→",
            "Next",
        ),
        (next_pending(&run, Some(spot)), "u", "u", "Next pending"),
    ];
    let main = html! {
        div.head {
            (crumbs(&entry, Some(suite)))
            nav.actions aria-label="Trials" {
                @for (spot, key, shown, label) in steps {
                    @if let Some(spot) = spot { a.button href=(trial_href(&entry.id, spot)) data-key=(key) { (label) " " kbd { (shown) } } }
                }
            }
        }
        (trial(suite, spot, &works, &RunLinks(&entry.id), Some(&forms)))
        p.keys {
            span { kbd { "j" } kbd { "k" } " choose a check" } span { kbd { "p" } " pass" } span { kbd { "f" } " fail" }
            span { kbd { "n" } " write a note" } span { kbd { "Esc" } " leave the note" } span { kbd { "←" } kbd { "→" } " other trials" }
        }
    };
    layout::page(app, &format!("Trial of {}", suite.planned.id), main)
}

pub fn verdict(app: &App, id: &str, ask: &PageRequest) -> PageResult {
    let _writing = lock(&app.writing);
    let (entry, loaded) = app.runs.find(id)?;
    let (spot, key) = find_trial(&loaded.view(), ask)?;
    let check = ask
        .number("check")
        .ok_or_else(|| PageError::not_found("check"))?;
    let held = match ask.field("verdict") {
        "pass" => Some(true),
        "fail" => Some(false),
        "" => None,
        _ => return Err(PageError::not_found("verdict")),
    };
    app.runs
        .amend(&loaded, loaded.dir.give_verdict(&key, check, held)?)?;
    redirect(&trial_href(&entry.id, spot))
}

pub fn note(app: &App, id: &str, ask: &PageRequest) -> PageResult {
    let _writing = lock(&app.writing);
    let (_, loaded) = app.runs.find(id)?;
    loaded
        .dir
        .set_note(&find_trial(&loaded.view(), ask)?.1, ask.field("note"))?;
    layout::notice(html! { small { "Saved to feedback.json" } })
}

/// An artifact, named by its position so that no path comes from the request.
pub fn file(app: &App, id: &str, ask: &PageRequest) -> PageResult {
    let (_, loaded) = app.runs.find(id)?;
    let (_, key) = find_trial(&loaded.view(), ask)?;
    let result = loaded.run.results.iter().rfind(|result| result.key == key);
    let artifact = ask
        .number("file")
        .and_then(|position: usize| result?.artifacts.get(position));
    let read = |artifact| {
        Some((
            artifact,
            exhibits::read(&loaded.dir.trial(&key)?, artifact, MOST_DOWNLOAD_BYTES).ok()?,
        ))
    };
    let (artifact, bytes) = artifact
        .and_then(read)
        .ok_or_else(|| PageError::not_found("file"))?;
    let media_type =
        exhibits::media_type(&artifact.path, &bytes).unwrap_or("application/octet-stream");
    let (disposition, policy) = if media_type == "application/pdf" {
        ("inline", PDF_POLICY)
    } else {
        ("attachment", FILE_POLICY)
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_DISPOSITION, disposition),
        (header::CONTENT_SECURITY_POLICY, policy),
    ];
    Ok((headers, bytes).into_response())
}
