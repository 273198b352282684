//! The least that a Tauri tray app can be, for bench/windows.py to measure Sennight beside.
//!
//! It opens a window with one text box at start, unless given `--tray`, and another for each line
//! on stdin.

use tauri::http::Response;
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, RunEvent, WebviewUrl, WebviewWindowBuilder};

const PAGE: &[u8] = b"<!doctype html><textarea autofocus></textarea>";

fn main() {
    tauri::Builder::default()
        .register_uri_scheme_protocol("empty", |_, _| {
            Response::builder().header("Content-Type", "text/html").body(PAGE).expect("a response")
        })
        .setup(|app| {
            if !std::env::args().any(|argument| argument == "--tray") {
                open(app.handle(), "first");
            }
            TrayIconBuilder::new()
                .icon(tauri::include_image!("icons/tray-plain.png"))
                .build(app)?;
            let app = app.handle().clone();
            std::thread::spawn(move || {
                for (number, _) in std::io::stdin().lines().enumerate() {
                    open(&app, &format!("window-{number}"));
                }
            });
            Ok(())
        })
        .build(tauri::generate_context!())
        .expect("a display")
        .run(|_, event| {
            if let RunEvent::ExitRequested { code: None, api, .. } = event {
                api.prevent_exit();
            }
        });
}

fn open(app: &AppHandle, label: &str) {
    let page = WebviewUrl::CustomProtocol("empty://localhost".parse().expect("a URL"));
    let window = WebviewWindowBuilder::new(app, label, page).title("Empty");
    window.inner_size(480.0, 620.0).build().expect("a window");
}
