//! Paths as tables write them: from `~` or a variable, with `*` for any text in a name.

use std::path::{Path, PathBuf};

use crate::System;
use crate::environment::{COMMON_FOLDERS, Environment};

/// The variable that may move a path's start, where that is without it, and the rest of the path.
fn parts(text: &str) -> (Option<&str>, String, &str) {
    let (start, rest) = match text.strip_prefix("${").and_then(|it| it.split_once('}')) {
        Some((choice, rest)) => (choice, rest.trim_start_matches('/')),
        None if text.starts_with(['~', '$']) => text.split_once('/').unwrap_or((text, "")),
        None => (text, ""),
    };
    let common = |name: &str| COMMON_FOLDERS.into_iter().find(|(known, _)| *known == name);
    let known = match (start, System::THIS) {
        ("$APP" | "$LOCAL", System::MacOs) => Some(("", "Library/Application Support")),
        ("$APP", System::Windows) => Some(("APPDATA", "AppData/Roaming")),
        ("$LOCAL", System::Windows) => Some(("LOCALAPPDATA", "AppData/Local")),
        ("$APP", _) => common("XDG_CONFIG_HOME"),
        ("$LOCAL", _) => common("XDG_DATA_HOME"),
        _ => start.strip_prefix('$').and_then(common),
    };
    let (variable, usual) = match (start.split_once(":-"), known) {
        (Some((variable, usual)), _) => (variable, usual.to_owned()),
        (_, Some((variable, usual))) => (variable, format!("~/{usual}")),
        _ => ("", start.to_owned()),
    };
    (Some(variable).filter(|name| !name.is_empty()), usual, rest)
}

/// The variables that may move such a path.
pub fn variables_in(text: &str) -> Vec<&str> {
    let inner = text.split_once(":-").filter(|(_, usual)| usual.starts_with('$'));
    parts(text).0.into_iter().chain(inner.and_then(|(_, usual)| parts(usual).0)).collect()
}

impl Environment {
    /// Where such a path is for this user. A folder that a variable has moved counts in its usual
    /// place too, if it is there.
    pub fn places(&self, text: &str) -> Vec<PathBuf> {
        let (variable, usual, rest) = parts(text);
        let is_nested = usual.starts_with('$') && text.starts_with("${");
        let usual = if is_nested { self.places(&usual) } else { vec![self.expand(usual)] };
        let below = |folder: &PathBuf| -> Vec<PathBuf> {
            if !rest.contains('*') {
                return vec![folder.iter().chain(Path::new(rest)).collect()];
            }
            let pattern = format!("{}/{rest}", glob::Pattern::escape(&folder.to_string_lossy()));
            glob::glob(&pattern).into_iter().flatten().flatten().collect()
        };
        let moved =
            variable.and_then(|name| std::path::absolute(self.expand(self.get(name)?)).ok());
        let at_usual = usual.iter().filter(|it| it.is_absolute()).flat_map(below);
        match moved.filter(|moved| usual.first() != Some(moved)) {
            Some(moved) => {
                below(&moved).into_iter().chain(at_usual.filter(|it| it.exists())).collect()
            }
            None => at_usual.collect(),
        }
    }
}
