//! What it keeps of chats, and what Forget erases.

use std::path::{Path, PathBuf};

use history::disk::{children, name_of, text_of};
use history::{Edit, Form, History, Holding, Keeps, Residue, Schema, Survey, Target};
use os::environment::Environment;

use super::config::CONFIG;
use super::recipe::DATABASES_VAR;
use super::remnants::{ITEMS, THREADS};
use super::{Codex, streamed};

const SIDE_FILES: &[(&str, &str, &str)] = &[
    ("generated_images", "{}", "the images it made"),
    ("shell_snapshots", "{}.*", "its shell environment"),
    ("thread-writer-locks", "{}.lock", "its lock"),
    ("tui-thread-reference-capabilities", "{}*", "its terminal state"),
];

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
    ("turn_metadata_1.sqlite", Schema { user_version: 4096, ..TURNS }),
];

const fn schema(tables: &'static [(&'static str, &'static str)]) -> Schema {
    Schema { bookkeeping: &["backfill_state", "rollout_migration_state"], ..Schema::of(tables) }
}

impl Keeps for Codex {
    fn add_holdings(&self, survey: &mut Survey) {
        let root = survey.folder.path.clone();
        survey.shared(&root.join("history.jsonl"), "a prompt history", Form::Plain);
        survey.shared(&root.join("session_index.jsonl"), "the index of names", Form::Plain);
        survey.shared(&root.join("log"), Holding::LOG, Form::Plain);
        for tree in survey.folder.trees.clone() {
            survey.files(&tree, "a transcript that is not listed");
        }
        survey.files(&root.join("shell_snapshots"), "a shell's environment");
        survey.files(&root.join("generated_images"), "an image");
        survey.files(&root.join("attachments"), "an attachment");
        survey.files(&root.join("memories"), "a memory note");
        let of_chats = Form::Database(|table, columns| {
            ["threads", "turns", "facts"].contains(&table)
                || columns.iter().any(|column| column == "thread_id" || column == "job_key")
        });
        for path in databases(&root, survey.user) {
            let what =
                if name_of(&path).starts_with("logs") { Holding::LOG } else { Holding::MESSAGES };
            survey.shared(&path, what, of_chats);
        }
        for image in
            children(&survey.temporary()).iter().filter(|path| name_of(path).starts_with(PASTED))
        {
            survey.named_files(image, "a pasted image");
        }
    }
}

impl History for Codex {
    fn add_residue<'a>(&self, target: &'a Target, residue: &mut Residue<'a>) {
        let root = &target.folder.path;
        for (folder, pattern, what) in SIDE_FILES {
            residue.named(&root.join(folder), pattern, what);
        }
        residue.named_in_chats(&target.temporary(), PASTED, "a pasted image");
        residue.keyed_lines(
            root.join("history.jsonl"),
            "session_id",
            "its lines in the prompt history",
        );
        residue.keyed_lines(root.join("session_index.jsonl"), "id", "its name in the index");
        for log in children(&root.join("log")) {
            if log.extension().is_some_and(|end| end == "log") {
                let is_ours = |line: &str| target.ids.occur_in(line);
                residue.edit(Edit::lines(log, "its lines in the log", is_ours));
            }
        }
        for path in databases(root, &target.user) {
            let known = DATABASES.iter().find(|(name, _)| *name == name_of(&path));
            residue.database(path.clone(), known.map(|(_, schema)| *schema));
            if name_of(&path) == LOG {
                residue.unnamed_rows(&path, |residue| streamed::rows(&path, target, residue));
            }
        }
    }

    /// Its terminal interface starts a server that outlives it.
    fn also_to_stop(&self) -> Option<&'static str> {
        Some("run `codex app-server daemon stop`")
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
