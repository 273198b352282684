//! Sessions, which have messages, which have parts.

use std::path::Path;

use history::disk::{is_plain, is_uuid};
use history::item::{agent, error, finish, joined, notice, thought, title, tool_call, user};
use history::json::{Json, Object, decode};
use history::{Kind, Messages, Places, Source, Stream, Summary, Transcripts, sqlite};
use jiff::Timestamp;
use model::{Entry, Error, Result};
use os::environment::Environment;
use rusqlite::Connection;

use super::recipe::{DATABASE, RECIPE, STATE};
use super::storage::{Message, Stored, message_ids, message_in_rows};
use super::{OpenCode, TITLE};

impl Transcripts for OpenCode {
    fn name(&self) -> &'static str {
        RECIPE.name
    }

    fn title(&self) -> &'static str {
        TITLE
    }

    fn variables(&self) -> &'static [&'static str] {
        &[RECIPE.variable, DATABASE, STATE]
    }

    fn places(&self, user: &Environment) -> Vec<Places> {
        vec![Places {
            folder: RECIPE.real_folder(user),
            trees: &["storage/session"],
            database: user.get(DATABASE).map(Into::into),
            ..Places::default()
        }]
    }

    fn may_hold_chats(&self, folders: &[&str]) -> bool {
        folders.len() <= 1
    }

    fn kind_in_tree(&self, _: &[&str], _: &str, extension: &str) -> Option<Kind> {
        (extension == "json").then_some(Kind::Header)
    }

    fn kind_at_top(&self, name: &str) -> Option<Kind> {
        (name.starts_with("opencode") && name.ends_with(".db")).then_some(Kind::Database)
    }

    fn is_generated(&self, id: &str) -> bool {
        id.starts_with("ses_") && id.len() >= 24 && is_plain(id) || is_uuid(id)
    }

    fn session_in(&self, path: &Path, session: &Object, _: Summary) -> Result<Option<Summary>> {
        let mut summary = Summary {
            id: session
                .get("id")
                .non_empty()
                .ok_or_else(|| Error::failed("it names no session"))?,
            parent: session.get("parentID").non_empty(),
            name: chosen_title(&session.text("title")),
            folder: session.get("directory").non_empty().map(Into::into),
            last_activity: session.object("time").any(&["updated", "created"]).time(),
            ..Summary::default()
        };
        if summary.name.is_none() {
            for entry in Stored::in_files(path, &summary.id).read(0)?.flatten().flatten() {
                summary.note_opening(&entry);
                if summary.opening.is_some() {
                    break;
                }
            }
        }
        Ok(Some(summary))
    }

    /// Those that have a message: OpenCode also records sessions that never had a prompt.
    fn sessions_in(&self, database: &Connection) -> Result<Vec<Summary>> {
        let tables = sqlite::tables(database)?;
        let present = |names: &[&'static str]| -> Vec<_> {
            names.iter().copied().filter(|name| tables.iter().any(|table| table == name)).collect()
        };
        let spoken = present(&["message", "session_message"]).into_iter().map(|table| {
            let by_user = if table == "message" { "" } else { "AND type = 'user'" };
            format!("EXISTS (SELECT 1 FROM {table} WHERE session_id = chat.id {by_user})")
        });
        let spoken = Vec::from_iter(spoken).join(" OR ");
        let sessions = present(&["session", "session_v2"]).into_iter().map(|table| {
            format!("SELECT id, parent_id, title, directory, time_updated FROM {table}")
        });
        let sessions = Vec::from_iter(sessions).join(" UNION ALL ");
        if spoken.is_empty() || sessions.is_empty() {
            return Err(Error::failed("it is of a version that Sennight does not know"));
        }
        // With `max`, SQLite takes the other columns from the latest of a session's two rows.
        let mut sessions = database.prepare(&format!(
            "SELECT id, parent_id, title, directory, max(time_updated) FROM ({sessions}) AS chat
             WHERE {spoken} GROUP BY id"
        ))?;
        let summaries = sessions.query_map([], |row| {
            let text = |column| row.get::<_, String>(column).ok().filter(|text| !text.is_empty());
            Ok(Summary {
                id: row.get(0)?,
                parent: text(1),
                name: text(2).as_deref().and_then(chosen_title),
                folder: text(3).map(Into::into),
                last_activity: row.get(4).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok()),
                ..Summary::default()
            })
        })?;
        let mut summaries = summaries.collect::<Result<Vec<_>, _>>()?;
        for summary in summaries.iter_mut().filter(|summary| summary.name.is_none()) {
            if let Some(first) = message_ids(database, &summary.id)?.first() {
                let first = message_in_rows(database, first)?;
                entries(first).iter().for_each(|entry| summary.note_opening(entry));
            }
        }
        Ok(summaries)
    }

    fn messages(&self, source: &Source) -> Result<Box<dyn Messages>> {
        Ok(Box::new(Stored::of(source)?))
    }
}

