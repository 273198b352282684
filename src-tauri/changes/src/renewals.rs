//! A refresh token works once. So when one side of a layer renews a sign-in, the other gets the
//! new tokens at once. A sign-out never leaves the layer.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use layer::{Layer, Upper};
use model::Receipt;
use notify::{RecursiveMode, Watcher};
use os::change::{OnReceipt, OwnFolder, UsersFile};
use os::files::{self, Stamp};

use crate::edits::{self, KeyEdit};
use crate::in_layer::LayerNotes;
use crate::rules::{Role, Rules};
use crate::table::Table;
use crate::{settings, tokens};

/// A program saves a file in several steps.
const SETTLING: Duration = Duration::from_millis(20);
/// How often to look when the system has no watch to spare, or a write has failed.
const RETRY: Duration = Duration::from_millis(500);

#[derive(PartialEq)]
enum Signal {
    Changed,
    Stop,
}

/// Stops when dropped.
pub struct Renewals {
    wake: Sender<Signal>,
    thread: Option<JoinHandle<()>>,
}

impl Renewals {
    /// What is saved is noted in the folder `space`, for its receipt.
    pub fn start(table: &'static Table, layer: &Arc<Layer>, space: &Path) -> io::Result<Self> {
        let (wake, inbox) = mpsc::channel();
        let (layer, space, own) = (Arc::downgrade(layer), space.to_owned(), wake.clone());
        let thread = std::thread::Builder::new().name("renewals".into());
        let thread = thread.spawn(move || follow(table, &layer, &space, own, &inbox))?;
        Ok(Self { wake, thread: Some(thread) })
    }

    /// Call it when the layer has come to cover more.
    pub fn look_again(&self) {
        let _ = self.wake.send(Signal::Changed);
    }
}

impl Drop for Renewals {
    fn drop(&mut self) {
        let _ = self.wake.send(Signal::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn follow(
    table: &Table,
    layer: &Weak<Layer>,
    space: &Path,
    wake: Sender<Signal>,
    inbox: &Receiver<Signal>,
) {
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if !event.is_ok_and(|event| event.kind.is_access()) {
            let _ = wake.send(Signal::Changed);
        }
    });
    let (mut seen, mut watched) = (Seen::new(), BTreeSet::new());
    let mut patience = Duration::MAX;
    while inbox.recv_timeout(patience) != Ok(Signal::Stop) {
        let (Some(layer), start) = (layer.upgrade(), Instant::now()) else { return };
        let rules = LayerNotes::read(layer.upper()).unwrap_or_default().rules(table);
        let mut pass = Pass::new(&rules, Some(&layer), space, &mut seen);
        let mut is_settled = pass.all(layer.upper()).is_ok();
        // Watching again catches a folder that was replaced. What was new needs one more look.
        let mut watch = |it: &PathBuf| {
            watcher.as_mut().is_ok_and(|w| w.watch(it, RecursiveMode::NonRecursive).is_ok())
        };
        is_settled &= pass.folders.iter().filter(|it| !watch(it)).count() == 0;
        let has_grown = !pass.folders.is_subset(&watched);
        watched = pass.folders;
        patience = if has_grown {
            Duration::ZERO
        } else if is_settled {
            Duration::MAX
        } else {
            RETRY
        };
        // With very many changes, looking takes a twentieth of the time.
        let rest = Instant::now() + SETTLING.max(start.elapsed() * 20).min(RETRY * 10);
        while let Some(left) = rest.checked_duration_since(Instant::now()) {
            match inbox.recv_timeout(left) {
                Ok(Signal::Stop) => return,
                Ok(Signal::Changed) => patience = Duration::ZERO,
                Err(_) => {}
            }
        }
    }
}

/// Once the layer's processes have ended.
pub fn save_last(
    upper: &Upper,
    rules: &Rules,
    space: &Path,
    receipt: &mut Receipt,
) -> io::Result<()> {
    Pass::new(rules, None, space, &mut Seen::new()).all(upper)?;
    if let Ok(folder) = OwnFolder::open(space) {
        folder.list_changes(receipt);
    }
    Ok(())
}

/// Both sides of each file when it was last looked at, and whether it is a sign-in.
type Seen = BTreeMap<PathBuf, ([Option<Stamp>; 2], bool)>;

struct Pass<'a> {
    rules: &'a Rules,
    /// With it, the inside is brought up to date too.
    layer: Option<&'a Layer>,
    space: &'a Path,
    seen: &'a mut Seen,
    /// Where a change calls for another pass.
    folders: BTreeSet<PathBuf>,
    failure: io::Result<()>,
}

impl<'a> Pass<'a> {
    fn new(
        rules: &'a Rules,
        layer: Option<&'a Layer>,
        space: &'a Path,
        seen: &'a mut Seen,
    ) -> Self {
        Self { rules, layer, space, seen, folders: BTreeSet::new(), failure: Ok(()) }
    }

