//! Gemini CLI's private home.

mod tool_hooks;

use std::path::{Path, PathBuf};

use model::Result;
use os::files;
use serde_json::{Value, json};

use super::Share::{Credentials, Instructions, Link};
use super::{FILE, Recipe, SKILLS, TREE};
use crate::builder::Builder;
use crate::settings::{
    Dialect, {self},
};

const SETTINGS: &str = "settings.json";
const TRUST: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";
const TELEMETRY: &str = "GEMINI_TELEMETRY_OUTFILE";
/// Lists of paths, in which Gemini CLI takes `~` for the folder that we move.
const PATH_LISTS: [&str; 3] = ["/policyPaths", "/adminPolicyPaths", "/context/includeDirectories"];

pub const RECIPE: Recipe = Recipe {
    name: "gemini",
    variable: "GEMINI_CLI_HOME",
    default: "",
    twin: "gemini",
    inner: ".gemini",
    programs: &["gemini", "gemini-cli"],
    shares: &[
        ("oauth_creds.json", Credentials),
        ("google_accounts.json", Credentials),
        ("gemini-credentials.json", Credentials),
        ("mcp-oauth-tokens.json", Credentials),
        ("a2a-oauth-tokens.json", Credentials),
        (".env", Link),
        ("../.env", Link),
        ("*.md", Instructions),
        ("installation_id", FILE),
        ("keybindings.json", FILE),
        ("mcp-server-enablement.json", FILE),
        ("policy_integrity.json", FILE),
        ("extension_integrity.json", FILE),
        ("trusted_hooks.json", FILE),
        ("state.json", FILE),
        ("acknowledgments", TREE),
        ("commands", TREE),
        ("agents", TREE),
        ("policies", TREE),
        ("skills", SKILLS),
        ("../.agents/skills", SKILLS),
        ("extensions", Link),
        ("bin", Link),
        ("tmp/bin", Link),
    ],
    records: &["history", "projects.json"],
    renewed: None,
    escapes: &[
        "GEMINI_CLI_ACTIVITY_LOG_TARGET",
        "GEMINI_CONTEXT_TRACE_DIR",
        "GEMINI_DEBUG_LOG_FILE",
        TELEMETRY,
    ],
    markers: &["GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_NESTED_SESSION"],
    settings: Some(SETTINGS),
    furnish,
};

fn furnish(builder: &mut Builder, real: &Path, twin: &Path) -> Result<()> {
    copy_trust(builder, real, twin)?;
    copy_memory(builder, &real.join("tmp"), &twin.join("tmp"))?;
    if builder.chat.and_then(crate::built_in_name) == Some(RECIPE.name) {
        tool_hooks::restore(builder, real, twin)?;
    }
    copy_settings(builder, real, twin)
}

fn copy_trust(builder: &mut Builder, real: &Path, twin: &Path) -> Result<()> {
    let name = "trustedFolders.json";
    let (moved, private) = (builder.user.get(TRUST).map(PathBuf::from), twin.join(name));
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
fn copy_memory(builder: &mut Builder, real: &Path, twin: &Path) -> Result<()> {
    for name in files::names(real) {
        let (real, twin) = (real.join(&name), twin.join(&name));
        let is_wanted = || {
            let project = std::fs::read_to_string(real.join(".project_root")).unwrap_or_default();
            same_file::is_same_file(project.trim(), builder.plan.work).unwrap_or(false)
        };
        if real.join("memory").is_dir() && (builder.any_project || is_wanted()) {
            for entry in [".project_root", "memory"] {
                builder.copy(&real.join(entry), &twin.join(entry), 4)?;
            }
        }
    }
    Ok(())
}

fn copy_settings(builder: &mut Builder, real: &Path, twin: &Path) -> Result<()> {
    let file = real.join(SETTINGS);
    let mut value = settings::read_json(&file, Dialect::WithComments)?;
    // The variable also beats the original, which in HOME is read as the project's settings.
    if settings::remove(&mut value, "/telemetry", &["outfile"]) {
        builder.redirect(TELEMETRY, twin.join("telemetry.log"));
    }
    settings::remove(&mut value, "/general/plan", &["directory"]);
    // A lasting approval is saved in the project, and quotes the command.
    settings::remove(&mut value, "/security", &["enablePermanentToolApproval"]);
    settings::set(&mut value, &["general", "enableAutoUpdate"], json!(false));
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
        let private = twin.join("own-theme.json");
        builder.copy_whole(&theme, &private)?;
        value["ui"]["theme"] = json!(private.to_string_lossy());
    }
    builder.write_settings(&file, &twin.join(SETTINGS), &value, &["/security/auth/selectedType"])
}
