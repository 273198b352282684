//! What it keeps of chats, and what Forget erases. Claude Code's own command removes every chat
//! of a project, so it is not used.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use history::disk::{children, is_plain, name_of, text_of};
use history::json::{Json, Object};
use history::lines::{last_with, read_span};
use history::{Edit, Folder, Form, History, Holding, Ids, Keeps, Residue, Source, Survey, Target};
use os::environment::Environment;
use os::processes;
use serde_json::Value;

use super::Claude;
use super::recipe::{RECIPE, STATE, state_folder};
use super::systems::mcp_logs;

const SIDE_FILES: &[(&str, &str, &str)] = &[
    ("", "security_warnings_state_{}.json", "its warnings"),
    ("debug", "{}.txt", "its debug log"),
    ("file-history", "{}", "copies of the files it edited"),
    ("image-cache", "{}", "its pasted images"),
    ("session-env", "{}", "its shell environment"),
    ("tasks", "{}", "its task list"),
    ("telemetry", "1p_failed_events.{}.*", "its unsent telemetry"),
    ("todos", "{}-agent-*", "its task list"),
    ("usage-data/facets", "{}.json", "its summary for /insights"),
    ("usage-data/session-meta", "{}.json", "its summary for /insights"),
];

/// The folders that hold nothing but what chats left.
const KEPT: &[(&str, &str)] = &[
    ("debug", Holding::LOG),
    ("file-history", "a copy of an edited file"),
    ("image-cache", "a pasted image"),
    ("session-env", "a shell's environment"),
    ("shell-snapshots", "a shell's environment"),
    ("tasks", "a task list"),
    ("telemetry", Holding::LOG),
    ("todos", "a task list"),
    ("usage-data", "a summary for /insights"),
];

impl Keeps for Claude {
    fn add_holdings(&self, survey: &mut Survey) {
        let (root, user) = (survey.folder.path.clone(), survey.user);
        survey.shared(&root.join("history.jsonl"), "a prompt history", Form::Plain);
        survey.named_files(&root.join("paste-cache"), "pasted text");
        survey.named_files(&root.join("plans"), "a plan");
        for project in children(&root.join("projects")) {
            let entries = Form::Values(|index| index.object().get("entries").items());
            survey.shared(&project.join("sessions-index.json"), "a project's index", entries);
            survey.files(&project.join("memory"), "a memory note");
            survey.files(&project, "saved tool output");
        }
        for (folder, what) in KEPT {
            survey.files(&root.join(folder), what);
        }
        for path in state_files(&state_folder(user), &root) {
            survey.shared(&path, "a project's last prompts", Form::Values(last_prompts));
        }
        survey.files(&scratch(user, survey.temporary()), "a scratch file");
        survey.shared(&mcp_logs(os::System::THIS, user), Holding::LOG, Form::Plain);
    }
}

/// Older versions kept the whole prompt history in `.claude.json`.
fn last_prompts<'a>(state: Json<'a>) -> Vec<Json<'a>> {
    let of_project = |project: Json<'a>| {
        let project = project.object();
        let last = project.fields().filter(|(key, _)| key.starts_with("lastSession"));
        last.map(|(_, value)| value).chain(project.get("history").items()).collect::<Vec<_>>()
    };
    state.object().object("projects").values().flat_map(of_project).collect()
}

impl History for Claude {
    fn add_residue<'a>(&self, target: &'a Target, residue: &mut Residue<'a>) {
        let (root, ids) = (&target.folder.path, &target.ids);
        for (folder, pattern, what) in SIDE_FILES {
            residue.named(&root.join(folder), pattern, what);
        }
        residue.link(root.join("debug/latest"), "a link to its debug log");
        for project in children(&root.join("projects")) {
            residue.named(&project, "{}", "its tool output and sub-agents");
            let index = project.join("sessions-index.json");
            residue.edit(json(index, "its entry in the project's index", ids, |index, ids| {
                if let Some(Value::Array(entries)) = index.get_mut("entries") {
                    entries.retain(|entry| !is_id(&entry["sessionId"], ids));
                }
            }));
        }
        for process in children(&root.join("sessions")) {
            if Object::parse(&text_of(&process)).is_some_and(|p| ids.contains(&p.text("sessionId")))
            {
                residue.side_file(process, "the record of its process");
            }
        }
        for store in children(&root.join("plugins/store")) {
            residue.edit(json(store, "a plugin's note of it", ids, |store, ids| {
                if let Value::Object(notes) = store {
                    let first_word =
                        |note: &Value| Some(note.as_str()?.split(' ').next()?.to_owned());
                    notes.retain(|_, note| {
                        !first_word(note).is_some_and(|word| ids.contains(&word))
                    });
                }
            }));
        }
        add_plans(target, residue);
        add_history(target, residue);
        add_state(target, residue);
        add_outside(target, residue);
    }

    /// It keeps a file for each of its processes, and leaves it behind when it is killed.
    fn running(&self, folder: &Folder) -> Option<u32> {
        children(&folder.path.join("sessions")).iter().find_map(|path| {
            let text = text_of(path);
            let process = Object::parse(&text)?;
            let pid = process.get("pid").number()?.try_into().ok()?;
            let started = process.text("procStart").parse().ok();
            processes::is_alive(pid, started, RECIPE.name).then_some(pid)
        })
    }
}

