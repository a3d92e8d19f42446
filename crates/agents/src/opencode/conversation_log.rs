//! Reads OpenCode's record of a user's conversations: a SQLite database, or a tree of JSON files in
//! older versions.
//!
//! A fork copies its parent's messages under new ids, and both stores can hold one message. A
//! request is therefore known by its time and its text.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use skilltrial_core::AgentKind;

use super::login::own_folder;
use crate::Host;
use crate::logs::{Collector, Conversation, Origin};

/// A skill that is called by name arrives as its body, then this, then what the user added.
const BASE_DIRECTORY: &str = "\nBase directory for this skill: ";

pub(crate) fn folders(host: &Host) -> Vec<PathBuf> {
    vec![own_folder(host, "XDG_DATA_HOME", ".local/share")]
}

#[derive(Deserialize)]
struct Session {
    id: String,
    #[serde(rename = "parentID")]
    parent_id: Option<String>,
    directory: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    id: String,
    role: String,
    time: MessageTime,
}

#[derive(Deserialize)]
struct MessageTime {
    /// In milliseconds since 1970.
    created: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    #[serde(rename = "type")]
    kind: String,
    text: String,
    synthetic: bool,
    ignored: bool,
    tool: String,
    state: ToolState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolState {
    status: String,
    input: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct SkillInput {
    name: String,
}

pub(crate) fn is_database(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("opencode") && name.ends_with(".db")
}

pub(crate) fn read_database(file: &Path, collector: &mut Collector) {
    if let Err(error) = open(file).and_then(|database| read_sessions(&database, collector)) {
        tracing::debug!(%error, "cannot read OpenCode's database");
        collector.passed_over().unreadable_files += 1;
    }
}

/// Even a reader makes two files beside a database that has none, unless it is called immutable.
/// Where they exist, OpenCode is at work, and the newest rows are in them.
fn open(file: &Path) -> rusqlite::Result<Connection> {
    let is_in_use = ["db-wal", "db-shm"]
        .iter()
        .all(|it| file.with_extension(it).exists());
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let uri = format!("file:{path}?immutable={}", !is_in_use);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(uri, flags)
}

fn read_sessions(database: &Connection, collector: &mut Collector) -> rusqlite::Result<()> {
    let mut sessions = database.prepare("SELECT id, parent_id, directory FROM session")?;
    let mut messages = database
        .prepare("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id")?;
    let mut parts = database.prepare("SELECT data FROM part WHERE message_id = ? ORDER BY id")?;
    let mut session_rows = sessions.query([])?;
    while let Some(row) = session_rows.next()? {
        let session = Session {
            id: row.get(0)?,
            parent_id: row.get(1)?,
            directory: row.get::<_, Option<String>>(2)?.map(PathBuf::from),
        };
        if !collector.wants(session.directory.as_deref()) {
            continue;
        }
        let mut message_rows = messages.query([&session.id])?;
        let mut conversation = conversation_of(session);
        while let Some(row) = message_rows.next()? {
            let Some(message) = parse(row.get_ref(1)?.as_bytes().unwrap_or_default(), collector)
            else {
                continue;
            };
            let mut own_parts = Vec::new();
            let mut part_rows = parts.query([row.get::<_, String>(0)?])?;
            while let Some(row) = part_rows.next()? {
                let json = row.get_ref(0)?.as_bytes().unwrap_or_default();
                own_parts.extend(parse::<Part>(json, collector));
            }
            add_message(&mut conversation, &message, &own_parts);
        }
        collector.add(conversation);
    }
    Ok(())
}

/// Whether this is `storage/session/PROJECT/ID.json`.
pub(crate) fn is_session_file(file: &Path) -> bool {
    let above_projects = file.ancestors().nth(2);
    above_projects.is_some_and(|folder| folder.ends_with("storage/session"))
        && file.extension().is_some_and(|it| it == "json")
}

pub(crate) fn read_session_file(file: &Path, collector: &mut Collector) {
    let Some(session) = parse_file::<Session>(file, collector) else {
        return;
    };
    let Some(storage) = file.ancestors().nth(3) else {
        return;
    };
    if !collector.wants(session.directory.as_deref()) {
        return;
    }
    let mut messages: Vec<Message> =
        parse_folder(&storage.join("message").join(&session.id), collector);
    messages.sort_by_key(|message| message.time.created);
    let mut conversation = conversation_of(session);
    for message in &messages {
        let parts = parse_folder(&storage.join("part").join(&message.id), collector);
        add_message(&mut conversation, message, &parts);
    }
    collector.add(conversation);
}

/// The files of a folder in the order of their names, which is that of their making.
fn parse_folder<T: DeserializeOwned>(folder: &Path, collector: &mut Collector) -> Vec<T> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.path()));
    files.sort();
    let records = files.iter().filter_map(|file| parse_file(file, collector));
    records.collect()
}

fn parse_file<T: DeserializeOwned>(file: &Path, collector: &mut Collector) -> Option<T> {
    let Ok(json) = std::fs::read(file) else {
        collector.passed_over().unreadable_files += 1;
        return None;
    };
    parse(&json, collector)
}

fn parse<T: DeserializeOwned>(json: &[u8], collector: &mut Collector) -> Option<T> {
    let record = serde_json::from_slice(json).ok();
    if record.is_none() {
        collector.passed_over().damaged_records += 1;
    }
    record
}

fn conversation_of(session: Session) -> Conversation {
    let mut conversation = Conversation::new(AgentKind::Opencode, session.id);
    conversation.cwd = session.directory;
    if let Some(parent) = session.parent_id {
        conversation.origin = Origin::SubagentOf(parent);
    }
    conversation
}

fn add_message(conversation: &mut Conversation, message: &Message, parts: &[Part]) {
    let created = message.time.created;
    let time = SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(created));
    conversation.started = conversation.started.or(time);
    if message.role != "user" {
        for part in parts {
            add_reply(conversation, part);
        }
        return;
    }
    let typed = parts
        .iter()
        .filter(|part| part.kind == "text" && !part.synthetic && !part.ignored);
    let words = Vec::from_iter(typed.map(|part| part.text.trim())).join("\n");
    if words.is_empty() {
        return;
    }
    let key = format!("{created}/{}", blake3::hash(words.as_bytes()));
    match called_skill(&words) {
        Some((skill, arguments)) => {
            conversation.add_request(key, time, &format!("/{skill} {arguments}"));
            conversation.add_call(skill);
        }
        None => conversation.add_request(key, time, &unquoted(&words)),
    }
}

fn add_reply(conversation: &mut Conversation, part: &Part) {
    if matches!(part.kind.as_str(), "text" | "reasoning" | "tool") {
        conversation.add_answer();
    }
    if part.tool == "skill"
        && part.state.status == "completed"
        && let Some(input) = &part.state.input
        && let Ok(SkillInput { name }) = serde_json::from_str(input.get())
    {
        conversation.add_load(&name);
    }
}

/// The folder name of the skill whose body this is, and what the user added.
fn called_skill(message: &str) -> Option<(&str, &str)> {
    let (_, rest) = message.rsplit_once(BASE_DIRECTORY)?;
    let skill = rest.lines().next()?.rsplit('/').next()?;
    let arguments = rest.split_once("\n\n").map_or("", |(_, added)| added);
    Some((skill, arguments))
}

/// `opencode run` puts quotes around an argument that has spaces, and escapes those inside it.
fn unquoted(words: &str) -> String {
    let inside = words.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    match inside {
        Some(inside) if !inside.replace("\\\"", "").contains('"') => inside.replace("\\\"", "\""),
        _ => words.to_owned(),
    }
}
