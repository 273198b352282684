//! The shell: windows, tray, notifications and shortcuts.
//!
//! **Invariant:** the only user of Tauri. It reaches the engine through one [`Link`], and every
//! rule is the engine's.

mod actions;
mod app_windows;
mod commands;
mod events;
mod geometry;
mod icons;
mod launcher;
mod new_window;
mod notifications;
mod open_file;
mod page;
mod platform;
#[cfg(target_os = "linux")]
mod portal;
mod protocol;
mod shell;
mod shortcuts;
mod terminal_app;
mod tray;

use engine::api::Window;
use engine::socket::link::{Link, Wanted};
use model::Result;
use platform::WithoutPageApi;
use protocol::WindowCommand;
use shell::{Attempt, Shell};
use tauri::RunEvent;
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedReceiver;

pub struct App {
    /// The bundled pages and tauri.conf.json.
    pub context: fn() -> tauri::Context,
}

impl cli::Desktop for App {
    fn open_display(&self) -> Result<()> {
        platform::open_display()
    }

    fn run(&self, link: Link, wanted: UnboundedReceiver<Wanted>, runtime: Handle) -> Result<()> {
        tauri::async_runtime::set(runtime);
        let app = platform::add_plugins(tauri::Builder::default())
            .plugin(WithoutPageApi(tauri_plugin_dialog::init()))
            .invoke_handler(tauri::generate_handler![commands::engine, commands::desktop])
            .build((self.context)())
            .attempt("Could not start the desktop")?;
        #[cfg(target_os = "macos")]
        let app = platform::dock::stay_out(app);
        let (actions, asked) = tokio::sync::mpsc::unbounded_channel();
        let shell = Shell::install(app.handle(), link, actions);
        tauri::async_runtime::spawn(actions::serve(shell.clone(), asked));
        platform::prepare(&shell);

        let mut wanted = Some(wanted);
        app.run_return(move |app, event| match event {
            RunEvent::Ready => {
                if let Some(wanted) = wanted.take() {
                    tauri::async_runtime::spawn(serve(Shell::of(app), wanted));
                }
            }
            RunEvent::WindowEvent { label, event, .. } => {
                app_windows::on_event(&shell, &label, event)
            }
            // The last window has gone, and the app lives on.
            RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
            #[cfg(target_os = "macos")]
            RunEvent::Reopen { .. } => shell.perform(shell::Action::Open),
            // The system can end the loop too (Cmd+Q, logging out), and no window is told.
            RunEvent::Exit => {
                app_windows::remember_place(&shell);
                shell.shut_down_and_wait();
            }
            _ => {}
        });
        Ok(())
    }
}

/// Opens the windows that the engine asks for, and exits when the engine has gone.
async fn serve(shell: Shell, mut wanted: UnboundedReceiver<Wanted>) {
    // Before any window exists, so that none misses the closing of its space.
    events::follow(&shell).await;
    shell.spawn(shell.clone().report_what_is_on_show());
    while let Some(window) = wanted.recv().await {
        tauri::async_runtime::spawn(answer(shell.clone(), window));
    }
    shell.app.exit(0);
}

async fn answer(shell: Shell, mut wanted: Wanted) {
    let token = wanted.token.take();
    let outcome = match wanted.window.clone() {
        Window::None => Ok(()),
        Window::Tray => {
            app_windows::stand_in_for_tray(&shell);
            Ok(())
        }
        Window::Main => app_windows::show(&shell, None, WindowCommand::FocusComposer, token).await,
        Window::Launcher => launcher::toggle(&shell, token).await,
        Window::Chat(chat, space) => {
            app_windows::show(&shell, space, WindowCommand::ShowChat { chat }, token).await
        }
        Window::Earlier(id) => {
            app_windows::show(&shell, None, WindowCommand::ShowEarlier { id }, token).await
        }
        Window::Incognito { space, on_a_terminal } => {
            let token = token.or_else(|| shell.shortcut_token.lock().take());
            app_windows::open_incognito(&shell, space, on_a_terminal, token).await
        }
    };
    shell.link.shown(&wanted, outcome);
}
