//! Codex's private home.

mod config;
mod safety;

use std::path::Path;

use model::Result;
use os::files;

use super::Share::{Credentials, Link};
use super::{FILE, Recipe, SKILLS, TREE};
use crate::builder::Builder;
use crate::built_in_name;
use crate::keyring::Twins;

const CONFIG: &str = "config.toml";
/// Where Codex's own installer keeps the program.
const INSTALLED: &str = "packages/standalone";
/// Encrypted sign-ins, whose passphrase is in the keyring.
const SECRETS: [&str; 4] = ["codex_auth.age", "gateway_oauth.age", "local.age", "mcp_oauth.age"];

pub const RECIPE: Recipe = Recipe {
    name: "codex",
    variable: "CODEX_HOME",
    default: ".codex",
    twin: "codex",
    inner: "",
    programs: &["codex", "codex-acp"],
    shares: &[
        ("auth.json", Credentials),
        (".credentials.json", Credentials),
        (".env", Link),
        ("*.md", FILE),
        ("hooks.json", FILE),
        ("cloud-*-cache.json", FILE),
        ("environments.toml", FILE),
        ("managed_config.toml", FILE),
        ("requirements.toml", FILE),
        ("installation_id", FILE),
        ("models_cache.json", FILE),
        ("version.json", FILE),
        ("rules", TREE),
        ("prompts", TREE),
        ("agents", TREE),
        ("themes", TREE),
        ("skills", SKILLS),
        ("hooks", Link),
        (INSTALLED, Link),
        ("plugins/cache", Link),
        (".tmp/marketplaces", Link),
        (".tmp/plugins", Link),
        (".tmp/plugins.sha", FILE),
        (".sandbox_migration", FILE),
    ],
    records: &[
        "archived_sessions",
        "memories",
        "secrets",
        "sessions",
        "shell_snapshots",
        "worktrees",
    ],
    renewed: Some("auth.json"),
    escapes: &[
        "CODEX_SQLITE_HOME",
        "CODEX_ROLLOUT_TRACE_ROOT",
        "CODEX_TUI_SESSION_LOG_PATH",
        "APP_SERVER_LOGS",
    ],
    markers: &["CODEX_CI", "CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    settings: Some(CONFIG),
    furnish,
};

fn furnish(builder: &mut Builder, real: &Path, twin: &Path) -> Result<()> {
    // First, since the command's link leads through the one in here.
    builder.manifest.commands.insert(0, real.join(INSTALLED));
    builder.manifest.keyring = Twins::for_codex(&builder.user, real, twin);
    if builder.manifest.keyring.is_some() {
        for name in SECRETS.map(|name| Path::new("secrets").join(name)) {
            builder.share(&real.join(&name), &twin.join(&name), Credentials)?;
        }
    }
    for name in files::names(real) {
        if name.as_encoded_bytes().ends_with(b".config.toml") {
            // Only a Codex that is started with a broken profile need stop, and it will.
            let text = match config::read(&real.join(&name)) {
                Ok(profile) => config::private_copy(profile, &builder.user, real, twin).to_string(),
                Err(why) => why.message,
            };
            builder.write_shared(&twin.join(name), &text)?;
        }
    }

    let original = config::read(&real.join(CONFIG))?;
    let mut copy = config::private_copy(original.clone(), &builder.user, real, twin);
    if let Some(scratch) = builder.scratch() {
        config::set_trust(&mut copy, &scratch, "trusted");
    }
    // A snapshot holds every variable, and a caller's are never to reach the disk.
    if !builder.plan.incognito {
        config::set(copy.as_table_mut(), &["features"], "shell_snapshot", false.into());
    }
    // In HOME, the original would come back as the project's settings.
    if real.ends_with(RECIPE.default) && config::moves_records(original.as_table()) {
        for home in config::spellings(files::parent(real)) {
            config::set_trust(&mut copy, &home, "untrusted");
        }
    }
    if builder.chat.and_then(built_in_name) == Some(RECIPE.name) {
        safety::keep_to_the_users_rules(builder, real, &mut copy);
    }
    builder.write_shared(&twin.join(CONFIG), &copy.to_string())
}
