//! What stayed when a space went: changes that are held, and hidden files left in a project.

use std::path::Path;

use changes::Held;
use model::{Error, Receipt, ReceiptOf, Result};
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

    /// Its receipt can be read again.
    pub(super) async fn review(
        &self,
        work: impl FnOnce(&Held) -> Result<Receipt> + Send + 'static,
    ) -> Result<Receipt> {
        let (spaces, receipt) = (self.spaces(), self.with_held(work).await?);
        if !receipt.what_stayed().is_empty() {
            spaces.receipts.add(&spaces.context, ReceiptOf::Review, &receipt);
        }
        Ok(receipt)
    }

    pub(super) async fn discard_held(&self, ids: Vec<String>, always: bool) -> Result<Receipt> {
        let context = self.spaces().context.clone();
        self.review(move |held| {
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
        self.review(move |_| {
            let mut receipt = Receipt::default();
            os::change::remove::tree(&path, &mut receipt);
            if receipt.failed.is_empty() {
                receipt.removed(path, "you deleted it from the project");
            }
            Ok(receipt)
        })
        .await
    }
}
