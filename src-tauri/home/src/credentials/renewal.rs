//! An agent that is ended after the provider has taken its refresh token, but before it has saved
//! the new one, leaves the user signed out. So one that may be renewing is left to finish.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::keyring::KeyringTwins;

/// Agents renew a token this long before it expires.
const EARLY_MS: i64 = 5 * 60 * 1000;

/// A sign-in whose refresh token works only once.
#[derive(Clone, Copy)]
pub struct Renewed {
    /// Its file in the agent's folder.
    pub file: &'static str,
    /// When the first of its tokens expires, in milliseconds since 1970.
    pub expires_ms: fn(sign_in: &Value) -> Option<i64>,
}

/// Where the user's own sign-in is kept.
pub struct Renewal {
    pub(crate) folder: PathBuf,
    pub(crate) renewed: Renewed,
    pub(crate) keyring: Option<KeyringTwins>,
}

impl Renewal {
    /// If the sign-in is due, blocks until it changes or `may_be_renewing` no longer holds.
    /// Returns whether it was due.
    pub fn wait(&self, may_be_renewing: impl Fn() -> bool) -> bool {
        let keyring = self.keyring.as_ref().and_then(|twins| Some((twins, twins.connect().ok()?)));
        let read = || {
            let entry = keyring.as_ref().and_then(|(twins, store)| twins.sign_in(store));
            entry.or_else(|| std::fs::read_to_string(self.folder.join(self.renewed.file)).ok())
        };
        // A file that is being written in place does not parse yet.
        let parsed = || serde_json::from_str::<Value>(&read()?).ok();
        let now = Timestamp::now().as_millisecond();
        let is_due =
            |old: &Value| (self.renewed.expires_ms)(old).is_some_and(|ms| ms < now + EARLY_MS);
        let Some(old) = parsed().filter(is_due) else { return false };
        while may_be_renewing() && parsed().is_none_or(|new| new == old) {
            std::thread::sleep(Duration::from_millis(100));
        }
        true
    }
}
