use super::*;

#[test]
fn every_agents_chats_are_listed_with_title_project_and_time() {
    let home = Home::new();
    home.claude(&uuid(1), &["one", "a", "b", "c"]);
    home.codex(&uuid(2), json!({}), &["two", "a", "b"]);
    home.gemini(&uuid(3), &["three", "a"]);
    home.opencode(&ses(4), None, &["four"]);

    let chats = home.list(None).chats;

    let shown: Vec<_> = chats.iter().map(|c| (c.agent.as_str(), c.title.as_str())).collect();
    assert_eq!(
        shown,
        [("claude", "one"), ("codex", "two"), ("gemini", "three"), ("opencode", "four")]
    );
    assert!(chats.iter().all(|chat| chat.folder == Some("/work".into())));
    assert_eq!(chats[0].last_activity.to_string(), time(3));
    let page = home
        .earlier
        .list(
            &Wanted { limit: Some(1), skip: [uuid(1)].into(), ..Wanted::default() },
            &Job::default(),
        )
        .unwrap();
    assert_eq!((page.total, &page.chats[..]), (3, &chats[1..2]));
}

#[test]
fn a_moved_folder_is_followed() {
    let moved = [
        ("CLAUDE_CONFIG_DIR", "a"),
        ("CODEX_HOME", "b"),
        ("GEMINI_CLI_HOME", "c"),
        ("XDG_DATA_HOME", "d"),
    ];
    let home = Home::with(&moved);
    home.claude(&uuid(1), &["one"]);
    home.codex(&uuid(2), json!({}), &["two"]);
    home.gemini(&uuid(3), &["three"]);
    home.opencode(&ses(4), None, &["four"]);
    assert_eq!(home.ids(None).len(), 4);

    fs::create_dir(home.path("c")).unwrap();
    for (from, to) in
        [(".claude", "a"), (".codex", "b"), (".gemini", "c/.gemini"), (".local/share", "d")]
    {
        fs::rename(home.path(from), home.path(to)).unwrap();
    }

    home.earlier.rescan();
    assert_eq!(home.ids(None).len(), 4);
}

#[test]
fn a_chosen_name_beats_the_first_prompt() {
    let home = Home::new();
    let names = [
        json!({"type": "custom-title", "customTitle": "Old"}),
        json!({"type": "custom-title", "customTitle": "Mine\u{1b}\n[0m"}),
        json!({"type": "ai-title", "aiTitle": "Suggested"}),
    ];
    append(&home.claude(&uuid(1), &["one"]), lines(names));
    home.codex(&uuid(2), json!({}), &["two"]);
    home.write(
        ".codex/session_index.jsonl",
        lines([json!({"id": uuid(2), "thread_name": "Named"})]),
    );
    append(&home.gemini(&uuid(3), &["three"]), lines([json!({"$set": {"summary": "Summed"}})]));

    let titles: Vec<_> = home.list(None).chats.into_iter().map(|chat| chat.title).collect();

    assert_eq!(titles, ["Mine [0m", "Named", "Summed"]);
}

#[test]
fn a_command_that_asks_nothing_is_the_title_only_if_nothing_else_was_typed() {
    let home = Home::new();
    let request = "<command-message>review</command-message>\n<command-name>/review</command-name>\n\
                   <command-args>my branch</command-args>";
    let setting = "<command-name>/model</command-name>\n<command-message>model</command-message>";
    home.claude(&uuid(1), &[setting, "ok", "<system-reminder>x</system-reminder>", "ok", "typed"]);
    home.claude(&uuid(2), &[request, "Shall I?", "yes"]);
    home.claude(&uuid(3), &[setting, "ok"]);
    home.claude(&uuid(4), &["<bash-input>ls</bash-input>"]);

    let titles: Vec<_> = home.list(None).chats.into_iter().map(|chat| chat.title).collect();

    assert_eq!(titles, ["typed", "/review my branch", "/model", "!ls"]);
    assert_eq!(home.said(&uuid(2)), ["/review my branch", "Shall I?", "yes"]);
}

#[test]
fn sub_agents_belong_to_their_parent() {
    let home = Home::new();
    home.claude(&uuid(1), &["parent"]);
    home.write(
        format!(".claude/projects/-work/{}/subagents/agent-a.jsonl", uuid(1)),
        claude(&uuid(1), &["helper"]),
    );
    home.write(".claude/projects/-work/agent-b.jsonl", claude(&uuid(1), &["old helper"]));
    home.codex(&uuid(2), json!({}), &["parent"]);
    let spawned = json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": uuid(2)}}}});
    home.codex(&uuid(12), spawned, &["middle"]);
    home.codex(&uuid(22), json!({"parent_thread_id": uuid(12)}), &["helper"]);
    home.gemini(&uuid(3), &["parent"]);
    home.write(
        format!(".gemini/tmp/work/chats/{}/x.jsonl", uuid(3)),
        gemini(&uuid(13), &["helper"]),
    );
    home.opencode(&ses(4), None, &["parent"]);
    home.opencode(&ses(14), Some(&ses(4)), &["helper"]);

    let parents = [uuid(1), uuid(2), uuid(3), ses(4)];
    assert_eq!(home.ids(None), parents);
    assert_eq!(home.ids(Some("helper")), parents);
    assert_eq!(home.ids(Some("old helper")), [uuid(1)]);
}

