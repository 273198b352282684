//! `projects/<folder slug>/<id>.jsonl`, one content block or side record a line.

use std::path::Path;

use history::item::{
    Item, agent, error, joined, notice, starts_with_any, thought, title, tool_call, user,
};
use history::json::{Json, Object};
use history::lines::{has, last_with};
use history::{Cleanup, Destination, Kind, Placement, Places, Source, Summary, Transcripts};
use model::Entry;
use os::environment::Environment;

use super::recipe::RECIPE;
use super::slug::slug;
use super::systems::CACHE;
use super::{Claude, TITLE};

/// Text in a user record that the user did not type.
const INJECTED: &[&str] =
    &["<system-reminder>", "<local-command-caveat>", "<ide_opened_file>", "<ide_selection>"];
const REMARKS: &[&str] = &[
    "<command-name>",
    "<local-command-std",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "[Request interrupted by user",
];

/// A command that is a prompt starts so, and one that only the terminal handles starts with its name.
const PROMPT_COMMAND: &str = "<command-message>";
const BOILERPLATE: &[&str] = &[
    r"<system-reminder>\nCodebase and user instructions",
    "agent_listing_delta",
    "api-request",
    "api-request-blob",
    "api-request-shape",
    "date",
    "deferred_tools_delta",
    "environment",
    "model",
    "prompt_snapshot",
    "remote_session_change",
    "session_context",
    "skill_listing",
];

/// The fields that hold a title, the best first. They are repeated, to stay near the end.
const TITLE_FIELDS: [&str; 2] = ["customTitle", "aiTitle"];

impl Transcripts for Claude {
    fn name(&self) -> &'static str {
        RECIPE.name
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        &[RECIPE.variable, CACHE, "CLAUDE_CODE_TMPDIR"]
    }

    fn places(&self, user: &Environment) -> Vec<Places> {
        vec![Places {
            folder: RECIPE.real_folder(user),
            trees: RECIPE.strays.trees,
            ..Places::default()
        }]
    }

    fn may_hold_chats(&self, folders: &[&str]) -> bool {
        folders.get(2).is_none_or(|side| *side == "subagents" && folders.len() <= 5)
    }

    fn kind_in_tree(&self, folders: &[&str], _: &str, extension: &str) -> Option<Kind> {
        (extension == "jsonl" && matches!(folders.len(), 1 | 3..)).then_some(Kind::Lines)
    }

    fn kind_at_top(&self, name: &str) -> Option<Kind> {
        (name == "history.jsonl").then_some(Kind::Prompts)
    }

    fn note_path(&self, _: &Path, names: &[&str], summary: &mut Summary) {
        if let [_, parent, "subagents", ..] = names {
            summary.parent = Some((*parent).to_owned());
        }
    }

    fn items(&self, record: &Object) -> Vec<Item> {
        let content = || content(record);
        let entry = match &*record.text("type") {
            "user" if record.get("isMeta").is_true() => None,
            "user" if record.get("isCompactSummary").is_true() => notice(joined(content())),
            "user" => return prompt(content()),
            "assistant" if record.get("isApiErrorMessage").is_true() => error(joined(content())),
            "assistant" => return reply(content()),
            // What the user types during a turn is recorded only here.
            "attachment" => {
                let attachment = record.object("attachment");
                let queued = attachment.text("type") == "queued_command";
                return if queued { prompt(attachment.get("prompt")) } else { Vec::new() };
            }
            "tool_use" => Some(call(record)),
            "tool_result" => return vec![outcome(record)],
            _ => None,
        };
        entry.into_iter().map(Item::from).collect()
    }

    /// A tool's result is a user's record too.
    fn may_hold_prompt(&self, line: &[u8]) -> bool {
        let is_in_blocks = has(line, r#""message":{"role":"user","content":["#);
        has(line, if is_in_blocks { "\"text\"" } else { "\"user\"" })
            || has(line, "\"queued_command\"")
    }

    /// The first versions kept a sub-agent's turns among its parent's.
    fn is_sub_agents(&self, record: &Object) -> bool {
        record.get("isSidechain").is_true()
    }

    /// After a compaction it can write earlier records again.
    fn identity<'a>(&self, record: &Object<'a>) -> Option<[&'a str; 2]> {
        let uuid = Some(record.get("uuid")).filter(|uuid| !uuid.is_null())?;
        let said = if record.get("message").is_null() {
            record.get("attachment")
        } else {
            content(record)
        };
        Some([uuid.raw(), said.raw()])
    }

    fn boilerplate(&self) -> &'static [&'static str] {
        BOILERPLATE
    }

    fn note_header(&self, record: &Object, _first: bool, summary: &mut Summary) {
        if summary.folder.is_none() {
            summary.folder = record.any(&["cwd", "project"]).non_empty().map(Into::into);
        }
        // Before sub-agents had a folder, their files lay beside the parent's and bore its id.
        if summary.parent.is_none() && summary.id.starts_with("agent-") {
            summary.parent = record.get("sessionId").non_empty().filter(|id| *id != summary.id);
        }
    }

    fn name_in(&self, tail: &[u8]) -> Option<String> {
        let last = |field| last_with(tail, field, |record| title(&record.text(field)));
        // Up to version 2.1 it put summaries of other chats in a transcript too.
        let own_summary = |record: &Object| {
            let leaf = record.get("leafUuid").non_empty()?;
            let summary = title(&record.text("summary"))?;
            last_with(tail, &leaf, |other| (other.text("uuid") == leaf).then(|| summary.clone()))
        };
        TITLE_FIELDS
            .into_iter()
            .find_map(last)
            .or_else(|| last_with(tail, "\"summary\"", own_summary))
    }

    fn cleanup(&self, chat: &Source) -> Option<Cleanup> {
        super::cleanup::rule(&chat.folder.path)
    }

    fn is_named_by_user(&self, tail: &[u8]) -> bool {
        last_with(tail, TITLE_FIELDS[0], |record| title(&record.text(TITLE_FIELDS[0]))).is_some()
    }

    fn place_copy(&self, _: &Path, to: &Destination) -> Option<Placement> {
        let path = to.folder.join("projects").join(slug(to.work)).join(format!("{}.jsonl", to.id));
        Some(Placement::new(path, |record| {
            record.text("type") == "user"
                && !record.get("uuid").is_null()
                && !record.get("isSidechain").is_true()
        }))
    }
}

