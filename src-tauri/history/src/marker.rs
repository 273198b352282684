//! Forget's note, in an agent's folder, of the chats that it has begun to erase. After a crash they
//! are listed from it, and can be forgotten again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use model::Result;
use os::change::{OnReceipt, UsersFile};

use super::contract::MARKER_PREFIX;
use super::disk::{name_of, text_of};

/// The ids of each chat's sessions, by the chat's id.
pub type Noted = BTreeMap<String, BTreeSet<String>>;

pub fn read(path: &Path) -> Noted {
    let text = text_of(path);
    serde_json::from_str(&text).unwrap_or_else(|_| {
        // The first release wrote a file for each chat.
        let chat = name_of(path).strip_prefix(MARKER_PREFIX).and_then(|n| n.strip_suffix(".json"));
        let ids = serde_json::from_str(&text).ok();
        chat.map(str::to_owned).zip(ids).into_iter().collect()
    })
}

/// Writes it durably, or removes it once it notes nothing.
pub fn change(path: &Path, change: impl FnOnce(&mut Noted)) -> Result<()> {
    let file = UsersFile::read(path)?;
    let mut noted = read(path);
    change(&mut noted);
    if noted.is_empty() {
        Ok(file.remove(false, OnReceipt::NotNeeded)?)
    } else {
        Ok(file.replace(&serde_json::to_vec(&noted)?, OnReceipt::NotNeeded)?)
    }
}
