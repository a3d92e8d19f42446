//! Reads the log that Gemini CLI keeps of a user's conversation.
//!
//! The log is a journal, in which a message is written again each time that it changes. Its other
//! entries edit the history that the model sees, and undo no request that was really made.

use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use skilltrial_core::{AgentKind, SlashCommand};

use crate::Host;
use crate::logs::{Collector, Conversation, LineReader, Origin, Record, text};

/// How the messages start that Gemini CLI sends in the user's name.
const NOTICES: [&str; 8] = [
    "<session_context>",
    "<state_snapshot>",
    "<hook_context>",
    "<loaded_context>",
    "System: ",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:",
];
/// What follows this in a message is the content of the files that the user named with `@`.
const ATTACHED_FILES: &str = "--- Content from referenced files ---";

pub(crate) fn folders(host: &Host) -> Vec<PathBuf> {
    let home = host.folder_named_by("GEMINI_CLI_HOME", "");
    vec![home.join(".gemini/tmp")]
}

/// The header of the log, a message, or an edit of the history.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    session_id: Option<String>,
    start_time: Option<String>,
    kind: Option<String>,
    /// Older versions write the header and all messages as one document.
    messages: Vec<Entry>,
    id: String,
    #[serde(rename = "type")]
    speaker: Option<String>,
    timestamp: Option<String>,
    content: Option<Box<RawValue>>,
    display_content: Option<Box<RawValue>>,
    tool_calls: Vec<ToolCall>,
    #[serde(rename = "$set")]
    set: Option<IgnoredAny>,
    #[serde(rename = "$patch")]
    patch: Option<IgnoredAny>,
    #[serde(rename = "$rewindTo")]
    rewind: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    id: String,
    name: String,
    status: String,
    args: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct SkillArguments {
    name: String,
}

pub(crate) struct Reader {
    conversation: Conversation,
    /// A sub-agent's log lies in a folder that has its parent's id for a name.
    folder_name: String,
    /// The ids of the messages and of the calls that are counted already.
    seen: HashSet<String>,
}

impl Reader {
    pub fn new(file: &Path) -> Self {
        let mut conversation = Conversation::new(AgentKind::Gemini, file.display().to_string());
        conversation.cwd = project_of(file);
        let folder = file.parent().and_then(Path::file_name).unwrap_or_default();
        Self {
            conversation,
            folder_name: folder.to_string_lossy().into_owned(),
            seen: HashSet::new(),
        }
    }

    fn entry(&mut self, entry: &Entry) -> serde_json::Result<Record> {
        if let Some(id) = &entry.session_id {
            self.conversation.id = id.clone();
            self.conversation.started = text::time(entry.start_time.as_deref());
            if entry.kind.as_deref() == Some("subagent") {
                self.conversation.origin = Origin::SubagentOf(self.folder_name.clone());
            }
            return Ok(Record::Known);
        }
        match entry.speaker.as_deref() {
            Some("user") => self.user(entry)?,
            Some("gemini") => self.model(entry),
            Some("info" | "warning" | "error") => {}
            None if entry.set.or(entry.patch).or(entry.rewind).is_some() => {}
            _ => return Ok(Record::Unknown),
        }
        Ok(Record::Known)
    }

    fn user(&mut self, message: &Entry) -> serde_json::Result<()> {
        let typed = message.display_content.as_ref();
        let content = typed.or(message.content.as_ref()).map(|it| &**it);
        let mut blocks = text::blocks(content)?;
        blocks.retain(|block| !NOTICES.iter().any(|start| block.text.starts_with(start)));
        let whole = text::joined(&blocks);
        let words = whole.split(ATTACHED_FILES).next().unwrap_or_default();
        if words.is_empty() || !self.seen.insert(message.id.clone()) {
            return Ok(());
        }
        let time = text::time(message.timestamp.as_deref());
        self.conversation
            .add_request(message.id.clone(), time, words);
        if let Some(name) = SlashCommand::parse(words).and_then(|command| command.skill_name()) {
            self.conversation.add_call(name);
        }
        Ok(())
    }

    fn model(&mut self, message: &Entry) {
        if self.seen.insert(message.id.clone()) {
            self.conversation.add_answer();
        }
        for call in &message.tool_calls {
            if call.name == "activate_skill"
                && call.status == "success"
                && let Some(arguments) = &call.args
                && let Ok(SkillArguments { name }) = serde_json::from_str(arguments.get())
                && self.seen.insert(format!("{}/{}", message.id, call.id))
            {
                self.conversation.add_load(&name);
            }
        }
    }
}

impl LineReader for Reader {
    fn read(&mut self, line: &[u8]) -> serde_json::Result<Record> {
        self.entry(&serde_json::from_slice(line)?)
    }

    fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    fn finish(self) -> Conversation {
        self.conversation
    }
}

/// Whether this is a log of an older version, which is one JSON document.
pub(crate) fn is_whole_document(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("session-") && name.ends_with(".json")
}

pub(crate) fn read_whole_document(file: &Path, collector: &mut Collector) {
    let mut reader = Reader::new(file);
    if !collector.wants(reader.conversation.cwd.as_deref()) {
        return;
    }
    let Ok(opened) = File::open(file) else {
        collector.passed_over().unreadable_files += 1;
        return;
    };
    let Ok(log) = serde_json::from_reader::<_, Entry>(BufReader::new(opened)) else {
        collector.passed_over().damaged_records += 1;
        return;
    };
    for entry in [&log].into_iter().chain(&log.messages) {
        match reader.entry(entry) {
            Ok(Record::Known) => {}
            Ok(Record::Unknown) => collector.passed_over().unknown_records += 1,
            Err(_) => collector.passed_over().damaged_records += 1,
        }
    }
    collector.add(reader.conversation);
}

/// The log does not name its working directory. A file beside the `chats` folder does.
fn project_of(file: &Path) -> Option<PathBuf> {
    let chats = file.ancestors().find(|folder| folder.ends_with("chats"))?;
    let path = std::fs::read_to_string(chats.with_file_name(".project_root")).ok()?;
    Some(PathBuf::from(path.trim()))
}
