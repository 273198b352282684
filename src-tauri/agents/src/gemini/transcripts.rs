//! `tmp/<project>/chats/session-*.jsonl`, where a message is written again each
//! time it changes. The older `.json` holds the same messages in one document.

use std::path::Path;

use history::disk::{read_document, text_of};
use history::item::{
    Item, agent, error, finish, joined, notice, starts_with_any, texts, thought, title, tool_call,
    user,
};
use history::json::{Json, Object, decode};
use history::lines::{has, last_with};
use history::{
    Cleanup, Destination, Kind, Messages, Placement, Places, Source, Summary, Transcripts,
};
use jiff::Timestamp;
use model::{Entry, Error, Result};
use os::environment::Environment;
use serde_json::json;

use super::recipe::{PROJECT_ROOT, RECIPE};
use super::residue::root_of;
use super::{Gemini, TITLE};
use crate::common::inline_attachments;

/// Text in a user message that the user did not type.
const INJECTED: &[&str] = &["<session_context>", "<hook_context>", "System: Please continue."];
/// How it records a `!` command.
const SHELL: [&str; 2] = [
    "I ran the following shell command:\n```sh\n",
    "\n```\n\nThis produced the following result:\n```\n",
];

impl Transcripts for Gemini {
    fn name(&self) -> &'static str {
        RECIPE.name
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        &[RECIPE.variable]
    }

    fn places(&self, user: &Environment) -> Vec<Places> {
        vec![Places {
            folder: RECIPE.real_folder(user),
            trees: RECIPE.strays.trees,
            label: Some(PROJECT_ROOT),
            ..Places::default()
        }]
    }

    fn may_hold_chats(&self, folders: &[&str]) -> bool {
        folders.get(1).is_none_or(|side| *side == "chats" && folders.len() <= 3)
    }

    fn kind_in_tree(&self, folders: &[&str], stem: &str, extension: &str) -> Option<Kind> {
        match (folders.len(), extension) {
            (1, "json") if stem == "logs" => Some(Kind::Prompts),
            (2.., "jsonl") => Some(Kind::Lines),
            (2.., "json") => Some(Kind::Document),
            _ => None,
        }
    }

    fn note_path(&self, path: &Path, names: &[&str], summary: &mut Summary) {
        if let [_, "chats", parent, _] = names {
            summary.parent = Some((*parent).to_owned());
        }
        summary.folder = path.ancestors().nth(names.len().min(3) - 1).and_then(root_of);
    }

    /// The items in a line, or in a whole document.
    fn items(&self, record: &Object) -> Vec<Item> {
        if !record.get("$rewindTo").is_null() {
            return notice("The conversation was rewound.").into_iter().map(Item::from).collect();
        }
        let listed = listed(record).flat_map(|listed| message(&listed));
        message(record).into_iter().chain(listed).collect()
    }

    fn may_hold_prompt(&self, line: &[u8]) -> bool {
        has(line, "\"user\"")
    }

    fn boilerplate(&self) -> &'static [&'static str] {
        &["<session_context>"]
    }

    fn note_header(&self, record: &Object, first: bool, summary: &mut Summary) {
        if first && let Some(id) = record.get("sessionId").non_empty() {
            summary.id = id;
        }
        summary.name = name(record).or(summary.name.take());
    }

    fn name_in(&self, tail: &[u8]) -> Option<String> {
        last_with(tail, "\"summary\"", name)
    }

    fn session_in(
        &self,
        _: &Path,
        document: &Object,
        mut summary: Summary,
    ) -> Result<Option<Summary>> {
        self.note_header(document, true, &mut summary);
        summary.last_activity = document.get("lastUpdated").time();
        let items = self.items(document);
        let spoken = !items.is_empty();
        items.into_iter().for_each(|item| summary.note_opening(&item.into_entry()));
        Ok(spoken.then_some(summary))
    }

    fn messages(&self, source: &Source) -> Result<Box<dyn Messages>> {
        let bytes = read_document(&source.path)?;
        let text = decode(&bytes);
        let document = Object::parse(&text).ok_or(Error::failed("it is not a JSON object"))?;
        Ok(Box::new(Vec::from_iter(self.items(&document).into_iter().map(Item::into_entry))))
    }

    fn leaves_chat(&self) -> Option<fn(&str) -> bool> {
        Some(|prompt| {
            let words: Vec<_> = prompt.split_whitespace().take(2).collect();
            matches!(
                words[..],
                ["/clear" | "/new" | "/resume" | "/quit" | "/exit", ..]
                    | ["/chat"]
                    | ["/chat", "resume" | "load"]
            )
        })
    }

    fn timed_prompts(&self, record: &Object) -> Vec<(String, Timestamp)> {
        let timed = |record: &Object| {
            let text = match message(record).pop()?.into_entry() {
                Entry::User { text, .. } => text,
                Entry::Notice { text } => text.strip_prefix('!')?.lines().next()?.to_owned(),
                _ => return None,
            };
            Some((text, self.time_of(record)?))
        };
        timed(record).into_iter().chain(listed(record).filter_map(|one| timed(&one))).collect()
    }

    fn cleanup(&self, chat: &Source) -> Option<Cleanup> {
        super::cleanup::rule(chat)
    }

    /// It adopts any project folder whose label names its working folder.
    fn place_copy(&self, _: &Path, to: &Destination) -> Option<Placement> {
        let work = to.work.to_string_lossy();
        let registry = text_of(&to.folder.join("projects.json"));
        let key = if cfg!(windows) { work.to_lowercase() } else { work.to_string() };
        let known = Object::parse(&registry).unwrap_or_default().object("projects").get(&key);
        let project =
            to.folder.join("tmp").join(known.non_empty().as_deref().unwrap_or("continued"));
        // Not this minute: the agent would take the file for a new session's.
        let name = format!("session-2000-01-01T00-00-{}.jsonl", &to.id[..8]);
        Some(Placement {
            path: project.join("chats").join(name),
            is_history: |record| record.text("type") == "user" && !record.get("id").is_null(),
            // At start, the agent deletes sessions that have been idle for a month.
            last_line: Some(json!({"$set": {"lastUpdated": Timestamp::now()}}).to_string()),
            side_file: Some((project.join(PROJECT_ROOT), work.into_owned())),
        })
    }
}

