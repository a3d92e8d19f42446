//! `demo`: an example skill fails its gate, gets a one-line edit, and passes. It takes the ordinary `run` path,
//! with the stand-in as the provider.

mod script;

use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;
use skilltrial_agents::supervisor::Scratch;
use skilltrial_agents::{Host, files};
use skilltrial_core::{AgentKind, Code, Only, Options, Problem};
use skilltrial_engine::Request;
use skilltrial_models::standin::StandIn;

use super::{Outcome, run};
use crate::output::{Exit, print, tell};
use crate::session::Session;

const SKILL: &str = "meeting-minutes";
const SKILL_FILE: &str = include_str!("example/SKILL.md");
const FILES: [(&str, &str); 6] = [
    ("SKILL.md", SKILL_FILE),
    (
        "evals/triggers.json",
        include_str!("example/evals/triggers.json"),
    ),
    ("evals/evals.json", include_str!("example/evals/evals.json")),
    (
        "evals/files/launch.txt",
        include_str!("example/evals/files/launch.txt"),
    ),
    (
        "evals/files/budget.txt",
        include_str!("example/evals/files/budget.txt"),
    ),
    (
        "evals/files/outage.txt",
        include_str!("example/evals/files/outage.txt"),
    ),
];
const VAGUE: &str = "description: Helps with documents.";
const SPECIFIC: &str = "description: Writes minutes from the notes or transcript of a meeting, standup or call, with a recap of decisions and action items.";

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the example; a number is added if the folder exists
    #[arg(default_value = "skilltrial-demo")]
    pub folder: PathBuf,
    /// The agent program to drive. Its model is scripted either way, so this is free
    #[arg(long, default_value = "builtin", value_parser = skilltrial_core::parse_choice::<AgentKind>)]
    pub agent: AgentKind,
}

pub fn write_example(folder: &Path) -> io::Result<()> {
    fs_err::create_dir_all(folder)?;
    // Being the nearest, it also keeps the settings of a project around the folder out of the demo.
    fs_err::write(
        folder.join("skilltrial.yaml"),
        "# Defaults for any flag of `skilltrial run`.\nrepeats: 3\n",
    )?;
    FILES.iter().try_for_each(|(path, content)| {
        files::write_into(folder, &Path::new(SKILL).join(path), content)
    })
}

pub(super) fn demo(args: &Args, session: &Session) -> Outcome {
    let failed = |error: io::Error| {
        Problem::error(Code::DemoFailed, error.to_string())
            .remedy("run the demo in a folder that you can write to")
    };
    let stand_in = StandIn::start(script::reply).map_err(failed)?;
    let home = Scratch::new(&session.host).map_err(failed)?;
    let host = scripted_host(&session.host, &stand_in.url(), home.path()).map_err(failed)?;
    skilltrial_agents::find(args.agent, None, &host)?;
    let folder = unused(&args.folder);
    write_example(&folder).map_err(failed)?;
    let session = Session {
        host,
        cwd: fs_err::canonicalize(&folder).map_err(failed)?,
        output: session.output,
        cancel: session.cancel.clone(),
    };
    let say = |text: &str| {
        if session.output.json {
            tell(text)
        } else {
            print(&format!("{text}\n"))
        }
    };
    let run = |only: Option<Only>| {
        // The script runs no command, so a machine with no confinement loses nothing by granting only this.
        let flags = Options {
            agent: Some(vec![args.agent]),
            // So that no report seems to be about a real model.
            model: Some(vec!["scripted-model".into()]),
            judge_model: Some("scripted-judge".into()),
            only,
            allow_tools: Some(vec!["Write".into()]),
            ..Options::default()
        };
        let request = Request {
            paths: vec![SKILL.into()],
            flags,
            cwd: session.cwd.clone(),
            scripted: true,
            ..Request::default()
        };
        run::execute(request, &session).map(|finished| finished.summary())
    };

    say(&format!(
        "Wrote an example skill and its tests to {}.\n",
        folder.join(SKILL).display()
    ));
    say(&format!(
        "Real:      the {} agent, the workspaces, the checks, the statistics and the report.",
        args.agent
    ));
    say(
        "Scripted:  the model, which picks a skill by keywords and writes prepared minutes, and the judge, which",
    );
    say(
        "           looks for the phrase that a check quotes. No account or network is used, and nothing is paid.\n",
    );
    say(&format!("$ skilltrial run {SKILL} --only triggers\n"));
    let before = run(Some(Only::Triggers))?;
    if !session.output.json || Exit(before.exit_code()) != Exit::FAILED {
        let exit = session.output.summary(&before);
        if exit != Exit::FAILED {
            return Ok(exit);
        }
    }

    fs_err::write(
        session.cwd.join(SKILL).join("SKILL.md"),
        SKILL_FILE.replace(VAGUE, SPECIFIC),
    )
    .map_err(failed)?;
    say(
        "\nAn agent chooses a skill by its description alone, and this one says nothing. One line mends it:\n",
    );
    say(&format!(
        "- {VAGUE}\n+ {SPECIFIC}\n\n$ skilltrial run {SKILL}\n"
    ));
    let exit = session.output.summary(&run(None)?);
    say(&format!(
        "\nThe runs are stored in {}. To test this skill on a real model:",
        folder.join(".skilltrial").display()
    ));
    say(&format!(
        "  cd {} && skilltrial run {SKILL}",
        skilltrial_agents::quote(&folder.to_string_lossy())
    ));
    Ok(exit)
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
    ];
    Host::new(
        kept.chain(own)
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect(),
    )
}

fn unused(folder: &Path) -> PathBuf {
    let plain: PathBuf = folder.components().collect();
    let numbered = (2..).map(|number| PathBuf::from(format!("{}-{number}", plain.display())));
    [plain.clone()]
        .into_iter()
        .chain(numbered)
        .find(|folder| !folder.exists())
        .unwrap_or(plain)
}
