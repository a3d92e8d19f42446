//! Reads the log that Codex keeps of a user's conversation.
//!
//! Every message stands there twice. The `response_item`s with the user's role also hold `AGENTS.md`
//! and notices, so the user's words are taken from the `event_msg`s alone.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use skilltrial_core::AgentKind;
use skilltrial_core::text::words_like_paths;
use skilltrial_models::catalog;

use super::skill_reads::{injected_skill, names_file, skill_folder};
use crate::Host;
use crate::logs::{Conversation, LineReader, Listing, Origin, Record, text};

/// Records that say nothing new of requests or skills. `compacted` repeats the history.
const OTHER_RECORDS: [&str; 5] = [
    "compacted",
    "inter_agent_communication_metadata",
    "token_usage_record",
    "turn_context",
    "world_state",
];
/// Codex's apps put the open files before such a heading, and the user's words after it.
const REQUEST_HEADINGS: [&str; 2] = ["## My request for Codex:", "## My request:"];

pub(crate) fn folders(host: &Host) -> Vec<PathBuf> {
    let home = host.folder_named_by("CODEX_HOME", ".codex");
    vec![home.join("sessions"), home.join("archived_sessions")]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    #[serde(rename = "type")]
    kind: String,
    timestamp: Option<String>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SessionMeta {
    id: String,
    cwd: Option<PathBuf>,
    forked_from_id: Option<String>,
    parent_thread_id: Option<String>,
    source: Value,
}

/// An event, or an item of the conversation.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    role: Option<String>,
    call_id: Option<String>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    item: Option<&'a RawValue>,
    #[serde(alias = "arguments")]
    input: Option<&'a RawValue>,
    output: Option<&'a RawValue>,
}

pub(crate) struct Reader {
    conversation: Conversation,
    /// The conversation in which the history began. An older fork copies that history without ids.
    first_id: String,
    /// The folder and the name of each listed skill.
    listed: Vec<(String, String)>,
    /// The skills whose file a call names, by the id of the call, until its output comes.
    open_reads: HashMap<String, Vec<String>>,
}

impl Reader {
    pub fn new(file: &Path) -> Self {
        let id = file.display().to_string();
        Self {
            conversation: Conversation::new(AgentKind::Codex, &id),
            first_id: id,
            listed: Vec::new(),
            open_reads: HashMap::new(),
        }
    }

    fn session(&mut self, meta: SessionMeta, time: Option<SystemTime>) {
        self.first_id = meta.forked_from_id.clone().unwrap_or(meta.id.clone());
        // Any later one was copied from a parent.
        if self.conversation.cwd.is_some() {
            return;
        }
        let conversation = &mut self.conversation;
        conversation.id = meta.id;
        conversation.cwd = meta.cwd;
        conversation.started = time;
        if let Some(subagent) = meta.source.get("subagent") {
            let spawner = subagent["thread_spawn"]["parent_thread_id"].as_str();
            let parent = meta.parent_thread_id.as_deref().or(spawner);
            conversation.origin = Origin::SubagentOf(parent.unwrap_or_default().to_owned());
        } else if let Some(parent) = meta.forked_from_id {
            conversation.origin = Origin::ForkOf(parent);
        }
    }

    fn event(&mut self, event: Payload, time: Option<SystemTime>) -> serde_json::Result<()> {
        let (id, content) = match (event.kind.as_str(), event.item) {
            ("user_message", _) => (None, event.message),
            ("item_completed", Some(item)) => {
                let item: Payload = serde_json::from_str(item.get())?;
                if item.kind != "UserMessage" {
                    return Ok(());
                }
                (item.id, item.content)
            }
            _ => return Ok(()),
        };
        let message = text::joined(&text::blocks(content)?);
        let mut headings = REQUEST_HEADINGS.iter();
        let split = headings.find_map(|heading| message.split_once(heading));
        let words = split.map_or(&*message, |(_, request)| request);
        let requests = &self.conversation.requests;
        // A version that writes both kinds of event has each message twice.
        let is_repeat = requests
            .last()
            .is_some_and(|last| !last.is_answered && last.prompt == words.trim());
        if !is_repeat {
            let key = id.unwrap_or_else(|| {
                let hash = blake3::hash(words.as_bytes());
                format!("{}/{}/{hash}", self.first_id, requests.len())
            });
            self.conversation.add_request(key, time, words);
        }
        Ok(())
    }

    fn item(&mut self, item: Payload) -> serde_json::Result<()> {
        let call_id = item.call_id.unwrap_or_default();
        match (item.kind.as_str(), item.role.as_deref()) {
            ("message", Some("developer" | "user")) => {
                for block in text::blocks(item.content)? {
                    self.context(&block.text);
                }
            }
            ("message" | "reasoning", _) => self.conversation.add_answer(),
            (kind, _) if kind.ends_with("_call") => {
                self.conversation.add_answer();
                let skills = self.skills_named_in(item.input.map_or("", RawValue::get));
                if !skills.is_empty() {
                    self.open_reads.insert(call_id, skills);
                }
            }
            (kind, _) if kind.ends_with("_output") => {
                let output = item.output.map_or("", RawValue::get);
                for skill in self.open_reads.remove(&call_id).unwrap_or_default() {
                    // Only a read shows the frontmatter. An edit or an error just repeats the path.
                    if output.contains("name:") && output.contains("description:") {
                        self.conversation.add_load(&skill);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A text that Codex adds to the conversation.
    fn context(&mut self, context: &str) {
        if let Some(skill) = injected_skill(context) {
            self.conversation.add_call(skill);
        } else if text::opening_tag(context) == Some("skills_instructions") {
            let mut listing = Listing::default();
            self.listed.clear();
            for entry in catalog::entries(context) {
                listing.add(&entry.name, &entry.description);
                let folder = skill_folder(&entry.file).unwrap_or(&entry.name).to_owned();
                self.listed.push((folder, entry.name));
            }
            self.conversation.set_listing(listing);
        }
    }

    /// Where the listing is known, a file that is not in it is being worked on, and not used.
    fn skills_named_in(&self, input: &str) -> Vec<String> {
        if !input.contains("SKILL.md") {
            return Vec::new();
        }
        if self.listed.is_empty() {
            let unescaped = input.replace('\\', " ");
            let paths = words_like_paths(&unescaped).into_iter();
            return paths.filter_map(skill_folder).map(String::from).collect();
        }
        let listed = self.listed.iter();
        listed
            .filter(|(folder, _)| names_file(input, folder))
            .map(|(_, name)| name.clone())
            .collect()
    }
}

impl LineReader for Reader {
    fn read(&mut self, line: &[u8]) -> serde_json::Result<Record> {
        let entry: Entry = serde_json::from_slice(line)?;
        let time = text::time(entry.timestamp.as_deref());
        let payload = entry.payload.map_or("{}", RawValue::get);
        match entry.kind.as_str() {
            "session_meta" => self.session(serde_json::from_str(payload)?, time),
            "event_msg" => self.event(serde_json::from_str(payload)?, time)?,
            "response_item" => self.item(serde_json::from_str(payload)?)?,
            other if OTHER_RECORDS.contains(&other) => {}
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
