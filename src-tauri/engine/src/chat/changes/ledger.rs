//! What each changed file held before the chat first changed it, and how it differs now.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use model::limits::MB;
use model::{ChangedFile, FileFate, Hunk};
use serde::{Deserialize, Serialize};
use similar::{ChangeTag, DiffOp, TextDiff};

use super::content::{Content, FILE_BYTES};
use super::edits::{ReportedEdit, undo};
use super::git::Git;
use super::snapshot::{Snapshot, name_in};

const KEPT_BYTES: usize = 32 * MB;
const SHOWN_FILES: usize = 1000;
const SHOWN_BYTES: usize = 4 * MB;
/// After this, a diff is still right but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    before: BTreeMap<String, Content>,
}

impl Ledger {
    /// Adds what one turn has changed. Returns whether any file is new to it.
    pub fn note(
        &mut self,
        folder: &Path,
        snapshot: Option<&Snapshot>,
        edits: &[ReportedEdit],
    ) -> bool {
        let known = self.before.len();
        let mut edited = BTreeMap::<_, Vec<_>>::new();
        for edit in edits {
            edited.entry(name_in(folder, edit.path.as_ref())).or_default().push(edit);
        }
        // These add the files that git ignores, or that lie elsewhere.
        let undone = edited.into_iter().map(|(path, edits)| {
            let before = undo(&folder.join(&path), &edits);
            (path, before)
        });
        let mut kept: usize = self.before.values().map(Content::bytes).sum();
        for (path, before) in snapshot.into_iter().flat_map(Snapshot::changed).chain(undone) {
            self.before.entry(path).or_insert_with(|| {
                kept += before.bytes();
                if kept > KEPT_BYTES && before.bytes() > 0 { Content::Opaque(None) } else { before }
            });
        }
        self.before.len() > known
    }

    /// The files that differ now, and how many were not looked at.
    pub fn compare(self, folder: &Path, git: Option<&Git>) -> (Vec<ChangedFile>, usize) {
        let (mut objects, deadline) = (git.and_then(Git::objects), Instant::now() + DIFF_TIME);
        let (mut files, mut shown) = (Vec::new(), 0);
        let mut rest = self.before.into_iter();
        while files.len() < SHOWN_FILES
            && let Some((path, mut before)) = rest.next()
        {
            if let Content::Committed(commit) = &before {
                let found = objects.as_mut().and_then(|objects| objects.file(commit, &path));
                before = found.unwrap_or(Content::Opaque(None));
            }
            if before.is_still_at(&folder.join(&path)) {
                continue;
            }
            let now = Content::of(&folder.join(&path), FILE_BYTES);
            let mut file = difference(path, &before, &now, deadline);
            shown += file.hunks.iter().flat_map(|hunk| &hunk.lines).map(String::len).sum::<usize>();
            if shown > SHOWN_BYTES && !file.hunks.is_empty() {
                file.hunks.clear();
                file.note = Some("The whole diff is too long to show this part.".to_owned());
            }
            files.push(file);
        }
        (files, rest.len())
    }
}

fn difference(path: String, before: &Content, now: &Content, deadline: Instant) -> ChangedFile {
    let fate = match (before, now) {
        (Content::Absent, _) => FileFate::Added,
        (_, Content::Absent) => FileFate::Deleted,
        _ => FileFate::Changed,
    };
    let mut file = ChangedFile { path, fate, added: 0, removed: 0, hunks: Vec::new(), note: None };
    // A commit can have other line endings than its checkout.
    let text = |content: &Content| match content {
        Content::Absent => Some(String::new()),
        Content::Text(text) => Some(text.replace("\r\n", "\n")),
        _ => None,
    };
    let Some((old, new)) = text(before).zip(text(now)) else {
        let note = "Not compared: it is no text, is over 1 MB, or its earlier text is unknown.";
        return ChangedFile { note: Some(note.to_owned()), ..file };
    };
    let diff = TextDiff::configure().deadline(deadline).diff_lines(&old, &new);
    for group in diff.grouped_ops(3) {
        let mut lines = Vec::new();
        for change in group.iter().flat_map(|step| diff.iter_changes(step)) {
            file.added += usize::from(change.tag() == ChangeTag::Insert);
            file.removed += usize::from(change.tag() == ChangeTag::Delete);
            lines.push(format!("{}{}", change.tag(), change.value().trim_end_matches('\n')));
        }
        // Only the first hunk can lack context, and the library misplaces its other side.
        let (old_start, new_start) = match group[0] {
            DiffOp::Equal { old_index, new_index, len: 1.. } => (old_index, new_index),
            _ => (0, 0),
        };
        file.hunks.push(Hunk { old_start: old_start + 1, new_start: new_start + 1, lines });
    }
    if file.hunks.is_empty() {
        let same = fate == FileFate::Changed;
        file.note = Some(if same { "Only its line endings differ." } else { "Empty." }.to_owned());
    }
    file
}
