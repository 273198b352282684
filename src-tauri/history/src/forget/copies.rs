//! A chat can have a copy under another account, or in a backup. This says which copies go with it.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use model::PathNote;

use super::Choice;
use crate::contract::{Folder, Source};

impl Choice<'_> {
    /// The chats to erase from this folder. What it has of the others is noted in `stays`.
    pub(super) fn share_of(
        &self,
        folder: &Folder,
        families: &[Vec<Arc<Source>>],
        stays: &mut Vec<PathNote>,
    ) -> Vec<Vec<Arc<Source>>> {
        let account = folder.account.as_deref();
        let mut here = families.to_vec();
        here.retain(|family| family.iter().any(|source| *source.folder == *folder));
        let why_not = if self.by_age && folder.is_unnamed && self.agent != account {
            let name = account.unwrap_or_default();
            Some(format!("its chats, since it may be a backup. `--agent {name}` takes them"))
        } else {
            (!self.reaches(folder)).then(|| "copies under another account".to_owned())
        };
        if let Some(reason) = why_not.filter(|_| !here.is_empty()) {
            stays.push(PathNote::new(&folder.path, reason));
            return Vec::new();
        }
        here.retain(|family| {
            let shown = &family[0];
            let mut copies =
                family.iter().filter(|it| *it.folder == *folder && it.folder != shown.folder);
            let other = copies.find(|copy| has_other_turns(copy, shown));
            let reason = "a copy of the chat that has other turns. Look at it, then forget it too";
            stays.extend(other.map(|copy| PathNote::new(&*copy.path, reason)));
            other.is_none()
        });
        here
    }
}

fn has_other_turns(copy: &Source, shown: &Source) -> bool {
    let is_its_start = || {
        let start = File::open(&shown.path)?.take(copy.path.metadata()?.len());
        os::files::have_same_bytes(File::open(&copy.path)?, start)
    };
    match copy.summary.id == shown.summary.id && !copy.summary.is_remnant {
        true if copy.kind.is_one_session() => !is_its_start().unwrap_or(false),
        is_a_copy => is_a_copy && copy.summary.last_activity != shown.summary.last_activity,
    }
}
