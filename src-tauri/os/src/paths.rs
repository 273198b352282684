//! Where Sennight keeps things.

use std::path::{Path, PathBuf};

use model::{Context, Error, Result, SpaceId};

use crate::System;
use crate::environment::{Environment, RUNTIME_VAR};

/// What messages call [`Paths::ram`]. Only Linux has a folder in RAM.
pub const RAM_FOLDER: &str =
    if cfg!(target_os = "linux") { "RAM folder" } else { "temporary folder" };

#[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Paths {
    pub config: PathBuf,
    pub data: PathBuf,
    /// Holds the socket.
    pub runtime: PathBuf,
}

impl Paths {
    pub fn of_this_user() -> Result<Self> {
        Self::of(&Environment::of_this_process())
    }

    /// Only variables that a login sets count, so that every shell finds the same engine.
    pub fn of(user: &Environment) -> Result<Self> {
        let home = user.home();
        if home.as_os_str().is_empty() {
            return Err(Error::failed("Could not find your home folder. Set HOME."));
        }
        let named = |name| user.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let folder = |name, usual| named(name).unwrap_or_else(|| crate::files::join(&home, usual));
        let (config, data, runtime) = match System::THIS {
            System::Linux => (
                folder("XDG_CONFIG_HOME", Path::new(".config")),
                folder("XDG_DATA_HOME", Path::new(".local/share")),
                named("XDG_RUNTIME_DIR"),
            ),
            System::MacOs => {
                let support = home.join("Library/Application Support");
                (support.clone(), support, None)
            }
            // Backup and search leave `Temp` out.
            System::Windows => {
                let local = folder("LOCALAPPDATA", Path::new("AppData/Local"));
                let roaming = folder("APPDATA", Path::new("AppData/Roaming"));
                (roaming, local.clone(), Some(local.join("Temp")))
            }
        };
        let runtime = named(RUNTIME_VAR).or(runtime);
        Ok(Self {
            config: config.join("sennight"),
            data: data.join("sennight"),
            runtime: runtime.map_or_else(shared_runtime, |folder| folder.join("sennight")),
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn database(&self) -> PathBuf {
        self.data.join("sennight.db")
    }

    pub fn log(&self) -> PathBuf {
        self.data.join("sennight.log")
    }

    pub fn last_choices(&self) -> PathBuf {
        self.data.join("choices.json")
    }

    pub fn window_place(&self) -> PathBuf {
        self.data.join("window.json")
    }

    /// Where npm installs an agent's adapter.
    pub fn adapter(&self, agent: &str) -> PathBuf {
        self.data.join("adapters").join(agent)
    }

    pub fn adapter_programs(&self, agent: &str) -> PathBuf {
        self.adapter(agent).join("node_modules").join(".bin")
    }

    pub fn chats(&self) -> PathBuf {
        self.data.join("chats")
    }

    pub fn chat(&self, id: SpaceId) -> PathBuf {
        self.chats().join(id.to_string())
    }

    /// Holds the incognito spaces: the runtime folder, unless that is on a disk and RAM is to be had.
    pub fn ram(&self) -> PathBuf {
        let shared = shared_runtime();
        if is_in_ram(&self.runtime) || !is_in_ram(&shared) { self.runtime.clone() } else { shared }
    }

    pub fn spaces(&self) -> PathBuf {
        self.ram().join("spaces")
    }

    pub fn space(&self, id: SpaceId) -> PathBuf {
        self.spaces().join(id.to_string())
    }

    /// Holds the keys that a saved chat was given as files.
    pub fn keys(&self, id: SpaceId) -> PathBuf {
        self.ram().join("keys").join(id.to_string())
    }

    pub fn socket(&self) -> PathBuf {
        self.runtime.join("engine.sock")
    }

    /// Where a `sennight run` answers for its space.
    pub fn run_socket(&self, id: SpaceId) -> PathBuf {
        run_socket_in(&self.space(id))
    }

    pub fn prepare_runtime(&self) -> Result<()> {
        for folder in [&self.runtime, &self.ram()] {
            crate::change::claim_folder(folder)
                .context(format!("Could not use the {RAM_FOLDER} {}", folder.display()))?;
        }
        Ok(())
    }
}

pub fn run_socket_in(space: &Path) -> PathBuf {
    space.join(run_socket_name(System::THIS))
}

/// On macOS a socket's path must be under 104 bytes, and a space's own takes 101.
fn run_socket_name(system: System) -> &'static str {
    if system == System::MacOs { "s" } else { "sock" }
}

/// Whether [`shared_runtime`] is in RAM and now ours, for what would crowd the desktop's small
/// runtime folder.
pub fn claim_spare_ram() -> bool {
    let shared = shared_runtime();
    is_in_ram(&shared) && crate::change::claim_folder(&shared).is_ok()
}

/// Whether a folder is in RAM, or will be once it is made.
#[cfg(target_os = "linux")]
pub fn is_in_ram(folder: &Path) -> bool {
    const TMPFS_AND_RAMFS: [u32; 2] = [0x0102_1994, 0x8584_58f6];
    let system = folder.ancestors().find_map(|folder| rustix::fs::statfs(folder).ok());
    system.is_some_and(|system| TMPFS_AND_RAMFS.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub fn is_in_ram(_folder: &Path) -> bool {
    false
}

#[cfg(target_os = "linux")]
pub fn shared_runtime() -> PathBuf {
    format!("/dev/shm/sennight-{}", rustix::process::geteuid().as_raw()).into()
}

/// The per-user cache folder beside `$TMPDIR`. Time Machine leaves out both, but the system deletes
/// what has been in `$TMPDIR` for three days, a lock or an open space's files too. See confstr(3).
#[cfg(target_os = "macos")]
pub fn shared_runtime() -> PathBuf {
    let mut path = [0_u8; libc::PATH_MAX as usize];
    // SAFETY: it writes no more than the length that it is given.
    unsafe { libc::confstr(libc::_CS_DARWIN_USER_CACHE_DIR, path.as_mut_ptr().cast(), path.len()) };
    let cache = std::ffi::CStr::from_bytes_until_nul(&path).ok().and_then(|it| it.to_str().ok());
    cache.filter(|it| !it.is_empty()).map_or_else(std::env::temp_dir, Into::into).join("sennight")
}

/// Nothing that must be found again goes here, since `TMP` differs from shell to shell.
#[cfg(windows)]
pub fn shared_runtime() -> PathBuf {
    std::env::temp_dir().join("sennight")
}

/// The spaces whose folders are in `parent`. Any other name is not ours.
pub fn spaces_in(parent: &Path) -> Vec<SpaceId> {
    let names = crate::files::names(parent).into_iter().filter_map(|name| name.into_string().ok());
    names
        .filter_map(|name| name.parse().ok().filter(|id: &SpaceId| id.to_string() == name))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runs_socket_fits_the_limit_of_macos() {
        // Every user's has this length.
        let runtime = "/var/folders/qg/s5jp5ffx2p1fxv0hy2l_p3hm0000gn/C/sennight".into();
        let paths = Paths { config: PathBuf::new(), data: PathBuf::new(), runtime };
        let space = paths.space(uuid::Uuid::nil().to_string().parse().unwrap());
        let in_runtime = paths.runtime.join(space.strip_prefix(paths.ram()).unwrap());
        let bytes = |system| in_runtime.join(run_socket_name(system)).as_os_str().len();
        assert!(bytes(System::MacOs) < 104);
        assert!(bytes(System::Linux) >= 104);
    }
}
