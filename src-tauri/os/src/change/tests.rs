use std::fs;
use std::path::{Path, PathBuf};

use model::Receipt;

use super::*;

fn write(path: PathBuf, text: &str) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn whatever_is_done_in_a_home_nothing_behind_its_links_changes() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (user, own) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let real = user.path().join("real");
        let files = ["a", "b/a", "b/b"].map(|name| write(real.join(name), "mine"));
        let home = OwnFolder::open(own.path()).unwrap();
        let relative = Path::new("..").join(user.path().file_name().unwrap()).join("real/b");
        let targets = [real.clone(), files[0].clone(), relative];
        for _ in 0..20 {
            let path: PathBuf =
                (0..random.usize(1..4)).map(|_| ["a", "b"][random.usize(..2)]).collect();
            let target = &targets[random.usize(..3)];
            let _ = match random.usize(..7) {
                0 | 1 => home.link(target, &path),
                2 => home.write(&path, "theirs"),
                3 => home.append_line(path.to_str().unwrap(), "theirs"),
                4 => home.unlink(&path),
                5 => home.create_folder(path.join("new")),
                _ => home.swap_for_link(target, &path, &path.with_added_extension("held")),
            };
        }
        assert!(files.iter().all(|file| !file.is_symlink() && read(file) == "mine"), "seed {seed}");
        assert_eq!(walkdir::WalkDir::new(real).into_iter().count(), 5, "seed {seed}");
    }
}

#[test]
fn a_file_that_has_changed_since_it_was_read_is_neither_replaced_nor_removed() {
    let user = tempfile::tempdir().unwrap();
    let path = write(user.path().join("settings"), "old");
    let file = UsersFile::read(&path).unwrap();
    write(path.clone(), "new");

    let mut receipt = Receipt::default();
    assert!(file.replace(b"ours", OnReceipt::Counted(&mut receipt)).is_err());
    assert!(file.remove(false, OnReceipt::Counted(&mut receipt)).is_err());

    assert_eq!((read(&path).as_str(), receipt.files), ("new", 0));
    assert_eq!(crate::files::names(user.path()), ["settings"]);
}
