//! An installer writes its folder's path into links and settings. What is kept must name the real one.

use std::path::PathBuf;

/// Private folders, each with the real one that it stood for.
pub struct Renames(pub Vec<(String, String)>);

impl Renames {
    pub fn text(&self, text: String) -> String {
        self.0.iter().fold(text, |text, (private, real)| match text.contains(private) {
            true => text.replace(private, real),
            false => text,
        })
    }

    pub fn path(&self, path: PathBuf) -> PathBuf {
        path.into_os_string().into_string().map_or_else(Into::into, |text| self.text(text).into())
    }
}