/// The messages of a document, or of a line that sets them all.
fn listed<'a>(record: &Object<'a>) -> impl Iterator<Item = Object<'a>> + use<'a> {
    let mut listed = record.any(&["messages", "history"]).items();
    listed.extend(record.object("$set").get("messages").items());
    listed.into_iter().map(Json::object)
}

fn name(record: &Object) -> Option<String> {
    title(&record.text("summary")).or_else(|| title(&record.object("$set").text("summary")))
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
            // A resumed chat's replies are written again, with their thinking among the parts.
            let (marked, said): (Vec<_>, Vec<_>) = content
                .items()
                .into_iter()
                .partition(|part| part.object().get("thought").is_true());
            let mut thoughts: Vec<_> = thoughts.flatten().collect();
            if thoughts.is_empty() {
                thoughts.extend(marked.iter().flat_map(|part| texts(*part)));
            }
            thinking = thought(thoughts.join("\n"));
            calls = message.get("toolCalls").items();
            let said = if marked.is_empty() { vec![content] } else { said };
            agent(Vec::from_iter(said.into_iter().flat_map(texts)).join("\n"))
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
    let shell = said.first().and_then(|text| text.strip_prefix(SHELL[0])?.split_once(SHELL[1]));
    if let Some((command, output)) = shell {
        return notice(format!("!{command}\n{}", output.trim_end_matches("\n```")));
    }
    user(said, inline_attachments(content))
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
