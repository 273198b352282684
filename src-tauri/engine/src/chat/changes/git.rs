//! Asks git about a folder. Nothing here writes to the repository, or runs a program that it names.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use changes::git::{command, output};

use super::content::{Content, text_of};

pub struct Git {
    folder: PathBuf,
    /// The folder's path from the top of the repository.
    prefix: String,
}

impl Git {
    /// `None` unless a repository looks after the folder.
    pub fn at(folder: &Path) -> Option<Self> {
        // Without its developer tools, macOS answers any call of git with a dialog.
        folder.ancestors().find(|above| above.join(".git").exists())?;
        let mut git = Self { folder: folder.to_owned(), prefix: String::new() };
        git.prefix = git.line(&["rev-parse", "--show-prefix"])?;
        (git.prefix.is_empty() || git.line(&["check-ignore", "."]).is_none()).then_some(git)
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<String> {
        self.line(&["rev-parse", "--quiet", "--verify", "HEAD"])
    }

    /// The paths that differ from `head`, or are new and not ignored.
    pub fn uncommitted(&self) -> Option<Vec<String>> {
        let mut status = self.command(&["status", "--porcelain", "-z", "--no-renames"]);
        status.args(["--untracked-files=all", "--ignore-submodules=all", "--", "."]);
        // To compare a file, git runs its filter, and that of Git LFS stores an object.
        let keys = ["config", "-z", "--name-only", "--get-regexp", r"^filter\."];
        let filters = names(&mut self.command(&keys)).unwrap_or_default();
        status.env("GIT_CONFIG_COUNT", filters.len().to_string());
        for (number, key) in filters.iter().enumerate() {
            status.env(format!("GIT_CONFIG_KEY_{number}"), key);
            status.env(format!("GIT_CONFIG_VALUE_{number}"), "");
        }
        let path = |line: &String| Some(line.get(3..)?.strip_prefix(&self.prefix)?.to_owned());
        Some(names(&mut status)?.iter().filter_map(path).collect())
    }

    /// The paths that differ between two commits.
    pub fn committed(&self, from: Option<&str>, to: Option<&str>) -> Vec<String> {
        let args: &[&str] = match (from, to) {
            _ if from == to => return Vec::new(),
            (Some(from), Some(to)) => {
                &["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative", from, to]
            }
            _ => &["ls-tree", "-rz", "--name-only", from.or(to).unwrap_or_default()],
        };
        names(&mut self.command(args)).unwrap_or_default()
    }

    pub fn objects(&self) -> Option<Objects> {
        let mut batch = self.command(&["cat-file", "--batch"]);
        batch.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok().map(Objects)
    }

    fn line(&self, args: &[&str]) -> Option<String> {
        let output = output(&mut self.command(args))?;
        Some(String::from_utf8(output).ok()?.trim_end_matches('\n').to_owned())
    }

    fn command(&self, args: &[&str]) -> Command {
        command(&self.folder, args)
    }
}

fn names(command: &mut Command) -> Option<Vec<String>> {
    let output = output(command)?;
    let names = output.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    Some(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
}

/// Reads committed files, all through one process.
pub struct Objects(Child);

impl Objects {
    /// `None` if the commit has gone.
    pub fn file(&mut self, commit: &str, path: &str) -> Option<Content> {
        match self.read(&format!("{commit}:./{path}"))? {
            Content::Absent if self.read(commit)? == Content::Absent => None,
            found => Some(found),
        }
    }

    fn read(&mut self, name: &str) -> Option<Content> {
        if name.contains(['\n', '\r']) {
            return None;
        }
        writeln!(self.0.stdin.as_mut()?, "{name}").ok()?;
        let (mut answer, mut header) = (BufReader::new(self.0.stdout.as_mut()?), String::new());
        answer.read_line(&mut header).ok()?;
        let Ok(size) = header.split_whitespace().next_back()?.parse() else {
            return Some(Content::Absent);
        };
        let mut object = (&mut answer).take(size);
        let text = text_of(&mut object);
        std::io::copy(&mut object, &mut std::io::sink()).ok()?;
        answer.read_exact(&mut [0]).ok()?;
        Some(match text {
            _ if header.contains(" tree ") => Content::Absent,
            Some(text) => Content::Text(text),
            None => Content::Opaque(None),
        })
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        drop(self.0.wait());
    }
}
