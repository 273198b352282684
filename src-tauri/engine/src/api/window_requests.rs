//! Asks the shell for windows.

use std::collections::BTreeMap;

use model::{Error, Result, SpaceId};
use tokio::sync::oneshot;

use super::Client;
use crate::space::Space;
use crate::spaces::{NewChat, Opening};

type Display = BTreeMap<String, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Window {
    /// The desktop alone. Unlike `Tray`, it opens no window where there is no tray.
    None,
    Tray,
    Main,
    Incognito(SpaceId),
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

    pub(super) async fn open_incognito(
        &self,
        mut first: NewChat,
        from: Option<String>,
        terminal: bool,
        no_layer: bool,
        display: Option<Display>,
    ) -> Result<SpaceId> {
        let spaces = self.spaces();
        first.from = self.source_if(from).await?;
        let nowhere = Space::incognito(&spaces.context.paths, SpaceId::nil());
        let folder =
            first.dir.as_ref().map(|dir| spaces.chosen_folder(&nowhere, dir)).transpose()?;
        let space = spaces
            .open_incognito(Opening {
                has_window: true,
                folder,
                caller: self.variables(),
                no_layer,
            })?
            .id;
        first.space = Some(space);
        let window = self.request(Window::Incognito(space), display);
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

    async fn request(&self, window: Window, display: Option<Display>) -> Result<()> {
        self.spaces().context.check_running()?;
        let (done, answer) = oneshot::channel();
        let display = display.filter(|_| !self.is_page()).unwrap_or_default();
        drop(self.engine.windows.send(WindowRequest { window, display, done }));
        answer.await.unwrap_or_else(|_| Err(Error::failed("This engine opens no windows.")))
    }
}
