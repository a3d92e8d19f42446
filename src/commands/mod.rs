//! One module for each command.

mod baseline;
mod clean;
mod compare;
mod demo;
mod doctor;
mod helpers;
mod lint;
mod list;
mod plan;
mod regrade;
mod report;
mod run;
mod schema;

use skilltrial_core::Problem;

use crate::cli::{Cli, Command};
use crate::output::{Exit, Output};
use crate::session::Session;

/// `Err` is bad usage or input: the problems are shown, and the exit code is 2.
type Outcome = Result<Exit, Refusal>;

struct Refusal(Vec<Problem>);

impl<P: Into<Problem>> From<P> for Refusal {
    fn from(problem: P) -> Self {
        Self(vec![problem.into()])
    }
}

pub fn dispatch(cli: Cli) -> Exit {
    let output = Output::new(cli.json, cli.verbose);
    match Session::new(output) {
        Ok(session) => {
            carry_out(cli.command, &session).unwrap_or_else(|Refusal(problems)| session.refuse(problems))
        }
        Err(problem) => output.invalid(vec![problem]),
    }
}

fn carry_out(command: Command, session: &Session) -> Outcome {
    match command {
        Command::Run(args) => run::run(*args, session),
        Command::List(args) => list::list(*args, session),
        Command::Lint(args) => lint::lint(args, session),
        Command::Plan(args) => plan::plan(*args, session),
        Command::Report(args) => report::report(&args, session),
        Command::Regrade(args) => regrade::regrade(*args, session),
        Command::Compare(args) => compare::compare(&args, session),
        Command::Baseline(args) => baseline::baseline(*args, session),
        Command::Demo(args) => demo::demo(&args, session),
        Command::Doctor => doctor::doctor(session),
        Command::Clean(args) => clean::clean(&args, session),
        Command::Schema { name } => schema::schema(name.as_deref()),
        Command::Supervise { folder } => Ok(helpers::supervise(&folder)),
        Command::FakeCli { script, log, argv } => Ok(helpers::fake_cli(&script, &log, &argv)),
        Command::PdfText => Ok(helpers::pdf_text()),
    }
}
