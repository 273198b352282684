//! What it keeps of chats, and what Forget erases.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use history::disk::{children, name_of, read_document, text_of};
use history::json::{Object, decode};
use history::{
    Edit, Erasing, Folder, Form, History, Holding, Kind, Reading, Residue, Schema, SharedPage,
    Site, Source, Stores, Target, Transcripts, sqlite,
};
use jiff::Timestamp;

use super::OpenCode;
use super::recipe::state_folder;
use super::storage::{Stored, message_files};

const SAMPLE_BYTES: usize = 2000;
const BY_SESSION: &str = "session_id = ?1";

/// Version 2 keeps each attachment once, for all the sessions that have it.
const OWN_BLOBS: &str = "hash IN (SELECT hash FROM blob_ref WHERE session_id = ?1)
    AND NOT EXISTS (SELECT 1 FROM blob_ref WHERE hash = blob.hash AND session_id != ?1)";

const SCHEMA: Schema = Schema::of(&[
    ("blob", OWN_BLOBS),
    ("blob_ref", BY_SESSION),
    ("event", "aggregate_id = ?1"),
    ("event_sequence", "aggregate_id = ?1"),
    ("instruction_entry", BY_SESSION),
    ("instruction_state", BY_SESSION),
    ("job", BY_SESSION),
    ("part", BY_SESSION),
    ("message", BY_SESSION),
    ("session_context_epoch", BY_SESSION),
    ("session_inbox", BY_SESSION),
    ("session_input", BY_SESSION),
    ("session_message", BY_SESSION),
    ("session_pending", BY_SESSION),
    ("session_share", BY_SESSION),
    ("todo", BY_SESSION),
    ("session", "id = ?1 OR parent_id = ?1"),
    ("session_v2", "id = ?1 OR parent_id = ?1"),
]);

impl History for OpenCode {
    fn stores(&self, site: &Site) -> Stores {
        use Erasing::{By, Named, Nothing, Rows};
        use Reading::{Files, IdsOnly, Messages, NamedFiles, Shared, Snapshots};
        let (root, mut all) = (&site.folder.path, Stores::default());
        let storage = root.join("storage");
        all.add(root.join("tool-output"), "saved tool output", NamedFiles, By(add_tool_output));
        all.add(storage.clone(), Holding::MESSAGES, Messages(message_files), By(add_messages));
        for folder in ["message", "part", "session", "session_diff", "todo"] {
            let names: &[_] =
                if folder == "session_diff" || folder == "todo" { &["{}.json"] } else { &[] };
            all.add(storage.join(folder), "a message or a list of edits", Files, Named(names));
        }
        for folder in ["session_share", "share"] {
            all.add(storage.join(folder), "its sharing", IdsOnly, Named(&["{}.json"]));
        }
        for (repository, worktree) in snapshots(root) {
            all.add(repository, "a snapshot of a project's files", Snapshots(worktree), Nothing);
        }
        all.add(root.join("snapshot"), "snapshots", IdsOnly, By(add_snapshots));
        all.add(root.join("log"), Holding::LOG, Shared(Form::Plain), By(add_logs));
        let state = state_folder(&site.folder.user).join("opencode");
        for name in ["prompt-history.jsonl", "prompt-stash.jsonl"] {
            all.add(state.join(name), "a prompt history", Files, By(add_prompts));
        }
        let of_chats = Form::Database(|table, columns| {
            table.starts_with("session")
                || table.ends_with("blob")
                || columns.iter().any(|column| column == "session_id" || column == "aggregate_id")
        });
        for path in databases(site.folder) {
            all.add(path, Holding::MESSAGES, Shared(of_chats), Rows(Some(SCHEMA)));
        }
        all
    }

