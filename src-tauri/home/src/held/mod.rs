//! What looked like the user's work in a space waits here, in RAM, until they keep or discard it.
//!
//! Each held change is a folder with `about.json`, and a numbered copy of each of its entries.

mod diff;
mod hold;
mod keep;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::{Error, HeldChange, PathNote, Receipt, Result};
use os::change::remove;
use os::files::{self, Stamp};
use serde::{Deserialize, Serialize};

pub use self::hold::Origin;
use crate::edits::Edit;

const FOLDER: &str = "held";
const ABOUT: &str = "about.json";
const DRAFT: &str = "draft";

#[derive(Clone)]
pub struct Held {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct About {
    /// JSON can hold every name only in this form.
    path: OsString,
    reason: String,
    space: String,
    /// Whether a diff would show a sign-in.
    is_secret: bool,
    content: Content,
}

#[derive(Serialize, Deserialize)]
enum Content {
    Steps(Vec<Step>),
    Edits(Vec<Edit>),
}

/// One real path. Its copy has the step's number, unless it was deleted.
#[derive(Serialize, Deserialize)]
struct Step {
    real: OsString,
    seen: Option<Stamp>,
    /// The real one had changed since the space began.
    is_behind: bool,
}

impl Held {
    /// `ram` is the folder of the incognito spaces.
    pub fn under(ram: &Path) -> Self {
        Self { folder: ram.join(FOLDER) }
    }

    /// Calls `changed` whenever the list may have, until the result is dropped.
    pub fn watch(&self, changed: impl Fn() + Send + 'static) -> Result<notify::RecommendedWatcher> {
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                if !event.is_ok_and(|event| event.kind.is_access()) {
                    changed();
                }
            })?;
        os::change::create_folder(&self.folder)?;
        notify::Watcher::watch(&mut watcher, &self.folder, notify::RecursiveMode::NonRecursive)?;
        Ok(watcher)
    }

    /// Oldest first.
    pub fn list(&self) -> Vec<HeldChange> {
        let describe = |id: OsString| {
            let id = id.into_string().ok()?;
            let (folder, About { path, reason, space, .. }) = self.open(&id).ok()?;
            let path = PathBuf::from(&*path.to_string_lossy());
            let since = files::modified(&folder.join(ABOUT)).unwrap_or(SystemTime::UNIX_EPOCH);
            Some((since, HeldChange { id, path, reason, space }))
        };
        let mut all: Vec<_> = files::names(&self.folder).into_iter().filter_map(describe).collect();
        all.sort_by(|a, b| (a.0, &a.1.path).cmp(&(b.0, &b.1.path)));
        all.into_iter().map(|(_, change)| change).collect()
    }

    /// Puts those of its space on the receipt.
    pub fn list_on(&self, receipt: &mut Receipt) {
        let own = self.list().into_iter().filter(|change| change.space == receipt.space);
        receipt.held = own.map(|change| PathNote::new(change.path, change.reason)).collect();
    }

    /// Keeps or discards each. What fails stays held.
    pub fn settle(&self, ids: &[String], keep: bool) -> Result<Receipt> {
        let _turn = files::lock_folder(&self.folder);
        ids.iter().try_for_each(|id| self.open(id).map(drop))?;
        let mut receipt = Receipt::default();
        for id in ids {
            if keep { self.keep(id, &mut receipt)? } else { self.discard(id, &mut receipt)? }
        }
        Ok(receipt)
    }

    fn discard(&self, id: &str, receipt: &mut Receipt) -> Result<()> {
        let (folder, _) = self.open(id)?;
        let failures = receipt.failed.len();
        let mut removed = Receipt::default();
        // A link leads to a large one.
        for path in [folder, self.folder.join(id)] {
            remove::tree(&path, &mut removed);
        }
        receipt.failed.extend(removed.failed);
        receipt.files += usize::from(receipt.failed.len() == failures);
        Ok(())
    }

    fn open(&self, id: &str) -> Result<(PathBuf, About)> {
        let read = || {
            let is_id = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
            let folder = is_id.then(|| self.folder.join(id).canonicalize().ok())??;
            let about = serde_json::from_slice(&std::fs::read(folder.join(ABOUT)).ok()?).ok()?;
            folder.ends_with(Path::new(FOLDER).join(id)).then_some((folder, about))
        };
        read().ok_or_else(|| Error::not_found("That change is no longer held."))
    }
}

/// Whether a file or a link is just like another, in content and in being a program or not.
pub fn is_same(a: &Path, b: &Path) -> bool {
    let (Ok(first), Ok(second)) = (a.symlink_metadata(), b.symlink_metadata()) else {
        return false;
    };
    if first.file_type() != second.file_type() || first.is_dir() {
        return first.file_type() == second.file_type();
    }
    if first.is_symlink() {
        return a.read_link().ok() == b.read_link().ok();
    }
    let digest = |path| {
        use sha2::Digest;
        let mut digest = sha2::Sha256::new();
        std::io::copy(&mut std::fs::File::open(path).ok()?, &mut digest).ok()?;
        Some(digest.finalize())
    };
    (first.len(), first.permissions()) == (second.len(), second.permissions())
        && digest(a).is_some_and(|first| Some(first) == digest(b))
}
