//! `sessions/<date>/rollout-<time>-<id>.jsonl`. The oldest files hold bare items; later
//! ones wrap each in a `payload`, and some versions record a message twice.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use history::disk::{is_uuid, name_of, text_of};
use history::item::{Item, agent, error, joined, notice, thought, title, tool_call};
use history::json::{Json, Object};
use history::lines::has;
use history::{Base, Destination, Kind, Messages, Placement, Places, Source, Summary, Transcripts};
use model::{Entry, Result, Status};
use os::environment::Environment;
use rusqlite::Connection;

use super::recipe::{DATABASES_VAR, RECIPE};
use super::remnants::{self, THREADS, parent_in};
use super::residue::moved_databases;
use super::wrappers::prompt;
use super::{Codex, TITLE};

/// In the prompt of an approval review.
const REVIEWED: &str = "Reviewed Codex session id: ";

impl Transcripts for Codex {
    fn name(&self) -> &'static str {
        RECIPE.name
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        &[RECIPE.variable, DATABASES_VAR]
    }

    fn places(&self, user: &Environment) -> Vec<Places> {
        let folder = RECIPE.real_folder(user);
        let database = moved_databases(&folder, user).map(|moved| moved.join(THREADS));
        vec![Places { folder, trees: RECIPE.strays.trees, database, ..Places::default() }]
    }

    fn may_hold_chats(&self, folders: &[&str]) -> bool {
        folders.len() <= 3
    }

    fn kind_in_tree(&self, _: &[&str], stem: &str, extension: &str) -> Option<Kind> {
        (extension == "jsonl" || extension == "zst" && stem.ends_with(".jsonl"))
            .then_some(Kind::Lines)
    }

    fn kind_at_top(&self, name: &str) -> Option<Kind> {
        match name {
            "session_index.jsonl" => Some(Kind::Names),
            "history.jsonl" => Some(Kind::Prompts),
            THREADS => Some(Kind::Database),
            _ => None,
        }
    }

    fn note_path(&self, path: &Path, _: &[&str], summary: &mut Summary) {
        if let Some(id) = self.file_id(path) {
            id.clone_into(&mut summary.id);
        }
    }

    /// The UUID that ends a transcript's name. It is the chat's id, except after a rewind.
    fn file_id<'a>(&self, path: &'a Path) -> Option<&'a str> {
        let stem = name_of(path).split(".jsonl").next()?;
        stem.get(stem.len().checked_sub(36)?..).filter(|end| is_uuid(end))
    }

    fn items(&self, record: &Object) -> Vec<Item> {
        let item = match &*record.text("type") {
            "response_item" => response(&record.object("payload")),
            "event_msg" => event(&record.object("payload")),
            "compacted" => notice("The conversation was compacted.").map(Item::from),
            _ => response(record),
        };
        item.into_iter().collect()
    }

    /// Only the first record describes this session: an older fork repeats its source's after it.
    fn note_header(&self, record: &Object, first: bool, summary: &mut Summary) {
        let kind = record.text("type");
        if first && (kind == "session_meta" || kind.is_empty() && record.get("role").is_null()) {
            let payload = record.object("payload");
            let meta = if kind.is_empty() { record } else { &payload };
            if let Some(id) = meta.any(&["id", "session_id"]).non_empty() {
                summary.id = id;
            }
            let parent = meta.get("parent_thread_id").non_empty();
            summary.parent = parent.or_else(|| parent_in(&meta.object("source")));
            summary.folder = meta.get("cwd").non_empty().map(Into::into);
            let base = meta.object("history_base");
            let length = base.get("end_byte_offset").number().and_then(|n| n.try_into().ok());
            summary.base = (base.get("thread_id").non_empty().zip(length))
                .map(|(file_id, length)| Base { file_id, length });
        } else if summary.is_stray() {
            let said = joined(record.object("payload").any(&["content", "message"]));
            let reviewed = said.rsplit_once(REVIEWED).and_then(|(_, id)| id.get(..36));
            summary.parent =
                reviewed.filter(|id| is_uuid(id)).map(Into::into).or(summary.parent.take());
        } else if summary.folder.is_none() {
            let context = joined(record.get("content"));
            let tagged =
                context.split_once("<cwd>").and_then(|(_, rest)| rest.split_once("</cwd>"));
            let folder = record.object("payload").get("cwd").non_empty();
            summary.folder = folder.or(tagged.map(|(cwd, _)| cwd.to_owned())).map(Into::into);
        }
    }

    fn may_hold_prompt(&self, line: &[u8]) -> bool {
        has(line, "\"user")
    }

    fn boilerplate(&self) -> &'static [&'static str] {
        &[
            "<environment_context>",
            "thread_settings_applied",
            "session_meta",
            "developer",
            "additional_tools",
            "turn_context",
            "world_state",
        ]
    }

    fn sessions_in(&self, database: &Connection) -> Result<Vec<Summary>> {
        remnants::sessions(database)
    }

    fn messages(&self, source: &Source) -> Result<Box<dyn Messages>> {
        remnants::messages(source)
    }

    fn writes_on_first_turn(&self) -> bool {
        true
    }

    /// A chat's last line holds its name.
    fn names(&self, path: &Path) -> HashMap<String, String> {
        let named = |line: Object| line.get("id").non_empty().zip(title(&line.text("thread_name")));
        text_of(path).lines().filter_map(Object::parse).filter_map(named).collect()
    }

    /// Codex finds a chat's day folder from the time that its id begins with.
    fn id_for_copy(&self, id: &str) -> String {
        format!("{}{}", &id[..15], &uuid::Uuid::new_v4().to_string()[15..])
    }

    fn place_copy(&self, path: &Path, to: &Destination) -> Option<Placement> {
        let name = name_of(path).trim_end_matches(".zst");
        let day = name.strip_prefix("rollout-")?.get(..10)?;
        day.parse::<jiff::civil::Date>().ok()?;
        let folder = to.folder.join("sessions").join(day.split('-').collect::<PathBuf>());
        let path = folder.join(name.replace(&to.original.id, to.id));
        Some(Placement::new(path, |record| record.text("type") == "response_item"))
    }
}

