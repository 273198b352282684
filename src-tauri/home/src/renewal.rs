//! An agent that is ended after the provider has taken its refresh token, but before it has saved
//! the new one, leaves the user signed out. So one that may be renewing is left to finish.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::Timestamp;
use serde_json::Value;

use super::keyring::Twins;

/// Agents renew a token this long before it expires.
const EARLY_MS: i64 = 5 * 60 * 1000;

/// Where the user's own sign-in is kept.
pub struct Renewal {
    pub file: PathBuf,
    pub keyring: Option<Twins>,
}

impl Renewal {
    /// If the sign-in is due, blocks until it changes or `may_be_renewing` no longer holds.
    pub fn wait(&self, may_be_renewing: impl Fn() -> bool) {
        if !may_be_renewing() {
            return;
        }
        let keyring = self.keyring.as_ref().and_then(|twins| Some((twins, twins.connect().ok()?)));
        let read = || {
            let entry = keyring.as_ref().and_then(|(twins, store)| twins.sign_in(store));
            entry.or_else(|| std::fs::read_to_string(&self.file).ok())
        };
        // A file that is being written in place does not parse yet.
        let parsed = || serde_json::from_str::<Value>(&read()?).ok();
        let now = Timestamp::now().as_millisecond();
        let Some(old) = parsed().filter(|old| is_due(old, now)) else { return };
        while may_be_renewing() && parsed().is_none_or(|new| new == old) {
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

/// Claude Code and OpenCode note when a token expires. Codex's token says so itself.
fn is_due(sign_in: &Value, now_ms: i64) -> bool {
    sign_in.as_object().into_iter().flatten().any(|(key, value)| {
        let expires_ms = match key.as_str() {
            // These lie unused until a tool of that server is called.
            "mcpOAuth" => None,
            "expiresAt" | "expires" => value.as_i64(),
            "access_token" => value.as_str().and_then(expiry_of_jwt),
            _ => return is_due(value, now_ms),
        };
        expires_ms.is_some_and(|ms| ms < now_ms + EARLY_MS)
    })
}

fn expiry_of_jwt(token: &str) -> Option<i64> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()?.checked_mul(1000)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sign_in_is_due_from_five_minutes_before_it_expires() {
        let token = format!("a.{}.c", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp":1000}"#));
        for sign_in in [
            json!({"claudeAiOauth": {"expiresAt": 1_000_000}, "mcpOAuth": {"a": {"expiresAt": 1}}}),
            json!({"tokens": {"access_token": token}}),
            json!({"one": {"type": "api", "key": "k"}, "two": {"expires": 1_000_000}}),
        ] {
            assert!(!is_due(&sign_in, 699_000) && is_due(&sign_in, 701_000), "{sign_in}");
        }
        assert!(!is_due(&json!({"OPENAI_API_KEY": "k", "tokens": null}), 701_000));
    }
}
