//! Claude Code's private home.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use home::Share::{Instructions, Link};
use home::settings::{self, Dialect};
use home::{Builder, Keys, Recipe, Renewed, Share, Strays, project_roots};
use model::{Error, Result};
use os::environment::Environment;
use os::{System, files};
use serde_json::{Value, json};

use super::project_rules::{self, Projects};
use super::slug::slug;
use super::systems::{cache, rule_path};
use super::{add_ons, local, state, telemetry};

pub const STATE: &str = ".claude.json";
pub const SETTINGS: &str = "settings.json";
/// Keeps the sign-in, file or keychain entry, and its lock where they were.
pub const STORAGE: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";
/// With a value of `file:FOLDER`, every request is saved there.
const RAW_BODIES: &str = "OTEL_LOG_RAW_API_BODIES";
/// An administrator's settings.
pub const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};
/// Approvals end with the space, and so do the answers to its own dialogs.
const PASSING: [&str; 5] = [
    "/permissions/allow",
    "/permissions/additionalDirectories",
    "/skipDangerousModePermissionPrompt",
    "/feedbackSurveyState",
    "/$schema",
];

pub const RECIPE: Recipe = Recipe {
    name: "claude",
    variable: "CLAUDE_CONFIG_DIR",
    default: ".claude",
    name_in_home: "claude",
    programs: &["claude", "claude-agent-acp", "claude-code"],
    shares: &[
        ("CLAUDE.md", Instructions),
        ("keybindings.json", Share::FILE),
        ("remote-settings*", Share::FILE),
        ("policy-limits*", Share::FILE),
        ("rules", Share::TREE),
        ("commands", Share::TREE),
        ("agents", Share::TREE),
        ("agent-memory", Share::TREE),
        ("output-styles", Share::TREE),
        ("workflows", Share::TREE),
        ("themes", Share::TREE),
        ("skills", Share::Skills),
        ("hooks", Link),
        ("ide", Link),
        ("plugins/*.json", Share::FILE),
        ("plugins/.last_inuse_sweep", Share::FILE),
        ("plugins/cache", Link),
        ("plugins/marketplaces", Link),
        ("plugins/synced", Link),
    ],
    // Once a terminal has ended, a new rule in its project is the user's.
    caches: &["claude/backups", "claude/telemetry", project_rules::NOTES],
    renewed: Some(Renewed { file: ".credentials.json", expires_ms }),
    account_id: Some("accountUuid"),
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
    hooks: &["settings.local.json", "hooks"],
    add_ons: add_ons::find,
    furnish,
    reconciler: |home| Some(Box::new(Projects::of(home)?)),
    strays: Strays { trees: &["projects"], depth: 2, folder_prefixes: &[""], ..Strays::NONE },
    ..Recipe::BLANK
};

/// Where [`STATE`] is: beside the usual folder, but inside a moved one.
pub fn state_folder(user: &Environment) -> PathBuf {
    if user.get(RECIPE.variable).is_some() { RECIPE.real_folder(user) } else { user.home() }
}

fn expires_ms(sign_in: &Value) -> Option<i64> {
    // An MCP server's token lies unused until one of its tools is called.
    let own = sign_in.as_object()?.iter().filter(|(key, _)| *key != "mcpOAuth");
    own.filter_map(|(_, token)| token["expiresAt"].as_i64()).min()
}

