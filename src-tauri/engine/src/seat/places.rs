//! Settles which paths are private and which are real, before a seat's occupant starts.

use std::path::{Path, PathBuf};

use agents::TABLE;
use changes::{LayerNotes, Place};
use home::Layered;
use layer::{Layer, Mount};
use model::{Context, Error, Result};
use os::change::{self, OwnFolder};
use os::environment::Environment;
use os::files;

use super::Seat;
use crate::locate;
use crate::space::layers::{Additions, OpenLayer};

pub struct Needs<'a> {
    pub seat: &'a Seat,
    pub user: &'a Environment,
    pub additions: &'a Additions,
    /// The occupant's own, in the table.
    pub row: Option<&'a str>,
    pub has_recipe: bool,
    pub is_sealed: bool,
}

/// Returns what the user must know of it too.
pub fn cover(open: &OpenLayer, needs: &Needs) -> Result<(Layered, Vec<String>)> {
    let (layer, renewals) = (&*open.layer, open.renewals.lock());
    let Needs { seat, user, additions, is_sealed, .. } = *needs;
    layer.check()?;
    let mut notes = LayerNotes::read(layer.upper())?;
    let sealed = if is_sealed { layer::sealed_folders(user) } else { Vec::new() };
    if is_sealed {
        notes.seal(&sealed, user);
    }
    let Places { mut private, mut real, mut essential, worktrees } =
        places(needs, &sealed, &mut notes);
    notes.add_places(additions.records.clone());
    let links = notes.follow_links(&TABLE, &private);
    let home = files::resolved(&user.home());
    let targets = links.iter().map(|(_, target)| target.clone());
    private.extend(targets.filter(|target| target.is_dir() && !home.starts_with(target)));
    essential.extend(sealed.first().cloned());

    let ours = [seat.space.root.clone(), seat.space.paths.runtime.clone()];
    let projects = seat.folder.iter().flat_map(|folder| home::project_folders(folder));
    let runtime = user.get("XDG_RUNTIME_DIR").map(PathBuf::from);
    real.extend(projects.chain(ours).chain(runtime).map(|path| files::resolved(&path)));
    // Otherwise nothing would be sealed.
    real.retain(|path| {
        *path != home && !["/tmp", "/var/tmp"].iter().any(|it| path == Path::new(it))
    });
    let temp = temp_root().filter(|folder| change::claim_folder(folder).is_ok());
    temp.iter().for_each(|folder| notes.set_temp(folder, user));

    let overlays = sealed.iter().chain(&private).map(|path| (path.clone(), Mount::Overlay));
    let real = real.into_iter().chain(layer::sockets(user)).map(|path| (path, Mount::Real));
    let wanted = overlays.chain(real).chain(temp.clone().map(|path| (path, Mount::Empty)));
    // The notes come first, so that after a crash nothing is judged without them.
    notes.write(layer.upper())?;
    let exposed = layer.mount(wanted.collect())?;
    let plan = layer.plan();
    notes.retain_missing(|path| !plan.is_private(path));
    notes.write(layer.upper())?;
    renewals.iter().for_each(changes::Renewals::look_again);

    let mut notices = Vec::new();
    for layer::Exposed { path, why } in &exposed {
        if essential.iter().any(|it| it == path) {
            return Err(Error::failed(format!("{} can't be made private: {why}", path.display())));
        }
        notices.push(not_private(path.as_ref(), why));
    }
    let is_told = |path: &Path| exposed.iter().any(|it| path.starts_with(&it.path));
    let in_project = private.iter().filter(|path| !plan.is_private(path) && !is_told(path));
    notices.extend(in_project.map(|path| not_private(path, "it is the project")));
    for (link, target) in links.iter().filter(|(link, _)| plan.is_private(link)) {
        unlink_record(layer, link, target)
            .context(format!("Could not make {} private", link.display()))?;
    }
    for folder in worktrees.iter().filter(|folder| plan.is_private(folder)) {
        drop(change::create_folder(&layer.view(folder)));
    }
    let temp = temp.filter(|folder| plan.is_private(folder)).and(temp_of(&seat.home));
    temp.iter().try_for_each(|folder| change::create_folder(&layer.view(folder)))?;
    Ok((Layered { inside: layer.inside(), is_sealed, temp }, notices))
}

pub fn not_private(path: &Path, why: &str) -> String {
    format!("What is written to {} stays on disk, since {why}.", path.display())
}

/// A seat's `TMPDIR` in a layer. It is short, for the sockets that programs make there.
pub fn temp_of(home: &Path) -> Option<PathBuf> {
    Some(temp_root()?.join(home.file_name()?))
}

/// On the disk it stays empty. It is never removed: that would uncover it in every other layer.
fn temp_root() -> Option<PathBuf> {
    let name = os::paths::shared_runtime().file_name()?.to_owned();
    Some(files::resolved("/tmp".as_ref()).join(name))
}

#[derive(Default)]
struct Places {
    private: Vec<PathBuf>,
    real: Vec<PathBuf>,
    /// Without these, the occupant's own chat would be on disk.
    essential: Vec<PathBuf>,
    /// For a sealed layer, where they are private too.
    worktrees: Vec<PathBuf>,
}

fn places(needs: &Needs, sealed: &[PathBuf], notes: &mut LayerNotes) -> Places {
    let (user, mut all) = (needs.user, Places::default());
    // Only a folder that is there can be covered.
    let is_there = |path: &Path, is_needed: &dyn Fn() -> bool| {
        let is_sealed = sealed.iter().any(|folder| path.starts_with(folder));
        path.is_dir() || !is_sealed && is_needed() && change::create_folder(path).is_ok()
    };
    let (search_path, home) = (user.search_path(), user.home());
    for (name, row) in &TABLE.0 {
        let is_own = needs.row == Some(name);
        let is_installed = |it: &String| locate::find(it.as_ref(), &search_path, &home).is_some();
        let is_named = needs.additions.recorders.contains(name);
        let is_in_use = || is_own || is_named || row.commands.iter().any(is_installed);
        for place in TABLE.places_of(name, user).into_iter().map(Place::resolved) {
            let path = place.path().to_owned();
            let has_parts = TABLE.row_of(&place).is_some();
            notes.add_places([place]);
            if files::resolved(&home).starts_with(&path) || !is_there(&path, &is_in_use) {
                notes.add_missing(&path);
                continue;
            }
            let below = |name: &String| files::resolved(&path.join(name));
            let worktrees = row.worktrees.iter().filter(|_| has_parts).map(below);
            if needs.is_sealed {
                all.worktrees.extend(worktrees);
            } else {
                all.real.extend(worktrees.filter(|folder| change::create_folder(folder).is_ok()));
                all.real.extend(row.real.iter().map(below).filter(|folder| folder.is_dir()));
            }
            all.essential.extend((is_own && !needs.has_recipe).then(|| path.clone()));
            all.private.push(path);
        }
    }
    for path in &needs.additions.private {
        // One that can't be made can't be mounted either, and that says why.
        if is_there(path, &|| true) || !sealed.iter().any(|folder| path.starts_with(folder)) {
            all.private.push(path.clone());
            all.essential.push(path.clone());
        }
    }
    all.private.sort();
    all.private.dedup();
    all
}

/// A record that is a link to a file elsewhere becomes a private copy of that.
fn unlink_record(layer: &Layer, link: &Path, target: &Path) -> std::io::Result<()> {
    let view = layer.view(link);
    if !view.is_symlink() || !target.is_file() {
        return Ok(());
    }
    OwnFolder::make(files::parent(&view))?.write(&view, std::fs::read(target)?)
}
