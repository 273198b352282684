//! An agent's questions: forms to fill in, and pages to open.

use model::{Choice, Field, FieldKind, Link};
use serde_json::Value;
use url::Url;

use crate::updates::{Ask, choice, items, string};

pub fn ask(params: &Value) -> Option<Ask> {
    let message = string(&params["message"])?;
    match params["mode"].as_str().unwrap_or("form") {
        "form" => {
            let schema = &params["requestedSchema"];
            let fields = schema["properties"].as_object().into_iter().flatten();
            let fields = fields.map(|(key, property)| field(key, property, &schema["required"]));
            Some(Ask::Question { message, fields: fields.collect() })
        }
        "url" => {
            let url = Url::parse(params["url"].as_str()?).ok()?;
            let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"))?;
            Some(Ask::Link(Link { message, host: host.to_owned(), url: url.to_string() }))
        }
        _ => None,
    }
}

fn field(key: &str, property: &Value, required: &Value) -> Field {
    let listed = property.get("items").unwrap_or(property);
    let titled = items(&listed["oneOf"]).chain(items(&listed["anyOf"]));
    let plain = items(&listed["enum"]).filter_map(string);
    let choices: Vec<_> = titled
        .filter_map(|one| choice(one, "const", "title"))
        .chain(plain.map(|value| Choice { name: value.clone(), value, description: None }))
        .collect();
    Field {
        key: key.to_owned(),
        title: string(&property["title"]).unwrap_or_else(|| key.to_owned()),
        description: string(&property["description"]),
        kind: match property["type"].as_str() {
            Some("array") => FieldKind::Many,
            Some("boolean") => FieldKind::Boolean,
            Some("number") => FieldKind::Number,
            Some("integer") => FieldKind::Integer,
            _ if choices.is_empty() && is_secret(property) => FieldKind::Password,
            _ if choices.is_empty() => FieldKind::Text,
            _ => FieldKind::One,
        },
        required: items(required).any(|name| name == key),
        default: property["default"].clone(),
        minimum: property["minimum"].as_f64(),
        maximum: property["maximum"].as_f64(),
        choices,
    }
}

/// ACP has no word for this, so an agent says it under a name of its own.
fn is_secret(property: &Value) -> bool {
    property["_meta"].as_object().is_some_and(|all| all.values().any(|own| own["isSecret"] == true))
}
