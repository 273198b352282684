//! Asks the shell for windows.

use std::collections::BTreeMap;
use std::path::PathBuf;

use model::{ChatId, Error, Result, SpaceId};
use tokio::sync::oneshot;

use super::Client;
use crate::manager::{NewChat, Opening, Source};
use crate::space::Space;
use crate::space::layers::Wishes;
use crate::store::no_such_chat;

type Display = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Window {
    /// The desktop alone. Unlike `Tray`, it opens no window where there is no tray.
    None,
    Tray,
    Main,
    Launcher,
    Incognito {
        space: SpaceId,
        on_a_terminal: bool,
    },
    /// In the window of its incognito space, if it has one.
    Chat(ChatId, Option<SpaceId>),
    Earlier(String),
}

pub struct WindowRequest {
    pub window: Window,
    /// The caller's display variables.
    pub display: Display,
    /// Answered once the window is there.
    pub done: oneshot::Sender<Result<()>>,
}

impl Client {
    pub(super) async fn show_window(
        &self,
        tray: Option<bool>,
        display: Option<Display>,
    ) -> Result<()> {
        self.request(if tray == Some(true) { Window::Tray } else { Window::Main }, display).await
    }

    /// Returns the whole id of the chat that is shown.
    pub(super) async fn open_chat(
        &self,
        id: Option<String>,
        dir: Option<PathBuf>,
        display: Option<Display>,
    ) -> Result<String> {
        let is_new = id.is_none();
        let is_marked = |dir: &PathBuf| self.spaces().folder_rule(dir).incognito.is_some();
        let chat = match self.source_if(id).await? {
            Some(Source::Earlier(_, chat)) => {
                return self
                    .request(Window::Earlier(chat.id.clone()), display)
                    .await
                    .map(|()| chat.id);
            }
            Some(Source::Chat(chat)) if self.may_read(chat.incognito()) => chat,
            Some(Source::Chat(chat)) => return Err(no_such_chat(chat.id)),
            None => {
                let new = NewChat { dir, as_last: true, ..NewChat::default() };
                if new.dir.as_ref().is_some_and(is_marked) && self.enclosing().space().is_none() {
                    return self.open_in_incognito(new, display).await;
                }
                self.chat(self.create(new, None).await?.id)?
            }
        };
        let id = chat.id;
        let shown = self.request(Window::Chat(id, chat.incognito()), display).await;
        if shown.is_err() && is_new {
            self.spaces().purge_chat(chat).await?;
        }
        shown.map(|()| id.to_string())
    }

    /// Returns the id of the window's chat.
    async fn open_in_incognito(&self, new: NewChat, display: Option<Display>) -> Result<String> {
        // With its agent named, a chat that can't be made fails the request.
        let agent = match self.spaces().plan(&new, None).await?.agent {
            Some(agent) => agent,
            None => self.spaces().roster.default_agent(self.variables()).await,
        };
        let first = NewChat { agent: Some(agent), dir: new.dir, ..NewChat::default() };
        let space = self.open_incognito(first, None, false, Wishes::default(), display).await?;
        let chat = self.spaces().list(Some(space), |_| true)?.pop();
        Ok(chat.ok_or_else(|| Error::failed("The window has closed."))?.id.to_string())
    }

    pub(super) async fn open_incognito(
        &self,
        mut first: NewChat,
        from: Option<String>,
        terminal: bool,
        mut wishes: Wishes,
        display: Option<Display>,
    ) -> Result<SpaceId> {
        let spaces = self.spaces();
        first.from = self.source_if(from).await?;
        wishes.local = first.wanted_local()?;
        let nowhere = Space::incognito(&spaces.context.paths, SpaceId::nil());
        // A continued chat's project is the window's, so that its terminals start there.
        let project = first.from.as_ref().map(|from| from.folder()).transpose()?.flatten();
        let folder = match &first.dir {
            Some(dir) => Some(spaces.chosen_folder(&nowhere, dir)?),
            None => project.and_then(|dir| spaces.chosen_folder(&nowhere, &dir).ok()),
        };
        let space = spaces
            .open_incognito(Opening { has_window: true, folder, caller: self.variables(), wishes })?
            .id;
        first.space = Some(space);
        let window = self.request(Window::Incognito { space, on_a_terminal: terminal }, display);
        let opened = if terminal {
            async {
                spaces.open_terminal(space, 80, 24, false).await?;
                window.await
            }
            .await
        } else if first.agent.is_some() || first.from.is_some() {
            async {
                self.start_chat(first).await?;
                window.await
            }
            .await
        } else {
            // Finding the default agent can take a moment, and the page can report what fails.
            tokio::join!(window, self.start_chat(first)).0
        };
        if opened.is_err() {
            spaces.purge(space).await?;
        }
        opened.map(|()| space)
    }

    pub(super) async fn request(&self, window: Window, display: Option<Display>) -> Result<()> {
        self.spaces().context.check_running()?;
        let (done, answer) = oneshot::channel();
        let display = display.filter(|_| !self.is_page()).unwrap_or_default();
        drop(self.engine.windows.send(WindowRequest { window, display, done }));
        answer.await.unwrap_or_else(|_| Err(Error::failed("This engine opens no windows.")))
    }
}
