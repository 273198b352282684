//! The keeper's mounts. Every source is reached by the side path, which no overlay covers.

mod below;
mod follow;

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::{Context, Error, Result};
use os::change::OwnFolder;
use os::files;
use rustix::mount::{
    MountFlags, MountPropagationFlags, mount, mount_bind_recursive, mount_change, mount_remount,
};

use super::mount_table::{self, Mounted};
use super::rebuilt::Rebuilt;
use super::watch::Watch;
use super::{path_of, ssh};
use crate::inside::{LOCAL, PROGRAM, SIDE};
use crate::upper::{CHANGES, COVERS, OVERLAYS, acts_as_an_old_kernel};
use crate::{Exposed, Mount, SIZE_VAR};

pub const REFUSED: &str = "the kernel refuses user namespaces, as it does in Docker, and on \
                           Ubuntu without the AppArmor profile that Sennight's .deb installs";
/// What was moved in keeps its old time of access, which tells it from a new file.
const FLAGS: MountFlags = MountFlags::NOATIME;

pub struct Mounts {
    at: PathBuf,
    home: PathBuf,
    ram: OwnFolder,
    /// What was mounted before we began.
    taken: Vec<Mounted>,
    /// What stays real inside a private folder.
    bound: Vec<PathBuf>,
    /// The real folders that are mounted on, with their inodes.
    mount_points: Vec<(PathBuf, u64)>,
    overlays: Vec<Overlay>,
    rebuilt: Vec<Rebuilt>,
    exposed: Vec<Exposed>,
    watch: Arc<Watch>,
    /// What a program inside still sees as it was, and how often that was tried to be mended.
    stale: BTreeMap<PathBuf, u32>,
    _ram: File,
}

struct Overlay {
    path: PathBuf,
    root: File,
    changes: PathBuf,
}

impl Mounts {
    pub fn build(
        at: &Path,
        home: &Path,
        size: &str,
        is_local: bool,
        watch: Arc<Watch>,
    ) -> Result<Self> {
        let taken = mount_table::mounts();
        // Later mounts reach us, and none of ours leaves.
        mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)
            .context(REFUSED)?;
        let options = CString::new(format!("mode=700,size={size}"))?;
        mount(mount_table::SOURCE, at, "tmpfs", FLAGS, options.as_c_str()).map_err(|error| {
            match error {
                rustix::io::Errno::INVAL => {
                    Error::invalid(format!("{SIZE_VAR} is not a size, such as 8G or 50%"))
                }
                error => Error::failed(format!("{REFUSED}: {error}")),
            }
        })?;
        let open = File::open(at)?;
        std::env::set_current_dir(at)?;
        let ram = OwnFolder::make(&path_of(&open))?;
        ram.link(&std::env::current_exe()?, PROGRAM.as_ref())?;
        ram.create_folder(OVERLAYS)?;
        ram.create_folder(SIDE)?;
        mount_bind_recursive("/", ram.join(SIDE))?;
        ram.set_permissions(files::parent(SIDE.as_ref()), Permissions::from_mode(0o100))?;

        // So that a later failure is known to be one folder's, and not the kernel's.
        let (trial, lower) = (ram.join("trial"), ram.join("trial/lower"));
        ram.create_folder(&lower)?;
        overlay(&ram, &trial, &lower, &lower).context("the kernel is older than Linux 5.11")?;
        ssh::adopt_settings(&ram, home)?;
        if is_local {
            ram.write(LOCAL, "")?;
        }

