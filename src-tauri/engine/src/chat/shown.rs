//! What a chat keeps in its home only to show it: sent images, and the earlier text of files.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use model::{Attachment, Result};
use os::change::OwnFolder;

use super::prompt::{ATTACHMENTS, Prompt, image};
use super::{Conversation, State};

pub const LEDGER: &str = "changes.json";

impl Conversation {
    /// A message is sent whether or not its pictures can be kept.
    pub(super) fn keep_images(&self, state: &State, entry: usize, prompt: &Prompt) {
        for (position, attachment) in prompt.attachments.iter().enumerate() {
            if let Some(url) = data_url(attachment) {
                drop(self.write_shown(state, &format!("{entry}-{position}"), url.as_bytes()));
            }
        }
    }

    pub fn sent_image(&self, entry: usize, position: usize) -> Option<String> {
        String::from_utf8(read(&self.home, &format!("{entry}-{position}"))?).ok()
    }

    /// Copies what goes with the entries that this chat has taken from `parent`.
    pub fn take_shown(&self, parent: &Self) -> Result<()> {
        let same_folder = self.record()?.details.folder == parent.record()?.details.folder;
        for name in os::files::names(&parent.home.join(folder())) {
            let name = name.to_string_lossy();
            let entry = name.split_once('-').and_then(|(entry, _)| entry.parse::<usize>().ok());
            if entry.map_or(name == LEDGER && same_folder, |entry| entry < self.len())
                && let Some(bytes) = read(&parent.home, &name)
            {
                self.write_shown(&self.state.lock(), &name, &bytes)?;
            }
        }
        Ok(())
    }

    /// A purge closes the chat before it removes the folder, so `state` keeps the two apart.
    pub(super) fn write_shown(&self, state: &State, name: &str, bytes: &[u8]) -> Result<()> {
        self.check_open(state)?;
        os::change::create_folder(&self.home)?;
        Ok(OwnFolder::open(&self.home)?.write(folder().join(name), bytes)?)
    }
}

pub(super) fn read(home: &Path, name: &str) -> Option<Vec<u8>> {
    OwnFolder::open(home).ok()?.read(folder().join(name)).ok()
}

/// Among the attachments, where the search for secrets looks.
fn folder() -> std::path::PathBuf {
    Path::new(ATTACHMENTS).join("shown")
}

/// `None` unless it is an image that a model would take.
pub fn data_url(attachment: &Attachment) -> Option<String> {
    let (mime, bytes) = image(attachment).ok()??;
    Some(format!("data:{mime};base64,{}", BASE64_STANDARD.encode(bytes)))
}
