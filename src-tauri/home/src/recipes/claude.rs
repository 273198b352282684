//! Claude Code's private home.

use std::ffi::OsString;
use std::path::Path;

use model::{Error, Result};
use os::files;
use serde_json::{Value, json};

use super::Share::{Instructions, Link};
use super::{FILE, Recipe, SKILLS, TREE};
use crate::approvals::{
    Projects, {self},
};
use crate::builder::{
    Builder, {self},
};
use crate::claude_slug;
use crate::settings::{
    Dialect, {self},
};

const SETTINGS: &str = "settings.json";
/// Keeps the sign-in, file or keychain entry, and its lock where they were.
const STORAGE: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";
/// On Linux, the logs of MCP servers go under it.
const CACHE: &str = "XDG_CACHE_HOME";
/// With a value of `file:FOLDER`, every request is saved there.
const RAW_BODIES: &str = "OTEL_LOG_RAW_API_BODIES";
const SIGN_IN: [&str; 3] = ["/oauthAccount", "/primaryApiKey", "/hasCompletedOnboarding"];

pub const RECIPE: Recipe = Recipe {
    name: "claude",
    variable: "CLAUDE_CONFIG_DIR",
    default: ".claude",
    twin: "claude",
    inner: "",
    programs: &["claude", "claude-agent-acp", "claude-code"],
    shares: &[
        ("CLAUDE.md", Instructions),
        ("keybindings.json", FILE),
        ("remote-settings*", FILE),
        ("policy-limits*", FILE),
        ("rules", TREE),
        ("commands", TREE),
        ("agents", TREE),
        ("agent-memory", TREE),
        ("output-styles", TREE),
        ("workflows", TREE),
        ("themes", TREE),
        ("skills", SKILLS),
        ("hooks", Link),
        ("ide", Link),
        ("plugins/*.json", FILE),
        ("plugins/.last_inuse_sweep", FILE),
        ("plugins/cache", Link),
        ("plugins/marketplaces", Link),
        ("plugins/synced", Link),
    ],
    records: &[
        ".credentials.json",
        "backups",
        "debug",
        "file-history",
        "paste-cache",
        "plans",
        "projects",
        "session-env",
        "sessions",
        "shell-snapshots",
        "tasks",
        "telemetry",
        "todos",
    ],
    renewed: Some(".credentials.json"),
    escapes: &[
        "CLAUDE_CODE_TMPDIR",
        "CLAUDE_TMPDIR",
        "CLAUDE_CODE_DEBUG_LOGS_DIR",
        "CLAUDE_CODE_DIAGNOSTICS_FILE",
        "CLAUDE_CODE_REMOTE_MEMORY_DIR",
        "CLAUDE_CODE_SESSION_LOG",
        "CLAUDE_CODE_TERMINAL_RECORDING",
        "CLAUDE_AGENT_LOGS",
    ],
    markers: &[
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_ENV_FILE",
        "CLAUDE_JOB_DIR",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_SESSION_ID",
    ],
    settings: Some(SETTINGS),
    furnish,
};

fn furnish(builder: &mut Builder, real: &Path, twin: &Path) -> Result<()> {
    let moved = builder.user.get(RECIPE.variable).map(OsString::from);
    let state = if moved.is_some() { real.to_owned() } else { builder.user.home() };
    if !builder.user.iter().any(|(name, _)| name == STORAGE) {
        // The keychain entry's name is derived from this value, as it is spelled.
        builder.redirect(STORAGE, moved.unwrap_or_default());
    }
    // An update that the end of the space cuts short is worse than none.
    builder.env.redirect("DISABLE_AUTOUPDATER", "1");
    if builder.user.get(RAW_BODIES).is_some_and(|to| to.as_encoded_bytes().starts_with(b"file:")) {
        builder.redirect(RAW_BODIES, format!("file:{}", twin.join("bodies").display()));
    }
    if cfg!(target_os = "linux") {
        builder.move_for(RECIPE.programs, CACHE, builder.home.join("cache"));
    }
    if builder.chat.is_none() {
        let mut projects = Projects::start(&builder.home, &builder.user, real)?;
        if !builder.plan.scratch {
            projects.note(&builder.home, builder.plan.work)?;
        }
    }
    copy_state(builder, &state.join(".claude.json"), &twin.join(".claude.json"))?;
    copy_memory(builder, &real.join("projects"), &twin.join("projects"))?;
    copy_settings(builder, real, twin)
}

