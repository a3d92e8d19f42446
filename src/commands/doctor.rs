//! `doctor`: what this machine has, and whether a trial really works on it. It sends no paid request.

use std::num::NonZeroU32;

use serde::Serialize;
use skilltrial_agents::supervisor::Scratch;
use skilltrial_agents::{Agent, Host};
use skilltrial_core::{AgentKind, Isolation, Options, Problem};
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
    name: &'static str,
    ok: bool,
    detail: String,
}

pub fn doctor(session: &Session) -> Outcome {
    let host = &session.host;
    let (mut checks, mut problems) = (Vec::new(), Vec::new());
    let mut note = |name, found: Result<String, String>| {
        checks.push(Finding { name, ok: found.is_ok(), detail: found.unwrap_or_else(|why| why) });
    };
    let claude = skilltrial_agents::find(AgentKind::ClaudeCode, None, host);
    let builtin = skilltrial_agents::find(AgentKind::Builtin, None, host);
    note(
        "claude-code",
        claude.as_ref().map(|agent| agent.version().to_owned()).map_err(|it| it.message.clone()),
    );
    match &claude {
        Ok(agent) => note("login", sign_in(&**agent, &mut problems)),
        Err(problem) if builtin.is_err() => problems.push(problem.clone()),
        Err(_) => {}
    }
    note(
        "builtin",
        builtin
            .as_ref()
            .map(|it| it.sign_in().method.unwrap_or_default())
            .map_err(|_| "no API key or server is set".into()),
    );
    note("confinement", confinement(host, claude.as_deref().ok(), &mut problems));
    note(
        "python",
        host.python_version()
            .map(String::from)
            .ok_or_else(|| "not found; only skills and checks that use it need it".into()),
    );
    if let Some(agent) = [(AgentKind::ClaudeCode, &claude), (AgentKind::Builtin, &builtin)]
        .iter()
        .find(|(_, it)| it.is_ok())
        .map(|it| it.0)
    {
        let faults = rehearse(agent, session).unwrap_or_else(|Refusal(faults)| faults);
        let passed = format!("{agent} listed and loaded an example skill, read its file and ran a command");
        note("rehearsal", if faults.is_empty() { Ok(passed) } else { Err("failed".into()) });
        problems.extend(faults);
    }

    let document = Document { schema: SCHEMA, checks, problems: session.tidy(problems) };
    session.output.show(&document, |style| {
        let line = |it: &Finding| {
            format!("{} {:12} {}\n", if it.ok { "✓" } else { "–" }, it.name, neutralise(&it.detail))
        };
        document.checks.iter().map(line).collect::<String>()
            + &skilltrial_report::problems(&document.problems, style)
    });
    Ok(if document.problems.iter().any(Problem::is_error) { Exit::INVALID } else { Exit::OK })
}

fn sign_in(agent: &dyn Agent, problems: &mut Vec<Problem>) -> Result<String, String> {
    let sign_in = agent.sign_in();
    problems.extend(sign_in.caveat);
    let Some(method) = sign_in.method else {
        let problem = Problem::error("no-login", "Claude Code is not signed in");
        problems.push(
            problem.remedy("run `claude` and /login, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN"),
        );
        return Err("none found".into());
    };
    let gateway = if sign_in.endpoint.is_some() { ", through a gateway" } else { "" };
    Ok(format!("{method}{gateway} (the first trial of a run tries it)"))
}

fn confinement(
    host: &Host,
    claude: Option<&dyn Agent>,
    problems: &mut Vec<Problem>,
) -> Result<String, String> {
    match host.bubblewrap() {
        Ok(_) => Ok(Isolation::Bubblewrap.to_string()),
        Err(_) if claude.is_some_and(Agent::has_own_sandbox) => Ok(Isolation::AgentSandbox.to_string()),
        Err(why) => {
            let problem = Problem::warning(
                "no-confinement",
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
        Problem::error("no-temp-dir", error.to_string())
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
    let request = Request { flags, cwd: scratch.path().to_owned(), ..Request::default() };
    let mut problems = run::prepare(&select(request, &session.host), false, session)?.manifest.problems;
    problems.retain(Problem::is_error);
    Ok(problems)
}
