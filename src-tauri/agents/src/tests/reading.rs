use model::{Code, Status};

use super::*;

#[test]
fn an_untidy_file_reads_like_a_clean_one() {
    let turns = ["héllo \"there\"", "hi", "more"];
    let home = Home::new();
    let paths = [
        home.claude(&uuid(1), &turns),
        home.codex(&uuid(2), json!({}), &turns),
        home.gemini(&uuid(3), &turns),
    ];
    let clean = home.list(None).chats;
    let untidy: [fn(&str) -> String; 6] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
        |text| format!("{text}{{\"type\":\"user\",\"mess"),
        |text| text.replace('\n', "\n\n{\"type\":\"new\",\"message\":7}\n[1]\nrubbish\n"),
        |text| text.replace('é', "\\u00E9").replace("\":", "\" : "),
    ];
    let originals = paths.each_ref().map(|path| fs::read_to_string(path).unwrap());
    for change in untidy {
        for (path, original) in paths.iter().zip(&originals) {
            fs::write(path, change(original)).unwrap();
        }
        assert_eq!(home.list(None).chats, clean);
        (1..=3).for_each(|n| assert_eq!(home.said(&uuid(n)), turns));
        assert_eq!(home.ids(Some("HÉLLO \"")).len(), 3);
    }
}

#[test]
fn a_broken_character_does_not_cost_the_message() {
    let home = Home::new();
    let text = claude(&uuid(1), &["cut X emoji", "bad Y byte"]).replace('X', "\\ud83d");
    let bytes: Vec<_> = text.bytes().map(|byte| if byte == b'Y' { 0xff } else { byte }).collect();
    home.write(format!(".claude/projects/-work/{}.jsonl", uuid(1)), bytes);

    let said: Vec<_> = home.said(&uuid(1)).iter().map(|t| t.replace('\u{fffd}', "")).collect();

    assert_eq!(said, ["cut  emoji", "bad  byte"]);
}

#[test]
fn a_damaged_record_is_pointed_out() {
    let home = Home::new();
    append(&home.claude(&uuid(1), &["one"]), format!("{{\"cut\n{}", claude("", &["two"])));
    let joined = claude("", &["one", "two"]).replace('\n', "\r");
    let joined = home.write(".claude/projects/-work/joined.jsonl", joined);

    assert_eq!(home.list(None).unreadable[0].path, joined);
    let entries = home.pages(&uuid(1)).concat();
    assert!(matches!(entries[..], [Entry::User { .. }, Entry::Notice { .. }, Entry::User { .. }]));
}

#[test]
fn a_huge_line_is_whole_in_an_export_and_cut_in_a_page() {
    let home = Home::new();
    let long = "word ".repeat(600_000);
    home.claude(&uuid(1), &[&long, &long]);

    assert_eq!(home.list(None).chats[0].last_activity.to_string(), time(1));
    assert!(home.said(&uuid(1)) == [long.as_str(), &long]);
    let page = texts(&home.earlier.read(&uuid(1), None, None).unwrap().entries);
    assert!(page[0].len() < 300_000 && page[0].ends_with("read all of it.]"));
}

#[test]
fn pages_cover_the_chat_and_an_unknown_id_is_not_found() {
    let home = Home::new();
    let turns: Vec<_> = (0..1500).map(|n| n.to_string()).collect();
    home.claude(&uuid(1), &turns.iter().map(String::as_str).collect::<Vec<_>>());
    let page = |start, end| {
        let view = home.earlier.read(&uuid(1), start, end).unwrap();
        assert_eq!(view.total, 1500);
        assert_eq!(texts(&view.entries), turns[view.start..][..view.entries.len()]);
        view.start..view.start + view.entries.len()
    };

    assert!(home.earlier.watched().is_empty());
    assert_eq!(page(None, None), 1300..1500);
    assert_eq!(page(Some(3), Some(5)), 3..5);
    assert_eq!(page(None, Some(50)), 0..50);
    assert_eq!(page(Some(0), Some(usize::MAX)), 0..1000);
    assert_eq!(page(Some(usize::MAX), None), 1500..1500);
    assert_eq!(home.earlier.read("../x", None, None).unwrap_err().code, Code::NotFound);
    assert_eq!(home.earlier.watched(), [uuid(1)].into());
}

