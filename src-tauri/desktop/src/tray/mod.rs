//! The tray icon and its menu.

mod at_risk;
mod view;

use std::time::Duration;

use engine::clock::{Clock, SystemClock};
use jiff::Timestamp;
use model::{Error, Event, Result};
use tauri::menu::{Menu, MenuBuilder, MenuItem, SubmenuBuilder};
use tauri::tray::{MouseButton, MouseButtonState, TrayIcon, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, Wry};
use tokio::sync::watch;
use view::{Facts, View};

use super::app_windows;
use super::protocol::WindowCommand;
use super::shell::{Action, Attempt, Shell, log_failure};

const ID: &str = "sennight";
/// A burst of changes, such as a sweep, is drawn once.
const SETTLE: Duration = Duration::from_millis(100);

pub struct Tray {
    facts: watch::Sender<Facts>,
    at_risk_is_stale: watch::Sender<()>,
}

impl Tray {
    pub fn new(shell: &Shell) -> Self {
        let (sender, facts) = watch::channel(Facts::default());
        shell.spawn(keep_current(shell.clone(), facts));
        let (at_risk_is_stale, stale) = watch::channel(());
        shell.spawn(at_risk::follow(shell.clone(), sender.clone(), stale));
        Self { facts: sender, at_risk_is_stale }
    }

    pub fn update(&self, change: impl FnOnce(&mut Facts)) {
        self.facts.send_modify(change);
    }

    /// A change to a saved chat may be the coming or going of a kept copy.
    pub fn recheck_at_risk_after(&self, event: &Event) {
        match event {
            Event::ChatUpdated { chat } if chat.running => {}
            Event::ChatUpdated { .. }
            | Event::ChatDeleted { .. }
            | Event::EarlierChanged { .. }
            | Event::Resync => self.at_risk_is_stale.send_replace(()),
            _ => {}
        }
    }
}

pub async fn is_visible(shell: &Shell) -> bool {
    shell.tray.subscribe().wait_for(Option::is_some).await.is_ok_and(|known| *known == Some(true))
}

fn set_visible(shell: &Shell, visible: bool) {
    let before = shell.tray.send_replace(Some(visible));
    let changed = shell.clone();
    let note = |shell: &Shell| {
        app_windows::note_what_is_on_show(shell);
        Ok(())
    };
    shell.spawn(async move { changed.on_main(note).await });
    if before == Some(!visible) {
        shell.pages.tell_all(&WindowCommand::InfoChanged);
        if !visible {
            app_windows::stand_in_for_tray(shell);
        }
    }
}

