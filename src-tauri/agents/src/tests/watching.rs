use super::*;

impl Home {
    /// What the index holds from events alone.
    fn heard(&self) -> Vec<String> {
        let list = self.earlier.list(&Wanted::default(), &Job::default()).unwrap();
        list.chats.into_iter().map(|chat| chat.id).collect()
    }

    fn length(&self, id: &str) -> usize {
        self.earlier.read(id, None, None).map_or(0, |view| view.total)
    }
}

#[test]
fn a_chat_is_reported_as_it_appears_grows_and_vanishes_in_a_folder_made_later() {
    let home = Home::new();
    assert!(home.heard().is_empty());
    let id = uuid(1);
    type Writer<'a> = &'a dyn Fn(&[&str]) -> PathBuf;
    let writers: [Writer; 3] =
        [&|turns| home.claude(&id, turns), &|turns| home.codex(&id, json!({}), turns), &|turns| {
            home.gemini(&id, turns)
        }];
    for write in writers {
        write(&["one"]);
        home.wait_for_change(&id, || home.length(&id) == 1);
        let path = write(&["one", "two"]);
        home.wait_for_change(&id, || home.length(&id) == 2);
        fs::remove_file(path).unwrap();
        home.wait_for_change(&id, || home.heard().is_empty());
    }
}

#[test]
fn a_chat_in_a_database_is_followed() {
    let home = Home::new();
    assert!(home.heard().is_empty());
    let owner = home.opencode(&ses(1), None, &["one"]);
    home.wait_for_change(&ses(1), || home.length(&ses(1)) == 1);
    add_opencode_turn(&owner, &ses(1), 1, "two");
    home.wait_for_change(&ses(1), || home.length(&ses(1)) == 2);
    owner.execute("DELETE FROM session", []).unwrap();
    home.wait_for_change(&ses(1), || home.heard().is_empty());

    // Our own reads must not set off more reads.
    let quiet = (0..20).any(|_| home.changes.recv_timeout(Duration::from_secs(1)).is_err());
    assert!(quiet);
}

#[test]
fn a_folder_that_is_moved_away_and_replaced_is_followed() {
    let home = Home::new();
    home.claude(&uuid(0), &["one"]);
    assert_eq!(home.heard(), [uuid(0)]);
    for (n, folder) in (0..).zip([".claude/projects/-work", ".claude/projects", ".claude"]) {
        fs::rename(home.path(folder), home.path(format!("away{n}"))).unwrap();
        home.wait_for_change(&uuid(n), || home.heard().is_empty());
        home.claude(&uuid(n + 1), &["one"]);
        home.wait_for_change(&uuid(n + 1), || home.heard() == [uuid(n + 1)]);
    }
}
