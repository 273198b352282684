use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use history::{Choice, Job};
use serde_json::json;

use super::{Home, OPENCODE_DB, append, claude, codex, gemini, lines, ses, uuid};

const SECRET: &str = "the password is swordfish";

pub fn files(home: &Home) -> BTreeMap<PathBuf, Vec<u8>> {
    let walk = walkdir::WalkDir::new(home.path("")).into_iter().flatten();
    let files = walk.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap())).collect()
}

pub fn holding(home: &Home, text: &str) -> Vec<PathBuf> {
    let holds = |bytes: &[u8]| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    files(home).into_iter().filter(|(_, bytes)| holds(bytes)).map(|(path, _)| path).collect()
}

/// Writes a chat of each agent that keeps only files, with every kind of side file.
pub fn write_chats(home: &Home, n: u32, text: &str) {
    let add = |path: &str, record| {
        let old = fs::read_to_string(home.path(path)).unwrap_or_default();
        home.write(path, old + &lines([record]));
    };
    let id = uuid(n);
    home.claude(&id, &[text, "ok", &format!("{text} again")]);
    home.write(format!(".claude/projects/-work/agent-{n}.jsonl"), claude(&id, &[text]));
    home.write(format!(".claude/projects/-moved/{id}.jsonl"), claude(&id, &[text]));
    for side in ["projects/-work/{}/tool-results/a", "file-history/{}/a", "todos/{}-agent-1.json"] {
        home.write(format!(".claude/{}", side.replace("{}", &id)), text);
    }
    let plan = format!("plan-{n}");
    add(&format!(".claude/projects/-work/{id}.jsonl"), json!({"type": "system", "slug": plan}));
    home.write(format!(".claude/plans/{plan}.md"), text);
    home.write(format!(".claude/paste-cache/hash{n}.txt"), text);
    let pasted = json!({"1": {"contentHash": format!("hash{n}")}});
    add(
        ".claude/history.jsonl",
        json!({"display": text, "sessionId": id, "pastedContents": pasted}),
    );
    add(".claude/history.jsonl", json!({"display": format!("{text} again"), "project": "/work"}));

    let id = uuid(n + 1);
    home.codex(&id, json!({}), &[text]);
    home.codex(&uuid(n + 5), json!({"parent_thread_id": id}), &[text]);
    add(".codex/history.jsonl", json!({"session_id": id, "text": text}));
    add(".codex/session_index.jsonl", json!({"id": id, "thread_name": text}));

    let id = uuid(n + 2);
    home.gemini(&id, &[text]);
    home.write(format!(".gemini/tmp/work/chats/{id}/sub.jsonl"), gemini(&uuid(n + 6), &[text]));
    home.write(format!(".gemini/tmp/work/tool-outputs/session-{}/a", uuid(n + 6)), text);
    let report = json!({"context": [{"role": "user", "parts": [{"text": text}]}]});
    home.write(format!("tmp/gemini-client-error-{n}.json"), report.to_string());

    let (id, storage) = (ses(n), ".local/share/opencode/storage");
    home.write(format!("{storage}/session/p/{id}.json"), json!({"id": id}).to_string());
    let message = json!({"id": format!("msg{n}"), "role": "user"});
    home.write(format!("{storage}/message/{id}/m.json"), message.to_string());
    home.write(
        format!("{storage}/part/msg{n}/p.json"),
        json!({"type": "text", "text": text}).to_string(),
    );
    add(".local/state/opencode/prompt-history.jsonl", json!({"input": text}));
}

#[test]
fn forgetting_leaves_the_files_as_if_the_chat_had_never_been() {
    let home = Home::new();
    write_chats(&home, 10, "an innocent question");
    let before = files(&home);
    write_chats(&home, 20, SECRET);

    for id in [uuid(20), uuid(21), uuid(22), ses(20)] {
        let untouched = files(&home);
        let choice = Choice::of(std::slice::from_ref(&id));
        let plan = home.earlier.forget_plan(&choice, &Job::default()).unwrap();
        assert_eq!(files(&home), untouched);

        let receipt = home.forget(&id).unwrap();

        assert_eq!((receipt.chats, receipt.failed, receipt.kept), (1, vec![], vec![]));
        assert_eq!(receipt.files, plan.files);
        let now = files(&home);
        for (path, _) in untouched.iter().filter(|(path, old)| now.get(*path) != Some(old)) {
            assert!(plan.erases.iter().any(|note| path.starts_with(&note.path)), "{path:?}");
        }
    }
    assert_eq!(files(&home), before);
    assert_eq!(home.forget(&uuid(20)).unwrap_err().code, model::Code::NotFound);
}

