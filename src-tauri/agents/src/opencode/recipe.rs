//! OpenCode's private home. It has no variable of its own for its records, so the common folders
//! are moved for its process alone.

use std::path::{Path, PathBuf};

use home::Share::{Credentials, Link};
use home::{Builder, Recipe, Renewed};
use model::Result;
use os::environment::Environment;
use os::files;
use serde_json::Value;

use super::console::ConsoleLogin;
use super::{add_ons, local};

const DATA: &str = "XDG_DATA_HOME";
pub const STATE: &str = "XDG_STATE_HOME";
pub const DATABASE: &str = "OPENCODE_DB";
/// A folder of further settings. It also takes the place of the usual one for `AGENTS.md`.
pub const CONFIG: &str = "OPENCODE_CONFIG_DIR";
const RETRIES: &str = "npm_config_fetch_retries";
/// What OpenCode keeps beside its prompt history: the chosen model and the theme.
const PREFERENCES: [&str; 2] = ["opencode/model.json", "opencode/kv.json"];
/// Without this and `node_modules`, it would download a package that our plugin doesn't use.
const LOCK: &str = r#"{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}"#;
/// It installs its plugins' package beside its settings, at each start.
const PACKAGE_FILES: [&str; 5] =
    [".gitignore", "bun.lock", "node_modules", "package.json", "package-lock.json"];

pub const RECIPE: Recipe = Recipe {
    name: "opencode",
    variable: DATA,
    default: ".local/share",
    name_in_home: "data",
    inner: "opencode",
    programs: &["opencode", "opencode-ai"],
    shares: &[("auth.json", Credentials), ("mcp-auth.json", Credentials), ("bin", Link)],
    // It unpacks its native libraries at each start.
    caches: &["tmp/.bun-*"],
    renewed: Some(Renewed { file: "auth.json", expires_ms }),
    escapes: &[DATABASE],
    markers: &["OPENCODE", "OPENCODE_PID"],
    add_ons: add_ons::find,
    furnish,
    reconciler: |home| Some(Box::new(ConsoleLogin::of(home)?)),
    ..Recipe::BLANK
};

/// The common folder under which it keeps its prompt history and preferences.
pub fn state_folder(user: &Environment) -> PathBuf {
    user.folder(STATE, ".local/state")
}

pub fn config_folder(user: &Environment) -> PathBuf {
    user.folder("XDG_CONFIG_HOME", ".config").join("opencode")
}

fn expires_ms(providers: &Value) -> Option<i64> {
    providers.as_object()?.values().filter_map(|sign_in| sign_in["expires"].as_i64()).min()
}

fn furnish(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    let (state, private_state) = (state_folder(&builder.user), builder.home.join("state"));
    builder.move_for(RECIPE.programs, STATE, &private_state);
    builder.notes.stand_for(&private_state, &state);
    // Its terminal library's cache.
    builder.notes.add_temporary(&ours.with_file_name("opentui"));
    for name in PREFERENCES {
        builder.copy(&state.join(name), &private_state.join(name), 0)?;
    }
    // The plugin doesn't reach the thread that starts the editor, which splits this at spaces.
    let real_folders = [(DATA, files::parent(real)), (STATE, &state)]
        .map(|(name, folder)| format!("{name}={}", folder.display()));
    for name in ["EDITOR", "VISUAL"] {
        if let Some(editor) = builder.user.get(name).filter(|_| cfg!(unix))
            && !real_folders.concat().contains(' ')
        {
            let command = format!("env {} {}", real_folders.join(" "), editor.display());
            builder.move_for(RECIPE.programs, name, command);
        }
    }
    builder.env.redirect("OPENCODE_DISABLE_AUTOUPDATE", "1");
    // With any plugin, as ours is, it waits until a package is installed beside each folder of
    // settings. With no registry in reach, npm's retries would make that over a minute.
    if builder.user.get(RETRIES).is_none() {
        builder.move_for(RECIPE.programs, RETRIES, "0");
    }
    furnish_config(builder)?;
    add_ons::switch_off(builder)?;
    local::point(builder)?;

    // Set for every process, so that the chat is private however OpenCode is started.
    let private = builder.env.get(DATABASE).map_or(ours.join("opencode.db"), PathBuf::from);
    builder.redirect(DATABASE, &private);
    let database = real.join(builder.user.get(DATABASE).unwrap_or("opencode.db".as_ref()));
    if !database.ends_with(":memory:") {
        ConsoleLogin::bring_in(&builder.home, &database, &private)?;
    }
    Ok(())
}

fn furnish_config(builder: &mut Builder) -> Result<()> {
    let home = builder.user.home();
    let in_place = [".opencode", ".agents", "/etc/opencode"];
    for folder in in_place.map(|it| home.join(it)).iter().chain([&config_folder(&builder.user)]) {
        builder.sources.tree(folder, &PACKAGE_FILES);
    }
    let named = builder.user.folder("OPENCODE_CONFIG", ".config/opencode/opencode.json");
    builder.sources.file(&named);
    let ours = builder.home.join("opencode-config");
    if let Some(own) = builder.user.get(CONFIG).map(PathBuf::from) {
        for name in files::names(&own) {
            builder.copy(&own.join(&name), &ours.join(&name), 4)?;
        }
        builder.notes.stand_for(&ours, &own);
    } else {
        let (real, private) =
            (config_folder(&builder.user).join("AGENTS.md"), ours.join("AGENTS.md"));
        builder.copy_whole(&real, &private)?;
        builder.notes.stand_for(&ours, files::parent(&real));
    }
    PACKAGE_FILES.iter().for_each(|name| builder.notes.pass_over(&ours.join(name)));
    if !ours.join("node_modules").exists() {
        builder.home.create_folder(ours.join("node_modules"))?;
        builder.home.write(ours.join("package-lock.json"), LOCK)?;
    }
    builder.home.write(ours.join("plugins/sennight.js"), include_str!("plugin.js"))?;
    builder.redirect(CONFIG, ours);
    Ok(())
}
