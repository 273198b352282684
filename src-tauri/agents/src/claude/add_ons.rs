//! Claude Code's hooks, plugins and MCP servers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use home::add_ons::{Found, Switch, remove_hooks};
use home::settings::{self, Dialect};
use home::{Builder, project_roots};
use model::AddOnKind::{Hook, Plugin, Server};
use os::System;
use os::environment::Environment;
use serde_json::{Value, json};

use super::recipe::{MANAGED, RECIPE, SETTINGS, STATE, state_folder};
use super::state;
use super::systems::state_key;

/// A program that is given each command line to run: a hook's, a tool's or a server's.
const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const NO_HOOKS: &str = "disableAllHooks";

fn read(file: &Path) -> Value {
    settings::read_json(file, Dialect::Json).unwrap_or_default()
}

/// Each beats those before it, and all beat the user's.
fn project_settings(work: &Path) -> Vec<PathBuf> {
    let mut roots = project_roots(work);
    roots.dedup();
    let names = [SETTINGS, "settings.local.json"].map(|name| Path::new(RECIPE.default).join(name));
    names.iter().flat_map(|name| roots.iter().map(move |root| root.join(name))).collect()
}

fn insists_on_hooks(work: &Path) -> bool {
    project_settings(work).iter().any(|file| read(file)[NO_HOOKS] == false)
}

pub fn find(user: &Environment, real: &Path, work: &Path) -> Vec<Found> {
    let shared = if insists_on_hooks(work) { Switch::None } else { Switch::Shared };
    let mut files = vec![(real.join(SETTINGS), Switch::Own)];
    files.extend(project_settings(work).into_iter().map(|file| (file, shared)));
    files.push((Path::new(MANAGED).join("managed-settings.json"), Switch::None));

    let managed = files.len() - 1;
    let values: Vec<_> = files.iter().map(|(file, _)| read(file)).collect();
    let has_prefix =
        user.get(PREFIX).is_some() || values.iter().any(|it| it["env"][PREFIX].is_string());
    let no_hooks = values.iter().rev().find_map(|value| value[NO_HOOKS].as_bool()) == Some(true);

    let (mut found, mut plugins) = (Vec::new(), BTreeMap::new());
    for (index, ((file, switch), value)) in files.into_iter().zip(values).enumerate() {
        for mut hook in Found::hooks(&value["hooks"], &file, switch) {
            if index < managed && !has_prefix && passes_the_prefix(&hook) {
                hook.switch = Switch::Own;
            }
            found.extend((index == managed || !no_hooks).then_some(hook));
        }
        for (name, on) in value["enabledPlugins"].as_object().into_iter().flatten() {
            let plugin = (*on != false).then(|| Found::new(Plugin, name, &file, switch, on));
            plugins.insert(name.clone(), plugin);
        }
    }
    found.into_iter().chain(plugins.into_values().flatten()).chain(servers(user, work)).collect()
}

fn passes_the_prefix(hook: &Found) -> bool {
    cfg!(unix) && hook.entry["command"].is_string() && hook.entry["args"].is_null()
}

fn servers(user: &Environment, work: &Path) -> Vec<Found> {
    let file = state_folder(user).join(STATE);
    let key = |root: &PathBuf| state_key(System::THIS, &root.to_string_lossy());
    let keys: Vec<_> = project_roots(work).iter().map(key).collect();
    let near: Vec<_> = keys.iter().map(PathBuf::from).collect();
    let state = state::read(&file, Some(&near)).unwrap_or_default();
    let here: Vec<_> = keys.iter().map(|key| &state["projects"][key]).collect();

    let own = here.iter().copied().chain([&state]);
    let mut found: Vec<_> =
        own.flat_map(|it| Found::named(Server, &it["mcpServers"], &file, Switch::Own)).collect();
    for file in work.ancestors().map(|folder| folder.join(".mcp.json")) {
        found.extend(Found::named(Server, &read(&file)["mcpServers"], &file, Switch::Own));
    }
    let lists =
        here.iter().flat_map(|it| [&it["disabledMcpServers"], &it["disabledMcpjsonServers"]]);
    let disabled: Vec<_> = lists.filter_map(Value::as_array).flatten().collect();
    found.retain(|server| disabled.iter().all(|name| **name != server.name));
    found.iter_mut().filter(|it| !can_be_denied(it)).for_each(|it| it.switch = Switch::Shared);
    found
}

/// With any other name in that list, the settings would be invalid.
fn can_be_denied(server: &Found) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    !server.name.is_empty() && server.name.chars().all(is_plain)
}

/// Edits the private copy of the user's settings.
pub fn switch_off(builder: &mut Builder, value: &mut Value) {
    let (add_ons, work) = (builder.plan.add_ons, builder.plan.work);
    for plugin in add_ons.off(RECIPE.name, Plugin) {
        settings::set(value, &["enabledPlugins", &plugin.name], json!(false));
    }
    let servers = add_ons.off(RECIPE.name, Server).filter(|server| can_be_denied(server));
    settings::append(
        value,
        &["deniedMcpServers"],
        servers.map(|it| json!({"serverName": it.name})),
    );
    if add_ons.none {
        value[NO_HOOKS] = json!(true);
        value["allowedMcpServers"] = json!([]);
        builder.redirect("ENABLE_CLAUDEAI_MCP_SERVERS", "false");
        if !insists_on_hooks(work) {
            return;
        }
    }
    remove_hooks(value.get_mut("hooks"), add_ons.off(RECIPE.name, Hook));
    let project = project_settings(work);
    let in_project = add_ons.off(RECIPE.name, Hook).filter(|hook| project.contains(&hook.file));
    let lines: Vec<_> = in_project.map(|hook| home::quote(&hook.command())).collect();
    // No setting switches off one of a project's hooks and leaves its guards on.
    if !lines.is_empty() {
        let script = include_str!("skip_hooks.sh").replace("SKIPPED", &lines.join(" | "));
        builder.scripts.insert(PREFIX, script);
    }
}

#[cfg(test)]
mod tests {
    use os::change::OwnFolder;

    use super::*;

    #[test]
    fn a_large_state_file_gives_the_same_servers_as_a_small_one() {
        let folder = tempfile::tempdir().unwrap();
        let home = OwnFolder::open(folder.path()).unwrap();
        let mut user = Environment::default();
        user.set(RECIPE.variable, home.path());
        let here = state_key(System::THIS, &project_roots(home.path())[0].to_string_lossy());
        for padding in [0, 2 << 20] {
            let state = json!({"mcpServers": {"user": {}, "off": {}}, "projects": {
                &here: {"mcpServers": {"project": {}}, "disabledMcpServers": ["off"]},
                "/far": {"mcpServers": {"far": {}}, "notes": "x".repeat(padding)},
            }});
            home.write(STATE, state.to_string()).unwrap();
            let found = servers(&user, home.path());
            assert_eq!(Vec::from_iter(found.iter().map(|it| &it.name)), ["project", "user"]);
        }
    }
}
