//! The shell: windows, tray, notifications and shortcuts. Every rule is the engine's.

mod commands;
mod events;
mod notices;
mod page;
mod place;
mod platform;
pub mod protocol;
mod shell;
mod shortcuts;
mod tray;
mod windows;

use engine::api::{Engine, Window, WindowRequest};
use model::Result;
pub use platform::{connect, has_tray_host};
use shell::{Attempt, Shell};
use tauri::plugin::Plugin;
use tauri::{AppHandle, RunEvent, Wry};
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedReceiver;

/// Runs the desktop on the main thread until the engine has stopped.
pub fn run(
    engine: Engine,
    runtime: Handle,
    first: WindowRequest,
    rest: UnboundedReceiver<WindowRequest>,
) -> Result<()> {
    tauri::async_runtime::set(runtime);
    let app = platform::add_plugins(tauri::Builder::default())
        .plugin(WithoutPageApi(tauri_plugin_dialog::init()))
        .plugin(WithoutPageApi(tauri_plugin_notification::init()))
        .invoke_handler(tauri::generate_handler![commands::engine, commands::desktop])
        .build(tauri::generate_context!())
        .attempt("Could not start the desktop")?;
    let shell = Shell::install(app.handle(), engine);
    platform::prepare(&shell);

    let mut requests = Some((first, rest));
    app.run_return(move |app, event| match event {
        RunEvent::Ready => {
            if let Some((first, rest)) = requests.take() {
                tauri::async_runtime::spawn(serve(Shell::of(app), first, rest));
            }
        }
        RunEvent::WindowEvent { label, event, .. } => windows::on_event(&shell, &label, event),
        // The last window has gone, and the app lives on.
        RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => shell.perform(shell::Action::Open),
        // The system can end the loop too (Cmd+Q, logging out), and no window is told.
        RunEvent::Exit => {
            windows::remember_place(&shell);
            shell.shut_down_and_wait();
        }
        _ => {}
    });
    Ok(())
}

async fn serve(shell: Shell, first: WindowRequest, mut rest: UnboundedReceiver<WindowRequest>) {
    // Before any window exists, so that none misses the closing of its space.
    events::follow(&shell).await;
    tauri::async_runtime::spawn(answer(shell.clone(), first));
    let answer_the_rest = async {
        while let Some(request) = rest.recv().await {
            tauri::async_runtime::spawn(answer(shell.clone(), request));
        }
        std::future::pending().await
    };
    tokio::select! {
        () = answer_the_rest => {}
        () = shell.engine.stopped() => shell.app.exit(0),
    }
}

async fn answer(shell: Shell, request: WindowRequest) {
    let WindowRequest { window, display, done } = request;
    let token = ["XDG_ACTIVATION_TOKEN", "DESKTOP_STARTUP_ID"]
        .iter()
        .find_map(|name| display.get(*name).cloned());
    let result = match window {
        Window::None => Ok(()),
        Window::Tray => {
            tray::require(&shell);
            Ok(())
        }
        Window::Main => {
            windows::show(&shell, None, protocol::WindowCommand::FocusComposer, token).await
        }
        Window::Incognito(space) => windows::open_incognito(&shell, space, token).await,
    };
    // Nobody waits for the window that a launch opens.
    if let Err(result) = done.send(result) {
        shell::log_failure(result);
    }
}

/// A plugin's Rust side alone: pages get neither its commands nor its script.
struct WithoutPageApi<P>(P);

impl<P: Plugin<Wry>> Plugin<Wry> for WithoutPageApi<P> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn initialize(
        &mut self,
        app: &AppHandle,
        config: serde_json::Value,
    ) -> Result<(), Box<dyn std::error::Error>> {
        self.0.initialize(app, config)
    }
}
