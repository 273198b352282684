//! What stayed when a space went: changes that are held, and hidden files left in a project.

use std::path::Path;

use changes::Held;
use model::{Error, Receipt, Result};
use tokio::task::spawn_blocking;

use super::Client;

impl Client {
    pub(super) async fn with_held<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Held) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let held = self.spaces().held();
        spawn_blocking(move || work(&held)).await?
    }

    pub(super) async fn discard_held(&self, ids: Vec<String>, always: bool) -> Result<Receipt> {
        let context = self.spaces().context.clone();
        self.with_held(move |held| {
            if always {
                context.config.always_discard(held, &ids)?;
            }
            held.discard_all(&ids)
        })
        .await
    }

    /// Only what a receipt has listed, so that this is no way to delete any file.
    pub(super) async fn delete_left(&self, path: &Path) -> Result<Receipt> {
        let path = self.spaces().purges.left.lock().take(path);
        let path = path.ok_or_else(|| Error::not_found("No receipt lists that file."))?;
        let task = spawn_blocking(move || {
            let mut receipt = Receipt::default();
            os::change::remove::tree(&path, &mut receipt);
            receipt
        });
        Ok(task.await?)
    }
}
