//! `doctor`: what this machine has, and whether a trial really works on it. It sends no paid
//! request.

use std::num::NonZeroU32;

use serde::Serialize;
use skilltrial_agents::supervisor::Scratch;
use skilltrial_agents::{Agent, AgentSpec, Host, container, first_installed, untested_version};
use skilltrial_core::{AgentKind, Code, Isolation, Options, Problem, Severity};
use skilltrial_engine::RunRequest;
use skilltrial_project::{Project, Target};
use skilltrial_report::{Style, neutralise};

use super::{CommandResult, InvalidInput, demo, run};
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA};

pub fn doctor(invocation: &Invocation) -> CommandResult {
    let host = &invocation.host;
    let default = first_installed(host);
    let agents =
        AgentSpec::all().map(|spec| (spec, skilltrial_agents::find(spec.kind, None, host)));
    let none_works = agents.iter().all(|(_, found)| found.is_err());

    let mut diagnosis = Diagnosis::new();
    let mut default_agent = None;
    let mut to_rehearse = Vec::new();
    for (spec, found) in &agents {
        let is_default = spec.kind == default;
        match found {
            Ok(agent) => {
                let is_signed_in = diagnosis.check_login(spec, agent.as_ref(), is_default);
                if is_default {
                    default_agent = Some(agent.as_ref());
                }
                if is_default || is_signed_in {
                    to_rehearse.push(spec.kind);
                }
            }
            Err(problem) => {
                diagnosis.fail(spec.kind, &problem.message);
                if is_default && none_works {
                    diagnosis.problems.push(problem.clone());
                }
            }
        }
    }
    diagnosis.check_confinement(host, default_agent);
    diagnosis.check_optional_programs(host);
    for agent in to_rehearse {
        let is_spare = agent != default && default_agent.is_some();
        diagnosis.check_rehearsal(agent, is_spare, invocation);
    }

    leave_out_silenced(&mut diagnosis.problems, invocation);
    diagnosis.problems = invocation.tidy(diagnosis.problems);
    invocation
        .output
        .show(&diagnosis, |style| diagnosis.describe(style));
    Ok(Exit::invalid_if_errors(&diagnosis.problems))
}

/// What `doctor` has found. It is also the command's `--json` document.
#[derive(Serialize)]
struct Diagnosis {
    schema: u32,
    checks: Vec<MachineCheck>,
    problems: Vec<Problem>,
}

#[derive(Serialize)]
struct MachineCheck {
    name: String,
    ok: bool,
    detail: String,
}

