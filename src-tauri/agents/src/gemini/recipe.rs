//! Gemini CLI's private home.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use home::Share::{Credentials, Instructions, Link};
use home::settings::{self, Dialect};
use home::{Builder, Keys, Recipe, Share, Strays};
use model::{Error, Result};
use os::environment::Environment;
use os::files;
use serde_json::{Value, json};

use super::{add_ons, tool_hooks};

pub const SETTINGS: &str = "settings.json";
pub const GOOGLE_LOGIN: &str = "oauth_creds.json";
/// Names the folder that a project's chats worked in. Older versions kept only a hash of it.
pub const PROJECT_ROOT: &str = ".project_root";
const MAX_HEADER_BYTES: u64 = 64 * 1024;
const TRUST: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";
const TELEMETRY: &str = "GEMINI_TELEMETRY_OUTFILE";
/// Lists of paths, in which Gemini CLI takes `~` for the folder that we move.
const PATH_LISTS: [&str; 3] = ["/policyPaths", "/adminPolicyPaths", "/context/includeDirectories"];

pub const RECIPE: Recipe = Recipe {
    name: "gemini",
    variable: "GEMINI_CLI_HOME",
    name_in_home: "gemini",
    inner: ".gemini",
    programs: &["gemini", "gemini-cli"],
    shares: &[
        (GOOGLE_LOGIN, Credentials),
        ("google_accounts.json", Credentials),
        ("gemini-credentials.json", Credentials),
        ("mcp-oauth-tokens.json", Credentials),
        ("a2a-oauth-tokens.json", Credentials),
        (".env", Link),
        ("../.env", Link),
        ("*.md", Instructions),
        ("installation_id", Share::FILE),
        ("keybindings.json", Share::FILE),
        ("mcp-server-enablement.json", Share::FILE),
        ("policy_integrity.json", Share::FILE),
        ("extension_integrity.json", Share::FILE),
        ("trusted_hooks.json", Share::FILE),
        ("state.json", Share::FILE),
        ("acknowledgments", Share::TREE),
        ("commands", Share::TREE),
        ("agents", Share::TREE),
        ("policies", Share::TREE),
        ("skills", Share::Skills),
        ("../.agents/skills", Share::Skills),
        ("bin", Link),
        ("tmp/bin", Link),
    ],
    escapes: &[
        "GEMINI_CLI_ACTIVITY_LOG_TARGET",
        "GEMINI_CONTEXT_TRACE_DIR",
        "GEMINI_DEBUG_LOG_FILE",
        TELEMETRY,
    ],
    markers: &["GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_NESTED_SESSION"],
    settings: Some(SETTINGS),
    hooks: &["hooks"],
    add_ons: add_ons::find,
    furnish,
    strays: Strays {
        trees: &["tmp"],
        depth: 3,
        folder_prefixes: &["", "session-"],
        is_also_of: begins_with_id,
    },
    ..Recipe::BLANK
};

/// A name has only the start of the id, so the first line has to confirm it.
fn begins_with_id(path: &Path, id: &str) -> bool {
    let ending = format!("-{}.jsonl", id.get(..8).unwrap_or(id));
    let first_line = || {
        let mut lines =
            BufReader::new(std::fs::File::open(path).ok()?.take(MAX_HEADER_BYTES)).lines();
        serde_json::from_str::<Value>(&lines.next()?.ok()?).ok()
    };
    path.to_string_lossy().ends_with(&ending)
        && path.is_file()
        && first_line().is_some_and(|header| header["sessionId"] == id)
}

/// The settings that an administrator has made for all users.
pub fn system_settings(user: &Environment) -> PathBuf {
    let usual = match std::env::consts::OS {
        "macos" => "/Library/Application Support/GeminiCli/settings.json",
        "windows" => r"C:\ProgramData\gemini-cli\settings.json",
        _ => "/etc/gemini-cli/settings.json",
    };
    user.folder("GEMINI_CLI_SYSTEM_SETTINGS_PATH", usual)
}

