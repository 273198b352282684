//! The keeper's mounts. Every source is reached by the side path, which no overlay covers.

use std::collections::BTreeMap;
use std::ffi::{CString, OsString};
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use model::{Context, Error, Receipt, Result};
use os::change::{OwnFolder, remove};
use os::files::{self, Stamp};
use rustix::mount::{
    MountFlags, MountPropagationFlags, mount, mount_bind_recursive, mount_change, mount_remount,
};

use super::{path_of, table};
use crate::inside::{PROGRAM, SIDE};
use crate::upper::{CHANGES, COVERS, OVERLAYS};
use crate::{Plan, SIZE_VAR};

pub const REFUSED: &str = "the kernel refuses user namespaces, as it does in Docker, and on \
                           Ubuntu without the AppArmor profile that Sennight's .deb installs";
/// ssh refuses these once their owner is a stranger, as root is in here.
const SSH_SETTINGS: &str = "/etc/ssh/ssh_config.d";
/// In a rebuilt folder, a larger file is not copied but read-only.
const MAX_COPY_BYTES: u64 = 32 << 20;
/// What was moved in keeps its old time of access, which tells it from a new file.
const FLAGS: MountFlags = MountFlags::NOATIME;

pub struct Mounts {
    at: PathBuf,
    plan: Plan,
    ram: OwnFolder,
    /// Where something was mounted before we began.
    taken: Vec<PathBuf>,
    overlays: Vec<File>,
    rebuilt: Vec<Rebuilt>,
    _ram: File,
}

/// The kernel refuses to overlay a folder with a mount below it. So its files are copied to a
/// folder in RAM, which is overlaid in its place, and its subfolders are covered one by one.
struct Rebuilt {
    path: PathBuf,
    copy: PathBuf,
    /// `None` for what has something mounted on it.
    entries: BTreeMap<OsString, Option<Stamp>>,
}

impl Mounts {
    pub fn build(at: &Path, mut plan: Plan) -> Result<Self> {
        let found = table::mounts();
        // A drive or a server's folder holds the user's own files, wherever it is mounted.
        for table::Mount { path, system, .. } in &found {
            let is_foreign = ["fuse", "nfs", "cifs", "smb", "vfat", "exfat", "ntfs", "autofs"];
            if plan.is_private(files::parent(path))
                && (is_foreign.iter().any(|name| system.starts_with(name))
                    || !path.starts_with(plan.home()) && system != "tmpfs"
                    || !path.is_dir())
            {
                plan.make_real(path);
            }
        }
        // Later mounts reach us, and none of ours leaves.
        mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)
            .context(REFUSED)?;
        let options = CString::new(format!("mode=700,size={}", plan.size))?;
        mount(table::SOURCE, at, "tmpfs", MountFlags::NOATIME, options.as_c_str()).map_err(
            |error| match error {
                rustix::io::Errno::INVAL => {
                    Error::invalid(format!("{SIZE_VAR} is not a size, such as 8G or 50%"))
                }
                error => Error::failed(format!("{REFUSED}: {error}")),
            },
        )?;
        let open = File::open(at)?;
        std::env::set_current_dir(at)?;
        let ram = OwnFolder::make(&path_of(&open))?;
        ram.link(&std::env::current_exe()?, PROGRAM.as_ref())?;
        ram.create_folder(OVERLAYS)?;
        ram.create_folder(SIDE)?;
        mount_bind_recursive("/", ram.join(SIDE))?;
        ram.set_permissions(files::parent(SIDE.as_ref()), Permissions::from_mode(0o100))?;

