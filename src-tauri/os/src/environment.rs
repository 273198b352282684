//! The user's environment variables, as agents and shells should start from them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Names the space that a process runs in.
pub const SPACE_VAR: &str = "SENNIGHT_SPACE";
/// Moves the socket and the incognito spaces, for a Sennight that runs beside the user's own.
pub const RUNTIME_VAR: &str = "SENNIGHT_RUNTIME_DIR";
/// Holds, as JSON, the values that a space's redirects replaced.
const OUTER_VAR: &str = "SENNIGHT_OUTER";
/// Likewise, the redirects themselves.
const INNER_VAR: &str = "SENNIGHT_INNER";

/// The folders that all programs share, by their variables, with their places in the home folder.
pub const COMMON_FOLDERS: [(&str, &str); 4] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// What a desktop session sets before any shell has run. A last `*` stands for any ending.
const SESSION_VARS: [&str; 23] = [
    RUNTIME_VAR,
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG*",
    "LC_*",
    "TZ",
    "TMPDIR",
    "XDG_*",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "DESKTOP_*",
    "SSH_AUTH_SOCK",
    "XMODIFIERS",
    "XCURSOR_*",
    "GDK_*",
    "GTK_*",
    "GIO_*",
    "GSETTINGS_*",
    "WEBKIT_*",
];
/// The same on Windows, where programs fail without some of them.
const WINDOWS_SESSION_VARS: [&str; 26] = [
    "ALLUSERSPROFILE",
    "APPDATA",
    "COMMONPROGRAM*",
    "COMPUTERNAME",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "NUMBER_OF_PROCESSORS",
    "OS",
    "PATHEXT",
    "PROCESSOR_*",
    "PROGRAMDATA",
    "PROGRAMFILES*",
    "PROGRAMW6432",
    "PUBLIC",
    "SESSIONNAME",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERDOMAIN",
    "USERNAME",
    "USERPROFILE",
    "WEBVIEW2_*",
    "WINDIR",
];
/// How our own program finds its helpers and its libraries, and so which clock it has.
const LOADER_VARS: [&str; 4] = ["PATH", "LD_*", "FAKETIME*", "NO_FAKE_STAT"];
/// `git rev-parse --local-env-vars`, less the settings: they tie git to one repository.
pub const REPOSITORY_VARS: [&str; 12] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];
/// A shell's notes on itself, which say nothing about what a program should do.
pub const SHELLS_OWN_VARS: [&str; 6] = ["_", "PWD", "OLDPWD", "SHLVL", "TERM", "PS1"];

