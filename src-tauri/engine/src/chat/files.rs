//! The files in a chat's folder: finding them for `@`, and copying them for a fork.

use std::path::Path;

use model::Result;

const MOST_LOOKED_AT: usize = 100_000;
const MOST_SHOWN: usize = 30;

/// Paths relative to `folder` that hold the query's letters in order, best first.
pub fn matching_files(folder: &Path, query: &str) -> Vec<String> {
    let query = query.to_lowercase();
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
    let files = walk.build().flatten().take(MOST_LOOKED_AT);
    let mut found: Vec<_> = files
        .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
        .filter_map(|entry| {
            let path = entry.path().strip_prefix(folder).ok()?.to_str()?;
            let name = entry.file_name().to_str()?.to_lowercase();
            let lower = path.to_lowercase();
            let mut letters = lower.chars();
            let scattered = query.chars().all(|wanted| letters.any(|letter| letter == wanted));
            let ranks = [
                name.starts_with(&query),
                name.contains(&query),
                lower.contains(&query),
                scattered,
            ];
            Some((ranks.iter().position(|fits| *fits)?, path.len(), path.to_owned()))
        })
        .collect();
    found.sort();
    found.into_iter().take(MOST_SHOWN).map(|(.., path)| path).collect()
}

/// Links are copied as links, never followed.
pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return Ok(());
    }
    for entry in walkdir::WalkDir::new(from).min_depth(1) {
        let entry = entry.map_err(std::io::Error::from)?;
        let target = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            fs_err::copy(entry.path(), target)?;
        } else if entry.file_type().is_symlink() {
            // Windows makes links only with a privilege, so there they are left out.
            #[cfg(unix)]
            fs_err::os::unix::fs::symlink(fs_err::read_link(entry.path())?, target)?;
        }
    }
    Ok(())
}
