//! Keeps what is plainly the user's the same on both sides of a layer: visible names in the home
//! folder, start-up files, git's settings and renewed sign-ins.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use layer::{Change, Layer, State, Upper};
use os::change::{OnReceipt, OwnFolder, UsersFile, UsersPlace};
use os::files::{self, Stamp};
use serde::{Deserialize, Serialize};

use super::in_layer::LayerNotes;
use super::tokens;
use super::zones::{Zone, Zones};
use crate::credentials::is_later;
use crate::edits;
use crate::held::is_same;

const LEDGER: &str = "ledger.json";
const WRITTEN: &str = "it was changed in this space";
/// A file above this size is not copied again and again while it grows.
const LARGE_BYTES: u64 = 1 << 20;
const STILL: Duration = Duration::from_secs(1);

/// Both sides of a path when they last agreed. `None`: there was no such file.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Agreed {
    private: Option<(Stamp, std::time::SystemTime)>,
    real: Option<Stamp>,
}

/// Its ledger is kept with the space, so that any process can go on from it after a crash.
pub struct WriteThrough {
    notes: LayerNotes,
    upper: Upper,
    ledger: BTreeMap<PathBuf, Agreed>,
    /// Files that need no other look for a sign-in until one side changes.
    looked_at: BTreeMap<PathBuf, Agreed>,
}

fn agreed(change: &Change) -> Agreed {
    // A folder's times change with its entries, which are settled by themselves.
    let still = Stamp { length: 0, modified: None, inode: 0 };
    let stamp = |it: &std::fs::Metadata| if it.is_dir() { still } else { Stamp::of(it) };
    let changed = |it: &std::fs::Metadata| {
        if it.is_dir() { std::time::UNIX_EPOCH } else { files::changed(it) }
    };
    let private = change.metadata().map(|found| (stamp(found), changed(found)));
    Agreed { private, real: change.real.symlink_metadata().ok().as_ref().map(stamp) }
}

impl WriteThrough {
    pub fn new(notes: LayerNotes, upper: Upper) -> Self {
        let saved = std::fs::read(notes.folder().join(LEDGER)).unwrap_or_default();
        let saved: Vec<(OsString, Agreed)> = serde_json::from_slice(&saved).unwrap_or_default();
        let ledger = saved.into_iter().map(|(path, agreed)| (path.into(), agreed)).collect();
        Self { notes, upper, ledger, looked_at: BTreeMap::new() }
    }

    /// With the `layer`, it also brings in what has changed outside. What fails or conflicts is
    /// left as it is, and is held in the end.
    pub fn pass(&mut self, layer: Option<&Layer>) {
        let Ok(folder) = &OwnFolder::open(self.notes.folder()) else { return };
        let (zones, before) = (self.notes.zones(&self.upper), self.ledger.clone());
        let plain: Vec<Vec<_>> =
            self.plain(&zones).into_iter().map(|top| top.tree().collect()).collect();
        // What was made here and then deleted leaves no mark.
        let there: BTreeSet<_> = plain.iter().flatten().map(|change| &change.real).collect();
        let gone = self.ledger.extract_if(.., |path, _| !there.contains(path)).collect::<Vec<_>>();
        for (path, was) in gone.iter().rev().filter(|(_, was)| was.private.is_some()) {
            match self.upper.at(path) {
                Some(_) => drop(self.ledger.insert(path.clone(), *was)),
                None => drop(UsersPlace { path, seen: was.real }.clear(OnReceipt::NotNeeded)),
            }
        }
        for tree in &plain {
            let top = &tree[0].real;
            // A start-up file that has gone may be in the middle of being saved, so it is asked about.
            let may_delete = !zones.known.contains_key(top);
            for change in tree.iter().filter(|it| may_delete || it.metadata().is_some()) {
                drop(self.settle(change, layer, || OnReceipt::ListedAs(folder, top, WRITTEN)));
            }
        }
        for root in self.upper.roots() {
            self.look_for_sign_ins(&root, Zone::Unknown, &zones, layer, folder);
        }
        if self.ledger != before {
            let entries: Vec<_> =
                self.ledger.iter().map(|(path, it)| (path.as_os_str(), it)).collect();
            drop(serde_json::to_vec(&entries).map(|json| folder.write(LEDGER, json)));
        }
    }

    /// Whether this side of it has already reached the real one.
    pub(super) fn has_passed(&self, change: &Change) -> bool {
        let passed = self.ledger.get(&change.real);
        passed.is_some_and(|was| was.private == agreed(change).private)
    }

    fn plain(&self, zones: &Zones) -> Vec<Change> {
        let in_home = self.upper.at(&zones.home).map(|home| home.children()).unwrap_or_default();
        let visible = in_home.into_iter().filter(|it| zones.at(&it.real) == Some(Zone::Plain));
        let known = zones.known.iter().filter(|(_, zone)| **zone == Zone::Plain);
        let mut plain: Vec<_> =
            visible.chain(known.filter_map(|(path, _)| self.upper.at(path))).collect();
        plain.sort_by(|a, b| a.real.cmp(&b.real));
        plain.dedup_by(|a, b| a.real == b.real);
        plain
    }