impl Messages for Stored {
    fn read(&self, first: usize) -> Result<Stream<'_, Vec<Entry>>> {
        Ok(Box::new(self.messages(first)?.map(|message| message.map(entries))))
    }
}

fn chosen_title(text: &str) -> Option<String> {
    title(text).filter(|title| !title.starts_with("New session - "))
}

fn entries(message: Message) -> Vec<Entry> {
    let json = decode(&message.info);
    let info = Object::parse(&json).unwrap_or_default();
    let parts: Vec<_> = message.parts.iter().map(|part| decode(part)).collect();
    let parts = parts.iter().filter_map(|part| Object::parse(part));
    let whole = match message.kind.as_deref() {
        Some("user") => {
            let name = |file: Json| file.object().any(&["name", "mime"]).non_empty();
            let files = info.get("files").items().into_iter().filter_map(name).collect();
            user(Vec::from_iter(info.get("text").non_empty()), files)
        }
        Some("shell") => Json::parse(&json).map(|shell| {
            let mut tool = tool_call(&message.id, "shell", shell);
            let output = info.get("output").non_empty();
            finish(
                &mut tool,
                false,
                output.unwrap_or_else(|| info.object("output").text("output").into()),
            );
            Entry::Tool(tool)
        }),
        Some("compaction") => notice("The conversation was compacted."),
        _ => None,
    };
    if let Some(entry) = whole {
        return vec![entry];
    }
    if info.text("role") != "user" {
        let failure = info.object("error");
        let failure = joined(failure.object("data").get("message")) + &failure.text("message");
        return parts.filter_map(|part| reply_part(&part)).chain(error(failure)).collect();
    }
    let (mut said, mut attachments) = (Vec::new(), Vec::new());
    for part in parts.filter(|part| !part.get("synthetic").is_true()) {
        match &*part.text("type") {
            "text" => said.extend(part.get("text").non_empty()),
            "file" => attachments.extend(part.any(&["filename", "mime"]).non_empty()),
            _ => {}
        }
    }
    if message.parts.is_empty() {
        said.extend(info.object("summary").any(&["body", "title"]).non_empty());
    }
    user(said, attachments).into_iter().collect()
}

fn reply_part(part: &Object) -> Option<Entry> {
    match &*part.text("type") {
        "text" => agent(joined(part.get("text"))),
        "reasoning" => thought(joined(part.get("text"))),
        "compaction" => notice("The conversation was compacted."),
        "tool" => {
            let state = part.object("state");
            let (id, name) =
                (part.any(&["callID", "id"]).text(), part.any(&["tool", "name"]).text());
            let mut tool = tool_call(&id, &name, state.get("input"));
            let status = state.text("status");
            if !matches!(&*status, "pending" | "streaming" | "running") {
                let output = joined(state.any(&["output", "error", "content"]));
                finish(
                    &mut tool,
                    status == "error",
                    output + &state.object("error").text("message"),
                );
            }
            Some(Entry::Tool(tool))
        }
        _ => None,
    }
}
