use super::{AgentInfo, Chat, ChatId, Entry, Landing, Receipt, Session, Settings, SpaceId, data};

data! {
    /// A change. Each caller gets only those that its scope may see.
    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Event {
        /// A chat was made or changed.
        ChatUpdated { chat: Chat },
        ChatDeleted { chat: ChatId },
        /// The entry at `index` was added or replaced.
        Entry { chat: ChatId, rev: u64, index: usize, entry: Entry },
        /// More text for the agent or thought entry at `index`.
        Text { chat: ChatId, rev: u64, index: usize, text: String },
        Session { chat: ChatId, rev: u64, session: Session },
        /// A turn ended or the agent asked something. `space` is set for an incognito chat.
        Attention { chat: ChatId, space: Option<SpaceId>, reason: Attention },
        /// Quick chats have entered their last day, or are overdue. `with_files` of them hold files.
        ExpiryWarning { chats: usize, with_files: usize, last_hour: bool },
        /// Quick chats have expired since anyone was last told.
        Expired { chats: usize },
        /// An incognito space's purge has begun, so its window goes.
        SpaceClosing { space: SpaceId },
        /// An incognito space was purged, or any purge failed.
        Purged { receipt: Receipt },
        /// What `status` returns has changed.
        StatusChanged,
        AgentUpdated { agent: AgentInfo },
        /// The list of agents may have changed too.
        SettingsChanged { settings: Settings },
        /// These Earlier chats appeared, grew or vanished.
        EarlierChanged { ids: Vec<String> },
        /// Sent only while the desktop watches for them.
        SecretsLanded { landing: Landing },
        /// The caller fell behind and events were dropped: load everything again.
        Resync,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Attention {
        Finished,
        Failed,
        NeedsAnswer,
    }
}
