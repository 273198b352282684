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

fn descriptions() -> impl Iterator<Item = (String, Description)> {
    let rows: BTreeMap<String, Row> =
        toml_edit::de::from_str(super::TABLE_TEXT).expect("every test reads it");
    rows.into_iter().filter_map(|(name, Row { title, commands, places, chats })| {
        let mut chats = chats?;
        chats.title = title;
        for (own, rows) in [(&mut chats.roots, places), (&mut chats.programs, commands)] {
            if own.is_empty() {
                *own = rows;
            }
        }
        Some((name, chats))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_description_has_a_mistake() {
        let all = Vec::from_iter(super::descriptions().map(|(name, it)| (name, it.mistake())));
        assert!(all.len() > 15 && all.iter().all(|(_, mistake)| mistake.is_none()), "{all:?}");
    }
}
