//! What a table says of one tool's chats. `agents/src/table.toml` explains the keys.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::Deserialize;

use super::sql;

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Description {
    pub title: String,
    pub roots: Vec<String>,
    pub(super) listed: Option<Listed>,
    pub(super) transcripts: Vec<String>,
    pub(super) database: Option<String>,
    pub(super) replay: bool,
    pub(super) about: String,
    pub(super) named_in: Option<String>,
    pub(super) beside: Option<Beside>,
    pub(super) messages: String,
    pub(super) older: Option<Queries>,
    pub(super) files: Vec<String>,
    pub(super) outputs: Vec<String>,
    pub(super) lines: Vec<String>,
    pub(super) logged_by: Option<[String; 2]>,
    pub(super) entries: Vec<String>,
    pub(super) caches: Vec<String>,
    pub(super) also: Vec<String>,
    pub(super) tables: BTreeMap<String, InOrder>,
    pub(super) untouched: Vec<String>,
    pub(super) shares_root: bool,
    pub programs: Vec<String>,
    pub(super) package: Option<String>,
    pub(super) to_stop: Option<String>,
    pub to_delete: Option<String>,
    pub(super) unread: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listed {
    pub file: String,
    pub select: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Beside {
    pub file: String,
    pub about: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Queries {
    pub about: String,
    pub messages: String,
}

/// One database's tables, as they were written.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "serde_json::Map<String, serde_json::Value>")]
pub struct InOrder(pub Vec<crate::holdings::Table>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "SQL for a row's chat, or a table with `chat` and `where`")]
enum Written {
    Chat(String),
    Some { chat: String, r#where: String },
}

impl TryFrom<serde_json::Map<String, serde_json::Value>> for InOrder {
    type Error = serde_json::Error;

    fn try_from(tables: serde_json::Map<String, serde_json::Value>) -> serde_json::Result<Self> {
        let table = |(name, written)| {
            let (chat, rows) = match serde_json::from_value(written)? {
                Written::Chat(chat) => (chat, "true".to_owned()),
                Written::Some { chat, r#where } => (chat, r#where),
            };
            Ok(crate::holdings::Table { name, chat, rows })
        };
        tables.into_iter().map(table).collect::<Result<_, _>>().map(Self)
    }
}

impl Description {
    /// What keeps it from being used, as the rest of a sentence that begins with its name.
    pub fn mistake(&self) -> Option<String> {
        let is_full =
            |root: &&String| root.starts_with(['~', '$']) || Path::new(root).is_absolute();
        if self.roots.is_empty() && self.listed.is_none() {
            return Some("needs `roots`, such as roots = [\"~/.tool\"]".into());
        }
        if let Some(root) = self.roots.iter().find(|root| !is_full(root)) {
            return Some(format!("has \"{root}\" in `roots`, which is not a full path"));
        }
        if self.unread.is_some() {
            return None;
        }
        if self.transcripts.is_empty() == self.database.is_none() {
            return Some("needs either `transcripts` or `database`".into());
        }
        if self.messages.is_empty() || self.database.is_some() && self.about.is_empty() {
            return Some("needs `messages`, and for a database `about` too".into());
        }
        if let Some(name) = self.database.as_ref().filter(|name| !self.tables.contains_key(*name)) {
            return Some(format!("needs `tables.\"{name}\"`, to say what is searched"));
        }
        let lists = [
            &self.transcripts,
            &self.files,
            &self.outputs,
            &self.lines,
            &self.entries,
            &self.caches,
            &self.also,
        ];
        let mut paths = lists.into_iter().flatten().chain(self.tables.keys());
        let leaves = |path: &&String| {
            let mut names = Path::new(path).components();
            path.is_empty()
                || path.contains("**")
                || names.any(|it| !matches!(it, Component::Normal(_)))
        };
        if let Some(path) = paths.find(leaves) {
            return Some(format!(
                "has \"{path}\", which must be a path below a root, without `**`"
            ));
        }
        let names_a_chat = |path: &&String| {
            path.rsplit_once('/').is_some_and(|(folder, name)| {
                let name = name.strip_suffix('*').unwrap_or(name);
                name.contains("{id}") && !name.contains('*') && !folder.contains("{id}")
            })
        };
        if let Some(path) = self.files.iter().find(|path| !names_a_chat(path)) {
            return Some(format!(
                "has \"{path}\" in `files`, which must be like \"notes/{{id}}*\""
            ));
        }
        self.mistake_in_sql()
    }

    /// A database's queries can only be tried on it.
    fn mistake_in_sql(&self) -> Option<String> {
        let own = [("about", &self.about), ("messages", &self.messages)];
        let own = own.into_iter().filter(|(_, query)| self.database.is_none() && !query.is_empty());
        let beside = self.beside.iter().map(|beside| ("beside", &beside.about));
        let listed = self.listed.iter().map(|listed| ("listed", &listed.select));
        own.chain(beside).chain(listed).find_map(|(key, query)| {
            Some(format!("has a mistake in `{key}`: {}", sql::check(query).err()?))
        })
    }
}
