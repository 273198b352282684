//! What an agent has left of a chat. A path is listed only when something proves it is the chat's:
//! its id, or text that no other chat has.

use std::path::{Path, PathBuf};

use model::PathNote;

use super::database::{Database, Schema};
use super::edit::Edit;
use super::leftovers;
use super::target::Target;
use crate::contract::Kind;
use crate::disk::{children, name_of};
use crate::json::Object;

pub struct Residue<'a> {
    target: &'a Target,
    pub(super) transcripts: Vec<PathNote>,
    /// Files and folders that go whole.
    pub(super) side_files: Vec<PathNote>,
    pub(super) edits: Vec<Edit<'a>>,
    /// The agent's databases, whether or not they hold the chat.
    pub(super) databases: Vec<Database>,
    /// Those that hold the chat in a way that we do not know.
    pub(super) unknown_databases: Vec<PathNote>,
    /// Whether every one of its databases is known.
    pub(super) understood: bool,
    pub(super) kept: Vec<PathNote>,
}

impl<'a> Residue<'a> {
    pub(super) fn of(target: &'a Target) -> Self {
        let mut residue = Self {
            target,
            transcripts: Vec::new(),
            side_files: Vec::new(),
            edits: Vec::new(),
            databases: Vec::new(),
            unknown_databases: Vec::new(),
            understood: true,
            kept: Vec::new(),
        };
        for source in target.sources.iter().filter(|source| source.kind != Kind::Database) {
            residue.transcript(&source.path, source.summary.parent.is_some());
        }
        target.agent.add_residue(target, &mut residue);
        residue
    }

    fn transcript(&mut self, path: &Path, of_sub_agent: bool) {
        let what = if of_sub_agent { "a sub-agent's transcript" } else { "its transcript" };
        self.transcripts.push(PathNote::new(path, what));
        if let (true, Ok(linked)) = (path.is_symlink(), path.canonicalize()) {
            self.keep(linked, "the transcript was a link to this file, and links are not followed");
        }
        #[cfg(unix)]
        if path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) > 1) {
            self.keep(path, "the transcript has another name (a hard link), which keeps its text");
        }
    }

    /// Tells the user of something that stays.
    pub fn keep(&mut self, path: impl Into<PathBuf>, reason: &str) {
        self.kept.push(PathNote::new(path, reason));
    }

    /// Adds a file or folder that goes whole, if it is there.
    pub fn side_file(&mut self, path: PathBuf, what: &str) {
        if path.symlink_metadata().is_ok() && self.side_files.iter().all(|file| file.path != path) {
            self.side_files.push(PathNote::new(path, what));
        }
    }

    /// Adds a file that another chat could be using too, unless one `is_shared`.
    pub fn unless_shared(&mut self, path: PathBuf, what: &str, is_shared: bool) {
        if is_shared || !self.target.others_complete {
            self.keep(path, &format!("{what}, which another chat may be using too"));
        } else {
            self.side_file(path, what);
        }
    }

    /// Adds what is in `folder` and is named like `pattern`, where `{}` stands for one of the
    /// chat's ids and a last `*` for any ending.
    pub fn named(&mut self, folder: &Path, pattern: &str, what: &str) {
        let listed = if pattern.ends_with('*') { children(folder) } else { Vec::new() };
        for id in self.target.ids.distinctive() {
            let name = pattern.replace("{}", id);
            let Some(start) = name.strip_suffix('*') else {
                self.side_file(folder.join(name), what);
                continue;
            };
            for path in listed.iter().filter(|path| name_of(path).starts_with(start)) {
                self.side_file(path.clone(), what);
            }
        }
    }

    pub fn edit(&mut self, edit: Edit<'a>) {
        self.edits.push(edit);
    }

    /// Adds the lines of a JSON Lines file whose `field` is one of the chat's ids.
    pub fn keyed_lines(&mut self, path: PathBuf, field: &'static str, what: &'static str) {
        let ids = &self.target.ids;
        let is_ours = move |line: &str| match Object::parse(line) {
            Some(record) => ids.contains(&record.text(field)),
            // A half-written line.
            None => ids.distinctive().any(|id| line.contains(&format!("\"{field}\":\"{id}\""))),
        };
        self.edits.push(Edit::lines(path, what, is_ours));
    }

    /// `schema` is `None` for a database whose name we do not know.
    pub fn database(&mut self, path: PathBuf, schema: Option<Schema>) {
        let known =
            schema.ok_or_else(|| "it is of another version".to_owned()).and_then(|schema| {
                Database::known(path.clone(), schema, &self.target.ids)
                    .map_err(|error| error.message)
            });
        match known {
            Ok(database) => self.databases.push(database),
            Err(why) => {
                self.understood = false;
                let listed = self.target.sources.iter().any(|source| *source.path == *path);
                if listed || leftovers::database_mentions(self.target, &path) {
                    let reason = format!("left untouched, as its schema is unknown: {why}");
                    self.unknown_databases.push(PathNote::new(path, reason));
                }
            }
        }
    }

    /// Adds rows of a known database's last table that are the chat's, though they name no session.
    /// `find` gives their row ids.
    pub fn unnamed_rows(&mut self, path: &Path, find: impl FnOnce(&mut Self) -> Vec<i64>) {
        if let Some(known) = self.databases.iter().position(|database| database.path == path) {
            self.databases[known].unnamed_rows = find(self);
        }
    }
}
