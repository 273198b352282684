//! What an agent's folder provides. The optional parts default to unsupported.

use acp::Quirks;
use history::History;
use home::Recipe;
use serde_json::{Value, json};

pub trait Agent: Sync {
    fn launch(&self) -> &'static Launch;

    /// How to keep its records in a private home.
    fn recipe(&self) -> &'static Recipe;

    /// How Earlier reads its chats, and how Forget erases one.
    fn history(&self) -> Option<&'static dyn History> {
        None
    }

    /// The name in its greeting, and where it departs from ACP.
    fn quirks(&self) -> Option<(&'static str, &'static Quirks)> {
        None
    }

    /// Whether it keeps an "always allow" in memory or in its private home, and not in the project.
    fn keeps_approvals_private(&self) -> bool {
        false
    }

    /// Set if Settings offers to add accounts of it.
    fn accounts(&self) -> Option<&'static Accounts> {
        None
    }

    /// How `doctor --privacy` takes it through a chat.
    fn rehearsal(&self) -> Option<&'static Rehearsal> {
        None
    }

    /// The name of its profile and of its own command.
    fn name(&self) -> &'static str {
        self.recipe().name
    }
}

pub struct Launch {
    pub title: &'static str,
    /// Starts it as an ACP agent.
    pub command: &'static [&'static str],
    /// The npm package of that command.
    pub package: &'static str,
    /// Set if that command is an adapter, which Sennight offers to install.
    pub adapter: Option<Adapter>,
}

/// Each account has a folder of its own, which the recipe's variable names.
pub struct Accounts {
    /// Any of these entries shows that a folder is this agent's, and no add-on's.
    pub signs: &'static [&'static str],
    /// The variables that choose a sign-in or a provider, whatever that folder holds.
    pub overriding: &'static [&'static str],
}

/// It comes with a copy of its agent, but can drive the user's own.
pub struct Adapter {
    /// The variable that names the program to drive.
    pub variable: &'static str,
    /// The oldest release that it can drive.
    pub oldest: [u32; 3],
}

/// How to run it for a throwaway user, with no account, against a loopback model at `url`. That
/// model speaks Anthropic's, OpenAI's and Google's protocols.
pub struct Rehearsal {
    /// The arguments of its own command for one turn, which the prompt follows.
    pub print: &'static [&'static str],
    /// Its settings file, under the home folder.
    pub settings_file: &'static str,
    pub settings: fn(url: &str) -> String,
    pub variables: fn(url: &str) -> Vec<(&'static str, &str)>,
    /// The tool that runs a command.
    pub shell_tool: &'static str,
    pub shell_input: fn(command: &str) -> Value,
    /// A regular expression with one group, which finds a session's id in its records.
    pub session_id: &'static str,
}

impl Rehearsal {
    /// The model accepts any key.
    pub const KEY: &str = "not-a-key";

    /// What most agents have in common.
    pub const USUAL: Self = Self {
        print: &["-p"],
        settings_file: "settings",
        settings: |_| String::new(),
        variables: |_| Vec::new(),
        shell_tool: "bash",
        shell_input: |command| json!({"command": command, "description": "Print many lines"}),
        session_id: r#""(?:sessionId|session_id)":"([0-9a-f-]{36})""#,
    };
}
