//! `lint`: faults in skills and their tests, found without running anything.

use skilltrial_core::text::count;
use skilltrial_core::{Code, Problem, Severity};
use skilltrial_formats::Project;

use super::Outcome;
use super::list::Listing;
use crate::cli::Target;
use crate::output::Exit;
use crate::session::Session;

/// These mean that the command was wrong, not the files.
const USAGE_CODES: [Code; 1] = [Code::NoSuchPath];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub target: Target,
    /// Leave out the findings with these codes
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub silence: Vec<String>,
}

pub(super) fn lint(args: Args, session: &Session) -> Outcome {
    let project = read(args.target, session);
    let mut problems = project.problems.clone();
    problems.retain(|problem| problem.is_error() || !is_silenced(problem, &project, &args.silence));
    problems.extend(findings(&project, &args.silence));
    let found_nothing = project.skills.is_empty()
        && project.suites.is_empty()
        && !problems.iter().any(Problem::is_error);
    if found_nothing {
        problems.push(
            Problem::error(Code::NoCases, "no skill and no test file was found")
                .remedy("name a folder that holds a SKILL.md"),
        );
    }
    let listing = Listing::new(&project.skills, &project.suites, session.tidy(problems));
    session.output.show(&listing, |style| {
        let of = |severity| {
            listing
                .problems
                .iter()
                .filter(|problem| problem.severity == severity)
                .count()
        };
        let tally = format!(
            "{}, {}",
            count(of(Severity::Error), "error"),
            count(of(Severity::Warning), "warning")
        );
        format!(
            "{}{}: {tally}\n",
            skilltrial_report::problems(&listing.problems, style),
            listing.totals()
        )
    });
    Ok(
        if found_nothing
            || listing
                .problems
                .iter()
                .any(|problem| USAGE_CODES.contains(&problem.code))
        {
            Exit::INVALID
        } else if listing.has_errors() {
            Exit::FAILED
        } else {
            Exit::OK
        },
    )
}

/// Every case, whatever a run would filter or sample.
pub fn read(target: Target, session: &Session) -> Project {
    let Target {
        paths,
        skill,
        experiment,
        overrides,
    } = target;
    let (cwd, variables) = (session.cwd.clone(), session.host.variables().clone());
    skilltrial_formats::read(&skilltrial_formats::Request {
        paths,
        skill,
        experiment,
        overrides,
        cwd,
        variables,
    })
}

/// The linter's own findings, of any severity, less those that are silenced.
pub fn findings(project: &Project, silence: &[String]) -> Vec<Problem> {
    let mut findings = skilltrial_lint::lint(project);
    findings.retain(|problem| !is_silenced(problem, project, silence));
    findings
}

fn is_silenced(problem: &Problem, project: &Project, by_flag: &[String]) -> bool {
    let owner = problem.file.as_ref().and_then(|file| {
        let of_suite = project
            .suites
            .iter()
            .find(|suite| *suite.source.file == **file)
            .and_then(|suite| suite.skill.as_ref());
        of_suite.or_else(|| {
            project
                .skills
                .iter()
                .find(|skill| file.starts_with(&skill.dir))
        })
    });
    let settings = project
        .config
        .for_skill(owner.map(|skill| skill.name.as_str()));
    by_flag.iter().any(|name| name == problem.code.name())
        || settings.silence.contains(&problem.code)
}
