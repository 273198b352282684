//! Credentials files are linked, never copied, because a refresh token works only once.
//! When an agent replaces the link with a file, its content goes to the user's real file.
//!
//! Most Windows accounts may make no symbolic link, and a hard link goes stale when either file is
//! replaced. There the home has a copy, which is kept equal to the real file while the agent runs.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use model::Receipt;
use os::change::{OnReceipt, OwnFolder, UsersFile};
use os::files;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{digest, is_later};
use crate::reconciler::{Outcome, Pace, Reconciler, fail_to_save};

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
    #[serde(default)]
    pub is_copy: bool,
}

impl Reconciler for Credential {
    fn pace(&mut self, home: &OwnFolder) -> Pace {
        let real = self.is_copy.then(|| self.real.clone());
        Pace::OnChange([home.join(&self.private)].into_iter().chain(real).collect())
    }

    fn tend(&mut self, home: &OwnFolder) -> Outcome {
        self.hand_back(home, true).unwrap_or(Outcome::Unfinished)
    }

    fn finish(&mut self, home: &OwnFolder, receipt: &mut Receipt) -> Vec<PathBuf> {
        let Err(error) = self.hand_back(home, false) else { return Vec::new() };
        fail_to_save(receipt, &self.real, error.kind());
        vec![home.join(&self.private), self.displaced(home)]
    }
}

