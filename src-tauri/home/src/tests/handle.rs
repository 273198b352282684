use super::*;
use crate::handle::Home;
use crate::outside::UsersFile;

#[test]
fn whatever_is_done_in_a_home_nothing_behind_its_links_changes() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let user = User::new();
        let files = ["real/a", "real/b/a", "real/b/b"].map(|name| user.write(name, "mine"));
        let home = Home::open(&user.home("h")).unwrap();
        let targets = [user.path("real"), files[0].clone(), "../user/real/b".into()];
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
        assert_eq!(walkdir::WalkDir::new(user.path("real")).into_iter().count(), 5, "seed {seed}");
    }
}

#[test]
fn a_file_that_has_changed_since_it_was_read_is_neither_replaced_nor_removed() {
    let user = User::new();
    let home = Home::open(&user.home("h")).unwrap();
    let file = UsersFile::read(&user.write("settings", "old")).unwrap();
    user.write("settings", "newer");

    assert!(file.replace(&home, b"ours", SystemTime::now(), "replaced").is_err());
    assert!(file.remove(&home, false, "removed").is_err());

    assert_eq!(read(user.path("settings")), "newer");
    assert!(handed_back(home.path()).kept.is_empty());
}
