//! Gemini CLI's hooks, extensions and MCP servers.

use std::path::Path;

use home::Builder;
use home::add_ons::{AddOns, Found, Switch};
use home::settings::{self, Dialect};
use model::AddOnKind::{Hook, Plugin, Server};
use model::Result;
use os::environment::Environment;
use os::files;
use serde_json::{Value, json};

use super::recipe::{RECIPE, SETTINGS, system_settings};

const EXTENSIONS: &str = "extensions";

pub fn find(user: &Environment, real: &Path, work: &Path) -> Vec<Found> {
    let mut found = Found::folders(&real.join(EXTENSIONS));
    for (file, switch) in [
        (real.join(SETTINGS), Switch::Own),
        (work.join(RECIPE.inner).join(SETTINGS), Switch::Own),
        (system_settings(user), Switch::None),
    ] {
        let value = settings::read_json(&file, Dialect::WithComments).unwrap_or_default();
        found.extend(Found::hooks(&value["hooks"], &file, switch));
        found.extend(Found::named(Server, &value["mcpServers"], &file, switch));
    }
    found
}

/// These two lists add to a project's, where any other setting would yield to it.
pub fn switch_off(add_ons: &AddOns, value: &mut Value) {
    let name = |hook: &Found| hook.entry.get("name").unwrap_or(&hook.entry["command"]).clone();
    settings::append(value, &["hooksConfig", "disabled"], add_ons.off(RECIPE.name, Hook).map(name));
    let servers = add_ons.off(RECIPE.name, Server).map(|server| json!(server.name));
    settings::append(value, &["mcp", "excluded"], servers);
    if add_ons.none {
        // For the projects that a shell goes on to. An empty list would allow every server.
        settings::set(value, &["hooksConfig", "enabled"], json!(false));
        if value["mcp"]["allowed"].is_null() {
            settings::set(value, &["mcp", "allowed"], json!(["none (--no-hooks)"]));
        }
    }
}

pub fn link_extensions(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    let (real, ours) = (real.join(EXTENSIONS), ours.join(EXTENSIONS));
    builder.sources.tree(&real, &[]);
    let off: Vec<_> = builder.plan.add_ons.off(RECIPE.name, Plugin).map(|it| &it.file).collect();
    if off.is_empty() {
        return builder.link(&real, &ours);
    }
    let wanted = files::names(&real).into_iter().filter(|name| !off.contains(&&real.join(name)));
    wanted.into_iter().try_for_each(|name| builder.link(&real.join(&name), &ours.join(&name)))
}
