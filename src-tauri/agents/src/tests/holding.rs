//! A search covers every place that holds something of a chat, and Forget erases what it finds.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::*;

/// Too plain to be looked for in every byte.
const WORD: &str = "marmalade";
const KEY: &str = "key-4f9a-77c2-e01b";

fn compress(path: &Path) -> PathBuf {
    let packed = path.with_extension("jsonl.zst");
    // A frame for each line, as a writer that appends would leave it.
    let text = fs::read(path).unwrap();
    let frames = text.split_inclusive(|byte| *byte == b'\n');
    let frames = frames.flat_map(|line| compress_to_vec(line, CompressionLevel::Fastest));
    fs::write(&packed, frames.collect::<Vec<_>>()).unwrap();
    fs::remove_file(path).unwrap();
    packed
}

fn database(home: &Home, path: &str, statements: &str) {
    let path = home.write(path, fs::read(home.path(path)).unwrap_or_default());
    rusqlite::Connection::open(path).unwrap().execute_batch(statements).unwrap();
}

fn qwen(home: &Home, id: &str, prompt: &str) {
    let record = json!({"type": "user", "message": {"parts": [{"text": prompt}]}});
    home.write(format!(".qwen/projects/-work/chats/{id}.jsonl"), lines([record]));
}

/// Each writes a chat that holds the text in one place only, and returns its id.
const PLACES: &[fn(&Home, &str) -> String] = &[
    |home, text| {
        let file = json!({"type": "file", "content": {"file": {"content": text}}});
        append(&home.claude(&uuid(1), &["see"]), lines([json!({"attachment": file})]));
        uuid(1)
    },
    |home, text| {
        let call = json!({"type": "tool_use", "input": {"password": text}});
        append(&home.claude(&uuid(1), &["go"]), lines([json!({"message": {"content": [call]}})]));
        uuid(1)
    },
    |home, text| {
        home.claude(&uuid(1), &["go"]);
        home.write(format!(".claude/projects/-work/{}/tool-results/a.txt", uuid(1)), text);
        uuid(1)
    },
    |home, text| {
        home.claude(&uuid(1), &["go"]);
        let pasted = json!({"1": {"contentHash": "0123456789abcdef"}});
        let line = json!({"display": "[Pasted]", "pastedContents": pasted, "sessionId": uuid(1)});
        home.write(".claude/history.jsonl", lines([line]));
        home.write(".claude/paste-cache/0123456789abcdef.txt", text);
        uuid(1)
    },
    |home, text| {
        append(&home.claude(&uuid(1), &["go"]), lines([json!({"slug": "quiet-humming-otter"})]));
        home.write(".claude/plans/quiet-humming-otter.md", text);
        uuid(1)
    },
    |home, text| {
        home.claude(&uuid(1), &["go"]);
        let state = json!({"intent": text, "sessionId": uuid(1)});
        home.write(".claude/jobs/00000001/state.json", format!("{state:#}"));
        home.write(".claude/jobs/00000001/timeline.jsonl", lines([json!({"text": text})]));
        uuid(1)
    },
    |home, text| {
        let file = home.write(format!(".codex/attachments/{}/pasted-text.txt", uuid(7)), text);
        home.codex(&uuid(1), json!({}), &[&format!("Read {}", file.display())]);
        uuid(1)
    },
    |home, text| {
        home.opencode(&ses(1), None, &[text]);
        home.write(".local/state/opencode/prompt-stash.jsonl", lines([json!({"input": text})]));
        ses(1)
    },
    // The agent has cleared the transcript away.
    |home, text| {
        home.write(
            ".claude/history.jsonl",
            lines([json!({"display": text, "sessionId": uuid(1)})]),
        );
        uuid(1)
    },
    |home, text| {
        home.codex(&uuid(1), json!({}), &["go"]);
        home.write(format!(".codex/shell_snapshots/{}.1.sh", uuid(1)), format!("A={text}"));
        uuid(1)
    },
    |home, text| {
        compress(&home.codex(&uuid(1), json!({}), &["go", text]));
        uuid(1)
    },
    |home, text| {
        let (id, item) = (uuid(1), json!({"type": "agentMessage", "text": text}));
        let threads = format!(
            "CREATE TABLE threads AS SELECT '{id}' id, 'go' title, '/work' cwd, 1 updated_at, 'cli' source"
        );
        database(home, ".codex/state_5.sqlite", &threads);
        let items = format!(
            "CREATE TABLE thread_items AS SELECT '{id}' thread_id, 1 rollout_ordinal, '{item}' item_json"
        );
        database(home, ".codex/thread_history_1.sqlite", &items);
        assert_eq!(home.said(&id), [text]);
        id
    },
    |home, text| {
        let parts = json!([{"text": "see @a"}, {"text": text}]);
        let asked = json!({"type": "user", "content": parts, "displayContent": "see @a"});
        append(&home.gemini(&uuid(1), &[]), lines([asked]));
        uuid(1)
    },
    |home, text| {
        home.gemini(&uuid(1), &["go"]);
        let log = json!([{"sessionId": uuid(1), "message": format!("echo {text}")}]);
        home.write(".gemini/tmp/work/logs.json", format!("{log:#}"));
        home.write(".gemini/tmp/work/shell_history", format!("ls\necho {text}"));
        uuid(1)
    },
    |home, text| {
        qwen(home, &uuid(1), "go");
        let log = json!([{"sessionId": uuid(1), "message": format!("echo {text}")}]);
        home.write(".qwen/tmp/work/logs.json", log.to_string());
        home.write(
            ".qwen/tmp/work/shell_history",
            json!(["ls", format!("echo {text}")]).to_string(),
        );
        uuid(1)
    },
    |home, text| {
        qwen(home, &uuid(1), "@../.qwen/tmp/clipboard/clipboard-1767323045000-0.png What is it?");
        home.write(".qwen/tmp/clipboard/clipboard-1767323045000-0.png", text);
        uuid(1)
    },
    |home, text| {
        let (id, asked) = (ses(1), json!({"text": "go"}));
        let state = json!({"status": "completed", "content": [{"type": "text", "text": text}]});
        let reply = json!({"content": [{"type": "tool", "name": "read", "state": state}]});
        let tables = format!(
            "CREATE TABLE session_v2 AS SELECT '{id}' id, NULL parent_id, NULL title, '/work' directory, 1 time_updated;
             CREATE TABLE session_message (id, session_id, type, seq, time_created, data);
             INSERT INTO session_message VALUES ('a', '{id}', 'assistant', 2, 1, '{reply}'), ('b', '{id}', 'user', 1, 1, '{asked}')"
        );
        database(home, OPENCODE_DB, &tables);
        assert_eq!(home.said(&id), ["go".to_owned(), format!("read\n{text}")]);
        id
    },
    #[cfg(unix)]
    |home, text| {
        home.opencode(&ses(1), None, &["go"]);
        snapshot(home, &[text]);
        ses(1)
    },
    // Packed, where the first version is stored as a change to the second.
    #[cfg(unix)]
    |home, text| {
        home.opencode(&ses(1), None, &["go"]);
        let filler: String = (0..500).map(|n| format!("line {n}\n")).collect();
        let near = format!("{}{}", &text[..text.len() - 1], "-".repeat(99));
        let versions = [format!("{filler}{text}\n{filler}"), format!("{filler}{near}\n{filler}")];
        git(home, &snapshot(home, &[&versions[0], &versions[1]]), &["gc", "-q"]);
        ses(1)
    },
];

