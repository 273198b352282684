//! What a name says of a file that no recipe knows. A name that says nothing may be the user's work.

use std::path::Path;

/// Under the home folder: shells' start-up files, and git's settings.
pub const PLAIN: &[&str] = &[
    ".bash_aliases",
    ".bash_login",
    ".bash_logout",
    ".bash_profile",
    ".bashrc",
    ".profile",
    ".zlogin",
    ".zprofile",
    ".zshenv",
    ".zshrc",
    ".gitconfig",
    ".gitignore_global",
    ".config/git/attributes",
    ".config/git/config",
    ".config/git/ignore",
    ".config/fish/config.fish",
    ".config/fish/conf.d",
];

/// Under the home folder: packages that can be fetched again, and what the desktop notes down.
pub const STORES: &[&str] = &[
    ".bun/install/cache",
    ".cargo/git",
    ".cargo/registry",
    ".config/configstore",
    ".config/go/telemetry",
    ".config/pulse",
    ".dbus",
    ".gradle/daemon",
    ".ivy2",
    ".local/share/gvfs-metadata",
    ".local/share/pnpm/store",
    ".local/share/zoxide",
    ".m2/repository",
    ".node-gyp",
    ".npm",
    ".nuget/packages",
    ".nv",
    ".pki",
    ".pnpm-store",
    ".z",
    ".local/share/fish/generated_completions",
];

const RECORDS: &[&str] = &[
    "analytics",
    "cache",
    "cached",
    "caches",
    "chat",
    "chats",
    "checkpoints",
    "conversation",
    "conversations",
    "crashes",
    "debug",
    "hist",
    "history",
    "hsts",
    "lesshst",
    "lock",
    "locks",
    "log",
    "logs",
    "metrics",
    "netrwhist",
    "pid",
    "prompts",
    "pycache",
    "recent",
    "recently",
    "session",
    "sessions",
    "shada",
    "snapshots",
    "state",
    "stats",
    "telemetry",
    "temp",
    "threads",
    "tmp",
    "traces",
    "transcript",
    "transcripts",
    "viminfo",
    "zcompdump",
];
/// Exact names, which count even among skills and plugins.
const MARKERS: &[&str] = &[
    ".in_use",
    ".orphaned_at",
    ".system",
    ".gcs-sha",
    "__pycache__",
    "logs",
    ".cache",
    "FETCH_HEAD",
];
const RECORD_ENDINGS: &[&str] =
    &["jsonl", "lock", "log", "ndjson", "pid", "pyc", "swo", "swp", "tmp", "trace", "xbel"];
/// What a person writes, whatever it is called.
const SOURCE_ENDINGS: &[&str] = &[
    "bash", "cfg", "conf", "desktop", "el", "fish", "gpg", "ini", "js", "lua", "mjs", "py",
    "service", "sh", "toml", "ts", "vim", "yaml", "yml",
];
const SIGN_INS: &[&str] = &["auth", "credentials", "creds", "netrc", "oauth", "token", "tokens"];
/// A folder that holds one of these is of one piece, whatever its own files are called.
pub const PACKAGE_FILES: &[&str] =
    &[".git", "SKILL.md", "__init__.py", "bin", "node_modules", "package.json", "pyvenv.cfg"];

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
}

fn words(name: &str) -> Vec<String> {
    let words =
        name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

pub fn is_surely_a_record(path: &Path) -> bool {
    MARKERS.contains(&name(path).as_str()) || ends_in(path, RECORD_ENDINGS)
}

/// A folder goes by its last word: `file-history` is a record, and `history-viewer` is not.
pub fn is_likely_a_record(path: &Path, is_folder: bool) -> bool {
    let words = words(&name(path));
    let telling = words.iter().rev().take(if is_folder { 1 } else { usize::MAX });
    let says_so = |word: &String| RECORDS.contains(&word.as_str()) || word.ends_with("history");
    let has_id =
        || name(path).as_bytes().windows(36).any(|id| uuid::Uuid::try_parse_ascii(id).is_ok());
    is_surely_a_record(path) || !is_source(path) && (telling.into_iter().any(says_so) || has_id())
}

pub fn is_source(path: &Path) -> bool {
    ends_in(path, SOURCE_ENDINGS)
}

pub fn is_sign_in(path: &Path) -> bool {
    let is_data = path.extension().is_none() || ends_in(path, &["json", "toml", "yaml", "yml"]);
    let stem = words(&path.file_stem().unwrap_or_default().to_string_lossy());
    let says_so = stem.last().is_some_and(|word| SIGN_INS.contains(&word.as_str()));
    is_data && (says_so || os::files::parent(path).ends_with("credentials"))
}

/// A key whose value a program changes by itself, such as `updatedAt`, `last_check` or `tipShown`.
pub fn is_bookkeeping(key: &str) -> bool {
    let lower = key.to_lowercase();
    key.ends_with("At")
        || ["_at", "timestamp", "count", "shown", "done"].iter().any(|end| lower.ends_with(end))
        || ["last", "updated"].iter().any(|start| lower.starts_with(start))
}