fn furnish(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    if builder.plan.local.is_some() {
        return Err(Error::invalid(
            "Gemini CLI speaks only Google's protocol, which no local model server does. Choose \
             another agent.",
        ));
    }
    builder.sources.tree(files::parent(&system_settings(&builder.user)), &[]);
    add_ons::link_extensions(builder, real, ours)?;
    copy_trust(builder, real, ours)?;
    copy_memory(builder, &real.join("tmp"), &ours.join("tmp"))?;
    if builder.is_chat_with(&RECIPE) {
        tool_hooks::restore(builder, real, ours)?;
    }
    copy_settings(builder, real, ours)
}

fn copy_trust(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    let name = "trustedFolders.json";
    let (moved, private) = (builder.user.get(TRUST).map(PathBuf::from), ours.join(name));
    if moved.is_some() {
        builder.redirect(TRUST, &private);
    }
    let file = moved.unwrap_or_else(|| real.join(name));
    match (builder.scratch(), settings::read_json(&file, Dialect::WithComments)) {
        (Some(scratch), Ok(mut folders)) => {
            folders[scratch] = json!("TRUST_FOLDER");
            builder.write_settings(&file, &private, &folders, &[])
        }
        _ => builder.copy_whole(&file, &private),
    }
}

/// A project's memory is in a folder of any name, which a marker ties to the project.
fn copy_memory(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    for name in files::names(real) {
        let (real, ours) = (real.join(&name), ours.join(&name));
        let is_wanted = || {
            let project = std::fs::read_to_string(real.join(PROJECT_ROOT)).unwrap_or_default();
            same_file::is_same_file(project.trim(), builder.plan.work).unwrap_or(false)
        };
        if real.join("memory").is_dir() && (builder.any_project || is_wanted()) {
            for entry in [PROJECT_ROOT, "memory"] {
                builder.copy(&real.join(entry), &ours.join(entry), 4)?;
            }
        }
    }
    Ok(())
}

fn copy_settings(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    let file = real.join(SETTINGS);
    let mut value = settings::read_json(&file, Dialect::WithComments)?;
    // The variable also beats the original, which in HOME is read as the project's settings.
    if settings::remove(&mut value, "/telemetry", &["outfile"]) {
        builder.redirect(TELEMETRY, ours.join("telemetry.log"));
    }
    settings::remove(&mut value, "/general/plan", &["directory"]);
    // A lasting approval is saved in the project, and quotes the command.
    settings::remove(&mut value, "/security", &["enablePermanentToolApproval"]);
    settings::set(&mut value, &["general", "enableAutoUpdate"], json!(false));
    // An administrator's settings beat this one.
    if builder.plan.incognito {
        settings::set(&mut value, &["privacy", "usageStatisticsEnabled"], json!(false));
    }
    add_ons::switch_off(builder.plan.add_ons, &mut value);
    super::cleanup::switch_off(&mut value);
    for list in PATH_LISTS {
        let paths = value.pointer_mut(list).and_then(Value::as_array_mut);
        for path in paths.into_iter().flatten() {
            if let Some(rest) = path.as_str().and_then(|path| path.strip_prefix("~/")) {
                *path = json!(files::parent(real).join(rest).to_string_lossy());
            }
        }
    }
    // A theme's file is refused unless it is under that folder too.
    let theme = value["ui"]["theme"].as_str().map(PathBuf::from);
    if let Some(theme) = theme.filter(|theme| theme.is_absolute() && theme.is_file()) {
        let private = ours.join("own-theme.json");
        builder.copy_whole(&theme, &private)?;
        value["ui"]["theme"] = json!(private.to_string_lossy());
    }
    let passing = Keys::all_but(&["/security/auth", "/ide/hasSeenNudge"]);
    builder.notes.add_settings(&ours.join(SETTINGS), &file, &value, passing);
    builder.write_settings(&file, &ours.join(SETTINGS), &value, &["/security/auth/selectedType"])
}
