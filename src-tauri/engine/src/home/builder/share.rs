//! Brings the user's files into a home, as links or as copies.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Builder, CLAUDE_STORAGE, TEMP_VARIABLES, join};
use crate::Result;
use crate::home::common::{CACHE, STATE};
use crate::home::credentials::Credential;
use crate::home::files;
use crate::home::recipes::{RECIPES, Share};
use crate::home::settings::{self, Format, Setting};
use crate::home::sign_in::SignInSettings;

/// Larger files are programs or data, not something that an agent adds a note to.
const MAX_COPY_BYTES: u64 = 1 << 20;

impl Builder<'_> {
    pub(super) fn share(&mut self, real: &Path, private: &Path, share: Share) -> Result<()> {
        match share {
            Share::Link => self.link(real, private),
            Share::Copied(depth) => self.copy(real, private, depth),
            Share::Instructions => self.copy_instructions(real, private),
            Share::Settings(format) => self.copy_settings(real, private, format),
            Share::Credentials => {
                let credential = Credential {
                    private: self.relative(private),
                    real: real.to_owned(),
                    linked: files::modified(real),
                };
                credential.link(self.plan.home)?;
                self.manifest.credentials.retain(|other| other.private != credential.private);
                self.manifest.credentials.push(credential);
                Ok(())
            }
        }
    }

    fn relative(&self, private: &Path) -> PathBuf {
        private.strip_prefix(self.plan.home).unwrap_or(private).to_owned()
    }

    pub fn link(&mut self, real: &Path, private: &Path) -> Result<()> {
        let made_by_agent = private.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        if real.exists() && !made_by_agent {
            files::create_folder(files::parent(private))?;
            files::unlink(private)?;
            files::link(real, private)?;
            self.manifest.shared.insert(self.relative(private));
        }
        Ok(())
    }

    pub(super) fn copy(&mut self, real: &Path, private: &Path, depth: u8) -> Result<()> {
        let Ok(metadata) = real.metadata() else { return Ok(()) };
        let hidden = real.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if metadata.is_dir()
            && !real.ends_with("node_modules")
            && self.may_copy_folder(real, private, depth)
        {
            // Hidden folders are a repository's or the agent's own, which it makes again.
            if hidden {
                return if real.ends_with(".system") { Ok(()) } else { self.link(real, private) };
            }
            if private.is_symlink() {
                files::unlink(private)?;
            }
            files::create_folder(private)?;
            return files::names(real).iter().try_for_each(|name| {
                self.copy(&real.join(name), &private.join(name), depth.saturating_sub(1))
            });
        }
        if !metadata.is_file() || metadata.len() > MAX_COPY_BYTES {
            return self.link(real, private);
        }
        files::create_folder(files::parent(private))?;
        files::unlink(private)?;
        match fs_err::copy(real, private) {
            // The agent couldn't have read it either.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(()),
            copied => copied?,
        };
        self.manifest.shared.insert(self.relative(private));
        Ok(())
    }

    fn may_copy_folder(&mut self, real: &Path, private: &Path, depth: u8) -> bool {
        // One that an earlier start copied can't become a link.
        if depth > 0 || private.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return true;
        }
        let left = self.spare_copies.checked_sub(files::names(real).len());
        left.inspect(|left| self.spare_copies = *left).is_some()
    }

    fn copy_instructions(&mut self, real: &Path, private: &Path) -> Result<()> {
        if self.manifest.shared.contains(&self.relative(private)) {
            return Ok(());
        }
        self.copy(real, private, 0)?;
        let text = fs_err::read_to_string(real).unwrap_or_default();
        for import in text.split_whitespace().filter_map(|word| word.strip_prefix('@')) {
            let real = join(files::parent(real), Path::new(import));
            let private = join(files::parent(private), Path::new(import));
            if real.is_file() && private.starts_with(self.plan.home) && !self.is_linked(&private) {
                self.copy_instructions(&real, &private)?;
            }
        }
        Ok(())
    }

    /// Whether a write to `private` would pass through a link to one of the user's folders.
    pub(super) fn is_linked(&self, private: &Path) -> bool {
        private.ancestors().take_while(|path| *path != self.plan.home).any(Path::is_symlink)
    }

    pub(super) fn copy_settings(
        &mut self,
        real: &Path,
        private: &Path,
        format: Format,
    ) -> Result<()> {
        let text = match fs_err::read_to_string(real) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            Err(_) => return self.link(real, private),
            Ok(text) => text,
        };
        let pinned: Vec<_> = RECIPES
            .iter()
            .flat_map(|recipe| recipe.escapes.iter().copied().chain([recipe.variable]))
            .chain([CACHE.variable, STATE.variable, CLAUDE_STORAGE])
            .chain(TEMP_VARIABLES.iter().copied())
            .collect();
        let setting = Setting {
            real: files::parent(real),
            twin: files::parent(private),
            scratch: self.plan.scratch.then_some(self.plan.work),
            pinned: &pinned,
        };
        // A broken file goes in as it is, for its own agent to complain about.
        let copy = settings::private_copy(format, &text, &setting).unwrap_or_else(|_| text.clone());
        if !copy.is_empty() {
            files::write_private(private, copy.as_bytes())?;
            self.manifest.shared.insert(self.relative(private));
        }
        let sign_in =
            SignInSettings::of(format, &text, real, self.plan.home, self.relative(private));
        self.manifest.sign_in_settings.extend(sign_in);
        Ok(())
    }
}