fn response(item: &Object) -> Option<Item> {
    let call = item.text("call_id");
    let entry = match &*item.text("type") {
        "message" | "" => match &*item.text("role") {
            "user" => {
                let about = item.object("internal_chat_message_metadata_passthrough");
                prompt(item.any(&["content", "message"]), about.get("content_item_kinds"))
            }
            "assistant" => agent(joined(item.any(&["content", "message"]))),
            _ => None,
        },
        "agent_message" => notice(joined(item.get("content"))),
        "reasoning" => thought(joined(item.get("summary"))),
        "function_call" | "custom_tool_call" | "local_shell_call" => {
            let name = item.get("name").non_empty();
            let name = name.unwrap_or_else(|| item.object("function").text("name").into_owned());
            Some(Entry::Tool(tool_call(&call, &name, item.any(&["arguments", "input", "action"]))))
        }
        "web_search_call" => {
            let mut tool = tool_call("", "web_search", item.get("action"));
            tool.status = Status::Completed;
            Some(Entry::Tool(tool))
        }
        "function_call_output" | "custom_tool_call_output" | "function_result" => {
            return Some(outcome(call.into_owned(), item.any(&["output", "result"])));
        }
        _ => None,
    };
    entry.map(Item::from)
}

fn event(event: &Object) -> Option<Item> {
    let failure = || joined(event.object("error").get("message"));
    match &*event.text("type") {
        "user_message" => prompt(event.get("message"), Json::NULL).map(Item::Echo),
        "agent_message" => agent(joined(event.get("message"))).map(Item::Echo),
        "turn_aborted" => notice("The turn was interrupted.").map(Item::from),
        "thread_rolled_back" => notice("The conversation was rewound.").map(Item::from),
        "error" => error(event.get("message").non_empty().unwrap_or_else(failure)).map(Item::from),
        "task_complete" => error(failure()).map(Item::from),
        _ => None,
    }
}

/// The shell tool of older versions wraps its output in JSON of its own.
fn outcome(call: String, output: Json) -> Item {
    let text = joined(output);
    let wrapped = Object::parse(&text).filter(|inner| inner.get("metadata").is_object());
    let unwrapped = wrapped.map(|inner| {
        let code = inner.object("metadata").get("exit_code").number();
        (code.is_some_and(|code| code != 0), inner.text("output").into_owned())
    });
    let (failed, text) = unwrapped.unwrap_or((false, text));
    Item::Outcome { call, failed, text }
}
