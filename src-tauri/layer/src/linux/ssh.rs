//! ssh refuses settings that belong to a stranger, as root is inside a layer.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use model::Result;
use os::change::OwnFolder;
use rustix::mount::mount_bind;

/// Puts a copy that is the user's own over each such file.
pub fn adopt_settings(ram: &OwnFolder, home: &Path) -> Result<()> {
    let mut seen = BTreeSet::new();
    for (folder, name) in [("/etc/ssh".into(), "ssh_config"), (home.join(".ssh"), "config")] {
        let mut unread = vec![folder.join(name)];
        while let Some(file) = unread.pop() {
            let Ok(file) = file.canonicalize() else { continue };
            let Ok(text) = std::fs::read(&file) else { continue };
            if !seen.insert(file.clone()) {
                continue;
            }
            unread.extend(included(&String::from_utf8_lossy(&text), &folder, home));
            if file.metadata()?.uid() != rustix::process::geteuid().as_raw() {
                let copy = ram.join("ssh").join(seen.len().to_string());
                ram.write(&copy, text)?;
                mount_bind(copy, file)?;
            }
        }
    }
    Ok(())
}

fn included(text: &str, folder: &Path, home: &Path) -> Vec<PathBuf> {
    let patterns = text.lines().flat_map(|line| {
        let mut words = line.split([' ', '\t', '=', '"']).filter(|word| !word.is_empty());
        let is_include = words.next().is_some_and(|word| word.eq_ignore_ascii_case("include"));
        words.filter(move |_| is_include)
    });
    let paths =
        patterns.map(|it| it.strip_prefix("~/").map_or(folder.join(it), |it| home.join(it)));
    paths.filter_map(|it| glob::glob(it.to_str()?).ok()).flatten().flatten().collect()
}