impl Credential {
    /// Links the file in. A link to a file that is yet to be made is useful too: it shows a
    /// sign-in made elsewhere, and carries one out.
    pub fn link(&self, home: &OwnFolder) -> io::Result<()> {
        home.create_folder(files::parent(&self.private))?;
        home.unlink(&self.private)?;
        if self.is_copy {
            return self.copy_in(home, None, true).map(drop);
        }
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
    pub fn displaced(&self, home: &OwnFolder) -> PathBuf {
        home.join(&self.private).with_added_extension("held")
    }

    /// `running` says that the agent may still be at work.
    fn hand_back(&self, home: &OwnFolder, running: bool) -> io::Result<Outcome> {
        if self.is_copy {
            return self.keep_equal(home, running);
        }
        let private = home.join(&self.private);
        let displaced = self.displaced(home);
        self.deliver(home, &displaced, false)?;
        if !home.has_file(&private) {
            return Ok(Outcome::Settled);
        }
        if self.deliver(home, &private, running)? == Outcome::Unfinished {
            return Ok(Outcome::Unfinished);
        }
        if !self.real.exists() {
            return Ok(Outcome::Settled);
        }
        // The agent may have written again since we read, so look at what the link displaces.
        home.unlink(&displaced)?;
        home.swap_for_link(self.target(), &private, &displaced)?;
        self.deliver(home, &displaced, false)?;
        home.unlink(&displaced)?;
        Ok(Outcome::Settled)
    }

    fn keep_equal(&self, home: &OwnFolder, running: bool) -> io::Result<Outcome> {
        let own = home.has_file(&self.private).then(|| home.read(&self.private)).transpose()?;
        let is_new = own.as_ref().is_some_and(|own| !self.was_seen(home, own));
        if is_new && self.deliver(home, &self.private, running)? == Outcome::Unfinished {
            return Ok(Outcome::Unfinished);
        }
        if running {
            return self.copy_in(home, own, false);
        }
        home.unlink(&self.private).map(|()| Outcome::Settled)
    }

    /// Brings the copy up to date, if it still holds `own`, which has been handed back.
    fn copy_in(&self, home: &OwnFolder, own: Option<Vec<u8>>, first: bool) -> io::Result<Outcome> {
        let real = UsersFile::read(&self.real)?;
        let content = real.bytes();
        if home.read(&self.private).ok() != own {
            return Ok(Outcome::Unfinished);
        }
        if !real.exists() {
            return home.unlink(&self.private).map(|()| Outcome::Settled);
        }
        if content.is_empty() || looks_like_json(content) && parse(content).is_none() {
            return Ok(Outcome::Unfinished);
        }
        let was_seen = self.was_seen(home, content);
        if !was_seen {
            self.note_seen(home, content)?;
        }
        // Signing out inside a space ends there.
        let signed_out = own.is_none() && was_seen && !first;
        if !signed_out && own.as_deref() != Some(content) {
            home.write(&self.private, content)?;
        }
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
        let _turn = os::turn::take(files::parent(&self.real));
        let real = UsersFile::read(&self.real)?;
        let old = real.bytes();
        let old_json = parse(old);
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

fn looks_like_json(bytes: &[u8]) -> bool {
    bytes.trim_ascii().starts_with(b"{")
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "the test plays the agents")]
mod tests {
    use std::fs;

    use super::*;

    /// A real file, and two homes that each have a copy of it.
    struct Copies {
        _root: os::change::TempDir,
        homes: [OwnFolder; 2],
        credential: Credential,
    }

    impl Copies {
        fn new() -> Self {
            let root = os::change::temp_folder(&std::env::temp_dir(), "sn").unwrap();
            let real = root.path().join("auth.json");
            fs::write(&real, token(0)).unwrap();
            let (private, linked) = ("agent/auth.json".into(), files::modified(&real));
            let credential = Credential { private, real, linked, side_path: None, is_copy: true };
            let homes = ["a", "b"].map(|name| OwnFolder::make(&root.path().join(name)).unwrap());
            homes.iter().for_each(|home| credential.link(home).unwrap());
            Self { _root: root, homes, credential }
        }

        fn paths(&self) -> [PathBuf; 3] {
            let [a, b] = self.homes.each_ref().map(|home| home.join(&self.credential.private));
            [self.credential.real.clone(), a, b]
        }

        /// What the three files hold once both watchers have seen every change.
        fn settled(&mut self) -> [Option<String>; 3] {
            for home in self.homes.iter().cycle().take(4) {
                self.credential.tend(home);
            }
            self.paths().map(|path| fs::read_to_string(path).ok())
        }
    }

    fn token(number: u32) -> String {
        format!(r#"{{"expires_at":{number}}}"#)
    }

    #[test]
    fn the_latest_token_reaches_the_real_file_and_every_copy() {
        for seed in 0..10 {
            let (mut random, mut copies) = (fastrand::Rng::with_seed(seed), Copies::new());
            let mut latest = 0;
            for _ in 0..5 {
                let mut paths = copies.paths();
                random.shuffle(&mut paths);
                for path in &paths[..random.usize(1..=3)] {
                    latest += 1;
                    fs::write(path, token(latest)).unwrap();
                }
                // The clock may not have moved since the copies were made.
                copies.credential.linked = None;
                assert_eq!(copies.settled(), [(); 3].map(|()| Some(token(latest))), "seed {seed}");
            }
        }
    }

    #[test]
    fn a_sign_out_reaches_a_copy_but_never_leaves_one() {
        let mut copies = Copies::new();
        let [real, a, _] = copies.paths();
        fs::remove_file(a).unwrap();
        assert_eq!(copies.settled(), [Some(token(0)), None, Some(token(0))]);
        fs::remove_file(real).unwrap();
        assert_eq!(copies.settled(), [None, None, None]);
    }

    #[test]
    fn half_a_token_goes_nowhere() {
        for writer in [0, 1] {
            let mut copies = Copies::new();
            fs::write(&copies.paths()[writer], r#"{"expi"#).unwrap();
            let mut expected = [(); 3].map(|()| Some(token(0)));
            expected[writer] = Some(r#"{"expi"#.into());
            assert_eq!(copies.settled(), expected);
        }
    }

    #[test]
    fn a_copy_goes_once_it_has_been_handed_back() {
        let mut copies = Copies::new();
        let [real, a, _] = copies.paths();
        fs::write(&a, token(1)).unwrap();
        assert!(copies.credential.finish(&copies.homes[0], &mut Receipt::default()).is_empty());
        assert_eq!((fs::read_to_string(real).unwrap(), a.exists()), (token(1), false));
    }
}
