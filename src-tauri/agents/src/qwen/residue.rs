//! What it keeps of chats, and what Forget erases. Qwen Code has no command that deletes a chat.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use history::disk::{children, name_of};
use history::json::Object;
use history::{
    AtWork, Edit, Erasing, Folder, Form, History, Holding, Ids, Reading, Residue, Site, Source,
    Stores, Target, running_on,
};
use regex::bytes::Regex;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Qwen;
use super::recipe::{RECIPE, slug};
use crate::common::session_named_in;

/// Each folder, what is in it, and how a chat's part is named. These are in the agent's own
/// folder, or in the one that its records were moved to.
const BY_NAME: &[(&str, &str, &[&str])] = &[
    ("debug", Holding::LOG, &["{}.txt"]),
    ("file-history", "a copy of an edited file", &["{}"]),
    ("memories", "a memory note", &[]),
    ("plans", "a plan", &["{}.md"]),
    ("todos", "a task list", &["{}.json"]),
];
const BESIDE_TRANSCRIPT: &[&str] =
    &["{}.ledger.jsonl", "{}.pr.json", "{}.runtime.json", "{}.worktree.json"];
/// A project's notes of its sessions: which were read for memories, and which are pinned.
const PROJECT_NOTES: [&str; 3] =
    ["extract-cursor.json", "meta.json", "session-organization.v1.json"];

impl History for Qwen {
    fn stores(&self, site: &Site) -> Stores {
        use Erasing::{By, Lines, Link, Named, Nothing, Quoted, Whole};
        use Reading::{Files, IdsOnly, NamedFiles, Session, Shared};
        let mut all = Stores::default();
        for root in roots(site) {
            // First, since only the transcripts say whose it is.
            all.add(root.join("tmp"), "saved tool output", IdsOnly, By(add_saved_output));
            all.add(root.join("tmp/clipboard"), "a pasted image", NamedFiles, Quoted);
            for (folder, what, names) in BY_NAME {
                all.add(root.join(folder), what, Files, Named(names));
            }
            all.add(root.join("debug/latest"), "a link to its debug log", IdsOnly, Link);
            for process in children(&root.join("sessions")) {
                if let Some(id) = session_named_in(&process) {
                    all.add(process, "the record of its process", Session(id), Whole);
                }
            }
            for log in
                children(&root.join("usage")).into_iter().chain([root.join("usage_record.jsonl")])
            {
                all.add(log, "the record of usage", IdsOnly, Lines("sessionId"));
            }
            for project in children(&root.join("projects")) {
                let note = "a note beside the transcripts";
                all.add(project.join("subagents"), "a sub-agent's record", Files, Named(&["{}"]));
                all.add(project.join("monitors"), "a monitor's output", Files, Named(&["{}"]));
                for chats in ["chats", "chats/archive"] {
                    all.add(project.join(chats), note, Files, Named(BESIDE_TRANSCRIPT));
                }
                for name in PROJECT_NOTES {
                    all.add(project.join(name), note, Files, By(add_mentions));
                }
                all.add(project, note, Files, Nothing);
            }
            for project in children(&root.join("tmp")) {
                let commands = By(|history, _, residue| {
                    residue.shell_history(history.into(), &history.with_file_name("logs.json"));
                });
                all.add(project.join("shell_history"), "a shell history", Files, commands);
                let prompts = Shared(Form::Values(|log| log.items()));
                all.add(project.join("logs.json"), "a prompt history", prompts, By(add_mentions));
                all.add(
                    project.join("background-shells"),
                    "a command's output",
                    Files,
                    Named(&["{}"]),
                );
                all.add(project, "saved tool output or a paste", NamedFiles, Nothing);
            }
        }
        all
    }

    fn add_project<'a>(&self, target: &'a Target, residue: &mut Residue<'a>) {
        let projects = target.known_projects();
        let hash =
            |path: &Path| format!("{:x}", Sha256::digest(path.as_os_str().as_encoded_bytes()));
        for root in roots(&target.site()) {
            residue.named_after(&root.join("projects"), &projects, slug);
            residue.named_after(&root.join("tmp"), &projects, hash);
            let is_its = |line: &str| {
                Object::parse(line).is_some_and(|it| target.leaves(&*it.text("project")))
            };
            let what = "the project's lines in the record of usage";
            residue.edit(Edit::lines(root.join("usage_record.jsonl"), what, is_its));
        }
        for folder in roots(&target.site()).iter().chain(&target.private_folders) {
            residue.projects_in(folder.join("trustedFolders.json"), "", |it| it != "DO_NOT_TRUST");
        }
    }

    fn running(&self, folder: &Folder) -> Vec<AtWork> {
        running_on(folder, "qwen-code")
    }
}

fn roots(site: &Site) -> BTreeSet<PathBuf> {
    BTreeSet::from([site.folder.path.clone(), RECIPE.real_folder(&site.folder.user)])
}

fn add_mentions(path: &Path, _: &Target, residue: &mut Residue) {
    residue.json_with_ids(path, "its entries in a history or a project's notes", drop_mentions);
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
fn add_saved_output(projects: &Path, target: &Target, residue: &mut Residue) {
    let named = |source: &Arc<Source>| outputs_named_in(&source.path).ok();
    let ours: BTreeSet<_> = target.sources.iter().filter_map(named).flatten().collect();
    if ours.is_empty() {
        return;
    }
    // Another chat that can't be read may name any of them.
    let others = target.others.iter().map(named).collect::<Option<Vec<_>>>();
    let others = others.map(|each| BTreeSet::from_iter(each.concat()));
    for project in children(projects) {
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
