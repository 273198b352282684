//! The parts of a sign-in that an agent keeps among its settings. Those files are copies, so a
//! sign-in that was made inside a space would otherwise end with it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::files;
use super::settings::{self, Format};
use crate::Result;

fn keys(format: Format) -> &'static [&'static str] {
    match format {
        Format::ClaudeState => &["/oauthAccount", "/primaryApiKey", "/hasCompletedOnboarding"],
        Format::Gemini => &["/security/auth/selectedType"],
        _ => &[],
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SignInSettings {
    pub private: PathBuf,
    pub real: PathBuf,
    /// The copy's time, which saves reading one that hasn't changed.
    copied: Option<SystemTime>,
    /// Each key, with a digest of the value that it had when copied.
    keys: Vec<(String, String)>,
}

impl SignInSettings {
    /// Notes the copy that was just made of `text`, if its format can hold a sign-in.
    pub fn of(
        format: Format,
        text: &str,
        real: &Path,
        home: &Path,
        private: PathBuf,
    ) -> Option<Self> {
        let keys = Some(keys(format)).filter(|keys| !keys.is_empty())?;
        let value = settings::parse_json(text).ok()?;
        let keys = keys.iter().map(|key| (key.to_string(), digest(&value, key))).collect();
        let copied = files::modified(&home.join(&private));
        Some(Self { private, real: real.to_owned(), copied, keys })
    }

    /// Writes each key that changed in the copy, unless it changed in the real file too.
    pub fn hand_back(&self, home: &Path) -> Result<()> {
        let private = home.join(&self.private);
        if files::modified(&private) == self.copied {
            return Ok(());
        }
        let Some(copy) = read(&private) else { return Ok(()) };
        let changed: Vec<_> = (self.keys.iter())
            .filter(|(key, before)| digest(&copy, key) != *before)
            .filter_map(|(key, before)| Some((key, before, copy.pointer(key)?)))
            .collect();
        if changed.is_empty() {
            return Ok(());
        }
        let _turn = files::lock_folder(files::parent(&self.real));
        // A file that isn't plain JSON would lose its comments, or worse.
        let Some(mut real) = read(&self.real) else { return Ok(()) };
        let old = real.clone();
        for (key, before, value) in changed {
            if digest(&real, key) == *before {
                settings::set(
                    &mut real,
                    &key.split('/').skip(1).collect::<Vec<_>>(),
                    value.clone(),
                );
            }
        }
        if real != old {
            files::write_users(&self.real, &serde_json::to_vec_pretty(&real)?, SystemTime::now())?;
        }
        Ok(())
    }
}

fn read(path: &Path) -> Option<Value> {
    if !path.exists() {
        return Some(serde_json::json!({}));
    }
    serde_json::from_slice(&fs_err::read(path).ok()?).ok()
}

fn digest(settings: &Value, key: &str) -> String {
    let value = settings.pointer(key).unwrap_or(&Value::Null);
    // The rest of an account's entry is a cache, which changes with no new sign-in.
    super::digest(value.get("accountUuid").unwrap_or(value).to_string())
}
