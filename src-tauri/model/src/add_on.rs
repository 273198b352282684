use std::path::PathBuf;

use super::data;

data! {
    /// A hook, plugin or MCP server in an agent's settings. It sees the chat, and may keep it.
    pub struct AddOn {
        /// The agent's name.
        pub agent: String,
        pub kind: AddOnKind,
        /// For a hook, its event.
        pub name: String,
        /// What it runs or connects to, with secrets masked.
        pub command: String,
        /// The settings that name it.
        pub file: PathBuf,
        pub off: bool,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum AddOnKind {
        Hook,
        Plugin,
        Server,
    }

    /// Those of the agents that have been started in an incognito window.
    #[derive(Default)]
    pub struct AddOns {
        /// The window was asked to start without any.
        pub no_hooks: bool,
        pub all: Vec<AddOn>,
        /// What was done about those that are known to keep chats.
        pub notices: Vec<String>,
    }
}

impl AddOns {
    /// Each is listed once, however many tabs have it.
    pub fn add(
        &mut self,
        all: impl IntoIterator<Item = AddOn>,
        notices: impl IntoIterator<Item = String>,
    ) {
        add_new(&mut self.all, all);
        add_new(&mut self.notices, notices);
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
