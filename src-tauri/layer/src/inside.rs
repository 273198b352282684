//! What a process in a layer can reach of the world outside.

use std::path::{Path, PathBuf};

use os::files;

/// The whole real file system, under a folder that can't be listed, so that nothing wanders in.
pub const SIDE: &str = "real/root";
/// A link to Sennight's own program.
pub const PROGRAM: &str = "sennight";
/// Is there in a local layer.
pub const LOCAL: &str = "local";
const SEALED: &str = "sealed";

/// Where in a space's folder a layer's RAM is mounted. A space can have one of each kind.
pub fn folder_in(space: &Path, is_sealed: bool) -> PathBuf {
    space.join(if is_sealed { SEALED } else { "layer" })
}

/// Where the layer's RAM is mounted. Seen from outside, that folder is empty.
#[derive(Debug, Clone)]
pub struct Inside(pub PathBuf);

impl Inside {
    /// The path that leads past the overlays to the real file. Call it from outside, since a link
    /// on the way would lead back into them.
    pub fn side_path(&self, real: &Path) -> PathBuf {
        files::under(&self.0.join(SIDE), &files::resolved(real))
    }

    pub fn program(&self) -> PathBuf {
        self.0.join(PROGRAM)
    }

    /// The space's own folder, which is real.
    pub fn space(&self) -> &Path {
        files::parent(&self.0)
    }

    pub fn is_local(&self) -> bool {
        self.0.join(LOCAL).exists()
    }

    pub fn is_sealed(&self) -> bool {
        self.0.ends_with(SEALED)
    }
}