#[test]
fn a_transcript_with_an_odd_id_takes_nothing_else_with_it() {
    let home = Home::new();
    home.write(".claude/projects/-work/memory/notes.md", "mine");
    home.gemini(&uuid(1), &["mine"]);
    let before = files(&home);
    home.claude("memory", &[SECRET]);
    home.write(".gemini/tmp/work/chats/a.jsonl", gemini("chats", &[SECRET]));
    home.write(".gemini/tmp/work/chats/b.jsonl", gemini("../..", &[SECRET]));
    home.write(".local/share/opencode/storage/session/p/c.json", json!({"id": ".."}).to_string());

    for id in ["memory", "chats", "../..", ".."] {
        assert_eq!(home.forget(id).unwrap().chats, 1);
    }

    assert_eq!(files(&home), before);
}

#[test]
fn what_is_not_provably_the_chats_is_kept_and_named() {
    let home = Home::new();
    home.claude(&uuid(1), &[SECRET]);
    let fork = home.claude(&uuid(2), &[SECRET, "ok"]);
    let history = home
        .write(".claude/history.jsonl", lines([json!({"display": SECRET, "project": "/work"})]));
    let backup = home.write(format!(".claude/my-backup-of-{}", uuid(1)), "");
    let note = home.write(".claude/projects/-work/memory/notes.md", format!("see {}", uuid(1)));

    let receipt = home.forget(&uuid(1)).unwrap();

    let mut kept: Vec<_> = receipt.kept.into_iter().map(|note| note.path).collect();
    kept.sort();
    assert_eq!(kept, [history, backup, fork, note]);
    assert_eq!(files(&home).into_keys().collect::<Vec<_>>(), kept);
}

