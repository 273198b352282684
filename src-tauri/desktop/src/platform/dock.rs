//! On macOS the app is in the Dock only while it has a window, so a command can start it unseen.

use std::sync::atomic::{AtomicBool, Ordering};

use tauri::{ActivationPolicy, App, AppHandle, Manager};

use crate::shell::{Attempt, log_failure};

static SHOWN: AtomicBool = AtomicBool::new(false);

/// Call it before the app runs.
pub fn stay_out(mut app: App) -> App {
    app.set_activation_policy(ActivationPolicy::Accessory);
    app
}

pub fn follow_windows(app: &AppHandle) {
    let shown = app.webview_windows().values().any(|window| {
        window.is_visible().unwrap_or(false) || window.is_minimized().unwrap_or(false)
    });
    if SHOWN.swap(shown, Ordering::Relaxed) != shown {
        let policy = if shown { ActivationPolicy::Regular } else { ActivationPolicy::Accessory };
        log_failure(app.set_activation_policy(policy).attempt("Could not change the Dock icon"));
    }
}
