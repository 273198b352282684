//! The launcher: the small window that the global shortcut brings up, for one quick question.

use model::{ChatId, Result, SpaceId};

use super::protocol::{Unsent, WindowCommand};
use super::shell::{Attempt, Shell};
use super::{app_windows, new_window, platform};

/// Brings it up, or puts it away if it is in front. `token` is a permission to take the focus.
pub async fn toggle(shell: &Shell, token: Option<String>) -> Result<()> {
    let toggle = move |shell: &Shell| {
        let (page, window) = match app_windows::find_launcher(shell) {
            Some(found) => found,
            None => new_window::build(shell, shell.pages.add_launcher(&shell.link), false)?,
        };
        if !window.is_visible().unwrap_or(false) {
            platform::centre(&window).attempt("Could not place the launcher")?;
        } else if platform::is_in_front(shell, &window) {
            return app_windows::hide_launcher(shell);
        }
        page.tell(WindowCommand::Summon);
        platform::present(&window, token.as_deref()).attempt("Could not show the launcher")
    };
    shell.on_main(toggle).await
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
    shell.on_main(app_windows::hide_launcher).await
}
