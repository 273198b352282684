//! An agent may name its keyring entries after its folder, so a private home gets twins of them.
//! A twin is kept equal to the user's entry in both directions, and is deleted with the home.

#[cfg(any(test, target_os = "macos"))]
mod asked;
#[cfg_attr(target_os = "linux", path = "secret_service.rs")]
#[cfg_attr(not(target_os = "linux"), path = "native.rs")]
mod store;

use std::path::{Path, PathBuf};

use model::{Receipt, Result};
use os::change::OwnFolder;
use os::environment::Environment;
use serde::{Deserialize, Serialize};
use store::Store;

use super::{digest, is_later};
use crate::reconciler::{Outcome, Pace, Reconciler};

/// The note that exists for as long as the twins should.
const WANTED: &str = "wanted";

/// An agent's entries in the keyring.
#[derive(Clone, Copy)]
pub struct Keyring {
    /// Each entry's service, and a word that tells it from the others. The sign-in comes first.
    pub entries: &'static [(&'static str, &'static str)],
    /// The account's name for the entry with that word, when the agent's folder is `folder`.
    pub account: fn(word: &str, folder: &Path) -> String,
}

pub struct Name {
    service: &'static str,
    account: String,
}

/// What the manifest holds of them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Twins {
    /// Where the user's session bus is.
    bus: Option<String>,
    real: PathBuf,
    pub private: PathBuf,
}

impl Twins {
    pub fn new(user: &Environment, real: &Path, private: &Path) -> Self {
        let usual_bus =
            user.get("XDG_RUNTIME_DIR").map(|dir| format!("unix:path={}/bus", dir.display()));
        let bus =
            user.get("DBUS_SESSION_BUS_ADDRESS").map(|bus| bus.to_string_lossy().into_owned());
        // On Windows the entry's name is made from the `\\?\` form.
        let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self { bus: bus.or(usual_bus), real: resolved(real), private: resolved(private) }
    }

    pub fn of(&self, keyring: Keyring) -> KeyringTwins {
        KeyringTwins { twins: self.clone(), keyring, store: None }
    }
}

pub struct KeyringTwins {
    twins: Twins,
    keyring: Keyring,
    store: Option<Store>,
}

impl Reconciler for KeyringTwins {
    /// gnome-keyring doesn't announce a changed secret, and nor do macOS and Windows.
    fn pace(&mut self, _: &OwnFolder) -> Pace {
        Pace::Polled
    }

    fn tend(&mut self, home: &OwnFolder) -> Outcome {
        // After a failure it connects again: the keyring may have restarted. The keychain never
        // does, and its store remembers what the user has refused.
        let store = self.store.take().or_else(|| self.connect().ok());
        self.store =
            store.filter(|store| self.sync(home, store).is_ok() || cfg!(target_os = "macos"));
        Outcome::Settled
    }

    fn finish(&mut self, home: &OwnFolder, _: &mut Receipt) -> Vec<PathBuf> {
        // No failure, since keeping the home wouldn't help: the secret is not in it.
        if self.hand_back(home).is_err() {
            tracing::warn!("could not reach the keyring");
        }
        Vec::new()
    }
}

impl KeyringTwins {
    pub fn connect(&self) -> Result<Store> {
        Store::connect(self.twins.bus.as_deref())
    }

    /// Makes the twins, after deleting any whose home went without a purge, as in a power cut.
    pub fn create(&self, home: &OwnFolder) -> Result<()> {
        let store = self.connect()?;
        for entry in self.keyring.entries {
            store.unlock(&self.name(entry, &self.twins.real))?;
            for gone in store.twin_homes(entry.0)?.iter().filter(|folder| !folder.exists()) {
                store.delete(&self.name(entry, gone))?;
            }
        }
        home.write(note(WANTED), "")?;
        self.sync(home, &store)
    }

    /// The user's own entry, unless it is kept in an encrypted file.
    pub fn sign_in(&self, store: &Store) -> Option<String> {
        store.get(&self.name(self.keyring.entries.first()?, &self.twins.real)).ok()?
    }

    /// Does nothing after a hand-back, which a watcher can outlive.
    fn sync(&self, home: &OwnFolder, store: &Store) -> Result<()> {
        // Twins of other spaces are writing to the same entries.
        let _turn = os::turn::take(&self.twins.real);
        if !home.has_file(&note(WANTED)) {
            return Ok(());
        }
        self.keyring.entries.iter().try_for_each(|entry| self.sync_entry(home, store, entry))
    }

