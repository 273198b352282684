use super::*;

#[test]
fn search_finds_what_was_said_and_not_the_json_around_it() {
    let home = Home::new();
    let turns = ["Where is the Needle?", "In the haystack."];
    let path = home.claude(&uuid(1), &turns);
    let call = json!({"type": "tool_use", "name": "Read", "input": {"file_path": "/etc/motd"}});
    append(
        &path,
        lines([
            json!({"type": "assistant", "message": {"content": [call]}}),
            json!({"type": "attachment", "attachment": {"type": "skill_listing", "text": "boilerplate"}}),
        ]),
    );
    home.codex(&uuid(2), json!({"base_instructions": "boilerplate"}), &turns);
    home.gemini(&uuid(3), &turns);
    home.opencode(&ses(4), None, &turns);

    let found = home.list(Some(" HAYSTACK ")).chats;

    assert_eq!(found.len(), 4);
    assert!(found.iter().all(|chat| chat.snippet.as_deref() == Some("In the haystack.")));
    assert_eq!(home.ids(Some("/etc/motd")), [uuid(1)]);
    for noise in ["type", "text", "assistant", "file_path", "boilerplate", ".*", "\":\""] {
        assert_eq!(home.ids(Some(noise)), [""; 0], "{noise}");
    }
}

#[test]
fn whole_words_are_no_part_of_a_longer_one() {
    let home = Home::new();
    let whole =
        ["Ann", "to ANN's", "a\nann", "ann_lease.pdf", "\u{1b}[1mAnn", "给Ann写信", "cannot, Ann"];
    let parts =
        ["I cannot", "planning", "Anna", "Joann", "éann", "anné", "a\nplann", "ann2", "Ann…"];
    for (n, text) in (0..).zip(whole.iter().chain(&parts)) {
        home.claude(&uuid(n), &["go", text]);
    }
    let query = Query::new("Ann").unwrap().map(|query| query.whole_words(true));

    let found = home.earlier.list(&Wanted { query, ..Wanted::default() }, &Job::default());

    let ids = Vec::from_iter(found.unwrap().chats.into_iter().map(|chat| chat.id));
    assert_eq!(ids, Vec::from_iter((0..whole.len() as u32).map(uuid)));
    assert_eq!(home.ids(Some("Ann")).len(), whole.len() + parts.len());
}

#[test]
fn letters_in_a_picture_or_in_base64_are_no_match() {
    let (home, mut random) = (Home::new(), fastrand::Rng::with_seed(2));
    let mut noise = || String::from_iter((0..400).map(|_| random.alphanumeric()));
    let picture = format!("{}/Acme+Acme2024/{}", noise(), noise());
    let block = json!({"type": "image", "source": {"data": picture}});
    append(&home.claude(&uuid(1), &["go"]), lines([json!({"message": {"content": [block]}})]));
    home.claude(&uuid(2), &["go", &format!("it printed data:image/png;base64,{picture} to us")]);
    home.claude(&uuid(3), &["go"]);
    let file = [b"\x89PNG\r\n\x1a\n\0\0", &[b'\n'; 9000][..], b" Acme Acme2024 "].concat();
    home.write(format!(".claude/image-cache/{}/1.png", uuid(3)), file);
    home.claude(&uuid(4), &["go", &format!("{picture} is Acme's, as is Acme2024")]);

    assert_eq!([home.ids(Some("Acme")), home.ids(Some("Acme2024"))], [[uuid(4)], [uuid(4)]]);
}

#[test]
fn a_folders_name_is_matched_below_the_home_folder() {
    let home = Home::new();
    let record = json!({"type": "user", "cwd": home.path("clients/globex"), "message": "go"});
    home.write(format!(".claude/projects/a/{}.jsonl", uuid(1)), lines([record]));

    let found = home.list(Some("Globex")).chats.remove(0);

    assert_eq!(found.snippet.map(PathBuf::from), Some("~/clients/globex".into()));
    assert_eq!(found.found_in.as_deref(), Some(Query::FOLDER));
    assert_eq!(home.ids(Some(&history::disk::name_of(home.folder.path())[..6])), [""; 0]);
}

