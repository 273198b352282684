//! Global shortcuts on X11.
//!
//! Tauri's plugin polls the server twenty times a second, and reports success on Wayland, where
//! it can do nothing. This blocks until a key is pressed.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use gtk::gdk;
use gtk::prelude::*;
use model::{Error, Result};
use parking_lot::Mutex;
use tauri_plugin_global_shortcut::{Code, Modifiers, Shortcut};
use x11rb::connection::Connection;
use x11rb::errors::ReplyError;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, Grab, GrabMode, Keycode, ModMask, Window};
use x11rb::protocol::{Event, xkb};
use x11rb::rust_connection::RustConnection;

use crate::shell::{Action, Attempt, Shell};

const MODIFIERS: [(Modifiers, ModMask); 4] = [
    (Modifiers::SHIFT, ModMask::SHIFT),
    (Modifiers::CONTROL, ModMask::CONTROL),
    (Modifiers::ALT, ModMask::M1),
    (Modifiers::SUPER, ModMask::M4),
];

struct Grabs {
    server: RustConnection,
    root: Window,
    actions: Mutex<HashMap<(Keycode, Modifiers), Action>>,
}

pub fn reset_shortcuts(shell: &Shell) -> Result<()> {
    let grabs = grabs(shell)?;
    grabs.actions.lock().clear();
    let release = || grabs.server.ungrab_key(Grab::ANY, grabs.root, ModMask::ANY)?.check();
    release().attempt("Could not release the old shortcuts")
}

pub fn bind_shortcut(shell: &Shell, shortcut: Shortcut, action: Action) -> Result<()> {
    let grabs = grabs(shell)?;
    let key =
        keycode(shortcut.key).ok_or_else(|| Error::invalid("the keyboard has no such key"))?;
    let held = MODIFIERS.iter().filter(|(modifier, _)| shortcut.mods.contains(*modifier));
    let mask = held.fold(ModMask::default(), |all, (_, mask)| all | *mask);
    // X counts Caps Lock and Num Lock as modifiers.
    for locks in [ModMask::default(), ModMask::LOCK, ModMask::M2, ModMask::LOCK | ModMask::M2] {
        let (server, mode) = (&grabs.server, GrabMode::ASYNC);
        let grab = || server.grab_key(false, grabs.root, mask | locks, key, mode, mode)?.check();
        grab().map_err(|_| Error::failed("another program has taken it"))?;
    }
    grabs.actions.lock().insert((key, shortcut.mods), action);
    Ok(())
}

/// Through Xwayland a grab succeeds, and then works only over other X11 windows.
pub fn is_on_x11() -> bool {
    gdk::Display::default().is_some_and(|display| display.backend().is_x11())
        && std::env::var_os("XDG_SESSION_TYPE").is_none_or(|kind| kind != "wayland")
}

/// While our shortcut is down, X tells GTK that its window has lost the focus. So ask the manager.
pub fn is_in_front(shell: &Shell, window: &tauri::WebviewWindow) -> bool {
    let Ok(window) = window.gtk_window() else { return false };
    let by_manager = || {
        let (own, grabs) =
            (window.window().and_downcast::<gdkx11::X11Window>()?, grabs(shell).ok()?);
        let name = grabs.server.intern_atom(true, b"_NET_ACTIVE_WINDOW").ok()?.reply().ok()?.atom;
        let active = grabs.server.get_property(false, grabs.root, name, AtomEnum::WINDOW, 0, 1);
        let active = active.ok()?.reply().ok()?.value32()?.next()?;
        Some(u32::try_from(own.xid()) == Ok(active))
    };
    by_manager().unwrap_or_else(|| window.is_active())
}

/// A shortcut as the freedesktop specification writes it, such as "CTRL+ALT+space".
pub fn portal_trigger(shortcut: Shortcut) -> Result<String> {
    let key = symbols(shortcut.key).into_iter().find_map(|symbol| symbol.name());
    let key = key.ok_or_else(|| Error::invalid("the keyboard has no such key"))?;
    let names = MODIFIERS.iter().zip(["SHIFT+", "CTRL+", "ALT+", "LOGO+"]);
    let held = names.filter(|((modifier, _), _)| shortcut.mods.contains(*modifier));
    Ok(held.map(|(_, name)| name).chain([key.as_str()]).collect())
}

fn grabs(shell: &Shell) -> Result<Arc<Grabs>> {
    static GRABS: OnceLock<Result<Arc<Grabs>>> = OnceLock::new();
    let start = || {
        if !is_on_x11() {
            return Err(Error::failed("Keys can be grabbed only on X11."));
        }
        let grabs = Arc::new(Grabs::connect()?);
        let (listening, shell) = (grabs.clone(), shell.clone());
        std::thread::Builder::new()
            .name("shortcuts".into())
            .spawn(move || listening.listen(&shell))?;
        Ok(grabs)
    };
    GRABS.get_or_init(start).clone()
}

impl Grabs {
    fn connect() -> Result<Self> {
        const ATTEMPT: &str = "Could not ask the display for shortcuts";
        let (server, screen) = RustConnection::connect(None).attempt(ATTEMPT)?;
        // Otherwise a held key is released and pressed again, and would open window after window.
        let report_repeats_as_presses = || -> Result<_, ReplyError> {
            let (keyboard, flag) =
                (xkb::ID::USE_CORE_KBD, xkb::PerClientFlag::DETECTABLE_AUTO_REPEAT);
            let none = xkb::BoolCtrl::default();
            xkb::use_extension(&server, 1, 0)?.reply()?;
            xkb::per_client_flags(&server, keyboard.into(), flag, flag, none, none, none)?.reply()
        };
        report_repeats_as_presses().attempt(ATTEMPT)?;
        let root = server.setup().roots[screen].root;
        Ok(Self { server, root, actions: Mutex::default() })
    }

    fn listen(&self, shell: &Shell) {
        let mut down = None;
        while let Ok(event) = self.server.wait_for_event() {
            match event {
                Event::KeyPress(press) if down != Some(press.detail) => {
                    let held = MODIFIERS.iter().filter(|(_, mask)| press.state.contains(*mask));
                    let modifiers = held.map(|(modifier, _)| *modifier).collect();
                    if let Some(action) = self.actions.lock().get(&(press.detail, modifiers)) {
                        down = Some(press.detail);
                        shell.perform(action.clone());
                    }
                }
                Event::KeyRelease(release) if down == Some(release.detail) => down = None,
                _ => {}
            }
        }
    }
}

/// The key that types `code`'s symbol in the user's layout.
fn keycode(code: Code) -> Option<Keycode> {
    let keymap = gdk::Keymap::for_display(&gdk::Display::default()?)?;
    (symbols(code).into_iter())
        .find_map(|symbol| keymap.entries_for_keyval(*symbol).first()?.keycode().try_into().ok())
}

fn symbols(code: Code) -> Vec<gdk::keys::Key> {
    let name = code.to_string();
    let name = match code {
        Code::Backquote => "grave",
        Code::Backspace => "BackSpace",
        Code::Enter => "Return",
        Code::PageDown => "Page_Down",
        Code::PageUp => "Page_Up",
        Code::PrintScreen => "Print",
        Code::Quote => "apostrophe",
        _ => ["Key", "Digit", "Arrow"].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(&name),
    };
    // X writes "space" and "comma", but "Tab" and "F1".
    [name.to_lowercase(), name.replace("Numpad", "KP_")]
        .iter()
        .map(|name| gdk::keys::Key::from_name(name))
        .filter(|symbol| *symbol != gdk::keys::constants::VoidSymbol)
        .collect()
}
