//! What it keeps of chats, and what Forget erases. Gemini CLI's own command goes by eight
//! characters of the id, so it is not used.

use std::path::{Path, PathBuf};

use history::disk::{children, name_of, text_of};
use history::item::Item;
use history::json::Object;
use history::{
    Edit, Folder, Form, History, Holding, Keeps, Residue, Survey, Target, Transcripts, running_on,
};
use model::Entry;
use serde_json::Value;

use super::Gemini;
use super::recipe::PROJECT_ROOT;

const SIDE_FILES: &[(&str, &str, &str)] = &[
    ("", "{}", "its plans and tasks"),
    ("chats", "{}", "its sub-agents"),
    ("logs", "session-{}.jsonl", "its activity log"),
    ("tool-outputs", "session-{}", "its tool output"),
];

impl Keeps for Gemini {
    fn add_holdings(&self, survey: &mut Survey) {
        let root = survey.folder.path.clone();
        // `bin` holds the programs that it downloads.
        for project in children(&root.join("tmp")).iter().filter(|path| name_of(path) != "bin") {
            let prompts = Form::Values(|log| log.items());
            survey.shared(&project.join("logs.json"), "a prompt history", prompts);
            survey.files(&project.join("shell_history"), "a shell history");
            survey.files(&project.join("tool-outputs"), "saved tool output");
            survey.files(&project.join("logs"), Holding::LOG);
            for path in children(project).iter().filter(|path| name_of(path) != PROJECT_ROOT) {
                survey.named_files(path, "a file beside the transcripts");
            }
        }
        for project in children(&root.join("history")) {
            let worktree = text_of(&project.join(PROJECT_ROOT));
            let worktree = Some(worktree.trim()).filter(|folder| !folder.is_empty());
            survey.snapshots(&project.join(".git"), worktree.map(Path::new));
        }
        for report in error_reports(&survey.temporary()) {
            survey.files(&report, "an error report");
        }
    }
}

fn error_reports(temporary: &Path) -> Vec<PathBuf> {
    let mut files = children(temporary);
    files.retain(|file| name_of(file).starts_with("gemini-client-error-"));
    files
}

impl History for Gemini {
    fn add_residue<'a>(&self, target: &'a Target, residue: &mut Residue<'a>) {
        let ids = &target.ids;
        for project in children(&target.folder.path.join("tmp")) {
            for (folder, pattern, what) in SIDE_FILES {
                residue.named(&project.join(folder), pattern, what);
            }
            residue.named_in_chats(&project.join("images"), "clipboard-", "a pasted image");
            residue.shell_history(project.join("shell_history"), &project.join("logs.json"));
            let mentions = |text: &str| ids.occur_in(text) || ids.all().any(|id| text.contains(id));
            let what = "its lines in the prompt history";
            residue.edit(Edit::json(project.join("logs.json"), what, mentions, |log| {
                if let Value::Array(prompts) = log {
                    prompts.retain(|one| {
                        !one["sessionId"].as_str().is_some_and(|id| ids.contains(id))
                    });
                }
            }));
            add_unlisted_copies(target, residue, &project.join("chats"));
        }
        for report in error_reports(&target.temporary()) {
            if is_ours(target, &text_of(&report)) {
                residue.side_file(report, "an error report that holds the whole chat");
            }
        }
    }

    fn running(&self, folder: &Folder) -> Option<u32> {
        running_on(folder, "gemini-cli")
    }
}

/// A resumed chat can leave an empty file with its id, and a damaged transcript is set aside.
fn add_unlisted_copies(target: &Target, residue: &mut Residue, chats: &Path) {
    let endings: Vec<_> =
        target.ids.distinctive().map(|id| format!("-{}.json", &id[..8])).collect();
    for path in children(chats) {
        let likely = endings.iter().any(|ending| name_of(&path).contains(ending));
        if likely && target.sources.iter().all(|source| *source.path != *path) {
            // Eight characters are not enough to tell two chats apart.
            let text = text_of(&path);
            let header = Object::parse(text.lines().next().unwrap_or_default()).unwrap_or_default();
            if target.ids.contains(&header.text("sessionId")) {
                residue.side_file(path, "another copy of its transcript");
            }
        }
    }
}

/// A report has no session id. It is this chat's if a prompt in it was typed in no other.
fn is_ours(target: &Target, report: &str) -> bool {
    let context = Object::parse(report).unwrap_or_default().get("context");
    let mut messages = context.items();
    messages.extend(context.object().any(&["history", "contents"]).items());
    let items = messages.into_iter().flat_map(|message| Gemini.items(&message.object()));
    let prompts: Vec<_> = (items.map(Item::into_entry))
        .filter_map(|entry| if let Entry::User { text, .. } = entry { Some(text) } else { None })
        .collect();
    prompts.iter().all(|prompt| target.prompts.contains(prompt.trim()))
        && prompts.iter().any(|prompt| target.is_own_prompt(prompt))
}