/// A whole environment. The engine never reads the process's own, so tests pass a cleared one.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub fn of_this_process() -> Self {
        std::env::vars_os().collect()
    }

    /// Only what the desktop session gave, without what any shell has added since.
    pub fn of_the_session(&self) -> Self {
        let more: &[_] = if cfg!(windows) { &WINDOWS_SESSION_VARS } else { &[] };
        self.only(&[&SESSION_VARS, more].concat())
    }

    /// What Windows would give a program that the user started now from the Start menu.
    #[cfg(windows)]
    pub fn of_the_account() -> std::io::Result<Self> {
        use std::os::windows::ffi::OsStringExt;
        use std::os::windows::io::{FromRawHandle, OwnedHandle};

        use windows_sys::Win32::Security::{TOKEN_DUPLICATE, TOKEN_QUERY};
        use windows_sys::Win32::System::Environment::*;
        use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

        let (mut token, mut block) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: each result is used only if its call succeeded. The block ends in two zeros, and
        // is read before it is freed.
        unsafe {
            if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY | TOKEN_DUPLICATE, &mut token) == 0
            {
                return Err(std::io::Error::last_os_error());
            }
            let _open = OwnedHandle::from_raw_handle(token);
            if CreateEnvironmentBlock(&mut block, token, 0) == 0 {
                return Err(std::io::Error::last_os_error());
            }
            let start = block.cast::<u16>();
            let length = (0..).take_while(|at| *start.add(*at) != 0 || *start.add(at + 1) != 0);
            let lines = std::slice::from_raw_parts(start, length.count()).split(|unit| *unit == 0);
            let pairs = lines.filter_map(|line| {
                let equals = line.iter().position(|unit| *unit == u16::from(b'='))?;
                let (name, value) = (&line[..equals], &line[equals + 1..]);
                (equals > 0).then(|| (OsString::from_wide(name), OsString::from_wide(value)))
            });
            let all = pairs.collect();
            DestroyEnvironmentBlock(block);
            Ok(all)
        }
    }

    /// For the process of an engine that outlives the shell that it was started from.
    pub fn for_an_engine(&self) -> Self {
        self.of_the_session().iter().chain(self.only(&LOADER_VARS).iter()).collect()
    }

    /// For a chat, which outlives the command that asked and may work anywhere. Under a git hook's
    /// variables, a commit made there would change the hook's repository.
    pub fn for_a_chat(&self) -> Self {
        self.without(&REPOSITORY_VARS).without(&[SPACE_VAR, "OLDPWD"])
    }

    pub fn only(&self, patterns: &[&str]) -> Self {
        self.iter().filter(|(name, _)| is_among(name, patterns)).collect()
    }

    pub fn without(&self, patterns: &[&str]) -> Self {
        self.iter().filter(|(name, _)| !is_among(name, patterns)).collect()
    }

    /// An empty value counts as unset, as it does for the agents and in the XDG rules.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let value = self.0.get(&key(name))?;
        (!value.is_empty()).then_some(value)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(key(name), value.into());
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(&key(name));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }

    pub fn home(&self) -> PathBuf {
        let name = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        let home = self.get(name).map(PathBuf::from);
        home.or_else(std::env::home_dir).unwrap_or_default()
    }

    /// The folder that `name` points at, or else `default` under the home folder.
    pub fn folder(&self, name: &str, default: &str) -> PathBuf {
        self.get(name).map_or_else(|| self.home().join(default), |path| self.expand(path))
    }

    pub fn temp_folder(&self) -> PathBuf {
        if cfg!(windows) {
            return self.get("TMP").map_or_else(std::env::temp_dir, PathBuf::from);
        }
        self.get("TMPDIR").unwrap_or("/tmp".as_ref()).into()
    }

    pub fn search_path(&self) -> Vec<PathBuf> {
        self.get("PATH").iter().flat_map(std::env::split_paths).collect()
    }

    /// Sets PATH, keeping only the first of any folder that is listed twice.
    pub fn set_search_path(&mut self, mut folders: Vec<PathBuf>) {
        let mut seen = std::collections::HashSet::new();
        folders.retain(|folder| seen.insert(folder.clone()));
        if let Ok(path) = std::env::join_paths(folders) {
            self.set("PATH", path);
        }
    }

    /// Resolves a leading `~`.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home().join(rest))
    }

    /// The other way round.
    pub fn shorten(&self, path: &Path) -> PathBuf {
        let below = path.strip_prefix(self.home());
        below.map_or_else(|_| path.to_owned(), |rest| Path::new("~").iter().chain(rest).collect())
    }

    /// Sets a variable for a space, and notes the user's own value for [`Self::outer_values`].
    pub fn redirect(&mut self, name: &str, value: impl Into<OsString>) {
        let (value, mut outer, mut inner) =
            (value.into(), self.noted(OUTER_VAR), self.noted(INNER_VAR));
        let text = |value: &OsString| value.to_string_lossy().into_owned();
        outer.entry(name.to_owned()).or_insert_with(|| self.0.get(&key(name)).map(text));
        inner.insert(name.to_owned(), Some(text(&value)));
        self.set(OUTER_VAR, serde_json::json!(outer).to_string());
        self.set(INNER_VAR, serde_json::json!(inner).to_string());
        self.set(name, value);
    }

    /// What each variable that still holds a redirect was outside the space. `None` stands for unset.
    ///
    /// A `sennight` started inside a space restores these, or it would take the space's
    /// folders for the user's. Any other value is one that the user has chosen since.
    pub fn outer_values(&self) -> BTreeMap<String, Option<String>> {
        let (mut outer, inner) = (self.noted(OUTER_VAR), self.noted(INNER_VAR));
        outer.retain(|name, _| {
            let now = self.get(name).unwrap_or_default().to_string_lossy();
            match inner.get(name).and_then(Option::as_deref) {
                Some("") => now.is_empty(),
                // A subfolder of ours is as short-lived.
                Some(ours) => now.contains(ours),
                None => true,
            }
        });
        outer.extend([OUTER_VAR, INNER_VAR].map(|name| (name.to_owned(), None)));
        outer
    }

    fn noted(&self, variable: &str) -> BTreeMap<String, Option<String>> {
        let json = self.get(variable).and_then(OsStr::to_str);
        json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(k, v)| (key(k), v.into())).collect())
    }
}

/// The names alone, since a value may be a secret.
impl std::fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}

fn is_among(name: &OsStr, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.as_encoded_bytes().starts_with(start.as_bytes()),
        None => name == *pattern,
    })
}

/// Windows ignores letter case in variable names.
fn key(name: impl Into<OsString>) -> OsString {
    let name = name.into();
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(windows)]
    #[test]
    fn the_accounts_variables_are_not_this_processs() {
        // The tests run with a throwaway home.
        let (account, own) =
            (Environment::of_the_account().unwrap(), Environment::of_this_process());
        assert!(account.home().is_dir() && !account.search_path().is_empty());
        assert_ne!(account.home(), own.home());
    }

    #[test]
    fn an_outer_value_comes_back_only_where_the_redirect_still_stands() {
        for (now, is_restored) in
            [("/ram/a", true), ("/ram/a/sub", true), ("/second/account", false), ("", false)]
        {
            let mut env = Environment::from_iter([("FOLDER", "/first/account")]);
            env.redirect("FOLDER", "/ram/a");
            env.set("FOLDER", now);

            let expected = is_restored.then(|| Some("/first/account".to_owned()));
            assert_eq!(env.outer_values().remove("FOLDER"), expected, "{now}");
        }
    }
}