impl Diagnosis {
    fn new() -> Self {
        Self {
            schema: SCHEMA,
            checks: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// Returns whether the agent is signed in.
    fn check_login(&mut self, spec: &AgentSpec, agent: &dyn Agent, is_default: bool) -> bool {
        let kind = spec.kind;
        let sign_in = agent.sign_in();
        self.problems.extend(sign_in.caveat);
        self.problems
            .extend(untested_version(kind, agent.version()));
        let mut version = agent.version().to_owned();
        if is_default {
            version += ", the default";
        }
        let Some(method) = sign_in.method else {
            let hint = spec.sign_in_hint;
            self.fail(kind, format!("{version}; not signed in: {hint}"));
            // An agent that is installed but not in use is nothing to fail for.
            if is_default {
                let problem = Problem::error(Code::NoLogin, format!("{kind} is not signed in"));
                self.problems.push(problem.remedy(hint));
            }
            return false;
        };
        let mut detail = format!("{version}; uses {method}");
        if sign_in.is_assumed {
            detail += " if the keychain has one, which was not checked";
        }
        if sign_in.endpoint.is_some() {
            detail += ", through a gateway";
        }
        self.pass(kind, detail);
        true
    }

    fn check_confinement(&mut self, host: &Host, agent: Option<&dyn Agent>) {
        match host.bubblewrap() {
            Ok(_) => self.pass("confinement", Isolation::Bubblewrap),
            Err(_) if agent.is_some_and(Agent::has_own_sandbox) => {
                self.pass("confinement", Isolation::AgentSandbox);
            }
            Err(why) => {
                self.fail("confinement", format!("none: {why}"));
                let message = "nothing confines a shell here, so tasks need --allow-tools Bash";
                self.problems.push(
                    Problem::warning(Code::NoConfinement, message).remedy(host.bubblewrap_remedy()),
                );
            }
        }
    }

    fn check_optional_programs(&mut self, host: &Host) {
        match container::describe_engine(host) {
            Ok(engine) => self.pass("containers", engine),
            Err(_) => self.fail(
                "containers",
                "none; only `driver: docker` needs Docker or Podman",
            ),
        }
        match host.python_version() {
            Some(version) => self.pass("python", version),
            None => self.fail(
                "python",
                "not found; only skills and checks that use it need it",
            ),
        }
        for (what, available) in skilltrial_agents::render::abilities(host) {
            match available {
                Ok(()) => self.pass("documents", format!("the judge gets {what}")),
                Err(reason) => self.fail("documents", format!("the judge lacks {what}: {reason}")),
            }
        }
    }

    /// The failure of a spare agent, which a run would not choose, is only a warning.
    fn check_rehearsal(&mut self, agent: AgentKind, is_spare: bool, invocation: &Invocation) {
        let errors = rehearse(agent, invocation).unwrap_or_else(|InvalidInput(errors)| errors);
        if errors.is_empty() {
            let detail = format!("{agent} listed and loaded an example skill, and ran a command");
            self.pass("rehearsal", detail);
        } else {
            self.fail("rehearsal", format!("{agent} failed"));
        }
        for mut problem in errors {
            if is_spare {
                problem.severity = Severity::Warning;
            }
            self.problems.push(problem);
        }
    }

    fn pass(&mut self, name: impl ToString, detail: impl ToString) {
        self.checks.push(MachineCheck {
            name: name.to_string(),
            ok: true,
            detail: detail.to_string(),
        });
    }

    fn fail(&mut self, name: impl ToString, detail: impl ToString) {
        self.checks.push(MachineCheck {
            name: name.to_string(),
            ok: false,
            detail: detail.to_string(),
        });
    }

    fn describe(&self, style: &Style) -> String {
        let mut text = String::new();
        for check in &self.checks {
            let mark = if check.ok { "✓" } else { "–" };
            text += &format!("{mark} {:12} {}\n", check.name, neutralise(&check.detail));
        }
        text + &skilltrial_report::problems(&self.problems, style)
    }
}

/// `doctor` is often run outside any project, where it should not search the folders for skills.
fn leave_out_silenced(problems: &mut Vec<Problem>, invocation: &Invocation) {
    let environment = invocation.environment();
    if !problems.iter().all(Problem::is_error) && environment.settings_file().is_some() {
        let project = Project::open(&Target::default(), &environment);
        project.silence().apply(problems);
    }
}

/// The errors of a rehearsal of the demo's skill.
fn rehearse(agent: AgentKind, invocation: &Invocation) -> Result<Vec<Problem>, InvalidInput> {
    let unwritable = |error: std::io::Error| {
        Problem::error(Code::NoTempDir, error.to_string())
            .remedy("set TMPDIR to a folder that you can write to")
    };
    let scratch = Scratch::new(&invocation.host).map_err(unwritable)?;
    demo::example::write(scratch.path()).map_err(unwritable)?;
    let flags = Options {
        agent: Some(vec![agent]),
        against: Some("none".into()),
        repeats: Some(NonZeroU32::MIN),
        // The only command is the rehearsal's own.
        allow_tools: Some(vec!["Bash".into()]),
        ..Options::default()
    };
    let request = RunRequest {
        flags,
        cwd: scratch.path().to_owned(),
        ..RunRequest::default()
    };
    let mut problems = run::prepare(request, invocation)?.problems().to_vec();
    problems.retain(Problem::is_error);
    Ok(problems)
}
