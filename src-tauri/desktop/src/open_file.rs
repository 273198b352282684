//! Opens a file that an agent has named. Opening some files runs them, so those are only shown.

use std::io::Read;
use std::path::Path;

use model::{Context, Error, Result};

const VIEWED: [&str; 6] = ["png", "jpg", "jpeg", "gif", "webp", "pdf"];
/// On these systems, a script's own program would run it.
const EDITOR: Option<&str> = match () {
    () if cfg!(windows) => Some("notepad"),
    () if cfg!(target_os = "macos") => Some("TextEdit"),
    () => None,
};

#[derive(Debug, PartialEq)]
enum Way<'a> {
    Edit,
    View,
    ShowFolder(&'a Path),
}

pub fn open_file(path: &Path, line: Option<u32>) -> Result<()> {
    // On Windows, even looking at a network path sends the user's credentials there.
    let is_remote = path.as_os_str().as_encoded_bytes().starts_with(br"\\");
    if !path.is_absolute() || is_remote || !path.exists() {
        return Err(Error::not_found(format!("There is no file at {}.", path.display())));
    }
    let real = os::files::real(path)?;
    let opened = match (way_to_open(&real), EDITOR) {
        (Way::Edit, _) if line.is_some_and(|line| opened_at(&real, line)) => Ok(()),
        (Way::Edit, Some(editor)) => open::with_detached(&real, editor),
        (Way::Edit | Way::View, _) => open::that_detached(&real),
        (Way::ShowFolder(folder), _) => open::that_detached(folder),
    };
    opened.context("Could not start a program to open it")
}

/// No standard passes a line, so this works only if the user's program for the file is a known one.
#[cfg(target_os = "linux")]
fn opened_at(path: &Path, line: u32) -> bool {
    use gtk::gio::{self, prelude::*};

    let (kind, _) = gio::content_type_guess(Some(path), &b"text"[..]);
    let editor = gio::AppInfo::default_for_type(&kind, false);
    let Some(program) = editor.and_then(|editor| editor.executable()) else { return false };
    let file = path.to_string_lossy();
    let arguments = match program.file_name().and_then(std::ffi::OsStr::to_str) {
        Some("code" | "code-insiders" | "code-oss" | "codium" | "cursor" | "windsurf") => {
            vec!["--goto".to_owned(), format!("{file}:{line}")]
        }
        Some("zed" | "zeditor" | "subl" | "sublime_text") => vec![format!("{file}:{line}")],
        Some("gedit" | "gvim" | "emacs" | "geany" | "pluma" | "xed") => {
            vec![format!("+{line}"), file.into_owned()]
        }
        Some("kate" | "kwrite") => vec!["--line".to_owned(), line.to_string(), file.into_owned()],
        _ => return false,
    };
    let command: Vec<&std::ffi::OsStr> =
        std::iter::once(program.as_os_str()).chain(arguments.iter().map(AsRef::as_ref)).collect();
    gio::Subprocess::newv(&command, gio::SubprocessFlags::NONE).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn opened_at(_: &Path, _: u32) -> bool {
    false
}

fn way_to_open(path: &Path) -> Way<'_> {
    let extension = path.extension().unwrap_or_default();
    let mut start = Vec::new();
    let is_file = path.is_file()
        && fs_err::File::open(path)
            .and_then(|file| file.take(8192).read_to_end(&mut start))
            .is_ok();
    let is_launcher =
        ["desktop", "kdelnk", "jnlp"].iter().any(|it| extension.eq_ignore_ascii_case(it))
            || String::from_utf8_lossy(&start).contains("Desktop Entry]");
    if is_file && !is_launcher && (EDITOR.is_some() || !is_executable(path)) {
        if VIEWED.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return Way::View;
        } else if !start.contains(&0) {
            return Way::Edit;
        }
    }
    // On macOS, a folder with an extension may be an app.
    let is_plain = |folder: &&Path| !cfg!(target_os = "macos") || folder.extension().is_none();
    Way::ShowFolder(path.ancestors().filter(is_plain).find(|it| it.is_dir()).unwrap_or(path))
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .metadata()
        .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0);
    #[cfg(windows)]
    return path.extension().is_some_and(|extension| extension == "exe");
}

#[cfg(all(test, target_os = "linux"))]
#[allow(clippy::disallowed_methods)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_file_that_opening_could_run_is_only_shown_in_its_folder() {
        let root = os::change::temp_folder(&std::env::temp_dir(), "open").unwrap();
        let shown = || Way::ShowFolder(root.path());
        for (name, content, mode, way) in [
            ("a.py", "import os", 0o644, Way::Edit),
            ("a.PNG", "\0", 0o644, Way::View),
            ("a.sh", "#!/bin/sh", 0o755, shown()),
            ("a.jar", "PK\0", 0o644, shown()),
            ("a.desktop", "", 0o644, shown()),
            ("notes", "[Desktop Entry]\nExec=true", 0o644, shown()),
        ] {
            let path = root.path().join(name);
            std::fs::write(&path, content).unwrap();
            std::fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
            assert_eq!(way_to_open(&path), way, "{name}");
        }
    }
}
