//! Fetches the pinned Node. The system's curl and tar do the work, so the user's proxy and
//! certificates apply, and Sennight itself holds no code that reaches the internet.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use model::{Context, Error, Receipt, Result};
use os::change::{OwnFolder, remove};
use os::environment::Environment;
use os::processes;
use sha2::{Digest, Sha256};

use crate::config::NodeSource;
use crate::locate::{self, own_node};
use crate::space::Space;

const MIRROR: &str = "https://nodejs.org/dist";
/// Several times its size. A mirror that sends more must not fill the disk.
const MOST_MEGABYTES: usize = 400;

pub struct Fetch<'a> {
    pub source: &'a NodeSource,
    pub user: &'a Environment,
    /// Its purge ends curl and tar.
    pub space: &'a Space,
    pub progress: &'a dyn Fn(String),
}

impl Fetch<'_> {
    /// `folder` appears only once it holds a Node that runs. It blocks.
    pub fn to_folder(&self, folder: &Path) -> Result<()> {
        let parent = OwnFolder::make(folder.parent().unwrap_or(folder))?;
        let partial = parent.join("partial");
        // Nothing of the user's is in either, and what stays makes the next step fail aloud.
        let clear = |path: &Path| remove::tree(path, &mut Receipt::default());
        clear(&partial);
        let fetched = self.unpacked_in(&partial).and_then(|()| {
            clear(folder);
            Ok(parent.rename(&partial.join("node"), folder)?)
        });
        clear(&partial);
        fetched
    }

    fn unpacked_in(&self, partial: &Path) -> Result<()> {
        let (path, pinned) = own_node::archive()
            .ok_or_else(|| Error::failed("There is none for this system. Install it yourself."))?;
        let mirror = self.source.mirror.as_deref().unwrap_or(MIRROR).trim_end_matches('/');
        let partial = OwnFolder::make(partial)?;
        let (archive, unpacked) = (partial.join("archive"), partial.join("node"));
        let sum = self.download(&format!("{mirror}/{path}"), partial.new_file(&archive)?)?;
        if !sum.eq_ignore_ascii_case(self.source.sha256.as_deref().unwrap_or(pinned)) {
            return Err(Error::failed(
                "The download does not have the right checksum, so it was thrown away. Try again, \
                 or check your proxy or mirror.",
            ));
        }

        (self.progress)(format!("Unpacking Node {}…", own_node::VERSION));
        partial.create_folder(&unpacked)?;
        let mut tar = self.program("tar")?;
        tar.args(["-xf", "../archive", "--strip-components=1", "--no-same-owner"]);
        finish(self.start(tar.current_dir(&unpacked))?).context("It could not be unpacked")?;
        let mut node = Command::new(own_node::programs(&unpacked).join("node"));
        self.start(node.arg("--version")).and_then(finish).context("It does not run on this system")
    }

    /// Returns the SHA-256 of what came.
    fn download(&self, url: &str, mut file: std::fs::File) -> Result<String> {
        let mut curl = self.program("curl")?;
        curl.args(["--fail", "--silent", "--show-error", "--location", "--connect-timeout", "20"]);
        curl.args(["--speed-limit", "1000", "--speed-time", "30", "--url", url]);
        let mut curl = self.start(&mut curl)?;
        let mut body = curl.stdout.take().expect("it is piped");
        let (mut sum, mut piece, mut bytes, mut shown) = (Sha256::new(), vec![0; 1 << 16], 0, None);
        let mut copy = || -> Result<()> {
            loop {
                let megabytes = bytes / 1_000_000;
                if megabytes > MOST_MEGABYTES {
                    return Err(Error::failed("The download is far too large. Check your mirror."));
                }
                if shown.replace(megabytes) != Some(megabytes) {
                    (self.progress)(format!(
                        "Fetching Node {}: {megabytes} MB…",
                        own_node::VERSION
                    ));
                }
                let read = body.read(&mut piece)?;
                if read == 0 {
                    return Ok(());
                }
                sum.update(&piece[..read]);
                file.write_all(&piece[..read])?;
                bytes += read;
            }
        };
        let copied = copy();
        // If the copy failed, this is what ends curl.
        drop(body);
        let ended = finish(curl).context("Check your connection or proxy, then try again");
        copied.and(ended)?;
        Ok(format!("{:x}", sum.finalize()))
    }

    fn program(&self, name: &str) -> Result<Command> {
        let found = locate::find(name.as_ref(), &self.user.search_path(), &self.user.home());
        let missing =
            || Error::failed(format!("{name} was not found. Install it, then try again."));
        found.map(Command::new).ok_or_else(missing)
    }

    fn start(&self, command: &mut Command) -> Result<Child> {
        command.env_clear().envs(self.user.iter());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(processes::spawn(command, self.space.new_mark())?)
    }
}

/// A failure is told in the program's own first line.
fn finish(child: Child) -> Result<()> {
    let output = child.wait_with_output()?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(Error::failed(said.lines().next().map_or_else(|| output.status.to_string(), str::to_owned)))
}
