//! A known secret, in the other ways that tools write it.

use fastrand::Rng;

use super::{drawn, random, redacted, secrets, spellings};
use crate::{Secret, Traces};

/// Each writes one character that is no letter or digit.
const ESCAPINGS: [fn(char) -> String; 6] = [
    |char| char.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
    |char| if char == ' ' { "+".into() } else { char.into() },
    |char| format!("&#{};", u32::from(char)),
    |char| char.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;"),
    |char| char.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    |char| if "/$!".contains(char) { format!("\\{char}") } else { char.into() },
];

#[test]
fn an_escaped_copy_goes_whole_and_nothing_around_it_changes() {
    let rng = &mut Rng::with_seed(21);
    let odd: Vec<_> = "&<\"/$!@ +;üЖ山🔑".chars().collect();
    for _ in 0..2000 {
        let mut value = random(rng, 3);
        for _ in 0..3 {
            value = format!("{value}{}{}", odd[rng.usize(..odd.len())], random(rng, 3));
        }
        let mut copy = value.clone();
        for _ in 0..rng.usize(1..=2) {
            let escape = ESCAPINGS[rng.usize(..ESCAPINGS.len())];
            let write =
                |char: char| if char.is_ascii_alphanumeric() { char.into() } else { escape(char) };
            copy = copy.chars().map(write).collect();
        }
        let secret = Secret::told(&value);
        for (depth, text) in spellings(&format!("a%20b\n« {copy} » &amp;")).iter().enumerate() {
            let found = Traces::of(std::slice::from_ref(&secret)).find(text.as_bytes());
            let spans: Vec<_> = found.iter().map(|it| (it.span.start, it.span.end)).collect();
            let place = (text.find('«').unwrap() + "« ".len(), text.find(" »").unwrap());
            assert_eq!(spans, [place], "{value} in {text}");
            let mut new = redacted(&secret, text);
            for _ in 0..depth {
                let record: serde_json::Value = serde_json::from_str(&new).unwrap();
                new = record["text"].as_str().unwrap().to_owned();
            }
        }
    }
}

#[test]
fn a_text_that_is_all_escapes_is_unreadable_afterwards() {
    let text = format!("\"{}\"", "Пароль".chars().map(ESCAPINGS[4]).collect::<String>());
    let new = redacted(&Secret::told("Пароль"), &text);
    assert_eq!(serde_json::from_str::<String>(&new).unwrap(), "______");
}

#[test]
fn capitals_make_no_other_name_or_number_but_they_make_another_key() {
    assert_eq!(redacted(&Secret::told("Jürgen Co"), "JÜRGEN CO, Co"), "REDACTED__, Co");
    let rng = &mut Rng::with_seed(22);
    let hex = drawn(rng, 32, |byte| byte.is_ascii_hexdigit()).to_lowercase();
    for (value, is_same) in [(hex, true), (random(rng, 32), false)] {
        let (secret, upper) = (&secrets(&format!("API_KEY={value}"))[0], value.to_uppercase());
        assert_eq!(redacted(secret, &upper) != upper, is_same);
    }
}

#[test]
fn lines_go_whatever_numbers_them_and_one_alone_stays() {
    let rows = ["12:30 Ann Example, High Street", "  Bob Sample, Low Road", "7\tCy Person"];
    let secret = Secret::told(&rows.join("\n"));
    for margin in ["    {}\t", "   {}→", "{}:", "{}: ", "000{}| ", "+", ""] {
        let line = |(at, row): (usize, &str)| {
            format!("{}{row}\r\n", margin.replace("{}", &(at + 9).to_string()))
        };
        let lines: Vec<_> = (0..).zip(rows).map(line).collect();
        let text = format!("Read:\n{}End", lines.concat());
        for text in spellings(&text) {
            let new = redacted(&secret, &text);
            assert!(["Ann", "Bob", "Cy"].iter().all(|name| !new.contains(name)), "{new}");
            assert!(new.contains("Read:") && new.contains("End"));
        }
        let traces = Traces::of(std::slice::from_ref(&secret));
        assert!(traces.may_go_on(lines[..2].concat().as_bytes()));
        assert!(!traces.may_go_on(lines[1].as_bytes()));
    }
    assert_eq!(redacted(&secret, rows[1]), rows[1]);
}

#[test]
fn every_one_of_many_like_secrets_is_found_and_no_other() {
    let rng = &mut Rng::with_seed(23);
    let parts = [(); 8].map(|()| random(rng, 9));
    let like =
        |rng: &mut Rng| (0..rng.usize(1..6)).map(|_| &*parts[rng.usize(..8)]).collect::<String>();
    let values: Vec<_> = (0..1000).map(|_| format!("issuer{}", like(rng))).collect();
    let traces = Traces::of(&values.iter().map(|value| Secret::told(value)).collect::<Vec<_>>());
    for value in &values {
        let found = traces.find(format!("x{value}~").as_bytes());
        assert!(matches!(&found[..], [one] if one.span == (1..value.len() + 1)), "{value}");
    }
    assert_eq!(traces.find(format!("issuer{}", random(rng, 20)).as_bytes()), []);
}
