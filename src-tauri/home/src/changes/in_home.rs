//! A private home's changes: its copies of the user's settings, skills and instructions.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use layer::Change;
use model::Receipt;
use os::change::OwnFolder;
use os::files;

use super::sort::{Sorted, Sorter};
use super::zones::{Zone, Zones};
use crate::edits;
use crate::furnished::Furnished;
use crate::held::{Held, Origin};
use crate::manifest::Manifest;

const PROMPTS: &str = "prompts.jsonl";
/// A shorter text could be in any file.
const MIN_PROMPT_BYTES: usize = 16;
/// Its start is enough to know it by.
const KEPT_PROMPT_CHARS: usize = 200;

/// Whatever comes to hold this text is a record.
pub fn note_prompt(home: &Path, prompt: &str) {
    let start: String = prompt.trim().chars().take(KEPT_PROMPT_CHARS).collect();
    if start.len() >= MIN_PROMPT_BYTES {
        // Without the note, such a file is asked about.
        let line = serde_json::Value::from(start).to_string();
        drop(OwnFolder::open(home).and_then(|home| home.append_line(PROMPTS, &line)));
    }
}

/// A saved chat's home is on disk, and must not hold a second copy of them for long.
pub fn forget_prompts(home: &Path) {
    drop(OwnFolder::open(home).and_then(|home| home.unlink(PROMPTS)));
}

/// Each as it was typed, and as JSON has it.
pub(super) fn prompts(home: &Path) -> BTreeSet<String> {
    let text = std::fs::read_to_string(home.join(PROMPTS)).unwrap_or_default();
    let both =
        |line: &str| Some([serde_json::from_str(line).ok()?, line[1..line.len() - 1].to_owned()]);
    text.lines().filter_map(both).flatten().collect()
}

/// Holds what looks like the user's work, once the home's processes have ended. It can be repeated.
///
/// After a failure, it returns the paths in the home that another try would need.
pub fn hold_from_home(home: &Path, held: &Held, receipt: &mut Receipt) -> Vec<PathBuf> {
    let Some(furnished) = Furnished::read(home) else { return Vec::new() };
    let shared = Manifest::read(home).unwrap_or_default().shared;
    let (space, failures) = (&receipt.space.clone(), receipt.failed.len());
    let origin = Origin { space, started: furnished.started, renames: &furnished.twins };

    for watched in &furnished.settings {
        let copy = home.join(&watched.private);
        let now =
            (files::modified(&copy) >= Some(furnished.finished)).then(|| std::fs::read(&copy).ok());
        let Some(now) = now.flatten().and_then(|bytes| edits::parse(&copy, &bytes)) else {
            continue;
        };
        let edits = edits::between(&watched.before, &watched.keys.of(&now));
        if !edits.is_empty()
            && let Err(error) = held.hold_edits(&origin, &watched.real, &edits)
        {
            receipt.fail(&watched.real, format!("its changes could not be held: {}", error.kind()));
        }
    }

    let is_settled = |change: &Change| {
        let Some(found) = change.metadata() else { return false };
        let is_ours = change.private.strip_prefix(home).is_ok_and(|path| shared.contains(path));
        let is_as_copied = found.modified().ok() < Some(furnished.started)
            && files::changed(found) <= furnished.finished;
        files::changed(found) < furnished.started || is_ours && (found.is_symlink() || is_as_copied)
    };
    let (none, prompts) = (&BTreeSet::new(), &Vec::from_iter(prompts(home)));
    let zones = &Zones::default();
    let sorter = Sorter {
        zones,
        started: furnished.started,
        is_settled: &is_settled,
        named: none,
        prompts,
        said: none,
    };
    let mut sorted = Sorted::default();
    let temp = furnished.temp.iter().map(|pair| (pair, Zone::Temporary));
    for ((private, real), zone) in
        furnished.yours.iter().map(|pair| (pair, Zone::Yours)).chain(temp)
    {
        let Some(top) = Change::copy(home.join(private), real.clone()) else { continue };
        sorter.sort(top, zone, &mut sorted);
    }
    deleted(home, &furnished, &shared).into_iter().for_each(|it| sorted.ask(it, "it was deleted"));
    // They are counted when the home is removed.
    sorted.records.clear();
    sorter.finish(&sorted, held, &origin, receipt);

    crate::project::list_what_is_left(&furnished, receipt);
    if receipt.failed.len() == failures {
        Furnished::forget(home);
        return Vec::new();
    }
    let settings = furnished.settings.iter().map(|watched| &watched.private);
    let copies = furnished.yours.iter().map(|(private, _)| private).chain(settings);
    let work = sorted.work.into_iter().map(|work| work.top.private).filter(|path| path != home);
    copies.map(|path| home.join(path)).chain(work).chain([home.join(Furnished::FILE)]).collect()
}

/// The topmost of what was copied in and is no longer there.
fn deleted(home: &Path, furnished: &Furnished, shared: &BTreeSet<PathBuf>) -> Vec<Change> {
    let mut gone = BTreeSet::new();
    for (private, real) in &furnished.yours {
        for path in shared.iter().filter(|path| path.starts_with(private)) {
            let above = path.ancestors().take_while(|path| path.starts_with(private));
            let missing =
                above.take_while(|path| home.join(path).symlink_metadata().is_err()).last();
            let rest = missing.and_then(|path| path.strip_prefix(private).ok());
            gone.extend(
                rest.map(|rest| real.components().chain(rest.components()).collect::<PathBuf>()),
            );
        }
    }
    let change = |real| Change::deleted_copy(home.to_owned(), real, furnished.finished);
    gone.into_iter().filter(|real| real.symlink_metadata().is_ok()).map(change).collect()
}
