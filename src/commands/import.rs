//! `import`: skills with their tests from a folder, an archive or a repository.

use std::path::PathBuf;

use serde_json::json;
use skilltrial_packages::{Choice, Offer};
use skilltrial_report::{neutralise, problems};

use super::Outcome;
use crate::output::{Exit, SCHEMA};
use crate::progress::Progress;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a .zip or .skill file, a sub-agent's file, a GitHub page, or a git URL with an optional #REF
    source: String,
    /// Which of several skills to take, by name or path
    #[arg(long = "skill", value_name = "NAME", value_delimiter = ',')]
    skills: Vec<String>,
    /// Take every skill
    #[arg(long, conflicts_with = "skills")]
    all: bool,
    /// The folder to put them in [default: skills/ if there is one, else here]
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Replace a skill that is already there, after saving it as a version
    #[arg(long)]
    replace: bool,
}

pub(super) fn import(args: Args, session: &Session) -> Outcome {
    let Args {
        source,
        skills,
        all,
        into,
        replace,
    } = args;
    let (context, progress) = (session.context(), Progress::new());
    session.catch_signals();
    progress.status("fetching…");
    let offer = Offer::open(&context, &source, &session.cancel);
    drop(progress);
    if session.cancel.is_cancelled() {
        session.refuse(Vec::from_iter(offer.err()));
        return Ok(Exit::INTERRUPTED);
    }
    let imported = offer?.install(
        &context,
        &Choice {
            skills,
            all,
            into,
            replace,
        },
    )?;
    let found = session.tidy(
        imported
            .iter()
            .flat_map(|skill| skill.problems.clone())
            .collect(),
    );
    session.output.show(
        &json!({"schema": SCHEMA, "imported": imported, "problems": found}),
        |style| {
            let lines: String = imported
                .iter()
                .map(|skill| neutralise(&skill.to_string()) + "\n")
                .collect();
            format!("{}{lines}", problems(&found, style))
        },
    );
    Ok(if imported.iter().any(|skill| skill.not_replaced > 0) {
        Exit::FAILED
    } else {
        Exit::OK
    })
}
