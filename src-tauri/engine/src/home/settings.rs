//! Private copies of the agents' settings, without those that defeat the redirect.

use std::path::Path;

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, TableLike};

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Claude,
    /// `.claude.json`: MCP servers, trust and the account.
    ClaudeState,
    Codex,
    Gemini,
    GeminiTrust,
}

pub struct Setting<'a> {
    /// The agent's real folder and its twin.
    pub real: &'a Path,
    pub twin: &'a Path,
    /// Our own empty working folder, which the user shouldn't be asked to trust.
    pub scratch: Option<&'a Path>,
    /// Variables that a setting must not change.
    pub pinned: &'a [&'a str],
}

/// `text` is empty where the user has no such file.
pub fn private_copy(format: Format, text: &str, setting: &Setting) -> Result<String> {
    let scratch = setting.scratch.map(Path::to_string_lossy);
    match (format, scratch) {
        (Format::Codex, _) => codex(text, setting),
        (Format::Claude, _) => edit_json(text, |settings| {
            remove(settings, "", &["autoMemoryDirectory", "plansDirectory"]);
            remove(settings, "/env", setting.pinned);
        }),
        (Format::Gemini, _) => edit_json(text, |settings| {
            if let Some(file) = settings.pointer_mut("/telemetry/outfile") {
                *file = json!(setting.twin.join("telemetry.log").to_string_lossy());
            }
            remove(settings, "/general/plan", &["directory"]);
            // A lasting approval is saved in the project, and quotes the command.
            remove(settings, "/security", &["enablePermanentToolApproval"]);
        }),
        (Format::ClaudeState, Some(scratch)) => edit_json(text, |state| {
            set(state, &["projects", &scratch, "hasTrustDialogAccepted"], json!(true));
        }),
        (Format::GeminiTrust, Some(scratch)) => {
            edit_json(text, |folders| set(folders, &[&scratch], json!("TRUST_FOLDER")))
        }
        (Format::ClaudeState | Format::GeminiTrust, None) => Ok(text.to_owned()),
    }
}

/// Reads JSON as the agents do: an empty file, a byte order mark and comments are allowed.
pub fn parse_json(text: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Ok(json!({}));
    }
    serde_json::from_str(text).or_else(|_| {
        let comments = regex::Regex::new(r#"(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/"#)
            .map_err(|error| Error::failed(error.to_string()))?;
        Ok(serde_json::from_str(&comments.replace_all(text, "$1"))?)
    })
}

fn edit_json(text: &str, edit: impl FnOnce(&mut Value)) -> Result<String> {
    let mut value = parse_json(text)?;
    edit(&mut value);
    Ok(serde_json::to_string_pretty(&value)?)
}

fn remove(value: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(Value::Object(object)) = value.pointer_mut(pointer) {
        object.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

/// Sets a nested key, unless something other than an object is in the way.
pub fn set(value: &mut Value, path: &[&str], new: Value) {
    match (path, value) {
        ([], value) => *value = new,
        ([key, rest @ ..], Value::Object(object)) => {
            set(object.entry(*key).or_insert_with(|| json!({})), rest, new);
        }
        _ => {}
    }
}

fn codex(text: &str, setting: &Setting) -> Result<String> {
    let mut config: DocumentMut =
        text.parse().map_err(|error: toml_edit::TomlError| Error::invalid(error.message()))?;
    let root = config.as_table_mut();
    rehome(root, setting);
    // The daemon would outlive the terminal, and copies hundreds of megabytes into the home.
    set_toml(root, &["features"], "daemon_auto_start", false.into());
    if let Some(scratch) = setting.scratch {
        set_toml(root, &["projects", &scratch.to_string_lossy()], "trust_level", "trusted".into());
    }
    // Approval of a hook is filed under the path of the file that defines it.
    let hooks = root.get_mut("hooks").and_then(|hooks| hooks.get_mut("state"));
    if let Some(state) = hooks.and_then(Item::as_table_like_mut) {
        let (real, twin) = (setting.real.to_string_lossy(), setting.twin.to_string_lossy());
        let moved: Vec<_> = state
            .iter()
            .filter_map(|(key, item)| Some((key.strip_prefix(&*real)?.to_owned(), item.clone())))
            .collect();
        for (rest, item) in moved {
            state.insert(&format!("{twin}{rest}"), item);
        }
    }
    Ok(config.to_string())
}

/// Drops the folders for records, and anchors paths that are relative to the real folder.
fn rehome(table: &mut dyn TableLike, setting: &Setting) {
    table.remove("sqlite_home");
    table.remove("log_dir");
    for (key, item) in table.iter_mut() {
        let names_a_file = ["_file", "_json", "path"].iter().any(|end| key.ends_with(end));
        if let Some(inner) = item.as_table_like_mut() {
            rehome(inner, setting);
        } else if let Some(path) = item.as_str().filter(|_| names_a_file) {
            let path = setting.real.join(path);
            if path.is_file() {
                *item = toml_edit::value(&*path.to_string_lossy());
            }
        }
    }
}

fn set_toml(table: &mut dyn TableLike, path: &[&str], key: &str, value: toml_edit::Value) {
    let [first, rest @ ..] = path else {
        table.insert(key, Item::Value(value));
        return;
    };
    let inner = table.entry(first).or_insert(Item::Value(toml_edit::InlineTable::new().into()));
    if let Some(inner) = inner.as_table_like_mut() {
        set_toml(inner, rest, key, value);
    }
}