        let taken = found.into_iter().map(|mount| mount.path).collect();
        let (overlays, rebuilt) = Default::default();
        let mut mounts = Self { at: at.into(), plan, ram, taken, overlays, rebuilt, _ram: open };
        for (path, is_private) in mounts.plan.mounts() {
            if is_private { mounts.cover(&path)? } else { mounts.bind(&path)? }
        }
        mounts.own_ssh_settings()?;
        if !at.join(SIDE).join("proc").exists() {
            mount_bind_recursive(mounts.ram.path(), at)?;
        }
        Ok(mounts)
    }

    pub fn bind(&self, path: &Path) -> Result<()> {
        let bound = mount_bind_recursive(self.real(path), path);
        match bound {
            // It has gone since it was planned.
            Err(rustix::io::Errno::NOENT) if !self.real(path).exists() => Ok(()),
            bound => bound.context(format!("could not reach {}", path.display())),
        }
    }

    /// Has the overlays forget the names that they have looked up. False: the space has gone.
    pub fn refresh(&mut self) -> bool {
        for mut folder in std::mem::take(&mut self.rebuilt) {
            // A file that can't be copied now is tried again.
            let added = self.copy_entries(&mut folder).unwrap_or_default();
            self.forget_names();
            added.iter().for_each(|path| drop(self.mount_entry(path)));
            self.rebuilt.push(folder);
        }
        self.forget_names();
        self.real(&self.at).exists()
    }

    fn forget_names(&self) {
        for overlay in &self.overlays {
            let _ = mount_remount(path_of(overlay), FLAGS, "");
        }
    }

    fn real(&self, path: &Path) -> PathBuf {
        files::under(&self.ram.join(SIDE), path)
    }

    fn cover(&mut self, path: &Path) -> Result<()> {
        let own =
            self.ram.join(OVERLAYS).join(files::names(&self.ram.join(OVERLAYS)).len().to_string());
        let (upper, work) = (own.join(CHANGES), own.join("work"));
        self.ram.create_folder(&upper)?;
        self.ram.create_folder(&work)?;
        self.ram.link(path, &own.join(COVERS))?;
        self.ram.set_permissions(&upper, self.real(path).metadata()?.permissions())?;

        let mut rebuilt =
            (self.taken.iter().any(|mount| mount != path && mount.starts_with(path))).then(|| {
                Rebuilt { path: path.into(), copy: own.join("copy"), entries: BTreeMap::new() }
            });
        let added = rebuilt.as_mut().map(|folder| self.copy_entries(folder)).transpose()?;
        let lower = pin(&rebuilt.as_ref().map_or(self.real(path), |folder| folder.copy.clone()))?;
        let options = format!(
            "lowerdir={},upperdir={},workdir={},index=off,xino=off{}",
            path_of(&lower).display(),
            upper.display(),
            work.display(),
            if acts_as_an_old_kernel() { "" } else { ",userxattr" },
        );
        mount("overlay", path, "overlay", FLAGS, CString::new(options)?.as_c_str()).context(
            format!("the kernel can't overlay {} (that needs Linux 5.11)", path.display()),
        )?;
        self.overlays.push(pin(path)?);
        self.rebuilt.extend(rebuilt);
        added.iter().flatten().try_for_each(|path| self.mount_entry(path))
    }

    /// Brings the copy up to date. Returns the new entries that need a mount.
    fn copy_entries(&self, folder: &mut Rebuilt) -> io::Result<Vec<PathBuf>> {
        self.ram.create_folder(&folder.copy)?;
        let real = self.real(&folder.path);
        let names = files::names(&real);
        for (name, _) in folder.entries.extract_if(.., |name, _| !names.contains(name)) {
            remove::tree(&folder.copy.join(name), &mut Receipt::default());
        }
        let mut added = Vec::new();
        for name in names {
            let known = folder.entries.get(&name);
            // Looking at a mount can hang, if its server has gone.
            let found = (known != Some(&None)).then(|| real.join(&name).symlink_metadata());
            let Some(Ok(found)) = found else { continue };
            if known == Some(&Some(Stamp::of(&found))) {
                continue;
            }
            let path = folder.path.join(&name);
            let is_copied = self.copy_entry(&path, &found, &folder.copy.join(&name))?;
            folder.entries.insert(name, is_copied.then(|| Stamp::of(&found)));
            added.extend((!is_copied).then_some(path));
        }
        Ok(added)
    }

    /// False if all that it made is a place to mount on.
    fn copy_entry(&self, path: &Path, found: &Metadata, copy: &Path) -> io::Result<bool> {
        if found.is_symlink() {
            return self.ram.link(&self.real(path).read_link()?, copy).map(|()| true);
        }
        if found.is_dir() {
            return self.ram.create_folder(copy).map(|()| false);
        }
        let is_small =
            found.is_file() && found.len() <= MAX_COPY_BYTES && self.plan.is_private(path);
        match is_small.then(|| self.ram.copy(File::open(self.real(path))?, copy)) {
            Some(Ok(())) => Ok(true),
            _ => self.ram.write(copy, "").map(|()| false),
        }
    }

    fn mount_entry(&mut self, path: &Path) -> Result<()> {
        let real = self.real(path);
        let is_visible = files::parent(path) == self.plan.home() && !files::is_hidden(path);
        if !self.plan.is_private(path) {
            // The plan's own turn comes later.
            Ok(())
        } else if real.is_dir() && (is_visible || std::fs::read_dir(&real).is_err()) {
            self.bind(path)
        } else if real.is_dir() {
            self.cover(path).or_else(|error| if real.exists() { Err(error) } else { Ok(()) })
        } else if real.is_file() {
            self.bind(path)?;
            // The flags that it came with are locked.
            let flags =
                MountFlags::from_bits_retain(rustix::fs::statvfs(path)?.f_flag.bits() as u32);
            let kept = flags & (MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC);
            Ok(mount_remount(path, kept | MountFlags::BIND | MountFlags::RDONLY, "")?)
        } else {
            Ok(())
        }
    }

    fn own_ssh_settings(&self) -> Result<()> {
        let (real, copy) = (Path::new(SSH_SETTINGS), self.ram.join("ssh"));
        for name in files::names(real) {
            if let Ok(text) = std::fs::read(real.join(&name)) {
                self.ram.write(copy.join(name), text)?;
            }
        }
        if copy.exists() {
            mount_bind_recursive(copy, real)?;
        }
        Ok(())
    }
}

fn pin(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_PATH).open(path)
}

/// Before Linux 6.6 the RAM folder keeps no attributes for the overlay. Leaving them out has the
/// same effect, and lets the tests see it on any kernel.
fn acts_as_an_old_kernel() -> bool {
    cfg!(debug_assertions) && std::env::var_os("SENNIGHT_TEST_OLD_KERNEL").is_some()
}