fn content<'a>(record: &Object<'a>) -> Json<'a> {
    let message = record.get("message");
    if message.is_object() { message.object().get("content") } else { message }
}

fn prompt(content: Json) -> Vec<Item> {
    let (mut items, mut attachments, mut said) = (Vec::new(), Vec::new(), Vec::new());
    said.extend(content.non_empty());
    for block in content.items() {
        let block = block.object();
        match &*block.text("type") {
            "tool_result" => items.push(outcome(&block)),
            kind @ ("image" | "document") => attachments.push(kind.to_owned()),
            _ => said.extend(block.get("text").non_empty()),
        }
    }
    said.retain(|text| !(starts_with_any(text, INJECTED) && text.trim_end().ends_with('>')));
    let remarks = said.extract_if(.., |text| starts_with_any(text, REMARKS));
    items.extend(remarks.filter_map(|text| notice(without_tags(&text))).map(Item::from));
    for text in said.iter_mut().filter(|text| starts_with_any(text, &[PROMPT_COMMAND])) {
        *text = without_tags(text);
    }
    items.extend(user(said, attachments).map(Item::from));
    items
}

fn reply(content: Json) -> Vec<Item> {
    let entry = |block: Json| {
        let block = block.object();
        match &*block.text("type") {
            "text" => agent(joined(block.get("text"))),
            "thinking" => thought(joined(block.get("thinking"))),
            "tool_use" | "server_tool_use" => Some(call(&block)),
            _ => None,
        }
    };
    let plain = content.non_empty().and_then(agent);
    plain.into_iter().chain(content.items().into_iter().filter_map(entry)).map(Item::from).collect()
}

fn call(block: &Object) -> Entry {
    Entry::Tool(tool_call(&block.text("id"), &block.text("name"), block.get("input")))
}

fn outcome(block: &Object) -> Item {
    Item::Outcome {
        call: block.text("tool_use_id").into_owned(),
        failed: block.get("is_error").is_true(),
        text: joined(block.any(&["content", "output"])),
    }
}

fn without_tags(text: &str) -> String {
    static TAG: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        let pattern = r"<command-message>[^<]*|</?(command|local-command|bash|task)-[a-z]+>";
        regex::Regex::new(&format!("[ \n]*(?:(?:{pattern})[ \n]*)+")).expect("the pattern is valid")
    });
    let mark = if text.starts_with("<bash-input>") { "!" } else { "" };
    format!("{mark}{}", TAG.replace_all(text, " ").trim())
}
