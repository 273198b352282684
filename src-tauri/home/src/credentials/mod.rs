//! Keeps the user signed in, wherever an agent stores its sign-in: in a file of its own, among its
//! settings, or in the keyring.

mod in_settings;
mod keyring;
mod linked;
mod renewal;

use serde_json::Value;
use sha2::{Digest, Sha256};

pub use self::in_settings::SignInSettings;
pub use self::keyring::{Keyring, KeyringTwins, Twins};
pub use self::linked::{Credential, QUIET};
pub use self::renewal::{Renewal, Renewed};

/// Fields that grow with each refresh. They serve for agents without a recipe too.
const STAMPS: [&str; 6] =
    ["expiresAt", "expires_at", "expires", "expiry", "expiry_date", "last_refresh"];

/// Whether `a` was issued after `b`, if their own stamps tell. A file's time alone would let an
/// agent that saves a spent token again win over the token that replaced it.
pub fn is_later(a: &Value, b: &Value) -> Option<bool> {
    let mut verdicts = a.as_object()?.iter().filter_map(|(key, a)| {
        let b = b.get(key)?;
        if !STAMPS.contains(&key.as_str()) {
            return is_later(a, b);
        }
        let (a, b) = (stamp(a)?, stamp(b)?);
        (a != b).then_some(a > b)
    });
    let first = verdicts.next()?;
    verdicts.all(|verdict| verdict == first).then_some(first)
}

fn stamp(value: &Value) -> Option<i128> {
    let time = || value.as_str()?.parse::<jiff::Timestamp>().ok();
    value.as_f64().map(|number| (number * 1000.0) as i128).or_else(|| Some(time()?.as_nanosecond()))
}

fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
