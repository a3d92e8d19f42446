//! A model request as the stand-in received it, read the same way whatever its protocol.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

use super::{dialect, gemini, responses};
use crate::json::{items, texts};
use crate::listing::listings_in;
use crate::provider::OPENAI_TOOL_FAILED;
use crate::{ANSWER_TOOL, ASK_FOR_OBJECT, Protocol, catalog};

#[derive(Clone, Debug)]
pub struct ModelRequest {
    pub protocol: Protocol,
    /// The path, with its query.
    pub path: String,
    /// The headers, by lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub model: String,
}

impl ModelRequest {
    /// The names of the tools on offer.
    pub fn tools(&self) -> Vec<String> {
        self.tool_schemas()
            .into_iter()
            .map(|(name, _)| name)
            .collect()
    }

    /// The tools that Claude Code only names, and describes once the model has searched for them.
    pub fn deferred_tools(&self) -> Vec<String> {
        let text = self.text();
        let Some((_, list)) = text.split_once("to load tool schemas before calling them:\n") else {
            return Vec::new();
        };
        let is_a_name = |line: &&str| !line.is_empty() && !line.contains([' ', '<']);
        list.lines()
            .take_while(is_a_name)
            .map(String::from)
            .collect()
    }

    /// Each tool's name, and the schema of its input.
    pub(super) fn tool_schemas(&self) -> Vec<(String, Value)> {
        let read = |tool: &Value| {
            let tool = tool.get("function").unwrap_or(tool);
            let schema = ["input_schema", "parameters", "parametersJsonSchema"]
                .iter()
                .find_map(|key| tool.get(key));
            Some((
                tool["name"].as_str()?.to_owned(),
                schema.cloned().unwrap_or_default(),
            ))
        };
        items(&self.request()["tools"])
            .iter()
            .filter_map(read)
            .collect()
    }

    /// Whether a tool is on offer that loads a skill, or that the agent means skills to be read
    /// with.
    pub fn can_load_skills(&self) -> bool {
        dialect::can_load_skills(self)
    }

    /// Whether a model role, such as the judge, is asking for an object.
    pub fn wants_object(&self) -> bool {
        self.tools().iter().any(|tool| tool == ANSWER_TOOL) || self.text().contains(ASK_FOR_OBJECT)
    }

    /// How many turns the model has had.
    pub fn turn(&self) -> usize {
        contents_of(&self.request(), "assistant").count()
    }

    /// The system prompt, the messages and the tool results, one after another.
    pub fn text(&self) -> String {
        let request = self.request();
        let mut parts = texts(&request["system"]);
        for message in items(&request["messages"]) {
            let content = &message["content"];
            parts.extend(content.as_str());
            for block in items(content) {
                parts.extend(block["text"].as_str());
                parts.extend(texts(&block["content"]));
            }
        }
        parts.join("\n")
    }

    /// The text blocks of the user's messages, which include the agent's own reminders.
    pub fn user_texts(&self) -> Vec<String> {
        contents_of(&self.request(), "user")
            .flat_map(texts)
            .map(str::to_owned)
            .collect()
    }

    /// Each tool result's text, and whether it is an error. The Responses protocol marks none as
    /// one.
    pub fn tool_results(&self) -> Vec<(String, bool)> {
        let request = self.request();
        if self.protocol == Protocol::OpenAi {
            let read = |text: String| match text.strip_prefix(OPENAI_TOOL_FAILED) {
                Some(error) => (error.to_owned(), true),
                None => (text, false),
            };
            return contents_of(&request, "tool")
                .map(|content| read(texts(content).join("\n")))
                .collect();
        }
        (contents_of(&request, "user").flat_map(items))
            .filter(|block| block["type"] == "tool_result")
            .map(|block| {
                (
                    texts(&block["content"]).join("\n"),
                    block["is_error"] == true,
                )
            })
            .collect()
    }

    /// The skills on offer: each name as listed, and its description, which may be empty.
    pub fn listing(&self) -> Vec<(String, String)> {
        let in_text = |text: &str| {
            let with_files = catalog::entries(text)
                .into_iter()
                .map(|entry| (entry.name, entry.description));
            Vec::from_iter(listings_in(text).into_iter().chain(with_files))
        };
        prompt_texts(&self.request()).flat_map(in_text).collect()
    }

    /// Where the listing says that a skill's `SKILL.md` is.
    pub fn skill_file(&self, name: &str) -> Option<String> {
        prompt_texts(&self.request())
            .flat_map(catalog::entries)
            .find(|entry| entry.name == name)
            .map(|entry| entry.file)
    }

    /// The body with `system`, `messages` and `tools`, as in Anthropic's protocol or in chat
    /// completions.
    fn request(&self) -> Cow<'_, Value> {
        match self.protocol {
            Protocol::Responses => Cow::Owned(responses::as_messages(&self.body)),
            Protocol::Gemini => Cow::Owned(gemini::as_messages(&self.body)),
            _ => Cow::Borrowed(&self.body),
        }
    }
}

/// The texts that come from neither the model nor a tool.
fn prompt_texts(request: &Value) -> impl Iterator<Item = &str> {
    let messages = items(&request["messages"]).iter();
    let messages =
        messages.filter(|message| message["role"] != "assistant" && message["role"] != "tool");
    [&request["system"]]
        .into_iter()
        .chain(messages.map(|message| &message["content"]))
        .flat_map(texts)
}

fn contents_of<'a>(request: &'a Value, role: &'a str) -> impl Iterator<Item = &'a Value> {
    let messages = items(&request["messages"]).iter();
    messages
        .filter(move |message| message["role"] == role)
        .map(|message| &message["content"])
}
