//! What keeping a held change would do, as text.

use std::io::{self, Read};
use std::path::Path;

use model::Result;
use model::limits::shorten;

use super::{About, Action, Entry, Held, Step};
use crate::{edits, tokens};

const MAX_FILE_BYTES: u64 = 256 * 1024;
/// Of more files than this, only the names are shown.
const MAX_DIFFS: usize = 12;
const MAX_NAMES: usize = 200;
const MAX_BYTES: usize = 64 * 1024;
const SIGN_IN: &str = "@ A sign-in is not shown.\n";

impl Held {
    /// Each line starts with `+`, `-`, a space, or `@` for a heading. Secrets are masked.
    pub fn diff(&self, id: &str) -> Result<String> {
        let entry = self.find(id)?;
        let About { tops, is_sign_in, edits, .. } = entry.about()?;
        let top = &*tops[0];
        let text = if is_sign_in {
            SIGN_IN.to_owned()
        } else if edits.is_empty() {
            of_steps(&entry, top)?
        } else {
            let old = std::fs::read(top).unwrap_or_default();
            let new = edits::apply(top, &old, &edits).map(|(text, _)| text);
            new.map_or_else(String::new, |new| between(&String::from_utf8_lossy(&old), &new))
        };
        Ok(shorten(&text, MAX_BYTES))
    }
}

fn of_steps(entry: &Entry, top: &Path) -> io::Result<String> {
    let mut steps = entry.steps()?;
    steps.retain(|step| match step.action {
        Action::Leave | Action::Folder(_) => false,
        Action::Delete => step.path.is_symlink() || !step.path.is_dir(),
        _ => true,
    });
    let name =
        |step: &Step| step.path.strip_prefix(top).unwrap_or(&step.path).display().to_string();
    if steps.len() > MAX_DIFFS {
        let line = |step: &Step| match (&step.action, step.seen) {
            (Action::Delete, _) => format!("-{}\n", name(step)),
            (_, None) => format!("+{}\n", name(step)),
            _ => format!(" {} (changed)\n", name(step)),
        };
        let more = steps.len().checked_sub(MAX_NAMES).filter(|more| *more > 0);
        let more = more.map(|more| format!("@ And {more} more.\n"));
        let lines = steps.iter().take(MAX_NAMES).map(line).chain(more);
        return Ok(format!("@ The files\n{}", lines.collect::<String>()));
    }
    let mut text = String::new();
    for step in &steps {
        text.extend((*step.path != *top || steps.len() > 1).then(|| match name(step) {
            name if name.is_empty() => format!("@ {}\n", top.display()),
            name => format!("@ {name}\n"),
        }));
        let new = match &step.action {
            Action::File(at, length, ..) => text_of(entry.content(*at, *length)?, *length),
            Action::Link(target) => link_to(target),
            _ => String::new(),
        };
        let old = match step.path.symlink_metadata() {
            Ok(found) if found.is_symlink() => link_to(&step.path.read_link()?),
            Ok(found) if found.is_file() => text_of(fs_err::File::open(&*step.path)?, found.len()),
            _ => String::new(),
        };
        let json = [&old, &new].map(|text| serde_json::from_str(text).unwrap_or_default());
        text += &match json.iter().any(tokens::has_refresh_token) {
            true => SIGN_IN.to_owned(),
            false => between(&old, &new),
        };
    }
    Ok(text)
}

fn link_to(target: &Path) -> String {
    format!("(a link to {})\n", target.display())
}

fn text_of(file: impl Read, length: u64) -> String {
    let text = (length <= MAX_FILE_BYTES).then(|| io::read_to_string(file).ok());
    let text = text.flatten().filter(|text| !text.contains('\0'));
    text.unwrap_or_else(|| format!("({length} bytes)\n"))
}

fn between(old: &str, new: &str) -> String {
    let (old, new) = (detector::mask(old), detector::mask(new));
    let diff = similar::TextDiff::from_lines(&*old, &*new);
    let hunks = diff.grouped_ops(2).into_iter().map(|hunk| {
        let lines = hunk.iter().flat_map(|change| diff.iter_changes(change));
        lines.map(|line| format!("{}{}\n", line.tag(), line.value().trim_end())).collect::<String>()
    });
    hunks.collect::<Vec<_>>().join("@ …\n")
}
