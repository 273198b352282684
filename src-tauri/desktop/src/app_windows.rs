//! Opening windows, and the one hook through which they close.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use model::{ChatId, Closing, Error, Request, Result, SpaceId};
use tauri::{DragDropEvent, Manager, WebviewWindow, WindowEvent};

use super::new_window::build;
use super::page::{FOCUS_PATIENCE, Page};
use super::protocol::WindowCommand;
use super::shell::{Attempt, Shell, log_failure};
use super::{geometry, notifications, platform};

/// At login, and when a panel restarts, the tray's host can be a moment late.
const HOST_PATIENCE: Duration = Duration::from_secs(3);

/// Raises the window of `space`, or the main window, and gives its page a command.
/// `token` is the desktop's permission to take the focus.
pub async fn show(
    shell: &Shell,
    space: Option<SpaceId>,
    command: WindowCommand,
    token: Option<String>,
) -> Result<()> {
    let page = shell.on_main(move |shell| raise(shell, space, command, token.as_deref())).await?;
    let mut focused = page.focused.subscribe();
    let _ = tokio::time::timeout(FOCUS_PATIENCE, focused.wait_for(|focused| *focused)).await;
    Ok(())
}

/// Each call raises another, in turn.
pub async fn raise_next_incognito(shell: &Shell) -> Result<()> {
    static TURN: AtomicUsize = AtomicUsize::new(0);
    let mut spaces: Vec<_> = shell.pages.all().iter().filter_map(|page| page.space).collect();
    spaces.sort();
    let Some(next) = TURN.fetch_add(1, Relaxed).checked_rem(spaces.len()) else { return Ok(()) };
    show(shell, Some(spaces[next]), WindowCommand::FocusComposer, None).await
}

pub fn set_stay_on_top(shell: &Shell, wanted: bool) {
    if shell.stay_on_top.swap(wanted, Relaxed) != wanted {
        let apply = |shell: &Shell| match find(shell, None) {
            Some((_, window)) => (window.set_always_on_top(shell.stay_on_top.load(Relaxed)))
                .attempt("Could not keep the window on top"),
            None => Ok(()),
        };
        let owned = shell.clone();
        shell.spawn(async move { owned.on_main(apply).await });
    }
}

pub async fn open_incognito(
    shell: &Shell,
    space: SpaceId,
    on_a_terminal: bool,
    token: Option<String>,
) -> Result<()> {
    let open = move |shell: &Shell| {
        build(shell, shell.pages.add(&shell.link, Some(space)), !on_a_terminal).map(drop)
    };
    shell.on_main(open).await?;
    shell.receipts_due.lock().insert(space.to_string());
    // The space may have been purged while it had no window to close.
    close_orphans(shell).await;
    show(shell, Some(space), WindowCommand::FocusComposer, token).await
}

/// Closes each incognito window whose space has gone.
pub async fn close_orphans(shell: &Shell) {
    for space in shell.pages.all().iter().filter_map(|page| page.space) {
        if !shell.space_is_open(space).await {
            log_failure(close(shell, Some(space)).await);
        }
    }
}

/// Closes a window without asking. Its being destroyed is what purges an incognito one.
pub async fn close(shell: &Shell, space: Option<SpaceId>) -> Result<()> {
    shell.on_main(move |shell| close_now(shell, space)).await
}

/// The user counts on the icon to reach the app. If it stays away, the main window stands in.
pub fn stand_in_for_tray(shell: &Shell) {
    let stand_in = shell.clone();
    shell.spawn(async move {
        let mut visible = stand_in.tray.subscribe();
        let back = visible.wait_for(|visible| *visible == Some(true));
        if tokio::time::timeout(HOST_PATIENCE, back).await.is_ok() {
            return Ok(());
        }
        if main_is_showing(&stand_in).await {
            return Ok(());
        }
        show(&stand_in, None, WindowCommand::FocusComposer, None).await
    });
}

/// Whether the user can see the main window.
pub async fn main_is_showing(shell: &Shell) -> bool {
    shell.on_main(|shell| Ok(main_is_showing_now(shell))).await.unwrap_or(false)
}

fn main_is_showing_now(shell: &Shell) -> bool {
    find(shell, None).is_some_and(|(_, window)| {
        window.is_visible().unwrap_or(false) && !window.is_minimized().unwrap_or(false)
    })
}

/// The tray and the main window both warn of overdue chats. Main thread only.
pub fn note_what_is_on_show(shell: &Shell) {
    let has_tray = *shell.tray.borrow() == Some(true);
    let now = has_tray || main_is_showing_now(shell);
    shell.on_show.send_if_modified(|on_show| std::mem::replace(on_show, now) != now);
}

/// Main thread only.
pub fn remember_place(shell: &Shell) {
    if let Some((_, window)) = find(shell, None) {
        log_failure(geometry::remember(&window));
    }
}