/// Only on Unix is git sure to be on the tests' PATH.
#[cfg(unix)]
fn git(home: &Home, repository: &Path, arguments: &[&str]) {
    let mut git = std::process::Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home.path(""));
    git.env("GIT_DIR", repository).env("GIT_WORK_TREE", home.path("work"));
    git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(arguments);
    assert!(git.current_dir(home.path("work")).output().unwrap().status.success(), "{arguments:?}");
}

#[cfg(unix)]
fn snapshot(home: &Home, versions: &[&str]) -> PathBuf {
    let repository = home.path(".local/share/opencode/snapshot/project/tree");
    fs::create_dir_all(&repository).unwrap();
    for text in versions {
        home.write("work/file", text);
        for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "a"]] {
            git(home, &repository, arguments);
        }
    }
    git(home, &repository, &["config", "core.worktree", "/work"]);
    fs::remove_file(home.path("work/file")).unwrap();
    repository
}

#[test]
fn text_in_any_place_finds_its_chat_and_goes_with_it() {
    for (n, place) in PLACES.iter().enumerate() {
        for text in [WORD, KEY] {
            let home = Home::new();
            home.claude(&uuid(9), &["another chat"]);
            let id = place(&home, text);

            let found = home.list(Some(text));

            assert_eq!(Vec::from_iter(found.chats.iter().map(|c| &c.id)), [&id], "{n} {text}");
            assert!(found.chats[0].snippet.as_ref().unwrap().contains(text));
            assert_eq!(found.unreadable, []);
            let receipt = home.forget(&id).unwrap();
            assert_eq!((receipt.chats, receipt.kept, receipt.failed), (1, vec![], vec![]), "{n}");
            let left = home.list(Some(text));
            assert_eq!((left.chats, left.elsewhere), (vec![], vec![]), "{n}");
            assert_eq!(forgetting::holding(&home, text), [""; 0].map(PathBuf::from), "{n}");
            assert_eq!(home.ids(None), [uuid(9)]);
        }
    }
}

