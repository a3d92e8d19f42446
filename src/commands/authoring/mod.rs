//! What the authoring commands share: estimate, ask, spend, show the diff, ask, save.

mod editor;
pub mod explain;

use serde::Serialize;
use skilltrial_author::{AuthorContext, Event, Outcome, Proposal, Work, Workflow};
use skilltrial_core::{Code, Problem, Severity};
use skilltrial_engine::Request;
use skilltrial_report::{Style, neutralise};

use super::Refusal;
use crate::cli::Authoring;
use crate::dialogue::{answer, ask, is_interactive};
use crate::output::{Exit, SCHEMA, print, tell};
use crate::progress::Progress;
use crate::session::Session;

/// Of the diff of drafted tests, unless `--verbose`.
const DRAFT_LINES_SHOWN: usize = 300;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    #[serde(flatten)]
    outcome: &'a Outcome,
    applied: bool,
}

/// What may be saved without asking.
#[derive(Clone, Copy, PartialEq)]
pub enum Consent {
    Nothing,
    WhatIsWorthSaving,
    AnyProposal,
}

impl Consent {
    pub fn new(yes: bool, accepts_unconfirmed: bool) -> Self {
        match (yes, accepts_unconfirmed) {
            (_, true) => Self::AnyProposal,
            (true, false) => Self::WhatIsWorthSaving,
            (false, false) => Self::Nothing,
        }
    }
}

/// One of `design`, `optimize` and `improve`, from start to end.
pub(super) fn carry_out(
    (workflow, work): (Workflow, Work),
    flags: &Authoring,
    request: Request,
    consent: Consent,
    session: &Session,
) -> super::Outcome {
    if flags.undo {
        return undo(workflow, &request, session);
    }
    let mut outcome = spend(work, request, flags.author_model.clone(), session)?;
    let is_interactive = is_interactive() && consent == Consent::Nothing;
    if !session.output.json {
        print(&describe(&outcome, &session.output.style));
    } else if is_interactive {
        tell(&describe(&outcome, &session.output.style));
    }
    let saved = save(&mut outcome, consent, session);
    let applied = saved == Ok(true);
    if saved == Ok(false) && outcome.proposal.is_some() {
        let flag = if outcome.verdict.is_worth_saving() {
            "--yes"
        } else {
            "--accept-unconfirmed"
        };
        tell(&format!(
            "nothing was saved; the same command with --resume {flag} saves this, and pays for nothing twice"
        ));
    }
    let exit = match saved {
        Ok(true) => Exit::OK,
        Ok(false) if session.cancel.is_cancelled() => Exit::INTERRUPTED,
        Ok(false) => Exit(outcome.verdict.exit_code()),
        Err(problem) => {
            tell(&skilltrial_report::problems(
                &session.tidy(vec![problem.clone()]),
                &session.output.style,
            ));
            outcome.problems.push(problem);
            Exit::NOT_MEASURED
        }
    };
    session.output.show(
        &Document {
            schema: SCHEMA,
            outcome: &outcome,
            applied,
        },
        |_| String::new(),
    );
    Ok(exit)
}

/// Shows the estimate, asks at a terminal, and does the work.
pub(super) fn spend(
    work: Work,
    request: Request,
    author_model: Option<String>,
    session: &Session,
) -> Result<Outcome, Refusal> {
    session.catch_signals();
    let progress = Progress::new();
    let listener = |event: Event<'_>| match event {
        Event::Step(text) => progress.step(&neutralise(text)),
        Event::Run(event) => progress.on(event),
    };
    let studio = AuthorContext {
        host: &session.host,
        request,
        author_model,
        cancel: &session.cancel,
        listener: &listener,
    };
    let job = skilltrial_author::prepare(work, &studio).map_err(Refusal)?;
    let estimate = job.estimate();
    if !is_interactive() {
        job.allow_unattended(&estimate)?;
    }
    if estimate.questions > 0 {
        let asks = is_interactive() && !job.is_approved();
        let mut problems = session.tidy(job.problems());
        problems.retain(|problem| problem.severity != Severity::Note);
        tell(&format!(
            "{}{estimate}",
            skilltrial_report::problems(&problems, &session.output.style)
        ));
        if asks && !ask("Go ahead? [y/N] ", &session.cancel) && !session.cancel.is_cancelled() {
            return Err(Problem::error(Code::Declined, "nothing was spent")
                .remedy("--max-cost sets a cap")
                .into());
        }
    }
    Ok(job.run())
}