async fn keep_current(shell: Shell, mut facts: watch::Receiver<Facts>) -> Result<()> {
    // The first window goes first, and the first menu is complete.
    tokio::time::sleep(SETTLE).await;
    let mut shortcuts = shell.shortcuts.subscribe();
    let mut lost = shell.lost_changes.subscribe();
    let current = |facts: &mut watch::Receiver<Facts>| View {
        shortcut: shell.shortcuts.borrow().quick.clone(),
        ..facts.borrow_and_update().view(Timestamp::now()).with_lost(*shell.lost_changes.borrow())
    };
    let mut shown = current(&mut facts);
    // Plasma takes the tray host's name before it can answer to it.
    for tries_left in (0..30).rev() {
        let first = shown.clone();
        match shell.on_main(move |shell| create(shell, &first).attempt("No tray icon")).await {
            Ok(()) => break,
            Err(error) if tries_left == 0 => return Err(error),
            Err(_) => set_visible(&shell, false),
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
    let watching = shell.clone();
    shell.spawn(cli::tray_host::watch(move |present| set_visible(&watching, present)));

    loop {
        let next_label = async {
            match shown.next_change {
                Some(time) => SystemClock.sleep_until(time).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            changed = facts.changed() => match changed {
                Ok(()) => tokio::time::sleep(SETTLE).await,
                Err(_) => return Ok(()),
            },
            Ok(()) = shortcuts.changed() => {}
            Ok(()) = lost.changed() => {}
            () = next_label => {}
        }
        let view = current(&mut facts);
        let old = std::mem::replace(&mut shown, view.clone());
        if !view.looks_like(&old) {
            let draw = move |shell: &Shell| {
                let tray = shell.app.tray_by_id(ID).ok_or_else(|| Error::failed("No tray icon"))?;
                redraw(&tray, &old, &view).attempt("Could not update the tray")
            };
            log_failure(shell.on_main(draw).await);
        }
    }
}

fn create(shell: &Shell, view: &View) -> tauri::Result<()> {
    let builder = TrayIconBuilder::with_id(ID)
        .icon(view.icon.image())
        .tooltip(view.tooltip())
        .menu(&menu(&shell.app, view, false)?)
        .show_menu_on_left_click(cfg!(target_os = "macos"))
        .on_menu_event(|app, event| {
            if let Ok(action) = serde_json::from_str(event.id.as_ref()) {
                Shell::of(app).perform(action);
            }
        })
        .on_tray_icon_event(|tray, event| {
            if let TrayIconEvent::Click { button, button_state, .. } = event
                && (button, button_state) == (MouseButton::Left, MouseButtonState::Up)
                && !cfg!(target_os = "macos")
            {
                Shell::of(tray.app_handle()).perform(Action::Open);
            }
        });
    // On Linux this names the item. macOS would print it in the menu bar.
    let builder = if cfg!(target_os = "linux") { builder.title("Sennight") } else { builder };
    builder.build(&shell.app).map(drop)
}

fn redraw(tray: &TrayIcon, old: &View, new: &View) -> tauri::Result<()> {
    if new.icon != old.icon {
        tray.set_icon(Some(new.icon.image()))?;
    }
    tray.set_tooltip(Some(new.tooltip()))?;
    // On Linux an item's id follows its position for as long as the menu keeps its shape, so an
    // open submenu would silently become another chat's. A change of shape retires every id.
    if cfg!(target_os = "linux") && !new.has_the_chats_of(old) {
        tray.set_menu(Some(menu(tray.app_handle(), new, true)?))?;
    }
    tray.set_menu(Some(menu(tray.app_handle(), new, false)?))
}

fn menu(app: &AppHandle, view: &View, reshaped: bool) -> tauri::Result<Menu<Wry>> {
    let id = |action: Action| serde_json::json!(action).to_string();
    let heading = |text: &str| MenuItem::new(app, text, false, None::<&str>);

    // A lone "&" would mark an access key.
    let literal = |text: &str| text.replace('&', "&&");
    let keys = view.shortcut.as_ref().map(|keys| format!(" ({})", literal(keys)));

    let mut menu = MenuBuilder::new(app)
        .text(id(Action::NewChat), "New quick chat")
        .text(id(Action::NewIncognito), "New incognito window")
        .text(id(Action::Summon), format!("Ask{}", keys.unwrap_or_default()))
        .text(id(Action::Open), "Open");
    if view.waiting.is_some() || [&view.incognito, &view.held, &view.lost] != [&None; 3] {
        menu = menu.separator();
    }
    if let Some((text, action)) = &view.waiting {
        menu = menu.text(id(action.clone()), text);
    }
    if let Some(text) = &view.incognito {
        menu = menu.text(id(Action::RaiseIncognito), text);
    }
    if let Some(changes) = &view.held {
        menu = menu.text(id(Action::ReviewHeld), format!("{changes}…"));
    }
    if let Some(text) = &view.lost {
        menu = menu.text(id(Action::Open), text);
    }
    if !view.expiring.is_empty() || !view.at_risk.is_empty() {
        menu = menu.separator().item(&heading("Expiring soon")?);
    }
    for &(chat, ref label) in &view.expiring {
        let actions = SubmenuBuilder::new(app, literal(label))
            .text(id(Action::Show { chat, space: None }), "Open")
            .text(id(Action::Keep(chat)), "Keep")
            .text(id(Action::Extend(chat)), "Another week")
            .separator()
            .text(id(Action::Delete(chat)), "Delete…");
        menu = menu.item(&actions.build()?);
    }
    for (chat, label) in &view.at_risk {
        let actions = SubmenuBuilder::new(app, literal(label))
            .text(id(Action::ShowEarlier(chat.clone())), "Open")
            .text(id(Action::KeepEarlier(chat.clone())), "Keep");
        menu = menu.item(&actions.build()?);
    }
    if view.more > 0 {
        menu = menu.text(id(Action::ShowExpiring), format!("{} more…", view.more));
    }
    if view.expiring.len() > 1 {
        menu = menu.text(id(Action::ExtendAll), "Another week for all");
    }
    if !view.recent.is_empty() {
        menu = menu.separator().item(&heading("Recent chats")?);
    }
    for &(chat, ref name) in &view.recent {
        menu = menu.text(id(Action::Show { chat, space: None }), literal(name));
    }
    menu = menu.separator();
    if view.has_receipts {
        menu = menu.text(id(Action::ShowReceipts), "Receipts");
    }
    menu = menu.text(id(Action::Quit), "Quit");
    if reshaped { menu.separator() } else { menu }.build()
}
