//! What it keeps of chats, and what Forget erases. Claude Code's own command removes every chat
//! of a project, so it is not used.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use history::disk::{children, is_plain, name_of, text_of};
use history::json::{Json, Object};
use history::lines::{last_with, read_span};
use history::{
    AtWork, Edit, Erasing, Folder, Form, History, Holding, Ids, Reading, Residue, Site, Source,
    Stores, Target,
};
use os::processes;
use serde_json::Value;

use super::Claude;
use super::recipe::{RECIPE, STATE, state_folder};
use super::slug::slug;
use super::systems::{mcp_logs, state_key};
use crate::common::session_named_in;

/// Each folder, what is in it, and how a chat's part is named.
const BY_NAME: &[(&str, &str, &[&str])] = &[
    ("debug", Holding::LOG, &["{}.txt"]),
    ("file-history", "a copy of an edited file", &["{}"]),
    ("image-cache", "a pasted image", &["{}"]),
    ("session-env", "a shell's environment", &["{}"]),
    ("shell-snapshots", "a shell's environment", &[]),
    ("tasks", "a task list", &["{}"]),
    ("telemetry", Holding::LOG, &["1p_failed_events.{}.*"]),
    ("todos", "a task list", &["{}-agent-*"]),
    ("usage-data/facets", "a summary for /insights", &["{}.json"]),
    ("usage-data/session-meta", "a summary for /insights", &["{}.json"]),
    ("usage-data", "a summary for /insights", &[]),
];

impl History for Claude {
    fn stores(&self, site: &Site) -> Stores {
        use Erasing::{By, Lines, Link, Named, Nothing, Whole};
        use Reading::{Files, IdsOnly, NamedFiles, Session, Shared, Work};
        let (root, mut all) = (&site.folder.path, Stores::default());
        all.add(root.join("paste-cache"), "pasted text", NamedFiles, By(add_pastes));
        all.add(
            root.join("history.jsonl"),
            "a prompt history",
            Shared(Form::Plain),
            By(add_history),
        );
        all.add(root.join("plans"), "a plan", NamedFiles, By(add_plans));
        for project in children(&root.join("projects")) {
            let entries = Shared(Form::Values(|index| index.object().get("entries").items()));
            all.add(
                project.join("sessions-index.json"),
                "a project's index",
                entries,
                By(add_index),
            );
            all.add(project.join("memory"), "a memory note", Files, Nothing);
            all.add(project, "saved tool output", Files, Named(&["{}"]));
        }
        for (folder, what, names) in BY_NAME {
            all.add(root.join(folder), what, Files, Named(names));
        }
        all.add(root.join("debug/latest"), "a link to its debug log", IdsOnly, Link);
        all.add(root.clone(), "its warnings", IdsOnly, Named(&["security_warnings_state_{}.json"]));
        for process in children(&root.join("sessions")) {
            if let Some(id) = session_named_in(&process) {
                all.add(process, "the record of its process", Session(id), Whole);
            }
        }
        for job in children(&root.join("jobs")).into_iter().filter(|job| job.is_dir()) {
            let id = session_named_in(&job.join("state.json")).unwrap_or_default();
            let routed = root.join("daemon/gateway-routed").join(name_of(&job));
            all.add(routed, "a background job", Session(id.clone()), Whole);
            all.add(job, "a background job", Session(id), Whole);
        }
        for store in children(&root.join("plugins/store")) {
            all.add(store, "a plugin's notes", IdsOnly, By(add_plugin_notes));
        }
        for path in state_files(site) {
            all.add(
                path,
                "a project's last prompts",
                Shared(Form::Values(last_prompts)),
                By(add_state),
            );
        }
        for project in children(&scratch(site)) {
            all.add(project, "a scratch file", Work, Named(&["{}"]));
        }
        let projects = children(&mcp_logs(os::System::THIS, &site.folder.user));
        for log in projects.iter().flat_map(|at| children(at)).flat_map(|server| children(&server))
        {
            all.add(log, Holding::LOG, Shared(Form::Plain), Lines("sessionId"));
        }
        all
    }

