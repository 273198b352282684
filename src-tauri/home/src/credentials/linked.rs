//! Credentials files are linked, never copied, because a refresh token works only once.
//! When an agent replaces the link with a file, its content goes to the user's real file.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use model::Receipt;
use os::change::{OnReceipt, OwnFolder, UsersFile};
use os::files;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{digest, is_later};
use crate::duty::{Duty, Outcome, Pace, fail_to_save};

/// A file that isn't JSON gives no sign of being whole, except that it stops changing.
pub const QUIET: Duration = Duration::from_millis(100);
/// Lists a fingerprint of each version of the real files that this home has known.
const SEEN: &str = "credentials.seen";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Credential {
    pub private: PathBuf,
    pub real: PathBuf,
    /// The real file's time when it was linked.
    pub linked: Option<SystemTime>,
    /// What leads to the real file from inside a layer.
    #[serde(default)]
    pub side_path: Option<PathBuf>,
}

impl Duty for Credential {
    fn pace(&mut self, home: &OwnFolder) -> Pace {
        Pace::OnChange(vec![home.join(&self.private)])
    }

    fn tend(&mut self, home: &OwnFolder) -> Outcome {
        self.hand_back(home, true).unwrap_or(Outcome::Unfinished)
    }

    fn finish(&mut self, home: &OwnFolder, receipt: &mut Receipt) -> Vec<PathBuf> {
        let Err(error) = self.hand_back(home, false) else { return Vec::new() };
        fail_to_save(receipt, &self.real, error.kind());
        vec![home.join(&self.private), self.held(home)]
    }
}

impl Credential {
    /// Links the file in. A link to a file that is yet to be made is useful too: it shows a
    /// sign-in made elsewhere, and carries one out.
    pub fn link(&self, home: &OwnFolder) -> io::Result<()> {
        home.create_folder(files::parent(&self.private))?;
        home.unlink(&self.private)?;
        if self.real.is_file()
            && let Ok(content) = std::fs::read(&self.real)
        {
            self.note_seen(home, &content)?;
        }
        if files::parent(&self.real).is_dir() {
            home.link(self.target(), &self.private)
        } else {
            Ok(())
        }
    }

    fn target(&self) -> &Path {
        self.side_path.as_ref().unwrap_or(&self.real)
    }

    /// Where the agent's file is while the link takes its place.
    fn held(&self, home: &OwnFolder) -> PathBuf {
        home.join(&self.private).with_added_extension("held")
    }

    /// `running` says that the agent may still be at work.
    fn hand_back(&self, home: &OwnFolder, running: bool) -> io::Result<Outcome> {
        let private = home.join(&self.private);
        let held = self.held(home);
        self.deliver(home, &held, false)?;
        if !home.has_file(&private) {
            return Ok(Outcome::Settled);
        }
        if self.deliver(home, &private, running)? == Outcome::Unfinished {
            return Ok(Outcome::Unfinished);
        }
        if !self.real.exists() || is_hard_link(&private, &self.real) {
            return Ok(Outcome::Settled);
        }
        // The agent may have written again since we read, so look at what the link displaces.
        home.unlink(&held)?;
        home.swap_for_link(self.target(), &private, &held)?;
        self.deliver(home, &held, false)?;
        home.unlink(&held)?;
        Ok(Outcome::Settled)
    }

    fn deliver(&self, home: &OwnFolder, file: &Path, running: bool) -> io::Result<Outcome> {
        let Some(metadata) = home.entry(file).filter(|entry| entry.is_file()) else {
            return Ok(Outcome::Settled);
        };
        let written = metadata.modified()?.into_std();
        let new = home.read(file)?;
        let new_json = parse(&new);
        if running && new_json.is_none() && written.elapsed().is_ok_and(|age| age < QUIET) {
            return Ok(Outcome::Unfinished);
        }
        if new.trim_ascii().is_empty() {
            return Ok(if running { Outcome::Unfinished } else { Outcome::Settled });
        }

        os::change::create_folder(files::parent(&self.real))?;
        let _turn = files::lock_folder(files::parent(&self.real));
        let real = UsersFile::read(&self.real)?;
        let old = real.bytes();
        let old_json = parse(old);
        let looks_like_json = |bytes: &[u8]| bytes.trim_ascii().starts_with(b"{");
        if new_json.is_none() && looks_like_json(&new) && (old_json.is_some() || old.is_empty()) {
            // Cut short by a crash or a full disk, or not written to its end yet.
            return Ok(if running { Outcome::Unfinished } else { Outcome::Settled });
        }
        let real_is_newer = files::modified(&self.real).is_some_and(|changed| {
            let by_content = old_json.zip(new_json).and_then(|(old, new)| is_later(&old, &new));
            Some(changed) != self.linked && by_content.unwrap_or(changed > written)
        });
        // What the real file once held and no longer does has been replaced for a reason.
        let is_spent = !old.is_empty() && self.was_seen(home, &new);
        if new != old && !real_is_newer && !is_spent {
            let reason = "a new or renewed sign-in was saved in it";
            real.replace_as_of(written, &new, OnReceipt::Listed(home, reason))?;
            // With the RAM folder full, the times still decide.
            let _ = self.note_seen(home, &new);
        }
        Ok(Outcome::Settled)
    }

    fn fingerprint(&self, content: &[u8]) -> String {
        digest([self.private.as_os_str().as_encoded_bytes(), content].concat())
    }

    fn was_seen(&self, home: &OwnFolder, content: &[u8]) -> bool {
        let seen = home.read(SEEN).unwrap_or_default();
        String::from_utf8_lossy(&seen).contains(&self.fingerprint(content))
    }

    fn note_seen(&self, home: &OwnFolder, content: &[u8]) -> io::Result<()> {
        home.append_line(SEEN, &self.fingerprint(content))
    }
}

fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(bytes).ok().filter(Value::is_object)
}

/// Only Windows is given hard links.
fn is_hard_link(private: &Path, real: &Path) -> bool {
    cfg!(windows) && same_file::is_same_file(private, real).unwrap_or(false)
}
