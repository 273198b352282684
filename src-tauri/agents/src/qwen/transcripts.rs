//! `projects/<project>/chats/<id>.jsonl`, with a line for each message. Archived chats are in
//! `chats/archive/`, and sub-agents in `subagents/<id>/` beside it.

use std::path::Path;

use history::item::{Item, agent, error, joined, notice, texts, thought, title, tool_call, user};
use history::json::{Json, Object};
use history::lines::{has, last_with};
use history::{Destination, Kind, Placement, Places, Summary, Transcripts};
use model::Entry;
use os::environment::Environment;
use serde_json::json;

use super::recipe::{RECIPE, RUNTIME, slug};
use super::{Qwen, TITLE};
use crate::common::inline_attachments;

impl Transcripts for Qwen {
    fn name(&self) -> &'static str {
        RECIPE.name
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        &[RECIPE.variable, RUNTIME]
    }

    fn places(&self, user: &Environment) -> Vec<Places> {
        let folder =
            user.get(RUNTIME).map_or_else(|| RECIPE.real_folder(user), |moved| user.expand(moved));
        vec![Places { folder, trees: RECIPE.strays.trees, ..Places::default() }]
    }

    fn may_hold_chats(&self, folders: &[&str]) -> bool {
        matches!(
            folders,
            [] | [_] | [_, "chats" | "subagents"] | [_, "chats", "archive"] | [_, "subagents", _]
        )
    }

    fn kind_in_tree(&self, folders: &[&str], stem: &str, extension: &str) -> Option<Kind> {
        let is_transcript = extension == "jsonl" && !stem.ends_with(".ledger");
        (is_transcript && matches!(folders, [_, "chats"] | [_, _, _])).then_some(Kind::Lines)
    }

    fn note_path(&self, _: &Path, names: &[&str], summary: &mut Summary) {
        if let [_, "subagents", parent, _] = names {
            // A sub-agent is named after its call, and some providers number their calls from 0.
            summary.id = format!("{parent}-{}", summary.id);
            summary.parent = Some((*parent).to_owned());
        }
    }

    fn items(&self, record: &Object) -> Vec<Item> {
        let parts = record.object("message").get("parts");
        let payload = record.object("systemPayload");
        let entry = match (&*record.text("type"), &*record.text("subtype")) {
            ("user", "" | "mid_turn_user_message") => prompt(parts, payload.get("displayText")),
            // A background task has ended, or a schedule is due.
            ("user", _) => notice(payload.text("displayText")),
            ("assistant", _) => return parts.items().into_iter().filter_map(reply).collect(),
            ("tool_result", _) => return parts.items().into_iter().filter_map(outcome).collect(),
            (_, "slash_command") if payload.text("phase") == "invocation" => {
                notice(payload.text("rawCommand"))
            }
            (_, "ui_telemetry") => error(payload.object("uiEvent").text("error_message").into()),
            (_, "chat_compression") => notice("The conversation was compacted."),
            (_, "rewind") => notice("The conversation was rewound."),
            _ => None,
        };
        entry.into_iter().map(Item::from).collect()
    }

    fn may_hold_prompt(&self, line: &[u8]) -> bool {
        has(line, "\"user\"")
    }

    fn boilerplate(&self) -> &'static [&'static str] {
        &["ui_telemetry"]
    }

    fn note_header(&self, record: &Object, _first: bool, summary: &mut Summary) {
        if summary.folder.is_none() {
            summary.folder = record.get("cwd").non_empty().map(Into::into);
        }
    }

    fn name_in(&self, tail: &[u8]) -> Option<String> {
        let name = |record: &Object| title(&record.object("systemPayload").text("customTitle"));
        last_with(tail, "customTitle", name)
    }

    fn place_copy(&self, _: &Path, to: &Destination) -> Option<Placement> {
        let chats = to.folder.join("projects").join(slug(to.work)).join("chats");
        // It loads a chat that began in another folder only if this file names the new one.
        let status = json!({
            "schema_version": 1, "session_id": to.id, "work_dir": to.work.to_str()?,
            "pid": 0, "hostname": "", "started_at": 0, "qwen_version": null,
        });
        Some(Placement {
            side_file: Some((chats.join(format!("{}.runtime.json", to.id)), status.to_string())),
            ..Placement::new(chats.join(format!("{}.jsonl", to.id)), |record| {
                record.text("type") == "user" && !record.get("uuid").is_null()
            })
        })
    }
}

/// `typed` is noted when the parts hold more, such as what a hook added.
fn prompt(parts: Json, typed: Json) -> Option<Entry> {
    let said = typed.non_empty().map_or_else(|| texts(parts), |typed| vec![typed]);
    user(said, inline_attachments(parts))
}

fn reply(part: Json) -> Option<Item> {
    let part = part.object();
    let entry = if part.get("functionCall").is_object() {
        let call = part.object("functionCall");
        Some(Entry::Tool(tool_call(&call.text("id"), &call.text("name"), call.get("args"))))
    } else if part.get("thought").is_true() {
        thought(part.text("text").into())
    } else {
        agent(part.text("text").into())
    };
    entry.map(Item::from)
}

fn outcome(part: Json) -> Option<Item> {
    let result = Object::parse(part.object().get("functionResponse").raw())?;
    let response = result.object("response");
    Some(Item::Outcome {
        call: result.text("id").into(),
        failed: !response.get("error").is_null(),
        text: joined(response.any(&["error", "output"])),
    })
}
