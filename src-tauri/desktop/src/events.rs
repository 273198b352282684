//! Follows the engine, and passes each change to the part of the desktop that shows it.

use std::collections::HashSet;

use model::{Chat, EngineStatus, Event, Receipt, Request, Result, Settings};

use super::protocol::WindowCommand;
use super::shell::{Shell, log_failure};
use super::shortcuts::Shortcuts;
use super::tray::Tray;
use super::{app_windows, notifications};

/// Subscribes, and goes on in the background.
pub async fn follow(shell: &Shell) {
    log_failure(shell.engine.call(Request::Subscribe {}).await);
    notifications::listen_for_clicks(shell);
    let watching = shell.clone();
    shell.spawn(async move {
        // It ends with an error when the engine quits.
        let ended = watching.engine.call(Request::SecretWatch {}).await;
        if is_quitting(&watching).await { Ok(()) } else { ended }
    });
    let follower = Follower {
        shell: shell.clone(),
        tray: Tray::new(shell),
        shortcuts: Shortcuts::default(),
        failures_shown: HashSet::new(),
    };
    shell.spawn(follower.run());
}

async fn is_quitting(shell: &Shell) -> bool {
    shell.engine.call::<EngineStatus>(Request::Status {}).await.map_or(true, |it| it.quitting)
}

struct Follower {
    shell: Shell,
    tray: Tray,
    shortcuts: Shortcuts,
    /// Failed purges are retried, and only the first failure may raise a window.
    failures_shown: HashSet<String>,
}

impl Follower {
    async fn run(mut self) -> Result<()> {
        self.reload().await;
        if let Ok(lost) = self.shell.engine.call(Request::HeldLost {}).await {
            self.shell.set_lost_changes(lost);
        }
        loop {
            let events: Vec<Event> = self.shell.engine.call(Request::Events {}).await?;
            if events.is_empty() {
                return Ok(());
            }
            for event in events {
                self.handle(event).await;
            }
        }
    }

    async fn handle(&mut self, event: Event) {
        let shell = &self.shell;
        self.tray.recheck_at_risk_after(&event);
        match event {
            Event::ChatUpdated { chat } => self.tray.update(|facts| facts.note(&chat)),
            Event::ChatDeleted { chat } => self.tray.update(|facts| facts.forget(chat)),
            Event::Attention { chat, space, reason } => {
                self.tray.update(|facts| facts.note_attention(chat, space, reason));
                notifications::attention(shell, chat, space, reason);
            }
            Event::ExpiryWarning { chats, with_files, last_hour } => {
                notifications::expiry(shell, chats, with_files, last_hour)
            }
            Event::SecretsLanded { landing } => notifications::secrets(shell, landing),
            Event::Expired { chats } => notifications::expired(shell, chats),
            Event::SpaceClosing { space } => {
                log_failure(app_windows::close(shell, Some(space)).await)
            }
            Event::Purged { receipt } => self.report(&receipt).await,
            Event::StatusChanged => self.reload_status().await,
            Event::SettingsChanged { settings } => self.apply(&settings),
            Event::Resync => self.reload().await,
            _ => {}
        }
    }

    fn apply(&mut self, settings: &Settings) {
        self.shortcuts.apply(&self.shell, settings);
        app_windows::set_stay_on_top(&self.shell, settings.stay_on_top);
    }

    async fn report(&mut self, receipt: &Receipt) {
        let shell = &self.shell;
        let raise = |command| {
            let shown = shell.clone();
            shell.spawn(async move { app_windows::show(&shown, None, command, None).await });
        };
        if receipt.failed.is_empty() {
            if !shell.receipts_due.lock().remove(&receipt.space) {
                return;
            }
            let asks = !receipt.held.is_empty() || !receipt.left.is_empty();
            if asks && !is_quitting(shell).await {
                raise(WindowCommand::Review { left: receipt.left.clone() });
            } else if asks || !app_windows::main_is_showing(shell).await {
                notifications::receipt(shell, receipt);
            }
        } else if self.failures_shown.insert(receipt.space.clone()) {
            // The main window lists what failed, with Retry.
            raise(WindowCommand::FocusComposer);
        }
    }

    async fn reload(&mut self) {
        let engine = &self.shell.engine;
        // With a damaged database there is no list, and the main window says why.
        if let Ok(chats) =
            engine.call::<Vec<Chat>>(Request::ChatList { all: None, expiring: None }).await
        {
            self.tray.update(|facts| facts.replace_chats(&chats));
        }
        if let Ok(settings) = engine.call(Request::SettingsGet {}).await {
            self.apply(&settings);
        }
        self.reload_status().await;
        app_windows::close_orphans(&self.shell).await;
    }

    async fn reload_status(&mut self) {
        if let Ok(status) = self.shell.engine.call::<EngineStatus>(Request::Status {}).await {
            self.tray.update(|facts| facts.note_status(&status));
            for receipt in &status.unfinished {
                self.report(receipt).await;
            }
        }
    }
}
