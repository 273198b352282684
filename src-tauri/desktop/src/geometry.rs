//! Where the main window was left.

use model::Result;
use os::paths::Paths;
use tauri::{LogicalPosition, Monitor, WebviewWindow};

use super::platform::{self, Geometry};
use super::shell::{Attempt, log_failure};

const ATTEMPT: &str = "Could not keep the window's place";

pub fn remember(window: &WebviewWindow) -> Result<()> {
    let is_normal = || -> tauri::Result<bool> {
        Ok(window.is_visible()? && !window.is_minimized()? && !window.is_maximized()?)
    };
    if is_normal().attempt(ATTEMPT)? {
        let place = platform::geometry_of(window).attempt(ATTEMPT)?;
        let paths = Paths::of_this_user()?;
        os::change::OwnFolder::make(&paths.data)?
            .write(paths.window_place(), serde_json::to_vec(&place)?)?;
    }
    Ok(())
}

/// Window managers place a window afresh each time that it is shown.
pub fn restore(window: &WebviewWindow) {
    let Some(Geometry { position, size }) = saved() else { return };
    let monitors = window.available_monitors().unwrap_or_default();
    // Its monitor may have been unplugged since.
    let position = monitors.iter().any(|monitor| reaches(monitor, position)).then_some(position);
    log_failure(platform::set_geometry(window, position, size).attempt(ATTEMPT));
}

fn saved() -> Option<Geometry> {
    serde_json::from_slice(&fs_err::read(Paths::of_this_user().ok()?.window_place()).ok()?).ok()
}

/// Whether a window at this corner has some of its title bar on `monitor`.
fn reaches(monitor: &Monitor, (x, y): (i32, i32)) -> bool {
    let scale = monitor.scale_factor();
    let origin: LogicalPosition<i32> = monitor.position().to_logical(scale);
    let size = monitor.size().to_logical::<i32>(scale);
    (origin.x..origin.x + size.width).contains(&x.saturating_add(100))
        && (origin.y..origin.y + size.height).contains(&y.saturating_add(16))
}
