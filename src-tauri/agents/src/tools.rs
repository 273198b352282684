//! The tools whose chats the table describes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use history::{Described, Description};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    title: String,
    commands: Vec<String>,
    places: Vec<String>,
    chats: Option<Description>,
}

pub static TOOLS: LazyLock<Vec<&Described>> = LazyLock::new(|| {
    descriptions().map(|(name, description)| Described::of(&name, description)).collect()
});

pub(crate) fn descriptions() -> impl Iterator<Item = (String, Description)> {
    let text = std::env::var("SENNIGHT_TABLE").map(|it| std::fs::read_to_string(it).unwrap()); // TEMP
    let rows: BTreeMap<String, Row> =
        toml_edit::de::from_str(text.as_deref().unwrap_or(super::TABLE_TEXT))
            .expect("every test reads it");
    rows.into_iter().filter_map(|(name, Row { title, commands, places, chats })| {
        let mut chats = chats?;
        chats.title = title;
        for (own, rows) in [(&mut chats.roots, places), (&mut chats.programs, commands)] {
            if own.is_empty() {
                *own = rows;
            }
        }
        if let Some(it) = chats.mistake() {
            eprintln!("{name} {it}");
        } // TEMP
        Some((name, chats))
    })
}
