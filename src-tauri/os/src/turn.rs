//! Makes hand-backs into a user's folder take turns, across processes, with no file of ours in it.

use std::path::Path;
use std::time::Duration;

/// The holder may be a `sennight run` stopped with Ctrl-Z, and a purge can't wait for that.
const PATIENCE: Duration = Duration::from_secs(5);

/// It lasts until it is dropped, which must be on the thread that took it.
#[cfg(unix)]
pub fn take(folder: &Path) -> Option<impl Sized + use<>> {
    let folder = std::fs::File::open(folder).ok()?;
    let deadline = std::time::Instant::now() + PATIENCE;
    while matches!(folder.try_lock(), Err(std::fs::TryLockError::WouldBlock))
        && std::time::Instant::now() < deadline
    {
        std::thread::sleep(Duration::from_millis(5));
    }
    Some(folder)
}

/// Windows can't lock a folder, so the lock is a mutex that is named after it.
#[cfg(windows)]
pub fn take(folder: &Path) -> Option<impl Sized + use<>> {
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};

    use sha2::{Digest, Sha256};
    use windows_sys::Win32::System::Threading::{CreateMutexW, ReleaseMutex, WaitForSingleObject};

    struct Turn(OwnedHandle);

    impl Drop for Turn {
        fn drop(&mut self) {
            // SAFETY: the handle is open. If the wait timed out, this fails and changes nothing.
            unsafe { ReleaseMutex(self.0.as_raw_handle()) };
        }
    }

    let hash = Sha256::digest(crate::files::resolved(folder).to_string_lossy().to_lowercase());
    let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
    let name: Vec<_> = format!("Local\\sennight-turn-{hash}\0").encode_utf16().collect();
    // SAFETY: the name ends with a zero, and the call returns a new handle or null.
    let made =
        unsafe { HandleOrNull::from_raw_handle(CreateMutexW(std::ptr::null(), 0, name.as_ptr())) };
    let turn = Turn(made.try_into().ok()?);
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(turn.0.as_raw_handle(), PATIENCE.as_millis() as u32) };
    Some(turn)
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "the test makes its own folder")]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn no_update_is_lost_between_those_who_take_turns() {
        let (folder, count) = (tempfile::tempdir().unwrap(), AtomicUsize::new(0));
        let add_one = |path: &Path| {
            let _turn = take(path).unwrap();
            let seen = count.load(SeqCst);
            std::thread::sleep(Duration::from_millis(20));
            count.store(seen + 1, SeqCst);
        };
        let spellings = [folder.path().to_owned(), folder.path().join(".")];
        std::thread::scope(|threads| {
            for path in spellings.iter().cycle().take(6) {
                threads.spawn(|| add_one(path));
            }
        });
        assert_eq!(count.load(SeqCst), 6);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
