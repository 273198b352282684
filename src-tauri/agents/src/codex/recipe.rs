//! Codex's private home.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use home::Share::{Credentials, Link};
use home::{Builder, Keyring, Keys, Recipe, Renewed, Share, Strays};
use model::Result;
use os::files;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::config::{self, CONFIG};
use super::{add_ons, local, safety};

pub const DATABASES_VAR: &str = "CODEX_SQLITE_HOME";
/// Where Codex's own installer keeps the program.
const INSTALLED: &str = "packages/standalone";
/// Encrypted sign-ins, whose passphrase is in the keyring.
const SECRETS: [&str; 4] = ["codex_auth.age", "gateway_oauth.age", "local.age", "mcp_oauth.age"];
/// The answers to its own dialogs, and what it notes by itself.
const PASSING: [&str; 6] = [
    "/projects",
    "/notice",
    "/hooks/state",
    "/tui/model_availability_nux",
    "/tui/screen_reader_detection_done",
    "/marketplaces/*/last_updated",
];

pub const RECIPE: Recipe = Recipe {
    name: "codex",
    variable: "CODEX_HOME",
    default: ".codex",
    name_in_home: "codex",
    programs: &["codex", "codex-acp"],
    shares: &[
        ("auth.json", Credentials),
        (".credentials.json", Credentials),
        (".env", Link),
        ("*.md", Share::FILE),
        ("hooks.json", Share::FILE),
        ("cloud-*-cache.json", Share::FILE),
        ("environments.toml", Share::FILE),
        ("managed_config.toml", Share::FILE),
        ("requirements.toml", Share::FILE),
        ("installation_id", Share::FILE),
        ("models_cache.json", Share::FILE),
        ("version.json", Share::FILE),
        ("rules", Share::TREE),
        ("prompts", Share::TREE),
        ("agents", Share::TREE),
        ("themes", Share::TREE),
        // It writes its own skills among them.
        ("skills", Share::COPIED_SKILLS),
        ("hooks", Link),
        (INSTALLED, Link),
        ("plugins/cache", Link),
        (".tmp/marketplaces", Link),
        (".tmp/plugins", Link),
        (".tmp/plugins.sha", Share::FILE),
        (".sandbox_migration", Share::FILE),
        // Without these, Windows' elevated sandbox is set up again: that asks for an administrator,
        // and changes passwords that the user's own Codex needs. A copy of those would lose the
        // folder's protection. The rest of `.sandbox` is a log of commands.
        (".sandbox/setup_marker.json", Share::FILE),
        (".sandbox-secrets", Link),
        (".sandbox-bin", Link),
        ("cap_sid", Share::FILE),
    ],
    remade: &[".system"],
    caches: &["codex/skills/.system"],
    renewed: Some(Renewed { file: "auth.json", expires_ms }),
    // The sign-in itself, and the passphrase of the files that Codex can keep it in instead.
    keyring: Some(Keyring { entries: &[("Codex Auth", "cli"), ("codex", "secrets")], account }),
    escapes: &[
        DATABASES_VAR,
        "CODEX_ROLLOUT_TRACE_ROOT",
        "CODEX_TUI_SESSION_LOG_PATH",
        "APP_SERVER_LOGS",
    ],
    markers: &["CODEX_CI", "CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    settings: Some(CONFIG),
    hooks: &["hooks.json", "hooks"],
    add_ons: add_ons::find,
    furnish,
    strays: Strays { trees: &["sessions", "archived_sessions"], depth: 4, ..Strays::NONE },
    ..Recipe::BLANK
};

/// The token is a JWT, which says so itself.
fn expires_ms(sign_in: &Value) -> Option<i64> {
    let claims = sign_in["tokens"]["access_token"].as_str()?.split('.').nth(1)?;
    let claims = BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?;
    serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()?.checked_mul(1000)
}

fn account(word: &str, folder: &Path) -> String {
    let digest = format!("{:x}", Sha256::digest(&*folder.to_string_lossy()));
    format!("{word}|{}", &digest[..16])
}

fn uses_keyring(real: &Path) -> bool {
    let config = config::read(&real.join(CONFIG)).unwrap_or_default();
    let mode = config.get("cli_auth_credentials_store").and_then(toml_edit::Item::as_str);
    matches!(mode, Some("keyring" | "auto")) || real.join("secrets").is_dir()
}

fn furnish(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    for folder in ["/etc/codex".into(), builder.user.home().join(".agents")] {
        builder.sources.tree(&folder, &[]);
    }
    // The command's link leads through the one in here.
    builder.mend_links_in(real.join(INSTALLED));
    if uses_keyring(real) {
        builder.share_keyring(real, ours);
        for name in SECRETS.map(|name| Path::new("secrets").join(name)) {
            builder.share(&real.join(&name), &ours.join(&name), Credentials)?;
        }
    }
    for name in files::names(real) {
        if name.as_encoded_bytes().ends_with(b".config.toml") {
            // Only a Codex that is started with a broken profile need stop, and it will.
            let text = match config::read(&real.join(&name)) {
                Ok(profile) => config::private_copy(profile, &builder.user, real, ours).to_string(),
                Err(why) => why.message,
            };
            let (value, keys) =
                (toml_edit::de::from_str(&text).unwrap_or_default(), Keys::all_but(&PASSING));
            builder.notes.add_settings(&ours.join(&name), &real.join(&name), &value, keys);
            builder.write_shared(&ours.join(name), &text)?;
        }
    }

    let mut original = config::read(&real.join(CONFIG))?;
    add_ons::switch_off(builder.plan.add_ons, &mut original);
    let mut copy = config::private_copy(original.clone(), &builder.user, real, ours);
    if let Some(scratch) = builder.scratch() {
        config::set_trust(&mut copy, &scratch, "trusted");
    }
    // A snapshot holds every variable, and a caller's are never to reach the disk.
    if !builder.plan.incognito {
        config::set(copy.as_table_mut(), &["features"], "shell_snapshot", false.into());
    }
    let system = safety::layer(&Path::new(safety::SYSTEM).join(CONFIG));
    if builder.plan.incognito && system["analytics"]["enabled"] != true {
        config::set(copy.as_table_mut(), &["analytics"], "enabled", false.into());
    }
    builder.plan.local.inspect(|model| local::point(model, &mut copy));
    // In HOME, the original would come back as the project's settings.
    if real.ends_with(RECIPE.default) && config::moves_records(original.as_table()) {
        for home in config::spellings(files::parent(real)) {
            config::set_trust(&mut copy, &home, "untrusted");
        }
    }
    if builder.is_chat_with(&RECIPE) {
        safety::keep_to_the_users_rules(builder, real, &mut copy);
    }
    let value = toml_edit::de::from_document(copy.clone())?;
    builder.notes.add_settings(
        &ours.join(CONFIG),
        &real.join(CONFIG),
        &value,
        Keys::all_but(&PASSING),
    );
    builder.write_shared(&ours.join(CONFIG), &copy.to_string())
}
