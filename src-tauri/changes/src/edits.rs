//! What was changed in a private copy of a settings file, key by key. The copy is filtered and the
//! real file moves on, so neither can replace the other.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::settings::{self, Editable};

/// JSON pointers, in which `*` stands for any key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Keys {
    Only(Vec<String>),
    /// All but those that the agent sets by itself, or that are to end with the space.
    AllBut(Vec<String>),
}

impl Keys {
    pub fn only(pointers: &[&str]) -> Self {
        Self::Only(pointers.iter().map(ToString::to_string).collect())
    }

    pub fn all_but(pointers: &[&str]) -> Self {
        Self::AllBut(pointers.iter().map(ToString::to_string).collect())
    }

    /// The part of the settings that counts.
    pub fn of(&self, value: &Value) -> Value {
        let (Self::Only(pointers) | Self::AllBut(pointers)) = self;
        let patterns: Vec<Vec<_>> =
            pointers.iter().map(|p| p.split('/').skip(1).collect()).collect();
        let patterns: Vec<_> = patterns.iter().map(Vec::as_slice).collect();
        pick(value, &patterns, matches!(self, Self::Only(_))).unwrap_or_default()
    }
}

fn pick(value: &Value, patterns: &[&[&str]], wanted: bool) -> Option<Value> {
    let is_named = patterns.iter().any(|pattern| pattern.is_empty());
    let Some(object) = value.as_object().filter(|_| !is_named && !patterns.is_empty()) else {
        return (is_named == wanted).then(|| value.clone());
    };
    let entries = object.iter().filter_map(|(key, value)| {
        let fitting = patterns.iter().filter(|pattern| ["*", key].contains(&pattern[0]));
        Some((key.clone(), pick(value, &fitting.map(|it| &it[1..]).collect::<Vec<_>>(), wanted)?))
    });
    Some(Value::Object(entries.collect()))
}

/// Null stands for a missing key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KeyEdit {
    pub keys: Vec<String>,
    pub old: Value,
    pub new: Value,
}

pub fn between(old: &Value, new: &Value) -> Vec<KeyEdit> {
    let none = Map::new();
    let (before, after) = match (old, new) {
        _ if old == new => return Vec::new(),
        (Value::Object(before), Value::Object(after)) => (before, after),
        (Value::Null, Value::Object(after)) => (&none, after),
        // An agent tidies away what is empty.
        (Value::Object(_), Value::Null) if between(new, old).is_empty() => return Vec::new(),
        (Value::Array(list), Value::Null) | (Value::Null, Value::Array(list))
            if list.is_empty() =>
        {
            return Vec::new();
        }
        _ => return vec![KeyEdit { keys: Vec::new(), old: old.clone(), new: new.clone() }],
    };
    let keys = after.keys().chain(before.keys().filter(|key| !after.contains_key(*key)));
    let below = |key: &String| {
        let mut edits = between(&old[key], &new[key]);
        edits.iter_mut().for_each(|edit| edit.keys.insert(0, key.clone()));
        edits
    };
    keys.flat_map(below).collect()
}

fn is_toml(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "toml")
}

pub fn parse(file: &Path, bytes: &[u8]) -> Option<Value> {
    if is_toml(file) {
        toml_edit::de::from_str(&settings::decode(bytes)).ok()
    } else {
        settings::object_in(bytes)
    }
}

/// The file with the edits made and its layout kept, and whether that overrules a newer value.
pub fn apply(file: &Path, bytes: &[u8], edits: &[KeyEdit]) -> Option<(String, bool)> {
    let real = parse(file, bytes)?;
    let mut overrules = false;
    let values = edits.iter().map(|KeyEdit { keys, old, new }| {
        let now = keys.iter().fold(&real, |value, key| &value[key]);
        // Our copy of a list may be longer than the user's.
        if let (Value::Array(now), Value::Array(new)) = (now, new) {
            let old = old.as_array().map_or(&[][..], Vec::as_slice);
            if now != old {
                let left = now.iter().filter(|item| new.contains(item) || !old.contains(item));
                let added = new.iter().filter(|item| !old.contains(item) && !now.contains(item));
                return (keys, left.chain(added).cloned().collect());
            }
        }
        overrules |= now != old && now != new;
        (keys, new.clone())
    });
    let values: Vec<(&Vec<String>, Value)> = values.collect();
    if is_toml(file) {
        let mut document: DocumentMut = settings::decode(bytes).parse().ok()?;
        for (keys, value) in values {
            set_in_toml(document.as_table_mut(), keys, &value)?;
        }
        return Some((document.to_string(), overrules));
    }
    let editable = Editable::of(bytes)?;
    values.iter().for_each(|(keys, value)| editable.set(keys, value));
    Some((editable.text(), overrules))
}

fn set_in_toml(table: &mut dyn TableLike, keys: &[String], value: &Value) -> Option<()> {
    match keys {
        [] => None,
        [key] if value.is_null() => {
            table.remove(key);
            Some(())
        }
        [key] => {
            let value = value.serialize(toml_edit::ser::ValueSerializer::new()).ok()?;
            *table.entry(key).or_insert(Item::None) = Item::Value(value);
            Some(())
        }
        [key, rest @ ..] => {
            let mut new = Table::new();
            new.set_implicit(true);
            set_in_toml(
                table.entry(key).or_insert(Item::Table(new)).as_table_like_mut()?,
                rest,
                value,
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn settings(random: &mut fastrand::Rng, depth: u8) -> Value {
        let mut object = json!({"kept": 1});
        for key in ["a", "b.c", "d/e"] {
            object[key] = match random.u8(..5) {
                0 => json!(random.u8(..3)),
                1 => json!(["x", random.alphabetic().to_string()]),
                2 if depth > 0 => settings(random, depth - 1),
                _ => continue,
            };
        }
        object
    }

    #[test]
    fn the_edits_of_a_copy_turn_the_real_file_into_it_and_spare_its_comments_and_newer_keys() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (old, mut new) = (settings(&mut random, 2), settings(&mut random, 2));
            let edits = between(&old, &new);
            let mut real = old.clone();
            (real["newer"], new["newer"]) = (json!(true), json!(true));
            let toml = format!("# mine\n{}", toml_edit::ser::to_string(&real).unwrap());
            for (name, text) in [("a.json", format!("// mine\n{real:#}")), ("a.toml", toml)] {
                let (text, overrules) = apply(name.as_ref(), text.as_bytes(), &edits).unwrap();
                assert_eq!(parse(name.as_ref(), text.as_bytes()), Some(new.clone()), "seed {seed}");
                assert!(text.contains("mine") && !overrules, "seed {seed}");
            }
        }
    }

    #[test]
    fn a_value_that_changed_on_both_sides_is_a_conflict_and_a_list_is_merged() {
        let edits = between(&json!({"list": [1, 2, "ours"]}), &json!({"list": [2, "ours", 3]}));
        let (text, overrules) = apply("a".as_ref(), br#"{"list": [1, 2, 4]}"#, &edits).unwrap();
        assert_eq!(
            (text.parse::<Value>().unwrap(), overrules),
            (json!({"list": [2, 4, 3]}), false)
        );
        let edits = between(&json!({"model": "a"}), &json!({"model": "b"}));
        assert!(apply("a".as_ref(), br#"{"model": "c"}"#, &edits).unwrap().1);
    }
}
