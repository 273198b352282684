//! This process's mounts.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use crate::Inside;

/// What a layer's RAM is called in the table.
pub const SOURCE: &str = "sennight-layer";

pub struct Mounted {
    pub path: PathBuf,
    system: String,
    source: String,
}

impl Mounted {
    /// A drive or a server's folder. Even a look at one can hang, if its server has gone.
    pub fn is_foreign(&self) -> bool {
        let systems = ["fuse", "nfs", "cifs", "smb", "vfat", "exfat", "ntfs", "autofs"];
        systems.iter().any(|name| self.system.starts_with(name))
    }
}

pub fn mounts() -> Vec<Mounted> {
    let table = std::fs::read("/proc/self/mounts").unwrap_or_default();
    let mount = |line: &[u8]| {
        let mut fields = line.split(|byte| *byte == b' ');
        let (source, path, system) = (fields.next()?, fields.next()?, fields.next()?);
        let text = |field| String::from_utf8_lossy(field).into_owned();
        Some(Mounted { path: unescaped(path), system: text(system), source: text(source) })
    };
    table.split(|byte| *byte == b'\n').filter_map(mount).collect()
}

/// The layer that this process runs in, whatever has become of its variables.
pub fn enclosing() -> Option<Inside> {
    let own = mounts().into_iter().filter(|mount| mount.source == SOURCE);
    // The side path shows it again, and parts of it are bound elsewhere.
    let mut own: Vec<_> = own.map(|mount| Inside(mount.path)).collect();
    own.sort_by_key(|inside| inside.0.as_os_str().len());
    own.into_iter().find(|inside| inside.program().is_symlink())
}

/// The kernel writes white space and backslashes as three octal digits.
fn unescaped(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|byte| *byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |sum, digit| sum << 3 | digit & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}
