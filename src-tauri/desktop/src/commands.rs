//! The two commands that a page can call.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use model::{ChatView, Context, Deadlines, Error, Exported, Request, Result, TimeLeft};
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tauri::{Url, WebviewWindow, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder, FilePath};
use tokio::io::AsyncWriteExt;
use tokio::sync::oneshot;

use super::open_file::open_file;
use super::page::{Page, Stage};
use super::protocol::{DesktopInfo, DesktopRequest, TimesLeft, WindowCommand};
use super::shell::{Attempt, Shell};
use super::{app_windows, launcher, platform, tray};

#[tauri::command]
pub async fn engine(window: WebviewWindow, request: Value) -> Result<Box<RawValue>> {
    let page = page_of(&window)?;
    match parse(request)? {
        // Nothing else would end this wait, and it keeps the subscription alive.
        request @ Request::Events {} => tokio::select! {
            reply = page.engine.call_for_json(request) => reply,
            () = page.closed() => Ok(to_raw_value(&json!([]))?),
        },
        request => page.engine.call_for_json(request).await,
    }
}

#[tauri::command]
pub async fn desktop(window: WebviewWindow, request: Value) -> Result<Value> {
    let (shell, page) = (Shell::of(&window), page_of(&window)?);
    let request: DesktopRequest = parse(request)?;
    if !request.is_allowed(page.space.is_some(), page.is_launcher) {
        return Err(Error::invalid("That can't be done in this kind of window."));
    }
    Ok(match request {
        DesktopRequest::Info {} => json!(info(&shell, &page).await),
        DesktopRequest::TakeText {} => json!(page.advance(Stage::TakesText)),
        DesktopRequest::FirstCommands {} => serde_json::to_value(page.first_commands())?,
        DesktopRequest::Commands {} => serde_json::to_value(page.commands().await)?,
        DesktopRequest::Losses { closing, unsent } => {
            let unsent = unsent || shell.pages.hold_unsent(closing);
            page.engine.call(Request::Losses { closing, unsent }).await?
        }
        DesktopRequest::TimeLeft { deadlines } => {
            let now = jiff::Timestamp::now();
            let left = |chat: Deadlines| chat.due().map(|due| TimeLeft::new(due, now));
            json!(TimesLeft(deadlines.into_iter().map(left).collect()))
        }
        DesktopRequest::SetUnsent { unsent } => json!(page.unsent.store(unsent, Ordering::Relaxed)),
        DesktopRequest::CopyPrivately { text } => {
            json!(shell.on_main(|_| platform::copy_privately(text)).await?)
        }
        DesktopRequest::ReadText { selection } => {
            let (sender, text) = oneshot::channel();
            let read = move |_: &Shell| {
                platform::read_text(selection, |text| drop(sender.send(text)));
                Ok(())
            };
            shell.on_main(read).await?;
            serde_json::to_value(text.await.ok().flatten())?
        }
        DesktopRequest::HandOver { space, chat, unsent } => {
            json!(launcher::hand_over(&shell, space, chat, unsent).await?)
        }
        DesktopRequest::CloseWindow {} if page.is_launcher => {
            json!(shell.on_main(app_windows::hide_launcher).await?)
        }
        DesktopRequest::CloseWindow {} => json!(app_windows::close(&shell, page.space).await?),
        DesktopRequest::Unload { chat } => {
            json!(shell.on_main(move |shell| app_windows::unload_main(shell, chat)).await?)
        }
        DesktopRequest::OpenLink { url } => json!(open(link(&url)?.as_str())?),
        DesktopRequest::OpenFolder { chat } => {
            let view: ChatView = page.engine.call(Request::ChatOpen { chat }).await?;
            json!(open(os::files::plain(fs_err::canonicalize(view.chat.folder)?))?)
        }
        DesktopRequest::OpenTerminal { chat } => json!(super::terminal_app::resume(chat)?),
        DesktopRequest::OpenFile { path, line } => json!(open_file(&path, line)?),
        DesktopRequest::Widen { factor } => {
            json!(widen(&window, factor).attempt("Could not widen the window")?)
        }
        DesktopRequest::PickFolder {} => {
            let folder = choose(&window, "Choose a folder", |it, done| it.pick_folder(done));
            serde_json::to_value(folder.await?.map(path).transpose()?)?
        }
        DesktopRequest::PickFiles {} => {
            let files = choose(&window, "Attach files", |it, done| it.pick_files(done)).await?;
            let paths: Result<Vec<_>> = files.into_iter().flatten().map(path).collect();
            serde_json::to_value(paths?)?
        }
        DesktopRequest::Export { id } => serde_json::to_value(export(&window, &page, id).await?)?,
        DesktopRequest::SaveKeyList { text } => {
            serde_json::to_value(save(&window, "Save the list", "keys-to-rotate.txt", text).await?)?
        }
        DesktopRequest::SaveReceipt { receipt } => {
            let text = model::receipt_file(&receipt, jiff::Timestamp::now())?;
            serde_json::to_value(save(&window, "Save the receipt", "receipt.json", text).await?)?
        }
        DesktopRequest::SetZoom { factor } => {
            json!(window.set_zoom(factor.clamp(0.25, 5.0)).attempt("Could not zoom")?)
        }
        DesktopRequest::DismissLost {} => {
            shell.set_lost_changes(0);
            Value::Null
        }
        DesktopRequest::SetAutostart { enabled } => {
            platform::set_autostart(&shell.app, enabled)
                .context("Could not change whether Sennight starts at login")?;
            shell.pages.tell_all(&WindowCommand::InfoChanged);
            Value::Null
        }
    })
}

