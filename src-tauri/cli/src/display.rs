//! The variables that lead to the user's screen.

use std::collections::BTreeMap;

use model::{Error, Result};

const VARIABLES: [&str; 8] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_TYPE",
    "DESKTOP_STARTUP_ID",
    "XDG_ACTIVATION_TOKEN",
];

pub type Display = BTreeMap<String, String>;

/// This process's, if it has a screen.
pub fn own() -> Result<Display> {
    with(&Display::new())
}

/// A caller's, laid over this process's. Nothing else of the caller's gets through.
pub fn with(callers: &Display) -> Result<Display> {
    let set = |name: &str| {
        let value = callers.get(name).cloned().or_else(|| std::env::var(name).ok())?;
        (!value.is_empty() && !value.contains('\0')).then(|| (name.to_owned(), value))
    };
    let display: Display = VARIABLES.into_iter().filter_map(set).collect();
    let has_screen = display.contains_key("DISPLAY") || display.contains_key("WAYLAND_DISPLAY");
    if has_screen || !cfg!(target_os = "linux") {
        return Ok(display);
    }
    Err(Error::failed(
        "There is no display to open a window on: neither DISPLAY nor WAYLAND_DISPLAY is set. \
         `sennight ask`, `run` and `serve` work without one.",
    ))
}
