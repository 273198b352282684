//! Every agent's recipe: which variables to redirect, and what to share in.
//!
//! A recipe lists what comes in, so a record that a new version starts to keep stays private.

use super::common::{CACHE, Common, DATA, STATE};
use super::settings::Format;

pub struct Recipe {
    pub name: &'static str,
    /// The variable that moves the agent's folder.
    pub variable: &'static str,
    /// What the variable stands for when it is unset, under the user's home folder.
    pub default: &'static str,
    /// What it points at in a space, under the private home.
    pub twin: &'static str,
    /// The agent's folder, under the one that the variable names.
    pub inner: &'static str,
    /// Entries of folders that all programs use, which must be private too.
    pub common: &'static [(&'static Common, &'static str)],
    /// Paths under the agent's folder. A last part of `*.md` stands for each such file.
    pub shares: &'static [(&'static str, Share)],
    /// The file in the agent's folder that holds a refresh token which works only once.
    pub renewed: Option<&'static str>,
    /// Variables that would send records elsewhere. If set, they point into the private home.
    pub escapes: &'static [&'static str],
    /// Variables by which a running agent marks its children, which then behave differently.
    pub markers: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub enum Share {
    /// Linked, and handed back if the agent replaces the link.
    Credentials,
    /// Installed code, which is large and which no chat writes to.
    Link,
    /// Copied to this depth, because an agent writes what it is told to remember into such files.
    /// Large files are linked, and so are deeper folders once there are too many.
    Copied(u8),
    /// Copied, together with the files that it imports by `@path`.
    Instructions,
    /// Copied without the settings that defeat the redirect.
    Settings(Format),
}

use Share::{Copied, Credentials, Instructions, Link, Settings};

const FILE: Share = Copied(0);
/// At least each skill's own files. Its subfolders can hold whole installed programs.
const SKILLS: Share = Copied(2);
const TREE: Share = Copied(5);

pub const CLAUDE: Recipe = Recipe {
    name: "claude",
    variable: "CLAUDE_CONFIG_DIR",
    default: ".claude",
    twin: "claude",
    inner: "",
    common: &[(&CACHE, "claude-cli-nodejs")],
    shares: &[
        ("settings.json", Settings(Format::Claude)),
        ("CLAUDE.md", Instructions),
        ("keybindings.json", FILE),
        ("rules", TREE),
        ("commands", TREE),
        ("agents", TREE),
        ("agent-memory", TREE),
        ("output-styles", TREE),
        ("workflows", TREE),
        ("themes", TREE),
        ("skills", SKILLS),
        ("hooks", Link),
        ("ide", Link),
        ("plugins/*.json", FILE),
        ("plugins/.last_inuse_sweep", FILE),
        ("plugins/cache", Link),
        ("plugins/marketplaces", Link),
    ],
    renewed: Some(".credentials.json"),
    escapes: &[
        "CLAUDE_CODE_TMPDIR",
        "CLAUDE_TMPDIR",
        "CLAUDE_CODE_DEBUG_LOGS_DIR",
        "CLAUDE_CODE_DIAGNOSTICS_FILE",
        "CLAUDE_CODE_REMOTE_MEMORY_DIR",
    ],
    markers: &[
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_ENV_FILE",
        "CLAUDE_JOB_DIR",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_SESSION_ID",
    ],
};

pub const CODEX: Recipe = Recipe {
    name: "codex",
    variable: "CODEX_HOME",
    default: ".codex",
    twin: "codex",
    inner: "",
    common: &[],
    shares: &[
        ("auth.json", Credentials),
        (".credentials.json", Credentials),
        (".env", Link),
        ("config.toml", Settings(Format::Codex)),
        ("*.config.toml", Settings(Format::Codex)),
        ("*.md", FILE),
        ("hooks.json", FILE),
        ("installation_id", FILE),
        ("models_cache.json", FILE),
        ("version.json", FILE),
        ("rules", TREE),
        ("prompts", TREE),
        ("agents", TREE),
        ("themes", TREE),
        ("skills", SKILLS),
        ("hooks", Link),
        ("plugins/cache", Link),
        (".tmp/marketplaces", Link),
        (".tmp/plugins", Link),
        (".tmp/plugins.sha", FILE),
        (".sandbox_migration", FILE),
    ],
    renewed: Some("auth.json"),
    escapes: &["CODEX_SQLITE_HOME", "CODEX_ROLLOUT_TRACE_ROOT", "CODEX_TUI_SESSION_LOG_PATH"],
    markers: &["CODEX_CI", "CODEX_SESSION_ID", "CODEX_THREAD_ID"],
};

pub const GEMINI: Recipe = Recipe {
    name: "gemini",
    variable: "GEMINI_CLI_HOME",
    default: "",
    twin: "gemini",
    inner: ".gemini",
    common: &[],
    shares: &[
        ("oauth_creds.json", Credentials),
        ("google_accounts.json", Credentials),
        ("gemini-credentials.json", Credentials),
        ("mcp-oauth-tokens.json", Credentials),
        ("a2a-oauth-tokens.json", Credentials),
        (".env", Link),
        ("../.env", Link),
        ("settings.json", Settings(Format::Gemini)),
        ("*.md", Instructions),
        ("installation_id", FILE),
        ("keybindings.json", FILE),
        ("mcp-server-enablement.json", FILE),
        ("policy_integrity.json", FILE),
        ("extension_integrity.json", FILE),
        ("trusted_hooks.json", FILE),
        ("state.json", FILE),
        ("acknowledgments", TREE),
        ("commands", TREE),
        ("agents", TREE),
        ("policies", TREE),
        ("skills", SKILLS),
        ("../.agents/skills", SKILLS),
        ("extensions", Link),
        ("tmp/bin", Link),
    ],
    renewed: None,
    escapes: &[
        "GEMINI_CLI_ACTIVITY_LOG_TARGET",
        "GEMINI_CONTEXT_TRACE_DIR",
        "GEMINI_DEBUG_LOG_FILE",
        "GEMINI_TELEMETRY_OUTFILE",
    ],
    markers: &["GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_NESTED_SESSION"],
};

pub const OPENCODE: Recipe = Recipe {
    name: "opencode",
    variable: DATA.variable,
    default: DATA.default,
    twin: DATA.twin,
    inner: "opencode",
    common: &[(&DATA, "opencode"), (&DATA, "opentui"), (&STATE, "opencode")],
    shares: &[("auth.json", Credentials), ("mcp-auth.json", Credentials), ("bin", Link)],
    renewed: Some("auth.json"),
    escapes: &["OPENCODE_DB"],
    markers: &["OPENCODE", "OPENCODE_PID"],
};

pub const RECIPES: [&Recipe; 4] = [&CLAUDE, &CODEX, &GEMINI, &OPENCODE];

/// Encrypted sign-ins, whose passphrase is in the keyring.
pub const CODEX_SECRETS: [&str; 4] = [
    "secrets/codex_auth.age",
    "secrets/gateway_oauth.age",
    "secrets/local.age",
    "secrets/mcp_oauth.age",
];

/// What OpenCode keeps beside its prompt history: the chosen model and the theme.
pub const OPENCODE_PREFERENCES: [&str; 2] = ["opencode/model.json", "opencode/kv.json"];