#[cfg(unix)]
#[test]
fn links_are_not_followed_and_a_linked_history_stays_linked_and_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::new();
    let mine = home.write("mine/file", "mine");
    let moved = home.write("mine/chat", claude(&uuid(1), &[SECRET]));
    let history = home.write("mine/history", lines([json!({"sessionId": uuid(1)}), json!({})]));
    fs::set_permissions(&history, fs::Permissions::from_mode(0o640)).unwrap();
    let side = home.write(format!(".claude/projects/-work/{}/a", uuid(1)), "");
    symlink(home.path("mine"), side.with_file_name("link")).unwrap();
    fs::create_dir(home.path(".claude/file-history")).unwrap();
    symlink(home.path("mine"), home.path(".claude/file-history").join(uuid(1))).unwrap();
    symlink(&moved, home.path(format!(".claude/projects/-work/{}.jsonl", uuid(1)))).unwrap();
    symlink(&history, home.path(".claude/history.jsonl")).unwrap();

    let receipt = home.forget(&uuid(1)).unwrap();

    assert_eq!((receipt.chats, &receipt.kept[0].path), (1, &moved.canonicalize().unwrap()));
    assert_eq!(files(&home).into_keys().collect::<Vec<_>>(), [moved, mine, history.clone()]);
    assert_eq!(fs::read_to_string(home.path(".claude/history.jsonl")).unwrap(), "{}\n");
    assert_eq!(history.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_text_leaves_a_databases_freed_pages_too() {
    let home = Home::new();
    home.opencode(&ses(1), None, &["keep me"]);
    let database = home.opencode(&ses(2), None, &[&SECRET.repeat(2000), "ok"]);
    database.execute("UPDATE part SET data = '{}' WHERE session_id = ?", [ses(2)]).unwrap();
    drop(database);
    home.opencode(&ses(3), Some(&ses(2)), &[SECRET]);
    assert_eq!(holding(&home, SECRET), [home.path(OPENCODE_DB)]);

    let receipt = home.forget(&ses(2)).unwrap();

    assert_eq!((receipt.chats, receipt.failed, receipt.kept), (1, vec![], vec![]));
    assert_eq!([SECRET, &ses(2), &ses(3)].map(|text| holding(&home, text).len()), [0; 3]);
    assert_eq!(home.said(&ses(1)), ["keep me"]);
}

#[test]
fn tool_output_that_opencode_never_named_goes_if_its_time_and_text_are_the_chats() {
    let home = Home::new();
    let printed = format!("{SECRET}\n").repeat(3000);
    let state = json!({"metadata": {"output": format!("...\n\n{}", &printed[50_000..])}});
    let part = json!({"type": "tool", "state": state});
    let message = json!({"time": {"created": 2_000_000, "completed": 3_000_000}});
    let change = format!("UPDATE part SET data = '{part}'; UPDATE message SET data = '{message}'");
    home.opencode(&ses(1), None, &["go"]).execute_batch(&change).unwrap();
    let write = |name: &str, text: &str, second| {
        let path = home.write(format!(".local/share/opencode/tool-output/{name}"), text);
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(second);
        fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
        path
    };
    let own = write("tool_own", &printed, 2500);
    let others = [
        write("tool_before", &printed, 1000),
        write("tool_meanwhile", &"another command\n".repeat(5000), 2500),
        write("tool_after", &printed, 4000),
    ];

    home.forget(&ses(1)).unwrap();

    assert!(!own.exists());
    assert!(others.iter().all(|path| path.exists()));
}

#[test]
fn what_codex_logged_with_no_thread_while_the_chat_ran_goes_too() {
    let home = Home::new();
    home.codex(&uuid(1), json!({}), &["go", SECRET]);
    let open = || rusqlite::Connection::open(home.path(".codex/logs_2.sqlite")).unwrap();
    let rows = format!(
        "CREATE TABLE logs (id INTEGER PRIMARY KEY, ts, target, thread_id, process_uuid,
                            feedback_log_body);
         INSERT INTO logs VALUES (1, 5, 'codex_tui', NULL, 'p', 'before'),
            (2, 10, 'core', '{0}', 'p', ''), (3, 15, 'codex_tui', NULL, 'q', 'push_delta: \"{SECRET}\"'),
            (4, 15, 'core', '{1}', 'p', 'another chat'), (5, 20, 'core', '{0}', 'p', ''),
            (6, 60, 'codex_tui', NULL, 'p', 'after')",
        uuid(1),
        uuid(2)
    );
    open().execute_batch(&rows).unwrap();

    home.forget(&uuid(1)).unwrap();

    let left: String =
        open().query_row("SELECT group_concat(id) FROM logs", [], |r| r.get(0)).unwrap();
    assert_eq!((left.as_str(), holding(&home, SECRET)), ("1,4,6", vec![]));
}

#[test]
fn what_another_terminal_of_codexs_server_logged_meanwhile_stays() {
    let home = Home::new();
    home.codex(&uuid(1), json!({}), &["go", "a \"reply\"\nof some length"]);
    home.codex(&uuid(2), json!({}), &["go"]);
    let open = || rusqlite::Connection::open(home.path(".codex/logs_2.sqlite")).unwrap();
    let rows = format!(
        r#"CREATE TABLE logs (id INTEGER PRIMARY KEY, ts, target, thread_id, process_uuid,
                              feedback_log_body);
           INSERT INTO logs VALUES (1, 10, 'core', '{0}', 's', ''), (2, 11, 'core', '{1}', 's', ''),
              (3, 11, 'codex_tui', NULL, 'p', 'push_delta: "a \"reply\"\nof"'),
              (4, 11, 'codex_tui', NULL, 'q', 'push_delta: "of a third chat"'),
              (5, 12, 'codex_tui', NULL, 'p', 'push_delta: " some length"')"#,
        uuid(1),
        uuid(2)
    );
    open().execute_batch(&rows).unwrap();
    let left = || open().query_row("SELECT group_concat(id) FROM logs", [], |row| row.get(0));

    assert_eq!(home.forget(&uuid(1)).unwrap().kept, []);
    assert_eq!(left().ok(), Some("2,4".to_owned()));

    // Its reply was cut short, so nothing tells which terminal showed it.
    let kept = home.forget(&uuid(2)).unwrap().kept;
    assert_eq!(kept[0].path, home.path(".codex/logs_2.sqlite"));
    assert_eq!(left().ok(), Some("4".to_owned()));
}

