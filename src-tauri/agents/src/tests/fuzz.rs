//! Seeded. Each test stops at a fixed count of small inputs, which caps its time and memory.

use super::*;

const KEYS: &[&str] = &[
    "type",
    "message",
    "content",
    "text",
    "role",
    "payload",
    "id",
    "call_id",
    "tool_use_id",
    "input",
    "arguments",
    "output",
    "toolCalls",
    "result",
    "messages",
    "$set",
    "timestamp",
    "cwd",
    "history_base",
    "thread_id",
    "end_byte_offset",
    "parent_thread_id",
    "sessionId",
    "state",
];
const WORDS: &[&str] = &[
    "user",
    "assistant",
    "gemini",
    "message",
    "text",
    "tool",
    "tool_use",
    "tool_result",
    "response_item",
    "event_msg",
    "session_meta",
    "user_message",
    "function_call",
    "function_call_output",
    "",
    "é\"\\\n",
    "<command-name>",
    "{\"command\":1}",
    "../..",
];

fn value(random: &mut fastrand::Rng, depth: u8) -> Value {
    match random.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => json!(random.i64(..)),
        1 => Value::Null,
        2..=4 => json!(random.choice(WORDS)),
        5 => (0..random.u8(..3)).map(|_| value(random, depth - 1)).collect(),
        _ => record(random, depth - 1),
    }
}

fn record(random: &mut fastrand::Rng, depth: u8) -> Value {
    let mut record = json!({"type": random.choice(WORDS), "role": random.choice(&WORDS[..2])});
    for _ in 0..random.u8(..6) {
        let common = if random.bool() { 7 } else { KEYS.len() };
        record[KEYS[random.usize(..common)]] = value(random, depth);
    }
    record
}

/// Real records among made-up ones, with some bytes damaged.
fn damaged(clean: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut records: Vec<_> = clean.lines().map(|line| format!("{line}\n")).collect();
    for _ in 0..20 {
        records.insert(random.usize(..=records.len()), lines([record(random, 3)]));
    }
    let mut bytes = records.concat().into_bytes();
    for _ in 0..random.u8(..6) {
        let at = random.usize(..bytes.len());
        let noise = [vec![random.u8(..)], vec![], b"[".repeat(5000), b"\\ud800".to_vec()];
        bytes.splice(at..=at, random.choice(noise).unwrap());
    }
    bytes
}

#[test]
fn no_damaged_file_crashes_a_reader_or_hides_a_sound_chat() {
    let home = Home::new();
    home.claude(&uuid(9), &["sound"]);
    let turns = ["one", "two", "three"];
    let mut entries = 0;
    for seed in 0..150 {
        let random = &mut fastrand::Rng::with_seed(seed);
        for path in [
            home.claude(&uuid(1), &turns),
            home.codex(&uuid(2), json!({}), &turns),
            home.gemini(&uuid(3), &turns),
        ] {
            fs::write(&path, damaged(&fs::read_to_string(&path).unwrap(), random)).unwrap();
        }
        home.write(".gemini/tmp/work/chats/old.json", record(random, 4).to_string());
        for path in ["session/p/s.json", "message/user/m.json", "part/user/p.json"] {
            let mut document = record(random, 3);
            document["id"] = "user".into();
            home.write(format!(".local/share/opencode/storage/{path}"), document.to_string());
        }
        for chat in home.list(None).chats {
            entries += home.pages(&chat.id).concat().len();
            assert!(!chat.title.contains(char::is_control), "seed {seed}");
        }
        assert_eq!(home.ids(Some("sound")), [uuid(9)], "seed {seed}");
        home.list(Some("\""));
    }
    assert!(entries > 1500, "the inputs must reach the readers: {entries}");
}

#[test]
fn following_a_file_in_any_pieces_gives_what_reading_it_whole_does() {
    let home = Home::new();
    let turns = ["one", "two", "three", "four"];
    let paths = [
        home.claude(&uuid(0), &turns),
        home.codex(&uuid(1), json!({}), &turns),
        home.gemini(&uuid(2), &turns),
    ];
    let clean = paths.each_ref().map(|path| fs::read_to_string(path).unwrap());
    paths.iter().for_each(|path| fs::remove_file(path).unwrap());
    let read = || Vec::from_iter(home.ids(None).iter().flat_map(|id| home.pages(id).concat()));
    // Files are far slower on Windows, and slower still under Wine.
    let (rounds, mut entries) = (if cfg!(windows) { 6 } else { 90 }, 0);
    for seed in 0..rounds {
        let random = &mut fastrand::Rng::with_seed(seed as u64);
        let path = &paths[seed % 3];
        let bytes = damaged(&clean[seed % 3], random);
        fs::write(path, "").unwrap();
        let mut followed = Vec::new();
        for piece in bytes.chunks(random.usize(20..400)) {
            append(path, piece);
            followed = read();
        }
        // Another file under the same name is read from its start.
        fs::rename(home.write("whole", bytes), path).unwrap();
        assert_eq!(followed, read(), "seed {seed}");
        entries += followed.len();
        fs::remove_file(path).unwrap();
    }
    assert!(entries > rounds * 10 / 3, "the inputs must reach the readers: {entries}");
}

#[test]
fn no_line_that_holds_a_prompt_is_passed_over() {
    let (random, mut prompts, mut passed_over) = (&mut fastrand::Rng::with_seed(1), 0, 0);
    let queued = json!({"type": "queued_command", "prompt": "go on"});
    let both = json!([{"type": "tool_result"}, {"type": "text", "text": "and then"}]);
    let rare = [
        json!({"type": "attachment", "attachment": queued}),
        json!({"type": "user", "message": {"role": "user", "content": both}}),
    ];
    for record in (0..5000).map(|_| record(random, 2)).chain(rare) {
        let line = record.to_string();
        for agent in HISTORIES.iter() {
            let items = agent.items(&history::json::Object::parse(&line).unwrap());
            let is_typed = |item: history::item::Item| matches!(item.into_entry(), Entry::User { text, .. } if !text.is_empty());
            let (holds, may) =
                (items.into_iter().any(is_typed), agent.may_hold_prompt(line.as_bytes()));
            assert!(may || !holds, "{} {line}", agent.name());
            (prompts, passed_over) = (prompts + u32::from(holds), passed_over + u32::from(!may));
        }
    }
    assert!(prompts > 50 && passed_over > 50, "{prompts} {passed_over}");
}
