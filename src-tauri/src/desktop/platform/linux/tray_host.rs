//! Whether anything on this desktop shows tray icons. Making an icon succeeds either way.

use futures::StreamExt;
use model::Result;
use zbus::fdo::DBusProxy;

use crate::desktop::shell::Attempt;

const WATCHER: &str = "org.kde.StatusNotifierWatcher";

pub async fn has_tray_host() -> bool {
    async { is_on(&session_bus().await?).await }.await.unwrap_or(false)
}

/// Reports now, and at each change.
pub async fn watch_tray_host(report: impl Fn(bool)) -> Result<()> {
    let watch = async {
        let bus = session_bus().await?;
        let mut changes = bus.receive_name_owner_changed_with_args(&[(0, WATCHER)]).await?;
        report(is_on(&bus).await?);
        while let Some(change) = changes.next().await {
            report(change.args()?.new_owner.is_some());
        }
        zbus::Result::Ok(())
    };
    watch.await.inspect_err(|_| report(false)).attempt("Could not look for a tray")
}

async fn session_bus() -> zbus::Result<DBusProxy<'static>> {
    DBusProxy::new(&zbus::Connection::session().await?).await
}

async fn is_on(bus: &DBusProxy<'_>) -> zbus::Result<bool> {
    Ok(bus.name_has_owner(WATCHER.try_into()?).await?)
}
