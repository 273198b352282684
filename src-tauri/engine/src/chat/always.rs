//! "Always allow" in a folder of the user's. An agent may save that answer in the project, with
//! the command's text, so we answer "once" instead, and give the same answer again ourselves.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use model::{PermissionKind, PermissionOption, Tool};
use parking_lot::Mutex;

use super::Conversation;

/// "Always" for these changes the session's mode, and saves no rule.
const MODE_KINDS: [&str; 2] = ["edit", "switch_mode"];

pub type Approvals = Arc<Mutex<HashSet<Approval>>>;

/// Exactly what the user allowed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Approval {
    agent: String,
    folder: PathBuf,
    kind: String,
    title: String,
    paths: Vec<String>,
    command: Option<String>,
}

impl Conversation {
    /// What "always" would stand for, if it is ours to remember and not the agent's.
    pub(super) fn approval(&self, tool: &Tool, options: &[PermissionOption]) -> Option<Approval> {
        let record = self.record().ok()?;
        let agent = self
            .context
            .config
            .profile(&record.agent)
            .ok()
            .and_then(|profile| agents::of(&profile));
        let offered = |kind| options.iter().any(|option| option.kind == kind);
        let command = tool.input.clone().filter(|_| tool.kind == "execute");
        let ours = offered(PermissionKind::AllowAlways)
            && offered(PermissionKind::AllowOnce)
            && !agent.is_some_and(|agent| agent.keeps_approvals_private())
            && !MODE_KINDS.contains(&tool.kind.as_str());
        ours.then_some(Approval {
            agent: record.agent,
            folder: record.details.folder?,
            kind: tool.kind.clone(),
            title: tool.title.clone(),
            paths: tool.paths.clone(),
            command,
        })
    }
}

impl Approval {
    /// A longer text may have been cut, and so stand for more than one command.
    pub fn is_exact(&self) -> bool {
        self.title.len() + self.command.as_ref().map_or(0, String::len) <= 4096
    }
}

/// The agent's own labels promise a wider rule than the one that we keep.
pub fn relabel(options: &mut Vec<PermissionOption>) {
    let mut first = true;
    options
        .retain(|option| option.kind != PermissionKind::AllowAlways || std::mem::take(&mut first));
    for option in options.iter_mut().filter(|option| option.kind == PermissionKind::AllowAlways) {
        "Always allow this here".clone_into(&mut option.name);
    }
}
