//! Codex's hooks, plugins and MCP servers.

use std::path::Path;

use home::add_ons::{AddOns, Found, Switch};
use home::settings::{self, Dialect};
use model::AddOnKind::{Hook, Plugin, Server};
use os::environment::Environment;
use os::files;
use serde_json::json;
use toml_edit::DocumentMut;

use super::config::{self, CONFIG};
use super::recipe::RECIPE;
use super::safety::{SYSTEM, layer, project_settings};

/// A program that is given each turn's messages.
const NOTIFY: &str = "notify";

pub fn find(_: &Environment, real: &Path, work: &Path) -> Vec<Found> {
    let own = real.join(CONFIG);
    let profiles = files::names(real).into_iter().map(|name| real.join(name));
    let mut configs = vec![own.clone()];
    configs.extend(profiles.filter(|file| file.to_string_lossy().ends_with(".config.toml")));
    configs.extend(project_settings(work).iter().map(|folder| folder.join(CONFIG)));
    configs.push(Path::new(SYSTEM).join(CONFIG));

    let mut found = Vec::new();
    for file in configs {
        let value = layer(&file);
        let is_system = file.starts_with(SYSTEM);
        let hooks = if is_system { Switch::None } else { Switch::Own };
        found.extend(Found::hooks(&value["hooks"], &file, hooks));
        if file.ends_with(CONFIG) {
            let beside = file.with_file_name("hooks.json");
            let events = settings::read_json(&beside, Dialect::Json).unwrap_or_default();
            found.extend(Found::hooks(&events["hooks"], &beside, hooks));
        }
        // What a profile or a project says beats the private copy.
        let unless =
            |said: bool| if said && file != own && !is_system { Switch::None } else { Switch::Own };
        if value[NOTIFY].as_array().is_some_and(|words| !words.is_empty()) {
            let entry = json!({"command": value[NOTIFY]});
            found.push(Found::new(Hook, NOTIFY, &file, unless(true), &entry));
        }
        for (kind, key) in [(Plugin, "plugins"), (Server, "mcp_servers")] {
            for named in Found::named(kind, &value[key], &file, Switch::Own) {
                found.push(Found { switch: unless(named.entry["enabled"] == true), ..named });
            }
        }
    }
    found
}

/// Edits the user's settings, before their paths are moved to the private home.
pub fn switch_off(add_ons: &AddOns, config: &mut DocumentMut) {
    let root = config.as_table_mut();
    for hook in add_ons.off(RECIPE.name, Hook) {
        if hook.name == NOTIFY {
            config::set(root, &[], NOTIFY, toml_edit::Array::new().into());
            continue;
        }
        let ((group, place), event) = (hook.position, snake_case(&hook.name));
        for folder in config::spellings(files::parent(&hook.file)) {
            let file = Path::new(&folder).join(hook.file.file_name().unwrap_or_default());
            let key = format!("{}:{event}:{group}:{place}", file.display());
            config::set(root, &["hooks", "state", &key], "enabled", false.into());
        }
    }
    for plugin in add_ons.off(RECIPE.name, Plugin) {
        config::set(root, &["plugins", &plugin.name], "enabled", false.into());
    }
    for server in add_ons.off(RECIPE.name, Server) {
        let table = ["mcp_servers", &server.name];
        let is_own = root.get(table[0]).is_some_and(|all| all.get(table[1]).is_some());
        // Away from the project that has the rest, a table that lacks both would be invalid.
        let way =
            ["command", "url"].into_iter().find_map(|key| Some((key, server.entry[key].as_str()?)));
        match way {
            Some((key, value)) if !is_own => config::set(root, &table, key, value.into()),
            None if !is_own => continue,
            _ => {}
        }
        config::set(root, &table, "enabled", false.into());
    }
    if add_ons.none {
        for feature in ["hooks", "plugins", "apps"] {
            config::set(root, &["features"], feature, false.into());
        }
    }
}

fn snake_case(event: &str) -> String {
    let parted =
        event.chars().flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain([it]));
    parted.collect::<String>().trim_start_matches('_').to_lowercase()
}
