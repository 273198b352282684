//! The files that an `ask --incognito` made in its scratch folder, which is about to be deleted.

use engine::space::Space;
use model::{Context, Result};
use os::change::OwnFolder;

use super::output::{confirm, note};
use crate::process;

const MOST_NAMED: usize = 5;

/// Names them, and if it `may_ask`, offers on a terminal to copy them to a new folder here.
pub async fn offer_files(space: &Space, may_ask: bool) -> Result<()> {
    if !space.holds_files() {
        return Ok(());
    }
    let mut names: Vec<_> =
        os::files::names(&space.work()).iter().map(|name| name.display().to_string()).collect();
    names.sort_by_key(|name| (name.starts_with('.'), name.clone()));
    if names.len() > MOST_NAMED {
        names.splice(MOST_NAMED.., ["more".to_owned()]);
    }
    note(&format!(
        "· The scratch folder is deleted with the chat, and holds {}. With `--dir .` the agent \
         works here, and its files stay.",
        names.join(", ")
    ));
    if !may_ask {
        return Ok(());
    }
    let folder = format!("sennight-{}", &space.id.to_string()[..8]);
    loop {
        let question = format!("Copy them to a new folder here, {folder}?");
        let interrupted = process::termination()?;
        let wanted = tokio::select! {
            wanted = tokio::task::spawn_blocking(move || confirm(&question, true)) => wanted?,
            () = interrupted => None,
        };
        if wanted != Some(true) {
            return Ok(());
        }
        let copied = OwnFolder::make(folder.as_ref()).and_then(|to| to.copy_tree(&space.work()));
        match copied.context("Could not copy them") {
            Ok(()) => return Ok(()),
            // These are the only copies, so the user gets the time to make room or to take them.
            Err(error) => note(&format!("· {error}. They are in {}.", space.work().display())),
        }
    }
}
