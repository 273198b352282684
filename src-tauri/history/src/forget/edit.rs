//! Rewrites the files that a chat shares with other chats.

use std::path::PathBuf;

use model::{Error, Result};
use os::change::{OnReceipt, UsersFile};
use serde_json::Value;

use crate::disk::{read_document, refuse_if_huge};
use crate::json::decode;

/// Gives a file's new content, or `None` if it holds nothing of the chat.
type Rewrite<'a> = Box<dyn Fn(&[u8]) -> Result<Option<Vec<u8>>> + 'a>;

/// A change to a shared file.
pub struct Edit<'a> {
    pub(super) path: PathBuf,
    pub(super) what: String,
    rewrite: Rewrite<'a>,
}

impl<'a> Edit<'a> {
    /// Drops each line that `is_ours`, and keeps the others byte for byte. The function is cloned
    /// for each pass, so it may keep state from line to line.
    pub fn lines(
        path: PathBuf,
        what: &str,
        is_ours: impl FnMut(&str) -> bool + Clone + 'a,
    ) -> Self {
        let rewrite = move |old: &[u8]| {
            let mut is_ours = is_ours.clone();
            let lines = old.split_inclusive(|byte| *byte == b'\n');
            let new = lines.filter(|line| !is_ours(&decode(line))).collect::<Vec<_>>().concat();
            Ok((new.len() < old.len()).then_some(new))
        };
        Self { path, what: what.to_owned(), rewrite: Box::new(rewrite) }
    }

    /// Applies `change` to a JSON document whose text `mentions` the chat.
    pub fn json(
        path: PathBuf,
        what: &str,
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
        Self { path, what: what.to_owned(), rewrite: Box::new(rewrite) }
    }

    /// `change` gives the new text, or `None` if the file is to stay as it is.
    pub fn text(path: PathBuf, what: &str, change: impl Fn(&str) -> Option<String> + 'a) -> Self {
        let rewrite = move |old: &[u8]| {
            Ok(str::from_utf8(old).ok().and_then(&change).map(String::into_bytes))
        };
        Self { path, what: what.to_owned(), rewrite: Box::new(rewrite) }
    }

    pub(super) fn is_needed(&self) -> bool {
        self.path.is_file()
            && read_document(&self.path).is_ok_and(|old| !matches!((self.rewrite)(&old), Ok(None)))
    }

    /// Returns whether the file changed.
    pub(super) fn apply(&self) -> Result<bool> {
        if !self.path.is_file() {
            return Ok(false);
        }
        refuse_if_huge(&self.path)?;
        let file = UsersFile::read(&self.path)?;
        let Some(new) = (self.rewrite)(file.bytes())? else { return Ok(false) };
        file.replace(&new, OnReceipt::NotNeeded)?;
        Ok(true)
    }
}