    fn all(&mut self, upper: &Upper) -> io::Result<()> {
        for root in LayerNotes::read(upper)?.roots(upper)?.iter().filter(|it| !it.is_temporary) {
            self.folder(&root.private, &root.path, root.started);
        }
        std::mem::replace(&mut self.failure, Ok(()))
    }

    /// Only a file that exists outside can be renewed, so new folders are passed over.
    fn folder(&mut self, private: &Path, real: &Path, started: SystemTime) {
        self.folders.insert(private.to_owned());
        for name in files::names(private) {
            let (private, path) = (private.join(&name), real.join(&name));
            let outside = (!self.rules.is_records(&path)).then(|| path.symlink_metadata().ok());
            let Some(outside) = outside.flatten() else { continue };
            if outside.is_dir() {
                if private.symlink_metadata().is_ok_and(|it| it.is_dir()) {
                    self.folder(&private, &path, started);
                }
            } else if self.may_be_a_sign_in(&private, &path) && self.file(&private, &path, started)
            {
                // Some kernels tell of a write in place only where programs see the file.
                self.folders.extend(self.layer.map(|layer| layer.view(real)));
                self.folders.insert(real.to_owned());
            }
        }
    }

    /// A file that was deleted inside is not read without cause: its time of reading tells a move.
    fn may_be_a_sign_in(&self, private: &Path, real: &Path) -> bool {
        private.is_file()
            || self.seen.contains_key(real)
            || self.rules.find(real).is_some_and(|ruling| *ruling.role == Role::SignIn)
    }

    /// Whether it is a sign-in.
    fn file(&mut self, private: &Path, real: &Path, started: SystemTime) -> bool {
        let (now, was) = ([private, real].map(Stamp::at), self.seen.get(real).copied());
        if let Some((_, is_sign_in)) = was.filter(|(stamps, _)| *stamps == now) {
            return is_sign_in;
        }
        let is_renewed_outside = match was {
            Some(([_, outside], _)) => outside != now[1],
            None => now[1].is_some_and(|outside| outside.modified > Some(started)),
        };
        // A file that is being written in place is still the sign-in that it was.
        let is_sign_in = tokens::read(real).is_some() || was.is_some_and(|(_, was)| was);
        let renewed = is_sign_in.then(|| self.renew(private, real, is_renewed_outside));
        match renewed.unwrap_or(Ok(None)) {
            Err(error) => self.failure = Err(error),
            Ok(saved) => {
                self.seen.insert(real.to_owned(), ([now[0], saved.or(now[1])], is_sign_in));
            }
        }
        is_sign_in
    }

    /// Gives the later tokens to the side that lacks them. Returns the real file's stamp, if that was it.
    fn renew(
        &self,
        private: &Path,
        path: &Path,
        is_renewed_outside: bool,
    ) -> io::Result<Option<Stamp>> {
        let _turn = os::turn::take(files::parent(path));
        let real = UsersFile::read(path)?;
        let outside = settings::object_in(real.bytes()).filter(tokens::has_refresh_token);
        let Some(outside) = outside else { return Ok(None) };
        let bring_in = |content: &[u8]| {
            let Some(view) = self.layer.map(|layer| layer.view(path)) else { return Ok(None) };
            OwnFolder::open(files::parent(&view))?.write(&view, content).map(|()| None)
        };
        let Some(inside) = tokens::read(private) else {
            // The agent lost the race for a token that works once, and threw its own away.
            return if is_renewed_outside { bring_in(real.bytes()) } else { Ok(None) };
        };
        let out = tokens::renewal(&outside, &inside);
        if out.is_empty() {
            return Ok(None);
        }
        // Our own write of one renewal may be younger than the agent's next.
        let by_time = || !is_renewed_outside || files::modified(private) >= files::modified(path);
        if !tokens::is_later(&inside, &outside).unwrap_or_else(by_time) {
            let back = tokens::renewal(&inside, &outside);
            return bring_in(edited(&std::fs::read(private)?, &back)?.as_bytes());
        }
        let folder = OwnFolder::open(self.space).ok();
        let listed = folder.as_ref().map(|it| OnReceipt::Listed(it, "a renewed sign-in"));
        let renewed = edited(real.bytes(), &out)?;
        real.replace(renewed.as_bytes(), listed.unwrap_or(OnReceipt::NotNeeded))?;
        // Another program may have renewed it already, and that must not pass for our own write.
        let stamp = Stamp::at(path);
        Ok(stamp.filter(|_| std::fs::read(path).is_ok_and(|now| now == renewed.as_bytes())))
    }
}

fn edited(bytes: &[u8], edits: &[KeyEdit]) -> io::Result<String> {
    match edits::apply("json".as_ref(), bytes, edits) {
        Some((text, false)) => Ok(text),
        _ => Err(io::ErrorKind::ResourceBusy.into()),
    }
}
