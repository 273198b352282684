//! Makes one JSON record of a whole file.

use std::path::Path;

use model::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::disk::read_document;
use crate::json::{Json, decode, is_unfinished};

/// `None` for an empty file.
pub fn record_in(path: &Path, is_log_of_changes: bool) -> Result<Option<String>> {
    let bytes = read_document(path)?;
    let text = decode(&bytes);
    if text.trim().is_empty() {
        return Ok(None);
    }
    Ok(Some(match path.extension().and_then(|end| end.to_str()) {
        Some("jsonl") if is_log_of_changes => replay(&text)?.to_string(),
        Some("json") if Json::parse(&text).is_some() => text.into_owned(),
        Some("json") => return Err(Error::failed("it is not valid JSON")),
        _ => serde_json::to_string(&Vec::from_iter(text.lines()))?,
    }))
}

/// One line of a log of changes to a document.
#[derive(Deserialize)]
struct Change {
    kind: u8,
    /// The keys and indexes that lead to what changes.
    #[serde(default)]
    k: Vec<Value>,
    #[serde(default)]
    v: Value,
    /// A list is cut to this length before it grows.
    i: Option<usize>,
}

fn replay(log: &str) -> Result<Value> {
    let mut document = Value::Null;
    for line in log.lines().filter(|line| !line.trim().is_empty()) {
        match serde_json::from_str(line).or_else(|_| serde_json::from_value(lossy(line))) {
            Ok(change) => drop(apply(&mut document, change)),
            Err(_) if !document.is_null() || is_unfinished(line) => {}
            Err(_) => return Err(Error::failed("it is not a log of changes to a chat")),
        }
    }
    Ok(document)
}

/// JavaScript writes half a surrogate pair when it cuts a string, which only our own view takes.
fn lossy(line: &str) -> Value {
    fn value(json: Json, depth: usize) -> Value {
        match json.raw().as_bytes().first() {
            Some(b'"') => json.text().into(),
            Some(b'[') if depth > 0 => {
                json.items().into_iter().map(|it| value(it, depth - 1)).collect()
            }
            Some(b'{') if depth > 0 => {
                json.object().fields().map(|(key, it)| (key, value(it, depth - 1))).collect()
            }
            _ => serde_json::from_str(json.raw()).unwrap_or_default(),
        }
    }
    Json::parse(line).map(|json| value(json, 32)).unwrap_or_default()
}

/// `None` if the place that it names is not there.
fn apply(document: &mut Value, Change { kind, k, v, i }: Change) -> Option<()> {
    let place = k.iter().try_fold(document, |at, step| match (at, step) {
        (Value::Object(fields), Value::String(key)) => {
            Some(fields.entry(key).or_insert(Value::Null))
        }
        (Value::Array(items), step) => items.get_mut(step.as_u64()? as usize),
        _ => None,
    })?;
    *place = match (kind, place.take(), v) {
        (0 | 1, _, new) => new,
        (2, old, new) => {
            let items = |list| if let Value::Array(items) = list { items } else { Vec::new() };
            items(old).into_iter().take(i.unwrap_or(usize::MAX)).chain(items(new)).collect()
        }
        (3, ..) => Value::Null,
        (_, old, _) => old,
    };
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_log_sets_appends_cuts_and_deletes() {
        let log = r#"{"kind":0,"v":{"title":"a","turns":[{"said":"one"}],"draft":"x"}}
            {"kind":1,"k":["title"],"v":"half \ud83d"}
            {"kind":2,"k":["turns"],"v":[{"said":"two"},{"said":"undone"}]}
            {"kind":2,"k":["turns"],"i":2,"v":[{"said":"three"}]}
            {"kind":2,"k":["turns",0,"reply"],"v":["yes"]}
            {"kind":1,"k":["turns",9,"said"],"v":"nowhere"}
            {"kind":3,"k":["draft"]}
            {"kind":1,"k":["tit"#;

        let document = replay(log).unwrap();

        let turns = json!([{"said": "one", "reply": ["yes"]}, {"said": "two"}, {"said": "three"}]);
        assert_eq!((&document["turns"], &document["draft"]), (&turns, &Value::Null));
        assert!(document["title"].as_str().unwrap().starts_with("half "));
    }
}
