//! What the user should know about one of the agent's steps.

use std::collections::BTreeSet;

use detector::Masks;
use model::{Caution, Entry, Status, Tool, ToolContent};

const MOST_NAMED: usize = 5;

pub fn add(tool: &mut Tool, masks: &Masks) {
    tool.cautions = placeholders(tool, masks).into_iter().chain(keys_read(tool)).collect();
}

pub fn lines(entry: &Entry) -> Vec<String> {
    let Entry::Tool(tool) = entry else { return Vec::new() };
    tool.cautions
        .iter()
        .map(|caution| format!("{}: {}", detector::mask(&tool.title), caution.line()))
        .collect()
}

fn placeholders(tool: &Tool, masks: &Masks) -> Option<Caution> {
    let written = tool.content.iter().filter_map(|content| match content {
        ToolContent::Diff { new_text, .. } => Some(new_text),
        ToolContent::Text { .. } => None,
    });
    let used: BTreeSet<_> = written.chain(&tool.input).flat_map(|it| masks.used_in(it)).collect();
    let mut names: Vec<_> = used.iter().take(MOST_NAMED).map(ToString::to_string).collect();
    names.extend((used.len() > MOST_NAMED).then(|| "and more".to_owned()));
    let (names, s) = (names.join(", "), if used.len() > 1 { "s" } else { "" });
    let text = match tool.kind.as_str() {
        _ if used.is_empty() => return None,
        "edit" => {
            format!("This writes the placeholder{s} {names} to the file, not the real value{s}.")
        }
        _ => format!(
            "This gets the placeholder{s} {names}, not the real value{s}. So does any file that it writes."
        ),
    };
    Some(Caution { text, revoke: None })
}

/// A step's output goes to the model when the step ends.
fn keys_read(tool: &Tool) -> Vec<Caution> {
    let has_ended = matches!(tool.status, Status::Completed | Status::Failed);
    let mut cautions = Vec::new();
    for content in tool.content.iter().filter(|_| has_ended) {
        let ToolContent::Text { text } = content else { continue };
        for key in detector::find(text.as_bytes()).map(|found| found.secret(text.as_bytes())) {
            let (kind, masked) = (key.kind.name, key.masked());
            let text = format!("This step gave the model a secret: {kind} {masked}. Rotate it.");
            let caution = Caution { text, revoke: key.kind.revoke.map(str::to_owned) };
            if cautions.len() < MOST_NAMED && !cautions.contains(&caution) {
                cautions.push(caution);
            }
        }
    }
    cautions
}