    fn add_project<'a>(&self, target: &'a Target, residue: &mut Residue<'a>) {
        let (site, mut projects) = (target.site(), target.known_projects());
        let Some(dir) = &target.dir else { return };
        let key = state_key(os::System::THIS, &dir.to_string_lossy());
        for path in state_files(&site) {
            let text = text_of(&path);
            let state = Object::parse(&text).unwrap_or_default();
            projects.extend(state.object("projects").fields().map(|(project, _)| project.into()));
            let what = "the project's entry, with its trust and its MCP servers";
            let key = key.clone();
            residue.edit(Edit::json(
                path,
                what,
                move |text| text.contains(&key),
                |state| {
                    if let Some(Value::Object(projects)) = state.get_mut("projects") {
                        projects.retain(|project, _| !target.leaves(project));
                    }
                    if let Some(Value::Object(repositories)) = state.get_mut("githubRepoPaths") {
                        repositories.retain(|_, clones| {
                            let Value::Array(clones) = clones else { return true };
                            let had_none = clones.is_empty();
                            clones.retain(|at| !at.as_str().is_some_and(|at| target.leaves(at)));
                            had_none || !clones.is_empty()
                        });
                    }
                },
            ));
        }
        let root = &target.folder.path;
        let outside = [scratch(&site), mcp_logs(os::System::THIS, &site.folder.user)];
        for parent in [root.join("projects")].into_iter().chain(outside) {
            residue.named_after(&parent, &projects, slug);
        }
        let is_of_no_chat = |line: &str| {
            Object::parse(line).is_some_and(|record| {
                record.get("sessionId").is_null() && target.leaves(&*record.text("project"))
            })
        };
        let what = "the project's lines in the prompt history";
        residue.edit(Edit::lines(root.join("history.jsonl"), what, is_of_no_chat));
    }

    /// It keeps a file for each of its processes, and leaves it behind when it is killed.
    fn running(&self, folder: &Folder) -> Vec<AtWork> {
        let at_work = |path: &PathBuf| {
            let text = text_of(path);
            let noted = Object::parse(&text)?;
            let process = noted.get("pid").number()?.try_into().ok()?;
            let started = noted.text("procStart").parse().ok();
            processes::is_alive(process, started, RECIPE.name).then(|| AtWork {
                process,
                session: noted.get("sessionId").non_empty(),
                // The first versions wrote the file once.
                is_exact: !noted.get("updatedAt").is_null() && !noted.get("sessionId").is_null(),
                folder: noted.get("cwd").non_empty().map(Into::into),
                since: noted.get("startedAt").time(),
            })
        };
        children(&folder.path.join("sessions")).iter().filter_map(at_work).collect()
    }
}

/// Older versions kept the whole prompt history in `.claude.json`.
fn last_prompts<'a>(state: Json<'a>) -> Vec<Json<'a>> {
    let of_project = |project: Json<'a>| {
        let project = project.object();
        let last = project
            .fields()
            .filter(|(key, _)| key.starts_with("lastSession") && !key.ends_with("Id"));
        last.map(|(_, value)| value).chain(project.get("history").items()).collect::<Vec<_>>()
    };
    state.object().object("projects").values().flat_map(of_project).collect()
}

fn add_index(path: &Path, _: &Target, residue: &mut Residue) {
    residue.json_with_ids(path, "its entry in the project's index", |index, ids| {
        if let Some(Value::Array(entries)) = index.get_mut("entries") {
            entries.retain(|entry| !is_id(&entry["sessionId"], ids));
        }
    });
}

fn add_plugin_notes(path: &Path, _: &Target, residue: &mut Residue) {
    residue.json_with_ids(path, "a plugin's note of it", |store, ids| {
        if let Value::Object(notes) = store {
            let first_word = |note: &Value| Some(note.as_str()?.split(' ').next()?.to_owned());
            notes.retain(|_, note| !first_word(note).is_some_and(|word| ids.contains(&word)));
        }
    });
}

fn is_id(value: &Value, ids: &Ids) -> bool {
    value.as_str().is_some_and(|id| ids.contains(id))
}

