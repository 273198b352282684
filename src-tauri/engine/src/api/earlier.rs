//! Methods on other programs' chats.

use std::collections::HashSet;
use std::sync::Arc;

use crate::Result;
use crate::earlier::Earlier;
use crate::hub::Hub;
use crate::model::EarlierList;
use crate::store::Records;

/// Runs `work` off the async threads, since it reads files.
pub async fn with<T: Send + 'static>(
    hub: &Hub,
    work: impl FnOnce(&Earlier) -> Result<T> + Send + 'static,
) -> Result<T> {
    let earlier = hub.earlier().await;
    tokio::task::spawn_blocking(move || work(&earlier)).await?
}

pub async fn list(
    hub: &Arc<Hub>,
    text: Option<String>,
    limit: Option<usize>,
    skip_open: bool,
) -> Result<EarlierList> {
    let store = hub.store().ok().filter(|_| skip_open).cloned();
    with(hub, move |earlier| {
        let records = store.and_then(|store| store.list().ok()).into_iter().flatten();
        let open: HashSet<_> = records
            .filter(|record| record.is_tab())
            .filter_map(|record| record.details.origin)
            .collect();
        earlier.list(text.as_deref(), limit, &open)
    })
    .await
}
