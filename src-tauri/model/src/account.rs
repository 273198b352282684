use std::path::PathBuf;

use super::data;

data! {
    /// A built-in agent that can be given more accounts.
    pub struct AccountOffer {
        pub agent: String,
        pub title: String,
        /// Its other folders in the home folder, which no profile names yet.
        pub found: Vec<FoundAccount>,
    }

    pub struct FoundAccount {
        /// What `account_add` takes it by.
        pub name: String,
        pub folder: PathBuf,
    }

    /// A folder that has a table in config.toml.
    pub struct FolderSetting {
        /// As it is spelled there.
        pub dir: PathBuf,
        /// Its own choice, and not one of a folder above it.
        pub agent: Option<String>,
        /// By its own choice, or by that of a folder above it.
        pub incognito: bool,
    }

    /// What holds in a folder.
    #[derive(Default)]
    pub struct FolderRule {
        pub agent: Option<String>,
        /// Why no chat in it is saved, if none is.
        pub incognito: Option<String>,
    }

    /// What a person should know before a chat is made.
    #[derive(Default)]
    pub struct ChatPlan {
        /// Null for the default one.
        pub agent: Option<String>,
        /// Why it can't be a saved chat, if it would be one.
        pub incognito: Option<String>,
        /// What goes to whom, if it takes a conversation to another account or provider.
        pub sends: Option<String>,
    }
}