fn furnish(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    let moved = builder.user.get(RECIPE.variable).map(OsString::from);
    let storage = builder.user.get(STORAGE).map_or(real.to_owned(), PathBuf::from);
    if let Some(side_path) = builder.side_path(&storage) {
        builder.redirect(STORAGE, side_path);
    } else if !builder.user.iter().any(|(name, _)| name == STORAGE) {
        // The keychain entry's name is derived from this value, as it is spelled.
        builder.redirect(STORAGE, moved.unwrap_or_default());
    }
    // An update that the end of the space cuts short is worse than none.
    builder.env.redirect("DISABLE_AUTOUPDATER", "1");
    if builder.user.get(RAW_BODIES).is_some_and(|to| to.as_encoded_bytes().starts_with(b"file:")) {
        builder.redirect(RAW_BODIES, format!("file:{}", ours.join("bodies").display()));
    }
    if let Some((variable, _)) = cache(System::THIS) {
        builder.move_for(RECIPE.programs, variable, builder.home.join("cache"));
        builder.notes.add_temporary("cache".as_ref());
    }
    if builder.chat.is_none() {
        let mut projects = Projects::start(&builder.home, &builder.user, real)?;
        if !builder.plan.scratch {
            projects.note(&builder.home, builder.plan.work)?;
        }
    }
    builder.sources.tree(MANAGED.as_ref(), &[]);
    state::copy(builder, &state_folder(&builder.user).join(STATE), &ours.join(STATE))?;
    copy_memory(builder, &real.join("projects"), &ours.join("projects"))?;
    copy_settings(builder, real, ours)
}

fn copy_memory(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    let slugs = if builder.any_project {
        files::names(real)
    } else {
        project_roots(builder.plan.work).iter().map(|root| slug(root).into()).collect()
    };
    slugs.iter().try_for_each(|slug| {
        builder.copy(&real.join(slug).join("memory"), &ours.join(slug).join("memory"), 2)
    })
}

fn copy_settings(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    let file = real.join(SETTINGS);
    let mut value = settings::read_json(&file, Dialect::Json)?;
    let mut pinned = builder.pinned_names();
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
    if let Some((variable, default)) = cache(System::THIS)
        && value["env"][variable].is_null()
    {
        let cache = builder.user.folder(variable, default);
        settings::set(&mut value, &["env", variable], json!(cache.to_string_lossy()));
    }
    // It would register a URL handler at each start, which a sealed layer would ask about.
    if builder.plan.layer.is_some_and(|layer| layer.is_sealed) {
        settings::set(&mut value, &["disableDeepLinkRegistration"], json!("disable"));
    }
    add_ons::switch_off(builder, &mut value);
    super::cleanup::put_off(&mut value);
    telemetry::switch_off(builder, &mut value);
    local::point(builder, &mut value);
    anchor_paths(&mut value, real);
    exclude_originals(&mut value, real, ours);
    builder.notes.add_settings(&ours.join(SETTINGS), &file, &value, Keys::all_but(&PASSING));
    builder.write_settings(&file, &ours.join(SETTINGS), &value, &[])
}

/// These paths are relative to the folder of the file that they are in.
fn anchor_paths(value: &mut Value, real: &Path) {
    let real = real.to_string_lossy();
    let in_rule = rule_path(System::THIS, &real);
    for list in ["allow", "ask", "deny"] {
        settings::extend(value, &format!("/permissions/{list}"), |rule| {
            let (tool, path) = rule.split_once("(/")?;
            let is_relative = ["Read", "Edit", "Write"].contains(&tool) && !path.starts_with('/');
            is_relative.then(|| format!("{tool}(/{in_rule}/{path}"))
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
fn exclude_originals(value: &mut Value, real: &Path, ours: &Path) {
    const KEY: &str = "claudeMdExcludes";
    let (own, ours) = (glob(real) + "/", glob(ours));
    // What the user excludes stays out under its new path too.
    settings::extend(value, &format!("/{KEY}"), |pattern| {
        let rest = pattern.strip_prefix(&own).or(pattern.strip_prefix("**/.claude/"))?;
        Some(format!("{ours}/{rest}"))
    });
    let mut patterns = value[KEY].as_array().cloned().unwrap_or_default();
    for folder in [real.to_owned(), files::real(real).unwrap_or_else(|_| real.to_owned())] {
        patterns.extend(["CLAUDE.md", "rules/**"].map(|name| json!(glob(&folder) + "/" + name)));
    }
    value[KEY] = patterns.into();
}

fn glob(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let escaped = |c: char| if "*?(){}[]".contains(c) { format!("[{c}]") } else { c.to_string() };
    path.chars().map(escaped).collect()
}
