//! The parts of a sign-in that an agent keeps among its settings. Those files are copies, so a
//! sign-in that was made inside a space would otherwise end with it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::{PathOutcome, Receipt};
use os::change::{OnReceipt, OwnFolder, UsersFile};
use os::files;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::reconciler::{Outcome, Pace, Reconciler, fail_to_save};
use crate::settings::{Editable, object_in};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SignInSettings {
    pub private: PathBuf,
    real: PathBuf,
    /// The copy's time, which saves reading one that hasn't changed.
    copied: Option<SystemTime>,
    /// Each key, with a digest of the value that it had when copied.
    keys: Vec<(String, String)>,
    /// From the recipe.
    #[serde(skip)]
    pub account_id: Option<&'static str>,
}

impl Reconciler for SignInSettings {
    fn pace(&mut self, home: &OwnFolder) -> Pace {
        Pace::OnChange(vec![home.join(&self.private)])
    }

    fn tend(&mut self, home: &OwnFolder) -> Outcome {
        self.hand_back(home).map_or(Outcome::Unfinished, |()| Outcome::Settled)
    }

    fn finish(&mut self, home: &OwnFolder, receipt: &mut Receipt) -> Vec<PathBuf> {
        let Err(error) = self.hand_back(home) else { return Vec::new() };
        fail_to_save(receipt, &self.real, error.kind());
        vec![home.join(&self.private)]
    }
}

impl SignInSettings {
    /// Notes the copy that was just made, which holds `value`. The keys are JSON pointers.
    pub fn of(
        home: &OwnFolder,
        real: &Path,
        private: &Path,
        value: &Value,
        keys: &[&str],
        account_id: Option<&'static str>,
    ) -> Self {
        Self {
            private: home.relative(private).to_owned(),
            real: real.to_owned(),
            copied: files::modified(private),
            keys: keys
                .iter()
                .map(|key| (key.to_string(), digest(value, key, account_id)))
                .collect(),
            account_id,
        }
    }

    /// Writes each key that changed in the copy, unless it changed in the real file too.
    fn hand_back(&self, home: &OwnFolder) -> io::Result<()> {
        if files::modified(&home.join(&self.private)) == self.copied {
            return Ok(());
        }
        let bytes = home.has_file(&self.private).then(|| home.read(&self.private)).transpose()?;
        let Some(copy) = bytes.as_deref().and_then(object_in) else { return Ok(()) };
        let mut changed: Vec<_> = (self.keys.iter())
            .filter(|(key, before)| digest(&copy, key, self.account_id) != *before)
            .filter_map(|(key, before)| Some((key, before, copy.pointer(key)?)))
            .collect();
        if changed.is_empty() {
            return Ok(());
        }
        let _turn = os::turn::take(files::parent(&self.real));
        let file = UsersFile::read(&self.real)?;
        let Some((real, editable)) = object_in(file.bytes()).zip(Editable::of(file.bytes())) else {
            let reason = "it can't be edited, so it lacks the new sign-in";
            home.note(PathOutcome::OnDisk, &self.real, reason);
            return Ok(());
        };
        changed.retain(|(key, before, _)| digest(&real, key, self.account_id) == **before);
        if changed.is_empty() {
            return Ok(());
        }
        for (key, _, value) in changed {
            editable.set(&key.split('/').skip(1).collect::<Vec<_>>(), value);
        }
        let reason = "the sign-in that was made in this chat was saved in it";
        file.replace(editable.text().as_bytes(), OnReceipt::Listed(home, reason))
    }
}

fn digest(settings: &Value, key: &str, account_id: Option<&str>) -> String {
    let value = settings.pointer(key).unwrap_or(&Value::Null);
    super::digest(account_id.and_then(|field| value.get(field)).unwrap_or(value).to_string())
}
