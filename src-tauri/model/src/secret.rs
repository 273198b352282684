use std::path::PathBuf;

use jiff::Timestamp;

use super::{Blocked, ChatStore, EarlierChat, PathNote, data};

data! {
    /// One key, token or password, however many chats hold it. Its value is never in a reply.
    pub struct Secret {
        /// Made from the value, so it is the same at every search.
        pub id: String,
        pub kind: String,
        pub masked: String,
        /// The variable or the host that it was seen with.
        pub label: Option<String>,
        /// It may be no credential, and so is no part of "all".
        pub doubtful: bool,
        /// Where it was seen, masked, if it is doubtful or `masked` shows none of it.
        pub line: Option<String>,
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

    /// New secrets in one chat. It holds nothing that is made from their values, not even an id.
    pub struct Landing {
        pub chat: String,
        /// Its agent's title.
        pub agent: String,
        /// One for each secret.
        pub kinds: Vec<String>,
    }

    pub struct SecretChat {
        pub id: String,
        pub agent: String,
        pub title: String,
        /// It is one of Sennight's own.
        pub saved: bool,
    }

    pub struct SecretList {
        /// The most recently seen first, and the doubtful ones last.
        pub secrets: Vec<Secret>,
        /// The chats that those name.
        pub chats: Vec<SecretChat>,
        /// Where they were looked for.
        pub stores: Vec<ChatStore>,
        /// Other tools' folders, which are there and are not read.
        pub passed_over: Vec<PathNote>,
        pub unreadable: Vec<PathNote>,
    }

    /// What a redaction would do.
    #[derive(Default)]
    pub struct RedactPlan {
        /// Each has its first place as its snippet, masked.
        pub chats: Vec<EarlierChat>,
        /// Every file that would change.
        pub files: Vec<RedactedFile>,
        pub blocked: Vec<Blocked>,
        /// What is already known to keep a copy, and why.
        pub stays: Vec<PathNote>,
    }

    pub struct RedactedFile {
        pub path: PathBuf,
        pub what: String,
        /// Zero for a database that holds one only in its freed pages.
        pub places: usize,
        /// The first place in it that is no chat's, masked. Such a file is ticked by its path.
        pub line: Option<String>,
    }

    /// What a message holds that looks like a secret, and how it could be passed instead.
    pub struct KeyOffer {
        pub keys: Vec<OfferedKey>,
        /// Otherwise its file would be in the user's temporary folder.
        pub in_ram: bool,
        /// What masking would replace: secrets, personal details and the user's terms.
        pub maskable: Vec<Maskable>,
        /// How many more it would replace.
        pub unlisted: usize,
        /// All of them, such as "1 secret, 2 emails".
        pub summary: String,
    }

    pub struct Maskable {
        pub id: String,
        /// The value, or a little of it if it is a secret.
        pub shown: String,
        pub placeholder: String,
    }

    /// What to do with the secrets in a message.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum KeyChoice {
        /// Send the path of a file that holds each.
        File,
        /// Send placeholders for them, and for personal details.
        Mask,
        Typed,
    }

    pub struct OfferedKey {
        pub kind: String,
        pub masked: String,
    }
}

/// In the error with which a masked chat holds back its first message after a restart.
pub const SECRETS_FORGOTTEN: &str = "Since Sennight restarted, this chat no longer knows the \
    secrets and cookies that it masked, so it may miss one that you type again. Write its \
    placeholder instead.";
