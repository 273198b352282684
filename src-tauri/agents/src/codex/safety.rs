//! Codex's adapter trusts any folder that the user has not decided on, and starts in a mode of its
//! own whatever the settings say. Neither may allow a chat more than the user's own Codex would.

use std::path::{Path, PathBuf};

use home::{Builder, project_roots};
use serde_json::Value;
use toml_edit::DocumentMut;

use super::config::{self, CONFIG};

const MODE: &str = "INITIAL_AGENT_MODE";
pub const SYSTEM: &str = "/etc/codex";

pub fn keep_to_the_users_rules(builder: &mut Builder, real: &Path, copy: &mut DocumentMut) {
    let work = builder.plan.work;
    let mut layers = vec![layer(&Path::new(SYSTEM).join(CONFIG)), value(copy)];
    if let Some(name) = last(&layers, "/profile").as_str().map(str::to_owned) {
        layers.push(layers[1]["profiles"][&name].clone());
        layers.push(layer(&real.join(format!("{name}.config.toml"))));
    }
    let adapter = builder.user.get("CODEX_CONFIG").map(|json| json.as_encoded_bytes());
    let adapter: Value = serde_json::from_slice(adapter.unwrap_or_default()).unwrap_or_default();

    let roots = [work.to_owned()].into_iter().chain(project_roots(work));
    let trust = roots.flat_map(|root| config::spellings(&root)).find_map(|folder| {
        let mut deciders = layers.iter().chain([&adapter]).rev();
        deciders.find_map(|layer| {
            Some(layer["projects"][&folder]["trust_level"].as_str()? == "trusted")
        })
    });
    let own_settings = project_settings(work);
    match trust {
        Some(true) => layers.extend(own_settings.iter().map(|folder| layer(&folder.join(CONFIG)))),
        None if !own_settings.is_empty() => {
            for folder in config::spellings(work) {
                config::set_trust(copy, &folder, "untrusted");
            }
            let is_users = |folder| same_file::is_same_file(folder, real).unwrap_or(false);
            if let Some(folder) = own_settings.iter().rfind(|folder| !is_users(*folder)) {
                builder.notice = Some(format!(
                    "Codex leaves out the settings in {}, since you have not trusted that folder. \
                     To trust it, run codex there once.",
                    folder.display()
                ));
            }
        }
        _ => {}
    }
    layers.extend([adapter, layer(&Path::new(SYSTEM).join("managed_config.toml"))]);
    if builder.user.get(MODE).is_none() {
        builder.env.redirect(MODE, mode(&layers, trust.is_some()));
    }
    // The adapter has the chat titled in a second thread, which has tools and knows no mode.
    if builder.env.get(MODE).is_some_and(|mode| mode == "read-only") {
        copy.remove("default_permissions");
        config::set(copy.as_table_mut(), &[], "sandbox_mode", "read-only".into());
    }
}

/// The `.codex` folders from the repository's root down to `work`.
pub fn project_settings(work: &Path) -> Vec<PathBuf> {
    let depth = work.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let folders = work.ancestors().take(depth + 1).map(|folder| folder.join(".codex"));
    let mut folders: Vec<_> = folders.filter(|folder| folder.is_dir()).collect();
    folders.reverse();
    folders
}

/// Codex itself refuses to start on a file that doesn't parse.
pub fn layer(file: &Path) -> Value {
    config::read(file).map(|config| value(&config)).unwrap_or_default()
}

fn value(config: &DocumentMut) -> Value {
    toml_edit::de::from_document(config.clone()).unwrap_or_default()
}

fn last<'a>(layers: &'a [Value], pointer: &str) -> &'a Value {
    layers.iter().rev().find_map(|layer| layer.pointer(pointer)).unwrap_or(&Value::Null)
}

/// The widest of the adapter's modes that allows nothing which the settings don't.
fn mode(layers: &[Value], folder_is_decided: bool) -> String {
    let sandbox =
        layers.iter().rev().find_map(|layer| match layer["default_permissions"].as_str() {
            Some(own) if !own.starts_with(':') => Some(format!("permission-profile:{own}")),
            name => name.or(layer["sandbox_mode"].as_str()).map(str::to_owned),
        });
    let default = if folder_is_decided { "workspace-write" } else { "read-only" };
    let approval = last(layers, "/approval_policy");
    let keeps_out_of_temp = ["exclude_slash_tmp", "exclude_tmpdir_env_var"]
        .iter()
        .any(|key| *last(layers, &format!("/sandbox_workspace_write/{key}")) == true);
    let reviewer = last(layers, "/approvals_reviewer").as_str().unwrap_or("user");
    match sandbox.as_deref().unwrap_or(default) {
        own if own.starts_with("permission-profile:") => own,
        _ if approval == "untrusted" => "read-only",
        "danger-full-access" | ":danger-full-access" if approval == "never" => "agent-full-access",
        "workspace-write" if keeps_out_of_temp => "read-only",
        "workspace-write" | ":workspace" | "danger-full-access" | ":danger-full-access" => {
            // With "never", nothing may leave the sandbox, whatever a reviewer thinks.
            if reviewer == "user" || approval == "never" { "workspace-write" } else { "agent" }
        }
        _ => "read-only",
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_mix_of_settings_gives_a_mode_wider_than_the_last_word_on_the_sandbox() {
        let sandboxes = ["read-only", "workspace-write", "danger-full-access"];
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let decided = random.bool();
            let (mut allowed, mut never_asks) = (usize::from(decided), false);
            let mut layers = vec![json!({}); 3];
            for layer in &mut layers {
                if random.bool() {
                    allowed = random.usize(..3);
                    layer["sandbox_mode"] = json!(sandboxes[allowed]);
                }
                if random.bool() {
                    let policy = ["never", "on-request", "untrusted"][random.usize(..3)];
                    layer["approval_policy"] = json!(policy);
                    never_asks = policy == "never";
                }
            }
            let modes = ["read-only", "workspace-write", "agent-full-access"];
            let got = modes.iter().position(|known| *known == mode(&layers, decided)).unwrap();
            assert!(got <= allowed && (got < 2 || never_asks), "seed {seed}");
            assert!(got == allowed || !never_asks, "seed {seed}");
        }
    }
}
