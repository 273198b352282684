//! The launcher: the small window that the global shortcut brings up, for one quick question.

use std::sync::Arc;

use model::{ChatId, Result, SpaceId};
use tauri::{Manager, WebviewWindow};

use super::page::Page;
use super::protocol::{Unsent, WindowCommand};
use super::shell::{Attempt, Shell};
use super::{app_windows, platform};

/// Brings it up, or puts it away if it is in front. `token` is a permission to take the focus.
pub async fn toggle(shell: &Shell, token: Option<String>) -> Result<()> {
    let toggle = move |shell: &Shell| {
        let (page, window) = match find(shell) {
            Some(found) => found,
            None => app_windows::build(shell, shell.pages.add_launcher(&shell.link))?,
        };
        if !window.is_visible().unwrap_or(false) {
            platform::centre(&window).attempt("Could not place the launcher")?;
        } else if platform::is_in_front(shell, &window) {
            return hide(shell);
        }
        page.tell(WindowCommand::Summon);
        platform::present(&window, token.as_deref()).attempt("Could not show the launcher")
    };
    shell.on_main(toggle).await
}

/// Its page stays loaded, which is why it comes back at once. Main thread only.
pub fn hide(shell: &Shell) -> Result<()> {
    let Some((page, window)) = find(shell) else { return Ok(()) };
    page.tell(WindowCommand::Hidden);
    window.hide().attempt("Could not hide the launcher")
}

/// Carries on in the window of `space`, or in the main one.
pub async fn hand_over(
    shell: &Shell,
    space: Option<SpaceId>,
    chat: Option<ChatId>,
    unsent: Unsent,
) -> Result<()> {
    let command = WindowCommand::TakeOver { chat, unsent };
    app_windows::show(shell, space, command, None).await?;
    shell.on_main(hide).await
}

fn find(shell: &Shell) -> Option<(Arc<Page>, WebviewWindow)> {
    let page = shell.pages.launcher()?;
    let window = shell.app.get_webview_window(&page.label)?;
    Some((page, window))
}