        let (at, home) = (at.to_owned(), home.to_owned());
        let (bound, mount_points, overlays, rebuilt, exposed, stale) = Default::default();
        let mounts = Self {
            at,
            home,
            ram,
            taken,
            bound,
            mount_points,
            overlays,
            rebuilt,
            exposed,
            watch,
            stale,
            _ram: open,
        };
        mounts.watch_above(&files::resolved(&mounts.at));
        Ok(mounts)
    }

    /// One folder that can't be overlaid stays real, and takes no other with it.
    pub fn mount(&mut self, wanted: &[(PathBuf, Mount)]) -> Result<Vec<Exposed>> {
        let real = wanted.iter().filter(|(_, kind)| *kind == Mount::Real);
        self.bound.extend(real.map(|(path, _)| path.clone()));
        for (path, kind) in wanted {
            if *kind == Mount::Real {
                self.bind(path)?;
                continue;
            }
            self.watch_above(path);
            let covered = if *kind == Mount::Empty { self.empty(path) } else { self.cover(path) };
            match covered {
                Ok(()) => self.mount_points.push((path.clone(), self.inode_of(path))),
                Err(why) => self.exposed.push(Exposed { path: path.into(), why: why.message }),
            }
        }
        if !self.at.join(SIDE).join("proc").exists() {
            mount_bind_recursive(self.ram.path(), &self.at)?;
        }
        Ok(std::mem::take(&mut self.exposed))
    }

    fn bind(&self, path: &Path) -> Result<()> {
        match mount_bind_recursive(self.real(path), path) {
            // It has gone since it was planned, or was deleted inside.
            Err(rustix::io::Errno::NOENT) => Ok(()),
            bound => bound.context(format!("could not reach {}", path.display())),
        }
    }

    fn real(&self, path: &Path) -> PathBuf {
        files::under(&self.ram.join(SIDE), path)
    }

    fn inode_of(&self, path: &Path) -> u64 {
        files::Stamp::at(&self.real(path)).map_or(0, |stamp| stamp.inode)
    }

    /// The folder for one mount's changes.
    fn new_folder(&self, path: &Path) -> io::Result<PathBuf> {
        let all = self.ram.join(OVERLAYS);
        let own = all.join(files::names(&all).len().to_string());
        self.ram.create_folder(own.join(CHANGES))?;
        self.ram.set_permissions(&own.join(CHANGES), self.real(path).metadata()?.permissions())?;
        Ok(own)
    }

    fn empty(&mut self, path: &Path) -> Result<()> {
        let own = self.new_folder(path)?;
        // systemd's cleaner of old temporary files passes over a folder that is locked.
        let lock = File::open(self.real(path))?;
        let _ = lock.try_lock_shared();
        std::mem::forget(lock);
        mount_bind_recursive(own.join(CHANGES), path)?;
        Ok(self.ram.link(path, &own.join(COVERS))?)
    }

    fn cover(&mut self, path: &Path) -> Result<()> {
        let own = self.new_folder(path)?;
        let has_mounts = self.taken.iter().any(|it| it.path != path && it.path.starts_with(path));
        let mut rebuilt = has_mounts.then(|| Rebuilt::new(path, own.join("copy")));
        self.watch.add(&self.real(path), path, has_mounts);
        let added = match &mut rebuilt {
            Some(folder) => folder.update(&self.ram, &self.real(path))?,
            None => {
                let volumes = self.prepare_below(path, &own.join(CHANGES))?;
                volumes.into_iter().map(|volume| (volume, true)).collect()
            }
        };
        let lower = rebuilt.as_ref().map_or(self.real(path), |folder| folder.copy.clone());
        overlay(&self.ram, &own, &lower, path).context("its file system can't be overlaid")?;
        self.ram.link(path, &own.join(COVERS))?;
        let overlay = Overlay { path: path.into(), root: pin(path)?, changes: own.join(CHANGES) };
        self.overlays.push(overlay);
        self.rebuilt.extend(rebuilt);
        added.iter().for_each(|(path, is_folder)| self.mount_entry(path, *is_folder));
        Ok(())
    }

    /// For a subvolume, or an entry of a rebuilt folder. What is neither covered nor bound stays empty.
    fn mount_entry(&mut self, path: &Path, is_folder: bool) {
        let real = self.real(path);
        let covered = match self.taken.iter().rfind(|it| it.path == path) {
            _ if self.bound.iter().any(|it| it == path) => return drop(self.bind(path)),
            Some(drive) if drive.is_foreign() => Err(Error::failed("it is another drive")),
            _ if is_folder && std::fs::read_dir(&real).is_err() => return drop(self.bind(path)),
            _ if is_folder => self.cover(path),
            _ if real.is_file() => return drop(self.bind_read_only(path)),
            _ => return,
        };
        if let Err(why) = covered
            && self.bind(path).is_ok()
        {
            self.bound.push(path.to_owned());
            self.exposed.push(Exposed { path: path.into(), why: why.message });
        }
    }

    fn bind_read_only(&self, path: &Path) -> Result<()> {
        self.bind(path)?;
        // The flags that it came with are locked.
        let flags = MountFlags::from_bits_retain(rustix::fs::statvfs(path)?.f_flag.bits() as u32);
        let kept = flags & (MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC);
        Ok(mount_remount(path, kept | MountFlags::BIND | MountFlags::RDONLY, "")?)
    }
}

fn overlay(ram: &OwnFolder, own: &Path, lower: &Path, at: &Path) -> Result<()> {
    let (lower, upper, work) = (pin(lower)?, own.join(CHANGES), own.join("work"));
    ram.create_folder(&upper)?;
    ram.create_folder(&work)?;
    let options = format!(
        "lowerdir={},upperdir={},workdir={},index=off,xino=off{}",
        path_of(&lower).display(),
        upper.display(),
        work.display(),
        if acts_as_an_old_kernel() { "" } else { ",userxattr" },
    );
    Ok(mount("overlay", at, "overlay", FLAGS, CString::new(options)?.as_c_str())?)
}

fn pin(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_PATH).open(path)
}
