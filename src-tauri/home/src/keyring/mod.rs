//! Codex names its keyring entries after its home folder, so a private home gets twins of them.
//! A twin is kept equal to the user's entry in both directions, and is deleted with the home.

#[cfg_attr(target_os = "linux", path = "secret_service.rs")]
#[cfg_attr(not(target_os = "linux"), path = "native.rs")]
mod store;

use std::path::{Path, PathBuf};

use model::Result;
use os::environment::Environment;
use os::files;
use serde::{Deserialize, Serialize};
use store::Store;

use super::credentials::is_later;
use super::handle::Home;
use super::{digest, outside};

/// Each entry's service, and how its account's name begins: the sign-in itself, and the
/// passphrase of the encrypted files that Codex can keep it in instead.
const ENTRIES: [(&str, &str); 2] = [("Codex Auth", "cli"), ("codex", "secrets")];
/// The note that exists for as long as the twins should.
const WANTED: &str = "wanted";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    pub service: &'static str,
    pub account: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Twins {
    /// Where the user's session bus is.
    bus: Option<String>,
    real: PathBuf,
    private: PathBuf,
}

impl Twins {
    /// `None` where the user's Codex keeps nothing in the keyring.
    pub fn for_codex(user: &Environment, real: &Path, private: &Path) -> Option<Self> {
        let config = fs_err::read_to_string(real.join("config.toml")).unwrap_or_default();
        let config: toml_edit::DocumentMut = config.parse().unwrap_or_default();
        let mode = config.get("cli_auth_credentials_store").and_then(toml_edit::Item::as_str);
        let in_use = matches!(mode, Some("keyring" | "auto")) || real.join("secrets").is_dir();
        let usual_bus =
            user.get("XDG_RUNTIME_DIR").map(|dir| format!("unix:path={}/bus", dir.display()));
        let bus =
            user.get("DBUS_SESSION_BUS_ADDRESS").map(|bus| bus.to_string_lossy().into_owned());
        let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        in_use.then(|| Self {
            bus: bus.or(usual_bus),
            real: resolved(real),
            private: resolved(private),
        })
    }

    pub fn connect(&self) -> Result<Store> {
        Store::connect(self.bus.as_deref())
    }

    /// Makes the twins, after deleting any whose home went without a purge, as in a power cut.
    pub fn create(&self) -> Result<()> {
        let store = self.connect()?;
        for (service, prefix) in ENTRIES {
            store.unlock(&name(service, prefix, &self.real))?;
            for home in store.twin_homes(service)?.iter().filter(|home| !home.exists()) {
                store.delete(&name(service, prefix, home))?;
            }
        }
        self.home()?.write(self.note(WANTED), "")?;
        self.sync(&store)
    }

    /// The user's own entry, unless it is kept in an encrypted file.
    pub fn sign_in(&self, store: &Store) -> Option<String> {
        let (service, prefix) = ENTRIES[0];
        store.get(&name(service, prefix, &self.real)).ok()?
    }

    /// Does nothing after a hand-back, which a watcher can outlive.
    pub fn sync(&self, store: &Store) -> Result<()> {
        // Twins of other spaces are writing to the same entries.
        let _turn = files::lock_folder(&self.real);
        if !self.note(WANTED).exists() {
            return Ok(());
        }
        ENTRIES
            .into_iter()
            .try_for_each(|(service, prefix)| self.sync_entry(store, service, prefix))
    }

    fn sync_entry(&self, store: &Store, service: &'static str, prefix: &str) -> Result<()> {
        let real_name = name(service, prefix, &self.real);
        let twin_name = name(service, prefix, &self.private);
        let (real, twin) = (store.get(&real_name)?, store.get(&twin_name)?);
        let note = self.note(prefix);
        let agreed = fs_err::read_to_string(&note).ok();
        let secret = match direction(real.as_deref(), twin.as_deref(), agreed.as_deref()) {
            Direction::Neither => return Ok(()),
            Direction::Equal(secret) => secret,
            Direction::Out(secret) => {
                store.set(&real_name, secret, None)?;
                let reason = "its new or renewed sign-in was saved in your keyring";
                outside::note(&self.home()?, &self.real, reason);
                secret
            }
            Direction::In(secret) => {
                store.set(&twin_name, secret, Some(&self.private)).map(|()| secret)?
            }
            Direction::SignedOut => {
                store.delete(&twin_name)?;
                return self.remove_note(prefix);
            }
        };
        if agreed != Some(digest(secret)) {
            self.home()?.write(&note, digest(secret))?;
        }
        Ok(())
    }

    pub fn hand_back(&self) -> Result<()> {
        let _turn = files::lock_folder(&self.real);
        self.remove_note(WANTED)?;
        let store = &self.connect()?;
        for (service, prefix) in ENTRIES {
            let twin = name(service, prefix, &self.private);
            if store.get(&twin)?.is_some() {
                self.sync_entry(store, service, prefix)?;
                store.delete(&twin)?;
            }
            self.remove_note(prefix)?;
        }
        Ok(())
    }

    fn home(&self) -> Result<Home> {
        Ok(Home::open(files::parent(&self.private))?)
    }

    fn remove_note(&self, prefix: &str) -> Result<()> {
        let note = self.note(prefix);
        if note.exists() { Ok(self.home()?.unlink(note)?) } else { Ok(()) }
    }

    /// An entry's note holds a digest of the secret that it and its twin last had.
    fn note(&self, prefix: &str) -> PathBuf {
        self.private.with_file_name(format!("keyring-{prefix}"))
    }
}

fn name(service: &'static str, prefix: &str, home: &Path) -> Name {
    Name { service, account: format!("{prefix}|{}", &digest(&*home.to_string_lossy())[..16]) }
}

#[derive(Debug, PartialEq, Eq)]
enum Direction<'a> {
    Neither,
    Equal(&'a str),
    In(&'a str),
    Out(&'a str),
    /// The user signed out in their own Codex.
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
