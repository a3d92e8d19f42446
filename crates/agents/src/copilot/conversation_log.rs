//! Reads the log that Copilot CLI keeps of a user's conversation.
//!
//! A sub-agent's events are in its parent's log, so what it loads counts for the request at hand.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;
use skilltrial_core::{AgentKind, SlashCommand};
use skilltrial_models::catalog;

use crate::Host;
use crate::logs::{Conversation, LineReader, Listing, Record, text};

/// The other files in a session's folder are the model's own, and may be JSON lines too.
const LOG_NAME: &str = "events.jsonl";

pub(crate) fn folders(host: &Host) -> Vec<PathBuf> {
    let home = host.folder_named_by("COPILOT_HOME", ".copilot");
    vec![home.join("session-state")]
}

/// Older versions kept each log directly in the folder of all sessions.
pub(crate) fn is_log(file: &Path) -> bool {
    file.ends_with(LOG_NAME)
        || file
            .parent()
            .is_some_and(|it| it.ends_with("session-state"))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    data: &'a RawValue,
    id: String,
    timestamp: Option<String>,
    /// Only a sub-agent's events have this.
    agent_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SessionStart {
    session_id: String,
    context: Context,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context {
    cwd: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    content: String,
    /// What sent the message in the user's name, such as a skill or another agent.
    source: Option<String>,
    is_autopilot_continuation: bool,
}

#[derive(Deserialize)]
struct Invocation {
    name: String,
    trigger: Option<String>,
}

pub(crate) struct Reader {
    conversation: Conversation,
    /// The skills that the user has called. Each is logged before the message that called it.
    called: Vec<String>,
}

impl Reader {
    pub fn new(file: &Path) -> Self {
        Self {
            conversation: Conversation::new(AgentKind::Copilot, file.display().to_string()),
            called: Vec::new(),
        }
    }

    fn start(&mut self, start: SessionStart, entry: &Entry<'_>) {
        self.conversation.id = start.session_id;
        self.conversation.cwd = start.context.cwd;
        self.conversation.started = text::time(entry.timestamp.as_deref());
    }

    fn user(&mut self, message: &Message, entry: &Entry<'_>) {
        let is_typed = matches!(message.source.as_deref(), None | Some("user"))
            && !message.is_autopilot_continuation;
        if !is_typed || message.content.trim().is_empty() {
            return;
        }
        let time = text::time(entry.timestamp.as_deref());
        self.conversation
            .add_request(entry.id.clone(), time, &message.content);
        let command = SlashCommand::parse(&message.content);
        if let Some(name) = command.and_then(|command| command.skill_name()) {
            self.conversation.add_call(name);
        }
        for name in self.called.drain(..) {
            self.conversation.add_call(&name);
        }
    }

    fn system_prompt(&mut self, message: &Message) {
        let entries = catalog::entries(&message.content);
        if entries.is_empty() {
            return;
        }
        let mut listing = Listing::default();
        for entry in entries {
            listing.add(&entry.name, &entry.description);
        }
        self.conversation.set_listing(listing);
    }

    /// A skill that a custom agent always loads was chosen by neither the user nor the model.
    fn skill(&mut self, invocation: Invocation) {
        match invocation.trigger.as_deref() {
            None | Some("agent-invoked") => self.conversation.add_load(&invocation.name),
            Some("user-invoked") => self.called.push(invocation.name),
            Some(_) => {}
        }
    }
}

impl LineReader for Reader {
    fn read(&mut self, line: &[u8]) -> serde_json::Result<Record> {
        let entry: Entry<'_> = serde_json::from_slice(line)?;
        let data = entry.data.get();
        match entry.kind.as_str() {
            "skill.invoked" | "skill.invoked_ref" => self.skill(serde_json::from_str(data)?),
            _ if entry.agent_id.is_some() => {}
            "session.start" => self.start(serde_json::from_str(data)?, &entry),
            "user.message" => self.user(&serde_json::from_str(data)?, &entry),
            "system.message" => self.system_prompt(&serde_json::from_str(data)?),
            "assistant.message" => self.conversation.add_answer(),
            // It has over a hundred other kinds of event, all with names like these.
            other if other.contains('.') || other == "abort" => {}
            _ => return Ok(Record::Unknown),
        }
        Ok(Record::Known)
    }

    fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    fn finish(self) -> Conversation {
        self.conversation
    }
}
