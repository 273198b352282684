//! The macOS keychain and the Windows credential manager.

use std::path::{Path, PathBuf};

use keyring::Entry;
use model::{Error, Result};

use super::Name;

pub struct Store;

impl Store {
    pub fn connect(_bus: Option<&str>) -> Result<Self> {
        Ok(Self)
    }

    /// The system asks the user by itself.
    pub fn unlock(&self, _name: &Name) -> Result<()> {
        Ok(())
    }

    pub fn get(&self, name: &Name) -> Result<Option<String>> {
        with_entry(name, Entry::get_password)
    }

    pub fn set(&self, name: &Name, secret: &str, _twin_of_home: Option<&Path>) -> Result<()> {
        with_entry(name, |entry| entry.set_password(secret)).map(drop)
    }

    pub fn delete(&self, name: &Name) -> Result<()> {
        with_entry(name, Entry::delete_credential).map(drop)
    }

    /// Homes are on disk here, so each one lasts until a purge deletes its twins.
    pub fn twin_homes(&self, _service: &str) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }
}

fn with_entry<T>(name: &Name, act: impl Fn(&Entry) -> keyring::Result<T>) -> Result<Option<T>> {
    match Entry::new(name.service, &name.account).and_then(|entry| act(&entry)) {
        Ok(value) => Ok(Some(value)),
        Err(keyring::Error::NoEntry) => Ok(None),
        Err(error) => Err(Error::failed(error.to_string())),
    }
}
