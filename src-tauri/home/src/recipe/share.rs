//! Brings the user's files into a home, as links or as copies.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use model::Result;
use os::files::{self, join};
use serde_json::Value;

use super::{Builder, Share, account_id};
use crate::credentials::{Credential, SignInSettings, Twins};

/// Larger files are programs or data, not something that an agent adds a note to.
const MAX_COPY_BYTES: u64 = 1 << 20;

impl Builder<'_> {
    pub fn share(&mut self, real: &Path, private: &Path, share: Share) -> Result<()> {
        match share {
            Share::Link => self.link(real, private),
            Share::Copied(depth) => self.copy(real, private, depth),
            Share::Skills if self.plan.layer.is_some() && !self.home.has_folder(private) => {
                self.sources.tree(real, &[]);
                self.link(real, private)
            }
            Share::Skills => self.share(real, private, Share::COPIED_SKILLS),
            Share::Instructions => {
                if self.chat.is_some() {
                    self.note_imports(real, &mut BTreeSet::new());
                }
                self.copy_instructions(real, private)
            }
            Share::Credentials => {
                self.sources.file(real);
                let credential = Credential {
                    private: self.home.relative(private).to_owned(),
                    real: real.to_owned(),
                    linked: files::modified(real),
                    side_path: self.side_path(real),
                    is_copy: !self.home.can_link_files(),
                };
                credential.link(&self.home)?;
                self.notes.pass_over(private);
                self.notes.pass_over(&credential.displaced(&self.home));
                self.manifest.credentials.retain(|other| other.private != credential.private);
                self.manifest.credentials.push(credential);
                Ok(())
            }
        }
    }

    /// What leads to a real file past the layer, if there is one. A sign-in is renewed there.
    pub fn side_path(&self, real: &Path) -> Option<PathBuf> {
        self.plan.layer.map(|layer| layer.inside.side_path(real))
    }

    /// Gives the agent's private folder twins of its real folder's entries in the keyring.
    pub fn share_keyring(&mut self, real: &Path, ours: &Path) {
        self.manifest.keyrings.push(Twins::new(&self.user, real, ours));
    }

    fn note_shared(&mut self, private: &Path) {
        // The manifest is JSON, which can't hold every name.
        if let Some(path) = self.home.relative(private).to_str() {
            self.manifest.shared.insert(path.into());
        }
    }

    pub fn link(&mut self, real: &Path, private: &Path) -> Result<()> {
        self.sources.file(real);
        // A folder that is there was made by the agent.
        if real.exists() && !self.home.has_folder(private) {
            self.home.link(real, private)?;
            self.note_shared(private);
        }
        Ok(())
    }

    pub fn copy(&mut self, real: &Path, private: &Path, depth: u8) -> Result<()> {
        self.sources.file(real);
        let Ok(metadata) = real.metadata() else { return Ok(()) };
        if metadata.is_dir()
            && !real.ends_with("node_modules")
            && self.may_copy_folder(real, private, depth)
        {
            // Hidden folders are a repository's or the agent's own, which it makes again.
            if files::is_hidden(real) {
                let mut remade = self.plan.recipes.iter().flat_map(|recipe| recipe.remade);
                return if remade.any(|name| real.ends_with(name)) {
                    Ok(())
                } else {
                    self.link(real, private)
                };
            }
            if !self.home.has_folder(private) {
                self.home.unlink(private)?;
                self.home.create_folder(private)?;
            }
            return files::names(real).iter().try_for_each(|name| {
                self.copy(&real.join(name), &private.join(name), depth.saturating_sub(1))
            });
        }
        if !metadata.is_file() || metadata.len() > MAX_COPY_BYTES {
            return self.link(real, private);
        }
        self.copy_file(real, private)
    }

    /// Copies a file of any size.
    pub fn copy_whole(&mut self, real: &Path, private: &Path) -> Result<()> {
        self.sources.file(real);
        if real.is_file() { self.copy_file(real, private) } else { Ok(()) }
    }

    fn copy_file(&mut self, real: &Path, private: &Path) -> Result<()> {
        match fs_err::File::open(real) {
            // The agent couldn't have read it either.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(()),
            file => self.home.copy(file?.into_file(), private)?,
        }
        self.note_shared(private);
        Ok(())
    }

    fn may_copy_folder(&mut self, real: &Path, private: &Path, depth: u8) -> bool {
        // One that an earlier start copied can't become a link.
        if depth > 0 || self.home.has_folder(private) {
            return true;
        }
        let left = self.spare_copies.checked_sub(files::names(real).len());
        left.inspect(|left| self.spare_copies = *left).is_some()
    }

    /// One such as `@~/notes.md` is not copied: the agent reads it where it is.
    fn note_imports(&mut self, file: &Path, seen: &mut BTreeSet<PathBuf>) {
        let Some(file) = file.canonicalize().ok().filter(|file| file.is_file()) else { return };
        if !seen.insert(file.clone()) {
            return;
        }
        for import in imports(&fs_err::read_to_string(&file).unwrap_or_default()) {
            let imported = files::parent(&file).join(self.user.expand(import));
            self.sources.file(&imported);
            self.note_imports(&imported, seen);
        }
    }

    fn copy_instructions(&mut self, real: &Path, private: &Path) -> Result<()> {
        if self.manifest.shared.contains(self.home.relative(private)) {
            return Ok(());
        }
        self.copy(real, private, 0)?;
        let text = fs_err::read_to_string(real).unwrap_or_default();
        for import in imports(&text) {
            // Beside the file, or beside the original that it is a link to.
            let places = [real.to_owned()].into_iter().chain(real.canonicalize());
            let mut places = places.map(|file| join(files::parent(&file), Path::new(import)));
            let Some(real) = places.find(|file| file.is_file()) else { continue };
            let private = join(files::parent(private), Path::new(import));
            if private.starts_with(self.plan.home) && !self.home.is_linked(&private) {
                self.copy_instructions(&real, &private)?;
            }
        }
        Ok(())
    }

    /// Writes the edited copy of a file.
    pub fn write_shared(&mut self, private: &Path, text: &str) -> Result<()> {
        self.home.write(private, text)?;
        self.note_shared(private);
        Ok(())
    }

    /// `sign_in` points at the keys that are handed back if they change.
    pub fn write_settings(
        &mut self,
        real: &Path,
        private: &Path,
        value: &Value,
        sign_in: &[&str],
    ) -> Result<()> {
        self.write_shared(private, &format!("{value:#}"))?;
        if !sign_in.is_empty() {
            let id = account_id(self.plan.recipes, self.home.relative(private));
            let noted = SignInSettings::of(&self.home, real, private, value, sign_in, id);
            self.manifest.sign_in_settings.push(noted);
        }
        Ok(())
    }
}

fn imports(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().filter_map(|word| word.strip_prefix('@')).filter(|it| !it.is_empty())
}
