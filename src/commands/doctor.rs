//! `doctor`: what this machine has, and whether a trial really works on it. It sends no paid request.

use std::num::NonZeroU32;

use serde::Serialize;
use skilltrial_agents::supervisor::Scratch;
use skilltrial_agents::{Agent, Host, container, first_installed, untested_version};
use skilltrial_core::{AgentKind, Code, Isolation, Options, Problem, Severity};
use skilltrial_engine::{Request, select};
use skilltrial_report::neutralise;

use super::{Outcome, Refusal, demo, run};
use crate::output::{Exit, SCHEMA};
use crate::session::Session;

#[derive(Serialize)]
struct Document {
    schema: u32,
    checks: Vec<Finding>,
    problems: Vec<Problem>,
}

#[derive(Serialize)]
struct Finding {
    name: String,
    ok: bool,
    detail: String,
}

/// Each agent, and how a user signs in to it.
const AGENTS: [(AgentKind, &str); 6] = [
    (
        AgentKind::ClaudeCode,
        "run `claude` and /login, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN",
    ),
    (AgentKind::Codex, "run `codex login`, or set CODEX_API_KEY"),
    (
        AgentKind::Gemini,
        "run `gemini` and sign in, or set GEMINI_API_KEY",
    ),
    (
        AgentKind::Opencode,
        "run `opencode auth login`, or set a provider's API key",
    ),
    (
        AgentKind::Builtin,
        "set ANTHROPIC_API_KEY, or OPENAI_API_KEY or OPENAI_BASE_URL and pass --model",
    ),
    (AgentKind::Command, "set SKILLTRIAL_AGENT_COMMAND"),
];

pub fn doctor(session: &Session) -> Outcome {
    let (host, default) = (&session.host, first_installed(&session.host));
    let (mut checks, mut problems) = (Vec::new(), Vec::new());
    let mut note = |name: &str, found: Result<String, String>| {
        checks.push(Finding {
            name: name.to_owned(),
            ok: found.is_ok(),
            detail: found.unwrap_or_else(|why| why),
        });
    };
    let agents = AGENTS.map(|(kind, how)| (kind, skilltrial_agents::find(kind, None, host), how));
    let none_works = agents.iter().all(|(_, found, _)| found.is_err());
    let mut to_rehearse = Vec::new();
    for (kind, found, how) in &agents {
        let agent = match found {
            Ok(agent) => agent,
            Err(problem) => {
                problems.extend((*kind == default && none_works).then(|| problem.clone()));
                note(&kind.to_string(), Err(problem.message.clone()));
                continue;
            }
        };
        let sign_in = agent.sign_in();
        problems.extend(
            sign_in
                .caveat
                .into_iter()
                .chain(untested_version(*kind, agent.version())),
        );
        // An agent that is installed but not in use is nothing to fail for.
        if *kind == default && sign_in.method.is_none() {
            problems.push(
                Problem::error(Code::NoLogin, format!("{kind} is not signed in")).remedy(*how),
            );
        }
        to_rehearse.extend((*kind == default || sign_in.method.is_some()).then_some(*kind));
        let (version, role) = (
            agent.version(),
            if *kind == default {
                ", the default"
            } else {
                ""
            },
        );
        let gateway = if sign_in.endpoint.is_some() {
            ", through a gateway"
        } else {
            ""
        };
        let found = sign_in
            .method
            .map(|method| format!("{version}{role}; uses {method}{gateway}"));
        note(
            &kind.to_string(),
            found.ok_or_else(|| format!("{version}{role}; not signed in: {how}")),
        );
    }
    let default_agent = agents
        .iter()
        .find(|(kind, ..)| *kind == default)
        .and_then(|it| it.1.as_deref().ok());
    note(
        "confinement",
        confinement(host, default_agent, &mut problems),
    );
    note(
        "containers",
        container::describe_engine(host)
            .map_err(|_| "none; only `driver: docker` needs Docker or Podman".into()),
    );
    let python = host.python_version().map(String::from);
    note(
        "python",
        python.ok_or_else(|| "not found; only skills and checks that use it need it".into()),
    );
    for kind in to_rehearse {
        let mut faults = rehearse(kind, session).unwrap_or_else(|Refusal(faults)| faults);
        let passed = format!("{kind} listed and loaded an example skill, and ran a command");
        note(
            "rehearsal",
            if faults.is_empty() {
                Ok(passed)
            } else {
                Err(format!("{kind} failed"))
            },
        );
        if kind != default && default_agent.is_some() {
            faults
                .iter_mut()
                .for_each(|fault| fault.severity = Severity::Warning);
        }
        problems.extend(faults);
    }

    let document = Document {
        schema: SCHEMA,
        checks,
        problems: session.tidy(problems),
    };
    session.output.show(&document, |style| {
        let line = |it: &Finding| {
            format!(
                "{} {:12} {}\n",
                if it.ok { "✓" } else { "–" },
                it.name,
                neutralise(&it.detail)
            )
        };
        document.checks.iter().map(line).collect::<String>()
            + &skilltrial_report::problems(&document.problems, style)
    });
    Ok(if document.problems.iter().any(Problem::is_error) {
        Exit::INVALID
    } else {
        Exit::OK
    })
}

fn confinement(
    host: &Host,
    agent: Option<&dyn Agent>,
    problems: &mut Vec<Problem>,
) -> Result<String, String> {
    match host.bubblewrap() {
        Ok(_) => Ok(Isolation::Bubblewrap.to_string()),
        Err(_) if agent.is_some_and(Agent::has_own_sandbox) => {
            Ok(Isolation::AgentSandbox.to_string())
        }
        Err(why) => {
            let problem = Problem::warning(
                Code::NoConfinement,
                "nothing confines a shell here, so tasks need --allow-tools Bash",
            );
            problems.push(problem.remedy("install bubblewrap, and allow it user namespaces"));
            Err(format!("none: {why}"))
        }
    }
}

/// The errors of a rehearsal of the demo's skill.
fn rehearse(agent: AgentKind, session: &Session) -> Result<Vec<Problem>, Refusal> {
    let unwritable = |error: std::io::Error| {
        Problem::error(Code::NoTempDir, error.to_string())
            .remedy("set TMPDIR to a folder that you can write to")
    };
    let scratch = Scratch::new(&session.host).map_err(unwritable)?;
    demo::write_example(scratch.path()).map_err(unwritable)?;
    let flags = Options {
        agent: Some(vec![agent]),
        against: Some("none".into()),
        repeats: Some(NonZeroU32::MIN),
        // The only command is the rehearsal's own.
        allow_tools: Some(vec!["Bash".into()]),
        ..Options::default()
    };
    let request = Request {
        flags,
        cwd: scratch.path().to_owned(),
        ..Request::default()
    };
    let mut problems = run::prepare(&select(request, &session.host), false, session)?
        .manifest
        .problems;
    problems.retain(Problem::is_error);
    Ok(problems)
}
