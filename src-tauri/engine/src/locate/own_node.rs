//! The Node that Sennight fetches for a user who has none that is new enough.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use os::paths::Paths;

pub const VERSION: &str = "22.22.0";

/// A system, a processor, the end of its archive's name, and that archive's line in the release's
/// SHASUMS256.txt.
const ARCHIVES: [[&str; 4]; 5] = [
    [
        "linux",
        "x86_64",
        "linux-x64.tar.gz",
        "c33c39ed9c80deddde77c960d00119918b9e352426fd604ba41638d6526a4744",
    ],
    [
        "linux",
        "aarch64",
        "linux-arm64.tar.gz",
        "25ba95dfb96871fa2ef977f11f95ea90818c8fa15c0f2110771db08d4ba423be",
    ],
    [
        "macos",
        "x86_64",
        "darwin-x64.tar.gz",
        "5ea50c9d6dea3dfa3abb66b2656f7a4e1c8cef23432b558d45fb538c7b5dedce",
    ],
    [
        "macos",
        "aarch64",
        "darwin-arm64.tar.gz",
        "5ed4db0fcf1eaf84d91ad12462631d73bf4576c1377e192d222e48026a902640",
    ],
    [
        "windows",
        "x86_64",
        "win-x64.zip",
        "c97fa376d2becdc8863fcd3ca2dd9a83a9f3468ee7ccf7a6d076ec66a645c77a",
    ],
];

/// Its path on a mirror, and its SHA-256. `None` if none is pinned for this system.
pub fn archive() -> Option<(String, &'static str)> {
    let [.., end, sum] = ARCHIVES.into_iter().find(|[os, arch, ..]| (*os, *arch) == (OS, ARCH))?;
    Some((format!("v{VERSION}/node-v{VERSION}-{end}"), sum))
}

pub fn folder(paths: &Paths) -> PathBuf {
    paths.data.join("node").join(VERSION)
}

/// Where `node` and `npm` are in an unpacked archive.
pub fn programs(folder: &Path) -> PathBuf {
    if cfg!(windows) { folder.to_owned() } else { folder.join("bin") }
}
