//! A model request as the stand-in received it, read the same way whatever its protocol.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Protocol;
use crate::json::{items, texts};
use crate::listing::listings_in;
use crate::provider::OPENAI_TOOL_FAILED;

#[derive(Clone, Debug)]
pub struct Seen {
    pub protocol: Protocol,
    /// With its query.
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub model: String,
}

impl Seen {
    /// The names of the tools on offer.
    pub fn tools(&self) -> Vec<String> {
        (items(&self.body["tools"]).iter())
            .filter_map(|tool| tool["name"].as_str().or(tool["function"]["name"].as_str()))
            .map(str::to_owned)
            .collect()
    }

    /// How many turns the model has had.
    pub fn turn(&self) -> usize {
        self.contents_of("assistant").count()
    }

    /// The system prompt, the messages and the tool results, one after another.
    pub fn text(&self) -> String {
        let mut parts = texts(&self.body["system"]);
        for message in self.messages() {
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
        self.contents_of("user").flat_map(texts).map(str::to_owned).collect()
    }

    /// Each tool result's text, and whether it is an error.
    pub fn tool_results(&self) -> Vec<(String, bool)> {
        if self.protocol == Protocol::OpenAi {
            let read = |text: String| match text.strip_prefix(OPENAI_TOOL_FAILED) {
                Some(error) => (error.to_owned(), true),
                None => (text, false),
            };
            return self.contents_of("tool").map(|content| read(texts(content).join("\n"))).collect();
        }
        (self.contents_of("user").flat_map(items))
            .filter(|block| block["type"] == "tool_result")
            .map(|block| (texts(&block["content"]).join("\n"), block["is_error"] == true))
            .collect()
    }

    /// The skills on offer: each name as listed, and its description, which may be empty.
    pub fn listing(&self) -> Vec<(String, String)> {
        let told =
            self.messages().filter(|message| message["role"] != "assistant" && message["role"] != "tool");
        let contents = [&self.body["system"]].into_iter().chain(told.map(|message| &message["content"]));
        contents.flat_map(texts).flat_map(listings_in).collect()
    }

    fn messages(&self) -> impl Iterator<Item = &Value> {
        items(&self.body["messages"]).iter()
    }

    fn contents_of<'a>(&'a self, role: &'a str) -> impl Iterator<Item = &'a Value> {
        self.messages().filter(move |message| message["role"] == role).map(|message| &message["content"])
    }
}
