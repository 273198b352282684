//! Every key is made up here, at run time, so that none is in the source.

mod copies;
mod forms;
mod masking;

use fastrand::Rng;

use crate::shapes::SHAPES;
use crate::{Secret, Traces, find, find_all, mask, placeholder};

fn drawn(rng: &mut Rng, length: usize, alphabet: impl Fn(u8) -> bool) -> String {
    let letters: Vec<_> = (0..128).filter(|byte| alphabet(*byte) && *byte != b'.').collect();
    (0..length).map(|_| char::from(letters[rng.usize(..letters.len())])).collect()
}

fn random(rng: &mut Rng, length: usize) -> String {
    drawn(rng, length, |byte| byte.is_ascii_alphanumeric())
}

fn token(rng: &mut Rng) -> String {
    format!("ghp_{}", random(rng, 36))
}

fn private_key(rng: &mut Rng) -> (Vec<String>, String) {
    let lines = vec![random(rng, 64), random(rng, 64), random(rng, 64), random(rng, 10) + "=="];
    let title = |word: &str| format!("-----{word} EC PRIVATE KEY-----");
    let text = format!("{}\n{}\n{}", title("BEGIN"), lines.join("\n"), title("END"));
    (lines, text)
}

/// As it is typed, as a transcript holds it, and as a tool's arguments in a transcript do.
fn spellings(text: &str) -> [String; 3] {
    let json = |text: &str| serde_json::json!({ "text": text, "id": "next" }).to_string();
    [text.to_owned(), json(text), json(&json(text))]
}

fn secrets(text: &str) -> Vec<Secret> {
    find(text.as_bytes()).map(|found| found.secret(text.as_bytes())).collect()
}

#[track_caller]
fn assert_finds(text: &str, value: &str, kind: &str) {
    for text in spellings(text) {
        let found: Vec<_> = secrets(&text).into_iter().map(|s| (s.value, s.kind.name)).collect();
        assert_eq!(found, [(value.to_owned(), kind)], "in {text}");
    }
}

fn redacted(secret: &Secret, text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for trace in Traces::of(std::slice::from_ref(secret)).find(text.as_bytes()) {
        placeholder(&mut bytes[trace.span]);
    }
    String::from_utf8(bytes).unwrap()
}

#[test]
fn every_providers_key_is_found_whole_in_every_setting() {
    let settings =
        ["{}", "try {}.", "Made.\n{}\nKeep it", "A_TOKEN={}\n", "\x1b[1;32m{}\x1b[0m", "a\n-{}\n"];
    let rng = &mut Rng::with_seed(1);
    for shape in SHAPES {
        for (prefix, setting) in shape.prefixes.iter().flat_map(|p| settings.map(|s| (p, s))) {
            let key = format!("{prefix}{}", drawn(rng, *shape.length.start(), shape.alphabet));
            assert_finds(&setting.replace("{}", &key), &key, shape.kind.name);
        }
    }
}

#[test]
fn a_value_is_known_by_its_name_its_header_or_its_url() {
    let rng = &mut Rng::with_seed(2);
    let aws_id = format!("AKIA{},{{}}", drawn(rng, 16, |byte| byte.is_ascii_uppercase()));
    for (setting, kind) in [
        ("HOST=db\nDB_PASSWORD={}\nNAME=shop", "Password"),
        ("declare -x SESSION_SECRET=\"{}\"", "Secret"),
        ("{\"apiKey\": \"{}\"}", "API key"),
        ("\x1b[34m\"token\"\x1b[0m: \x1b[32m\"{}\"\x1b[0m", "Token"),
        ("GET /feed?access_token={}&page=2", "Token"),
        ("Server=db;Password={};Encrypt=true", "Password"),
        ("aws_secret_access_key = {}", "AWS secret key"),
        (&aws_id, "AWS secret key"),
        ("curl -H 'Authorization: Bearer {}' shop.test", "Authorization header"),
        ("redis://:{}@cache.internal:6379", "Password in a URL"),
    ] {
        let value = random(rng, 40);
        assert_finds(&setting.replace("{}", &value), &value, kind);
    }
    let chosen = ["Winter", "2031", "!"].concat();
    assert_finds(&format!("SMTP_PASS={chosen}"), &chosen, "Password");
    assert_finds(&format!("amqp://app:{chosen}@queue"), &chosen, "Password in a URL");
    let key = token(rng);
    assert_finds(&format!("https://me:{key}@git.test/a.git"), &key, "GitHub token");
}

