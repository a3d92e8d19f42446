//! What a log says of one conversation, in the same terms for every agent.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use skilltrial_core::text::shorten;
use skilltrial_core::{AgentKind, without_plugin};

/// A longer request holds pasted material. It makes no test, and all of them would fill the memory.
const MOST_PROMPT_CHARACTERS: usize = 2000;

#[derive(Debug)]
pub struct Conversation {
    pub agent: AgentKind,
    pub id: String,
    pub origin: Origin,
    /// The agent's working directory.
    pub cwd: Option<PathBuf>,
    /// The time of its first record.
    pub started: Option<SystemTime>,
    /// In a sub-agent's conversation, these were written by a model.
    pub requests: Vec<Request>,
    /// Every skill that was loaded, also before any request.
    pub loaded: Vec<String>,
    /// What the model is being told of at this point of the log.
    listing: Option<Arc<Listing>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A person started it.
    User,
    /// It goes on from the conversation of this id, whose requests it may or may not repeat.
    ForkOf(String),
    /// The model of the conversation of this id started it. The id is empty if the log has none.
    SubagentOf(String),
}

/// One message of the user's, and what came of it.
#[derive(Clone, Debug)]
pub struct Request {
    /// It is the same in every log that repeats this request.
    pub key: String,
    pub time: Option<SystemTime>,
    pub prompt: String,
    /// The prompt is only the start of what the user sent.
    pub is_cut: bool,
    /// The skills and commands that the user called with the agent's own syntax for that.
    pub called: Vec<String>,
    /// The skills that the model loaded.
    pub loaded: Vec<String>,
    /// The model replied, so it had the chance to load a skill.
    pub is_answered: bool,
    /// What the model had been told of when it replied, if the log says so.
    pub listing: Option<Arc<Listing>>,
}

/// For each skill that a model is told of, whether it is also told its description.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Listing(pub BTreeMap<String, bool>);

impl Listing {
    pub(crate) fn add(&mut self, name: &str, description: &str) {
        let has_description = self.0.entry(plain_name(name)).or_default();
        *has_description |= !description.is_empty();
    }
}

impl Conversation {
    pub(crate) fn new(agent: AgentKind, id: impl Into<String>) -> Self {
        Self {
            agent,
            id: id.into(),
            origin: Origin::User,
            cwd: None,
            started: None,
            requests: Vec::new(),
            loaded: Vec::new(),
            listing: None,
        }
    }

    pub(crate) fn add_request(&mut self, key: String, time: Option<SystemTime>, prompt: &str) {
        let whole = prompt.trim();
        let mut prompt = shorten(whole, MOST_PROMPT_CHARACTERS);
        if prompt != whole {
            // Half of a secret would not be known for one.
            let start = prompt.trim_end_matches('…');
            prompt = start
                .trim_end_matches(|it: char| it.is_ascii_graphic())
                .to_owned()
                + "…";
        }
        self.requests.push(Request {
            key,
            time,
            is_cut: prompt != whole,
            prompt,
            called: Vec::new(),
            loaded: Vec::new(),
            is_answered: false,
            listing: None,
        });
    }

    /// The newest request called this skill or command.
    pub(crate) fn add_call(&mut self, name: &str) {
        if let Some(request) = self.requests.last_mut() {
            add_once(&mut request.called, name);
        }
    }

    /// The model loaded this skill.
    pub(crate) fn add_load(&mut self, name: &str) {
        self.add_answer();
        add_once(&mut self.loaded, name);
        if let Some(request) = self.requests.last_mut() {
            add_once(&mut request.loaded, name);
        }
    }

    /// The model said or did something.
    pub(crate) fn add_answer(&mut self) {
        if let Some(request) = self.requests.last_mut()
            && !request.is_answered
        {
            request.is_answered = true;
            request.listing = self.listing.clone();
        }
    }

    pub(crate) fn listing(&self) -> Option<&Listing> {
        self.listing.as_deref()
    }

    pub(crate) fn set_listing(&mut self, listing: Listing) {
        self.listing = Some(Arc::new(listing));
    }

    /// Lets go of what only the reading needed.
    pub(super) fn finished(mut self) -> Self {
        self.listing = None;
        self.requests.shrink_to_fit();
        self
    }
}

fn add_once(names: &mut Vec<String>, name: &str) {
    let name = plain_name(name);
    if !names.contains(&name) {
        names.push(name);
    }
}

/// `pdf` for each of `/pdf`, `office:pdf` and `office:pdf (PDF tools)`.
fn plain_name(name: &str) -> String {
    let without_alias = name.split(" (").next().unwrap_or(name);
    without_plugin(without_alias.trim().trim_start_matches('/')).to_owned()
}