/// `.claude.json` holds MCP servers, trust and the account, and nothing to filter.
fn copy_state(builder: &mut Builder, real: &Path, private: &Path) -> Result<()> {
    let Ok(mut state) = settings::read_json(real, Dialect::Json) else {
        return builder.copy_whole(real, private);
    };
    if let Some(scratch) = builder.scratch() {
        settings::set(&mut state, &["projects", &scratch, "hasTrustDialogAccepted"], json!(true));
    }
    builder.write_settings(real, private, &state, &SIGN_IN)
}

fn copy_memory(builder: &mut Builder, real: &Path, twin: &Path) -> Result<()> {
    let slugs = if builder.any_project {
        files::names(real)
    } else {
        approvals::roots(builder.plan.work).iter().map(|root| claude_slug(root).into()).collect()
    };
    slugs.iter().try_for_each(|slug| {
        builder.copy(&real.join(slug).join("memory"), &twin.join(slug).join("memory"), 2)
    })
}

fn copy_settings(builder: &mut Builder, real: &Path, twin: &Path) -> Result<()> {
    let file = real.join(SETTINGS);
    let mut value = settings::read_json(&file, Dialect::Json)?;
    let mut pinned = builder::pinned_names();
    pinned.push(STORAGE);
    if value["env"][RAW_BODIES].as_str().is_some_and(|to| to.starts_with("file:")) {
        pinned.push(RAW_BODIES);
    }
    let dropped = settings::remove(&mut value, "", &["autoMemoryDirectory", "plansDirectory"])
        | settings::remove(&mut value, "/env", &pinned);
    if dropped && real.ends_with(RECIPE.default) {
        let why = Error::invalid(format!(
            "Start Claude Code in another folder. In this one it takes {} for the project's \
             settings, and a folder that is set in it would put records on disk.",
            file.display()
        ));
        builder.refuse(&RECIPE, why, Some(files::parent(real)));
    }
    // It has chosen its own cache folder by the time that it sets these for its tools.
    if cfg!(target_os = "linux") && value["env"][CACHE].is_null() {
        let cache = builder.user.folder(CACHE, ".cache");
        settings::set(&mut value, &["env", CACHE], json!(cache.to_string_lossy()));
    }
    anchor_paths(&mut value, real);
    exclude_originals(&mut value, real, twin);
    builder.write_settings(&file, &twin.join(SETTINGS), &value, &[])
}

/// These paths are relative to the folder of the file that they are in.
fn anchor_paths(value: &mut Value, real: &Path) {
    let real = real.to_string_lossy();
    for list in ["allow", "ask", "deny"] {
        settings::extend(value, &format!("/permissions/{list}"), |rule| {
            let (tool, path) = rule.split_once("(/")?;
            let is_relative = ["Read", "Edit", "Write"].contains(&tool) && !path.starts_with('/');
            is_relative.then(|| format!("{tool}(/{real}/{path}"))
        });
    }
    for list in ["allowRead", "allowWrite", "denyRead", "denyWrite"] {
        settings::extend(value, &format!("/sandbox/filesystem/{list}"), |path| {
            let is_relative = !path.starts_with(['/', '~']);
            is_relative.then(|| format!("{real}/{}", path.trim_start_matches("./")))
        });
    }
}

/// In any folder under HOME, the originals would be read again as a parent folder's instructions.
fn exclude_originals(value: &mut Value, real: &Path, twin: &Path) {
    const KEY: &str = "claudeMdExcludes";
    let (own, twin) = (glob(real) + "/", glob(twin));
    // What the user excludes stays out under its new path too.
    settings::extend(value, &format!("/{KEY}"), |pattern| {
        let rest = pattern.strip_prefix(&own).or(pattern.strip_prefix("**/.claude/"))?;
        Some(format!("{twin}/{rest}"))
    });
    let mut patterns = value[KEY].as_array().cloned().unwrap_or_default();
    for folder in [real.to_owned(), real.canonicalize().unwrap_or_else(|_| real.to_owned())] {
        patterns.extend(["CLAUDE.md", "rules/**"].map(|name| json!(glob(&folder) + "/" + name)));
    }
    value[KEY] = patterns.into();
}

fn glob(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let escaped = |c: char| if "*?(){}[]".contains(c) { format!("[{c}]") } else { c.to_string() };
    path.chars().map(escaped).collect()
}
