//! Mocks in the layout of `claude plugin eval`: `mocks/<server>/<tool>.md`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skilltrial_core::{
    Check, Code, Expected, Install, MockServer, MockTool, Rule, Severity, Source,
};

use super::servers::in_tool_names;
use crate::document::Node;
use crate::fields::Field;
use crate::patterns::Syntax;
use crate::problems::quote;
use crate::reader::Reader;
use crate::{document, encoding, limits, markdown, paths};

const TYPES: [&str; 6] = ["string", "number", "integer", "boolean", "array", "object"];
const WHOLE_SERVER: &str = "_server";

#[derive(Default)]
pub struct Mocks {
    pub servers: Vec<MockServer>,
    /// One for each mock that a model would play, to refuse the run by its name.
    pub refusals: Vec<Check>,
}

/// The folder that a setting names.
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
    /// Of two files for one tool, that of the earlier folder wins. The tools are named as the first plugin's.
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
            let name = in_tool_names(&format!(
                "{}{server}",
                prefix.as_deref().unwrap_or_default()
            ));
            mocks
                .servers
                .extend((!tools.is_empty()).then_some(MockServer { name, tools }));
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
            let listed = saved
                .as_ref()
                .and_then(|saved| listed(saved, name))
                .unwrap_or(&Value::Null);
            let expect = keys.get("expect").into_iter().flat_map(Field::entries);
            tools.push(MockTool {
                name: name.to_owned(),
                description: listed["description"].as_str().unwrap_or(name).to_owned(),
                input_schema: listed
                    .get("inputSchema")
                    .cloned()
                    .unwrap_or_else(|| json!({"type": "object"})),
                reply: page
                    .body
                    .as_ref()
                    .and_then(Node::as_str)
                    .unwrap_or_default()
                    .to_owned(),
                error: keys.flag("error", false),
                expect: expect
                    .filter_map(|entry| Some((entry.name.to_owned(), expected(entry)?)))
                    .collect(),
                files: page
                    .body
                    .as_ref()
                    .map(|body| named_files(reader.field("reply", body)))
                    .unwrap_or_default(),
            });
            keys.report_unknown(Severity::Error);
        }
        tools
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
    let pattern = text
        .strip_prefix('/')
        .and_then(|rest| rest.rsplit_once('/'));
    if let Some((source, syntax)) =
        pattern.and_then(|(source, flags)| Some((source, Syntax::javascript(flags)?)))
    {
        let pattern = field.compiled(field.reader.patterns.compile(source, syntax), syntax)?;
        return Some(Expected::Matches(pattern.translated().to_owned()));
    }
    Some(match TYPES.contains(&text) {
        true => Expected::Type(text.to_owned()),
        false => Expected::OneOf(field.items().map(|value| value.node.to_json()).collect()),
    })
}

/// The text of each file that a `{{file:NAME}}` in the reply could stand for.
fn named_files(reply: Field) -> BTreeMap<String, String> {
    let (home, mut files) = (reply.folder(), BTreeMap::new());
    for after in reply
        .node
        .as_str()
        .unwrap_or_default()
        .split("{{file:")
        .skip(1)
    {
        let name = after
            .split("}}")
            .next()
            .unwrap_or_default()
            .trim()
            .trim_start_matches("./");
        let candidates = match name.split_once('{') {
            Some((start, _)) => files_under(
                &home.join(start.rsplit_once('/').map_or("", |(folder, _)| folder)),
                3,
            ),
            None => Vec::from_iter(reply.existing(home, name).map(|_| home.join(name))),
        };
        for file in candidates {
            if !std::fs::canonicalize(&file).is_ok_and(|real| real.starts_with(home)) {
                reply.error(
                    Code::PathEscapes,
                    format!("{} leads out of the mock's folder", quote(name)),
                    "Move it there.",
                );
                break;
            }
            let relative = file
                .strip_prefix(home)
                .unwrap_or(&file)
                .to_string_lossy()
                .into_owned();
            files.extend(
                encoding::read_text(&file, limits::FILE_BYTES, &reply.reader.problems)
                    .map(|it| (relative, it)),
            );
        }
    }
    files
}

fn files_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let children = paths::children(folder)
        .into_iter()
        .filter(|it| depth > 0 && !paths::name(it).starts_with('.'));
    children
        .flat_map(|child| {
            if child.is_dir() {
                files_under(&child, depth - 1)
            } else {
                vec![child]
            }
        })
        .collect()
}
