//! Drives any other agent, through a program of the user's that speaks the protocol in
//! `docs/agents.md`.

mod decoder;

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;
use skilltrial_core::{AgentKind, Code, Problem};

use crate::agent::endpoint;
use crate::credentials::{Credentials, DUMMY, Variables};
use crate::headless::{Decoder, Headless, Launch, LaunchContext, Program};
use crate::installation::{self, Installation};
use crate::{AgentRequest, Area, Host, Sandbox};
use decoder::AdapterDecoder;

/// The variable that names the program. It is no setting of a project's, since `plan` would then
/// run whatever a cloned project names.
const VARIABLE: &str = "SKILLTRIAL_AGENT_COMMAND";
const PROTOCOL: u32 = 1;

pub(crate) struct UserAdapter {
    credentials: Credentials,
    /// The stand-in's address, in a rehearsal.
    stand_in: Option<String>,
    /// The names of the variables that it asks for.
    variable_names: Vec<String>,
}

/// What `PROGRAM describe` prints.
#[derive(Deserialize)]
struct AdapterDescription {
    protocol: u32,
    version: String,
    #[serde(default)]
    variables: Vec<String>,
    #[serde(default)]
    readable: Vec<PathBuf>,
}

impl UserAdapter {
    pub fn find(host: &Host) -> Result<Headless<Self>, Problem> {
        Self::try_find(host).map_err(|message| {
            Problem::error(Code::AgentMissing, message).remedy(format!(
                "set {VARIABLE} to an executable adapter; docs/agents.md describes one"
            ))
        })
    }

    fn try_find(host: &Host) -> Result<Headless<Self>, String> {
        let name = host
            .variable(VARIABLE)
            .ok_or_else(|| format!("{VARIABLE} is not set"))?;
        let program = if name.contains('/') {
            Path::new(name).canonicalize().ok()
        } else {
            host.program(name)
        };
        let program = program.ok_or_else(|| format!("there is no program {name}"))?;
        let description = describe(&program, name, host)?;

        // Stored trials are reused while the version stays the same, so an edit of the adapter
        // must change it.
        let content = fs_err::read(&program).map_err(|error| error.to_string())?;
        let hash = blake3::hash(&content).to_hex();
        let version = format!("{}+{:.8}", description.version, hash.as_str());
        let mut installation = Installation::new(program, version);
        installation.readable.extend(description.readable);

        let mut variables = Variables::new();
        for variable in &description.variables {
            if let Some(value) = host.variable(variable) {
                variables.insert(variable.clone(), value.to_owned());
            }
        }
        let credentials = Credentials {
            method: Some(format!("the variables that {name} asks for")),
            endpoint: endpoint(&variables),
            variables,
            ..Credentials::default()
        };
        Ok(Headless {
            installation,
            program: Self {
                credentials,
                stand_in: None,
                variable_names: description.variables,
            },
        })
    }
}

fn describe(program: &Path, name: &str, host: &Host) -> Result<AdapterDescription, String> {
    let printed = installation::ask(program, "describe", host)
        .map_err(|error| format!("`{name} describe` failed: {error}"))?;
    let description: AdapterDescription = serde_json::from_str(&printed)
        .map_err(|error| format!("`{name} describe` printed no description: {error}"))?;
    let spoken = description.protocol;
    if spoken != PROTOCOL {
        return Err(format!("{name} speaks protocol {spoken}, not {PROTOCOL}"));
    }
    Ok(description)
}

impl Program for UserAdapter {
    const KIND: AgentKind = AgentKind::Command;

    fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    /// Every variable that the adapter asked for gets a dummy value, so that none can lead to a
    /// paid provider.
    fn against_stand_in(&self, url: &str) -> Self {
        let with_version = format!("{url}/v1");
        let names = self.variable_names.iter();
        let mut variables: Vec<_> = names.map(|name| (name.as_str(), DUMMY)).collect();
        variables.extend([
            ("ANTHROPIC_BASE_URL", url),
            ("OPENAI_BASE_URL", &with_version),
            ("GOOGLE_GEMINI_BASE_URL", url),
            ("ANTHROPIC_API_KEY", DUMMY),
            ("OPENAI_API_KEY", DUMMY),
            ("GEMINI_API_KEY", DUMMY),
        ]);
        Self {
            credentials: Credentials::dummy(url, &variables),
            stand_in: Some(url.to_owned()),
            variable_names: self.variable_names.clone(),
        }
    }

    fn launch(&self, context: &LaunchContext<'_>) -> io::Result<Launch> {
        let request = context.request;
        let mut skills = Vec::new();
        for installed in request.skills {
            skills.push(json!({
                "name": installed.skill.name,
                "description": installed.skill.description,
                "dir": installed.dir.to_string_lossy(),
            }));
        }
        let input = json!({
            "protocol": PROTOCOL,
            "prompt": context.prompt,
            "session": context.session,
            "model": request.model,
            "effort": request.settings.effort,
            "system_prompt": context.system_prompt(),
            "replace_system_prompt": request.settings.replace_system_prompt,
            "images": context.write_images(Area::Config)?,
            "skills_dir": context.gather_skills()?,
            "skills": skills,
            "explicit_skill": context.explicit_skill().map(|skill| skill.name),
            "allowed_tools": request.grants.allowed,
            "disallowed_tools": request.grants.disallowed,
            "state_dir": context.path(Area::Config, ""),
            "stand_in": self.stand_in,
        });
        let mut launch = Launch {
            input: format!("{input}\n"),
            ..Launch::default()
        };
        launch.arguments(&["run"]);
        context.use_offline_shell(&mut launch)?;
        Ok(launch)
    }

    fn decoder(_: &AgentRequest<'_>, _: &Sandbox<'_>) -> impl Decoder {
        AdapterDecoder::default()
    }
}
