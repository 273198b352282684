//! Claude Code's hooks, plugins and MCP servers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use home::add_ons::{Found, Switch, remove_hooks};
use home::settings::{self, Dialect};
use home::{Builder, project_roots};
use model::AddOnKind::{Hook, Plugin, Server};
use os::System;
use os::environment::Environment;
use serde::Deserialize;
use serde_json::{Value, json};

use super::recipe::{MANAGED, RECIPE, SETTINGS, STATE, state_folder};
use super::systems::state_key;

/// A program that is given each command line to run: a hook's, a tool's or a server's.
const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const NO_HOOKS: &str = "disableAllHooks";

/// The little that matters here of a file that can run to megabytes.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct State {
    mcp_servers: Value,
    disabled_mcp_servers: Vec<String>,
    disabled_mcpjson_servers: Vec<String>,
    projects: BTreeMap<String, State>,
}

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
    let text = settings::read_text(&file).unwrap_or_default();
    let state: State = serde_json::from_str(&text).unwrap_or_default();
    let keys =
        project_roots(work).into_iter().map(|it| state_key(System::THIS, &it.to_string_lossy()));
    let here: Vec<_> = keys.filter_map(|key| state.projects.get(&key)).collect();

    let own = here.iter().copied().chain([&state]);
    let mut found: Vec<_> =
        own.flat_map(|it| Found::named(Server, &it.mcp_servers, &file, Switch::Own)).collect();
    for file in work.ancestors().map(|folder| folder.join(".mcp.json")) {
        found.extend(Found::named(Server, &read(&file)["mcpServers"], &file, Switch::Own));
    }
    let lists = here.iter().flat_map(|it| [&it.disabled_mcp_servers, &it.disabled_mcpjson_servers]);
    let disabled: Vec<_> = lists.flatten().collect();
    found.retain(|server| !disabled.contains(&&server.name));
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
