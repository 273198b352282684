//! The windows and the tray. `sennight` becomes this program, or starts it, when they are needed.

#![windows_subsystem = "windows"]

fn main() -> std::process::ExitCode {
    // Only the package that holds tauri.conf.json can make the context.
    cli::desktop_main(&desktop::App { context: || tauri::generate_context!() })
}
