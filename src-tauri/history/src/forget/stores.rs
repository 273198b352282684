//! The one list of what an agent keeps. Each row says how a store is read and how a chat leaves
//! it, so that Forget can't miss what a search finds.

use std::path::{Path, PathBuf};

use super::database::Schema;
use super::residue::Residue;
use super::target::Target;
use crate::contract::Folder;
use crate::holdings::{Reading, Store};

/// Where one user's agent keeps things.
pub struct Site<'a> {
    pub folder: &'a Folder,
    /// What stands in for that folder in each of Sennight's saved chats.
    pub private_folders: &'a [PathBuf],
}

impl Site<'_> {
    /// The folder that the agent uses for temporary files.
    pub fn temporary(&self) -> PathBuf {
        let named = ["TMPDIR", "TMP", "TEMP"].iter().find_map(|name| self.folder.user.get(name));
        named.map_or_else(|| "/tmp".into(), PathBuf::from)
    }
}

/// What goes from a store when a chat is forgotten.
pub enum Erasing {
    /// What is directly in it and named so. `{}` stands for one of the chat's ids, and a last `*`
    /// for any ending.
    Named(&'static [&'static str]),
    /// All of it, if its `Reading::Session` is the chat's.
    Whole,
    /// Its `Reading::NamedFiles` that only this chat gives the names of.
    Quoted,
    /// The lines in which this field is one of the chat's ids.
    Lines(&'static str),
    /// The store itself, if it is a link to a file that is named after the chat.
    Link,
    /// The chat's rows. `None` is for a database whose name we do not know.
    Rows(Option<Schema>),
    /// The lines that name the chat or quote one of its prompts. With the two words of
    /// [`Target::own_log_lines`], also those that its process wrote meanwhile.
    Log(Option<&'static [String; 2]>),
    /// All of it, if it holds anything of the chat: its agent builds it again.
    Cache,
    /// What this function adds, given the store's path.
    By(for<'a> fn(&Path, &'a Target, &mut Residue<'a>)),
    /// Nothing: it is not known to be any one chat's, or other rows cover it.
    Nothing,
}

/// They are erased in this order, so list what is found from another store before that one.
#[derive(Default)]
pub struct Stores(pub(super) Vec<(Store, Erasing)>);

impl Stores {
    pub fn add(&mut self, path: PathBuf, what: &'static str, reading: Reading, erasing: Erasing) {
        self.0.push((Store { path, what, reading }, erasing));
    }

    pub(super) fn to_read(&self) -> impl Iterator<Item = &Store> {
        self.0.iter().map(|(store, _)| store)
    }
}