#[test]
fn a_session_in_which_nothing_was_said_is_not_a_chat() {
    let home = Home::new();
    home.write(".claude/projects/-work/empty.jsonl", "");
    home.write(".claude/projects/-work/half.jsonl", r#"{"type":"us"#);
    home.write(".claude/projects/-work/idle.jsonl", lines([json!({"type": "permission-mode"})]));
    home.gemini(&uuid(3), &["<session_context>\nThis is the Gemini CLI.</session_context>"]);
    home.opencode(&ses(4), None, &[]);

    let list = home.list(None);

    assert_eq!((list.chats, list.unreadable), (vec![], vec![]));
}

#[cfg(unix)]
#[test]
fn an_unreadable_file_is_named_and_hides_no_other() {
    let home = Home::new();
    home.claude(&uuid(1), &["fine"]);
    let binary = home.write(".claude/projects/-work/binary.jsonl", b"\x00\xff\x01\n\x02");
    let dangling = home.path(".claude/projects/-work/dangling.jsonl");
    std::os::unix::fs::symlink("nowhere", &dangling).unwrap();
    std::os::unix::fs::symlink(".", home.path(".claude/projects/-work/loop")).unwrap();
    let socket = home.path(".claude/projects/-work/socket.jsonl");
    std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let cut = home.write(".gemini/tmp/work/chats/session-cut.json", r#"{"messages": ["#);
    let database = home.write(OPENCODE_DB, "not a database, but long enough to have a header");

    for text in [None, Some("fine")] {
        let list = home.list(text);
        assert_eq!(list.total, 1);
        let named: Vec<_> = list.unreadable.iter().map(|note| &note.path).collect();
        assert_eq!(named, [&binary, &dangling, &socket, &cut, &database]);
    }
    fs::remove_file(binary).unwrap();
    assert_eq!(home.list(None).unreadable.len(), 4);
}

#[test]
fn reading_a_database_changes_no_file_and_never_holds_up_its_owner() {
    let home = Home::new();
    home.opencode(&ses(1), None, &["first"]);
    let before = fs::read(home.path(OPENCODE_DB)).unwrap();
    assert_eq!(home.ids(Some("first")), [ses(1)]);
    assert_eq!(home.said(&ses(1)), ["first"]);
    assert_eq!(fs::read(home.path(OPENCODE_DB)).unwrap(), before);
    assert_eq!(fs::read_dir(home.path(".local/share/opencode")).unwrap().count(), 1);

    let owner = home.opencode(&ses(2), None, &["in the log"]);
    owner.execute_batch("BEGIN IMMEDIATE").unwrap();
    add_opencode_turn(&owner, &ses(2), 1, "not committed");
    assert_eq!(home.said(&ses(2)), ["in the log"]);
    owner.execute_batch("COMMIT").unwrap();
    assert_eq!(home.said(&ses(2)), ["in the log", "not committed"]);
}

#[test]
fn records_in_which_no_chat_is_found_are_named_as_a_change_of_format() {
    let unknown = lines([json!({"who": "me", "says": "hi"}), json!({"who": "it", "says": "ho"})]);
    let renamed = lines([json!({"type": "turn", "role": "assistant", "text": "ho"})]);
    for (place, records, title) in [
        (".qwen/projects/-work", claude(&uuid(1), &["hi", "ho"]), "Qwen Code"),
        (".qwen/conversations/2027", claude(&uuid(1), &["hi", "ho"]), "Qwen Code"),
        (".claude/projects/-work", renamed, "Claude Code"),
        (".gemini/tmp/work/chats", unknown, "Gemini CLI"),
    ] {
        let home = Home::new();
        assert_eq!(home.list(None).unreadable, []);
        for n in [1, 2] {
            home.write(format!("{place}/{}.jsonl", uuid(n)), &records);
        }

        let [note] = &home.list(None).unreadable[..] else { panic!("{place}") };

        assert!(note.reason.starts_with(&format!("{title}'s format has changed")), "{note:?}");
        assert!(note.reason.contains("2 files"));
    }
}
