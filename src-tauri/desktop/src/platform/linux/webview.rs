//! WebKitGTK: storage that is never on disk, and pages that die.

use std::cell::OnceCell;
use std::time::Duration;

use gtk::prelude::*;
use gtk::{gdk, glib};
use tauri::{AppHandle, WebviewUrl, WebviewWindow, WebviewWindowBuilder};
use webkit2gtk::{
    ContextMenuAction, ContextMenuExt, ContextMenuItemExt, WebContext, WebContextExt, WebView,
    WebViewExt,
};

use super::early_keys;
use crate::page::Page;
use crate::platform::WindowBuilder;
use crate::protocol::WindowCommand;
use crate::shell::Shell;

/// Keeps a page that crashes while loading from taking a whole core.
const RELOAD_DELAY: Duration = Duration::from_millis(250);

thread_local!(static CONTEXT: OnceCell<WebContext> = const { OnceCell::new() });

/// Gives the window a web process and in-memory storage of its own.
///
/// Tauri's `incognito(true)` makes a new context for each window, but registers the app's URL
/// schemes only on the first. So we keep Tauri's shared context, and build each webview as a
/// relative of a fresh ephemeral one.
pub fn ephemeral<'a>(
    app: &AppHandle,
    builder: WindowBuilder<'a>,
) -> tauri::Result<WindowBuilder<'a>> {
    let context = shared_context(app)?;
    let relative = WebView::builder()
        .web_context(&context)
        .is_ephemeral(true)
        .is_controlled_by_automation(context.is_automation_allowed())
        .build();
    Ok(builder.with_related_view(relative))
}

/// Tauri hands its context only to a webview, so the first call makes one that loads nothing.
fn shared_context(app: &AppHandle) -> tauri::Result<WebContext> {
    let known = || CONTEXT.with(|context| context.get().cloned());
    if known().is_none() {
        let blank = WebviewUrl::External("about:blank".parse().map_err(tauri::Error::InvalidUrl)?);
        let boot = WebviewWindowBuilder::new(app, "boot", blank).visible(false).build()?;
        boot.with_webview(|webview| {
            if let Some(context) = webview.inner().context() {
                CONTEXT.with(|cell| drop(cell.set(context)));
            }
        })?;
        boot.destroy()?;
    }
    known().ok_or(tauri::Error::WebviewNotFound)
}

pub fn attach(window: &WebviewWindow, page: &Page) -> tauri::Result<()> {
    early_keys::hold_until_ready(&window.gtk_window()?, page);
    let (owner, shell, label) = (window.clone(), Shell::of(window), page.label.clone());
    window.with_webview(move |webview| {
        let webview = webview.inner();
        keep_only_editing_in_the_context_menu(&webview);
        attach_pasted_files(&webview, shell.clone(), label.clone());
        webview.connect_web_process_terminated(move |webview, reason| {
            tracing::warn!("A window's web process ended ({reason:?}). Reloading it.");
            shell.pages.labelled(&label).inspect(|page| page.unload());
            let webview = webview.downgrade();
            glib::timeout_add_local_once(RELOAD_DELAY, move || {
                webview.upgrade().inspect(|webview| webview.reload());
            });
        });
        // A script's `window.close()` destroys the webview alone, and Tauri hears nothing of it.
        webview.connect_destroy(move |_| {
            let owner = owner.clone();
            // It fails if the window went first.
            glib::idle_add_local_once(move || drop(owner.destroy()));
        });
    })
}

/// WebKit hides from the page which files a file manager has copied, so Ctrl+V drops them instead.
fn attach_pasted_files(webview: &WebView, shell: Shell, label: String) {
    webview.connect_key_press_event(move |_, key| {
        let modifiers = key.state() & gtk::accelerator_get_default_mod_mask();
        if modifiers != gdk::ModifierType::CONTROL_MASK || key.keyval().to_unicode() != Some('v') {
            return glib::Propagation::Proceed;
        }
        let uris = gtk::Clipboard::get(&gdk::SELECTION_CLIPBOARD).wait_for_uris();
        let paths: Vec<_> =
            uris.iter().filter_map(|uri| Some(glib::filename_from_uri(uri).ok()?.0)).collect();
        match shell.pages.labelled(&label) {
            Some(page) if !paths.is_empty() => {
                page.tell(WindowCommand::FilesDropped { paths });
                glib::Propagation::Stop
            }
            _ => glib::Propagation::Proceed,
        }
    });
}

/// WebKit's other entries navigate, download, or remember what was picked.
fn keep_only_editing_in_the_context_menu(webview: &WebView) {
    use ContextMenuAction::*;
    webview.connect_context_menu(|_, menu, _, _| {
        for item in menu.items() {
            let action = item.stock_action();
            let edits = matches!(action, Cut | Copy | Paste | Delete | SelectAll);
            let copies = matches!(action, CopyLinkToClipboard | CopyImageToClipboard);
            // Only a debug build has the inspector.
            if !(edits || copies || action == InspectElement) {
                menu.remove(&item);
            }
        }
        menu.n_items() == 0
    });
}
