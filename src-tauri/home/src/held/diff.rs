//! What keeping a held change would do, as text.

use std::path::Path;

use model::Result;
use model::limits::shorten;

use super::{Content, Held};
use crate::edits;

const MAX_FILE_BYTES: u64 = 256 * 1024;
const MAX_FILES: usize = 20;
const MAX_BYTES: usize = 64 * 1024;

impl Held {
    /// Each line starts with `+`, `-`, a space, or `@` for a heading.
    pub fn diff(&self, id: &str) -> Result<String> {
        let (folder, about) = self.open(id)?;
        let path = Path::new(&about.path);
        let text = match &about.content {
            _ if about.is_secret => "@ A sign-in is not shown.\n".to_owned(),
            Content::Edits(edits) => {
                let old = std::fs::read(path).unwrap_or_default();
                let new = edits::apply(path, &old, edits).map(|(text, _)| text);
                new.map_or_else(String::new, |new| between(&String::from_utf8_lossy(&old), &new))
            }
            Content::Steps(steps) => {
                let pairs = steps.iter().enumerate();
                let pairs =
                    pairs.map(|(n, step)| (Path::new(&step.real), folder.join(n.to_string())));
                let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|it| it.is_dir());
                let pairs: Vec<_> =
                    pairs.filter(|(real, copy)| !is_folder(real) && !is_folder(copy)).collect();
                let shown = pairs.iter().take(MAX_FILES).map(|(real, copy)| {
                    let name = real.strip_prefix(path).ok().filter(|_| *real != path);
                    let heading = name.map(|name| format!("@ {}\n", name.display()));
                    heading.unwrap_or_default() + &between(&text_of(real), &text_of(copy))
                });
                let more = pairs.len().checked_sub(MAX_FILES).filter(|more| *more > 0);
                shown.chain(more.map(|more| format!("@ And {more} more.\n"))).collect()
            }
        };
        Ok(shorten(&text, MAX_BYTES))
    }
}

fn text_of(path: &Path) -> String {
    let Ok(found) = path.symlink_metadata() else { return String::new() };
    if let Ok(target) = path.read_link() {
        return format!("(a link to {})\n", target.display());
    }
    let text = (found.len() <= MAX_FILE_BYTES).then(|| std::fs::read_to_string(path).ok());
    let text = text.flatten().filter(|text| !text.contains('\0'));
    text.unwrap_or_else(|| format!("({} bytes)\n", found.len()))
}

fn between(old: &str, new: &str) -> String {
    let diff = similar::TextDiff::from_lines(old, new);
    let hunks = diff.grouped_ops(2).into_iter().map(|hunk| {
        let lines = hunk.iter().flat_map(|change| diff.iter_changes(change));
        lines.map(|line| format!("{}{}\n", line.tag(), line.value().trim_end())).collect::<String>()
    });
    hunks.collect::<Vec<_>>().join("@ …\n")
}
