//! The Linux keyring, with entries laid out as the `keyring` crate lays them out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use model::{Error, Result};
use secret_service::EncryptionType;
use secret_service::blocking::{Item, SecretService};
use zbus::blocking::connection;

use super::Name;

/// Marks a twin with the folder that it serves.
const HOME_ATTRIBUTE: &str = "sennight-home";
/// A keyring that hangs must not hold up a purge.
const TIMEOUT: Duration = Duration::from_secs(3);

pub struct Store {
    service: SecretService<'static>,
}

impl Store {
    pub fn connect(bus: Option<&str>) -> Result<Self> {
        let address = bus.ok_or_else(|| Error::failed("there is no session bus"))?;
        let builder = connection::Builder::address(address).map_err(failed)?;
        let bus = builder.method_timeout(TIMEOUT).build().map_err(failed)?;
        let service = SecretService::connect_with_existing(EncryptionType::Dh, bus);
        Ok(Self { service: service.map_err(failed)? })
    }

    /// Asks the user, as the agent itself would. Nothing else here does.
    pub fn unlock(&self, name: &Name) -> Result<()> {
        let found = self.service.search_items(attributes(name)).map_err(failed)?;
        found.locked.iter().try_for_each(Item::unlock).map_err(failed)
    }

    fn find(&self, name: &Name) -> Result<Option<Item<'_>>> {
        let found = self.service.search_items(attributes(name)).map_err(failed)?;
        if !found.locked.is_empty() {
            return Err(Error::failed("the keyring is locked"));
        }
        Ok(found.unlocked.into_iter().next())
    }

    pub fn get(&self, name: &Name) -> Result<Option<String>> {
        let secret = self.find(name)?.map(|item| item.get_secret()).transpose().map_err(failed)?;
        secret.map(String::from_utf8).transpose().map_err(failed)
    }

    pub fn set(&self, name: &Name, secret: &str, twin_of_home: Option<&Path>) -> Result<()> {
        if let Some(item) = self.find(name)? {
            return item.set_secret(secret.as_bytes(), "text/plain").map_err(failed);
        }
        let home = twin_of_home.map(Path::to_string_lossy);
        let mut attributes = attributes(name);
        attributes.extend([("target", "default"), ("application", "rust-keyring")]);
        attributes.extend(home.as_deref().map(|home| (HOME_ATTRIBUTE, home)));
        let label = match home {
            Some(_) => format!("{} (while a Sennight chat is open)", name.service),
            None => format!("{}@{}", name.account, name.service),
        };
        let collection = self.service.get_default_collection().map_err(failed)?;
        let created =
            collection.create_item(&label, attributes, secret.as_bytes(), true, "text/plain");
        created.map(drop).map_err(failed)
    }

    pub fn delete(&self, name: &Name) -> Result<()> {
        self.find(name)?.map_or(Ok(()), |item| item.delete().map_err(failed))
    }

    pub fn twin_homes(&self, service: &str) -> Result<Vec<PathBuf>> {
        let found = self.service.search_items([("service", service)].into()).map_err(failed)?;
        let attributes = found.unlocked.iter().filter_map(|item| item.get_attributes().ok());
        Ok(attributes.filter_map(|mut all| all.remove(HOME_ATTRIBUTE)).map(Into::into).collect())
    }
}

fn attributes(name: &Name) -> HashMap<&str, &str> {
    [("service", name.service), ("username", &name.account)].into()
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::failed(error.to_string())
}
