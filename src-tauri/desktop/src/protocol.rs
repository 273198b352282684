//! What a page can ask of the desktop, and what the desktop tells a page.

use std::path::PathBuf;

use model::{Attachment, ChatId, Closing, Deadlines, PathNote, Receipt, SpaceId, TimeLeft};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The argument of the `desktop` command.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
#[ts(export)]
pub enum DesktopRequest {
    /// Returns a `DesktopInfo`.
    Info {},
    /// Lets in the keys that only edit text, since the field in the page's HTML has the caret.
    TakeText {},
    /// Returns the `WindowCommand[]` that came before this page did.
    FirstCommands {},
    /// Lets in the keys that were typed meanwhile. Waits, then returns a `WindowCommand[]`.
    Commands {},
    /// Returns the `Losses` to ask about first, or null. `unsent`: it has a draft in this page.
    Losses {
        closing: Closing,
        unsent: bool,
    },
    /// Returns `TimesLeft`.
    TimeLeft {
        deadlines: Vec<Deadlines>,
    },
    /// Whether this page holds a draft that would go with it. The engine gets a draft's text only
    /// after a pause, and never its attachments.
    SetUnsent {
        unsent: bool,
    },
    /// Copies text, marked as not for the clipboard's history.
    CopyPrivately {
        text: String,
    },
    /// Closes this window without asking, which purges an incognito one.
    CloseWindow {},
    /// Main window only. Frees its page, if it is hidden. The next one opens on `chat`.
    Unload {
        chat: Option<ChatId>,
    },
    /// Launcher only. Returns the text that is selected in any program, or the clipboard's, or null.
    ReadText {
        selection: bool,
    },
    /// Launcher only. Carries on in the window of `space`, or in the main one.
    HandOver {
        space: Option<SpaceId>,
        chat: Option<ChatId>,
        unsent: Unsent,
    },
    /// Opens an http, https or mailto link in the system's program for it.
    OpenLink {
        url: String,
    },
    /// Opens the chat's folder in the file manager.
    OpenFolder {
        chat: ChatId,
    },
    /// Opens a saved chat in the user's terminal program. Returns false if there is none.
    OpenTerminal {
        chat: ChatId,
    },
    /// Opens a file in the user's program for it, or else shows its folder. It never runs one.
    OpenFile {
        path: PathBuf,
        #[ts(optional)]
        line: Option<u32>,
    },
    /// Makes this window wider by a factor, as far as its screen allows.
    Widen {
        factor: f64,
    },
    /// Returns a path, or null.
    PickFolder {},
    /// Returns paths.
    PickFiles {},
    /// Asks where to save a chat or an Earlier one as Markdown. Returns the path, or null.
    Export {
        id: String,
    },
    /// Asks where to save the masked list of keys to rotate. Returns the path, or null.
    SaveKeyList {
        text: String,
    },
    /// Asks where to save it. Returns the path, or null.
    SaveReceipt {
        receipt: Box<Receipt>,
    },
    /// From 0.25 to 5. It lasts as long as the window.
    SetZoom {
        factor: f64,
    },
    SetAutostart {
        enabled: bool,
    },
    /// The user has read how many changes went at a logout.
    DismissLost {},
}

impl DesktopRequest {
    /// Which windows may ask for it. A new request has to be listed before this compiles.
    pub fn is_allowed(&self, incognito: bool, launcher: bool) -> bool {
        match self {
            Self::ReadText { .. } | Self::HandOver { .. } => launcher,
            Self::Info {}
            | Self::TakeText {}
            | Self::FirstCommands {}
            | Self::Commands {}
            | Self::Losses { .. }
            | Self::TimeLeft { .. }
            | Self::SetUnsent { .. }
            | Self::CloseWindow {}
            | Self::OpenLink { .. }
            | Self::OpenFolder { .. }
            | Self::OpenFile { .. }
            | Self::Widen { .. }
            | Self::PickFolder {}
            | Self::PickFiles {}
            | Self::Export { .. }
            | Self::SaveReceipt { .. }
            | Self::SetZoom { .. } => true,
            Self::CopyPrivately { .. } => incognito,
            Self::Unload { .. } => !incognito && !launcher,
            Self::OpenTerminal { .. } => !incognito,
            Self::SetAutostart { .. } | Self::DismissLost {} | Self::SaveKeyList { .. } => {
                !incognito
            }
        }
    }
}

/// A draft on its way between windows. It is stored nowhere.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Unsent {
    pub typed: String,
    pub pastes: Vec<String>,
    pub attachments: Vec<Attachment>,
}

/// One for each chat that was asked about. Null if it never expires.
#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct TimesLeft(pub Vec<Option<TimeLeft>>);

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct DesktopInfo {
    /// Set in an incognito window.
    pub space: Option<SpaceId>,
    /// What `~` stands for.
    pub home: Option<String>,
    /// Without a tray host, the main window lists what expires and offers Quit.
    pub tray: bool,
    pub autostart: bool,
    /// How many waiting changes went at a logout.
    pub lost_changes: usize,
    /// On Wayland, only the desktop can keep a window on top.
    pub can_stay_on_top: bool,
    /// The keys that bring up the launcher, if any do.
    pub shortcut: Option<String>,
    /// Why the global shortcuts don't work, and which commands to bind instead.
    pub shortcut_problem: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
#[ts(export)]
pub enum WindowCommand {
    FocusComposer,
    /// To the launcher: the global shortcut was pressed.
    Summon,
    /// To the launcher.
    Hidden,
    /// From the launcher.
    TakeOver {
        chat: Option<ChatId>,
        unsent: Unsent,
    },
    NewChat,
    ShowChat {
        chat: ChatId,
    },
    ShowEarlier {
        id: String,
    },
    /// Show the list of chats that expire soon.
    ShowExpiring,
    ShowReceipts,
    /// Show Secrets, with this chat's first.
    ShowSecrets {
        chat: String,
    },
    /// Show what is held, and these files that a space left in a project.
    Review {
        left: Vec<PathNote>,
    },
    ConfirmDelete {
        chat: ChatId,
    },
    /// The close button was pressed, and work would be destroyed.
    ConfirmClose,
    /// Likewise for the tray's Quit.
    ConfirmQuit,
    FilesDropped {
        paths: Vec<PathBuf>,
    },
    /// What `info` returns has changed.
    InfoChanged,
}