#[test]
fn few_random_passwords_are_taken_for_words() {
    let rng = &mut Rng::with_seed(3);
    let missed = (0..2000).filter(|_| secrets(&format!("PASSWORD={}", random(rng, 16))).is_empty());
    assert!(missed.count() <= 10);
}

#[test]
fn a_private_key_is_the_same_secret_however_it_is_shown() {
    let (lines, text) = private_key(&mut Rng::with_seed(4));
    let each_line = |show: fn(usize, &str) -> String| {
        text.lines().enumerate().map(|(at, line)| show(at, line)).collect::<String>()
    };
    for shown in [
        text.clone(),
        each_line(|_, line| format!("{line}\r\n")),
        each_line(|_, line| format!("{line} ")),
        each_line(|_, line| format!("+{line}\n")),
        each_line(|at, line| format!("   {}\t{line}\n", at + 98)),
    ] {
        assert_finds(&shown, &lines.join("\n"), "Private key");
    }
}

#[test]
fn code_manuals_and_hashes_raise_no_alarm() {
    let rng = &mut Rng::with_seed(5);
    let hex = drawn(rng, 40, |byte| byte.is_ascii_hexdigit());
    for text in [
        &format!("GITHUB_TOKEN=ghp_{}", "x".repeat(36)),
        &format!("{{\"cacheKey\": \"{hex}\", \"nextPageToken\": \"{hex}\"}}"),
        &format!("token:latest@sha256:{hex}"),
        &format!("{}/AIza{}/", random(rng, 90), random(rng, 35)),
        &private_key(rng).1.replace("EC PRIVATE", "PUBLIC"),
        "API_KEY=your-api-key-here\nDB_PASSWORD=changeme\nTOKEN=${TOKEN}\nSECRET=<secret>",
        "postgres://user:password@localhost:5432/db https://shop.test:8443/a@b",
        "const password = await bcrypt2.hash(input, 10); token = process.env.OAUTH2_ACCESS_TOKEN",
        "const token = line.startsWith(x2) ? a : b; pbkdf2(password: Uint8Array); DEPTH_PASS: 0x0B96",
        "password: Option<Utf8String>, secret: settings.oauth2ClientSecretV2",
        "sk-learn-compatible-estimator-for-time-series-data npm_config_user_agent",
        "PASSWORD=$DB_PASSWORD_2 API_KEY=/run/secrets/api_key_2 OLDPWD=/home/me2",
        "\"password\": \"Must have 8 characters\"",
    ] {
        for text in spellings(text) {
            assert_eq!(mask(&text), text);
        }
    }
}

#[test]
fn a_mask_hides_a_key_even_when_it_is_cut_off() {
    let key = token(&mut Rng::with_seed(6));
    assert_eq!(mask(&format!("é {key}!")), format!("é ghp_••••{}!", &key[36..]));
    assert_eq!(mask(&format!("Use {}…", &key[..18])), "Use ghp_••••…");
    assert_eq!(mask(&mask(&key)), mask(&key));
}

#[test]
fn a_known_key_goes_whole_or_cut_off_and_its_neighbour_stays() {
    let rng = &mut Rng::with_seed(7);
    let key = token(rng);
    let secret = &secrets(&key)[0];
    let gone = |length: usize| format!("{:_<length$}", "REDACTED");
    for cut in 8..=key.len() {
        assert_eq!(redacted(secret, &format!("a {}\"", &key[..cut])), format!("a {}\"", gone(cut)));
    }
    assert_eq!(redacted(secret, &format!("…{}", &key[20..])), format!("…{}", gone(20)));
    let neighbour = format!("{}{}", &key[..30], random(rng, 10));
    assert_eq!(redacted(secret, &neighbour), neighbour);
    assert!(secrets(&format!("TOKEN={}", gone(40))).is_empty());
}

#[test]
fn the_words_of_a_password_stay_unless_they_are_marked_as_cut_off() {
    let secret = Secret::told("Wintergreen2031");
    assert_eq!(redacted(&secret, "Wintergreen oil"), "Wintergreen oil");
    assert_eq!(redacted(&secret, "is Wintergreen…"), "is REDACTED___…");
    assert_eq!(redacted(&Secret::told("abc123"), "abc123 fabc1234"), "REDACT fabc1234");
}

