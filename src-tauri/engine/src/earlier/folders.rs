//! Where each agent keeps its chats, and what a path there is.

use std::path::{Path, PathBuf};

use crate::environment::Environment;

/// Begins the name of the file that stands in for a chat while Forget is unfinished.
pub const MARKER_PREFIX: &str = "sennight-forgetting-";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A transcript in JSON Lines.
    Lines,
    /// A transcript, or OpenCode's header for one, as one JSON document.
    Document,
    /// A Codex transcript in zstd.
    Compressed,
    /// OpenCode's chats.
    Database,
    /// The names that the user gave to Codex chats.
    Names,
    Marker,
}

/// One agent's normal folder.
#[derive(Debug, Clone)]
pub struct Folder {
    pub agent: Agent,
    pub path: PathBuf,
    /// The subfolders that hold transcripts.
    pub trees: Vec<PathBuf>,
    /// A database that the user moved or renamed.
    pub database: Option<PathBuf>,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode];

    /// The name of its profile and of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::OpenCode => "OpenCode",
        }
    }
}

impl Folder {
    pub fn of(agent: Agent, user: &Environment) -> Self {
        let (path, trees): (_, &[&str]) = match agent {
            Agent::Claude => (user.folder("CLAUDE_CONFIG_DIR", ".claude"), &["projects"]),
            Agent::Codex => {
                (user.folder("CODEX_HOME", ".codex"), &["sessions", "archived_sessions"])
            }
            Agent::Gemini => (user.folder("GEMINI_CLI_HOME", "").join(".gemini"), &["tmp"]),
            Agent::OpenCode => {
                let data = user.folder("XDG_DATA_HOME", ".local/share");
                (data.join("opencode"), &["storage/session"])
            }
        };
        let path = std::path::absolute(&path).unwrap_or(path);
        let trees = trees.iter().map(|tree| path.join(tree)).collect();
        let moved = user.get("OPENCODE_DB").filter(|_| agent == Agent::OpenCode);
        let database = moved.map(|name| path.join(name));
        Self { agent, path, trees, database }
    }

    /// The names that lead to `path` from the tree it is in.
    fn below_tree<'a>(&self, path: &'a Path) -> Option<Vec<&'a str>> {
        let rest = self.trees.iter().find_map(|tree| path.strip_prefix(tree).ok())?;
        Some(rest.iter().map(|name| name.to_str().unwrap_or("?")).collect())
    }

    /// Whether a folder at `path` could hold transcripts.
    pub fn may_hold_chats(&self, path: &Path) -> bool {
        self.below_tree(path).is_some_and(|names| match (self.agent, &names[..]) {
            (Agent::Claude, [_, _, side, ..]) => *side == "subagents" && names.len() <= 5,
            (Agent::Claude, _) => true,
            (Agent::Codex, _) => names.len() <= 3,
            (Agent::Gemini, [_, side, ..]) => *side == "chats" && names.len() <= 3,
            (Agent::Gemini | Agent::OpenCode, _) => names.len() <= 1,
        })
    }

    /// What a file at `path` would be, by its name alone.
    pub fn kind_of(&self, path: &Path) -> Option<Kind> {
        let name = path.file_name()?.to_str()?;
        let parent = path.parent()?;
        if self.database.as_deref() == Some(path) {
            return Some(Kind::Database);
        }
        if parent == self.path {
            let database = name.starts_with("opencode") && name.ends_with(".db");
            return match self.agent {
                _ if name.starts_with(MARKER_PREFIX) => Some(Kind::Marker),
                Agent::Codex if name == "session_index.jsonl" => Some(Kind::Names),
                Agent::OpenCode if database => Some(Kind::Database),
                _ => None,
            };
        }
        // macOS leaves `._name` beside each file that it copies to another file system.
        if name.starts_with('.') || !self.may_hold_chats(parent) {
            return None;
        }
        let depth = self.below_tree(parent)?.len();
        match (self.agent, path.extension()?.to_str()?) {
            (Agent::Claude, "jsonl") if depth == 1 || depth >= 3 => Some(Kind::Lines),
            (Agent::Codex, "jsonl") => Some(Kind::Lines),
            (Agent::Codex, "zst") => Some(Kind::Compressed),
            (Agent::Gemini, "jsonl") if depth >= 2 => Some(Kind::Lines),
            (Agent::Gemini, "json") if depth >= 2 => Some(Kind::Document),
            (Agent::OpenCode, "json") => Some(Kind::Document),
            _ => None,
        }
    }

    /// The chat that a sub-agent's transcript belongs to, where its path says so.
    pub fn parent_by_path(&self, path: &Path) -> Option<String> {
        match (self.agent, &self.below_tree(path)?[..]) {
            (Agent::Claude, [_, parent, "subagents", ..])
            | (Agent::Gemini, [_, "chats", parent, _]) => Some((*parent).to_owned()),
            _ => None,
        }
    }
}
