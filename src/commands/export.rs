//! `export`: a skill with its tests as a folder, a zip or a `.skill` file.

use std::path::PathBuf;

use serde_json::json;
use skilltrial_core::text::count;
use skilltrial_packages::{Package, Subject, Tests};
use skilltrial_report::{neutralise, problems};

use super::Outcome;
use crate::output::{Exit, SCHEMA};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// A skill's folder or name, or a sub-agent's file
    #[arg(default_value = ".")]
    skill: String,
    /// A .zip or .skill file, or else the folder to put the skill's folder in [default: NAME.zip]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Keep the test files as you wrote them, instead of evals/evals.json and evals/triggers.json
    #[arg(long, conflicts_with = "no_tests")]
    as_written: bool,
    /// Leave the tests out
    #[arg(long)]
    no_tests: bool,
    /// Overwrite an archive of the same name
    #[arg(short, long)]
    force: bool,
}

pub(super) fn export(args: Args, session: &Session) -> Outcome {
    let context = session.context();
    let tests = match (args.no_tests, args.as_written) {
        (true, _) => Tests::LeftOut,
        (_, true) => Tests::AsWritten,
        _ => Tests::Converted,
    };
    let subject = Subject::find(&context, &args.skill)?;
    let package = Package::of(&subject, tests)?;
    let mut path = session.cwd.join(
        args.output
            .unwrap_or_else(|| format!("{}.zip", package.stem()).into()),
    );
    if path
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("zip") || it.eq_ignore_ascii_case("skill"))
    {
        package.write_zip(&path, args.force)?;
    } else {
        path = package.write_into(&path)?;
    }
    let (name, path, found) = (
        &subject.skill.name,
        context.shown(&path),
        session.tidy(package.problems.clone()),
    );
    let document = json!({
        "schema": SCHEMA, "skill": name, "path": path, "files": package.file_count(), "tests": package.tests,
        "problems": found,
    });
    session.output.show(&document, |style| {
        let said = format!(
            "exported {name} to {path}: {}, {}",
            count(package.file_count(), "file"),
            package.tests
        );
        format!("{}{}\n", problems(&found, style), neutralise(&said))
    });
    Ok(Exit::OK)
}