#[test]
fn a_tool_call_gets_its_result_when_that_is_written() {
    let home = Home::new();
    let block = |role: &str, block| lines([json!({"type": role, "message": {"content": [block]}})]);
    let path = home.claude(&uuid(1), &["go"]);
    let call = json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}});
    append(&path, block("assistant", call));
    let tool = || match &home.earlier.read(&uuid(1), None, None).unwrap().entries[..] {
        [_, Entry::Tool(tool)] => (tool.status, texts(&[Entry::Tool(tool.clone())]).concat()),
        other => panic!("{other:?}"),
    };
    assert_eq!(tool(), (Status::Pending, "ls".into()));

    let result =
        json!({"type": "tool_result", "tool_use_id": "t", "content": "no", "is_error": true});
    append(&path, block("user", result));

    assert_eq!(tool(), (Status::Failed, "ls\nno".into()));
}

#[test]
fn a_message_recorded_twice_is_shown_once_and_one_said_twice_twice() {
    let home = Home::new();
    let echo =
        lines([json!({"type": "event_msg", "payload": {"type": "user_message", "message": "go"}})]);
    let path = home.codex(&uuid(2), json!({}), &["go"]);
    let item = fs::read_to_string(&path).unwrap().lines().last().unwrap().to_owned();
    append(&path, format!("{echo}{echo}{item}\n"));
    let path = home.gemini(&uuid(3), &["go", "partial"]);
    append(&path, lines([json!({"id": "m1", "type": "gemini", "content": "whole"})]));

    assert_eq!(home.said(&uuid(2)), ["go", "go"]);
    assert_eq!(home.said(&uuid(3)), ["go", "whole"]);
}

#[test]
fn a_codex_fork_begins_with_its_sources_turns_and_is_copied_with_them() {
    let home = Home::new();
    let shared = codex(&uuid(1), json!({}), &["early", "ok"]).len();
    home.codex(&uuid(1), json!({}), &["early", "ok", "after the fork"]);
    let base = json!({"history_base": {"thread_id": uuid(1), "end_byte_offset": shared}});
    home.codex(&uuid(2), base, &["late"]);
    assert_eq!(home.said(&uuid(2)), ["early", "ok", "late"]);

    let private = Home::new();
    let copy = home.earlier.copy_for_continue(&uuid(2), &private.path(".codex"), &private.path(""));

    let copy = copy.unwrap().unwrap();
    assert_ne!(copy, uuid(2));
    assert_eq!(private.said(&copy), ["early", "ok", "late"]);
    assert!(private.ids(Some("after the fork")).is_empty());
}

#[test]
fn a_file_rewritten_in_place_is_read_afresh() {
    let home = Home::new();
    let page = || texts(&home.earlier.read(&uuid(1), None, None).unwrap().entries);
    for turns in [&["one", "two"][..], &["a much longer first prompt", "x", "y"], &["short"]] {
        home.claude(&uuid(1), turns);
        assert_eq!(page(), turns);
    }
}

#[test]
fn a_whole_chat_comes_uncut_in_pages_bounded_by_size_and_by_count() {
    let home = Home::new();
    let long = "x".repeat(400_000);
    let numbers: Vec<_> = (0..1100).map(|n| n.to_string()).collect();
    let turns: Vec<_> = [&long; 6].into_iter().chain(&numbers).map(String::as_str).collect();
    home.claude(&uuid(1), &turns);
    let database = home.opencode(&ses(2), None, &[]);
    database
        .execute_batch("CREATE INDEX m ON message (id); CREATE INDEX p ON part (message_id); BEGIN")
        .unwrap();
    turns.iter().enumerate().for_each(|(n, text)| add_opencode_turn(&database, &ses(2), n, text));
    database.execute_batch("COMMIT").unwrap();

    for id in [uuid(1), ses(2)] {
        assert!(home.said(&id) == turns);
        assert_eq!(Vec::from_iter(home.pages(&id).iter().map(Vec::len)), [3, 3, 1000, 100]);
        let past = home.earlier.page(&id, usize::MAX).unwrap();
        assert_eq!((past.total, past.entries, past.next), (1106, vec![], None));
    }
}

#[test]
fn a_page_can_start_inside_a_message_and_a_deleted_message_shifts_no_other() {
    let home = Home::new();
    let database = home.opencode(&ses(1), None, &["one", "two", "four", "five"]);
    let (message, part) = (format!("msg_{}_1", ses(1)), json!({"type": "text", "text": "three"}));
    let values = (message, ses(1), part.to_string());
    database.execute("INSERT INTO part VALUES ('z', ?, ?, ?)", values).unwrap();
    let from = |start| texts(&home.earlier.page(&ses(1), start).unwrap().entries);
    assert_eq!(from(2), ["three", "four", "five"]);

    database.execute("DELETE FROM message WHERE time_created = 0", []).unwrap();

    assert_eq!(from(3), ["four", "five"]);
    assert_eq!(from(0), ["two", "three", "four", "five"]);
}
