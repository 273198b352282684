//! The private copy of `.claude.json`: MCP servers, trust and the account, and notes on every project.

use std::path::{Path, PathBuf};

use home::settings::{self, Dialect};
use home::{Builder, Keys, project_roots};
use model::Result;
use os::System;
use serde::de::{DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::systems::state_key;

const SIGN_IN: [&str; 3] = ["/oauthAccount", "/primaryApiKey", "/hasCompletedOnboarding"];
/// What a chat in a scratch folder goes by. Claude Code rewrites the rest at every run.
const IN_FORCE: [&str; 3] = ["/mcpServers", "/oauthAccount/accountUuid", "/primaryApiKey"];
/// Claude Code reads and writes the whole file many times a run, so a larger one slows it.
const LARGE_BYTES: u64 = 1 << 20;

pub fn copy(builder: &mut Builder, real: &Path, private: &Path) -> Result<()> {
    let work = builder.plan.work;
    let near = (!builder.any_project).then(|| [project_roots(work), vec![work.into()]].concat());
    let Some(mut state) = read(real, near.as_deref()) else {
        return builder.copy_whole(real, private);
    };
    let (path, in_force) = (real.to_owned(), |state: &Value| Keys::only(&IN_FORCE).of(state));
    let read_again = move || in_force(&read(&path, Some(&[])).unwrap_or_default());
    builder.sources.gist(real, in_force(&state), read_again);
    if let Some(scratch) = builder.scratch().map(|path| state_key(System::THIS, &path)) {
        settings::set(&mut state, &["projects", &scratch, "hasTrustDialogAccepted"], json!(true));
    }
    let servers = Keys::only(&["/mcpServers", "/projects/*/mcpServers"]);
    builder.notes.add_settings(private, real, &state, servers);
    builder.write_settings(real, private, &state, &SIGN_IN)
}

/// Of a large file, only the projects above and below those that are `near` are whole.
pub fn read(file: &Path, near: Option<&[PathBuf]>) -> Option<Value> {
    let near = near.filter(|_| file.metadata().is_ok_and(|found| found.len() > LARGE_BYTES));
    let trimmed = near.and_then(|near| without_far_projects(&std::fs::read(file).ok()?, near).ok());
    trimmed.or_else(|| settings::read_json(file, Dialect::Json).ok())
}

/// What the user has switched off in a project stays off.
#[derive(Deserialize, Serialize, Default, PartialEq)]
#[serde(rename_all = "camelCase", default)]
struct Refusals {
    disabled_mcp_servers: Vec<String>,
    disabled_mcpjson_servers: Vec<String>,
}

fn without_far_projects(json: &[u8], near: &[PathBuf]) -> serde_json::Result<Value> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    let state = Trim { near, is_projects: false }.deserialize(&mut reader)?;
    reader.end().map(|()| state)
}

/// Reads the file's top object or its `projects`, in one pass that builds nothing it would drop.
struct Trim<'a> {
    near: &'a [PathBuf],
    is_projects: bool,
}

impl<'de> DeserializeSeed<'de> for Trim<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        reader.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Trim<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut object: M) -> Result<Value, M::Error> {
        let is_near = |folder: &Path| {
            self.near.iter().any(|near| near.starts_with(folder) || folder.starts_with(near))
        };
        let mut kept = Map::new();
        while let Some(key) = object.next_key::<String>()? {
            let value = match self.is_projects {
                false if key == "projects" => {
                    object.next_value_seed(Trim { is_projects: true, ..self })?
                }
                true if !is_near(key.as_ref()) => match object.next_value::<Refusals>()? {
                    refusals if refusals == Refusals::default() => continue,
                    refusals => json!(refusals),
                },
                _ => object.next_value()?,
            };
            kept.insert(key, value);
        }
        Ok(kept.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_projects_keep_only_what_is_switched_off_in_them() {
        let whole = json!({"mcpServers": {"a": {}}, "hasTrustDialogAccepted": true});
        let mut wary = whole.clone();
        wary["disabledMcpjsonServers"] = json!(["b"]);
        let projects =
            json!({"/u": whole, "/u/p": whole, "/u/p/in": whole, "/u/p2": whole, "/x": wary});
        let text = json!({"theme": "dark", "projects": projects}).to_string();
        let refusals = json!({"disabledMcpServers": [], "disabledMcpjsonServers": ["b"]});
        let kept = json!({"/u": whole, "/u/p": whole, "/u/p/in": whole, "/x": refusals});
        assert_eq!(
            without_far_projects(text.as_bytes(), &["/u/p".into()]).unwrap(),
            json!({"theme": "dark", "projects": kept})
        );
    }
}
