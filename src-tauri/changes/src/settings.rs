//! Reads and edits the agents' settings files, as people save them.

use std::io::ErrorKind;
use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use model::{Error, Result};
use serde_json::{Value, json};

/// A file that its agent rejects is rejected here too. A tidied copy would bring rules into force
/// that the user's own agent goes without.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Json,
    WithComments,
}

/// The refusal to start an agent whose settings can't be filtered.
pub fn unreadable(file: &Path, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!(
        "{} can't be read: {cause}. Mend it first: a setting in it could put the chat on disk.",
        file.display()
    ))
}

/// A missing file is empty.
pub fn read_text(file: &Path) -> Result<String> {
    match std::fs::read(file) {
        Ok(bytes) => Ok(decode(&bytes)),
        Err(error) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) => {
            Ok(String::new())
        }
        Err(error) => Err(unreadable(file, error)),
    }
}

/// UTF-16 is what Windows PowerShell writes. A stray byte is replaced, as Node does.
pub fn decode(bytes: &[u8]) -> String {
    match bytes {
        [0xff, 0xfe, rest @ ..] => {
            let units = rest.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair));
            String::from_utf16_lossy(&units.collect::<Vec<_>>())
        }
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

pub fn read_json(file: &Path, dialect: Dialect) -> Result<Value> {
    parse_json(&read_text(file)?, dialect).map_err(|cause| unreadable(file, cause))
}

/// The object in a JSON file's bytes, which may hold comments.
pub fn object_in(bytes: &[u8]) -> Option<Value> {
    parse_json(&decode(bytes), Dialect::WithComments).ok()
}

/// Gives an object, or the cause.
pub fn parse_json(text: &str, dialect: Dialect) -> Result<Value, String> {
    // The strict parser is much the faster, and some of these files run to megabytes.
    let value = serde_json::from_str(text).or_else(|_| {
        jsonc_parser::parse_to_serde_value(text, &options(dialect)).map_err(|e| e.to_string())
    })?;
    match value {
        Value::Null => Ok(json!({})),
        Value::Object(_) => Ok(value),
        _ => Err("it is not a JSON object".to_owned()),
    }
}

fn options(dialect: Dialect) -> ParseOptions {
    ParseOptions {
        allow_comments: dialect == Dialect::WithComments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

/// Whether any of the keys was there.
pub fn remove(value: &mut Value, pointer: &str, keys: &[&str]) -> bool {
    let Some(Value::Object(object)) = value.pointer_mut(pointer) else { return false };
    let before = object.len();
    object.retain(|key, _| !keys.contains(&key.as_str()));
    object.len() < before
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

/// Adds to a nested list, which is made only if there is something to add.
pub fn append(value: &mut Value, path: &[&str], more: impl IntoIterator<Item = Value>) {
    let old = path.iter().fold(&*value, |value, key| &value[key]);
    let mut list = old.as_array().cloned().unwrap_or_default();
    let before = list.len();
    list.extend(more);
    if list.len() > before {
        set(value, path, list.into());
    }
}

/// Adds to a list of strings what `also` makes of each.
pub fn extend(value: &mut Value, pointer: &str, also: impl Fn(&str) -> Option<String>) {
    if let Some(Value::Array(list)) = value.pointer_mut(pointer) {
        let more: Vec<_> = list.iter().filter_map(|item| also(item.as_str()?)).collect();
        list.extend(more.into_iter().map(Value::from));
    }
}

/// A JSON file that keeps its byte order mark, comments and layout through an edit.
pub struct Editable<'a> {
    mark: &'a str,
    tree: CstRootNode,
}

impl<'a> Editable<'a> {
    pub fn of(bytes: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?;
        let (mark, text) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
        Some(Self { mark, tree: CstRootNode::parse(text, &options(Dialect::WithComments)).ok()? })
    }

    /// Null removes the key.
    pub fn set(&self, keys: &[impl AsRef<str>], value: &Value) {
        let Some((key, above)) = keys.split_last() else { return };
        let top = self.tree.object_value_or_set();
        let object = above.iter().fold(top, |outer, key| outer.object_value_or_set(key.as_ref()));
        match object.get(key.as_ref()) {
            Some(property) if value.is_null() => property.remove(),
            Some(property) => property.set_value(input(value)),
            None if value.is_null() => {}
            None => drop(object.append(key.as_ref(), input(value))),
        }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.mark, self.tree)
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(object) => {
            CstInputValue::Object(object.iter().map(|(k, v)| (k.clone(), input(v))).collect())
        }
    }
}
