//! What Claude Code does differently on each system.

use std::path::PathBuf;

use os::System;
use os::environment::Environment;

pub const CACHE: &str = "XDG_CACHE_HOME";

/// The variable that moves the logs of MCP servers, and what it stands for when it is unset.
pub fn cache(system: System) -> Option<(&'static str, &'static str)> {
    match system {
        System::Linux => Some((CACHE, ".cache")),
        System::MacOs => None,
        System::Windows => Some(("LOCALAPPDATA", "AppData/Local")),
    }
}

pub fn mcp_logs(system: System, user: &Environment) -> PathBuf {
    let caches = match cache(system) {
        Some((variable, default)) => user.folder(variable, default),
        None => user.home().join("Library/Caches"),
    };
    let own = caches.join("claude-cli-nodejs");
    if system == System::Windows { own.join("Cache") } else { own }
}

/// A project's key in `.claude.json`.
pub fn state_key(system: System, path: &str) -> String {
    if system == System::Windows { path.replace('\\', "/") } else { path.to_owned() }
}

/// As a permission rule must spell it: `/c/Users`, for `C:\Users`.
pub fn rule_path(system: System, path: &str) -> String {
    let path = state_key(system, path);
    match path.split_once(':').filter(|_| system == System::Windows) {
        Some((drive, rest)) => format!("/{}{rest}", drive.to_lowercase()),
        None => path,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claude::slug::slug;

    #[test]
    fn mcp_logs_follow_the_variable_that_a_space_moves() {
        let user = Environment::from_iter([("HOME", "/me"), ("USERPROFILE", "/me")]);
        for (system, usual) in [
            (System::Linux, "/me/.cache/claude-cli-nodejs"),
            (System::MacOs, "/me/Library/Caches/claude-cli-nodejs"),
            (System::Windows, "/me/AppData/Local/claude-cli-nodejs/Cache"),
        ] {
            assert_eq!(mcp_logs(system, &user), PathBuf::from(usual));
            let mut moved = user.clone();
            cache(system).inspect(|(variable, _)| moved.set(variable, "/space"));
            assert_eq!(mcp_logs(system, &moved).starts_with("/space"), system != System::MacOs);
        }
    }

    #[test]
    fn a_windows_path_is_spelled_as_each_of_its_files_does() {
        let project = os::files::plain(r"\\?\C:\Users\Me\app".into());
        let text = project.to_str().unwrap();
        assert_eq!(slug(&project), "C--Users-Me-app");
        assert_eq!(state_key(System::Windows, text), "C:/Users/Me/app");
        assert_eq!(rule_path(System::Windows, text), "/c/Users/Me/app");
        assert_eq!(rule_path(System::Linux, r"/a:b\c"), r"/a:b\c");
    }
}
