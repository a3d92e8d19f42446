//! Reads the logs that agents keep of their users' own conversations. Nothing here writes.
//!
//! Each agent's folder has a `conversation_log` module that knows its format. This module finds the
//! files, and feeds them to those readers line by line.

mod conversation;
mod lines;
mod passed_over;
pub(crate) mod text;

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use skilltrial_core::AgentKind;
use walkdir::WalkDir;

use crate::{Host, claude, codex, copilot, gemini, opencode, sandbox, supervisor};
pub use conversation::{Conversation, Listing, Origin, Request};
pub(crate) use lines::{LineReader, Record};
pub use passed_over::PassedOver;

/// Which logs to read.
#[derive(Clone, Debug, Default)]
pub struct LogQuery {
    /// Only conversations that were held in this folder or below it.
    pub project: Option<PathBuf>,
    /// Files that were last written before this are not opened.
    pub since: Option<SystemTime>,
    /// Folders or files to read in place of the agents' own folders.
    pub places: Vec<PathBuf>,
}

/// What the logs hold.
#[derive(Debug, Default)]
pub struct Logs {
    pub conversations: Vec<Conversation>,
    pub passed_over: PassedOver,
    /// How many logs belong to other projects.
    pub of_other_projects: usize,
}

/// Reads every log that the query wants. What cannot be read costs only itself.
pub fn read(query: &LogQuery, host: &Host) -> Logs {
    let mut collector = Collector {
        query,
        logs: Logs::default(),
        listings: HashSet::new(),
    };
    for place in &query.places {
        if place.exists() {
            collector.read_below(place, None);
        } else {
            let missing = &mut collector.logs.passed_over.missing_folders;
            missing.push(place.display().to_string());
        }
    }
    if query.places.is_empty() {
        for (agent, folders) in own_folders(host) {
            let present = Vec::from_iter(folders.iter().filter(|folder| folder.is_dir()));
            if present.is_empty() {
                collector.logs.passed_over.agents_without_logs.push(agent);
            }
            for folder in present {
                collector.read_below(folder, Some(agent));
            }
        }
    }
    collector.logs
}

fn own_folders(host: &Host) -> [(AgentKind, Vec<PathBuf>); 5] {
    use AgentKind::{ClaudeCode, Codex, Copilot, Gemini, Opencode};
    [
        (ClaudeCode, claude::conversation_log::folders(host)),
        (Codex, codex::conversation_log::folders(host)),
        (Gemini, gemini::conversation_log::folders(host)),
        (Opencode, opencode::conversation_log::folders(host)),
        (Copilot, copilot::conversation_log::folders(host)),
    ]
}

/// Keeps the conversations that the query wants.
pub(crate) struct Collector<'a> {
    query: &'a LogQuery,
    logs: Logs,
    /// Thousands of conversations share a few listings, so each is kept once.
    listings: HashSet<Arc<Listing>>,
}

impl Collector<'_> {
    /// Whether a conversation in this working directory is wanted. Ask once for each log, since
    /// those of other projects are counted.
    pub fn wants(&mut self, cwd: Option<&Path>) -> bool {
        if cwd.is_some_and(is_a_trials_workspace) {
            return false;
        }
        let Some(project) = &self.query.project else {
            return true;
        };
        let is_inside = cwd.is_some_and(|cwd| {
            cwd.starts_with(project) || skilltrial_files::real_path(cwd).starts_with(project)
        });
        if !is_inside {
            self.logs.of_other_projects += 1;
        }
        is_inside
    }

    pub fn add(&mut self, mut conversation: Conversation) {
        for request in &mut conversation.requests {
            if let Some(listing) = &mut request.listing {
                match self.listings.get(listing) {
                    Some(known) => *listing = Arc::clone(known),
                    None => _ = self.listings.insert(Arc::clone(listing)),
                }
            }
        }
        self.logs.conversations.push(conversation.finished());
    }

    pub fn passed_over(&mut self) -> &mut PassedOver {
        &mut self.logs.passed_over
    }

    /// Without an `owner`, each file's agent is told from the file.
    fn read_below(&mut self, place: &Path, owner: Option<AgentKind>) {
        for entry in WalkDir::new(place).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_file() => self.read_file(entry.path(), owner),
                Ok(_) => {}
                Err(_) => self.logs.passed_over.unreadable_files += 1,
            }
        }
    }

    fn read_file(&mut self, file: &Path, owner: Option<AgentKind>) {
        // A database's newest rows lie in another file, so its own time says nothing.
        if opencode::conversation_log::is_database(file) {
            return opencode::conversation_log::read_database(file, self);
        }
        let modified = file.metadata().and_then(|file| file.modified()).ok();
        if opencode::conversation_log::is_session_file(file) {
            return opencode::conversation_log::read_session_file(file, self);
        }
        if modified.is_some() && modified < self.query.since {
            return;
        }
        if gemini::conversation_log::is_whole_document(file) {
            return gemini::conversation_log::read_whole_document(file, self);
        }
        if !lines::is_line_by_line(file) {
            return;
        }
        match owner.unwrap_or_else(|| guess_agent(file)) {
            AgentKind::ClaudeCode => {
                lines::read(file, claude::conversation_log::Reader::new(file), self);
            }
            AgentKind::Codex => lines::read(file, codex::conversation_log::Reader::new(file), self),
            AgentKind::Gemini => {
                lines::read(file, gemini::conversation_log::Reader::new(file), self);
            }
            AgentKind::Copilot if copilot::conversation_log::is_log(file) => {
                lines::read(file, copilot::conversation_log::Reader::new(file), self);
            }
            AgentKind::Opencode | AgentKind::Copilot | AgentKind::Builtin | AgentKind::Command => {}
        }
    }
}

/// Codex, Gemini CLI and Copilot CLI each open a log with a key that no other agent has.
fn guess_agent(file: &Path) -> AgentKind {
    const OPENING_BYTES: u64 = 300;
    let mut opening = Vec::new();
    // A file that cannot be opened is counted when it is read.
    _ = lines::open(file).and_then(|text| text.take(OPENING_BYTES).read_to_end(&mut opening));
    let opening = String::from_utf8_lossy(&opening);
    if opening.contains("\"payload\"") {
        AgentKind::Codex
    } else if opening.contains("\"projectHash\"") {
        AgentKind::Gemini
    } else if opening.contains("\"copilotVersion\"") {
        AgentKind::Copilot
    } else {
        AgentKind::ClaudeCode
    }
}

/// A trial has a home of its own, but a user's adapter can run an agent in the real one.
fn is_a_trials_workspace(cwd: &Path) -> bool {
    cwd.starts_with(sandbox::ROOT) || cwd.ancestors().any(supervisor::is_scratch)
}
