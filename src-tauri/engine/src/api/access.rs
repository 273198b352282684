//! Who may call what. Each method is listed here, so a new one is open to nobody until it is.

use model::{ChatId, Error, Request, Result, SpaceId};

use super::{Client, Scope};
use crate::space::Enclosing;
use crate::store::no_such_chat;

enum Needs {
    Nothing,
    Socket,
    Shell,
    /// The shell or a page.
    Desktop,
    /// It acts on saved chats or settings, which are no business of an incognito page.
    NoIncognitoPage,
    /// It reads or changes what a chat holds.
    Chat(ChatId),
    /// It puts text into a chat and reads none, so the chat's id is enough.
    ChatsId(ChatId),
    /// It follows a turn: this one, or any.
    Turn(ChatId, Option<u64>),
}

fn needs(request: &Request) -> Needs {
    use Request as Q;
    match *request {
        Q::Introduce { .. } | Q::SpaceOpen { .. } | Q::StartOutside { .. } => Needs::Socket,
        Q::ReceiptAdd { .. } => Needs::Socket,
        Q::ChatResumable { .. } | Q::ChatLend { .. } | Q::ChatReturned { .. } => Needs::Socket,
        Q::SpaceIsOpen { .. } | Q::SetOnShow { .. } => Needs::Shell,
        Q::SecretWatch {} => Needs::Shell,
        Q::Losses { .. } => Needs::Desktop,

        Q::Sweep {}
        | Q::ExpiryNews {}
        | Q::ReceiptList {}
        | Q::AgentOffers {}
        | Q::HeldList {}
        | Q::HeldLost {}
        | Q::HeldDiff { .. }
        | Q::HeldKeep { .. }
        | Q::HeldDiscard { .. }
        | Q::AgentAdd { .. }
        | Q::AccountOffers {}
        | Q::AccountAdd { .. }
        | Q::FolderSet { .. }
        | Q::FolderRemove { .. }
        | Q::AgentChatCount { .. }
        | Q::AgentRemove { .. }
        | Q::EarlierKeep { .. }
        | Q::EarlierAtRisk {}
        | Q::SecretList {}
        | Q::RedactPlan { .. }
        | Q::Redact { .. }
        | Q::LocalChoose { .. }
        | Q::SettingsSet { .. } => Needs::NoIncognitoPage,

        Q::ChatSwitch { chat, .. }
        | Q::ChatOpen { chat }
        | Q::ChatEntries { chat, .. }
        | Q::ChatWake { chat }
        | Q::ChatStop { chat, turn: None }
        | Q::ChatRetry { chat }
        | Q::ChatUnqueue { chat, .. }
        | Q::ChatSteer { chat, .. }
        | Q::ChatFork { chat, .. }
        | Q::ChatChanges { chat }
        | Q::ChatImage { chat, .. }
        | Q::ChatSentImage { chat, .. }
        | Q::ChatSetOption { chat, .. }
        | Q::ChatSetDraft { chat, .. }
        | Q::ChatKeyOffer { chat, .. }
        | Q::ChatSeen { chat }
        | Q::ChatRename { chat, .. }
        | Q::ChatSave { chat }
        | Q::ChatExported { chat, .. }
        | Q::ChatFiles { chat, .. } => Needs::Chat(chat),
        Q::ChatSend { chat, .. } | Q::ChatSetModel { chat, .. } => Needs::ChatsId(chat),
        Q::ChatProgress { chat, turn, .. } | Q::ChatStop { chat, turn: Some(turn) } => {
            Needs::Turn(chat, Some(turn))
        }
        Q::ChatAnswer { chat, .. } => Needs::Turn(chat, None),

        // Each of these keeps to the caller's scope by itself, or tells nothing of any chat.
        Q::Status {}
        | Q::Subscribe {}
        | Q::Events {}
        | Q::ChatList { .. }
        | Q::ChatCreate { .. }
        | Q::ChatPlan { .. }
        | Q::FolderRule { .. }
        | Q::ChatKeep { .. }
        | Q::ChatArchive { .. }
        | Q::ChatPutAway { .. }
        | Q::ChatExtend { .. }
        | Q::ChatDelete { .. }
        | Q::ChatShow { .. }
        | Q::ChatExport { .. }
        | Q::ChatSearch { .. }
        | Q::WorkspacePurge { .. }
        | Q::LayerCheck {}
        | Q::LocalServers {}
        | Q::DeleteLeft { .. }
        | Q::TerminalOpen { .. }
        | Q::TerminalList {}
        | Q::TerminalRead { .. }
        | Q::TerminalWrite { .. }
        | Q::TerminalResize { .. }
        | Q::TerminalClose { .. }
        | Q::AgentList {}
        | Q::AgentCheck { .. }
        | Q::AgentInstall { .. }
        | Q::AgentSignIn { .. }
        | Q::SettingsGet {}
        | Q::EarlierList { .. }
        | Q::ChatFind { .. }
        | Q::EarlierRead { .. }
        | Q::EarlierStorage {}
        | Q::ForgetPlan { .. }
        | Q::Forget { .. }
        | Q::WorkProgress {}
        | Q::WorkStop {}
        | Q::WindowShow { .. }
        | Q::WindowLauncher { .. }
        | Q::WindowOpen { .. }
        | Q::WindowIncognito { .. }
        | Q::Quit {} => Needs::Nothing,
    }
}

