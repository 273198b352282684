//! A space is a UUID, a folder and the processes started for it.

mod enclosing;
pub(crate) mod erase;
pub mod guardian;
pub(crate) mod layers;
mod terminal_lock;
mod worktrees;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use changes::{Held, Shelf};
pub use enclosing::Enclosing;
use model::{Context, Error, Result, SpaceId};
use os::change::OwnFolder;
use os::paths::{Paths, RAM_FOLDER};
use os::processes::{self, Mark};
use serde::{Deserialize, Serialize};

/// With less room than this, an agent would fail in ways that don't name the cause.
#[cfg(unix)]
const LEAST_FREE_BYTES: u64 = 512 * 1024;
/// Tells a saved chat's folder from a stray one, should the database be lost.
const SAVED_TAG: &str = "sennight-chat";
/// Is in a local saved chat's folder, for whoever starts a program there without its record.
const LOCAL_TAG: &str = "local-only";
/// Holds the id of the process that an incognito space belongs to.
const OWNER: &str = "owner";
/// How long a killed owner, or its guardian, may go on holding the lock.
const DYING_TIME: Duration = Duration::from_secs(3);

/// Where a space is. This is all that a purge needs to know, so another process can finish it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Space {
    pub id: SpaceId,
    pub root: PathBuf,
    pub incognito: bool,
    pub paths: Paths,
}

