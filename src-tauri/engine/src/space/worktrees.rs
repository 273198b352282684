//! A git worktree in a scratch folder goes with the chat, and would keep its branch locked.

use std::path::{Path, PathBuf};

use model::Receipt;
use os::change::remove;

/// Does for each what `git worktree prune` would, unless that could strand a commit.
pub fn release(scratch: &Path, receipt: &mut Receipt) {
    let entries = walkdir::WalkDir::new(scratch).follow_root_links(false).max_depth(4);
    let links = entries.into_iter().flatten().filter(|entry| entry.file_name() == ".git");
    for entry in links.filter_map(|link| entry_in_repository(link.path(), scratch)) {
        let head = fs_err::read_to_string(entry.join("HEAD")).unwrap_or_default();
        if head.starts_with("ref:") && !entry.join("locked").exists() {
            remove::tree(&entry, receipt);
            receipt.removed(entry, "its worktree went with the chat");
        } else {
            receipt.keep(entry, "its worktree went with the chat; see `git worktree prune`");
        }
    }
}

/// The two must name each other: a copy of a worktree names an entry that is not its own.
fn entry_in_repository(link: &Path, scratch: &Path) -> Option<PathBuf> {
    let is_small_file =
        link.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() < 9999);
    let text = is_small_file.then(|| fs_err::read_to_string(link).ok())??;
    let entry = link.parent()?.join(text.strip_prefix("gitdir:")?.trim()).canonicalize().ok()?;
    let back = entry.join(fs_err::read_to_string(entry.join("gitdir")).ok()?.trim());
    let is_its_own = back.canonicalize().ok()? == link.canonicalize().ok()?;
    let is_outside = !entry.starts_with(scratch.canonicalize().ok()?);
    (is_its_own && is_outside && entry.parent()?.ends_with("worktrees")).then_some(entry)
}
