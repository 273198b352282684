//! What an agent has left of a chat. A path is listed only when something proves it is the chat's:
//! its id, or text that no other chat has.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use model::PathNote;
use serde_json::Value;

use super::database::{Database, Schema};
use super::edit::Edit;
use super::needles::Needles;
use super::stores::{Erasing, Stores};
use super::target::{DISTINCTIVE_PROMPT, Ids, Target};
use crate::disk::{children, name_of, text_of};
use crate::holdings::{Reading, Store};
use crate::json::{Object, escaped};
use crate::prompts::{self, Prompt};

pub struct Residue<'a> {
    pub(super) target: &'a Target,
    pub(super) transcripts: Vec<PathNote>,
    /// Files and folders that go whole.
    pub(super) side_files: Vec<PathNote>,
    /// They hold transcripts, and so go last.
    pub(super) project_folders: Vec<PathNote>,
    listed: HashSet<PathBuf>,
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
        Self::in_stores(target, &target.stores)
    }

    pub(super) fn in_stores(target: &'a Target, stores: &Stores) -> Self {
        let mut residue = Self {
            target,
            transcripts: Vec::new(),
            side_files: Vec::new(),
            project_folders: Vec::new(),
            listed: HashSet::new(),
            edits: Vec::new(),
            databases: Vec::new(),
            unknown_databases: Vec::new(),
            understood: true,
            kept: Vec::new(),
        };
        for source in target.sources.iter().filter(|source| source.kind.is_one_session()) {
            residue.transcript(&source.path, source.summary.parent.is_some());
        }
        stores.0.iter().for_each(|(store, erasing)| residue.store(store, erasing));
        if target.dir.is_some() {
            target.agent.add_project(target, &mut residue);
            let goes =
                |path: &Path| residue.project_folders.iter().any(|it| path.starts_with(&it.path));
            residue.edits.retain(|edit| !goes(&edit.path));
        }
        residue
    }

    fn store(&mut self, Store { path, what, reading }: &Store, erasing: &Erasing) {
        match erasing {
            Erasing::Named(patterns) => self.named(path, patterns, what),
            Erasing::Whole => {
                if matches!(reading, Reading::Session(id) if self.target.ids.contains(id)) {
                    self.side_file(path.clone(), what);
                }
            }
            Erasing::Quoted => self.quoted(path, what),
            Erasing::Lines(field) => self.keyed_lines(path.clone(), field, what),
            Erasing::Link => {
                if path.read_link().is_ok_and(|file| self.target.ids.occur_in(name_of(&file))) {
                    self.side_file(path.clone(), what);
                }
            }
            Erasing::Rows(schema) => self.database(path.clone(), *schema),
            Erasing::Cache if Needles::of(self.target).are_under(path) => {
                self.side_file(path.clone(), what);
            }
            Erasing::Log(words) => self.log(path, *words),
            Erasing::By(add) => add(path, self.target, self),
            Erasing::Cache | Erasing::Nothing => {}
        }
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
        if path.symlink_metadata().is_ok() && self.listed.insert(path.clone()) {
            self.side_files.push(PathNote::new(path, what));
        }
    }

    /// Adds a file that another chat could be using too, unless one `is_shared`.
    pub fn unless_shared(&mut self, path: PathBuf, what: &str, is_shared: bool) {
        if is_shared || !self.target.unread.is_empty() {
            self.keep(path, &format!("{what}, which another chat may be using too"));
        } else {
            self.side_file(path, what);
        }
    }

    fn named(&mut self, folder: &Path, patterns: &[&str], what: &str) {
        let ids = &self.target.ids;
        let fits = |name: &str, pattern: &str| {
            let (before, after) = pattern.split_once("{}").expect("a pattern has an id");
            let rest = name.strip_prefix(before).and_then(|rest| ids.strip_from(rest));
            rest.is_some_and(|rest| {
                after.strip_suffix('*').map_or(rest == after, |a| rest.starts_with(a))
            })
        };
        for path in children(folder) {
            if patterns.iter().any(|pattern| fits(name_of(&path), pattern)) {
                self.side_file(path, what);
            }
        }
    }

    fn quoted(&mut self, store: &Path, what: &str) {
        if store.symlink_metadata().is_err() {
            return;
        }
        let target = self.target;
        for (file, chats) in target.named_files().iter().filter(|(at, _)| at.starts_with(store)) {
            if chats.iter().any(|chat| target.ids.contains(chat)) {
                let is_shared = chats.iter().any(|chat| !target.ids.contains(chat));
                self.unless_shared(file.to_path_buf(), what, is_shared);
            }
        }
    }

    /// Adds the chats' `!` commands in a `history` of lines or of one JSON array. It names no
    /// session, so the prompt history at `log` tells whose each is. Add this before that one's edit.
    pub fn shell_history(&mut self, history: PathBuf, log: &Path) {
        if history.exists() {
            self.commands_among(history, prompts::read(log));
        }
    }

    pub(super) fn commands_among(&mut self, history: PathBuf, prompts: Vec<Prompt>) {
        let text = text_of(&history);
        if text.is_empty() {
            return;
        }
        let (mut own, mut others) = (HashSet::new(), HashSet::new());
        for prompt in prompts {
            let whose =
                if self.target.ids.contains(&prompt.session) { &mut own } else { &mut others };
            whose.insert(prompt.text.trim().to_owned());
        }
        let listed = serde_json::from_str::<Vec<String>>(&text).ok();
        let is_array = listed.is_some();
        let lines = |texts: HashSet<String>| -> HashSet<String> {
            if is_array {
                return texts;
            }
            texts.iter().flat_map(|text| text.lines()).map(|line| line.trim().to_owned()).collect()
        };
        let (own, others) = (lines(own), lines(others));
        let commands = listed.unwrap_or_else(|| text.lines().map(str::to_owned).collect());
        if commands.iter().any(|one| own.contains(one.trim()) && others.contains(one.trim())) {
            self.keep(&history, "a `!` command that another chat ran too");
        }
        let only_own = &own - &others;
        let what = "its `!` commands in the shell history";
        self.edit(if is_array {
            Edit::json(
                history,
                what,
                |_| true,
                move |commands| {
                    let is_ours =
                        |one: &Value| one.as_str().is_some_and(|one| only_own.contains(one.trim()));
                    commands
                        .as_array_mut()
                        .into_iter()
                        .for_each(|all| all.retain(|one| !is_ours(one)));
                },
            )
        } else {
            Edit::lines(history, what, move |line| only_own.contains(line.trim()))
        });
    }

    pub fn edit(&mut self, edit: Edit<'a>) {
        self.edits.push(edit);
    }

    /// Applies `change` to a JSON document, if its text has one of the chats' ids.
    pub fn json_with_ids(&mut self, path: &Path, what: &str, change: fn(&mut Value, &Ids)) {
        let ids = &self.target.ids;
        let mentions = |text: &str| ids.occur_in(text);
        self.edit(Edit::json(path.into(), what, mentions, move |value| change(value, ids)));
    }

    fn log(&mut self, path: &Path, words: Option<&'static [String; 2]>) {
        let target = self.target;
        let prompts = target.prompts.iter().filter(|it| it.len() >= DISTINCTIVE_PROMPT);
        let prompts = Vec::from_iter(prompts);
        let as_typed_and_escaped = |prompt: &&String| [(*prompt).clone(), escaped(prompt)];
        // The quicker kinds take minutes to build for a long paste that repeats itself.
        let spellings = AhoCorasick::builder()
            .kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA))
            .build(prompts.iter().flat_map(as_typed_and_escaped))
            .ok();
        let mut by_process = words.map(|[process, id]| target.own_log_lines(process, id));
        let is_ours = move |line: &str| {
            let mut quoted = spellings.iter().flat_map(|it| it.find_overlapping_iter(line));
            by_process.as_mut().is_some_and(|is_ours| is_ours(line))
                || target.ids.occur_in(line)
                || quoted.any(|it| target.is_own_prompt(prompts[it.pattern().as_usize() / 2]))
        };
        self.edit(Edit::lines(path.into(), "its lines in the log", is_ours));
    }

    fn keyed_lines(&mut self, path: PathBuf, field: &'static str, what: &str) {
        let ids = &self.target.ids;
        let is_ours = move |line: &str| match Object::parse(line) {
            Some(record) => ids.contains(&record.text(field)),
            // A half-written line.
            None => ids.distinctive().any(|id| line.contains(&format!("\"{field}\":\"{id}\""))),
        };
        self.edits.push(Edit::lines(path, &format!("its lines in {what}"), is_ours));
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
                if listed || Needles::of(self.target).are_in_database(&path) {
                    let reason = format!("left untouched, as its schema is unknown: {why}");
                    self.unknown_databases.push(PathNote::new(path, reason));
                }
            }
        }
    }

    /// Adds rows of a known database that go though they name no session. `find` gives their
    /// row ids.
    pub fn unnamed_rows(
        &mut self,
        path: &Path,
        table: &'static str,
        find: impl FnOnce(&mut Self) -> Vec<i64>,
    ) {
        if let Some(known) = self.databases.iter().position(|database| database.path == path) {
            let rows = find(self).into_iter().map(|row| (table, row));
            self.databases[known].unnamed_rows.extend(rows);
        }
    }
}
