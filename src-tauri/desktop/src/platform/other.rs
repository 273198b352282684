//! macOS and Windows, where Tauri and its plugins do nearly all of it.

use model::Result;
use serde::Deserialize;
use tauri::{AppHandle, Builder, LogicalPosition, LogicalSize, Theme, WebviewWindow, Wry};
use tauri_plugin_autostart::ManagerExt;
use tauri_plugin_global_shortcut::{GlobalShortcutExt, Shortcut, ShortcutState};
use tauri_plugin_notification::NotificationExt;

use super::Geometry;
use super::WindowBuilder;
use super::WithoutPageApi;
use crate::page::Page;
use crate::shell::{Action, Attempt, Shell, log_failure};

const ON_CLICK: &str = "on_click";

/// A session here always has a display.
pub fn open_display() -> Result<()> {
    Ok(())
}

pub fn add_plugins(builder: Builder<Wry>) -> Builder<Wry> {
    // A window takes the focus when it is presented.
    #[cfg(target_os = "macos")]
    let builder = builder.activate_ignoring_other_apps(false);
    builder
        .plugin(WithoutPageApi(tauri_plugin_notification::init()))
        .plugin(WithoutPageApi(tauri_plugin_autostart::Builder::new().arg("--tray").build()))
        .plugin(WithoutPageApi(tauri_plugin_global_shortcut::Builder::new().build()))
}

pub fn prepare(shell: &Shell) {
    let clicked = shell.clone();
    let listening = shell.app.notification().on_action(move |click| {
        let action = click.notification().and_then(|notice| notice.extra().get(ON_CLICK));
        if let Some(Ok(action)) = action.map(Action::deserialize) {
            clicked.perform(action);
        }
    });
    log_failure(listening.attempt("Could not follow notifications"));
}

pub fn notify(shell: &Shell, title: &str, body: &str, on_click: Action) {
    let notice = shell.app.notification().builder().title(title).body(body);
    log_failure(notice.extra(ON_CLICK, on_click).show().attempt("Could not show a notification"));
}

pub fn ephemeral<'a>(
    _: &AppHandle,
    builder: WindowBuilder<'a>,
) -> tauri::Result<WindowBuilder<'a>> {
    Ok(builder.incognito(true))
}

/// Tauri reloads a crashed page itself here.
#[cfg(not(windows))]
pub fn attach(_: &WebviewWindow, _: &Page) -> tauri::Result<()> {
    Ok(())
}

/// Reloads the page when its process dies.
#[cfg(windows)]
pub fn attach(window: &WebviewWindow, _: &Page) -> tauri::Result<()> {
    use webview2_com::Microsoft::Web::WebView2::Win32::{
        COREWEBVIEW2_PROCESS_FAILED_KIND, COREWEBVIEW2_PROCESS_FAILED_KIND_RENDER_PROCESS_EXITED,
    };

    window.with_webview(|webview| {
        let reload = webview2_com::ProcessFailedEventHandler::create(Box::new(|view, failure| {
            let (Some(view), Some(failure)) = (view, failure) else { return Ok(()) };
            let mut kind = COREWEBVIEW2_PROCESS_FAILED_KIND::default();
            // SAFETY: COM calls on live objects, on the thread that owns them.
            unsafe {
                failure.ProcessFailedKind(&mut kind)?;
                if kind == COREWEBVIEW2_PROCESS_FAILED_KIND_RENDER_PROCESS_EXITED {
                    view.Reload()?;
                }
            }
            Ok(())
        }));
        // SAFETY: as above.
        let watching = unsafe {
            let view = webview.controller().CoreWebView2();
            view.and_then(|view| view.add_ProcessFailed(&reload, &mut 0))
        };
        log_failure(watching.attempt("Could not watch the page's process"));
    })
}

/// Copies text with the system's marks against clipboard history.
pub fn copy_privately(text: String) -> Result<()> {
    #[cfg(target_os = "macos")]
    use arboard::SetExtApple;
    #[cfg(windows)]
    use arboard::SetExtWindows;

    let mut clipboard = arboard::Clipboard::new().attempt("Could not open the clipboard")?;
    let copy = clipboard.set().exclude_from_history();
    #[cfg(windows)]
    let copy = copy.exclude_from_cloud().exclude_from_monitoring();
    copy.text(text).attempt("Could not copy")
}

/// These systems share no selection between programs, only the clipboard.
pub fn read_text(selection: bool, done: impl FnOnce(Option<String>) + 'static) {
    let read = || arboard::Clipboard::new().and_then(|mut clipboard| clipboard.get_text()).ok();
    done(if selection { None } else { read() });
}

pub fn centre(window: &WebviewWindow) -> tauri::Result<()> {
    window.center()
}

pub fn is_dark(window: &WebviewWindow) -> bool {
    matches!(window.theme(), Ok(Theme::Dark))
}

pub fn present(window: &WebviewWindow, _token: Option<&str>) -> tauri::Result<()> {
    window.show()?;
    window.unminimize()?;
    #[cfg(target_os = "macos")]
    super::dock::follow_windows(tauri::Manager::app_handle(window));
    window.set_focus()
}

pub fn can_stay_on_top() -> bool {
    true
}

pub fn is_in_front(_: &Shell, window: &WebviewWindow) -> bool {
    window.is_focused().unwrap_or(false)
}

pub fn geometry_of(window: &WebviewWindow) -> tauri::Result<Geometry> {
    let scale = window.scale_factor()?;
    Ok(Geometry {
        position: window.outer_position()?.to_logical::<i32>(scale).into(),
        size: window.inner_size()?.to_logical::<u16>(scale).into(),
    })
}

pub fn set_geometry(
    window: &WebviewWindow,
    position: Option<(i32, i32)>,
    (width, height): (u16, u16),
) -> tauri::Result<()> {
    if let Some((x, y)) = position {
        window.set_position(LogicalPosition::new(x, y))?;
    }
    window.set_size(LogicalSize::new(width, height))
}

pub fn reset_shortcuts(shell: &Shell) -> Result<()> {
    shell.app.global_shortcut().unregister_all().attempt("Could not release the old shortcuts")
}

pub fn bind_shortcut(shell: &Shell, shortcut: Shortcut, action: Action) -> Result<()> {
    let bound = shell.app.global_shortcut().on_shortcut(shortcut, move |app, _, event| {
        if event.state == ShortcutState::Pressed {
            Shell::of(app).perform(action.clone());
        }
    });
    bound.attempt("the system refused it")
}

pub fn autostarts(app: &AppHandle) -> bool {
    app.autolaunch().is_enabled().unwrap_or(false)
}

pub fn set_autostart(app: &AppHandle, enabled: bool) -> Result<()> {
    let login = app.autolaunch();
    if enabled { login.enable() } else { login.disable() }.attempt("The system refused")
}
