//! Mocks in the layout of `claude plugin eval`: `mocks/<server>/<tool>.md`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skilltrial_core::{
    Check, Code, Expected, Install, MockServer, MockTool, Rule, Severity, Source,
};

use super::servers::name_in_tools;
use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::patterns::Syntax;
use crate::problems::quote;
use crate::reader::Reader;
use crate::{document, encoding, limits, markdown, paths};

const TYPES: [&str; 6] = ["string", "number", "integer", "boolean", "array", "object"];
const WHOLE_SERVER: &str = "_server";

#[derive(Default)]
pub struct Mocks {
    pub servers: Vec<MockServer>,
    /// An unsupported check for each mock that a model would play, so that a run is refused.
    pub refusals: Vec<Check>,
}

/// Reads the mocks in the folder that a setting names.
pub fn named_mocks(field: Field) -> Option<Vec<MockServer>> {
    let Mocks { servers, refusals } = Mocks::read(&[field.existing_path()?], &[], field.reader);
    for refusal in &refusals {
        let message = format!("{} cannot be run by skilltrial", refusal.description);
        field.error(Code::Unsupported, message, "Give it a fixed reply.");
    }
    if servers.is_empty() && refusals.is_empty() {
        return field.reject(
            Code::BadValue,
            "the folder holds no mock",
            "Write one as `<server>/<tool>.md` in it.",
        );
    }
    Some(servers)
}

impl Mocks {
    /// Reads the mocks in these folders. Of two files for one tool, that of the earlier folder wins.
    /// The servers are named as if they were the first plugin's.
    pub fn read(folders: &[PathBuf], installs: &[Install], reader: &Reader) -> Self {
        let mut found = BTreeMap::<String, Vec<PathBuf>>::new();
        for server in folders.iter().flat_map(|folder| paths::children(folder)) {
            if !paths::name(&server).starts_with('.') {
                found
                    .entry(paths::name(&server).to_owned())
                    .or_default()
                    .extend(paths::children(&server));
            }
        }
        let prefix = installs.iter().find_map(|install| match install {
            Install::Plugin(plugin) => Some(format!("plugin_{}_", plugin.name)),
            Install::Skill(_) => None,
        });
        let mut mocks = Self::default();
        for (server, files) in found {
            let tools = mocks.tools(&server, &files, reader);
            let name = name_in_tools(&format!(
                "{}{server}",
                prefix.as_deref().unwrap_or_default()
            ));
            if !tools.is_empty() {
                mocks.servers.push(MockServer { name, tools });
            }
        }
        mocks
    }

    pub fn tool_names(&self) -> Vec<String> {
        self.servers
            .iter()
            .flat_map(MockServer::tool_names)
            .collect()
    }

    fn tools(&mut self, server: &str, files: &[PathBuf], reader: &Reader) -> Vec<MockTool> {
        let saved = files.iter().find(|file| paths::name(file) == "_tools.json");
        let saved = saved
            .and_then(|file| document::load(file, &reader.problems))
            .map(|root| root.to_json());
        let is_mock =
            |file: &&PathBuf| paths::extension(file) == "md" && paths::stem(file) != "README";
        let by_tool: BTreeMap<_, _> = files
            .iter()
            .filter(is_mock)
            .rev()
            .map(|it| (paths::stem(it), it))
            .collect();
        let mut tools = Vec::new();
        for (name, file) in by_tool {
            let Some(page) = markdown::read(file, &reader.problems) else {
                continue;
            };
            let Some(keys) = reader.field("mock", &page.keys).fields() else {
                continue;
            };
            if name == WHOLE_SERVER
                || keys.read("type", |kind| kind.one_of(&["fixed", "agent"])) == Some("agent")
            {
                let name = format!("the model-played mock {server}/{name}");
                self.refusals.push(Check::new(
                    name.clone(),
                    Rule::Unsupported { name },
                    Source::file(file).at_line(1),
                ));
                continue;
            }
            let listed = saved.as_ref().and_then(|saved| listed(saved, name));
            tools.push(read_tool(
                name,
                &keys,
                page.body.as_ref(),
                listed.unwrap_or(&Value::Null),
            ));
            keys.report_unknown(Severity::Error);
        }
        tools
    }
}