#[test]
fn a_snippet_from_a_long_output_is_that_of_its_whole_text() {
    let words = ["é\n", "\"a\"", "\\", "\u{1b}[0m", "日本", " ", " "];
    let (home, mut random) = (Home::new(), fastrand::Rng::with_seed(13));
    let query = Query::new("needle").unwrap().unwrap();
    for _ in 0..40 {
        let mut filler = || -> String {
            (0..random.usize(..1500)).map(|_| words[random.usize(..words.len())]).collect()
        };
        let text = format!("{}needle{}", filler(), filler());
        home.claude(&uuid(1), &["go", &text]);
        assert_eq!(home.list(Some("needle")).chats[0].snippet, query.snippet(&text));
    }
}

/// Spells `text` as some JSON writer might.
fn spell(text: &str, random: &mut fastrand::Rng) -> String {
    let letter = |letter: char| {
        let always_plain = letter.is_ascii_alphanumeric() || " -_.,:".contains(letter);
        let escaped = |units: &[u16], upper: bool| -> String {
            let one = |u: &u16| if upper { format!("\\u{u:04X}") } else { format!("\\u{u:04x}") };
            units.iter().map(one).collect()
        };
        match random.u8(..3) {
            0 if !always_plain => escaped(letter.encode_utf16(&mut [0; 2]), random.bool()),
            1 if letter == '/' => "\\/".to_owned(),
            _ => {
                let quoted = json!(letter).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
        }
    };
    text.chars().map(letter).collect()
}

#[test]
fn any_text_is_found_however_the_file_escapes_it_and_in_any_case() {
    let letters: Vec<_> = "abnu0 \"\\/\n\t<>&'.*([{$éÉжЖσΣ日本😀\u{2028}\u{1b}".chars().collect();
    let mut random = fastrand::Rng::with_seed(6);
    let home = Home::new();
    let said: Vec<Vec<char>> = (0..30)
        .map(|_| (0..20).map(|_| letters[random.usize(..letters.len())]).collect())
        .collect();
    for (n, text) in said.iter().enumerate() {
        let spelled = spell(&String::from_iter(text), &mut random);
        let record = claude("", &["#", "@"]).replace('@', &spelled);
        home.write(format!(".claude/projects/-work/{}.jsonl", uuid(n as u32)), record);
    }
    for _ in 0..120 {
        let start = random.usize(..16);
        let part = &said[random.usize(..said.len())][start..start + random.usize(1..5)];
        let query = String::from_iter(part).to_uppercase();
        if query.trim().is_empty() {
            continue;
        }
        let holds = |text: &[char]| String::from_iter(text).to_uppercase().contains(query.trim());
        let expected = (0..said.len()).filter(|n| holds(&said[*n])).map(|n| uuid(n as u32));
        assert_eq!(home.ids(Some(&query)), expected.collect::<Vec<_>>(), "{query:?}");
    }
}

#[test]
fn a_command_is_found_inside_json_inside_json() {
    let home = Home::new();
    let command = r#"grep "a\b" é"#;
    let arguments = json!({"command": ["sh", "-c", command]}).to_string();
    let call = json!({"type": "function_call", "name": "shell", "arguments": arguments});
    append(&home.codex(&uuid(1), json!({}), &["go"]), lines([call]));

    assert_eq!(home.ids(Some(command)), [uuid(1)]);
}

#[test]
fn an_endless_search_is_refused() {
    let home = Home::new();
    home.claude(&uuid(1), &["text"]);

    assert_eq!(home.list(Some(&"é\"".repeat(1000))).total, 0);
    assert!(Query::new(&"x".repeat(1 << 20)).err().unwrap().message.contains("2000 characters"));
}
