//! Has the owner of the space that we are in start a program outside it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use engine::socket::Connection;
use layer::Inside;
use model::{Context, Error, Request, Result};
use os::change::OwnFolder;
use os::environment::SPACE_VAR;
use os::files::Stamp;
use os::paths::Paths;

/// Returns the program's exit code.
pub async fn start(paths: &Paths, inside: &Inside, words: &[OsString]) -> Result<i32> {
    // The kernel would refuse the socket in any case.
    if inside.is_local() {
        return Err(Error::failed(
            "This is local only, so it can't reach Sennight, a browser or any other program outside.",
        ));
    }
    let owner = match Connection::open(&os::paths::run_socket_in(inside.space())).await {
        Ok(run) => run,
        Err(_) => Connection::open(&paths.socket())
            .await
            .context("Could not reach outside this incognito window or run")?,
    };
    let words = words.iter().map(|word| copy_out(inside, word).unwrap_or(word.clone())).collect();
    ask(owner, words).await
}

pub async fn ask(mut owner: Connection, words: Vec<OsString>) -> Result<i32> {
    let folder = std::env::current_dir().unwrap_or_default().into();
    // With the space's name, the program would take itself to be inside.
    let variables = std::env::vars_os().filter(|(name, _)| name != SPACE_VAR).collect();
    owner.call(Request::StartOutside { words, variables, folder }).await
}

/// A file that only this layer has is copied to the space's folder, which both sides see.
fn copy_out(inside: &Inside, word: &OsString) -> Option<OsString> {
    let url = word.to_str().and_then(|word| url::Url::parse(word).ok()?.to_file_path().ok());
    let path =
        url.unwrap_or_else(|| PathBuf::from(word)).canonicalize().ok().filter(|it| it.is_file())?;
    let times = |path: &Path| Stamp::at(path).map(|stamp| (stamp.length, stamp.modified));
    if times(&path) == times(&inside.side_path(&path)) {
        return None;
    }
    let space = OwnFolder::open(inside.space()).ok()?;
    let copy = space.join("opened").join(std::process::id().to_string()).join(path.file_name()?);
    space.copy(std::fs::File::open(&path).ok()?, &copy).ok()?;
    Some(copy.into())
}
