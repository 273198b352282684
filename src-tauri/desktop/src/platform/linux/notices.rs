//! Notifications. Tauri's plugin heads them with the program's file name, and has no way to say another.

use std::collections::HashMap;

use futures::StreamExt;
use model::Result;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use zbus::zvariant::Value;
use zbus::{Connection, Proxy};

use crate::shell::{Action, Shell};

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
/// The name of our icon and of our desktop entry.
const ENTRY: &str = "sennight";

/// GNOME closes a notification when the connection that sent it goes.
static SERVER: OnceCell<Proxy<'static>> = OnceCell::const_new();
static ON_CLICK: Mutex<Vec<(u32, Action)>> = Mutex::new(Vec::new());
/// Keeps them in order.
static SENDING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub fn notify(shell: &Shell, title: &str, body: &str, on_click: Action) {
    let (owned, title, body) = (shell.clone(), title.to_owned(), body.to_owned());
    shell.spawn(async move {
        let _in_turn = SENDING.lock().await;
        let server = SERVER.get_or_try_init(|| connect(owned)).await?;
        let hints = HashMap::from([("desktop-entry", Value::from(ENTRY))]);
        // A click on the notification itself counts as the action "default".
        let notice = ("Sennight", 0_u32, ENTRY, title, body, vec!["default", ""], hints, -1_i32);
        let id: u32 = server.call("Notify", &notice).await?;
        let mut shown = ON_CLICK.lock();
        // A server that has restarted uses its numbers again.
        shown.retain(|(other, _)| *other != id);
        shown.push((id, on_click));
        Ok(())
    });
}

async fn connect(shell: Shell) -> Result<Proxy<'static>> {
    let bus = Connection::session().await?;
    let server = Proxy::new(&bus, SERVICE, PATH, SERVICE).await?;
    let mut signals = server.receive_all_signals().await?;
    tauri::async_runtime::spawn(async move {
        while let Some(signal) = signals.next().await {
            let (header, body) = (signal.header(), signal.body());
            let member = header.member().map(|member| member.as_str());
            if member == Some("ActionInvoked")
                && let Ok((id, _)) = body.deserialize::<(u32, String)>()
                && let Some((_, action)) = ON_CLICK.lock().iter().find(|(shown, _)| *shown == id)
            {
                shell.perform(action.clone());
            } else if member == Some("NotificationClosed")
                && let Ok((id, _)) = body.deserialize::<(u32, u32)>()
            {
                ON_CLICK.lock().retain(|(shown, _)| *shown != id);
            }
        }
    });
    Ok(server)
}
