//! The macOS keychain and the Windows credential manager.

use std::path::{Path, PathBuf};

use keyring::Entry;
use model::{Error, Result};

use super::Name;

#[derive(Default)]
pub struct Store {
    #[cfg(target_os = "macos")]
    asked: parking_lot::Mutex<super::asked::Asked>,
}

impl Store {
    pub fn connect(_bus: Option<&str>) -> Result<Self> {
        Ok(Self::default())
    }

    /// The system asks the user by itself.
    pub fn unlock(&self, _name: &Name) -> Result<()> {
        Ok(())
    }

    pub fn get(&self, name: &Name) -> Result<Option<String>> {
        self.calmly(name, "read", Entry::get_password)
    }

    pub fn set(&self, name: &Name, secret: &str, _twin_of_home: Option<&Path>) -> Result<()> {
        self.calmly(name, &super::digest(secret), |it| {
            it.set_password(secret).map(|()| String::new())
        })
        .map(drop)
    }

    pub fn delete(&self, name: &Name) -> Result<()> {
        with_entry(name, Entry::delete_credential).map(drop)
    }

    /// Homes are on disk here, so each one lasts until a purge deletes its twins.
    pub fn twin_homes(&self, _service: &str) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// Puts each `question` to the user at most once for each version of the entry.
    #[cfg(target_os = "macos")]
    fn calmly(&self, name: &Name, question: &str, act: impl Act<String>) -> Result<Option<String>> {
        use security_framework::item::{ItemClass, ItemSearchOptions};
        use security_framework::os::macos::keychain::SecKeychain;

        // The keychain has one switch for the whole process.
        static SWITCH: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        let _turn = SWITCH.lock();
        let unasked = SecKeychain::disable_user_interaction().map(|_off| with_entry(name, &act));
        if let Ok(Ok(answer)) = unasked {
            return Ok(answer);
        }
        // Anyone may read an entry's attributes.
        let mut search = ItemSearchOptions::new();
        search.class(ItemClass::generic_password()).service(name.service).account(&name.account);
        let found = search.load_attributes(true).search().unwrap_or_default();
        let modified = found.first().and_then(|entry| entry.simplify_dict()?.remove("mdat"));
        let question = format!("{question} {} {}", name.service, name.account);
        self.asked.lock().once(question, modified.unwrap_or_default(), || with_entry(name, act))
    }

    /// The credential manager asks nothing.
    #[cfg(windows)]
    fn calmly(&self, name: &Name, _: &str, act: impl Act<String>) -> Result<Option<String>> {
        with_entry(name, act)
    }
}

trait Act<T>: Fn(&Entry) -> keyring::Result<T> {}

impl<T, F: Fn(&Entry) -> keyring::Result<T>> Act<T> for F {}

fn with_entry<T>(name: &Name, act: impl Act<T>) -> Result<Option<T>> {
    match Entry::new(name.service, &name.account).and_then(|entry| act(&entry)) {
        Ok(value) => Ok(Some(value)),
        Err(keyring::Error::NoEntry) => Ok(None),
        Err(error) => Err(Error::failed(error.to_string())),
    }
}
