//! Writes a held change to its real place, and overwrites nothing that is newer.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use model::{Receipt, Result};
use os::change::{OnReceipt, UsersFile, UsersPlace};
use os::files::Stamp;

use super::{Content, Held, Step, is_same};
use crate::edits::{self, Edit};

impl Held {
    /// It can be repeated.
    pub(super) fn keep(&self, id: &str, receipt: &mut Receipt) -> Result<()> {
        let (folder, about) = self.open(id)?;
        let path = Path::new(&about.path);
        let kept = match &about.content {
            Content::Edits(edits) => keep_edits(path, edits, receipt),
            Content::Steps(steps) => (steps.iter().enumerate()).try_for_each(|(number, step)| {
                take(step, &folder.join(number.to_string()), receipt)
            }),
        };
        match kept {
            Ok(()) => {
                if !receipt.kept.iter().any(|note| note.path == path) {
                    receipt.keep(&*path.to_string_lossy(), &about.reason);
                }
                self.discard(id, &mut Receipt::default())
            }
            Err(error) => {
                receipt.fail(&*path.to_string_lossy(), format!("it is still held: {error}"));
                Ok(())
            }
        }
    }
}

fn take(step: &Step, copy: &Path, receipt: &mut Receipt) -> io::Result<()> {
    let path = Path::new(&step.real);
    let now = Stamp::at(path);
    let is_real_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    let is_newer = now.is_some() && (step.is_behind || now != step.seen);
    let place = UsersPlace { path, seen: now };
    let shown = &*path.to_string_lossy();
    match copy.symlink_metadata() {
        Err(_) if now.is_none() => Ok(()),
        Err(_) if is_newer && !is_real_folder => {
            receipt.keep(shown, "it has changed meanwhile, so it was not deleted");
            Ok(())
        }
        Err(_) => match place.clear(OnReceipt::Counted(receipt)) {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
            cleared => cleared,
        },
        Ok(_) if is_same(copy, path) => Ok(()),
        Ok(found) if !found.is_dir() && (is_newer || is_real_folder) => {
            let beside = beside(path, receipt);
            UsersPlace { path: &beside, seen: None }.put(copy, OnReceipt::Counted(receipt))
        }
        Ok(_) if is_newer => Err(ErrorKind::NotADirectory.into()),
        Ok(_) => place.put(copy, OnReceipt::Counted(receipt)),
    }
}

fn keep_edits(path: &Path, edits: &[Edit], receipt: &mut Receipt) -> io::Result<()> {
    let real = UsersFile::read(path)?;
    let (text, overrules) = edits::apply(path, real.bytes(), edits)
        .ok_or_else(|| io::Error::other("the real file can't be edited; mend it first"))?;
    let file = if overrules { UsersFile::read(&beside(path, receipt))? } else { real };
    file.replace(text.as_bytes(), OnReceipt::Counted(receipt))
}

/// A free name for the space's version of a file that has changed meanwhile.
fn beside(path: &Path, receipt: &mut Receipt) -> PathBuf {
    let endings =
        (1..).map(|n| if n == 1 { "sennight".to_owned() } else { format!("sennight-{n}") });
    let mut names = endings.map(|ending| path.with_added_extension(ending));
    let free = names.find(|name| Stamp::at(name).is_none()).unwrap_or_default();
    let name = free.file_name().unwrap_or_default().display();
    let reason =
        format!("it has changed meanwhile, so the space's version is beside it, as {name}");
    receipt.keep(&*path.to_string_lossy(), reason);
    free
}
