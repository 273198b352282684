//! How much of the disk each tool's chats take.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use model::ToolStorage;

use crate::contract::Kind;
use crate::earlier::Earlier;
use crate::sqlite;

impl Earlier {
    /// The largest first. It counts the files that a search reads, and opens none of them.
    pub fn storage(&self) -> Vec<ToolStorage> {
        let length = |path: &Path| path.metadata().map_or(0, |file| file.len() as usize);
        let mut tools = HashMap::new();
        for holding in self.holdings().all {
            let Some(agent) = holding.agent() else { continue };
            let tool = tools.entry(agent.name()).or_insert_with(|| ToolStorage {
                agent: agent.name().to_owned(),
                title: agent.title().to_owned(),
                read_only: agent.read_only().is_some(),
                ..ToolStorage::default()
            });
            tool.files += 1;
            tool.bytes += length(&holding.path);
            if holding.is_database() {
                tool.bytes += length(&sqlite::beside(&holding.path, "-wal"));
            }
        }
        for chat in self.live().index().chats().filter(|chat| chat.kind != Kind::Prompts) {
            tools.entry(chat.agent.name()).and_modify(|tool| tool.chats += 1);
        }
        let mut tools: Vec<_> = tools.into_values().collect();
        tools.sort_unstable_by_key(|tool| (Reverse(tool.bytes), tool.agent.clone()));
        tools
    }
}
