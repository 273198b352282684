//! What reading needs of an agent.

mod folder;
mod source;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use model::{Error, Result};
use os::environment::Environment;
use rusqlite::Connection;

pub use self::folder::{Folder, Kind, MARKER_PREFIX, Places};
pub use self::source::{Base, Messages, Segment, Source, Stream, Summary};
use super::item::Item;
use super::json::{Object, decode};
use super::lines::Lines;

/// Where an agent keeps its chats, and in what form. A reader skips what it does not know.
///
/// An agent that writes JSON Lines needs only the required methods, `items` and `note_header`.
pub trait Transcripts: Sync {
    /// The name of its profile and of its program.
    fn name(&self) -> &'static str;

    /// Such as "Example CLI".
    fn title(&self) -> &'static str;

    // Where they are.

    /// The variables that move anything that is read or erased. They are the caller's own.
    fn variables(&self) -> &'static [&'static str];

    /// Whether or not they are there. Most agents have one.
    fn places(&self, user: &Environment) -> Vec<Places>;

    /// Where it would keep chats in this project.
    fn places_in(&self, _project: &Path) -> Vec<Places> {
        Vec::new()
    }

    /// Set if its files are never changed: a sentence that says so, and how else to delete a chat.
    fn read_only(&self) -> Option<&'static str> {
        None
    }

    /// Whether all of its folder may be looked through. An editor's holds much else, sign-ins too.
    fn owns_folder(&self) -> bool {
        true
    }

    /// Whether the folder that these names lead to, from one of the trees, could hold transcripts
    /// at any depth. Links are followed, so this must be false past some depth.
    fn may_hold_chats(&self, folders: &[&str]) -> bool;

    /// What a file in such a folder is.
    fn kind_in_tree(&self, folders: &[&str], stem: &str, extension: &str) -> Option<Kind>;

    /// What a file directly in the agent's folder is.
    fn kind_at_top(&self, _name: &str) -> Option<Kind> {
        None
    }

    /// Notes what a transcript's place says. `names` lead to it from its tree, and end with its own.
    /// The id starts as the file's stem.
    fn note_path(&self, _path: &Path, _names: &[&str], _summary: &mut Summary) {}

    /// The id by which a [`Base`] names this file.
    fn file_id<'a>(&self, _path: &'a Path) -> Option<&'a str> {
        None
    }

    /// Whether `id` is of the form that the agent generates, and so safe to look for in names and
    /// text. A renamed transcript can have any id, such as `memory`.
    fn is_generated(&self, id: &str) -> bool {
        crate::disk::is_uuid(id)
    }

    // `Kind::Lines`.

    /// What one line adds to the conversation.
    fn items(&self, _record: &Object) -> Vec<Item> {
        Vec::new()
    }

    /// False only if [`Self::items`] would find no prompt in this line, which is then not parsed.
    fn may_hold_prompt(&self, _line: &[u8]) -> bool {
        true
    }

    /// Such a record is not shown in a transcript that began with another kind.
    fn is_sub_agents(&self, _record: &Object) -> bool {
        false
    }

    /// What tells a record from any other, if the agent may write it again.
    fn identity<'a>(&self, _record: &Object<'a>) -> Option<[&'a str; 2]> {
        None
    }

    /// What marks the agent's own words, which are in every chat: a record's `type`, `subtype` or
    /// `role`, or the `<tag>` that a string starts with. A search for a common word passes over them.
    fn boilerplate(&self) -> &'static [&'static str] {
        &[]
    }

    /// Sees each line up to the first prompt.
    fn note_header(&self, _record: &Object, _first: bool, _summary: &mut Summary) {}

    /// The chat's latest name in the last lines of its transcript.
    fn name_in(&self, _tail: &[u8]) -> Option<String> {
        None
    }

    fn time_of(&self, record: &Object) -> Option<Timestamp> {
        record.any(&["timestamp", "created_at"]).time()
    }

    /// Whether a transcript exists only once something has been said, not from the agent's start.
    fn writes_on_first_turn(&self) -> bool {
        false
    }

    // The other kinds.

    /// The session in a `Kind::Document` or `Kind::Header`, if anything was said in it.
    fn session_at(&self, path: &Path, blank: Summary) -> Result<Option<Summary>> {
        let bytes = crate::disk::read_document(path)?;
        let text = decode(&bytes);
        if text.trim().is_empty() {
            return Ok(None);
        }
        let document = Object::parse(&text);
        self.session_in(
            path,
            &document.ok_or_else(|| Error::failed("it is not a JSON object"))?,
            blank,
        )
    }

    /// The same, where that file is one JSON object.
    fn session_in(&self, _path: &Path, _document: &Object, _: Summary) -> Result<Option<Summary>> {
        unsupported()
    }

    /// The sessions in a `Kind::Database`.
    fn sessions_in(&self, _database: &Connection) -> Result<Vec<Summary>> {
        unsupported()
    }

    /// A session of any of those three kinds.
    fn messages(&self, _source: &Source) -> Result<Box<dyn Messages>> {
        unsupported()
    }

    /// The chats' names in a `Kind::Names`, by id.
    fn names(&self, _path: &Path) -> HashMap<String, String> {
        HashMap::new()
    }

    // `Kind::Prompts`.

    /// Set if it files all of a terminal's prompts under the id of its first chat. The function
    /// tells whether a prompt is a command after which the terminal may be in another chat.
    fn leaves_chat(&self) -> Option<fn(&str) -> bool> {
        None
    }

    /// For such an agent, what was typed in a line or a document, as its prompt history has it.
    fn timed_prompts(&self, _record: &Object) -> Vec<(String, Timestamp)> {
        Vec::new()
    }

    // Its own cleanup.

    /// When it deletes this chat, and the others whose transcripts lie beside it, if it ever does.
    fn cleanup(&self, _chat: &Source) -> Option<Cleanup> {
        None
    }

    /// Whether the name in these last lines is the user's, and no title of the agent's own.
    fn is_named_by_user(&self, _tail: &[u8]) -> bool {
        false
    }

    // Continue.

    /// The id for a copy of the session `id`. Both are UUIDs.
    fn id_for_copy(&self, _id: &str) -> String {
        uuid::Uuid::new_v4().to_string()
    }

    /// Where the agent would look for a copy of the `Kind::Lines` at `path`. With `None`, it is
    /// given the history as text.
    fn place_copy(&self, _path: &Path, _to: &Destination) -> Option<Placement> {
        None
    }
}