#[test]
fn a_key_is_found_in_any_byte_and_a_word_only_where_it_was_said() {
    let home = Home::new();
    let both = format!("{WORD} {KEY}");
    home.codex(&uuid(1), json!({"base_instructions": {"text": both}}), &["go"]);
    append(&home.claude(&uuid(2), &["go"]), lines([json!({WORD: 1, KEY: 2})]));
    append(&home.claude(&uuid(3), &["go"]), lines([json!({"a": WORD, "requestId": KEY})]));
    home.claude(&uuid(4), &["go"]);
    home.write(format!(".claude/debug/{}.txt", uuid(4)), &both);
    append(&home.claude(&uuid(5), &["go"]), format!("{{\"a\": \"{KEY}"));

    home.gemini(&uuid(6), &[&format!("<session_context>{both}"), "", "go"]);

    assert_eq!(home.ids(Some(KEY)), [1, 2, 3, 4, 5, 6].map(uuid));
    for noise in [WORD, "2026", "0", "true", "null"] {
        assert_eq!(home.ids(Some(noise)), [""; 0], "{noise}");
    }
}

#[cfg(unix)]
#[test]
fn text_that_is_no_chats_is_named_and_no_sign_in_is_read() {
    let home = Home::new();
    home.claude(&uuid(1), &["go"]);
    home.opencode(&ses(2), None, &["go"]);
    let account = format!("CREATE TABLE account AS SELECT '{KEY}' access_token");
    home.opencode(&ses(3), None, &["go"]).execute_batch(&account).unwrap();
    for sign_in in [".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".gemini/.env"]
    {
        home.write(sign_in, json!({"primaryApiKey": KEY}).to_string());
    }
    let ownerless = [
        home.write(".claude/paste-cache/0123456789abcdef.txt", KEY),
        home.write(
            format!(".claude/projects/-work/{}/subagents/a.jsonl", uuid(7)),
            claude("", &[KEY]),
        ),
        home.write(".gemini/tmp/work/shell_history", KEY),
    ];
    // Two chats have worked there, so it is neither's.
    let objects = snapshot(&home, &[KEY]).join("objects");

    let found = home.list(Some(KEY));

    let named: Vec<_> = found.elsewhere.into_iter().map(|note| note.path).collect();
    assert_eq!((found.chats, &named[..3], named.len()), (vec![], &ownerless[..], 4));
    assert!(named[3].starts_with(objects));
}

#[test]
fn a_secret_is_masked_in_the_title_and_in_the_snippet_whatever_part_was_searched_for() {
    let mut random = fastrand::Rng::with_seed(1);
    let body: String = (0..36).map(|_| random.alphanumeric()).collect();
    let home = Home::new();
    home.claude(&uuid(1), &[&format!("Use {}_{body} for the till", "ghp")]);

    for text in [&body[..], &body[20..24], "use", "till"] {
        let chat = home.list(Some(text)).chats.remove(0);
        let masked = format!("Use ghp_••••{} for the till", &body[32..]);
        assert_eq!((&chat.title, chat.snippet.as_ref()), (&masked, Some(&masked)), "{text}");
    }
}

#[test]
fn a_store_that_cannot_be_read_is_named() {
    let home = Home::new();
    let packed = compress(&home.codex(&uuid(1), json!({}), &["go", KEY, "cut off"]));
    let whole = fs::read(&packed).unwrap();
    fs::write(&packed, &whole[..whole.len() - 20]).unwrap();
    let database = home.write(".codex/thread_history_9.sqlite", "not a database ".repeat(20));
    self::database(&home, OPENCODE_DB, "CREATE TABLE conversations (text)");

    let found = home.list(Some("absent"));

    let mut named: Vec<_> = found.unreadable.into_iter().map(|note| note.path).collect();
    named.sort();
    assert_eq!(named, [packed, database, home.path(OPENCODE_DB)]);
    assert_eq!(home.ids(Some(KEY)), [uuid(1)]);
}

#[test]
fn lines_are_found_wherever_they_lie_in_a_long_file() {
    let (home, text) = (Home::new(), "first line\nsecond \"line\"");
    home.claude(&uuid(1), &["go"]);
    // The first block that is read ends at 8 KB.
    for before in (8192 - 30..8192).step_by(3) {
        let output = format!("{}\n{text}\n", "x".repeat(before));
        home.write(format!(".claude/projects/-work/{}/tool-results/a.txt", uuid(1)), output);
        assert_eq!(home.ids(Some(text)), [uuid(1)], "{before}");
    }
}

#[test]
fn a_compressed_chat_reads_and_continues_as_it_did() {
    let home = Home::new();
    let path = home.codex(&uuid(1), json!({}), &["one", "two"]);
    assert_eq!(home.said(&uuid(1)), ["one", "two"]);
    compress(&path);

    assert_eq!(home.said(&uuid(1)), ["one", "two"]);
    let id = home.earlier.copy_for_continue(&uuid(1), &home.path("twin"), &home.path("")).unwrap();
    let copy =
        format!("twin/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{}.jsonl", id.unwrap());
    assert!(fs::read_to_string(home.path(copy)).unwrap().contains("two"));
}

#[test]
fn a_command_or_an_image_that_another_chat_has_too_stays_and_is_listed() {
    let home = Home::new();
    let image = home.write(".qwen/tmp/clipboard/clipboard-1767323045000-0.png", "");
    [1, 2].into_iter().for_each(|n| qwen(&home, &uuid(n), "@clipboard-1767323045000-0.png"));
    let typed = [(1, "both"), (1, "own"), (2, "both")];
    let log = typed.map(|(n, text)| json!({"sessionId": uuid(n), "message": text}));
    home.write(".qwen/tmp/work/logs.json", json!(log).to_string());
    let history = home.write(".qwen/tmp/work/shell_history", json!(["own", "both"]).to_string());

    let kept: Vec<_> = home.forget(&uuid(1)).unwrap().kept.into_iter().map(|k| k.path).collect();

    assert!(kept.contains(&image) && kept.contains(&history) && image.exists());
    assert_eq!(
        serde_json::from_slice::<Value>(&fs::read(history).unwrap()).unwrap(),
        json!(["both"])
    );
}