#[test]
fn a_database_that_is_open_elsewhere_is_refused() {
    let home = Home::new();
    let owner = home.opencode(&ses(1), None, &[SECRET]);

    let refusal = home.forget(&ses(1)).unwrap_err();

    assert!(refusal.message.contains("is busy"), "{refusal}");
    assert_eq!(home.said(&ses(1)), [SECRET]);
    drop(owner);
    assert_eq!(home.forget(&ses(1)).unwrap().chats, 1);
}

#[test]
fn an_unknown_schema_is_left_untouched_and_named() {
    let future = format!("CREATE TABLE recap AS SELECT '{}' AS of", ses(1));
    for change in [&future, "CREATE TABLE todo (owner)", "PRAGMA user_version = 2"] {
        let home = Home::new();
        home.opencode(&ses(1), None, &[SECRET]).execute_batch(change).unwrap();
        let before = files(&home);

        let receipt = home.forget(&ses(1)).unwrap();

        assert_eq!((receipt.chats, &receipt.failed[0].path), (0, &home.path(OPENCODE_DB)));
        assert!(files(&home) == before, "{change}");
    }
    let home = Home::new();
    home.opencode(&ses(1), None, &[SECRET]).execute_batch("CREATE TABLE themes (name)").unwrap();
    assert_eq!(home.forget(&ses(1)).unwrap().chats, 1);
}

#[test]
fn a_chat_that_a_fork_reads_from_is_refused_and_its_own_rewinds_go_with_it() {
    let home = Home::new();
    let base = |id: String| json!({"history_base": {"thread_id": id, "end_byte_offset": 9999}});
    let first = home.codex(&uuid(1), json!({}), &[SECRET]);
    let rewound =
        first.with_file_name(format!("rollout-2026-01-02T04-00-00-{}_{}.jsonl", uuid(1), uuid(5)));
    home.write(rewound, codex(&uuid(1), base(uuid(1)), &["again", "ok"]));
    home.codex(&uuid(2), base(uuid(5)), &["fork"]);
    let before = files(&home);

    assert!(home.forget(&uuid(1)).unwrap_err().message.contains(&uuid(2)));
    assert_eq!(files(&home), before);

    home.forget(&uuid(2)).unwrap();
    assert_eq!(home.said(&uuid(1)), [SECRET, "again", "ok"]);
    home.forget(&uuid(1)).unwrap();
    assert!(files(&home).is_empty());
}

#[test]
fn a_chat_stays_listed_until_a_failed_step_has_been_made_good() {
    let home = Home::new();
    home.gemini(&uuid(1), &[SECRET]);
    let half = format!(r#"[{{"sessionId": "{}", "message": "{SECRET}"}}"#, uuid(1));
    let log = home.write(".gemini/tmp/work/logs.json", half);

    let receipt = home.forget(&uuid(1)).unwrap();

    assert_eq!((receipt.chats, &receipt.failed[0].path), (0, &log));
    assert_eq!(home.list(None).chats[0].title, "Partly forgotten chat");
    append(&log, "]");
    assert_eq!(home.forget(&uuid(1)).unwrap().chats, 1);
    assert_eq!([SECRET, &uuid(1)].map(|text| holding(&home, text).len()), [0; 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_transcript_that_is_being_written_is_refused_and_one_being_read_is_not() {
    let home = Home::new();
    let path = home.codex(&uuid(1), json!({}), &[SECRET]);
    let writer = fs::File::options().append(true).open(&path).unwrap();
    assert!(home.forget(&uuid(1)).unwrap_err().message.contains("Codex is running"));

    drop(writer);
    let _reader = fs::File::open(&path).unwrap();
    assert_eq!(home.forget(&uuid(1)).unwrap().chats, 1);
}