    fn settle<'a>(
        &mut self,
        change: &Change,
        layer: Option<&Layer>,
        receipt: impl Fn() -> OnReceipt<'a>,
    ) -> io::Result<()> {
        let (now, was) = (agreed(change), self.ledger.get(&change.real).copied());
        // A link on the way is in the place of a folder that has not been written through.
        if was == Some(now)
            || files::resolved(files::parent(&change.real)) != files::parent(&change.real)
        {
            return Ok(());
        }
        let real = change.real.symlink_metadata().ok();
        let seen = real.as_ref().map(Stamp::of);
        if was.is_some_and(|was| was.private == now.private) {
            return layer.map_or(Ok(()), |layer| self.bring_in(change, layer));
        }
        let since = match &change.state {
            State::Present(found) => found.created().unwrap_or(self.upper.started()),
            State::Deleted(at) => *at,
        };
        let is_newer = |real: &std::fs::Metadata| !real.is_dir() && files::changed(real) > since;
        let is_behind = was.map_or(real.as_ref().is_some_and(is_newer), |was| was.real != now.real);
        match &change.state {
            State::Present(_) if is_same(&change.private, &change.real) => {}
            _ if is_behind && real.is_some() => return Ok(()),
            State::Present(found) => {
                let is_growing = files::changed(found).elapsed().is_ok_and(|age| age < STILL);
                if layer.is_some() && found.len() > LARGE_BYTES && is_growing {
                    return Ok(());
                }
                UsersPlace { path: &change.real, seen }.put(&change.private, receipt())?;
            }
            State::Deleted(_) => {
                for (path, found) in change.doomed() {
                    let is_ours =
                        self.ledger.get(&path).is_some_and(|it| it.real == Some(Stamp::of(&found)));
                    if is_ours || !is_newer(&found) {
                        drop(
                            UsersPlace { path: &path, seen: Some(Stamp::of(&found)) }
                                .clear(receipt()),
                        );
                    }
                }
            }
        }
        self.ledger.insert(change.real.clone(), Agreed { real: agreed(change).real, ..now });
        Ok(())
    }

    /// The private side hides the real one, which has moved on.
    fn bring_in(&mut self, change: &Change, layer: &Layer) -> io::Result<()> {
        let (real, view) = (agreed(change).real, layer.view(&change.real));
        // The overlay may number its files differently.
        let seen = Stamp::at(&view);
        let times = |stamp: Option<Stamp>| stamp.map(|it| (it.length, it.modified));
        if !change.is_folder() && times(seen) != times(change.metadata().map(Stamp::of)) {
            return Ok(());
        }
        let place = UsersPlace { path: &view, seen };
        match real {
            Some(_) => place.put(&change.real, OnReceipt::NotNeeded)?,
            None => place.clear(OnReceipt::NotNeeded)?,
        }
        match self.upper.at(&change.real) {
            Some(now) => self.ledger.insert(change.real.clone(), Agreed { real, ..agreed(&now) }),
            None => self.ledger.remove(&change.real),
        };
        Ok(())
    }

    /// Only a file that exists outside can be renewed, so new folders are passed over.
    fn look_for_sign_ins(
        &mut self,
        change: &Change,
        zone: Zone,
        zones: &Zones,
        layer: Option<&Layer>,
        folder: &OwnFolder,
    ) {
        let zone = zones.at(&change.real).unwrap_or(zone);
        if change.is_folder() {
            let is_passed_over = matches!(zone, Zone::Plain | Zone::Temporary);
            if change.real.is_dir() && (!is_passed_over || zones.has_work_below(&change.real)) {
                for child in change.children() {
                    self.look_for_sign_ins(&child, zone, zones, layer, folder);
                }
            }
            return;
        }
        let (now, was) = (agreed(change), self.looked_at.get(&change.real).copied());
        let is_renewed_outside = match was {
            Some(was) => was.real != now.real,
            None => now.real.is_some_and(|real| real.modified > Some(self.upper.started())),
        };
        if was != Some(now) && renew(change, is_renewed_outside, layer, folder).is_ok() {
            self.looked_at.insert(change.real.clone(), Agreed { real: agreed(change).real, ..now });
        }
    }
}

/// Gives the later tokens to the side that lacks them. A sign-out never leaves the space.
fn renew(
    change: &Change,
    is_renewed_outside: bool,
    layer: Option<&Layer>,
    folder: &OwnFolder,
) -> io::Result<()> {
    if tokens::read(&change.real).is_none() {
        return Ok(());
    }
    let _turn = files::lock_folder(files::parent(&change.real));
    let real = UsersFile::read(&change.real)?;
    let Some(outside) = edits::parse("json".as_ref(), real.bytes()) else { return Ok(()) };
    let view = layer.map(|layer| layer.view(&change.real));
    let edited =
        |bytes: &[u8], edits: &[edits::Edit]| match edits::apply("json".as_ref(), bytes, edits) {
            Some((text, false)) => Ok(text),
            _ => Err(io::Error::from(io::ErrorKind::ResourceBusy)),
        };
    let Some(inside) = tokens::read(&change.private) else {
        // The agent lost the race for a token that works once, and threw its own away.
        let Some(view) = view.filter(|_| is_renewed_outside) else { return Ok(()) };
        return UsersPlace { path: &view, seen: Stamp::at(&view) }
            .put(&change.real, OnReceipt::NotNeeded);
    };
    // Our own write of one renewal may be younger than the agent's next.
    let by_time =
        || !is_renewed_outside || files::modified(&change.private) >= files::modified(&change.real);
    let (out, back) = (tokens::renewal(&outside, &inside), tokens::renewal(&inside, &outside));
    match view {
        _ if out.is_empty() => Ok(()),
        _ if is_later(&inside, &outside).unwrap_or_else(by_time) => {
            let listed = OnReceipt::Listed(folder, "a renewed sign-in was saved in it");
            real.replace(edited(real.bytes(), &out)?.as_bytes(), listed)
        }
        Some(view) => OwnFolder::open(files::parent(&view))?
            .write(&view, edited(&std::fs::read(&view)?, &back)?),
        None => Ok(()),
    }
}