/// `listed` is the tool's saved description, which may be null.
fn read_tool(name: &str, keys: &Fields, body: Option<&Node>, listed: &Value) -> MockTool {
    let reply = body.map(|body| keys.field.reader.field("reply", body));
    let expect = keys.entries("expect");
    MockTool {
        name: name.to_owned(),
        description: listed["description"].as_str().unwrap_or(name).to_owned(),
        input_schema: listed
            .get("inputSchema")
            .cloned()
            .unwrap_or_else(|| json!({"type": "object"})),
        reply: body.and_then(Node::as_str).unwrap_or_default().to_owned(),
        error: keys.flag("error", false),
        expect: expect
            .filter_map(|entry| Some((entry.name.to_owned(), expected(entry)?)))
            .collect(),
        files: reply.map(named_files).unwrap_or_default(),
    }
}

/// A tool's entry in a saved reply to `tools/list`.
fn listed<'a>(saved: &'a Value, name: &str) -> Option<&'a Value> {
    let tools = [&saved["result"]["tools"], &saved["tools"], saved]
        .into_iter()
        .find_map(Value::as_array)?;
    tools.iter().find(|tool| tool["name"] == name)
}

fn expected(field: Field) -> Option<Expected> {
    if field.node.as_map().is_some() {
        return field.expected("a type's name, a `/pattern/`, a value or a list of values");
    }
    let text = field.node.as_str().unwrap_or_default();
    if let Some(rest) = text.strip_prefix('/')
        && let Some((source, flags)) = rest.rsplit_once('/')
        && let Some(syntax) = Syntax::javascript(flags)
    {
        let pattern = field.compiled(field.reader.patterns.compile(source, syntax), syntax)?;
        return Some(Expected::Matches(pattern.translated().to_owned()));
    }
    if TYPES.contains(&text) {
        return Some(Expected::Type(text.to_owned()));
    }
    let values = field.items().map(|value| value.node.to_json());
    Some(Expected::OneOf(values.collect()))
}

/// The text of each file that a `{{file:NAME}}` in the reply could stand for.
fn named_files(reply: Field) -> BTreeMap<String, String> {
    let folder = reply.folder();
    let text = reply.node.as_str().unwrap_or_default();
    let mut files = BTreeMap::new();
    for after in text.split("{{file:").skip(1) {
        let name = after.split("}}").next().unwrap_or_default();
        let name = name.trim().trim_start_matches("./");
        for file in candidate_files(reply, name) {
            if !std::fs::canonicalize(&file).is_ok_and(|real| real.starts_with(folder)) {
                let message = format!("{} leads out of the mock's folder", quote(name));
                reply.error(Code::PathEscapes, message, "Move it there.");
                break;
            }
            if let Some(content) =
                encoding::read_text(&file, limits::FILE_BYTES, &reply.reader.problems)
            {
                let relative = file.strip_prefix(folder).unwrap_or(&file);
                files.insert(relative.to_string_lossy().into_owned(), content);
            }
        }
    }
    files
}

/// A name with a `{placeholder}` is filled in from the call, so it may mean any file in its folder.
fn candidate_files(reply: Field, name: &str) -> Vec<PathBuf> {
    const DEPTH: usize = 3;
    let folder = reply.folder();
    if let Some((fixed, _)) = name.split_once('{') {
        let (subfolder, _) = fixed.rsplit_once('/').unwrap_or_default();
        return files_under(&folder.join(subfolder), DEPTH);
    }
    match reply.existing(folder, name) {
        Some(_) => vec![folder.join(name)],
        None => Vec::new(),
    }
}

fn files_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for child in paths::children(folder) {
        if paths::name(&child).starts_with('.') {
            continue;
        }
        if !child.is_dir() {
            files.push(child);
        } else if depth > 1 {
            files.extend(files_under(&child, depth - 1));
        }
    }
    files
}
