//! Whether anything on this desktop shows tray icons. Making an icon succeeds either way.

#[cfg(target_os = "linux")]
pub use freedesktop::{is_running, watch};

#[cfg(not(target_os = "linux"))]
pub async fn is_running() -> bool {
    true
}

#[cfg(not(target_os = "linux"))]
pub async fn watch(report: impl Fn(bool)) -> model::Result<()> {
    report(true);
    Ok(())
}

#[cfg(target_os = "linux")]
mod freedesktop {
    use futures::StreamExt;
    use model::{Context, Result};
    use zbus::fdo::DBusProxy;

    const WATCHER: &str = "org.kde.StatusNotifierWatcher";

    pub async fn is_running() -> bool {
        async { is_on(&session_bus().await?).await }.await.unwrap_or(false)
    }

    /// Reports now, and at each change.
    pub async fn watch(report: impl Fn(bool)) -> Result<()> {
        let watch = async {
            let bus = session_bus().await?;
            let mut changes = bus.receive_name_owner_changed_with_args(&[(0, WATCHER)]).await?;
            report(is_on(&bus).await?);
            while let Some(change) = changes.next().await {
                report(change.args()?.new_owner.is_some());
            }
            zbus::Result::Ok(())
        };
        watch.await.inspect_err(|_| report(false)).context("Could not look for a tray")
    }

    async fn session_bus() -> zbus::Result<DBusProxy<'static>> {
        DBusProxy::new(&zbus::Connection::session().await?).await
    }

    async fn is_on(bus: &DBusProxy<'_>) -> zbus::Result<bool> {
        Ok(bus.name_has_owner(WATCHER.try_into()?).await?)
    }
}
