//! OpenCode's plugins, which are its hooks too, and its MCP servers.

use std::path::{Path, PathBuf};

use home::Builder;
use home::add_ons::{Found, Switch};
use home::settings::{self, Dialect};
use model::AddOnKind::{Plugin, Server};
use model::{Error, Result};
use os::environment::Environment;
use os::files;
use serde_json::{Value, json};

use super::recipe::{CONFIG, RECIPE, config_folder};

/// Settings that beat every file but an administrator's.
pub const CONTENT: &str = "OPENCODE_CONFIG_CONTENT";
const NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

pub fn find(user: &Environment, _: &Path, work: &Path) -> Vec<Found> {
    let depth = work.ancestors().position(|folder| folder.join(".git").exists());
    let project: Vec<_> = work.ancestors().take(depth.map_or(usize::MAX, |it| it + 1)).collect();
    let mut folders = vec![config_folder(user), user.home().join(".opencode")];
    folders.extend(project.iter().map(|folder| folder.join(".opencode")));
    folders.extend(user.get(CONFIG).map(PathBuf::from));

    let with_settings = folders.iter().map(PathBuf::as_path).chain(project);
    let mut configs: Vec<_> =
        with_settings.flat_map(|it| NAMES.map(|name| it.join(name))).collect();
    configs.push(config_folder(user).join("config.json"));
    configs.extend(user.get("OPENCODE_CONFIG").map(PathBuf::from));

    let mut found = Vec::new();
    let mut add_settings = |file: &Path, value: Value| {
        found.extend(Found::named(Server, &value["mcp"], file, Switch::Own));
        let plugins = value["plugin"].as_array().into_iter().flatten();
        let names = plugins.filter_map(|plugin| plugin.as_str().or(plugin[0].as_str()));
        found
            .extend(names.map(|name| Found::new(Plugin, name, file, Switch::Shared, &Value::Null)));
    };
    for file in configs {
        add_settings(&file, settings::read_json(&file, Dialect::WithComments).unwrap_or_default());
    }
    add_settings(CONTENT.as_ref(), content(user).unwrap_or_default());
    for folder in folders.iter().flat_map(|folder| ["plugin", "plugins"].map(|it| folder.join(it)))
    {
        let scripts = files::names(&folder).into_iter().filter_map(|name| name.into_string().ok());
        for name in scripts.filter(|name| name.ends_with(".js") || name.ends_with(".ts")) {
            found.push(Found::new(Plugin, &name, &folder, Switch::Shared, &Value::Null));
        }
    }
    found
}

pub fn content(user: &Environment) -> Result<Value> {
    let text = user.get(CONTENT).unwrap_or_default().to_string_lossy();
    settings::parse_json(&text, Dialect::WithComments)
        .map_err(|cause| Error::invalid(format!("{CONTENT} can't be read: {cause}.")))
}

pub fn switch_off(builder: &mut Builder) -> Result<()> {
    let add_ons = builder.plan.add_ons;
    // It stops our own plugin too, so its tools then keep their data in the private home.
    if add_ons.off(RECIPE.name, Plugin).next().is_some() || (add_ons.none && builder.any_project) {
        builder.redirect("OPENCODE_PURE", "1");
    }
    if add_ons.off(RECIPE.name, Server).next().is_some() {
        let mut value = content(&builder.user)?;
        for server in add_ons.off(RECIPE.name, Server) {
            settings::set(&mut value, &["mcp", &server.name, "enabled"], json!(false));
        }
        builder.redirect(CONTENT, value.to_string());
    }
    Ok(())
}
