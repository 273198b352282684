//! What it keeps of chats, and what Forget erases. Gemini CLI's own command goes by eight
//! characters of the id, so it is not used.

use std::path::{Path, PathBuf};

use history::disk::{children, name_of, text_of};
use history::item::Item;
use history::json::Object;
use history::{
    AtWork, Erasing, Folder, Form, History, Holding, Reading, Residue, Site, Stores, Target,
    Transcripts, running_on,
};
use model::Entry;

use super::Gemini;
use super::recipe::PROJECT_ROOT;

const SHELL_HISTORY: &str = "shell_history";

impl History for Gemini {
    fn stores(&self, site: &Site) -> Stores {
        use Erasing::{By, Named, Nothing, Quoted};
        use Reading::{Files, IdsOnly, NamedFiles, Shared, Snapshots};
        let (root, mut all) = (&site.folder.path, Stores::default());
        // `bin` holds the programs that it downloads.
        for project in children(&root.join("tmp")).into_iter().filter(|at| name_of(at) != "bin") {
            all.add(project.join("images"), "a pasted image", NamedFiles, Quoted);
            // It is erased with the prompt history, which tells whose each command is.
            all.add(project.join(SHELL_HISTORY), "a shell history", Files, Nothing);
            let prompts = Shared(Form::Values(|log| log.items()));
            all.add(project.join("logs.json"), "a prompt history", prompts, By(add_prompts));
            all.add(
                project.join("tool-outputs"),
                "saved tool output",
                Files,
                Named(&["session-{}"]),
            );
            all.add(project.join("logs"), Holding::LOG, Files, Named(&["session-{}.jsonl"]));
            all.add(project.join("chats"), "its sub-agents", IdsOnly, Named(&["{}"]));
            let beside = "a file beside the transcripts";
            all.add(project.join("chats"), beside, NamedFiles, By(add_unlisted_copies));
            for path in children(&project).into_iter().filter(|at| name_of(at) != PROJECT_ROOT) {
                all.add(path, beside, NamedFiles, Nothing);
            }
            all.add(project, "its plans and tasks", IdsOnly, Named(&["{}"]));
        }
        for project in children(&root.join("history")) {
            let copies = Snapshots(root_of(&project));
            all.add(project.join(".git"), "a snapshot of a project's files", copies, Nothing);
        }
        for report in children(&site.temporary()) {
            if name_of(&report).starts_with("gemini-client-error-") {
                all.add(report, "an error report", Files, By(add_report));
            }
        }
        all
    }

    fn add_project<'a>(&self, target: &'a Target, residue: &mut Residue<'a>) {
        let root = &target.folder.path;
        for project in ["tmp", "history"].iter().flat_map(|tree| children(&root.join(tree))) {
            if root_of(&project).is_some_and(|root| target.leaves(root)) {
                residue.project_folder(project);
            }
        }
        for folder in [root].into_iter().chain(&target.private_folders) {
            residue.projects_in(folder.join("projects.json"), "/projects", |_| true);
            residue.projects_in(folder.join("trustedFolders.json"), "", |it| it != "DO_NOT_TRUST");
        }
    }

    fn running(&self, folder: &Folder) -> Vec<AtWork> {
        running_on(folder, "gemini-cli")
    }
}

pub fn root_of(project: &Path) -> Option<PathBuf> {
    let root = text_of(&project.join(PROJECT_ROOT));
    (!root.trim().is_empty()).then(|| os::files::cased_as_on_disk(root.trim().as_ref()))
}

fn add_prompts(log: &Path, target: &Target, residue: &mut Residue) {
    let goes = log.parent().and_then(root_of).is_some_and(|root| target.leaves(root));
    residue.misfiled_prompts(log, &log.with_file_name(SHELL_HISTORY), goes);
}

fn add_report(report: &Path, target: &Target, residue: &mut Residue) {
    if is_ours(target, &text_of(report)) {
        residue.side_file(report.into(), "an error report that holds the whole chat");
    }
}

/// A resumed chat can leave an empty file with its id, and a damaged transcript is set aside.
fn add_unlisted_copies(chats: &Path, target: &Target, residue: &mut Residue) {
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