/// A plan is named after the chat's slug, which a fork inherits.
fn add_plans(plans: &Path, target: &Target, residue: &mut Residue) {
    let slug = |source: &Arc<Source>| {
        let file = std::fs::File::open(&source.path).ok()?;
        let length = file.metadata().ok()?.len();
        let tail = read_span(&file, length.saturating_sub(256 << 10)..length).ok()?;
        last_with(&tail, "slug", |record| record.get("slug").non_empty())
    };
    let transcripts = target.sources.iter().filter(|source| source.kind.is_one_session());
    let slugs: BTreeSet<_> = transcripts.filter_map(slug).collect();
    let others = LazyCell::new(|| BTreeSet::from_iter(target.others.iter().filter_map(slug)));
    for name in slugs.into_iter().filter(|name| is_plain(name)) {
        let plan = plans.join(format!("{name}.md"));
        if plan.is_file() {
            let shared = others.contains(&name);
            residue.unless_shared(plan, "its plan", shared);
        }
    }
}

/// A line of the prompt history.
fn is_ours(line: &str, target: &Target) -> bool {
    let Some(record) = Object::parse(line) else { return target.ids.occur_in(line) };
    match record.get("sessionId").non_empty() {
        Some(id) => target.ids.contains(&id),
        // Older versions recorded only the folder.
        None => {
            target.worked_in(|folder| *folder == Path::new(&*record.text("project")))
                && target.is_own_prompt(&record.text("display"))
        }
    }
}

fn add_history<'a>(path: &Path, target: &'a Target, residue: &mut Residue<'a>) {
    let what = "its lines in the prompt history";
    residue.edit(Edit::lines(path.into(), what, |line| is_ours(line, target)));
}

/// The prompt history keeps its long pastes beside it.
fn add_pastes(pastes: &Path, target: &Target, residue: &mut Residue) {
    let path = target.folder.path.join("history.jsonl");
    let (mut ours, mut others) = (BTreeSet::new(), BTreeSet::new());
    for line in text_of(&path).lines().filter(|line| line.contains("contentHash")) {
        let record = Object::parse(line).unwrap_or_default();
        let pastes = record.object("pastedContents");
        let hashes =
            pastes.values().filter_map(|paste| paste.object().get("contentHash").non_empty());
        if is_ours(line, target) { &mut ours } else { &mut others }
            .extend(hashes.filter(|h| is_plain(h)));
    }
    for hash in &ours {
        let paste = pastes.join(format!("{hash}.txt"));
        if others.contains(hash) {
            residue.keep(paste, "the same text was pasted into another chat");
        } else {
            residue.side_file(paste, "text pasted into it");
        }
    }
}

/// `.claude.json` and its backups. Each saved chat has a copy of them.
fn state_files(site: &Site) -> Vec<PathBuf> {
    let own = [state_folder(&site.folder.user), site.folder.path.join("backups")];
    let copies =
        site.private_folders.iter().flat_map(|folder| [folder.clone(), folder.join("backups")]);
    let files = own.into_iter().chain(copies).flat_map(|folder| children(&folder));
    let is_state = |name: &str| name == STATE || name.starts_with(".claude.json.backup");
    files.filter(|path| is_state(name_of(path))).collect()
}

/// Each project notes its last session.
fn add_state(path: &Path, _: &Target, residue: &mut Residue) {
    let what = "its mention as the project's last session";
    residue.json_with_ids(path, what, |state, ids| {
        let Some(Value::Object(projects)) = state.get_mut("projects") else { return };
        for project in projects.values_mut().filter_map(Value::as_object_mut) {
            if project.get("lastSessionId").is_some_and(|last| is_id(last, ids)) {
                project.retain(|key, _| !key.starts_with("lastSession"));
            }
            project.retain(|_, value| !is_id(value, ids));
        }
    });
}

fn scratch(site: &Site) -> PathBuf {
    #[cfg(unix)]
    let name = format!("claude-{}", rustix::process::getuid().as_raw());
    #[cfg(windows)]
    let name = "claude";
    site.folder.user.get("CLAUDE_CODE_TMPDIR").map_or(site.temporary(), Into::into).join(name)
}
