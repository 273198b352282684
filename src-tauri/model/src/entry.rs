use super::{Message, Role, data};

data! {
    /// One row of a conversation. It keeps its index for life.
    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Entry {
        /// `attachments` are file names.
        User { text: String, attachments: Vec<String> },
        /// Markdown.
        Agent { text: String },
        Thought { text: String },
        Tool(Tool),
        Plan { steps: Vec<PlanStep> },
        /// A plain remark from Sennight or the agent.
        Notice { text: String },
        /// Why a turn failed.
        Error { text: String },
    }

    #[derive(Default)]
    pub struct Tool {
        pub id: String,
        pub title: String,
        /// read, edit, delete, move, search, execute, think, fetch, switch_mode or other.
        pub kind: String,
        pub status: Status,
        /// The exact command, or else the tool's arguments as JSON.
        pub input: Option<String>,
        /// The agent's own words for what a command is for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub purpose: Option<String>,
        /// Where a command starts, if the agent says.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub folder: Option<String>,
        pub paths: Vec<String>,
        pub content: Vec<ToolContent>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<Vec<Caution>>", optional)]
        pub cautions: Vec<Caution>,
    }

    /// Sennight's own remark on a step: it got a placeholder, or gave the model a secret.
    pub struct Caution {
        pub text: String,
        /// The provider's page for revoking that secret.
        pub revoke: Option<String>,
    }

    #[derive(Copy, Eq, Default)]
    #[serde(rename_all = "snake_case")]
    pub enum Status {
        #[default]
        Pending,
        InProgress,
        Completed,
        Failed,
        /// The user did not allow it.
        Rejected,
        /// The user stopped the turn first.
        Stopped,
    }

    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum ToolContent {
        Text { text: String },
        /// Of a whole file or of a part, which starts at `line` if that is known.
        Diff { path: String, old_text: Option<String>, new_text: String, line: Option<usize> },
    }

    pub struct PlanStep {
        pub text: String,
        pub status: Status,
    }
}

impl Entry {
    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        match self {
            Self::User { text, .. }
            | Self::Agent { text }
            | Self::Thought { text }
            | Self::Notice { text }
            | Self::Error { text } => text.len(),
            Self::Tool(_) | Self::Plan { .. } => {
                serde_json::to_vec(self).map_or(0, |json| json.len())
            }
        }
    }

    /// The entry as plain text, if it is part of what was said or done.
    pub fn message(&self) -> Option<Message> {
        let (role, text) = match self {
            Self::User { text, .. } => (Role::User, text.clone()),
            Self::Agent { text } => (Role::Agent, text.clone()),
            Self::Tool(tool) => (Role::Tool, tool.text()),
            _ => return None,
        };
        Some(Message { role, text })
    }

    pub fn notice(&self) -> Option<&str> {
        match self {
            Self::Notice { text } | Self::Error { text } => Some(text),
            _ => None,
        }
    }
}

impl Caution {
    pub fn line(&self) -> String {
        self.revoke.iter().fold(self.text.clone(), |text, link| format!("{text} {link}"))
    }
}

impl Tool {
    /// The paths that it says it writes to.
    pub fn edited(&self) -> impl Iterator<Item = &str> {
        let diffs = self.content.iter().filter_map(|content| match content {
            ToolContent::Diff { path, .. } => Some(path),
            ToolContent::Text { .. } => None,
        });
        let is_an_edit = ["edit", "move"].contains(&self.kind.as_str());
        self.paths.iter().filter(move |_| is_an_edit).chain(diffs).map(String::as_str)
    }

    fn text(&self) -> String {
        let mut lines = vec![self.title.as_str()];
        lines.extend(self.input.as_deref().filter(|input| *input != self.title));
        for content in &self.content {
            match content {
                ToolContent::Text { text } => lines.push(text),
                ToolContent::Diff { path, new_text, .. } => lines.extend([path.as_str(), new_text]),
            }
        }
        lines.join("\n")
    }
}
