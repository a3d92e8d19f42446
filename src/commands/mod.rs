//! One module for each command.

pub mod ablate;
pub mod audit;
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
mod listing;
pub mod mcp;
pub mod merge;
pub mod optimize;
mod plan;
pub mod regrade;
pub mod report;
pub mod run;
mod schema;
pub mod serve;
pub mod usage;
pub mod verdict;
pub mod version;

use skilltrial_core::Problem;
use skilltrial_project::Project;

use crate::cli::{Cli, Command};
use crate::invocation::Invocation;
use crate::output::{Exit, Output};

type CommandResult = Result<Exit, InvalidInput>;

/// Bad usage or input. The problems are shown, and the exit code is 2.
struct InvalidInput(Vec<Problem>);

impl<P: Into<Problem>> From<P> for InvalidInput {
    fn from(problem: P) -> Self {
        Self(vec![problem.into()])
    }
}

/// For a command about skills that need not have tests.
fn require_skills(project: &Project, paths: &[String]) -> Result<(), InvalidInput> {
    let missing = project.missing_paths();
    if !missing.is_empty() {
        return Err(InvalidInput(missing));
    }
    if project.skills().is_empty() {
        let place = paths.first().map_or(".", String::as_str);
        return Err(project.why_no_skill(place).into());
    }
    Ok(())
}

/// Runs the command that the user asked for.
pub fn dispatch(cli: Cli) -> Exit {
    let output = Output::new(cli.json, cli.verbose);
    let invocation = match Invocation::new(output) {
        Ok(invocation) => invocation,
        Err(problem) => return output.invalid(vec![problem]),
    };
    match execute(cli.command, &invocation) {
        Ok(exit) => exit,
        Err(InvalidInput(problems)) => invocation.refuse(problems),
    }
}

fn execute(command: Command, invocation: &Invocation) -> CommandResult {
    match command {
        Command::Run { args, ending } => run::run(*args, &ending, invocation),
        Command::List(args) => list::list(*args, invocation),
        Command::Lint(args) => lint::lint(args, invocation),
        Command::Plan(args) => plan::plan(*args, invocation),
        Command::Report(args) => report::report(&args, invocation),
        Command::Regrade(args) => regrade::regrade(*args, invocation),
        Command::Compare(args) => compare::compare(&args, invocation),
        Command::Baseline(args) => baseline::baseline(*args, invocation),
        Command::Design(args) => design::design(*args, invocation),
        Command::Optimize(args) => optimize::optimize(*args, invocation),
        Command::Improve(args) => improve::improve(*args, invocation),
        Command::Ablate(args) => ablate::ablate(*args, invocation),
        Command::Usage(args) => usage::usage(*args, invocation),
        Command::Audit(args) => audit::audit(*args, invocation),
        Command::Merge(args) => merge::merge(*args, invocation),
        Command::Serve(args) => serve::serve(*args, invocation),
        Command::Mcp(args) => mcp::mcp(*args, invocation),
        Command::Version(args) => version::version(*args, invocation),
        Command::Import(args) => import::import(*args, invocation),
        Command::Export(args) => export::export(*args, invocation),
        Command::Init(args) => init::init(*args, invocation),
        Command::Completions(args) => completions::completions(*args, invocation),
        Command::Demo(args) => demo::demo(&args, invocation),
        Command::Doctor => doctor::doctor(invocation),
        Command::Clean(args) => clean::clean(&args, invocation),
        Command::Schema { name } => schema::schema(name.as_deref()),
        Command::Supervise { folder } => Ok(helpers::supervise(&folder)),
        Command::FakeCli { script, log, argv } => Ok(helpers::fake_cli(&script, &log, &argv)),
        Command::Container { arguments } => Ok(helpers::container(&arguments)),
        Command::MockMcp { server } => Ok(helpers::mock_mcp(&server)),
        Command::PdfText => Ok(helpers::pdf_text()),
    }
}
