//! Reads the log that Claude Code keeps of a user's conversation.
//!
//! A fork repeats its parent's records with the same `uuid`. A sub-agent's records are marked
//! `isSidechain`, and lie in a file of their own or, in older versions, among the parent's.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;
use skilltrial_core::AgentKind;
use skilltrial_models::parse_listing;

use crate::Host;
use crate::logs::{Conversation, LineReader, Listing, Origin, Record, text};

/// Records that say nothing of requests or skills.
const OTHER_RECORDS: [&str; 23] = [
    "agent-color",
    "agent-name",
    "agent-setting",
    "ai-title",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "call-started",
    "cost-state",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "tag",
    "tools-used",
];
/// Claude Code puts these around or beside the user's words, in the same message.
const CONTEXT_TAGS: [&str; 4] = [
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
];
/// How its untagged notices start. Older versions do not mark them in any other way.
const NOTICES: [&str; 8] = [
    "[Request interrupted",
    "This session is being continued from",
    "Caveat: The messages below",
    "Base directory for this skill: ",
    "Implement the following plan:",
    "Stop hook feedback:",
    "Unknown skill: ",
    "Unknown slash command: ",
];

pub(crate) fn folders(host: &Host) -> Vec<PathBuf> {
    let own_folder = host.folder_named_by("CLAUDE_CONFIG_DIR", ".claude");
    vec![own_folder.join("projects")]
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(rename = "type")]
    kind: String,
    uuid: Option<String>,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    timestamp: Option<String>,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    is_api_error_message: bool,
    prompt_source: Option<String>,
    origin: Option<Sender>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    attachment: Option<&'a RawValue>,
    tool_use_result: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sender {
    kind: String,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    is_initial: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    id: String,
    name: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    tool_use_id: String,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
struct SkillInput {
    #[serde(alias = "command")]
    skill: String,
}

pub(crate) struct Reader {
    conversation: Conversation,
    /// The calls of the Skill tool that have no result yet, each with its id.
    open_loads: Vec<(String, String)>,
}

impl Reader {
    pub fn new(file: &Path) -> Self {
        let id = file.file_stem().unwrap_or_default().to_string_lossy();
        Self {
            conversation: Conversation::new(AgentKind::ClaudeCode, id),
            open_loads: Vec::new(),
        }
    }

    /// The first record with a working directory says whose conversation it is.
    fn begin(&mut self, entry: &Entry) {
        let conversation = &mut self.conversation;
        conversation.cwd = entry.cwd.clone();
        conversation.started = text::time(entry.timestamp.as_deref());
        if entry.is_sidechain {
            conversation.origin = Origin::SubagentOf(entry.session_id.clone().unwrap_or_default());
        }
    }

    fn assistant(&mut self, entry: &Entry) -> serde_json::Result<()> {
        // Claude Code writes some replies itself, such as "No response requested."
        let is_synthetic = entry
            .message
            .is_some_and(|it| it.get().contains(r#""<synthetic>""#));
        if entry.is_api_error_message || is_synthetic {
            return Ok(());
        }
        self.conversation.add_answer();
        let Some(message) = entry.message.filter(|it| it.get().contains("\"Skill\"")) else {
            return Ok(());
        };
        for block in tool_blocks(message)? {
            if block.name == "Skill"
                && let Some(input) = block.input
                && let Ok(SkillInput { skill }) = serde_json::from_str(input.get())
            {
                self.open_loads.push((block.id, skill));
            }
        }
        Ok(())
    }

    fn user(&mut self, entry: &Entry) -> serde_json::Result<()> {
        let Some(message) = entry.message else {
            return Ok(());
        };
        if !self.open_loads.is_empty() {
            self.finish_loads(message)?;
        }
        let is_injected = entry.is_meta
            || entry.is_compact_summary
            || entry.tool_use_result.is_some()
            || entry.prompt_source.as_deref() == Some("system")
            || entry.origin.as_ref().is_some_and(|it| it.kind != "human");
        if is_injected || entry.is_sidechain {
            return Ok(());
        }
        let Message { content } = serde_json::from_str(message.get())?;
        self.add_request(entry, content)
    }

    /// A call that failed, or that the user refused, loaded nothing.
    fn finish_loads(&mut self, message: &RawValue) -> serde_json::Result<()> {
        for block in tool_blocks(message)? {
            let mut ids = self.open_loads.iter().map(|(id, _)| id);
            if let Some(position) = ids.position(|id| *id == block.tool_use_id) {
                let (_, skill) = self.open_loads.remove(position);
                if block.is_error != Some(true) {
                    self.conversation.add_load(&skill);
                }
            }
        }
        Ok(())
    }

    fn attachment(&mut self, entry: &Entry) -> serde_json::Result<()> {
        let Some(attachment) = entry.attachment.filter(|_| !entry.is_sidechain) else {
            return Ok(());
        };
        let attachment: Attachment = serde_json::from_str(attachment.get())?;
        if attachment.kind != "skill_listing" {
            return Ok(());
        }
        // A later listing holds only the skills that are new.
        let mut listing = match (attachment.is_initial, self.conversation.listing()) {
            (Some(false), Some(earlier)) => earlier.clone(),
            _ => Listing::default(),
        };
        let bullets = text::joined(&text::blocks(attachment.content)?);
        for (name, description) in parse_listing(&bullets) {
            listing.add(&name, &description);
        }
        self.conversation.set_listing(listing);
        Ok(())
    }

    fn add_request(&mut self, entry: &Entry, content: Option<&RawValue>) -> serde_json::Result<()> {
        let blocks = text::blocks(content)?;
        if blocks.iter().any(|block| block.kind == "tool_result") {
            return Ok(());
        }
        let words = without_context(text::joined(&blocks));
        let conversation = &mut self.conversation;
        let key = match &entry.uuid {
            Some(uuid) => uuid.clone(),
            None => format!("{}/{}", conversation.id, conversation.requests.len()),
        };
        let time = text::time(entry.timestamp.as_deref());
        let tag = text::opening_tag(&words);
        if tag.is_some_and(|tag| tag.starts_with("command-"))
            && let Some(name) = text::element(&words, "command-name")
        {
            let arguments = text::element(&words, "command-args").unwrap_or_default();
            conversation.add_request(key, time, &format!("{name} {arguments}"));
            conversation.add_call(name);
            return Ok(());
        }
        // Claude Code's own tags have hyphens, as in `task-notification` and `bash-stdout`.
        let is_notice = tag
            .is_some_and(|tag| tag.contains('-') && words.contains(&format!("</{tag}>")))
            || NOTICES.iter().any(|start| words.starts_with(start));
        if !is_notice && !words.is_empty() {
            conversation.add_request(key, time, &words);
        }
        Ok(())
    }
}

impl LineReader for Reader {
    fn read(&mut self, line: &[u8]) -> serde_json::Result<Record> {
        let entry: Entry = serde_json::from_slice(line)?;
        if self.conversation.cwd.is_none() {
            self.begin(&entry);
        }
        match entry.kind.as_str() {
            "assistant" => self.assistant(&entry)?,
            "user" => self.user(&entry)?,
            "attachment" => self.attachment(&entry)?,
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

/// The blocks of a message, with what calls of tools and their results have. A plain text has none.
fn tool_blocks(message: &RawValue) -> serde_json::Result<Vec<Block<'_>>> {
    let Message { content } = serde_json::from_str(message.get())?;
    match content.map(RawValue::get) {
        Some(list) if list.starts_with('[') => serde_json::from_str(list),
        _ => Ok(Vec::new()),
    }
}

fn without_context(mut words: String) -> String {
    for tag in CONTEXT_TAGS {
        let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
        while let Some(start) = words.find(&open)
            && let Some(length) = words[start..].find(&close)
        {
            words.replace_range(start..start + length + close.len(), "");
        }
    }
    words.trim().to_owned()
}
