//! A path that JSON can hold, whatever its bytes.

use std::ffi::OsString;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Form", into = "Form")]
pub struct Stored(pub PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Form {
    Text(String),
    Bytes(OsString),
}

impl From<Form> for Stored {
    fn from(form: Form) -> Self {
        match form {
            Form::Text(text) => Self(text.into()),
            Form::Bytes(bytes) => Self(bytes.into()),
        }
    }
}

impl From<Stored> for Form {
    fn from(path: Stored) -> Self {
        path.0.into_os_string().into_string().map_or_else(Self::Bytes, Self::Text)
    }
}

impl From<&Path> for Stored {
    fn from(path: &Path) -> Self {
        Self(path.to_owned())
    }
}

impl Deref for Stored {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

/// For a receipt or a list, which are plain JSON.
pub fn shown(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}
