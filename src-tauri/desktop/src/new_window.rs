//! Builds a window, and says what its page may do.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use model::{Result, Theme};
use tauri::webview::{NewWindowResponse, PageLoadEvent, PermissionKind, PermissionResponse};
use tauri::window::Color;
use tauri::{Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder};

use super::icons::Icon;
use super::page::Page;
use super::platform;
use super::shell::{Attempt, Shell};

/// Gives a new page its window, which is hidden. One that opens `on_a_chat` takes text early.
pub fn build(
    shell: &Shell,
    page: Arc<Page>,
    on_a_chat: bool,
) -> Result<(Arc<Page>, WebviewWindow)> {
    match build_hidden(shell, &page, on_a_chat) {
        Ok(window) => Ok((page, window)),
        Err(error) => {
            shell.pages.remove(&page);
            Err(error).attempt("Could not open a window")
        }
    }
}

fn build_hidden(shell: &Shell, page: &Page, on_a_chat: bool) -> tauri::Result<WebviewWindow> {
    let incognito = page.space.is_some();
    let builder = if page.is_launcher {
        WebviewWindowBuilder::new(&shell.app, &page.label, WebviewUrl::App("launcher.html".into()))
            .title("Sennight Launcher")
            .inner_size(640.0, 420.0)
            // A tiling desktop floats a window of one size.
            .min_inner_size(640.0, 420.0)
            .max_inner_size(640.0, 420.0)
            .decorations(false)
            .always_on_top(true)
    } else {
        WebviewWindowBuilder::new(&shell.app, &page.label, WebviewUrl::default())
            .title(if incognito { "Sennight Incognito" } else { "Sennight" })
            .inner_size(480.0, 620.0)
            .min_inner_size(340.0, 360.0)
            .always_on_top(!incognito && shell.stay_on_top.load(Relaxed))
    };
    let theme = *shell.theme.lock();
    let facts = serde_json::json!({"incognito": incognito, "onAChat": on_a_chat, "theme": theme});
    let builder = builder
        .visible(false)
        .enable_clipboard_access()
        .general_autofill_enabled(false)
        .initialization_script(format!("window.__SENNIGHT__ = Object.freeze({facts});"))
        .on_navigation(is_ours)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .on_permission_request(|_, kind| match kind {
            // For pasting an image.
            PermissionKind::ClipboardRead => PermissionResponse::Allow,
            _ => PermissionResponse::Deny,
        })
        .on_page_load(|window, load| {
            if load.event() == PageLoadEvent::Started
                && let Some(page) = Shell::of(&window).pages.labelled(window.label())
            {
                page.unload();
            }
        });
    let builder = if incognito { builder.icon(Icon::Incognito.image())? } else { builder };
    // The main window is ephemeral too: deleting a chat must not depend on a browser's storage.
    let window = platform::ephemeral(&shell.app, builder)?.build()?;
    let dark = theme == Theme::Dark || (theme == Theme::System && platform::is_dark(&window));
    window.set_background_color(Some(background(incognito, dark)))?;
    platform::attach(&window, page)?;
    Ok(window)
}

/// The page's own background, shown until it has painted.
fn background(incognito: bool, dark: bool) -> Color {
    match (incognito, dark) {
        (false, false) => Color(0xfc, 0xfc, 0xfb, 0xff),
        (false, true) => Color(0x1b, 0x1c, 0x1e, 0xff),
        (true, false) => Color(0xfb, 0xfa, 0xff, 0xff),
        (true, true) => Color(0x1a, 0x17, 0x23, 0xff),
    }
}

fn is_ours(url: &Url) -> bool {
    let origin = if cfg!(windows) { ("http", "tauri.localhost") } else { ("tauri", "localhost") };
    (url.scheme(), url.host_str().unwrap_or_default()) == origin
        && url.port().is_none()
        && matches!(url.path(), "" | "/" | "/index.html" | "/launcher.html")
}
