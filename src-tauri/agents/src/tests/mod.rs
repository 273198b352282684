mod bulk;
mod clearing;
mod forgetting;
mod fuzz;
mod holding;
#[cfg(unix)]
mod homes;
mod listing;
mod projects;
mod reading;
mod redacting;
mod roles;
mod searching;
mod watching;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use history::{Choice, Earlier, Job, Query, Sought, Wanted};
use model::{EarlierList, Entry, Receipt};
use os::environment::Environment;
use serde_json::{Value, json};

use super::HISTORIES;

/// A throwaway home folder, with the chats in it.
pub struct Home {
    pub folder: tempfile::TempDir,
    pub earlier: Earlier,
    pub changes: Receiver<Vec<String>>,
}

impl Home {
    pub fn new() -> Self {
        Self::with(&[])
    }

    /// `moved` sets variables to folders under the home folder.
    pub fn with(moved: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let fixed = [("HOME", ""), ("USERPROFILE", ""), ("TMPDIR", "tmp")];
        let user: Environment =
            fixed.iter().chain(moved).map(|(name, to)| (name, folder.path().join(to))).collect();
        let (sender, changes) = channel();
        let earlier = Earlier::new(
            Sought { agents: HISTORIES.clone(), profiles: Vec::new() },
            user,
            move |ids| drop(sender.send(ids)),
        );
        Self { folder, earlier, changes }
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn claude(&self, id: &str, turns: &[&str]) -> PathBuf {
        self.write(format!(".claude/projects/-work/{id}.jsonl"), claude(id, turns))
    }

    pub fn codex(&self, id: &str, meta: Value, turns: &[&str]) -> PathBuf {
        let name = format!(".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{id}.jsonl");
        self.write(name, codex(id, meta, turns))
    }

    pub fn gemini(&self, id: &str, turns: &[&str]) -> PathBuf {
        self.write(".gemini/tmp/work/.project_root", "/work");
        let name = format!(".gemini/tmp/work/chats/session-2026-01-02T03-04-{}.jsonl", &id[..8]);
        self.write(name, gemini(id, turns))
    }

    /// Returns the connection, as OpenCode would hold it while it runs.
    pub fn opencode(&self, id: &str, parent: Option<&str>, turns: &[&str]) -> rusqlite::Connection {
        fs::create_dir_all(self.path(OPENCODE_DB).parent().unwrap()).unwrap();
        let database = rusqlite::Connection::open(self.path(OPENCODE_DB)).unwrap();
        database
            .execute_batch(
                "PRAGMA journal_mode = WAL;
                 CREATE TABLE IF NOT EXISTS session (id, parent_id, title, directory, time_updated);
                 CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
                 CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, data);",
            )
            .unwrap();
        let session =
            "INSERT INTO session VALUES (?, ?, 'New session - now', '/work', 1767323045000)";
        database.execute(session, (id, parent)).unwrap();
        for (n, text) in turns.iter().enumerate() {
            add_opencode_turn(&database, id, n, text);
        }
        database
    }

    /// The list as of now, whether or not the watcher has heard.
    pub fn list(&self, text: Option<&str>) -> EarlierList {
        self.earlier.rescan();
        let query = Query::new(text.unwrap_or_default()).unwrap();
        self.earlier.list(&Wanted { query, ..Wanted::default() }, &Job::default()).unwrap()
    }

    pub fn forget(&self, id: &str) -> model::Result<Receipt> {
        self.forget_all(&[id.to_owned()])
    }

    pub fn forget_all(&self, ids: &[String]) -> model::Result<Receipt> {
        self.earlier.forget(&Choice::of(ids), &Job::default())
    }

    pub fn ids(&self, text: Option<&str>) -> Vec<String> {
        let mut ids: Vec<_> = self.list(text).chats.into_iter().map(|chat| chat.id).collect();
        ids.sort();
        ids
    }

    pub fn said(&self, id: &str) -> Vec<String> {
        self.earlier.rescan();
        texts(&self.pages(id).concat())
    }

    pub fn pages(&self, id: &str) -> Vec<Vec<Entry>> {
        let page = |start| self.earlier.page(id, start).unwrap();
        let pages = std::iter::successors(Some(page(0)), |last| last.next.map(page));
        pages.map(|page| page.entries).collect()
    }

    pub fn wait_for_change(&self, id: &str, until: impl Fn() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            let ids = self.changes.recv_timeout(deadline - Instant::now()).expect("a change");
            if ids.iter().any(|changed| changed == id) && until() {
                return;
            }
        }
    }
}

pub const OPENCODE_DB: &str = ".local/share/opencode/opencode.db";

pub fn uuid(n: u32) -> String {
    format!("{n:08x}-0000-4000-8000-{n:012x}")
}

pub fn ses(n: u32) -> String {
    format!("ses_{n:026}")
}

pub fn texts(entries: &[Entry]) -> Vec<String> {
    entries.iter().filter_map(Entry::message).map(|message| message.text).collect()
}

pub fn append(path: &Path, content: impl AsRef<[u8]>) {
    fs::File::options().append(true).open(path).unwrap().write_all(content.as_ref()).unwrap();
}

pub fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// Turns alternate, the user's first.
fn role(n: usize) -> &'static str {
    ["user", "assistant"][n % 2]
}

fn time(n: usize) -> String {
    (jiff::Timestamp::from_second(1_767_323_045 + n as i64).unwrap()).to_string()
}

pub fn claude(id: &str, turns: &[&str]) -> String {
    lines(turns.iter().enumerate().map(|(n, text)| {
        json!({
            "type": role(n), "sessionId": id, "uuid": format!("u{n}"), "cwd": "/work",
            "timestamp": time(n), "message": {"content": [{"type": "text", "text": text}]},
        })
    }))
}

pub fn codex(id: &str, mut meta: Value, turns: &[&str]) -> String {
    meta["id"] = id.into();
    meta["cwd"] = "/work".into();
    let turns = turns.iter().enumerate().map(|(n, text)| {
        let message = json!({"type": "message", "role": role(n), "content": [{"text": text}]});
        json!({"timestamp": time(n), "type": "response_item", "payload": message})
    });
    lines([json!({"type": "session_meta", "payload": meta})].into_iter().chain(turns))
}

pub fn gemini(id: &str, turns: &[&str]) -> String {
    let turns = turns.iter().enumerate().map(|(n, text)| {
        let kind = ["user", "gemini"][n % 2];
        json!({"id": format!("m{n}"), "timestamp": time(n), "type": kind, "content": text})
    });
    lines([json!({"sessionId": id, "projectHash": "0"})].into_iter().chain(turns))
}

pub fn add_opencode_turn(database: &rusqlite::Connection, id: &str, n: usize, text: &str) {
    let message = format!("msg_{id}_{n}");
    let (info, part) = (json!({"role": role(n)}), json!({"type": "text", "text": text}));
    let values = (&message, id, n as i64, info.to_string());
    database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", values).unwrap();
    let values = (&message, &message, id, part.to_string());
    database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", values).unwrap();
}
