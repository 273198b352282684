//! What it keeps of chats, and what Forget erases.

use std::path::{Path, PathBuf};

use history::disk::{children, name_of, text_of};
use history::{
    Edit, Erasing, Form, History, Holding, Reading, Residue, Schema, Site, Stores, Target,
};
use os::environment::Environment;

use super::config::CONFIG;
use super::recipe::DATABASES_VAR;
use super::remnants::{ITEMS, THREADS};
use super::{Codex, streamed};

const PASTED: &str = "codex-clipboard-";
const BY_THREAD: &str = "thread_id = ?1";

const LOG: &str = "logs_2.sqlite";
const LOGGED: &str =
    "thread_id = ?1 OR thread_id IS NULL AND length(?1) = 36 AND instr(feedback_log_body, ?1)";

const STATE: Schema = schema(&[
    ("guardian_review_feedback", BY_THREAD),
    ("logs", BY_THREAD),
    ("rollout_migration_skipped_rollouts", "length(?1) = 36 AND instr(rollout_path, ?1)"),
    ("session_model_ids", "session_id = ?1"),
    ("jobs", "job_key = ?1"),
    ("stage1_outputs", BY_THREAD),
    ("thread_attachments", BY_THREAD),
    ("thread_dynamic_tools", BY_THREAD),
    ("thread_goals", BY_THREAD),
    ("thread_read_receipts", BY_THREAD),
    ("thread_spawn_edges", "?1 IN (parent_thread_id, child_thread_id)"),
    ("threads", "id = ?1"),
]);

const TURNS: Schema = schema(&[
    ("facts", "turn IN (SELECT id FROM turns WHERE rollout = ?1)"),
    ("turns", "rollout = ?1"),
]);

/// The number in a name changes when the schema does.
const DATABASES: &[(&str, Schema)] = &[
    (
        "goals_1.sqlite",
        schema(&[("thread_goal_continuation_deferrals", BY_THREAD), ("thread_goals", BY_THREAD)]),
    ),
    ("logs_1.sqlite", schema(&[("logs", BY_THREAD)])),
    (LOG, schema(&[("logs", LOGGED)])),
    ("memories_1.sqlite", schema(&[("jobs", "job_key = ?1"), ("stage1_outputs", BY_THREAD)])),
    // A trigger on the first table writes to the second.
    (
        "queue_1.sqlite",
        schema(&[("queued_items", BY_THREAD), ("queued_thread_revisions", BY_THREAD)]),
    ),
    (THREADS, STATE),
    (
        ITEMS,
        schema(&[
            ("thread_history_projection_state", BY_THREAD),
            ("thread_realtime_items", BY_THREAD),
            ("thread_turns", BY_THREAD),
            ("thread_items", BY_THREAD),
        ]),
    ),
    ("turn_metadata_1.sqlite", Schema { user_version: Some(4096), ..TURNS }),
];

const fn schema(tables: &'static [(&'static str, &'static str)]) -> Schema {
    Schema { bookkeeping: &["backfill_state", "rollout_migration_state"], ..Schema::of(tables) }
}