/// An agent deletes a chat at its next start, once that has been idle for so long.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cleanup {
    /// By the time of the transcript's file.
    AfterLastWrite(SignedDuration),
    /// By the times in the transcript.
    AfterLastMessage(SignedDuration),
}

/// The session that a chat is being copied to.
pub struct Destination<'a> {
    pub original: &'a Summary,
    pub id: &'a str,
    /// The private home's folder for the agent.
    pub folder: &'a Path,
    /// The working folder, as the agent will see it.
    pub work: &'a Path,
}

/// How to lay down the copy of one file.
pub struct Placement {
    pub path: PathBuf,
    /// The agent can load the copy if this holds for one of its lines.
    pub is_history: fn(&Object) -> bool,
    pub last_line: Option<String>,
    /// Another file that the agent needs in order to find it, and its text.
    pub side_file: Option<(PathBuf, String)>,
}

impl Placement {
    pub fn new(path: PathBuf, is_history: fn(&Object) -> bool) -> Self {
        Self { path, is_history, last_line: None, side_file: None }
    }
}

impl dyn Transcripts {
    pub(super) fn items_in_line(&self, line: &[u8]) -> Vec<Item> {
        Object::all_in(&decode(line)).iter().flat_map(|record| self.items(record)).collect()
    }

    /// Visits the records of a `Kind::Lines` that may hold a prompt, for as far as it can be read.
    /// Most of a transcript is passed over unparsed.
    pub(super) fn for_prompt_records(&self, path: &Path, mut visit: impl FnMut(&Object)) {
        let Ok(file) = crate::disk::stream(path) else { return };
        let mut lines = Lines::new(file, 0..u64::MAX);
        while let Ok(Some(line)) = lines.read() {
            if self.may_hold_prompt(line.bytes) {
                Object::all_in(&decode(line.bytes)).iter().for_each(&mut visit);
            }
        }
    }
}

impl PartialEq for dyn Transcripts {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

fn unsupported<T>() -> Result<T> {
    Err(Error::failed("this kind of file is not supported"))
}
