//! Which of Gemini CLI's ways of signing in are safe to offer.

use std::path::{Path, PathBuf};

use os::environment::Environment;
use regex::Regex;

use super::recipe::{GOOGLE_LOGIN, RECIPE, SETTINGS, system_settings};

const GOOGLE: &str = "oauth-personal";

/// Asked for any method but the one in its settings, Gemini CLI first deletes the Google login.
pub fn is_safe(method: &str, user: &Environment) -> bool {
    let folder = RECIPE.real_folder(user);
    let may_have_login = folder.join(GOOGLE_LOGIN).exists()
        || user.get("GEMINI_FORCE_ENCRYPTED_FILE_STORAGE").is_some();
    let would_switch = || settings_files(&folder, user).iter().any(|file| selects_another(file));
    method == GOOGLE && user.get("NO_BROWSER").is_none() && !(may_have_login && would_switch())
}

fn settings_files(folder: &Path, user: &Environment) -> [PathBuf; 3] {
    let system = system_settings(user);
    let defaults = user.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH").map(PathBuf::from);
    let defaults = defaults.unwrap_or_else(|| system.with_file_name("system-defaults.json"));
    [folder.join(SETTINGS), system, defaults]
}

/// In doubt, it does: a file that can't be read counts, and so does a line in a comment.
fn selects_another(settings: &Path) -> bool {
    let selected = Regex::new(r#""selected(?:Auth)?Type"\s*:\s*"([^"]+)""#);
    match (fs_err::read_to_string(settings), selected) {
        (Ok(text), Ok(selected)) => selected.captures_iter(&text).any(|found| found[1] != *GOOGLE),
        _ => settings.exists(),
    }
}
