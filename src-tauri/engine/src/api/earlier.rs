//! Methods on other programs' chats.

use std::collections::HashSet;

use history::Earlier;
use model::{EarlierList, Result};

use super::Client;
use crate::store::Records;

impl Client {
    /// Runs `work` off the async threads, since it reads files.
    pub(super) async fn with_earlier<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Earlier) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let earlier = self.spaces().earlier.of(self.variables()).await;
        tokio::task::spawn_blocking(move || work(&earlier)).await?
    }

    pub(super) async fn list_earlier(
        &self,
        text: Option<String>,
        limit: Option<usize>,
        skip_open: bool,
    ) -> Result<EarlierList> {
        let store = self.spaces().store().ok().filter(|_| skip_open).cloned();
        self.with_earlier(move |earlier| {
            let records = store.and_then(|store| store.list().ok()).into_iter().flatten();
            let open: HashSet<_> = records
                .filter(|record| record.is_tab())
                .filter_map(|record| record.details.origin)
                .collect();
            earlier.list(text.as_deref(), limit, &open)
        })
        .await
    }
}
