//! Drives any other agent, through a program of the user's that speaks the protocol in `docs/agents.md`.

mod events;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};
use skilltrial_core::{AgentKind, Code, Problem};

use crate::headless::{
    Call, Credentials, DUMMY, Headless, Installation, Launch, Program, Variables,
};
use crate::{Area, Host, Sandbox, process};

/// Names the program. It is no setting of a project's, since `plan` would then run what a cloned project names.
pub const VARIABLE: &str = "SKILLTRIAL_AGENT_COMMAND";
const PROTOCOL: u32 = 1;

/// What `PROGRAM describe` prints.
#[derive(Deserialize)]
struct Description {
    protocol: u32,
    version: String,
    #[serde(default)]
    variables: Vec<String>,
    #[serde(default)]
    readable: Vec<PathBuf>,
}

pub(crate) struct UsersCommand {
    credentials: Credentials,
    stand_in: Option<String>,
    names: Vec<String>,
}

impl UsersCommand {
    pub fn find(host: &Host) -> Result<Headless<Self>, Problem> {
        let missing = |message: String| {
            Problem::error(Code::AgentMissing, message).remedy(format!(
                "set {VARIABLE} to an executable adapter; docs/agents.md describes one"
            ))
        };
        let named = host
            .variable(VARIABLE)
            .ok_or_else(|| missing(format!("{VARIABLE} is not set")))?;
        let program = if named.contains('/') {
            Path::new(named).canonicalize().ok()
        } else {
            host.program(named)
        };
        let program = program.ok_or_else(|| missing(format!("there is no program {named}")))?;
        let printed = process::probe(
            Command::new(&program)
                .env_clear()
                .envs(host.variables())
                .arg("describe"),
        )
        .map_err(|error| missing(format!("`{named} describe` failed: {error}")))?;
        let description: Description = serde_json::from_str(&printed).map_err(|error| {
            missing(format!(
                "`{named} describe` printed no description: {error}"
            ))
        })?;
        if description.protocol != PROTOCOL {
            return Err(missing(format!(
                "{named} speaks protocol {}, not {PROTOCOL}",
                description.protocol
            )));
        }
        let set = description
            .variables
            .iter()
            .filter_map(|name| Some((name.clone(), host.variable(name)?.to_owned())));
        let variables: Variables = set.collect();
        let credentials = Credentials {
            method: Some(format!("the variables that {named} asks for")),
            endpoint: crate::agent::endpoint(&variables),
            variables,
            ..Credentials::default()
        };
        // Stored trials are reused while the version stays the same, so an edit of the adapter must change it.
        let content = fs_err::read(&program).map_err(|error| missing(error.to_string()))?;
        let version = format!(
            "{}+{:.8}",
            description.version,
            blake3::hash(&content).to_hex().as_str()
        );
        let readable = [Installation::folders(&program), description.readable].concat();
        let own = Self {
            credentials,
            stand_in: None,
            names: description.variables,
        };
        Ok(Headless {
            installation: Installation {
                program,
                version,
                readable,
            },
            program: own,
        })
    }
}

impl Program for UsersCommand {
    const KIND: AgentKind = AgentKind::Command;
    const LACKS: &[&str] = &["context_window"];
    type Reader = events::Events;

    fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    /// Every variable that the adapter asked for gets a dummy value, so none can reach a paid provider.
    fn against_stand_in(&self, url: &str) -> Self {
        let with_version = format!("{url}/v1");
        let providers = [
            ("ANTHROPIC_BASE_URL", url),
            ("OPENAI_BASE_URL", &with_version),
            ("GOOGLE_GEMINI_BASE_URL", url),
            ("ANTHROPIC_API_KEY", DUMMY),
            ("OPENAI_API_KEY", DUMMY),
            ("GEMINI_API_KEY", DUMMY),
        ];
        let own = Vec::from_iter(
            self.names
                .iter()
                .map(|name| (name.as_str(), DUMMY))
                .chain(providers),
        );
        Self {
            credentials: Credentials::dummy(url, &own),
            stand_in: Some(url.to_owned()),
            names: self.names.clone(),
        }
    }

    fn launch(&self, call: &Call<'_>) -> io::Result<Launch> {
        let brief = call.brief;
        let skills = brief.skills.iter().map(|it| {
            json!({"name": it.skill.name, "description": it.skill.description, "dir": it.dir.to_string_lossy()})
        });
        let request = json!({
            "protocol": PROTOCOL,
            "prompt": call.prompt,
            "session": call.session,
            "model": brief.model,
            "effort": brief.settings.effort,
            "system_prompt": call.system_prompt(),
            "replace_system_prompt": brief.settings.replace_system_prompt,
            "images": call.write_images(Area::Config)?,
            "skills_dir": call.gather_skills()?,
            "skills": Value::from_iter(skills),
            "explicit_skill": call.explicit_skill().map(|(skill, _)| &skill.skill.name),
            "allowed_tools": brief.grants.allowed,
            "disallowed_tools": brief.grants.disallowed,
            "state_dir": call.path(Area::Config, ""),
            "stand_in": self.stand_in,
        });
        let mut launch = Launch {
            input: format!("{request}\n"),
            ..Launch::default()
        };
        launch.arguments(&["run"]);
        call.cut_shell_off(&mut launch)?;
        Ok(launch)
    }

    fn reader(_: &Sandbox<'_>) -> Self::Reader {
        events::Events::default()
    }
}
