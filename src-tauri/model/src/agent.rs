use std::path::PathBuf;

use super::{AddOns, Choice, FolderSetting, Link, Receipt, data};

data! {
    pub struct AgentInfo {
        pub name: String,
        /// Such as "Claude Code".
        pub title: String,
        pub command: Vec<String>,
        pub built_in: bool,
        /// Set for one more account of a built-in agent: where its sign-in is.
        pub account_folder: Option<PathBuf>,
        /// It has a recipe, so it may run in incognito.
        pub private: bool,
        /// Its saved chats can be opened in its own terminal interface.
        pub resumable: bool,
        /// `agent_install` can fetch it, its adapter or a Node for it.
        pub installable: bool,
        pub state: AgentState,
        /// What is wrong and how to mend it, or an installation's progress.
        pub detail: Option<String>,
        /// Those that we can complete, and that remove no login.
        pub sign_in_methods: Vec<Choice>,
        /// How to sign in by a way that is not among those.
        pub sign_in_advice: Option<String>,
        /// The page that a sign-in under way is waiting for.
        pub sign_in_link: Option<Link>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum AgentState {
        /// Its program exists; no handshake has been made yet.
        Found,
        Checking,
        /// A real handshake succeeded.
        Ready,
        NeedsSignIn,
        /// `agent_install` mends this.
        NeedsAdapter,
        Installing,
        NodeTooOld,
        Missing,
        Failed,
    }

    #[derive(Copy, Eq, Default)]
    #[serde(rename_all = "snake_case")]
    pub enum Theme {
        #[default]
        System,
        Light,
        Dark,
    }

    pub struct Settings {
        /// Where config.toml is, whether or not it exists.
        pub path: PathBuf,
        pub default_agent: String,
        /// The agent of the main window's next chat: the last one used there, or else the default.
        pub next_agent: String,
        pub stay_on_top: bool,
        pub theme: Theme,
        pub watch_secrets: bool,
        /// Such as "Ctrl+Alt+Space". Empty turns the shortcut off.
        pub quick_shortcut: String,
        pub incognito_shortcut: String,
        /// The model of a local chat that names none, and its server's port.
        pub local_model: Option<String>,
        pub local_port: Option<u16>,
        /// The launcher's.
        pub prompts: Vec<SavedPrompt>,
        pub folders: Vec<FolderSetting>,
        /// The title of each tool whose chats Earlier reads, by its name.
        pub tools: std::collections::BTreeMap<String, String>,
        /// What is wrong with the file. The values here are the last good ones.
        pub problem: Option<String>,
    }

    pub struct SavedPrompt {
        pub name: String,
        pub text: String,
    }

    // The defaults let a command read an older engine's status, and so tell that it is running.
    pub struct EngineStatus {
        pub version: String,
        pub pid: u32,
        pub quitting: bool,
        /// Why saved chats are unavailable, if they are.
        pub store_problem: Option<String>,
        /// Purges that failed. `workspace_purge` on a receipt's space tries again.
        pub unfinished: Vec<Receipt>,
        /// How many changes are held.
        #[serde(default)]
        pub held: usize,
        /// The caller's incognito window keeps all but the project private.
        #[serde(default)]
        pub sealed: bool,
        /// Set if the caller's incognito window reaches this model and nothing else.
        #[serde(default)]
        pub local: Option<super::LocalModel>,
        /// Why the caller's incognito window has no layer, or else why the latest space had none.
        #[serde(default)]
        pub layer_problem: Option<String>,
        pub incognito_spaces: usize,
        /// Chats, incognito ones too, that wait for an answer.
        pub waiting: usize,
        /// How many receipts can be read again.
        #[serde(default)]
        pub receipts: usize,
        /// Set for an incognito window.
        #[serde(default)]
        pub add_ons: Option<AddOns>,
    }
}
