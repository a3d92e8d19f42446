//! `demo`: an example skill fails its gate, gets a one-line edit, and passes. It takes the ordinary `run` path,
//! with the stand-in as the provider.

pub mod example;
mod script;

use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;
use skilltrial_agents::Host;
use skilltrial_agents::supervisor::Scratch;
use skilltrial_core::text::shell_quote;
use skilltrial_core::{AgentKind, Code, Only, Options, Problem};
use skilltrial_engine::RunRequest;
use skilltrial_models::standin::StandIn;
use skilltrial_summary::{RunConclusion, Summary};

use super::{CommandResult, InvalidInput, run};
use crate::invocation::Invocation;
use crate::output::{Output, print, tell};
use example::{SKILL, SPECIFIC, VAGUE};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the example; a number is added if the folder exists
    #[arg(default_value = "skilltrial-demo")]
    pub folder: PathBuf,
    /// The agent program to drive. Its model is scripted either way, so this is free
    #[arg(long, default_value = "builtin", value_parser = skilltrial_core::parse_choice::<AgentKind>)]
    pub agent: AgentKind,
}

pub(super) fn demo(args: &Args, users: &Invocation) -> CommandResult {
    let stand_in = StandIn::start(script::reply).map_err(failed)?;
    let home = Scratch::new(&users.host).map_err(failed)?;
    let host = scripted_host(&users.host, &stand_in.url(), home.path()).map_err(failed)?;
    skilltrial_agents::find(args.agent, None, &host)?;
    let folder = unused(&args.folder);
    example::write(&folder).map_err(failed)?;
    let invocation = Invocation {
        host,
        cwd: fs_err::canonicalize(&folder).map_err(failed)?,
        output: users.output,
        cancel: users.cancel.clone(),
    };
    let output = invocation.output;

    say(output, &introduction(&folder, args.agent));
    let mut before = run_example(args.agent, Some(Only::Triggers), &invocation)?;
    // Any other result than the expected failure is the demo's last.
    if before.conclusion() != RunConclusion::Failed {
        return Ok(output.summary(&before));
    }
    // The advice would need a real model, and the demo takes that step itself.
    before.next = None;
    // Under `--json`, stdout holds only the last run's document.
    if !output.json {
        output.summary(&before);
    }

    example::mend_description(&invocation.cwd).map_err(failed)?;
    say(output, &the_edit());
    let exit = output.summary(&run_example(args.agent, None, &invocation)?);
    say(output, &next_steps(&folder));
    Ok(exit)
}

fn run_example(
    agent: AgentKind,
    only: Option<Only>,
    invocation: &Invocation,
) -> Result<Summary, InvalidInput> {
    let flags = Options {
        agent: Some(vec![agent]),
        // These names keep a report from seeming to be about a real model.
        model: Some(vec!["scripted-model".into()]),
        judge_model: Some("scripted-judge".into()),
        only,
        // The script runs no command, so a machine with no confinement needs to grant only this.
        allow_tools: Some(vec!["Write".into()]),
        ..Options::default()
    };
    let request = RunRequest {
        paths: vec![SKILL.into()],
        flags,
        cwd: invocation.cwd.clone(),
        scripted: true,
        ..RunRequest::default()
    };
    Ok(run::execute(request, invocation)?.summary())
}

fn introduction(folder: &Path, agent: AgentKind) -> String {
    format!(
        "Wrote an example skill and its tests to {}.

Real:      the {agent} agent, the workspaces, the checks, the statistics and the report.
Scripted:  the model, which picks a skill by keywords and writes prepared minutes, and the judge, which
           looks for the phrase that a check quotes. No account or network is used, and nothing is paid.

$ skilltrial run {SKILL} --only triggers
",
        folder.join(SKILL).display()
    )
}

fn the_edit() -> String {
    format!(
        "
An agent chooses a skill by its description alone, and this one says nothing. One line mends it:

- {VAGUE}
+ {SPECIFIC}

$ skilltrial run {SKILL}
"
    )
}

fn next_steps(folder: &Path) -> String {
    format!(
        "
The runs are stored in {}. To test this skill on a real model:
  cd {} && skilltrial run {SKILL}",
        folder.join(".skilltrial").display(),
        shell_quote(&folder.to_string_lossy())
    )
}

fn say(output: Output, text: &str) {
    if output.json {
        tell(text);
    } else {
        print(&format!("{text}\n"));
    }
}

fn failed(error: io::Error) -> Problem {
    Problem::error(Code::DemoFailed, error.to_string())
        .remedy("run the demo in a folder that you can write to")
}

/// A machine on which the stand-in is the only provider, and the user has no login or settings.
fn scripted_host(real: &Host, url: &str, home: &Path) -> io::Result<Host> {
    let kept = ["PATH", "TMPDIR", "LANG"]
        .into_iter()
        .filter_map(|name| Some((name, real.variable(name)?)));
    let home = home.to_string_lossy();
    let api = format!("{url}/v1");
    let models = json!({"scripted-model": {}, "scripted-judge": {}});
    let provider =
        json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": api}, "models": models});
    let opencode = json!({"provider": {"demo": provider}}).to_string();
    let own = [
        ("HOME", &*home),
        ("ANTHROPIC_BASE_URL", url),
        ("ANTHROPIC_API_KEY", "dummy"),
        ("OPENAI_BASE_URL", &api),
        ("OPENAI_API_KEY", "dummy"),
        ("GOOGLE_GEMINI_BASE_URL", url),
        ("GEMINI_API_KEY", "dummy"),
        ("OPENCODE_CONFIG_CONTENT", &opencode),
        ("COPILOT_PROVIDER_BASE_URL", &api),
        ("COPILOT_OFFLINE", "true"),
    ];
    Host::new(
        kept.chain(own)
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect(),
    )
}

/// The folder, or if that exists the first free one of `folder-2`, `folder-3` and so on.
fn unused(folder: &Path) -> PathBuf {
    let plain: PathBuf = folder.components().collect();
    let numbered = (2..).map(|number| PathBuf::from(format!("{}-{number}", plain.display())));
    [plain.clone()]
        .into_iter()
        .chain(numbered)
        .find(|folder| !folder.exists())
        .unwrap_or(plain)
}
