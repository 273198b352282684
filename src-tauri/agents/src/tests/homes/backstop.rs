use std::collections::HashSet;

use super::*;

const ID: &str = "0a1b2c3d-4e5f-4061-8071-2a3b4c5d6e7f";

fn home_with_session(user: &User, id: &str) -> PathBuf {
    let home = user.crashed("a", "claude");
    record_session(&home, id).unwrap();
    home
}

fn run(home: &Path, watched: &[&str]) -> Receipt {
    let mut receipt = Receipt::default();
    let watched: HashSet<_> = watched.iter().map(ToString::to_string).collect();
    home::backstop(&RECIPES, home, &watched, &mut receipt);
    assert!(receipt.failed.is_empty());
    receipt
}

#[test]
fn the_transcripts_of_an_agent_that_ignored_the_redirect_go_and_no_other_name_does() {
    let user = User::new();
    let home = home_with_session(&user, ID);
    let escaped = [
        format!(".claude/projects/p/{ID}.jsonl"),
        format!(".claude/projects/p/{ID}/tool-results/a.txt"),
        format!(".codex/sessions/2026/01/02/rollout-1-{ID}.jsonl"),
    ];
    let others = [
        ".claude/projects/p/another-session.jsonl".to_owned(),
        format!(".claude/projects/p/{ID}.jsonl.bak"),
        format!(".claude/projects/p/{ID}.md"),
        format!(".claude/projects/p/{ID}-notes/a.txt"),
        format!(".codex/sessions/2026/{ID}/a.txt"),
        format!("project/{ID}.jsonl"),
    ];
    for path in escaped.iter().chain(&others) {
        user.write(path, "text");
    }

    assert_eq!(run(&home, &[]).files, 3);

    assert!(escaped.iter().all(|path| !user.path(path).exists()));
    assert!(!user.path(&format!(".claude/projects/p/{ID}")).exists());
    assert!(others.iter().all(|path| user.path(path).exists()));
    assert_eq!(run(&home, &[]).files, 0);
}

#[test]
fn a_file_born_before_its_session_is_kept_though_it_was_written_since() {
    let user = User::new();
    let old = user.write(&format!(".claude/projects/p/{ID}.jsonl"), "earlier");
    std::thread::sleep(Duration::from_millis(50));
    let home = home_with_session(&user, ID);
    write(&old, "earlier, and more");

    assert_eq!(run(&home, &[]).kept[0].path, old);
    assert!(old.exists());
}

#[test]
fn a_watched_chat_is_kept() {
    let user = User::new();
    let home = home_with_session(&user, ID);
    let watched = user.write(&format!(".claude/projects/p/{ID}.jsonl"), "text");
    assert_eq!(run(&home, &[ID]).kept[0].path, watched);
    assert!(watched.exists());
}

#[test]
fn what_a_link_points_to_is_kept() {
    let user = User::new();
    let home = home_with_session(&user, ID);
    let notes = user.write(&format!("notes/{ID}.jsonl"), "mine");
    let folder = user.path(&format!(".claude/projects/p/{ID}"));
    fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(user.path("notes"), folder.join("link")).unwrap();
    std::os::unix::fs::symlink(&notes, folder.with_extension("jsonl")).unwrap();
    std::os::unix::fs::symlink(user.path("notes"), user.path(".claude/projects/q")).unwrap();

    run(&home, &[]);

    assert_eq!(read(notes), "mine");
    assert!(!folder.exists());
}

#[test]
fn a_short_or_empty_session_id_matches_nothing() {
    let user = User::new();
    let home = home_with_session(&user, "0a1b");
    record_session(&home, "").unwrap();
    let other = user.write(&format!(".claude/projects/p/{ID}.jsonl"), "text");
    run(&home, &[]);
    assert!(other.exists());
}
