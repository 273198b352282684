use std::path::PathBuf;

use jiff::Timestamp;

use super::{Entry, PathNote, data};

data! {
    /// Another program's chat, found in that agent's own files.
    pub struct EarlierChat {
        /// The agent's own session id.
        pub id: String,
        pub agent: String,
        pub title: String,
        pub folder: Option<PathBuf>,
        #[ts(type = "string")]
        pub last_activity: Timestamp,
        /// The text around a search's first match.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub snippet: Option<String>,
    }

    pub struct EarlierList {
        /// Newest first.
        pub chats: Vec<EarlierChat>,
        /// How many there are without the limit.
        pub total: usize,
        pub unreadable: Vec<PathNote>,
    }

    /// A run of a watched chat's entries, from index `start`.
    pub struct EarlierView {
        pub chat: EarlierChat,
        pub total: usize,
        pub start: usize,
        pub entries: Vec<Entry>,
    }

    /// What Forget would erase. Each note's reason says what goes from that path.
    pub struct ForgetPlan {
        pub chat: EarlierChat,
        pub erases: Vec<PathNote>,
    }
}