#[test]
fn any_text_is_overwritten_at_its_own_length_and_leaves_valid_json() {
    let rng = &mut Rng::with_seed(8);
    for _ in 0..300 {
        let odd = ["\"", "\\", "\n", "\t", "é", "🔑", " ", "n"];
        let middle: String = (0..4).map(|_| odd[rng.usize(..odd.len())]).collect();
        let (start, end) = (random(rng, 9), random(rng, 9));
        let value = format!("{start}{middle}{end}");
        for (depth, text) in spellings(&format!("a\n{value}\n")).iter().enumerate() {
            let mut new = redacted(&Secret::told(&value), text);
            assert!(new.len() == text.len() && !new.contains(&start) && !new.contains(&end));
            for _ in 0..depth {
                let record: serde_json::Value = serde_json::from_str(&new).unwrap();
                new = record["text"].as_str().unwrap().to_owned();
            }
        }
    }
}

#[test]
fn no_text_makes_it_panic() {
    let rng = &mut Rng::with_seed(9);
    let (key, block) = (token(rng), private_key(rng).1);
    let words = [
        &key,
        &block,
        "PASSWORD",
        "=",
        "\\",
        "\"",
        "\x1b[",
        "://",
        ":",
        "@",
        "é",
        "bearer ",
        "eyJ",
        ".",
        "SG.",
        "AKIA",
        "+",
        "-----END ",
        " ",
        "\\n",
        "key",
        "pw=",
        "login ",
        " -p",
        "mysql",
        "\\u00e9",
        "\\ud83d",
        "%C3",
        "&#x",
        ";",
        "<",
        ">",
        "(",
        ",",
        "|",
        "value",
        "@tcp(",
        "| sudo -S",
        "echo ",
        ":AA",
        "8Q~",
        ":5432:",
        "Xk7mQ2!zR9vT",
        "base64:",
        "\n1",
        "'",
    ];
    let traces =
        Traces::of(&[secrets(&key), secrets(&block), vec![Secret::told("éé=éé@éé")]].concat());
    for _ in 0..30_000 {
        let mut text = String::new();
        for _ in 0..rng.usize(..10) {
            let word = words[rng.usize(..words.len())];
            text += &word[..word.floor_char_boundary(rng.usize(..3 * word.len()))];
        }
        mask(&text);
        let spans: Vec<_> = find_all(text.as_bytes()).map(|found| found.span).collect();
        assert!(spans.is_sorted_by(|a, b| a.end <= b.start), "{text}");
        assert!(traces.find(text.as_bytes()).iter().all(|t| text.get(t.span.clone()).is_some()));
    }
}

#[test]
fn a_tokens_start_that_runs_into_other_text_goes_or_is_found_as_another_key() {
    let rng = &mut Rng::with_seed(10);
    for _ in 0..500 {
        let key = token(rng);
        let start = &key[..rng.usize(16..key.len())];
        let length = rng.usize(1..30);
        let text = format!("\n{start}{}: Broken pipe", random(rng, length));
        let new = redacted(&secrets(&key)[0], &text);
        let is_another = secrets(&text).iter().any(|other| other.value != key);
        assert!(if is_another { new == text } else { !new.contains(&key[4..12]) }, "{text}");
    }
}

#[test]
fn a_tokens_end_goes_whatever_it_looks_like_and_whatever_runs_into_it() {
    let rng = &mut Rng::with_seed(9);
    for _ in 0..500 {
        let key = token(rng);
        let traces = Traces::of(&secrets(&key));
        let end = &key[rng.usize(4..=key.len() - 16)..];
        // A tool's output is cut in the middle, or its stderr lands there.
        for before in ["truncated …", "Broken pipe"] {
            let text = format!("{before}{end}\n");
            let gone = |trace: &crate::Trace| text[trace.span.clone()].ends_with(end);
            assert!(traces.find(text.as_bytes()).iter().any(gone), "{text}");
        }
    }
}

#[test]
fn a_value_that_could_be_a_word_goes_only_where_it_is_recognised() {
    assert!(secrets("The password is base64 encoded").is_empty());
    let text = "a\nthe password is falcon77, I think\nb";
    let found = find_all(text.as_bytes()).next().unwrap();
    let secret = found.secret(text.as_bytes());
    assert!(secret.is_doubtful && secret.could_be_word);

    let text = "ssh falcon77; DB_PASSWORD=falcon77";
    assert_eq!(redacted(&secret, text), "ssh falcon77; DB_PASSWORD=REDACTED");
}
