//! Tells a sign-in's tokens and their times from the rest of its JSON file. Only those cross a layer
//! unasked, so that nothing else in the file can carry chat text out.

use std::path::Path;

use serde_json::Value;

use crate::edits::{self, KeyEdit};
use crate::settings;

const MAX_BYTES: u64 = 64 * 1024;
/// If one of these differs, it is another sign-in and not a renewal.
const IDENTITY: [&str; 4] = ["account", "email", "user", "client"];
/// Fields that grow with each refresh.
const STAMPS: [&str; 6] =
    ["expiresAt", "expires_at", "expires", "expiry", "expiry_date", "last_refresh"];

/// How a JSON file differs from the real one.
pub struct JsonChange {
    pub had_tokens: bool,
    pub is_new_sign_in: bool,
    has_same_access: bool,
    /// Without the renewed tokens.
    edits: Vec<KeyEdit>,
}

impl JsonChange {
    pub fn between(old: &Value, new: &Value, has_same_access: bool) -> Self {
        let (mut edits, renewed) = (edits::between(old, new), renewal(old, new));
        edits.retain(|edit| !renewed.contains(edit));
        let (had_tokens, is_new_sign_in) = (has_refresh_token(old), is_another_account(old, new));
        Self { had_tokens, is_new_sign_in, has_same_access, edits }
    }

    pub fn is_only_a_renewal(&self) -> bool {
        self.had_tokens && self.has_same_access && self.edits.is_empty()
    }

    /// `pointers` are JSON's, in which `*` stands for any key.
    pub fn touches_only(&self, pointers: &[String]) -> bool {
        self.edits.iter().all(|edit| {
            pointers.iter().any(|pointer| {
                let mut keys = edit.keys.iter();
                pointer
                    .split('/')
                    .skip(1)
                    .all(|it| keys.next().is_some_and(|key| ["*", key].contains(&it)))
            })
        })
    }
}

/// A file that holds a refresh token.
pub fn read(file: &Path) -> Option<Value> {
    read_json(file).filter(has_refresh_token)
}

pub fn read_json(file: &Path) -> Option<Value> {
    file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_BYTES)?;
    let bytes = std::fs::read(file).ok()?;
    let is_object = bytes.trim_ascii_end().ends_with(b"}");
    is_object.then(|| settings::object_in(&bytes))?
}

pub fn has_refresh_token(value: &Value) -> bool {
    let mut entries = value.as_object().into_iter().flatten();
    entries.any(|(key, value)| {
        plain(key).trim_end_matches("token") == "refresh" && is_opaque(value)
            || has_refresh_token(value)
    })
}

/// What renews `old` to `new`: none if no token changed, or if it is another account's.
pub fn renewal(old: &Value, new: &Value) -> Vec<KeyEdit> {
    let all = edits::between(old, new);
    let is_token = |edit: &KeyEdit| {
        ["access", "refresh", "idtoken", "accesstoken", "refreshtoken"]
            .contains(&last_key(edit).as_str())
            && is_opaque(&edit.old)
            && is_opaque(&edit.new)
    };
    let is_time = |edit: &KeyEdit| {
        let is_stamp =
            |text: &str| text.parse::<jiff::Timestamp>().is_ok() || text.parse::<u64>().is_ok();
        (last_key(edit).starts_with("expir") || last_key(edit) == "lastrefresh")
            && !edit.old.is_null()
            && (edit.new.is_number() || edit.new.as_str().is_some_and(is_stamp))
    };
    if all.iter().any(is_identity) || !all.iter().any(is_token) {
        return Vec::new();
    }
    all.into_iter().filter(|edit| is_token(edit) || is_time(edit)).collect()
}

/// Whether `new` holds a sign-in that `old` knows nothing of.
fn is_another_account(old: &Value, new: &Value) -> bool {
    edits::between(old, new).iter().any(|edit| {
        let key = last_key(edit);
        let is_added = edit.old.is_null() && (key.starts_with("refresh") || key.ends_with("key"));
        is_identity(edit) || is_added && is_opaque(&edit.new)
    })
}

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

fn is_identity(edit: &KeyEdit) -> bool {
    let key = last_key(edit);
    edit.old.is_string() && edit.new.is_string() && IDENTITY.iter().any(|it| key.starts_with(it))
}

fn last_key(edit: &KeyEdit) -> String {
    edit.keys.last().map(|key| plain(key)).unwrap_or_default()
}

fn plain(key: &str) -> String {
    key.to_lowercase().replace(['_', '-'], "")
}

fn is_opaque(value: &Value) -> bool {
    value.as_str().is_some_and(|token| {
        (8..=16 * 1024).contains(&token.len())
            && token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._:~+/=-".contains(&byte))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nothing_but_tokens_and_times_that_were_there_can_cross() {
        let old = json!({"a": {"refresh_token": "old-refresh", "access": "old-access", "expires_at": 1, "note": ""}});
        assert!(has_refresh_token(&old));
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut new = json!({"a": {"refresh_token": "new-refresh", "access": "new-access", "expires_at": 2}});
            let key =
                ["access", "expires_at", "note", "id_token", "expiry", "other"][random.usize(..6)];
            new["a"][key] = json!("what was said");
            new[key] = json!("what-was-said");
            let crossing = serde_json::to_string(&renewal(&old, &new)).unwrap();
            assert!(crossing.contains("new-refresh") && !crossing.contains("said"), "seed {seed}");
        }
    }

    #[test]
    fn a_sign_out_or_another_account_is_no_renewal() {
        let old = json!({"refresh": "old-refresh", "email": "a@example.org"});
        assert!(renewal(&old, &json!({"refresh": "", "email": "a@example.org"})).is_empty());
        assert!(
            renewal(&old, &json!({"refresh": "new-refresh", "email": "b@example.org"})).is_empty()
        );
    }
}
