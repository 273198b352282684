//! Sessions, which have messages, which have parts.

use std::path::Path;

use history::item::{agent, error, finish, joined, notice, thought, title, tool_call, user};
use history::json::{Object, decode};
use history::{Kind, Messages, Places, Query, Source, Stream, Summary, Transcripts};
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

    fn places(&self, user: &Environment) -> Places {
        Places {
            folder: RECIPE.real_folder(user),
            trees: &["storage/session"],
            database: user.get(DATABASE).map(Into::into),
            ..Places::default()
        }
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
        let mut sessions = database.prepare(
            "SELECT id, parent_id, title, directory, time_updated FROM session
             WHERE EXISTS (SELECT 1 FROM message WHERE session_id = session.id)",
        )?;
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

    fn search(&self, database: &Connection, id: &str, query: &Query) -> Result<Option<String>> {
        let mut parts = database.prepare_cached("SELECT data FROM part WHERE session_id = ?1")?;
        let mut rows = parts.query([id])?;
        while let Some(row) = rows.next()? {
            if query.may_be_in(row.get_ref(0)?.as_bytes().unwrap_or_default()) {
                let ids = message_ids(database, id)?;
                let messages = ids.iter().map(|id| message_in_rows(database, id).map(entries));
                return query.snippet_in_any(messages);
            }
        }
        Ok(None)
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
    let info = decode(&message.info);
    let info = Object::parse(&info).unwrap_or_default();
    let parts: Vec<_> = message.parts.iter().map(|part| decode(part)).collect();
    let parts = parts.iter().filter_map(|part| Object::parse(part));
    if info.text("role") != "user" {
        let failure = joined(info.object("error").object("data").get("message"));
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
            let mut tool = tool_call(&part.text("callID"), &part.text("tool"), state.get("input"));
            let status = state.text("status");
            if !matches!(&*status, "pending" | "running") {
                finish(&mut tool, status == "error", joined(state.any(&["output", "error"])));
            }
            Some(Entry::Tool(tool))
        }
        _ => None,
    }
}
