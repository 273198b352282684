//! GTK, WebKitGTK and the freedesktop conventions, on X11 and Wayland.

mod autostart;
mod clipboard;
mod early_keys;
mod hotkeys;
mod notices;
mod webview;

use std::ffi::{c_int, c_void};
use std::sync::{Once, OnceLock};

pub use autostart::{autostarts, set_autostart};
pub use clipboard::{copy_privately, read_text};
use gtk::prelude::*;
pub use hotkeys::{bind_shortcut, is_in_front, is_on_x11, portal_trigger, reset_shortcuts};
use model::{Error, Result};
pub use notices::notify;
use tauri::{Builder, WebviewWindow, Wry};
pub use webview::{attach, ephemeral};

use super::Geometry;
use crate::shell::Shell;

const WITHOUT_GPU: &str = "WEBKIT_DISABLE_COMPOSITING_MODE";
const GTK_GL: &str = "GDK_GL";

pub fn open_display() -> Result<()> {
    // A page of text gains little from OpenGL, and each window would compile its shaders. WebKit's
    // setting for this crashes a view that is already loading, as Tauri's are when we get them.
    let is_plain = std::env::var_os(WITHOUT_GPU).is_none();
    // The first GTK program on an X display loads Mesa and LLVM to choose a visual, and keeps them.
    let skips_probe = is_plain && std::env::var_os(GTK_GL).is_none();
    for (name, value, wanted) in [(WITHOUT_GPU, "1", is_plain), (GTK_GL, "disable", skips_probe)] {
        if wanted {
            // SAFETY: the engine's threads never read this process's environment through C.
            unsafe { std::env::set_var(name, value) };
        }
    }
    // The name under which desktops look for our launcher and its icon.
    gtk::glib::set_prgname(Some("sennight"));
    let opened = gtk::init();
    if skips_probe {
        // SAFETY: as above. The programs that we open links in would inherit it.
        unsafe { std::env::remove_var(GTK_GL) };
    }
    opened.map_err(|_| {
        Error::failed(
            "Could not open a display. Run this in a desktop session, where DISPLAY or \
             WAYLAND_DISPLAY is set. `sennight ask` and `sennight run` need none.",
        )
    })
}

/// Three plugins are not used here: see `hotkeys`, `autostart` and `notices`.
pub fn add_plugins(builder: Builder<Wry>) -> Builder<Wry> {
    builder
}

pub fn prepare(shell: &Shell) {
    never_save_recent_files();
    purge_when_x_is_lost(shell);
}

/// GTK's file dialogs add what was attached or exported to the user's list of recent files. Its
/// setting against that also empties the list, so we take away the method that saves it instead.
fn never_save_recent_files() {
    // SAFETY: the class lives for good, since this reference is never released. It is changed on
    // GTK's thread, and GLib skips a signal's default handler if that is null.
    unsafe {
        let class =
            gtk::glib::gobject_ffi::g_type_class_ref(gtk::ffi::gtk_recent_manager_get_type());
        (*class.cast::<gtk::ffi::GtkRecentManagerClass>()).changed = None;
    }
}

/// Xlib ends the process from inside this handler, and no destructor or exit hook runs.
/// Wayland has no such hook, so there the guardian purges.
fn purge_when_x_is_lost(shell: &Shell) {
    static SHELL: OnceLock<Shell> = OnceLock::new();

    #[link(name = "X11")]
    unsafe extern "C" {
        fn XSetIOErrorHandler(handler: extern "C" fn(*mut c_void) -> c_int) -> *mut c_void;
    }

    extern "C" fn lost(_display: *mut c_void) -> c_int {
        // Each of our connections to the server ends up here.
        static PURGE: Once = Once::new();
        PURGE.call_once(|| {
            tracing::warn!("The display has gone. Closing.");
            SHELL.get().inspect(|shell| shell.shut_down_and_wait());
        });
        // SAFETY: `_exit` has no preconditions. GTK's exit hooks would use the dead connection.
        unsafe { libc::_exit(1) }
    }

    SHELL.get_or_init(|| shell.clone());
    // SAFETY: the handler has the signature that Xlib expects, and never returns.
    unsafe { XSetIOErrorHandler(lost) };
}

/// A dark theme is one with light text, whatever it is called and however it was chosen.
pub fn is_dark(window: &WebviewWindow) -> bool {
    window.gtk_window().is_ok_and(|window| {
        let text = window.style_context().color(gtk::StateFlags::NORMAL);
        text.red() + text.green() + text.blue() > 1.5
    })
}

/// Tauri's `set_focus` carries no time, and window managers take that for focus stealing.
pub fn present(window: &WebviewWindow, token: Option<&str>) -> tauri::Result<()> {
    let window = window.gtk_window()?;
    if let Some(content) = window.child() {
        content.show_all();
    }
    window.realize();
    if let Some(token) = token {
        window.set_startup_id(token);
    }
    window.deiconify();
    match window.window().and_downcast::<gdkx11::X11Window>() {
        Some(x11) => window.present_with_time(gdkx11::x11_get_server_time(&x11)),
        None => {
            // Without a token, Wayland gives the focus only to a window that has just appeared.
            if token.is_none() && !window.is_active() {
                window.hide();
            }
            window.present();
        }
    }
    Ok(())
}

/// On the screen that has the pointer, when it is next shown.
pub fn centre(window: &WebviewWindow) -> tauri::Result<()> {
    window.gtk_window()?.set_position(gtk::WindowPosition::CenterAlways);
    Ok(())
}

pub fn can_stay_on_top() -> bool {
    gtk::gdk::Display::default().is_some_and(|display| display.backend().is_x11())
}

/// GTK's own figures, unlike Tauri's, leave out the shadows that it draws around a window.
pub fn geometry_of(window: &WebviewWindow) -> tauri::Result<Geometry> {
    let window = window.gtk_window()?;
    let (width, height) = window.size();
    Ok(Geometry { position: window.position(), size: (width as u16, height as u16) })
}

pub fn set_geometry(
    window: &WebviewWindow,
    position: Option<(i32, i32)>,
    (width, height): (u16, u16),
) -> tauri::Result<()> {
    let window = window.gtk_window()?;
    if let Some((x, y)) = position {
        window.move_(x, y);
    }
    window.resize(width.into(), height.into());
    Ok(())
}