impl Client {
    pub(super) fn check_access(&self, request: &Request) -> Result<()> {
        let require = |allowed: bool, error: Error| if allowed { Ok(()) } else { Err(error) };
        let may_read = |id| self.chat(id).map(|chat| self.may_read(chat.incognito()));
        let desktop_only = || Error::invalid("Only Sennight's desktop can do that.");
        match needs(request) {
            Needs::Nothing => Ok(()),
            Needs::Socket => {
                require(self.scope == Scope::Socket, Error::invalid("A window can't do that."))
            }
            Needs::Shell => require(self.scope == Scope::Shell, desktop_only()),
            Needs::Desktop => require(self.scope != Scope::Socket, desktop_only()),
            Needs::NoIncognitoPage => {
                require(self.may_reach(None), Error::invalid("Do this in the main window."))
            }
            Needs::Chat(id) => require(may_read(id)?, no_such_chat(id)),
            Needs::ChatsId(id) => self.check_text_stays_in(self.chat(id)?.incognito()),
            Needs::Turn(id, turn) => {
                require(self.has_sent(id, turn) || may_read(id)?, no_such_chat(id))
            }
        }
    }

    /// Whether it may act at all on what is in this incognito space or, with `None`, is saved.
    pub(super) fn may_reach(&self, space: Option<SpaceId>) -> bool {
        match self.scope {
            Scope::Socket | Scope::Shell => true,
            Scope::Main => space.is_none(),
            Scope::Incognito(own) => space == Some(own),
        }
    }

    /// An id opens no incognito space to a program: it must have opened that one, or run in it.
    pub(super) fn may_read(&self, space: Option<SpaceId>) -> bool {
        match (self.scope, space) {
            (Scope::Socket, Some(id)) => self.has_opened(id) || self.enclosing().space() == space,
            _ => self.may_reach(space),
        }
    }

    /// What a program in an incognito space says stays there, or in a space that it has opened.
    pub(super) fn check_text_stays_in(&self, target: Option<SpaceId>) -> Result<()> {
        let why = match self.enclosing() {
            _ if target.is_some_and(|target| self.has_opened(target)) => return Ok(()),
            Enclosing::None => return Ok(()),
            Enclosing::Space(own) if target == Some(own) => return Ok(()),
            Enclosing::Space(_) => "From inside an incognito window or run, `ask` stays in there.",
            Enclosing::OutOfReach => {
                "This command runs in an incognito window or run that has closed, or that can't be \
                 found without its XDG_RUNTIME_DIR, so nothing was sent. `ask --incognito` works."
            }
        };
        Err(Error::invalid(why))
    }
}