/// Shows that an incognito space is in use, or is being purged, for as long as it is held.
pub struct SpaceLock(#[expect(dead_code, reason = "held for its lock")] Option<File>);

impl Space {
    pub fn saved(paths: &Paths, id: SpaceId) -> Self {
        Self { id, root: paths.chat(id), incognito: false, paths: paths.clone() }
    }

    pub fn incognito(paths: &Paths, id: SpaceId) -> Self {
        Self { id, root: paths.space(id), incognito: true, paths: paths.clone() }
    }

    pub fn work(&self) -> PathBuf {
        self.root.join("work")
    }

    /// Each chat and terminal of an incognito space has its own home, so that it can go alone.
    /// Numbers keep the paths short enough for the sockets that tools make there.
    pub fn new_home(&self) -> PathBuf {
        let home = self.root.join("home");
        if self.incognito { home.join(next_number().to_string()) } else { home }
    }

    /// The private homes that are on disk.
    pub fn homes(&self) -> Vec<PathBuf> {
        let home = self.root.join("home");
        if !is_real_folder(&self.root) || !is_real_folder(&home) {
            return Vec::new();
        }
        if !self.incognito {
            return vec![home];
        }
        let entries = std::fs::read_dir(home).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| is_real_folder(path)).collect()
    }

    pub fn held(&self) -> Held {
        Held::new(&self.paths)
    }

    /// A saved chat's changes wait on disk, until the chat itself goes.
    pub fn shelf(&self, is_last: bool) -> Shelf {
        let is_on_disk = !self.incognito && !is_last;
        Shelf { held: self.held(), space: self.root.clone(), is_on_disk }
    }

    /// Has its receipt say that something of it went to `path`.
    pub fn note_kept(&self, path: &Path, reason: &str) {
        if let Ok(folder) = OwnFolder::open(&self.root) {
            folder.note_change(path, reason);
        }
    }

    /// Matches every process of the space.
    pub fn mark(&self) -> Mark {
        Mark::of_space(&self.root)
    }

    /// A mark for one agent or shell and its descendants.
    pub fn new_mark(&self) -> Mark {
        self.mark().seat(next_number())
    }

    pub fn create_folders(&self) -> Result<()> {
        let create = || -> Result<()> {
            os::change::create_folder(&self.root.join("home"))?;
            os::change::create_folder(&self.work())?;
            if !self.incognito {
                OwnFolder::make(&self.root)?.emptied(SAVED_TAG)?;
            }
            Ok(())
        };
        create().context(format!("Could not make the folder {}", self.root.display()))
    }

    /// Whether its scratch folder does, or changes wait with it. Empty folders don't count, since
    /// an agent's sandbox makes some. One that can't be read does.
    pub fn holds_files(&self) -> bool {
        let entries = walkdir::WalkDir::new(self.work()).follow_root_links(false).min_depth(1);
        !Held::files_on_disk(&self.paths, &self.id.to_string()).is_empty()
            || entries.into_iter().any(|entry| match entry {
                Ok(entry) => !entry.file_type().is_dir(),
                Err(error) => error.depth() > 0,
            })
    }

    pub fn tag_as_local(&self) -> Result<()> {
        Ok(OwnFolder::open(&self.root)?.write(LOCAL_TAG, "")?)
    }

    pub fn is_tagged_as_local(&self) -> bool {
        self.root.join(LOCAL_TAG).exists()
    }

    pub fn is_saved_chat(&self) -> bool {
        self.root.join(SAVED_TAG).exists()
    }

    /// Makes a new incognito space's folder and takes its lock.
    pub fn create_locked(&self) -> Result<SpaceLock> {
        let paths = &self.paths;
        let create = || -> Result<SpaceLock> {
            os::change::create_folder(&paths.spaces())?;
            check_room(&paths.spaces())?;
            let _gate = gate(paths)?;
            let folder = OwnFolder::make(&self.root)?;
            let lock = folder.lock_file("lock")?;
            lock.lock()?;
            folder.write(OWNER, std::process::id().to_string())?;
            Ok(SpaceLock(Some(lock)))
        };
        paths.prepare_runtime()?;
        let lock = create().context(format!(
            "Could not make a private folder in the {RAM_FOLDER} {}",
            paths.spaces().display()
        ))?;
        self.create_folders()?;
        Ok(lock)
    }

    /// Takes the lock of a space that its owner has left. `None`: it is in use.
    pub fn claim(&self) -> Result<Option<SpaceLock>> {
        let found = gate(&self.paths).map(|_gate| self.existing_lock())?;
        let Some(lock) = found else { return Ok(Some(SpaceLock(None))) };
        let owner =
            std::fs::read_to_string(self.root.join(OWNER)).ok().and_then(|id| id.parse().ok());
        let deadline = Instant::now() + DYING_TIME;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Some(SpaceLock(Some(lock)))),
                Err(TryLockError::Error(error)) => return Err(error.into()),
                _ if Instant::now() < deadline && owner.is_some_and(processes::is_ending) => {
                    std::thread::sleep(Duration::from_millis(5));
                }
                _ => return Ok(None),
            }
        }
    }

    /// Waits for the lock of a space whose owner is known to be dying.
    pub fn inherit(&self) -> SpaceLock {
        SpaceLock(self.existing_lock().filter(|lock| lock.lock().is_ok()))
    }

    /// On Windows, many file systems keep a deleted file's name for as long as it is open, and so
    /// its folder too.
    fn take_out_lock(&self) {
        if cfg!(windows)
            && let Ok(above) = OwnFolder::open(os::files::parent(&self.root))
        {
            let aside = self.root.with_extension("lock");
            drop(above.rename(&self.root.join("lock"), &aside).and_then(|()| above.unlink(aside)));
        }
    }

    fn existing_lock(&self) -> Option<File> {
        File::open(self.root.join("lock")).ok()
    }

    /// Copies another scratch folder's files into its own. Links are copied as links.
    pub fn copy_scratch(&self, from: &Path) -> Result<()> {
        Ok(OwnFolder::open(&self.work())?.copy_tree(from)?)
    }

    /// Fails, and says so plainly, if the space's folder has filled up.
    pub fn check_room(&self) -> Result<()> {
        let place = if self.incognito { RAM_FOLDER } else { "folder" };
        check_room(&self.root)
            .context(format!("Could not write to the {place} {}", self.root.display()))
    }
}

/// Keeps a search for leftovers from seeing a new space before it has its lock.
fn gate(paths: &Paths) -> Result<File> {
    let gate = OwnFolder::open(&paths.ram())?.lock_file("spaces.lock")?;
    gate.lock()?;
    Ok(gate)
}

#[cfg(unix)]
fn check_room(folder: &Path) -> Result<()> {
    if os::files::room(folder).is_some_and(|(free, _)| free < LEAST_FREE_BYTES) {
        return Err(Error::failed("it is full (no space left)"));
    }
    Ok(())
}

#[cfg(windows)]
fn check_room(folder: &Path) -> Result<()> {
    let probe = || std::io::Write::write_all(&mut os::change::nameless_file(folder)?, &[0; 4096]);
    probe().map_err(Error::from)
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn next_number() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}
