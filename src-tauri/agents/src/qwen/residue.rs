//! What it keeps of chats, and what Forget erases. Qwen Code has no command that deletes a chat.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use history::disk::{children, name_of, text_of};
use history::json::Object;
use history::{
    Edit, Folder, Form, History, Holding, Ids, Keeps, Residue, Source, Survey, Target, running_on,
};
use regex::bytes::Regex;
use serde_json::Value;

use super::Qwen;
use super::recipe::RECIPE;

/// Each is a folder, a name in it, and what that is. These are in the agent's own folder, or in
/// the one that its records were moved to.
const SIDE_FILES: &[(&str, &str, &str)] = &[
    ("debug", "{}.txt", "its debug log"),
    ("file-history", "{}", "copies of the files it edited"),
    ("plans", "{}.md", "its plan"),
    ("todos", "{}.json", "its task list"),
];
const BESIDE_TRANSCRIPT: [&str; 4] =
    ["{}.ledger.jsonl", "{}.pr.json", "{}.runtime.json", "{}.worktree.json"];
/// A project's notes of its sessions: which were read for memories, and which are pinned.
const PROJECT_NOTES: [&str; 3] =
    ["extract-cursor.json", "meta.json", "session-organization.v1.json"];

impl Keeps for Qwen {
    fn add_holdings(&self, survey: &mut Survey) {
        for root in BTreeSet::from([survey.folder.path.clone(), RECIPE.real_folder(survey.user)]) {
            survey.files(&root.join("debug"), Holding::LOG);
            survey.files(&root.join("file-history"), "a copy of an edited file");
            survey.files(&root.join("plans"), "a plan");
            survey.files(&root.join("todos"), "a task list");
            survey.files(&root.join("memories"), "a memory note");
            survey.files(&root.join("projects"), "a note beside the transcripts");
            for project in children(&root.join("tmp")) {
                let prompts = Form::Values(|log| log.items());
                survey.shared(&project.join("logs.json"), "a prompt history", prompts);
                survey.files(&project.join("shell_history"), "a shell history");
                survey.named_files(&project, "saved tool output or a paste");
            }
        }
    }
}

impl History for Qwen {
    fn add_residue<'a>(&self, target: &'a Target, residue: &mut Residue<'a>) {
        let (root, ids) = (&target.folder.path, &target.ids);
        // First, since only the transcripts say whose it is.
        add_saved_output(target, residue);
        for root in BTreeSet::from([root, &RECIPE.real_folder(&target.user)]) {
            add_common(root, ids, residue);
        }
        for project in children(&root.join("projects")) {
            residue.named(&project.join("subagents"), "{}", "its sub-agents");
            residue.named(&project.join("monitors"), "{}", "its monitors' output");
            for pattern in BESIDE_TRANSCRIPT {
                for chats in ["chats", "chats/archive"] {
                    residue.named(&project.join(chats), pattern, "a note beside its transcript");
                }
            }
            for name in PROJECT_NOTES {
                residue.edit(without(ids, project.join(name), "the project's note of it"));
            }
        }
        residue.named_in_chats(&root.join("tmp/clipboard"), "clipboard-", "a pasted image");
        for project in children(&root.join("tmp")) {
            residue.shell_history(project.join("shell_history"), &project.join("logs.json"));
            residue.named(&project.join("background-shells"), "{}", "its commands' output");
            residue.edit(without(
                ids,
                project.join("logs.json"),
                "its lines in the prompt history",
            ));
        }
    }

    fn running(&self, folder: &Folder) -> Option<u32> {
        running_on(folder, "qwen-code")
    }
}

fn add_common(root: &Path, ids: &Ids, residue: &mut Residue) {
    for (folder, pattern, what) in SIDE_FILES {
        residue.named(&root.join(folder), pattern, what);
    }
    residue.link(root.join("debug/latest"), "a link to its debug log");
    for process in children(&root.join("sessions")) {
        if Object::parse(&text_of(&process)).is_some_and(|p| ids.contains(&p.text("sessionId"))) {
            residue.side_file(process, "the record of its process");
        }
    }
    for log in children(&root.join("usage")).into_iter().chain([root.join("usage_record.jsonl")]) {
        residue.keyed_lines(log, "sessionId", "its lines in the record of usage");
    }
}

fn without<'a>(ids: &'a Ids, path: PathBuf, what: &'static str) -> Edit<'a> {
    Edit::json(path, what, |text| ids.occur_in(text), move |value| drop_mentions(value, ids))
}

/// Drops each key, value and list item that is one of the ids, and each record of those sessions.
fn drop_mentions(value: &mut Value, ids: &Ids) {
    let is_id = |text: &str| ids.strip_from(text) == Some("");
    let is_ours =
        |value: &Value| value.get("sessionId").unwrap_or(value).as_str().is_some_and(is_id);
    match value {
        Value::Array(items) => items.retain(|item| !is_ours(item)),
        Value::Object(fields) => {
            fields.retain(|key, value| !is_id(key) && !is_ours(value));
            fields.values_mut().for_each(|value| drop_mentions(value, ids));
        }
        _ => {}
    }
}

/// Long output is saved under a name that says nothing of the chat. A fork names the same files.
fn add_saved_output(target: &Target, residue: &mut Residue) {
    let named = |sources: &[Arc<Source>]| -> Option<BTreeSet<_>> {
        let each = sources.iter().map(|source| outputs_named_in(&source.path).ok());
        Some(each.collect::<Option<Vec<_>>>()?.concat().into_iter().collect())
    };
    let ours = named(&target.sources).unwrap_or_default();
    if ours.is_empty() {
        return;
    }
    let others = named(&target.others);
    for project in children(&target.folder.path.join("tmp")) {
        for file in children(&project).into_iter().chain(children(&project.join("tool-results"))) {
            let name = (name_of(&project).to_owned(), name_of(&file).to_owned());
            if ours.contains(&name) {
                let is_shared = others.as_ref().is_none_or(|others| others.contains(&name));
                residue.unless_shared(file, "its tool output", is_shared);
            }
        }
    }
}

/// Each as the name of its project's folder, and its own.
fn outputs_named_in(transcript: &Path) -> std::io::Result<Vec<(String, String)>> {
    static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
        let path = r"(?-u)([0-9a-f]{64})[/\\]+(?:([\w-]+\.output)|tool-results[/\\]+([\w.-]*\w))";
        Regex::new(path).expect("a valid pattern")
    });
    let mut named = Vec::new();
    for line in BufReader::new(fs_err::File::open(transcript)?).split(b'\n') {
        named.extend(OUTPUT.captures_iter(&line?).map(|found| {
            found.extract::<2>().1.map(|name| String::from_utf8_lossy(name).into_owned()).into()
        }));
    }
    Ok(named)
}
