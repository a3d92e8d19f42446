//! One module for each command.

mod authoring;
pub mod baseline;
pub mod clean;
pub mod compare;
pub mod completions;
pub mod demo;
pub mod design;
mod doctor;
pub mod export;
mod helpers;
pub mod import;
pub mod improve;
pub mod init;
pub mod lint;
pub mod list;
pub mod mcp;
pub mod merge;
pub mod optimize;
mod plan;
pub mod regrade;
pub mod report;
pub mod run;
mod schema;
pub mod serve;
pub mod verdict;
pub mod version;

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
        Ok(session) => carry_out(cli.command, &session)
            .unwrap_or_else(|Refusal(problems)| session.refuse(problems)),
        Err(problem) => output.invalid(vec![problem]),
    }
}

fn carry_out(command: Command, session: &Session) -> Outcome {
    match command {
        Command::Run { args, ending } => run::run(*args, &ending, session),
        Command::List(args) => list::list(*args, session),
        Command::Lint(args) => lint::lint(args, session),
        Command::Plan(args) => plan::plan(*args, session),
        Command::Report(args) => report::report(&args, session),
        Command::Regrade(args) => regrade::regrade(*args, session),
        Command::Compare(args) => compare::compare(&args, session),
        Command::Baseline(args) => baseline::baseline(*args, session),
        Command::Design(args) => design::design(*args, session),
        Command::Optimize(args) => optimize::optimize(*args, session),
        Command::Improve(args) => improve::improve(*args, session),
        Command::Merge(args) => merge::merge(*args, session),
        Command::Serve(args) => serve::serve(*args, session),
        Command::Mcp(args) => mcp::mcp(*args, session),
        Command::Version(args) => version::version(*args, session),
        Command::Import(args) => import::import(*args, session),
        Command::Export(args) => export::export(*args, session),
        Command::Init(args) => init::init(*args, session),
        Command::Completions(args) => completions::completions(*args, session),
        Command::Demo(args) => demo::demo(&args, session),
        Command::Doctor => doctor::doctor(session),
        Command::Clean(args) => clean::clean(&args, session),
        Command::Schema { name } => schema::schema(name.as_deref()),
        Command::Supervise { folder } => Ok(helpers::supervise(&folder)),
        Command::FakeCli { script, log, argv } => Ok(helpers::fake_cli(&script, &log, &argv)),
        Command::Container { arguments } => Ok(helpers::container(&arguments)),
        Command::MockMcp { server } => Ok(helpers::mock_mcp(&server)),
        Command::PdfText => Ok(helpers::pdf_text()),
    }
}
