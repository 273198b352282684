use std::collections::BTreeMap;

use super::{TerminalId, Tool, data};
use crate::Error;

data! {
    /// The live side of a chat. None of it is stored.
    #[derive(Default)]
    pub struct Session {
        pub phase: Phase,
        /// Why the agent could not start, or the last turn failed. `chat_retry` tries again.
        pub problem: Option<Error>,
        /// Messages waiting for the running turn. They go in order, however that turn ends.
        pub queue: Vec<Queued>,
        /// The agent can take a message into its running turn.
        pub can_steer: bool,
        pub requests: Vec<AgentRequest>,
        /// The agent's models, modes and other choices.
        pub options: Vec<SessionOption>,
        pub commands: Vec<SlashCommand>,
        pub usage: Option<Usage>,
    }

    /// The state of the agent's process. A turn can be running in any phase but `stopped`.
    #[derive(Copy, Eq, Default)]
    #[serde(rename_all = "snake_case")]
    pub enum Phase {
        #[default]
        Stopped,
        Starting,
        Ready,
        /// Stop was pressed, and the turn is not over yet.
        Stopping,
    }

    pub struct Queued {
        pub turn: u64,
        /// The start of the text.
        pub preview: String,
    }

    /// Something that the agent needs an answer to.
    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum AgentRequest {
        Permission { id: u64, tool: Tool, options: Vec<PermissionOption> },
        Question { id: u64, message: String, fields: Vec<Field> },
        Link { id: u64, link: Link },
    }

    /// A web page that the agent asks the user to open, such as a sign-in.
    pub struct Link {
        pub message: String,
        pub url: String,
        /// In ASCII, so that it can't pass for another.
        pub host: String,
    }

    pub struct PermissionOption {
        pub id: String,
        pub name: String,
        pub kind: PermissionKind,
    }

    /// An "always" lasts for the chat's space at most.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum PermissionKind {
        AllowOnce,
        AllowAlways,
        RejectOnce,
        RejectAlways,
    }

    pub struct Field {
        pub key: String,
        pub title: String,
        pub description: Option<String>,
        pub kind: FieldKind,
        pub required: bool,
        #[ts(type = "string | number | boolean | string[] | null")]
        pub default: serde_json::Value,
        pub minimum: Option<f64>,
        pub maximum: Option<f64>,
        /// For `one` and `many`.
        pub choices: Vec<Choice>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum FieldKind {
        Text,
        Password,
        Number,
        Integer,
        Boolean,
        One,
        Many,
    }

    pub struct Choice {
        pub value: String,
        pub name: String,
        pub description: Option<String>,
    }

    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Answer {
        /// A permission option's id.
        Option { option: String },
        /// A question's fields, by key.
        Form {
            #[ts(type = "Record<string, string | number | boolean | string[]>")]
            values: BTreeMap<String, serde_json::Value>,
        },
        /// The user is opening a link.
        Accept,
        Decline,
    }

    pub struct SessionOption {
        pub id: String,
        pub name: String,
        /// Such as model, mode or thought_level.
        pub category: Option<String>,
        pub value: String,
        pub choices: Vec<Choice>,
    }

    pub struct SlashCommand {
        pub name: String,
        pub description: String,
        pub hint: Option<String>,
    }

    pub struct Usage {
        /// Tokens in the context.
        pub used: u64,
        pub size: u64,
        pub cost: Option<f64>,
        pub currency: Option<String>,
    }

    pub struct Terminal {
        pub id: TerminalId,
        /// A command other than the shell itself is running.
        pub busy: bool,
        /// What it writes outside a private home reaches the disk.
        pub no_layer: bool,
    }

    pub struct TerminalOutput {
        /// Base64.
        pub data: String,
        /// Pass this to the next read.
        pub offset: u64,
        pub exited: bool,
    }
}

impl Answer {
    /// Chooses the first option of this kind, if there is one.
    pub fn of_kind(kind: PermissionKind, options: &[PermissionOption]) -> Option<Self> {
        let option = options.iter().find(|option| option.kind == kind)?;
        Some(Self::Option { option: option.id.clone() })
    }
}

impl AgentRequest {
    pub fn id(&self) -> u64 {
        let (Self::Permission { id, .. } | Self::Question { id, .. } | Self::Link { id, .. }) =
            self;
        *id
    }
}
