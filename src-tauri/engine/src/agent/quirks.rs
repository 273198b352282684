//! Where an agent departs from ACP. It is known by the name in its greeting, whatever its profile
//! is called.

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::environment::Environment;

pub struct Quirks {
    /// It takes what follows `file://` as the path, without decoding it.
    pub raw_file_links: bool,
    /// It drops a prompt that starts with a slash, unless that is a command which it lists or one
    /// of these.
    pub unlisted_commands: Option<&'static [&'static str]>,
    /// It reports a change of mode as a chunk of its reply, which starts with this.
    pub mode_prefix: Option<&'static str>,
    /// It gives ACP's "sign in" code to other errors too. The true ones hold one of these.
    pub signed_out_words: Option<&'static [&'static str]>,
    /// Whether this sign-in method can succeed here, and would leave every login in place.
    pub can_sign_in: fn(method: &str, user: &Environment) -> bool,
}

const NONE: Quirks = Quirks {
    raw_file_links: false,
    unlisted_commands: None,
    mode_prefix: None,
    signed_out_words: None,
    can_sign_in: |_, _| true,
};

/// They pass a link to the model as text.
const ADAPTER: Quirks = Quirks { raw_file_links: true, ..NONE };

const OPENCODE: Quirks = Quirks { unlisted_commands: Some(&["compact"]), ..NONE };

const GEMINI: Quirks = Quirks {
    raw_file_links: true,
    mode_prefix: Some("[MODE_UPDATE] "),
    signed_out_words: Some(&[
        "Authentication required",
        "Authentication timed out",
        "API key is missing",
        "Manual authorization is required",
        "invalid_grant",
    ]),
    can_sign_in: gemini_can_sign_in,
    ..NONE
};

pub fn of(name: &str) -> &'static Quirks {
    match name {
        "@agentclientprotocol/claude-agent-acp" | "@agentclientprotocol/codex-acp" => &ADAPTER,
        "gemini-cli" => &GEMINI,
        "OpenCode" => &OPENCODE,
        _ => &NONE,
    }
}

const GOOGLE: &str = "oauth-personal";

/// Asked for any method but the one in its settings, Gemini CLI first deletes the Google login.
fn gemini_can_sign_in(method: &str, user: &Environment) -> bool {
    let folder = user.folder("GEMINI_CLI_HOME", "").join(".gemini");
    let may_have_login = folder.join("oauth_creds.json").exists()
        || user.get("GEMINI_FORCE_ENCRYPTED_FILE_STORAGE").is_some();
    let would_switch = || gemini_settings(&folder, user).iter().any(|file| selects_another(file));
    method == GOOGLE && user.get("NO_BROWSER").is_none() && !(may_have_login && would_switch())
}

fn gemini_settings(folder: &Path, user: &Environment) -> [PathBuf; 3] {
    let usual = match std::env::consts::OS {
        "macos" => "/Library/Application Support/GeminiCli/settings.json",
        "windows" => r"C:\ProgramData\gemini-cli\settings.json",
        _ => "/etc/gemini-cli/settings.json",
    };
    let system = user.folder("GEMINI_CLI_SYSTEM_SETTINGS_PATH", usual);
    let defaults = user.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH").map(PathBuf::from);
    let defaults = defaults.unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    [folder.join("settings.json"), system, defaults]
}

/// In doubt, it does: a file that can't be read counts, and so does a line in a comment.
fn selects_another(settings: &Path) -> bool {
    let selected = Regex::new(r#""selected(?:Auth)?Type"\s*:\s*"([^"]+)""#);
    match (fs_err::read_to_string(settings), selected) {
        (Ok(text), Ok(selected)) => selected.captures_iter(&text).any(|found| found[1] != *GOOGLE),
        _ => settings.exists(),
    }
}
