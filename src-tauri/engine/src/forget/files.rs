//! Rewrites the files that a chat shares with other chats.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::earlier::index::Stamp;
use crate::earlier::json::decode;
use crate::earlier::lines::read_document;
use crate::model::Receipt;
use crate::{Error, Result};

/// Gives a file's new content, or `None` if it holds nothing of the chat.
type Rewrite<'a> = Box<dyn Fn(&[u8]) -> Result<Option<Vec<u8>>> + 'a>;

/// A change to a shared file.
pub struct Edit<'a> {
    pub path: PathBuf,
    pub what: &'static str,
    rewrite: Rewrite<'a>,
}

impl<'a> Edit<'a> {
    /// Drops each line that `is_ours`, and keeps the others byte for byte. The function is cloned
    /// for each pass, so it may keep state from line to line.
    pub fn lines(
        path: PathBuf,
        what: &'static str,
        is_ours: impl FnMut(&str) -> bool + Clone + 'a,
    ) -> Self {
        let rewrite = move |old: &[u8]| {
            let mut is_ours = is_ours.clone();
            let lines = old.split_inclusive(|byte| *byte == b'\n');
            let new = lines.filter(|line| !is_ours(&decode(line))).collect::<Vec<_>>().concat();
            Ok((new.len() < old.len()).then_some(new))
        };
        Self { path, what, rewrite: Box::new(rewrite) }
    }

    /// Applies `change` to a JSON document whose text `mentions` the chat.
    pub fn json(
        path: PathBuf,
        what: &'static str,
        mentions: impl Fn(&str) -> bool + 'a,
        change: impl Fn(&mut Value) + 'a,
    ) -> Self {
        let rewrite = move |old: &[u8]| {
            let text = decode(old);
            if !mentions(&text) {
                return Ok(None);
            }
            let old: Value = serde_json::from_str(&text)
                .map_err(|_| Error::failed("it is not valid JSON, so it was left as it is"))?;
            let mut new = old.clone();
            change(&mut new);
            Ok(if new == old { None } else { Some(serde_json::to_vec_pretty(&new)?) })
        };
        Self { path, what, rewrite: Box::new(rewrite) }
    }

    pub fn is_needed(&self) -> bool {
        self.path.is_file()
            && read_document(&self.path).is_ok_and(|old| !matches!((self.rewrite)(&old), Ok(None)))
    }

    pub fn apply(&self, receipt: &mut Receipt) {
        match self.try_apply() {
            Ok(changed) => receipt.files += usize::from(changed),
            Err(error) => receipt.fail(&self.path, error),
        }
    }

    fn try_apply(&self) -> Result<bool> {
        if !self.path.is_file() {
            return Ok(false);
        }
        // A link into the user's dotfiles must stay a link.
        let path = std::fs::canonicalize(&self.path)?;
        let before = path.metadata()?;
        let Some(new) = (self.rewrite)(&read_document(&path)?)? else { return Ok(false) };
        replace(&path, &new, Some(&before))?;
        Ok(true)
    }
}

/// Writes `path` atomically. With `before`, keeps its access and fails if it has changed since.
pub fn replace(path: &Path, content: &[u8], before: Option<&Metadata>) -> io::Result<()> {
    // A fixed name, so that the next run clears what a crash left.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let draft = path.with_file_name(format!(".{name}.sennight-draft"));
    let _ = std::fs::remove_file(&draft);
    let write = || {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(&draft)?;
        file.write_all(content)?;
        if let Some(before) = before {
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                // Only root can give a file away, and only root needs to.
                let _ = std::os::unix::fs::fchown(&file, Some(before.uid()), Some(before.gid()));
            }
            file.set_permissions(before.permissions())?;
        }
        file.sync_all()?;
        drop(file);
        if let Some(before) = before
            && Stamp::of(before) != Stamp::of(&path.metadata()?)
        {
            return Err(io::Error::other("another program wrote to it meanwhile"));
        }
        std::fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(std::fs::remove_file(&draft)))?;
    // Windows cannot open a folder, and needs no such step.
    path.parent().and_then(|folder| File::open(folder).ok()).inspect(|f| drop(f.sync_all()));
    Ok(())
}

/// What is in `folder`, in order. Empty if it cannot be listed.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A small file as text. Empty if it cannot be read.
pub fn text_of(path: &Path) -> String {
    let bytes = path.is_file().then(|| read_document(path).ok()).flatten();
    decode(&bytes.unwrap_or_default()).into_owned()
}
