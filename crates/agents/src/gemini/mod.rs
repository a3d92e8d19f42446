//! Drives the real `gemini` program.

pub(crate) mod conversation_log;
mod decoder;
mod launch;
mod login;
mod tools;
mod wire;

use std::io;

use skilltrial_core::{AgentKind, Problem};

use crate::credentials::Credentials;
use crate::headless::{Decoder, Headless, Launch, LaunchContext, Program};
use crate::installation::Installation;
use crate::{AgentRequest, Host, Sandbox};
pub(crate) use decoder::GeminiDecoder;

pub(crate) struct Gemini {
    credentials: Credentials,
}

impl Gemini {
    pub fn find(host: &Host) -> Result<Headless<Self>, Problem> {
        Ok(Headless {
            installation: Installation::find(Self::KIND, host)?,
            program: Self {
                credentials: login::detect(host),
            },
        })
    }
}

impl Program for Gemini {
    const KIND: AgentKind = AgentKind::Gemini;
    const SESSION_FOLDER: Option<&str> = Some(".gemini/tmp");

    fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    fn against_stand_in(&self, url: &str) -> Self {
        Self {
            credentials: login::dummy(&self.credentials, url),
        }
    }

    fn launch(&self, context: &LaunchContext<'_>) -> io::Result<Launch> {
        launch::prepare(&self.credentials, context)
    }

    fn decoder(_: &AgentRequest<'_>, _: &Sandbox<'_>) -> impl Decoder {
        GeminiDecoder::default()
    }
}
