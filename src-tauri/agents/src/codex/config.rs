//! The private copy of a Codex settings file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use home::settings;
use model::Result;
use os::environment::Environment;
use os::files;
use toml_edit::{DocumentMut, InlineTable, Item, TableLike, Value};

pub const CONFIG: &str = "config.toml";
const RECORD_FOLDERS: [&str; 2] = ["sqlite_home", "log_dir"];

pub fn read(file: &Path) -> Result<DocumentMut> {
    let text = settings::read_text(file)?;
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start).min(text.len())];
        let line = before.split(|byte| *byte == b'\n').count();
        settings::unreadable(file, format!("{} on line {line}", error.message().trim()))
    })
}

pub fn private_copy(
    mut config: DocumentMut,
    user: &Environment,
    real: &Path,
    ours: &Path,
) -> DocumentMut {
    // Codex resolves the links in its home's path.
    let ours = &files::real(ours).unwrap_or_else(|_| ours.to_owned());
    let root = config.as_table_mut();
    rehome(root, real);
    // The daemon would outlive the terminal, and copies hundreds of megabytes into the home.
    set(root, &["features"], "daemon_auto_start", false.into());
    set(root, &[], "check_for_update_on_startup", false.into());
    if let Some(state) = root.get_mut("hooks").and_then(|hooks| hooks.get_mut("state")) {
        move_hook_trust(state, real, ours);
    }
    if let Some(rules) = root.get_mut("skills").and_then(|skills| skills.get_mut("config")) {
        repeat_skill_rules(rules, user, real, ours);
    }
    config
}

pub fn set_trust(config: &mut DocumentMut, folder: &str, level: &str) {
    set(config.as_table_mut(), &["projects", folder], "trust_level", level.into());
}

/// The path as it is given, and with its links resolved.
pub fn spellings(path: &Path) -> BTreeSet<String> {
    let paths = path.canonicalize().into_iter().chain(files::real(path)).chain([path.to_owned()]);
    paths.map(|path| path.to_string_lossy().into_owned()).collect()
}

pub fn moves_records(table: &dyn TableLike) -> bool {
    table.iter().any(|(key, item)| {
        RECORD_FOLDERS.contains(&key) || item.as_table_like().is_some_and(moves_records)
    })
}

/// Drops the folders for records, and anchors paths that are relative to the real folder.
fn rehome(table: &mut dyn TableLike, real: &Path) {
    RECORD_FOLDERS.iter().for_each(|key| drop(table.remove(key)));
    for (key, item) in table.iter_mut() {
        let names_a_file = ["_file", "_json", "path"].iter().any(|end| key.ends_with(end));
        if let Some(inner) = item.as_table_like_mut() {
            rehome(inner, real);
        } else if let Some(path) = item.as_str().filter(|_| names_a_file) {
            let path = real.join(path);
            if path.is_file() {
                *item = toml_edit::value(&*path.to_string_lossy());
            }
        }
    }
}

/// Approval of a hook is filed under the path of the file that defines it.
fn move_hook_trust(state: &mut Item, real: &Path, ours: &Path) {
    let Some(state) = state.as_table_like_mut() else { return };
    let keys: Vec<_> = state.iter().map(|(key, _)| key.to_owned()).collect();
    for key in keys {
        let name = spellings(real).into_iter().find_map(|real| {
            let name = key.strip_prefix(&real)?.strip_prefix(std::path::is_separator)?;
            (!name.contains(std::path::is_separator)).then_some(name)
        });
        if let Some(name) = name
            && let Some(item) = state.remove(&key)
        {
            state.insert(&ours.join(name).to_string_lossy(), item);
        }
    }
}

/// A skill is turned off by its path, and its copy has another.
fn repeat_skill_rules(rules: &mut Item, user: &Environment, real: &Path, ours: &Path) {
    let Ok(Value::Array(old)) = rules.clone().into_value() else { return };
    let skills =
        walkdir::WalkDir::new(real.join("skills")).follow_links(true).max_depth(4).into_iter();
    let copies: Vec<(PathBuf, PathBuf)> = (skills.flatten())
        .filter(|entry| entry.file_name() == "SKILL.md")
        .filter_map(|entry| {
            Some((
                entry.path().canonicalize().ok()?,
                ours.join(entry.path().strip_prefix(real).ok()?),
            ))
        })
        .collect();
    let mut all = toml_edit::Array::new();
    for rule in old.iter().filter_map(Value::as_inline_table) {
        all.push(rule.clone());
        let path = rule.get("path").and_then(Value::as_str).unwrap_or_default();
        let named = real.join(user.expand(path)).canonicalize().ok();
        for (_, copy) in copies.iter().filter(|(skill, _)| Some(skill) == named.as_ref()) {
            let mut rule = rule.clone();
            rule.insert("path", (&*copy.to_string_lossy()).into());
            all.push(rule);
        }
    }
    *rules = toml_edit::value(all);
}

pub fn set(table: &mut dyn TableLike, path: &[&str], key: &str, value: Value) {
    let [first, rest @ ..] = path else {
        table.insert(key, Item::Value(value));
        return;
    };
    let inner = table.entry(first).or_insert(Item::Value(InlineTable::new().into()));
    if let Some(inner) = inner.as_table_like_mut() {
        set(inner, rest, key, value);
    }
}
