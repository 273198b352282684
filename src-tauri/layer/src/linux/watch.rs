//! Hears of changes to real folders, so that an idle layer needs no timer.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, Reader, WatchFlags};

/// How often to look when the system has no watch to spare.
const BLIND_PAUSE: Duration = Duration::from_secs(1);

pub struct Watch {
    inotify: Option<OwnedFd>,
    /// Each by the path that programs know it by.
    folders: Mutex<HashMap<i32, PathBuf>>,
    is_blind: AtomicBool,
}

impl Watch {
    pub fn new() -> Self {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        Self { is_blind: inotify.is_none().into(), inotify, folders: Mutex::default() }
    }

    /// Of names that come and go in `real`, and with `writes` of files that change in place too.
    pub fn add(&self, real: &Path, known_as: &Path, writes: bool) {
        let Some(inotify) = &self.inotify else { return };
        let mut events = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        events.set(WatchFlags::CLOSE_WRITE, writes);
        match inotify::add_watch(inotify, real, events | WatchFlags::MASK_ADD) {
            Ok(id) => drop(self.folders.lock().insert(id, known_as.to_owned())),
            Err(rustix::io::Errno::NOSPC) => self.is_blind.store(true, Ordering::Relaxed),
            // It has gone, or is closed to programs inside too.
            Err(_) => {}
        }
    }

    /// The paths that have changed. `None`: any may have.
    pub fn wait(&self, patience: Option<Duration>) -> Option<BTreeSet<PathBuf>> {
        if self.is_blind.load(Ordering::Relaxed) {
            std::thread::sleep(BLIND_PAUSE);
            return None;
        }
        let inotify = self.inotify.as_ref()?;
        let patience = patience.and_then(|it| Timespec::try_from(it).ok());
        let _ = poll(&mut [PollFd::new(inotify, PollFlags::IN)], patience.as_ref());
        let (mut buffer, mut changed) = ([MaybeUninit::uninit(); 4096], BTreeSet::new());
        let mut events = Reader::new(inotify, &mut buffer);
        while let Ok(event) = events.next() {
            // Only an overflow of the queue has no folder.
            let folder = self.folders.lock().get(&event.wd()).cloned()?;
            let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
            changed.extend(name.map(|name| folder.join(name)));
        }
        Some(changed)
    }
}