pub fn on_event(shell: &Shell, label: &str, event: WindowEvent) {
    let Some(page) = shell.pages.labelled(label) else { return };
    match event {
        WindowEvent::CloseRequested { api, .. } => {
            api.prevent_close();
            match page.space {
                Some(space) => shell.spawn(ask_or_close(shell.clone(), space)),
                None if page.is_launcher => log_failure(hide_launcher(shell)),
                None => log_failure(close_now(shell, None)),
            }
        }
        WindowEvent::Destroyed => {
            shell.pages.remove(&page);
            if let Some(space) = page.space {
                shell.spawn(purge(shell.clone(), space));
            }
        }
        WindowEvent::Focused(focused) => {
            page.focused.send_replace(focused);
        }
        WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) if !paths.is_empty() => {
            page.tell(WindowCommand::FilesDropped { paths });
        }
        _ => {}
    }
    #[cfg(target_os = "macos")]
    platform::dock::follow_windows(&shell.app);
    // No event of its own says that a window was shown or minimized.
    note_what_is_on_show(shell);
}

async fn ask_or_close(shell: Shell, id: SpaceId) -> Result<()> {
    let question = WindowCommand::ConfirmClose;
    if shell.should_ask(Closing::Space { id }, Some(id), &question).await {
        // A task bar can close a window that is not in sight.
        return shell.on_main(move |shell| raise(shell, Some(id), question, None).map(drop)).await;
    }
    close(&shell, Some(id)).await
}

/// The receipt comes as an event, as it does when the purge began elsewhere.
async fn purge(shell: Shell, space: SpaceId) -> Result<()> {
    if shell.space_is_open(space).await {
        let request = Request::WorkspacePurge { workspace_id: space.to_string() };
        shell
            .engine
            .call_for_json(request)
            .await
            .inspect_err(|e| notifications::action_failed(&shell, e))?;
    }
    Ok(())
}

fn raise(
    shell: &Shell,
    space: Option<SpaceId>,
    command: WindowCommand,
    token: Option<&str>,
) -> Result<Arc<Page>> {
    let (page, window) = match (find(shell, space), space) {
        (Some(found), _) => found,
        (None, None) => {
            use WindowCommand::{FocusComposer, NewChat, ShowChat};
            let page = shell.pages.add(&shell.link, None);
            if let Some(chat) = shell.last_shown.lock().take() {
                page.tell(ShowChat { chat });
            }
            build(shell, page, matches!(command, FocusComposer | NewChat | ShowChat { .. }))?
        }
        (None, Some(_)) => return Err(Error::not_found("That incognito window has closed.")),
    };
    if space.is_none() && !window.is_visible().unwrap_or(true) {
        geometry::restore(&window);
    }
    page.tell(command);
    platform::present(&window, token).attempt("Could not show the window")?;
    Ok(page)
}

fn close_now(shell: &Shell, space: Option<SpaceId>) -> Result<()> {
    let Some((_, window)) = find(shell, space) else { return Ok(()) };
    if space.is_some() {
        return window.destroy().attempt("Could not close the window");
    }
    log_failure(geometry::remember(&window));
    // With no tray icon, the task bar is the way back to the app and to Quit.
    let has_tray = *shell.tray.borrow();
    match has_tray {
        Some(true) => window.hide(),
        Some(false) => window.minimize(),
        None => window.hide().inspect(|()| stand_in_for_tray(shell)),
    }
    .attempt("Could not hide the window")
}

/// Main thread only.
pub fn unload_main(shell: &Shell, chat: Option<ChatId>) -> Result<()> {
    let hidden = find(shell, None).filter(|(_, window)| window.is_visible().is_ok_and(|it| !it));
    let Some((page, window)) = hidden else { return Ok(()) };
    *shell.last_shown.lock() = chat;
    // The window goes a moment later, and must be given no command meanwhile.
    shell.pages.remove(&page);
    window.destroy().attempt("Could not close the window")
}

/// Its page stays loaded, which is why it comes back at once. Main thread only.
pub fn hide_launcher(shell: &Shell) -> Result<()> {
    let Some((page, window)) = find_launcher(shell) else { return Ok(()) };
    page.tell(WindowCommand::Hidden);
    window.hide().attempt("Could not hide the launcher")
}

pub fn find_launcher(shell: &Shell) -> Option<(Arc<Page>, WebviewWindow)> {
    let page = shell.pages.launcher()?;
    let window = shell.app.get_webview_window(&page.label)?;
    Some((page, window))
}

fn find(shell: &Shell, space: Option<SpaceId>) -> Option<(Arc<Page>, WebviewWindow)> {
    let page = shell.pages.showing(space)?;
    let window = shell.app.get_webview_window(&page.label)?;
    Some((page, window))
}