fn is_id(value: &Value, ids: &Ids) -> bool {
    value.as_str().is_some_and(|id| ids.contains(id))
}

fn json<'a>(
    path: PathBuf,
    what: &'static str,
    ids: &'a Ids,
    change: fn(&mut Value, &Ids),
) -> Edit<'a> {
    Edit::json(path, what, |text| ids.occur_in(text), move |value| change(value, ids))
}

/// A plan is named after the chat's slug, which a fork inherits.
fn add_plans(target: &Target, residue: &mut Residue) {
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
        let plan = target.folder.path.join("plans").join(format!("{name}.md"));
        if plan.is_file() {
            let shared = others.contains(&name);
            residue.unless_shared(plan, "its plan", shared);
        }
    }
}

/// The prompt history, and the long pastes that it keeps beside it.
fn add_history<'a>(target: &'a Target, residue: &mut Residue<'a>) {
    let is_ours = |line: &str| {
        let Some(record) = Object::parse(line) else { return target.ids.occur_in(line) };
        match record.get("sessionId").non_empty() {
            Some(id) => target.ids.contains(&id),
            // Older versions recorded only the folder.
            None => {
                target.worked_in(|folder| *folder == Path::new(&*record.text("project")))
                    && target.is_own_prompt(&record.text("display"))
            }
        }
    };
    let path = target.folder.path.join("history.jsonl");
    let (mut ours, mut others) = (BTreeSet::new(), BTreeSet::new());
    for line in text_of(&path).lines().filter(|line| line.contains("contentHash")) {
        let record = Object::parse(line).unwrap_or_default();
        let pastes = record.object("pastedContents");
        let hashes =
            pastes.values().filter_map(|paste| paste.object().get("contentHash").non_empty());
        if is_ours(line) { &mut ours } else { &mut others }.extend(hashes.filter(|h| is_plain(h)));
    }
    for hash in &ours {
        let paste = target.folder.path.join("paste-cache").join(format!("{hash}.txt"));
        if others.contains(hash) {
            residue.keep(paste, "the same text was pasted into another chat");
        } else {
            residue.side_file(paste, "text pasted into it");
        }
    }
    residue.edit(Edit::lines(path, "its lines in the prompt history", is_ours));
}

/// `.claude.json` and its backups.
fn state_files(home: &Path, root: &Path) -> Vec<PathBuf> {
    let candidates = [children(home), children(&root.join("backups"))];
    let is_state = |name: &str| name == STATE || name.starts_with(".claude.json.backup");
    candidates.into_iter().flatten().filter(|path| is_state(name_of(path))).collect()
}

/// Each project notes its last session. Each saved chat has a copy of the file.
fn add_state<'a>(target: &'a Target, residue: &mut Residue<'a>) {
    let copies = target.twins.iter().flat_map(|twin| state_files(twin, twin));
    for path in
        state_files(&state_folder(&target.user), &target.folder.path).into_iter().chain(copies)
    {
        let what = "its mention as the project's last session";
        residue.edit(json(path, what, &target.ids, |state, ids| {
            let Some(Value::Object(projects)) = state.get_mut("projects") else { return };
            for project in projects.values_mut().filter_map(Value::as_object_mut) {
                if project.get("lastSessionId").is_some_and(|last| is_id(last, ids)) {
                    project.retain(|key, _| !key.starts_with("lastSession"));
                }
                project.retain(|_, value| !is_id(value, ids));
            }
        }));
    }
}

fn scratch(user: &Environment, temporary: PathBuf) -> PathBuf {
    #[cfg(unix)]
    let name = format!("claude-{}", rustix::process::getuid().as_raw());
    #[cfg(windows)]
    let name = "claude";
    user.get("CLAUDE_CODE_TMPDIR").map_or(temporary, Into::into).join(name)
}

/// What it writes in the system's temporary and cache folders.
fn add_outside<'a>(target: &'a Target, residue: &mut Residue<'a>) {
    for project in children(&scratch(&target.user, target.temporary())) {
        residue.named(&project, "{}", "its scratch files");
    }
    let cache = mcp_logs(os::System::THIS, &target.user);
    let projects = target.sources.iter().filter(|source| source.summary.parent.is_none());
    let projects: BTreeSet<_> = projects.filter_map(|s| s.path.parent()).map(name_of).collect();
    let servers = projects.into_iter().flat_map(|project| children(&cache.join(project)));
    for log in servers.flat_map(|server| children(&server)) {
        residue.keyed_lines(log, "sessionId", "its lines in an MCP server's log");
    }
}
