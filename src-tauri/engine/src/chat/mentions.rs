//! Finds the files in a chat's folder, for `@`.

use std::path::Path;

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
