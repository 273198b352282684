use std::path::PathBuf;

use jiff::Timestamp;

use super::{PathNote, data};

data! {
    /// One key, token or password, however many chats hold it. Its value is never in a reply.
    pub struct Secret {
        /// Made from the value, so it is the same at every search.
        pub id: String,
        pub kind: String,
        pub masked: String,
        /// The variable or the host that it was seen with.
        pub label: Option<String>,
        /// The most recently active first.
        pub chats: Vec<String>,
        /// Those that hold it and belong to no one chat, such as a log.
        pub files: Vec<PathBuf>,
        #[ts(type = "string")]
        pub first_seen: Timestamp,
        #[ts(type = "string")]
        pub last_seen: Timestamp,
        /// The provider's page for revoking it.
        pub revoke: Option<String>,
    }

    pub struct SecretChat {
        pub id: String,
        pub agent: String,
        pub title: String,
        /// It is one of Sennight's own.
        pub saved: bool,
    }

    pub struct SecretList {
        /// The most recently seen first.
        pub secrets: Vec<Secret>,
        /// The chats that those name.
        pub chats: Vec<SecretChat>,
        pub unreadable: Vec<PathNote>,
    }

    /// What a message holds that looks like a secret, and how it could be passed instead.
    pub struct KeyOffer {
        pub keys: Vec<OfferedKey>,
        /// Otherwise its file would be in the user's temporary folder.
        pub in_ram: bool,
    }

    pub struct OfferedKey {
        pub kind: String,
        pub masked: String,
    }
}
