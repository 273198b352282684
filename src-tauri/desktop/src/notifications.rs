//! Desktop notifications. Systems keep a history of them, so none holds chat text or a name.

use std::collections::BTreeSet;

use model::text::counted;
use model::{Attention, ChatId, Error, Landing, Receipt, SpaceId};

use super::platform::notify as show;
use super::shell::{Action, Shell};

pub fn expiry(shell: &Shell, chats: usize, with_files: usize, last_hour: bool) {
    let subject = counted(chats, "quick chat", "quick chats");
    // The hours pass only while the tray or a window shows the warning.
    let title = match last_hour {
        true => format!("{subject} may be deleted within 8 hours"),
        false => format!("{subject} will expire within a day"),
    };
    let files = match with_files {
        0 => String::new(),
        _ => counted(with_files, "chat holds", "chats hold") + " files, which would go too. ",
    };
    let body = files + "Choose Keep or Another week to save a chat.";
    show(shell, &title, &body, Action::ShowExpiring);
}

pub fn expired(shell: &Shell, chats: usize) {
    let title = counted(chats, "quick chat has", "quick chats have") + " expired";
    show(shell, &title, "A quick chat is deleted after seven idle days.", Action::Open);
}

pub fn secrets(shell: &Shell, Landing { chat, agent, kinds }: Landing) {
    let (what, which) = match &kinds[..] {
        [kind] => (kind.clone(), "Click to see it".to_owned()),
        _ => {
            let names = Vec::from_iter(BTreeSet::from_iter(kinds.iter().map(String::as_str)));
            (format!("{} secrets", kinds.len()), names.join(", ") + ". Click to see them")
        }
    };
    let (title, body) = (format!("{what} found in a chat with {agent}"), which + " in Secrets.");
    show(shell, &title, &body, Action::ShowSecrets { chat });
}

/// Silent while the chat's window has the focus, and for a space that has no window.
pub fn attention(shell: &Shell, chat: ChatId, space: Option<SpaceId>, reason: Attention) {
    let page = shell.pages.showing(space);
    let launcher = shell.pages.launcher().filter(|_| space.is_none());
    if page.map_or(space.is_some(), |page| *page.focused.borrow())
        || launcher.is_some_and(|page| *page.focused.borrow())
    {
        return;
    }
    let title = match reason {
        Attention::Finished => "An agent has replied",
        Attention::Failed => "An agent has run into an error",
        Attention::NeedsAnswer => "An agent is waiting for your answer",
    };
    let body = if space.is_some() { "In an incognito window." } else { "In a quick chat." };
    show(shell, title, body, Action::Show { chat, space });
}

pub fn receipt(shell: &Shell, receipt: &Receipt) {
    let mut body = receipt.summary();
    if !receipt.held.is_empty() {
        body += match os::System::THIS {
            os::System::Linux => " Open Sennight to decide before you log out.",
            _ => " Open Sennight to decide.",
        };
    }
    if *shell.tray.borrow() != Some(true) && shell.pages.showing(None).is_none() {
        body += " Sennight is still running: click here to open it.";
    }
    let on_click =
        if receipt.what_stayed().is_empty() { Action::Open } else { Action::ShowReceipts };
    show(shell, "Incognito window deleted", &body, on_click);
}

/// For what was asked from the tray or by a shortcut, where there is no window to say it in.
/// No such action passes on an agent's words.
pub fn action_failed(shell: &Shell, error: &Error) {
    // Linux reads a notification's body as markup, and its title as text.
    show(shell, &error.message, "", Action::Open);
}
