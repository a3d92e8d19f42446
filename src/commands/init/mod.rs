//! `init`: starter tests for the skills that have none, settings, and CI files. It overwrites
//! nothing.

mod ci;
mod scaffold;
mod starter;

use skilltrial_agents::{AgentSpec, Host};
use skilltrial_core::{AgentKind, Code, Form, Problem, Severity, Skill};
use skilltrial_project::{Project, Target};

use super::{CommandResult, InvalidInput};
use crate::invocation::Invocation;
use crate::output::Exit;
use scaffold::Scaffold;

#[derive(clap::Args)]
pub struct Args {
    /// A skill, a plugin or a folder of either [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Also write the files for this CI service
    #[arg(long, value_enum, value_name = "SERVICE", value_delimiter = ',')]
    ci: Vec<ci::CiService>,
    /// Where the workflows find skilltrial's GitHub Action [default: a placeholder]
    #[arg(long, value_name = "OWNER/REPO@REF", value_parser = ci::parse_action, requires = "ci")]
    action: Option<String>,
}

pub(super) fn init(args: Args, invocation: &Invocation) -> CommandResult {
    let environment = invocation.environment();
    let target = Target {
        paths: args.paths,
        ..Target::default()
    };
    let project = Project::open(&target, &environment);
    let skills = skills_to_set_up(&project)?;

    let mut scaffold = Scaffold::new(&skills, installed_agents(&invocation.host), &environment);
    // It is for `lint` to fail on faults in the files that are already there.
    for error in project.errors() {
        scaffold.problems.push(Problem {
            severity: Severity::Warning,
            ..error.clone()
        });
    }
    scaffold.add_tests(&skills, project.suites());
    scaffold.add_settings();
    let configured = project.config().project.options.agent.iter().flatten();
    let agent = configured.chain(&scaffold.agents).next().copied();
    let agent = agent.unwrap_or(AgentKind::ClaudeCode);
    scaffold.add_ci(&args.ci, args.action.as_deref(), agent);
    scaffold.suggest_first_run();

    project.silence().apply(&mut scaffold.problems);
    scaffold.problems = invocation.tidy(scaffold.problems);
    invocation
        .output
        .show(&scaffold, |style| scaffold.describe(style));
    Ok(Exit::invalid_if_errors(&scaffold.problems))
}

/// The project's skills, without its sub-agents.
fn skills_to_set_up(project: &Project) -> Result<Vec<&Skill>, InvalidInput> {
    let all = project.skills().iter().map(AsRef::as_ref);
    let skills: Vec<&Skill> = all
        .filter(|skill: &&Skill| skill.form == Form::Skill)
        .collect();
    if !skills.is_empty() && project.missing_paths().is_empty() {
        return Ok(skills);
    }
    if project.has_errors() {
        return Err(InvalidInput(project.problems().to_vec()));
    }
    let remedy = "name a folder that holds a SKILL.md; `skilltrial demo` writes an example";
    Err(Problem::error(Code::NoSkill, "no skill was found")
        .remedy(remedy)
        .into())
}

/// The agents whose programs are on this machine.
fn installed_agents(host: &Host) -> Vec<AgentKind> {
    let mut installed = Vec::new();
    for spec in AgentSpec::all() {
        if spec.program.is_some() && skilltrial_agents::find(spec.kind, None, host).is_ok() {
            installed.push(spec.kind);
        }
    }
    installed
}
