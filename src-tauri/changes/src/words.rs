//! A question in plain words, such as "Installed pgpeek, 412 files".

use std::fs::Metadata;
use std::path::Path;

use model::text::counted;
use os::files;

use crate::questions::Question;
use crate::scan::Change;

const MOST_PARTS: usize = 4;

impl Question {
    pub fn words(&self) -> String {
        if self.is_moved_in {
            let files = counted(count(self.changes.iter()).0, "file", "files");
            return format!(
                "Moved or copied {files} into a private folder. This may be the only copy"
            );
        }
        let collections = [self.collection.as_deref()].into_iter().chain(std::iter::repeat(None));
        let is_outer = |top: &Path| {
            !self.tops.iter().take(MOST_PARTS).any(|it| it != top && top.starts_with(it))
        };
        let parts =
            self.tops.iter().zip(collections).take(MOST_PARTS).filter(|(top, _)| is_outer(top));
        let mut parts: Vec<_> = parts.map(|(top, collection)| self.part(top, collection)).collect();
        // A command that is only a link into its package says nothing more.
        if let [command, package] = &parts[..]
            && package.starts_with(&format!("{command}, "))
        {
            parts = vec![format!("{command}, {} files", count(self.changes.iter()).0)];
        }
        let more = self.tops.len().checked_sub(MOST_PARTS).filter(|more| *more > 0);
        parts.extend(more.map(|more| format!("And {more} more")));
        let moved = "It may hold the only copy of a file that was moved there";
        parts.extend(self.may_hold_the_only_copy().then(|| moved.to_owned()));
        parts.join(". ")
    }

    fn part(&self, top: &Path, collection: Option<&Path>) -> String {
        let is_below = |change: &&Change| self.tops.len() == 1 || change.real.starts_with(top);
        let (changes, git) = (self.changes.iter().filter(is_below), top.join(".git").join(""));
        let (all, deleted) = count(changes.clone());
        let own = changes.clone().find(|change| change.real == top);
        let only = changes
            .clone()
            .find(|change| all == 1 && !change.is_folder() && change.doomed.is_empty());
        let is_repository = changes.clone().any(|change| {
            change
                .real
                .as_os_str()
                .as_encoded_bytes()
                .starts_with(git.as_os_str().as_encoded_bytes())
        });
        let mut commands = changes.clone().filter(|change| is_a_new_command(change));
        let (verb, name) = (verb_of(own), name_of(top));
        let kind = collection.map(name_of);
        let what = match (kind.as_ref().and_then(|it| it.strip_suffix('s')), only) {
            _ if self.is_sign_in && all == 1 => return format!("{verb} a sign-in"),
            (Some(kind), _) => format!("{verb} the {kind} {name}"),
            _ if is_repository => format!("{verb} the repository {name}"),
            (_, Some(only)) if !is_a_new_command(only) => {
                let path = only.real.strip_prefix(files::parent(top)).unwrap_or(&only.real);
                return format!("{} {}", verb_of(Some(only)), path.display());
            }
            _ => match commands.next() {
                Some(own)
                    if verb == "Added"
                        && !files::is_hidden(top)
                        && files::parent(&own.real) == top.join("bin") =>
                {
                    format!("Installed {name}")
                }
                Some(command) => format!("Installed {}", name_of(&command.real)),
                None => format!("{verb} {name}"),
            },
        };
        match (all, deleted) {
            _ if only.is_some() && deleted == 0 => what,
            (0, _) => format!("{what}, an empty folder"),
            _ if deleted == 0 || verb == "Deleted" => {
                format!("{what}, {}", counted(all, "file", "files"))
            }
            _ => format!("{what}, {} ({deleted} deleted)", counted(all, "file", "files")),
        }
    }
}

/// All the files and links, and those of them that are deleted.
fn count<'a>(changes: impl Iterator<Item = &'a Change>) -> (usize, usize) {
    let is_file = |found: &Option<Metadata>| found.as_ref().is_some_and(|it| !it.is_dir());
    changes.fold((0, 0), |(all, deleted), change| {
        let doomed = change.doomed.iter().filter(|(_, found)| !found.is_dir()).count();
        let gone = doomed + usize::from(is_file(&change.replaced) && !is_file(&change.now));
        (all + gone + usize::from(is_file(&change.now)), deleted + gone)
    })
}

fn verb_of(change: Option<&Change>) -> &'static str {
    match change {
        Some(change) if change.now.is_none() => "Deleted",
        Some(change) if change.replaced.is_none() => "Added",
        _ => "Changed",
    }
}

fn is_a_new_command(change: &Change) -> bool {
    let can_run =
        change.now.as_ref().is_some_and(|it| !it.is_dir() && files::mode(it) & 0o100 != 0);
    can_run && change.replaced.is_none() && files::parent(&change.real).ends_with("bin")
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
