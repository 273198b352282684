//! Saves other programs' chats from their own cleanup, by copying them. The originals never change.

use model::{Chat, EarlierChat, Kind, Result};

use super::Client;
use crate::manager::{NewChat, Source};
use crate::store::{Record, Records};

/// Whether `copy` will last, and has all that was said in `original`.
fn preserves(copy: &Record, original: &EarlierChat) -> bool {
    copy.details.origin.as_ref() == Some(&original.id)
        && copy.kind == Kind::Kept
        && copy.details.origin_as_of >= Some(original.last_activity)
}

impl Client {
    pub(super) async fn keep_earlier(&self, id: String) -> Result<Chat> {
        let (spaces, original) =
            (self.spaces(), self.with_earlier(move |all| all.chat(&id)).await?);
        let saved = spaces.store()?.list()?;
        if let Some(copy) = saved.iter().find(|copy| preserves(copy, &original)) {
            return Ok(spaces.describe(copy));
        }
        let from =
            Some(Source::Earlier(spaces.earlier.of(self.variables()).await, original.into()));
        let new =
            NewChat { from, kind: Kind::Kept, caller: self.variables(), ..NewChat::default() };
        spaces.create(new).await?.summary()
    }

    pub(super) async fn earlier_at_risk(&self) -> Result<Vec<EarlierChat>> {
        let spaces = self.spaces().clone();
        self.with_earlier(move |earlier| {
            let mut chats = earlier.named_for_cleanup();
            if !chats.is_empty() {
                let saved = spaces.store().and_then(|store| store.list()).unwrap_or_default();
                chats.retain(|chat| !saved.iter().any(|copy| preserves(copy, chat)));
            }
            Ok(chats)
        })
        .await
    }
}
