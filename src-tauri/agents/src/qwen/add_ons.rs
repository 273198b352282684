//! Qwen Code's hooks, extensions and MCP servers.

use std::path::Path;

use home::add_ons::{AddOns, Found, Switch};
use home::settings::{self, Dialect};
use model::AddOnKind::Server;
use os::environment::Environment;
use serde_json::{Value, json};

use super::recipe::{RECIPE, SETTINGS, system_settings};

pub fn find(user: &Environment, real: &Path, work: &Path) -> Vec<Found> {
    let mut found = Found::folders(&real.join("extensions"));
    for (file, hooks) in [
        (real.join(SETTINGS), Switch::Own),
        (work.join(RECIPE.default).join(SETTINGS), Switch::Shared),
        (work.join(".mcp.json"), Switch::Shared),
        (system_settings(user), Switch::Shared),
    ] {
        let value = settings::read_json(&file, Dialect::WithComments).unwrap_or_default();
        // In the home folder, it doesn't read the user's settings again as the project's.
        if hooks == Switch::Own || file != real.join(SETTINGS) {
            found.extend(Found::hooks(&value["hooks"], &file, hooks));
            found.extend(Found::named(Server, &value["mcpServers"], &file, Switch::Own));
        }
    }
    found
}

/// Edits the copy of the system's settings, which beat all others.
pub fn switch_off(add_ons: &AddOns, system: &mut Value) {
    let servers = add_ons.off(RECIPE.name, Server).map(|server| json!(server.name));
    settings::append(system, &["mcp", "excluded"], servers.chain(add_ons.none.then(|| json!("*"))));
    if add_ons.none {
        system["disableAllHooks"] = json!(true);
    }
}
