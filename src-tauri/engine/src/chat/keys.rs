//! Keeps a key that was pasted by accident from the model and from the disk.
//!
//! The key goes into a file in RAM, and the message names the file. This is no defence against an
//! agent that prints it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use detector::{Found, Secret};
use model::{Context, OfferedKey, Result};
use os::change::OwnFolder;
use os::paths::is_in_ram;

use super::Conversation;

/// Never an `@` before the path: an agent would put that file's content into its request.
const MARK: (&str, &str) = ("[secret in the file ", "]");
const NOTE: &str = "<note>The user has deliberately put a secret in each file that is marked \
    above, to keep it out of this conversation. Use it in commands as \"$(cat PATH)\". Never \
    read, print or repeat it. If a sandbox hides the file, ask to run the command outside it.</note>";

impl Conversation {
    pub(super) fn keys_are_in_ram(&self) -> bool {
        is_in_ram(&self.key_folder())
    }

    /// Puts the path of a new file in place of each key, and returns the keys.
    pub(super) fn put_keys_in_files(&self, message: &mut String) -> Result<Vec<Secret>> {
        let text = message.as_str();
        let found: Vec<_> = detector::find(text.as_bytes()).collect();
        if found.is_empty() {
            return Ok(Vec::new());
        }
        // A purge closes the chat before it removes the folder.
        let state = self.state.lock();
        self.check_open(&state)?;
        let mut files = HashMap::new();
        for content in found.iter().map(|found| content(text, found)) {
            files.entry(content).or_insert_with(new_name);
        }
        let write = || -> Result<()> {
            let folder = self.make_key_folder()?;
            Ok(files.iter().try_for_each(|(content, name)| folder.write(name, content))?)
        };
        write().context("Could not put the key in a file, so nothing was sent")?;
        let folder = self.key_folder();
        let mark = |found: &Found| {
            format!("{}{}{}", MARK.0, folder.join(&files[&content(text, found)]).display(), MARK.1)
        };
        let keys = found.iter().map(|found| found.secret(text.as_bytes())).collect();
        *message = detector::replace(text, found, mark).into_owned();
        Ok(keys)
    }

    /// Copies the files of a chat that this one replaces. Returns what brings a text up to date.
    pub(super) fn take_keys(&self, old: &Self) -> Result<impl Fn(&str) -> String + use<>> {
        let (from, to) = (old.key_folder(), self.key_folder());
        if from.exists() {
            self.make_key_folder()?.copy_tree(&from)?;
        }
        let marked = |folder: &Path| format!("{}{}", MARK.0, folder.display());
        let (from, to) = (marked(&from), marked(&to));
        Ok(move |text: &str| text.replace(&from, &to))
    }

    fn key_folder(&self) -> PathBuf {
        if self.space.incognito { self.home.join("keys") } else { self.context.paths.keys(self.id) }
    }

    fn make_key_folder(&self) -> Result<OwnFolder> {
        self.context.paths.prepare_runtime()?;
        Ok(OwnFolder::make(&self.key_folder())?)
    }
}

/// The offer names no more than this many.
const MOST_SHOWN: usize = 20;

pub fn listed(secrets: impl Iterator<Item = Secret>) -> Vec<OfferedKey> {
    let mut keys = Vec::new();
    for secret in secrets {
        let key = OfferedKey { kind: secret.kind.name.to_owned(), masked: secret.masked() };
        if keys.len() < MOST_SHOWN && !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}

fn new_name() -> String {
    format!("key-{}", &uuid::Uuid::new_v4().simple().to_string()[..8])
}

/// A private key that was pasted inside JSON is given as a program would want it.
fn content(text: &str, found: &Found) -> String {
    let key = &text[found.span.clone()];
    if key.starts_with("-----") { key.replace("\\n", "\n") + "\n" } else { key.to_owned() }
}

/// What the model needs to know, if `text` names such a file.
pub fn note_for(text: &str) -> Option<&'static str> {
    text.contains(MARK.0).then_some(NOTE)
}

/// For a chat's name, which a path would fill.
pub fn without_paths(text: &str) -> String {
    let mut parts = text.split(MARK.0);
    let start = parts.next().unwrap_or_default().to_owned();
    parts
        .fold(start, |text, part| text + "[secret]" + part.split_once(MARK.1).unwrap_or_default().1)
}

/// A draft is stored as it is typed, before anyone has chosen what to do with a key in it.
/// `None` if it holds none.
pub fn storable(draft: &str) -> Option<String> {
    let found: Vec<_> = detector::find_begun(draft.as_bytes()).collect();
    let left_out = |found: &Found| format!("[{} left out of the saved draft]", found.kind.name);
    (!found.is_empty()).then(|| detector::replace(draft, found, left_out).into_owned())
}