    fn add_project<'a>(&self, target: &'a Target, residue: &mut Residue<'a>) {
        let (root, Some(dir)) = (&target.folder.path, &target.dir) else { return };
        for (repository, worktree) in snapshots(root) {
            if worktree.is_some_and(|worktree| target.leaves(worktree)) {
                residue.unless_shared(repository, "snapshots of the project's files", false);
            }
        }
        for path in databases(&target.folder) {
            for (table, rows) in project_rows(&path, target).unwrap_or_default() {
                residue.unnamed_rows(&path, table, |_| rows);
            }
        }
        let names_it = move |line: &str| {
            let dir = dir.to_string_lossy();
            let mut rests = line.split(&*dir).skip(1);
            rests.any(|rest| rest.starts_with(['/', '\\', '"', ' ', '\n']))
        };
        for log in children(&root.join("log")).into_iter().filter(|_| target.leaves(dir)) {
            residue.edit(Edit::lines(log, "the project's lines in the log", names_it));
        }
    }

    /// Plugins would be fetched from the network.
    fn shared_pages(&self, folder: &Folder) -> Vec<SharedPage> {
        let shared = databases(folder).into_iter().filter_map(|path| shared_in(&path).ok());
        let page = |(session, address): (String, String)| {
            let arguments = ["session", "delete", "--pure", &session].map(str::to_owned).into();
            SharedPage { session, address, arguments }
        };
        shared.flatten().filter(|(id, _)| self.is_generated(id)).map(page).collect()
    }
}

fn add_messages(_: &Path, target: &Target, residue: &mut Residue) {
    let sessions = target.sources.iter().filter(|source| source.kind == Kind::Header);
    for path in sessions.flat_map(|session| message_files(session)) {
        residue.side_file(path, "its messages");
    }
}

fn add_logs<'a>(folder: &Path, target: &'a Target, residue: &mut Residue<'a>) {
    for log in children(folder) {
        residue.edit(Edit::lines(
            log,
            "its lines in the log",
            target.own_log_lines("run=", "ses_"),
        ));
    }
}

fn add_prompts<'a>(path: &Path, target: &'a Target, residue: &mut Residue<'a>) {
    let is_ours = |line: &str| Object::parse(line).is_some_and(|it| is_own_input(target, &it));
    residue.edit(Edit::lines(path.into(), "its lines in the prompt history", is_ours));
}

