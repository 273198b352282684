//! Mends a line of an agent's output that is not quite JSON.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// JSON holds no raw control character, so none of these is part of a message.
const TERMINAL_CODES: &str = concat!(
    r"\x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)",
    r"|\x1b\[[0-?]*[ -/]*[@-~]",
    r"|\x1b[ -/]*[0-z]",
    r"|[\x00-\x08\x0b-\x1f]",
    r"|^\x{feff}",
);
/// An escaped backslash, a whole surrogate pair, or half of one, which JavaScript writes when it
/// cuts a string.
const ESCAPES: &str =
    r"\\\\|\\u(?i-u:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<half>d[89a-f][0-9a-f]{2}))";

static FLAWS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("(?<code>{TERMINAL_CODES})|{ESCAPES}")).expect("the pattern is valid")
});

/// Other text around a message stays: a log line may quote one.
pub fn mend(line: &[u8]) -> String {
    let mended = |found: &Captures| match (found.name("code"), found.name("half")) {
        (Some(_), _) => String::new(),
        (_, Some(_)) => char::REPLACEMENT_CHARACTER.to_string(),
        _ => found[0].to_owned(),
    };
    FLAWS.replace_all(&String::from_utf8_lossy(line), mended).into_owned()
}

#[cfg(test)]
mod tests {
    use super::mend;

    #[test]
    fn any_string_that_javascript_writes_is_read_whatever_terminal_codes_surround_it() {
        let codes = ["", "\x1b]0;a {title}\x07", "\x1b]2;b\x1b\\", "\x1b[?25l", "\x1b(B", "\r\x07"];
        let units = [0xd83d, 0xde00, 0xfeff, 0x1b, 0xe9, b'\\'.into(), b'u'.into(), b'd'.into()];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: Vec<u16> =
                (0..random.usize(..8)).filter_map(|_| random.choice(units)).collect();
            let spelled = text.iter().map(|unit| match char::from_u32((*unit).into()) {
                Some('\\') => r"\\".to_owned(),
                Some(letter) if !letter.is_control() => letter.to_string(),
                _ if random.bool() => format!(r"\u{unit:04X}"),
                _ => format!(r"\u{unit:04x}"),
            });
            let json = format!(r#"["{}\\ud83d"]"#, spelled.collect::<String>());
            let [before, after] = [(); 2].map(|()| random.choice(codes).unwrap());

            let read: [String; 1] =
                serde_json::from_str(&mend([before, &json, after].concat().as_bytes())).unwrap();

            assert_eq!(read, [String::from_utf16_lossy(&text) + r"\ud83d"]);
        }
    }
}
