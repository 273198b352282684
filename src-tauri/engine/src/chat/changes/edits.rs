//! What an agent's own diffs say about a file. They may hold all of it, or only a part.

use std::path::Path;

use model::{Status, Tool, ToolContent};

use super::content::{Content, FILE_BYTES};
use crate::blocking::blocking;

pub struct ReportedEdit {
    pub path: String,
    old_text: Option<String>,
    new_text: String,
}

impl ReportedEdit {
    pub fn made_by(tool: &Tool) -> impl Iterator<Item = Self> {
        let parts = tool.content.iter().filter(|_| tool.status == Status::Completed);
        parts.filter_map(|part| match part.clone() {
            ToolContent::Diff { path, old_text, new_text, .. } => {
                Some(Self { path, old_text, new_text })
            }
            ToolContent::Text { .. } => None,
        })
    }
}

/// What the file held before these edits of it, which are in the order that they were made.
pub fn undo(file: &Path, edits: &[&ReportedEdit]) -> Content {
    let step = |content, ReportedEdit { old_text, new_text, .. }: &&ReportedEdit| match (
        content, old_text,
    ) {
        (_, None) => Content::Absent,
        (Content::Absent, Some(old)) if new_text.is_empty() => Content::Text(old.clone()),
        (Content::Text(text), Some(old)) if line_of(&text, new_text).is_some() => {
            Content::Text(text.replacen(new_text, old, 1))
        }
        _ => Content::Opaque(None),
    };
    edits.iter().rev().fold(Content::of(file, FILE_BYTES), step)
}

/// Notes the line at which each of the tool's diffs starts, where its file leaves no doubt.
pub fn number_lines(tool: &mut Tool) {
    for part in &mut tool.content {
        let ToolContent::Diff { path, old_text, new_text, line: line @ None } = part else {
            continue;
        };
        *line = match (old_text, blocking(|| Content::of(path.as_ref(), FILE_BYTES))) {
            (None, _) => Some(1),
            (Some(old), Content::Text(text)) if tool.status == Status::Completed => {
                line_of(&text, new_text).or_else(|| line_of(&text, old))
            }
            (Some(old), Content::Text(text)) => line_of(&text, old),
            _ => None,
        };
    }
}

/// `None` unless `part` is there exactly once.
fn line_of(text: &str, part: &str) -> Option<usize> {
    let at = text.find(part).filter(|at| text.rfind(part) == Some(*at))?;
    Some(text[..at].matches('\n').count() + 1)
}
