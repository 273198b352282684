//! Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, where a message is written again each
//! time it changes. The older `.json` holds the same messages in one document.

use std::path::{Path, PathBuf};

use super::{Item, Summary, agent, error, finish, joined, notice, starts_with_any, texts};
use super::{thought, title, tool_call, user};
use crate::earlier::json::{Json, Object, decode};
use crate::model::Entry;

/// Text in a user message that the user did not type.
const INJECTED: &[&str] = &["<session_context>", "<hook_context>"];

/// The items in a line, or in a whole document.
pub fn items(record: &Object) -> Vec<Item> {
    if !record.get("$rewindTo").is_null() {
        return notice("The conversation was rewound.").into_iter().map(Item::from).collect();
    }
    let mut listed = record.any(&["messages", "history"]).items();
    listed.extend(record.object("$set").get("messages").items());
    let listed = listed.into_iter().flat_map(|listed| message(&listed.object()));
    message(record).into_iter().chain(listed).collect()
}

pub fn note_header(record: &Object, first: bool, summary: &mut Summary) {
    if first && let Some(id) = record.get("sessionId").non_empty() {
        summary.id = id;
    }
    summary.name = name(record).or(summary.name.take());
}

pub fn name(record: &Object) -> Option<String> {
    title(&record.text("summary")).or_else(|| title(&record.object("$set").text("summary")))
}

/// The folder that a transcript's chat worked in. Older versions kept only a hash of it.
pub fn project_of(transcript: &Path) -> Option<PathBuf> {
    let marker = transcript.ancestors().nth(2)?.join(".project_root");
    let bytes = std::fs::read(Some(marker).filter(|marker| marker.is_file())?).ok()?;
    Some(decode(&bytes).trim().into())
}

fn message(message: &Object) -> Vec<Item> {
    let content = message.any(&["content", "parts"]);
    let (mut thinking, mut calls) = (None, Vec::new());
    let said = match &*message.any(&["type", "role"]).text() {
        // `content` also holds the files that the user mentioned.
        "user" => prompt(message.get("displayContent")).or_else(|| prompt(content)),
        "gemini" | "model" => {
            let thoughts = message.get("thoughts").items().into_iter().flat_map(|thought| {
                let thought = thought.object();
                ["subject", "description"].map(|field| thought.get(field).non_empty())
            });
            thinking = thought(thoughts.flatten().collect::<Vec<_>>().join("\n"));
            calls = message.get("toolCalls").items();
            agent(joined(content))
        }
        "info" | "warning" => notice(joined(content)),
        "error" => error(joined(content)),
        _ => None,
    };
    let id = message.get("id").non_empty();
    let keyed = |slot: &str, entry| Item::Entry {
        key: id.as_ref().map(|id| format!("{id}/{slot}")),
        entry,
    };
    let calls = calls.into_iter().enumerate().map(|(n, c)| keyed(&n.to_string(), call(c)));
    let thinking = thinking.map(|entry| keyed("thought", entry));
    thinking.into_iter().chain(said.map(|entry| keyed("text", entry))).chain(calls).collect()
}

fn prompt(content: Json) -> Option<Entry> {
    let mut said = texts(content);
    said.retain(|text| !starts_with_any(text, INJECTED));
    let attached = |part: Json| part.object().object("inlineData").get("mimeType").non_empty();
    user(said, content.items().into_iter().filter_map(attached).collect())
}

fn call(call: Json) -> Entry {
    let call = call.object();
    let mut tool = tool_call(&call.text("id"), &call.text("name"), call.get("args"));
    let status = call.text("status");
    let result = call.any(&["result", "output"]);
    if !result.is_null() || matches!(&*status, "success" | "error" | "cancelled") {
        let responses = result.items().into_iter().filter_map(|part| {
            let response = part.object().object("functionResponse").object("response");
            response.any(&["output", "error"]).non_empty()
        });
        let output: Vec<_> = responses.chain(texts(result)).collect();
        finish(&mut tool, matches!(&*status, "error" | "cancelled"), output.join("\n"));
    }
    Entry::Tool(tool)
}