impl History for Codex {
    fn stores(&self, site: &Site) -> Stores {
        use Erasing::{By, Lines, Named, Nothing, Quoted, Rows};
        use Reading::{Files, IdsOnly, NamedFiles, Shared};
        let (root, mut all) = (&site.folder.path, Stores::default());
        all.add(root.join("attachments"), "an attachment", NamedFiles, Quoted);
        for image in children(&site.temporary()) {
            if name_of(&image).starts_with(PASTED) {
                all.add(image, "a pasted image", NamedFiles, Quoted);
            }
        }
        all.add(
            root.join("history.jsonl"),
            "a prompt history",
            Shared(Form::Plain),
            Lines("session_id"),
        );
        all.add(
            root.join("session_index.jsonl"),
            "the index of names",
            Shared(Form::Plain),
            Lines("id"),
        );
        all.add(root.join("log"), Holding::LOG, Shared(Form::Plain), By(add_logs));
        for tree in &site.folder.trees {
            all.add(tree.clone(), "a transcript that is not listed", Files, Nothing);
        }
        all.add(root.join("shell_snapshots"), "a shell's environment", Files, Named(&["{}.*"]));
        all.add(root.join("generated_images"), "an image", Files, Named(&["{}"]));
        all.add(root.join("memories"), "a memory note", Files, Nothing);
        all.add(root.join("thread-writer-locks"), "its lock", IdsOnly, Named(&["{}.lock"]));
        let terminals = root.join("tui-thread-reference-capabilities");
        all.add(terminals, "its terminal state", IdsOnly, Named(&["{}*"]));
        let of_chats = Form::Database(|table, columns| {
            ["threads", "turns", "facts"].contains(&table)
                || columns.iter().any(|column| column == "thread_id" || column == "job_key")
        });
        for path in databases(root, &site.folder.user) {
            let name = name_of(&path);
            let what = if name.starts_with("logs") { Holding::LOG } else { Holding::MESSAGES };
            let schema = DATABASES.iter().find(|(known, _)| *known == name).map(|(_, it)| *it);
            all.add(path.clone(), what, Shared(of_chats), Rows(schema));
            if name == LOG {
                all.add(
                    path.clone(),
                    what,
                    IdsOnly,
                    By(|log, target, residue| {
                        residue.unnamed_rows(log, "logs", |it| streamed::rows(log, target, it));
                    }),
                );
            }
        }
        all
    }

    /// A folder that is marked as untrusted stays so.
    fn add_project<'a>(&self, target: &'a Target, residue: &mut Residue<'a>) {
        let without = |text: &str| {
            let mut config = text.parse::<toml_edit::DocumentMut>().ok()?;
            let projects = config.get_mut("projects")?.as_table_like_mut()?;
            let goes = |(project, entry): &(&str, &toml_edit::Item)| {
                let trust = entry.get("trust_level").and_then(toml_edit::Item::as_str);
                target.leaves(project) && trust != Some("untrusted")
            };
            let going: Vec<_> =
                projects.iter().filter(goes).map(|(key, _)| key.to_owned()).collect();
            going.iter().for_each(|project| drop(projects.remove(project)));
            (!going.is_empty()).then(|| config.to_string())
        };
        for folder in [&target.folder.path].into_iter().chain(&target.private_folders) {
            residue.edit(Edit::text(folder.join(CONFIG), "the project's trust", without));
        }
    }

    /// Its terminal interface starts a server that outlives it.
    fn also_to_stop(&self) -> Option<&'static str> {
        Some("run `codex app-server daemon stop`")
    }
}

fn add_logs<'a>(folder: &Path, target: &'a Target, residue: &mut Residue<'a>) {
    for log in children(folder).into_iter().filter(|log| name_of(log).ends_with(".log")) {
        residue.edit(Edit::lines(log, "its lines in the log", |line| target.ids.occur_in(line)));
    }
}

/// The folder that the user has named for its databases, unless that is its own.
pub fn moved_databases(root: &Path, user: &Environment) -> Option<PathBuf> {
    let config = text_of(&root.join(CONFIG)).parse::<toml_edit::DocumentMut>().ok();
    let configured = config.as_ref().and_then(|config| config.get("sqlite_home")?.as_str());
    let moved = configured.map(AsRef::as_ref).or(user.get(DATABASES_VAR));
    let moved = moved.map(|folder| root.join(user.expand(folder)));
    moved.filter(|moved| moved.canonicalize().ok() != root.canonicalize().ok())
}

fn databases(root: &Path, user: &Environment) -> Vec<PathBuf> {
    let folders = [Some(root.to_owned()), moved_databases(root, user)];
    let files = folders.iter().flatten().flat_map(|folder| children(folder));
    files.filter(|path| path.extension().is_some_and(|end| end == "sqlite")).collect()
}
