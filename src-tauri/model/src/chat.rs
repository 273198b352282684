use std::path::PathBuf;

use jiff::Timestamp;

use super::{ChatId, Entry, Error, Session, data};

data! {
    #[derive(Copy, Eq, Default)]
    #[serde(rename_all = "snake_case")]
    pub enum Kind {
        #[default]
        Quick,
        Kept,
        Settings,
        Automation,
    }

    pub struct Chat {
        pub id: ChatId,
        pub name: String,
        pub kind: Kind,
        pub archived: bool,
        /// It is among a window's tabs.
        pub tab: bool,
        /// It is in the plain `list`, as the tabs are, but has no tab.
        pub put_away: bool,
        /// Set while it is open in its agent's own terminal interface.
        pub terminal: Option<Holder>,
        pub agent: String,
        /// The working directory.
        pub folder: PathBuf,
        /// A turn is running now.
        pub running: bool,
        #[ts(type = "string")]
        pub last_activity: Timestamp,
        /// Null for a chat that never expires, and for an incognito one.
        #[ts(type = "string | null")]
        pub expires_at: Option<Timestamp>,
        /// Set once a sweep has found the chat overdue: the end of its last warning.
        #[ts(type = "string | null")]
        pub deletes_at: Option<Timestamp>,
        /// `folder` is the space's own, and goes with it.
        pub scratch: bool,
        /// It is saved, and files in its scratch folder would go with it.
        pub has_files: bool,
        /// Nothing has been sent yet.
        pub empty: bool,
        /// The agent is waiting for the user's answer.
        pub waiting: bool,
        /// A turn ended that no window has shown.
        pub unseen: bool,
        /// Set if it reaches this model and nothing else.
        pub local: Option<super::LocalModel>,
        /// Each message is masked, unless it is sent as typed.
        pub masked: bool,
    }

    /// The `sennight` command that has a chat open in a terminal.
    pub struct Holder {
        pub process: u32,
        /// Such as `pts/3`.
        pub tty: Option<String>,
    }

    /// A chat that a terminal may now open.
    pub struct Lent {
        pub chat: Chat,
        /// The agent's session that holds it, unless it has had no answer.
        pub session: Option<String>,
        /// The folder of the account that it began with. Empty stands for the usual one.
        pub account_folder: Option<String>,
    }

    /// The chat that has replaced another.
    pub struct Switched {
        pub chat: Chat,
        /// Messages that got no answer, which now begin its draft.
        pub unanswered: String,
    }

    /// What a window needs to show a chat. `entries` are the last ones, from index `start`.
    pub struct ChatView {
        pub chat: Chat,
        pub session: Session,
        pub draft: String,
        /// Events with this `rev` or a lower one are already reflected here.
        pub rev: u64,
        pub start: usize,
        pub entries: Vec<Entry>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Role {
        User,
        Agent,
        Tool,
    }

    pub struct Message {
        pub role: Role,
        pub text: String,
    }

    /// A saved chat that a search found.
    pub struct ChatHit {
        pub chat: Chat,
        pub snippet: String,
    }

    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Attachment {
        /// A file that stays where it is.
        Path { path: PathBuf },
        /// Pasted bytes, in base64. They are kept in the chat's space.
        Data { name: String, mime: String, data: String },
    }

    /// How far a caller has read a turn.
    #[derive(Copy, Default)]
    pub struct Cursor {
        pub entry: usize,
        pub byte: usize,
        /// A blank line is due before more text.
        pub gap: bool,
        pub request: u64,
    }

    /// What a turn has produced since a cursor.
    pub struct Progress {
        pub text: String,
        /// Tool titles and notices.
        pub notes: Vec<String>,
        pub requests: Vec<super::AgentRequest>,
        pub cursor: Cursor,
        /// Set when the turn is over.
        pub stop_reason: Option<String>,
    }
}

impl Holder {
    /// Why nobody else can use the chat.
    pub fn has_it(&self) -> Error {
        let tty = self.tty.as_ref().map(|tty| format!("{tty}, ")).unwrap_or_default();
        Error::failed(format!(
            "This chat is open in a terminal ({tty}process {}). Exit the agent there first.",
            self.process
        ))
    }
}