    fn sync_entry(
        &self,
        home: &OwnFolder,
        store: &Store,
        entry: &(&'static str, &str),
    ) -> Result<()> {
        let Twins { real: real_folder, private, .. } = &self.twins;
        let (real_name, twin_name) = (self.name(entry, real_folder), self.name(entry, private));
        let (real, twin) = (store.get(&real_name)?, store.get(&twin_name)?);
        let note = note(entry.1);
        let agreed = home.read(&note).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let secret = match direction(real.as_deref(), twin.as_deref(), agreed.as_deref()) {
            Direction::Neither => return Ok(()),
            Direction::Equal(secret) => secret,
            Direction::Out(secret) => {
                store.set(&real_name, secret, None)?;
                home.note_change(
                    real_folder,
                    "its new or renewed sign-in was saved in your keyring",
                );
                secret
            }
            Direction::In(secret) => {
                store.set(&twin_name, secret, Some(private)).map(|()| secret)?
            }
            Direction::SignedOut => {
                store.delete(&twin_name)?;
                return Ok(home.unlink(note)?);
            }
        };
        if agreed != Some(digest(secret)) {
            home.write(&note, digest(secret))?;
        }
        Ok(())
    }

    fn hand_back(&self, home: &OwnFolder) -> Result<()> {
        let _turn = os::turn::take(&self.twins.real);
        home.unlink(note(WANTED))?;
        let store = &self.connect()?;
        for entry in self.keyring.entries {
            let twin = self.name(entry, &self.twins.private);
            if store.get(&twin)?.is_some() {
                self.sync_entry(home, store, entry)?;
                store.delete(&twin)?;
            }
            home.unlink(note(entry.1))?;
        }
        Ok(())
    }

    fn name(&self, &(service, word): &(&'static str, &str), folder: &Path) -> Name {
        Name { service, account: (self.keyring.account)(word, folder) }
    }
}

/// An entry's note holds a digest of the secret that it and its twin last had.
fn note(word: &str) -> PathBuf {
    format!("keyring-{word}").into()
}

#[derive(Debug, PartialEq, Eq)]
enum Direction<'a> {
    Neither,
    Equal(&'a str),
    In(&'a str),
    Out(&'a str),
    /// The user signed out in their own agent.
    SignedOut,
}

fn direction<'a>(
    real: Option<&'a str>,
    twin: Option<&'a str>,
    agreed: Option<&str>,
) -> Direction<'a> {
    let changed = |secret: &str| agreed != Some(&digest(secret));
    let json = |secret: &str| serde_json::from_str(secret).unwrap_or_default();
    match (real, twin) {
        (Some(real), Some(twin)) if real == twin => Direction::Equal(real),
        (Some(real), Some(twin)) if changed(twin) => match is_later(&json(twin), &json(real)) {
            Some(true) => Direction::Out(twin),
            None if !changed(real) => Direction::Out(twin),
            _ => Direction::In(real),
        },
        (Some(real), _) if changed(real) => Direction::In(real),
        (None, Some(twin)) if changed(twin) => Direction::Out(twin),
        (None, Some(_)) => Direction::SignedOut,
        // Signing out inside a space ends there.
        _ => Direction::Neither,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = r#"{"last_refresh":"2026-01-01T00:00:00Z"}"#;
    const NEW: &str = r#"{"last_refresh":"2026-01-02T00:00:00Z"}"#;
    const NEWEST: &str = r#"{"last_refresh":"2026-01-03T00:00:00Z"}"#;

    #[test]
    fn the_latest_token_wins_on_either_side() {
        let agreed = digest(OLD);
        let decide = |real, twin| direction(Some(real), Some(twin), Some(&agreed));
        assert_eq!(decide(OLD, NEW), Direction::Out(NEW));
        assert_eq!(decide(NEW, OLD), Direction::In(NEW));
        assert_eq!(decide(NEWEST, NEW), Direction::In(NEWEST));
        assert_eq!(decide(NEW, NEWEST), Direction::Out(NEWEST));
        assert_eq!(direction(Some(NEW), Some(OLD), Some(&digest(NEW))), Direction::In(NEW));
    }

    #[test]
    fn a_sign_in_leaves_a_space_and_a_sign_out_does_not() {
        assert_eq!(direction(None, Some(NEW), None), Direction::Out(NEW));
        assert_eq!(direction(Some(OLD), None, Some(&digest(OLD))), Direction::Neither);
        assert_eq!(direction(None, Some(OLD), Some(&digest(OLD))), Direction::SignedOut);
    }
}