/// The rows of the projects that are being left, by table. Deleting a project would take its
/// sessions with it, so one stays if any of those does, or if it has a folder elsewhere.
fn project_rows(database: &Path, target: &Target) -> model::Result<[(&'static str, Vec<i64>); 2]> {
    let database = sqlite::open_to_read(database)?;
    let rows = |table: &str, columns: &str| -> model::Result<Vec<(i64, String, String)>> {
        if !database.table_exists(None, table)? {
            return Ok(Vec::new());
        }
        let mut query = database.prepare(&format!("SELECT rowid, {columns} FROM {table}"))?;
        Ok(query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?)
    };
    let sessions = [rows("session", "project_id, id")?, rows("session_v2", "project_id, id")?];
    let sessions = sessions.into_iter().flatten().filter(|(_, _, id)| !target.ids.contains(id));
    let folders = rows("project_directory", "project_id, directory")?;
    let (left, used): (Vec<_>, Vec<_>) = folders.into_iter().partition(|row| target.leaves(&row.2));
    let used: BTreeSet<_> = sessions.chain(used).map(|(_, project, _)| project).collect();
    let projects = rows("project", "id, worktree")?.into_iter();
    let projects = projects.filter(|(_, id, folder)| target.leaves(folder) && !used.contains(id));
    let left = left.into_iter().map(|row| row.0).collect();
    Ok([("project_directory", left), ("project", projects.map(|row| row.0).collect())])
}

fn databases(folder: &Folder) -> BTreeSet<PathBuf> {
    let found = children(&folder.path).into_iter().chain(folder.database.clone());
    found.filter(|path| folder.kind_of(path) == Some(Kind::Database) && path.is_file()).collect()
}

/// For undo, OpenCode keeps one git repository of each project's files, for all its chats. Each
/// comes with the folder that it copies. Older versions had no folder for each worktree.
fn snapshots(root: &Path) -> Vec<(PathBuf, Option<PathBuf>)> {
    let repositories = |project: PathBuf| {
        if project.join("objects").is_dir() { vec![project] } else { children(&project) }
    };
    let with_worktree = |repository: PathBuf| {
        let config = text_of(&repository.join("config"));
        let worktree = config.lines().find_map(|line| line.trim().strip_prefix("worktree = "));
        (repository, worktree.map(PathBuf::from))
    };
    children(&root.join("snapshot")).into_iter().flat_map(repositories).map(with_worktree).collect()
}

/// The address of each shared session's page.
fn shared_in(database: &Path) -> model::Result<BTreeMap<String, String>> {
    let (database, mut pages) = (sqlite::open_to_read(database)?, BTreeMap::new());
    let queries = [
        "SELECT session_id, url FROM session_share",
        "SELECT id, share_url FROM session WHERE share_url IS NOT NULL",
        "SELECT id, share_url FROM session_v2 WHERE share_url IS NOT NULL",
    ];
    // Each version has only some of these tables.
    for mut query in queries.into_iter().filter_map(|query| database.prepare(query).ok()) {
        pages.extend(query.query_map([], |row| <(String, String)>::try_from(row))?.flatten());
    }
    Ok(pages)
}

/// What a tool call recorded of its output, which is also saved to a file if it is long.
struct Output {
    /// The file's name. A path that the tool merely printed is not one.
    saved_as: Option<String>,
    /// A piece of the text.
    sample: String,
    ran: RangeInclusive<Timestamp>,
}

impl Output {
    fn all_in(source: &Source) -> Vec<Self> {
        let Ok(stored) = Stored::of(source) else { return Vec::new() };
        let mut outputs = Vec::new();
        for message in stored.messages(0).into_iter().flatten().flatten() {
            let info = decode(&message.info);
            let time = Object::parse(&info).unwrap_or_default().object("time");
            let at = |key| time.get(key).time().unwrap_or(Timestamp::MAX);
            for part in &message.parts {
                let part = decode(part);
                let state = Object::parse(&part).unwrap_or_default().object("state");
                let metadata = state.object("metadata");
                let paths = [metadata.get("outputPath")]
                    .into_iter()
                    .chain(state.get("outputPaths").items());
                let path = paths.filter_map(|path| path.non_empty()).next();
                let shown = metadata.text("output");
                let shown = shown.trim_start_matches("...\n\n");
                outputs.push(Self {
                    saved_as: path.map(|path| name_of(Path::new(&path)).to_owned()),
                    sample: shown[..shown.floor_char_boundary(SAMPLE_BYTES)].to_owned(),
                    ran: at("created")..=at("completed"),
                });
            }
        }
        outputs
    }

    /// OpenCode never names the file if it is killed during a command, and at times writes a
    /// second one. Such a file was written while the command ran, and holds what it printed.
    fn is_in(&self, file: &Path, written: Timestamp) -> bool {
        let holds = |bytes: Vec<u8>| memchr::memmem::find(&bytes, self.sample.as_bytes()).is_some();
        self.saved_as.as_deref() == Some(name_of(file))
            || (self.sample.len() > SAMPLE_BYTES / 2
                && self.ran.contains(&written)
                && read_document(file).is_ok_and(holds))
    }
}

fn add_tool_output(folder: &Path, target: &Target, residue: &mut Residue) {
    let of = |sources: &[Arc<Source>]| {
        Vec::from_iter(sources.iter().flat_map(|one| Output::all_in(one)))
    };
    let own = LazyCell::new(|| of(&target.sources));
    // A fork copies the parts and shares their files.
    let others = LazyCell::new(|| of(&target.others));
    for file in children(folder) {
        let modified = file.symlink_metadata().and_then(|file| file.modified()).ok();
        let written = modified.and_then(|time| time.try_into().ok()).unwrap_or(Timestamp::MIN);
        let claimed_by = |outputs: &[Output]| outputs.iter().any(|one| one.is_in(&file, written));
        if claimed_by(&own) {
            let shared = claimed_by(&others);
            residue.unless_shared(file, "its tool output", shared);
        }
    }
}

fn add_snapshots(_: &Path, target: &Target, residue: &mut Residue) {
    for (repository, worktree) in snapshots(&target.folder.path) {
        let Some(worktree) = worktree else { continue };
        let inside = |folder: &PathBuf| folder.starts_with(&worktree);
        if !target.worked_in(inside) {
            continue;
        }
        let shared = target.others.iter().any(|o| o.summary.folder.as_ref().is_none_or(inside));
        residue.unless_shared(repository, "snapshots of the project's files", shared);
    }
}

/// The history shows a long paste as a placeholder, and keeps its text in `parts`.
fn is_own_input(target: &Target, record: &Object) -> bool {
    let mut input = record.text("input").into_owned();
    for part in record.get("parts").items() {
        let part = part.object();
        let placeholder = part.object("source").object("text").get("value").non_empty();
        if let (Some(placeholder), Some(text)) = (placeholder, part.get("text").non_empty()) {
            input = input.replacen(&placeholder, &text, 1);
        }
    }
    if record.text("mode") == "shell" {
        target.is_own_command(&input)
    } else {
        target.is_own_prompt(&input)
    }
}
