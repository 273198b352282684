use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;

use super::{Entry, PathNote, data};

data! {
    /// Another program's chat, found in that agent's own files, or one of our own saved ones.
    #[derive(Default)]
    pub struct EarlierChat {
        /// The agent's own session id.
        pub id: String,
        pub agent: String,
        /// The profile whose folder it is in, or else that folder's name. Unset for the usual one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub account: Option<String>,
        /// Set if Sennight never changes it. It says how else to delete it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub read_only: Option<String>,
        pub title: String,
        pub folder: Option<PathBuf>,
        #[ts(type = "string")]
        pub last_activity: Timestamp,
        /// From this time on, its own agent will delete it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(type = "string", optional)]
        pub cleanup_at: Option<Timestamp>,
        /// The text around a search's first match.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub snippet: Option<String>,
        /// Where that match is, if not in the chat's own record: "a prompt history".
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub found_in: Option<String>,
        /// It is one of Sennight's own.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<bool>", optional)]
        pub saved: bool,
        /// It is a saved chat that would never expire.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<bool>", optional)]
        pub kept: bool,
        /// It is a saved chat with files in its scratch folder.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<bool>", optional)]
        pub has_files: bool,
        /// How many places a redaction would overwrite in its records.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub places: Option<usize>,
    }

    /// What one tool's chats take on disk, with all that it keeps of them.
    #[derive(Default)]
    pub struct ToolStorage {
        pub agent: String,
        pub title: String,
        pub read_only: bool,
        pub chats: usize,
        pub files: usize,
        pub bytes: usize,
    }

    /// One program's folder of chats, and how much of it was read.
    #[derive(Default)]
    pub struct ChatStore {
        pub title: String,
        pub account: Option<String>,
        pub read_only: bool,
        pub path: PathBuf,
        pub chats: usize,
        pub files: usize,
    }

    /// A chat that can't be changed now.
    pub struct Blocked {
        pub chat: EarlierChat,
        pub path: PathBuf,
        pub reason: String,
    }

    /// How far a search or an erasure has come.
    #[derive(Default)]
    pub struct Work {
        pub doing: String,
        pub done: usize,
        /// Zero if they are not counted.
        pub files: usize,
    }

    /// A chat must pass each part that is set.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct EarlierFilter {
        /// Or an account.
        pub agent: Option<String>,
        /// It worked in this folder, or below it.
        pub folder: Option<PathBuf>,
        /// It has been idle since before this.
        #[ts(type = "string", optional)]
        pub before: Option<Timestamp>,
    }

    #[derive(Default)]
    pub struct EarlierList {
        /// Newest first.
        pub chats: Vec<EarlierChat>,
        /// How many there are without the limit.
        pub total: usize,
        /// What there is to filter by: those of the chats without the filter.
        pub agents: BTreeSet<String>,
        pub folders: BTreeSet<PathBuf>,
        /// Files that match and are not known to be any chat's. Each reason says what it is.
        pub elsewhere: Vec<PathNote>,
        pub unreadable: Vec<PathNote>,
        /// Where it looked, and the stores that are there and are not read. Only if it found nothing.
        pub stores: Vec<ChatStore>,
        pub passed_over: Vec<PathNote>,
    }

    /// A run of a watched chat's entries, from index `start`.
    pub struct EarlierView {
        pub chat: EarlierChat,
        pub total: usize,
        pub start: usize,
        pub entries: Vec<Entry>,
    }

    /// What Forget would do.
    #[derive(Default)]
    pub struct ForgetPlan {
        pub chats: Vec<EarlierChat>,
        /// How many files would be removed or rewritten.
        pub files: usize,
        /// Those that were chosen and would stay.
        pub blocked: Vec<Blocked>,
        /// Each note's reason says what goes from that path.
        pub erases: Vec<PathNote>,
        /// The paths among those that are only edited.
        pub edits: Vec<PathBuf>,
        /// What is already known to stay, and why.
        pub stays: Vec<PathNote>,
        /// The saved chats that continue these. They stay, unless they are forgotten too.
        pub copies: Vec<EarlierChat>,
    }
}

impl Blocked {
    /// For a receipt, which holds no title.
    pub fn note(&self) -> PathNote {
        PathNote::new(
            &self.path,
            format!("the chat {} is as it was. {}", self.chat.id, self.reason),
        )
    }
}

impl EarlierFilter {
    fn passes(&self, chat: &EarlierChat) -> bool {
        let is_inside = |folder| chat.folder.as_ref().is_some_and(|own| own.starts_with(folder));
        self.agent.as_ref().is_none_or(|it| *it == chat.agent || Some(it) == chat.account.as_ref())
            && self.folder.as_ref().is_none_or(is_inside)
            && self.before.is_none_or(|time| chat.last_activity < time)
    }
}

impl EarlierList {
    /// Takes in the chats that pass `filter`, and keeps the newest `limit` of all.
    pub fn add(
        &mut self,
        mut chats: Vec<EarlierChat>,
        filter: &EarlierFilter,
        limit: Option<usize>,
    ) {
        let agents: HashSet<_> =
            chats.iter().flat_map(|chat| chat.account.iter().chain([&chat.agent])).collect();
        self.agents.extend(agents.into_iter().cloned());
        let folders = chats.iter().filter_map(|chat| Some(chat.folder.as_ref()?.as_os_str()));
        self.folders.extend(folders.collect::<HashSet<_>>().into_iter().map(PathBuf::from));
        chats.retain(|chat| filter.passes(chat));
        self.total += chats.len();
        self.chats.append(&mut chats);
        self.chats.sort_unstable_by(|a, b| (b.last_activity, &a.id).cmp(&(a.last_activity, &b.id)));
        self.chats.truncate(limit.unwrap_or(usize::MAX));
    }
}