pub(super) fn describe(outcome: &Outcome, style: &Style) -> String {
    let diff = outcome
        .proposal
        .as_ref()
        .map(|proposal| diff(proposal, outcome.workflow, style));
    let problems = skilltrial_report::problems(&outcome.problems, style);
    let mut parts = [
        outcome.findings(),
        diff.unwrap_or_default(),
        problems,
        outcome.ending(),
    ];
    // The plan is easier to judge than the JSON that spells it out, so it goes next to the question.
    if outcome.workflow == Workflow::Design {
        parts.swap(0, 1);
    }
    Vec::from_iter(
        parts
            .iter()
            .map(|part| part.trim_end())
            .filter(|part| !part.is_empty()),
    )
    .join("\n\n")
        + "\n"
}

fn diff(proposal: &Proposal, workflow: Workflow, style: &Style) -> String {
    let most_lines = if workflow == Workflow::Design && !style.verbose {
        DRAFT_LINES_SHOWN
    } else {
        usize::MAX
    };
    let diff = proposal.diff();
    let paint = |line: &str| {
        let plain = console::style(neutralise(line)).force_styling(style.colour);
        let painted = match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => plain.bold(),
            [b'+', ..] => plain.green(),
            [b'-', ..] => plain.red(),
            _ => plain,
        };
        format!("{painted}\n")
    };
    let hidden = diff.lines().count().saturating_sub(most_lines);
    let rest = (hidden > 0).then(|| format!("… and {hidden} more lines; --verbose shows all\n"));
    diff.lines()
        .take(most_lines)
        .map(paint)
        .chain(rest)
        .collect()
}

/// Whether the proposal was applied. At a terminal, drafted tests can be edited first.
pub(super) fn save(
    outcome: &mut Outcome,
    consent: Consent,
    session: &Session,
) -> Result<bool, Problem> {
    let is_recommended = outcome.verdict.is_worth_saving();
    let is_draft = outcome.workflow == Workflow::Design;
    let Some(proposal) = &mut outcome.proposal else {
        return Ok(false);
    };
    let is_accepted = match consent {
        Consent::AnyProposal => true,
        Consent::WhatIsWorthSaving => is_recommended,
        Consent::Nothing if !is_interactive() => false,
        Consent::Nothing if is_draft => loop {
            match answer(
                "Save these tests? [y]es, [e]dit first, [N]o ",
                &session.cancel,
            )
            .as_deref()
            {
                Some("e" | "edit") => editor::edit(proposal, session),
                other => break matches!(other, Some("y" | "yes")),
            }
        },
        Consent::Nothing => ask(
            if is_recommended {
                "Apply it? [y/N] "
            } else {
                "Apply it all the same? [y/N] "
            },
            &session.cancel,
        ),
    };
    if is_accepted {
        proposal.apply()?;
        let files = Vec::from_iter(
            proposal
                .files()
                .iter()
                .map(|file| file.display().to_string()),
        )
        .join(" and ");
        tell(&neutralise(&format!(
            "wrote {files}; `{}` takes that back",
            proposal.undo_command()
        )));
    }
    Ok(is_accepted)
}

fn undo(workflow: Workflow, request: &Request, session: &Session) -> super::Outcome {
    let undone = skilltrial_author::undo(workflow, request, &session.host).map_err(Refusal)?;
    let document = serde_json::json!({"schema": SCHEMA, "workflow": workflow, "undone": undone});
    session.output.show(&document, |style| {
        diff(&undone, workflow, style) + "\nundone\n"
    });
    Ok(Exit::OK)
}