fn page_of(window: &WebviewWindow) -> Result<Arc<Page>> {
    let page = Shell::of(window).pages.labelled(window.label());
    page.ok_or_else(|| Error::not_found("This window has closed."))
}

/// Tauri would reject a malformed argument with a bare string, and pages expect our error.
fn parse<T: DeserializeOwned>(request: Value) -> Result<T> {
    serde_json::from_value(request).map_err(|error| Error::invalid(format!("Bad request: {error}")))
}

async fn info(shell: &Shell, page: &Page) -> DesktopInfo {
    let tray = tray::is_visible(shell).await;
    let can_stay_on_top = shell.on_main(|_| Ok(platform::can_stay_on_top())).await == Ok(true);
    let bound = shell.shortcuts.borrow().clone();
    DesktopInfo {
        space: page.space,
        home: std::env::home_dir().and_then(|home| home.into_os_string().into_string().ok()),
        tray,
        autostart: platform::autostarts(&shell.app),
        lost_changes: *shell.lost_changes.borrow(),
        can_stay_on_top,
        shortcut: bound.quick,
        shortcut_problem: bound.problem,
    }
}

/// An agent wrote the link, and other schemes can start programs.
fn link(text: &str) -> Result<Url> {
    let url =
        Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "mailto"));
    url.ok_or_else(|| Error::invalid("Only http, https and mailto links can be opened."))
}

fn open(target: impl AsRef<OsStr>) -> Result<()> {
    open::that_detached(target).context("Could not start a program to open it")
}

fn widen(window: &WebviewWindow, factor: f64) -> tauri::Result<()> {
    let (Some(screen), false) = (window.current_monitor()?, window.is_maximized()?) else {
        return Ok(());
    };
    let (area, mut size, mut place) =
        (screen.work_area(), window.inner_size()?, window.outer_position()?);
    size.width = ((f64::from(size.width) * factor.max(1.0)).ceil() as u32).min(area.size.width);
    let furthest = area.position.x + (area.size.width - size.width) as i32;
    if place.x > furthest {
        place.x = furthest;
        window.set_position(place)?;
    }
    window.set_size(size)
}

async fn export(window: &WebviewWindow, page: &Page, id: String) -> Result<Option<PathBuf>> {
    let read =
        |cursor| page.engine.call::<Exported>(Request::ChatExport { id: id.clone(), cursor });
    let mut piece = read(None).await?;
    // The chat's own name would reach the system's dialog, which may remember it.
    let file = choose(window, "Export as Markdown", |it, done| {
        it.set_file_name("chat.md").save_file(done)
    });
    let Some(file) = file.await?.map(path).transpose()? else { return Ok(None) };
    let write = async {
        let mut output =
            tokio::fs::File::from_std(os::change::overwrite_chosen(&file)?.into_file());
        loop {
            output.write_all(piece.markdown.as_bytes()).await?;
            let Some(cursor) = piece.next else { return Result::<_>::Ok(output.flush().await?) };
            piece = read(Some(cursor)).await?;
        }
    };
    write.await.context(format!("Could not export the chat to {}", file.display()))?;
    if let (Some(_), Ok(chat)) = (page.space, id.parse()) {
        // An Earlier chat is no part of the space.
        drop(page.engine.call::<()>(Request::ChatExported { chat, path: file.clone() }).await);
    }
    Ok(Some(file))
}

async fn save(
    window: &WebviewWindow,
    title: &'static str,
    name: &'static str,
    text: String,
) -> Result<Option<PathBuf>> {
    let file = choose(window, title, move |it, done| it.set_file_name(name).save_file(done));
    let Some(file) = file.await?.map(path).transpose()? else { return Ok(None) };
    std::io::Write::write_all(&mut os::change::overwrite_chosen(&file)?, text.as_bytes())?;
    Ok(Some(file))
}

type Chosen<T> = Box<dyn FnOnce(Option<T>) + Send>;

/// Shows a file dialog over `window`. `None` if the user cancels.
async fn choose<T: Send + 'static>(
    window: &WebviewWindow,
    title: &'static str,
    show: impl FnOnce(FileDialogBuilder<Wry>, Chosen<T>) + Send + 'static,
) -> Result<Option<T>> {
    let (sender, choice) = oneshot::channel();
    let parent = window.clone();
    let open_dialog = move |shell: &Shell| {
        let dialog = shell.app.dialog().file().set_title(title).set_parent(&parent);
        show(dialog, Box::new(|chosen| drop(sender.send(chosen))));
        Ok(())
    };
    Shell::of(window).on_main(open_dialog).await?;
    Ok(choice.await.ok().flatten())
}

fn path(chosen: FilePath) -> Result<PathBuf> {
    chosen.into_path().attempt("Choose a place on this computer")
}

#[cfg(test)]
mod tests {
    use super::link;

    #[test]
    fn only_web_and_mail_links_leave_the_app() {
        for good in ["https://example.org/a?b=c", "HTTP://example.org", "mailto:a@example.org"] {
            assert!(link(good).is_ok(), "{good}");
        }
        for bad in ["javascript:alert(1)", "file:///etc/passwd", "/bin/sh", "-h", "ssh://a", ""] {
            assert!(link(bad).is_err(), "{bad}");
        }
    }
}
