//! Every method of the API, with its parameters and its result.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::*;

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* } -> $result:ty;)*) => {
        #[derive(Debug, Clone, Serialize, Deserialize, TS)]
        #[serde(tag = "method", content = "params", rename_all = "snake_case", deny_unknown_fields)]
        #[ts(export, optional_fields = nullable)]
        pub enum Request {
            $($(#[$doc])* $name { $($(#[$attribute])* $field: $type),* },)*
        }

        /// Pairs each method with its result. Only the result goes to the caller.
        #[derive(Debug, TS)]
        #[ts(export, tag = "method", content = "result", rename_all = "snake_case")]
        pub enum Reply {
            $($name($result),)*
        }

        impl Serialize for Reply {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$name(result) => result.serialize(serializer),)*
                }
            }
        }
    };
}

methods! {
    Status {} -> EngineStatus;
    /// Socket only: the caller's variables, which the chats and windows that it asks for start
    /// from. They are never stored.
    Introduce { #[ts(type = "unknown")] variables: Vec<(OsString, OsString)> } -> ();
    /// Starts collecting events for this caller, and ends its previous subscription.
    Subscribe {} -> ();
    /// Waits for events and returns all that have gathered. Empty: the subscription has ended.
    Events {} -> Vec<Event>;

    /// The tabs and those put away, most recently active first; in an incognito window, its own chats.
    /// `all` adds archived, settings and automation chats. `expiring` keeps those with under
    /// 48 hours left, soonest first.
    ChatList { all: Option<bool>, expiring: Option<bool> } -> Vec<Chat>;
    /// Makes a chat and starts its agent. `from` copies a chat or an Earlier one; a copy of an
    /// incognito chat stays in its space. Only the socket may name a `space`.
    /// With `local` it reaches only the model of that name or, if that is empty, the one in the
    /// settings. A copy of a local chat is local.
    ChatCreate {
        put_away: Option<bool>,
        agent: Option<String>,
        dir: Option<PathBuf>,
        kind: Option<Kind>,
        space: Option<SpaceId>,
        local: Option<String>,
        from: Option<String>
    } -> Chat;
    /// What `chat_create` would do. `near` is the caller's own folder, whose rule holds for a
    /// chat that has none.
    ChatPlan {
        agent: Option<String>,
        dir: Option<PathBuf>,
        space: Option<SpaceId>,
        from: Option<String>,
        near: Option<PathBuf>
    } -> ChatPlan;
    /// Replaces a chat that no agent has answered yet by one with another agent or folder.
    /// The draft and anything already sent move over. `scratch` gives up a chosen folder.
    ChatSwitch { chat: ChatId, agent: Option<String>, dir: Option<PathBuf>, scratch: Option<bool> } -> Switched;
    /// Starts no agent and is no activity.
    ChatOpen { chat: ChatId } -> ChatView;
    ChatEntries { chat: ChatId, start: usize, end: usize } -> Vec<Entry>;
    /// Starts a restored chat's agent ahead of the message that is being typed.
    ChatWake { chat: ChatId } -> ();
    /// Returns the turn's number at once. During a turn the message is queued.
    /// With no `keys`, each is passed as a file and a notice says so. `unmasked` has an offer's ids.
    /// `near` is the caller's own folder, whose terms are masked in a chat that has none.
    ChatSend {
        chat: ChatId,
        text: String,
        attachments: Option<Vec<Attachment>>,
        keys: Option<KeyChoice>,
        unmasked: Option<Vec<String>>,
        near: Option<PathBuf>
    } -> u64;
    /// The secrets and personal details in a message. Ask before sending it.
    ChatKeyOffer { chat: ChatId, text: String, attachments: Option<Vec<Attachment>> } -> KeyOffer;
    /// Waits until a turn has more to tell. A turn that failed gives its error.
    ChatProgress { chat: ChatId, turn: u64, cursor: Option<Cursor> } -> Progress;
    /// Ends the running turn, or just `turn`, within five seconds.
    ChatStop { chat: ChatId, turn: Option<u64> } -> ();
    /// Sends the failed message again, or starts the agent again if there is none.
    ChatRetry { chat: ChatId } -> ();
    /// Takes a queued message back and returns its text.
    ChatUnqueue { chat: ChatId, turn: u64 } -> String;
    /// Gives a queued message to the running turn, if the agent can take it. While the agent waits
    /// for permission, it rejects that step and ends the turn, and the message goes next.
    ChatSteer { chat: ChatId, turn: u64 } -> ();
    /// Copies a chat as it was before the entry with this index, and starts its agent.
    ChatFork { chat: ChatId, before: usize } -> Chat;
    /// It changes nothing in the chat's folder.
    ChatChanges { chat: ChatId } -> Changes;
    /// An image file of up to 5 MB, as a `data:` address.
    ChatImage { chat: ChatId, path: PathBuf } -> Option<String>;
    /// Likewise, an image that was sent with a message.
    ChatSentImage { chat: ChatId, entry: usize, position: usize } -> Option<String>;
    ChatAnswer { chat: ChatId, request: u64, answer: Answer } -> ();
    ChatSetOption { chat: ChatId, option: String, value: String } -> ();
    /// Starts the agent, and picks the model of this id or name among those that it offers.
    ChatSetModel { chat: ChatId, model: String } -> ();
    /// A window's own `chat_send` clears it, and no other caller's.
    ChatSetDraft { chat: ChatId, text: String } -> ();
    ChatSeen { chat: ChatId } -> ();
    ChatRename { chat: ChatId, name: String } -> Chat;
    ChatKeep { chat: ChatId, keep: bool } -> Chat;
    ChatArchive { chat: ChatId, archive: bool } -> Chat;
    /// Hides its tab, or shows it again. It stays listed, and still expires.
    ChatPutAway { chat: ChatId, put_away: bool } -> Chat;
    /// Socket only: the chats that an agent's own `--resume` can mean in `dir`, latest first.
    /// `named` is a session's id, or a part of a name.
    ChatResumable { agent: String, dir: PathBuf, named: Option<String> } -> Vec<Chat>;
    /// Socket only: gives `chat`, or a new one, to a terminal. The caller locks it and hangs up,
    /// and has it until the lock is free.
    ChatLend { chat: Option<ChatId>, agent: Option<String>, dir: Option<PathBuf>, holder: Holder } -> Lent;
    /// Socket only: waits until a chat that was just unlocked is back. Null: it was never used, and has gone.
    ChatReturned { chat: ChatId } -> Option<Chat>;
    /// Another week.
    ChatExtend { chat: ChatId } -> Chat;
    /// "Save as quick chat": copies an incognito chat out of its space.
    ChatSave { chat: ChatId } -> ();
    /// Purges a saved chat, or one chat of an incognito space.
    ChatDelete { chat: ChatId } -> Receipt;
    /// Paths in the chat's folder, relative to it, for `@`.
    ChatFiles { chat: ChatId, query: String } -> Vec<String>;
    /// A chat or an Earlier one, with `messages`, a piece at a time.
    ChatShow { id: String, start: Option<usize> } -> Shown;
    /// A chat or an Earlier one, as Markdown, a piece at a time.
    ChatExport { id: String, cursor: Option<ExportCursor> } -> Exported;
    /// Searches the names and text of the chats that `chat_list` with `all` gives this caller.
    ChatSearch { text: String, limit: Option<usize> } -> Vec<ChatHit>;
    Sweep {} -> Swept;
    /// For a caller that tells a person. Each expired chat is counted once.
    ExpiryNews {} -> ExpiryNews;

    /// Socket only: an incognito space with no window, purged when the connection closes.
    SpaceOpen { local: Option<String> } -> SpaceId;
    /// A window may purge only its own space, or retry a purge that failed.
    WorkspacePurge { #[serde(rename = "workspaceId")] workspace_id: String } -> Receipt;
    /// Those of incognito windows, commands, deleted chats and reviews, newest first.
    ReceiptList {} -> Vec<PastReceipt>;
    /// Socket only: the receipt of a `run`, to be listed with the others.
    ReceiptAdd { receipt: Receipt } -> ();

    /// Tries to build a layer. Null, or why none can be.
    LayerCheck {} -> Option<String>;
    /// Socket only: starts a program outside the caller's layer, and returns its exit code.
    StartOutside {
        #[ts(type = "unknown")] words: Vec<OsString>,
        #[ts(type = "unknown")] variables: Vec<(OsString, OsString)>,
        #[ts(type = "unknown")] folder: OsString
    } -> i32;
    /// Oldest first.
    HeldList {} -> Vec<HeldChange>;
    /// Each line starts with `+`, `-`, a space, or `@` for a heading.
    HeldDiff { id: String } -> String;
    /// Overwrites nothing newer: the held version is then saved beside it.
    HeldKeep { ids: Vec<String> } -> Receipt;
    /// With `always`, later changes at their paths are discarded unasked.
    HeldDiscard { ids: Vec<String>, always: Option<bool> } -> Receipt;
    /// How many went with the RAM at a logout. For a caller that tells a person: each is counted once.
    HeldLost {} -> usize;
    /// Deletes a file that a receipt lists as `left`.
    DeleteLeft { path: PathBuf } -> Receipt;
    /// Has an incognito space's receipt say where a chat of it was exported to.
    ChatExported { chat: ChatId, path: PathBuf } -> ();

    /// Incognito windows only. With `no_layer`, sudo and snaps work in it.
    TerminalOpen { cols: u16, rows: u16, no_layer: Option<bool> } -> Terminal;
    TerminalList {} -> Vec<Terminal>;
    /// Waits for output after `offset`. Zero replays the scrollback.
    TerminalRead { terminal: TerminalId, offset: u64 } -> TerminalOutput;
    /// Wait for each write before the next, to keep their order.
    TerminalWrite { terminal: TerminalId, text: String } -> ();
    TerminalResize { terminal: TerminalId, cols: u16, rows: u16 } -> ();
    TerminalClose { terminal: TerminalId } -> Receipt;

    /// The last known states. It makes no handshake.
    AgentList {} -> Vec<AgentInfo>;
    /// Makes a real handshake, in a space of its own.
    AgentCheck { name: String } -> AgentInfo;
    /// The agents that one click adds, less those that have been added. It makes no handshake.
    AgentOffers {} -> Vec<AgentInfo>;
    /// Installs the adapter, or an agent of `agent_offers` once it is added. Progress arrives as `agent_updated`.
    AgentInstall { name: String } -> AgentInfo;
    /// Signs in with the user's real home. A method that needs a terminal returns one to show.
    AgentSignIn { name: String, method: String } -> Option<Terminal>;
    AgentAdd { name: String, command: Vec<String>, home_env: Option<String>, share: Option<Vec<String>> } -> ();
    /// How many quick chats `agent_remove` would delete.
    AgentChatCount { name: String } -> usize;
    AgentRemove { name: String } -> Swept;
    AccountOffers {} -> Vec<AccountOffer>;
    /// Adds a profile with a folder of its own, new or found, and returns its name.
    AccountAdd { agent: String, name: String } -> String;
    FolderRule { dir: PathBuf } -> FolderRule;
    /// Gives the folder a table if it has none. An empty `agent` takes that choice back.
    FolderSet { dir: PathBuf, agent: Option<String>, incognito: Option<bool> } -> Settings;
    FolderRemove { dir: PathBuf } -> Settings;
    /// Asks this machine's usual ports for model servers.
    LocalServers {} -> Vec<LocalServer>;
    /// Makes this the model of local chats that name none.
    LocalChoose { model: LocalModel } -> Settings;
    SettingsGet {} -> Settings;
    SettingsSet {
        theme: Option<Theme>,
        default_agent: Option<String>,
        quick_shortcut: Option<String>,
        incognito_shortcut: Option<String>,
        watch_secrets: Option<bool>,
        stay_on_top: Option<bool>
    } -> Settings;

    /// Lists, or with `text` searches. `skip_open` leaves out of a list the chats that are
    /// continued in a tab. `saved` adds our own: those that match or are in the filter's
    /// folder, or else those that are no tab.
    EarlierList {
        text: Option<String>,
        whole_words: Option<bool>,
        limit: Option<usize>,
        skip_open: Option<bool>,
        saved: Option<bool>,
        filter: Option<EarlierFilter>
    } -> EarlierList;
    /// The indexes of the entries that show `text`, in a chat or an Earlier one.
    ChatFind { id: String, text: String } -> Vec<usize>;
    /// Reads a chat; with no range, its last entries. Read again on `earlier_changed`.
    EarlierRead { id: String, start: Option<usize>, end: Option<usize> } -> EarlierView;
    /// Copies an Earlier chat into a kept one, unless it has such a copy. It starts no agent.
    EarlierKeep { id: String } -> Chat;
    /// The chats that the user has named, their agent will delete and have no kept copy, soonest first.
    EarlierAtRisk {} -> Vec<EarlierChat>;
    /// The largest first.
    EarlierStorage {} -> Vec<ToolStorage>;
    /// Each id is an Earlier chat's or a saved one's, or the start of just one. With `dir`, the
    /// folders and entries that are named after it go too: `agent`'s, or else every agent's.
    /// With `by_age`, a folder that may be a backup is passed over, unless `agent` names it.
    ForgetPlan {
        ids: Vec<String>,
        dir: Option<PathBuf>,
        agent: Option<String>,
        by_age: Option<bool>
    } -> ForgetPlan;
    /// With `leave_shared`, a chat goes even if its page on the web could not be taken down.
    Forget {
        ids: Vec<String>,
        dir: Option<PathBuf>,
        agent: Option<String>,
        by_age: Option<bool>,
        leave_shared: Option<bool>
    } -> Receipt;

    /// The secrets in every chat that is stored, ours and other programs'.
    SecretList {} -> SecretList;
    /// Shell only: has `secrets_landed` sent, for as long as this call lasts and the setting is on.
    SecretWatch {} -> ();
    /// `only` limits it to these chats, by id, and to these files of no chat, by path.
    RedactPlan { ids: Vec<String>, text: Option<String>, only: Option<Vec<String>> } -> RedactPlan;
    /// Overwrites the secrets with these ids, or else `text`, and keeps the chats. The receipt
    /// counts the chats and the files that were changed.
    Redact { ids: Vec<String>, text: Option<String>, only: Option<Vec<String>> } -> Receipt;
    /// How far this caller's oldest search, Forget or redaction has come, if one is running.
    WorkProgress {} -> Option<Work>;
    /// Each of those then answers soon, with an error or with the receipt of what it had done.
    WorkStop {} -> ();

    /// Shows the quick-chat window, or with `tray` only the tray icon. `display` holds the
    /// caller's display variables, for an engine that has no desktop yet.
    WindowShow { tray: Option<bool>, display: Option<BTreeMap<String, String>> } -> ();
    /// Shows the launcher, or hides it if it is in front.
    WindowLauncher { display: Option<BTreeMap<String, String>> } -> ();
    /// Shows a chat, an Earlier one too. With no `id`, starts one in `dir` and shows that.
    WindowOpen { id: Option<String>, dir: Option<PathBuf>, display: Option<BTreeMap<String, String>> } -> String;
    /// Opens an incognito window on a first chat, or with `terminal` on a terminal.
    /// With `no_hooks`, its agents start without hooks, plugins and MCP servers.
    WindowIncognito {
        agent: Option<String>,
        dir: Option<PathBuf>,
        from: Option<String>,
        terminal: Option<bool>,
        no_hooks: Option<bool>,
        no_layer: Option<bool>,
        sealed: Option<bool>,
        local: Option<String>,
        display: Option<BTreeMap<String, String>>
    } -> SpaceId;
    /// Desktop only: what closing would destroy, or null if there is no need to ask.
    /// `unsent`: a page holds a draft for it that the engine has not been given.
    Losses { closing: Closing, unsent: bool } -> Option<Losses>;
    /// Shell only. False once its purge has begun.
    SpaceIsOpen { space: SpaceId } -> bool;
    /// Shell only: whether expiry's warning can be seen, in the tray or a window.
    SetOnShow { on_show: bool } -> ();
    /// Returns when every incognito space is purged.
    Quit {} -> Vec<Receipt>;
}

crate::data! {
    /// `Chat`'s fields for a saved chat or an Earlier one, whose id is no UUID of ours.
    pub struct Shown {
        #[serde(flatten)]
        #[ts(skip)]
        pub chat: serde_json::Map<String, serde_json::Value>,
        pub messages: Vec<Message>,
        /// What a window shows between them, such as an error or a damaged record.
        pub notices: Vec<String>,
        /// The `start` of the next piece, unless this is the last.
        pub next: Option<usize>,
    }

    pub struct Exported {
        pub markdown: String,
        /// Where the next piece starts, unless this is the last.
        pub next: Option<ExportCursor>,
    }

    #[derive(Copy, Default)]
    pub struct ExportCursor {
        pub entry: usize,
        /// Whether the user spoke last, once anyone has.
        pub by_user: Option<bool>,
    }
}
