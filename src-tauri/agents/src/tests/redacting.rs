use std::fs;
use std::path::Path;

use history::{NoRows, Redaction, Saved};
use model::{Receipt, Result, SecretList};
use serde_json::json;

use super::{Home, OPENCODE_DB, claude, codex, ses, uuid};

fn nothing_saved() -> Saved<'static> {
    Saved { chats: Vec::new(), rows: &NoRows, database: "none".into() }
}

impl Home {
    fn secrets(&self) -> SecretList {
        self.earlier.secrets(&nothing_saved()).list()
    }

    fn redact_all(&self) -> Result<Receipt> {
        let ids: Vec<_> = self.secrets().secrets.into_iter().map(|secret| secret.id).collect();
        let values = self.earlier.secrets(&nothing_saved()).values(&ids)?;
        self.earlier.redact(&Redaction::of(&values), &nothing_saved())
    }

    fn redact_text(&self, text: &str) -> Receipt {
        self.earlier.redact(&Redaction::of_text(text).unwrap(), &nothing_saved()).unwrap()
    }
}

fn letters(seed: u64, count: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| rng.alphanumeric()).collect()
}

fn token(seed: u64) -> String {
    format!("ghp_{}", letters(seed, 36))
}

fn gone(text: &str) -> String {
    format!("{:_<1$}", "REDACTED", text.len())
}

fn text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
}

fn kept(receipt: &Receipt) -> Vec<&Path> {
    assert_eq!(receipt.failed, []);
    receipt.kept.iter().map(|note| note.path.as_path()).collect()
}

#[test]
fn one_value_is_one_secret_with_its_chats_its_dates_and_its_stray_files() {
    let (home, key) = (Home::new(), format!("sk-proj-{}", letters(1, 100)));
    home.claude(&uuid(1), &["one", &key, "three", &format!("{}…", &key[..60]), "five"]);
    home.codex(&uuid(2), json!({}), &["one", "two", &format!("KEY={key}")]);
    drop(home.opencode(&ses(3), None, &[&key]));
    home.claude(&uuid(4), &["pasted-0123456789"]);
    home.write(".claude/paste-cache/pasted-0123456789.txt", &key);
    let stray = home.write(".claude/shell-snapshots/bash.sh", format!("export KEY={key}"));
    home.write(".codex/auth.json", token(2));

    let found = home.secrets();

    let [secret] = &found.secrets[..] else { panic!("{found:?}") };
    assert_eq!(secret.chats, [uuid(1), uuid(2), uuid(4), ses(3)], "the latest first");
    assert_eq!(secret.files, [stray]);
    assert_eq!(secret.first_seen.to_string(), "2026-01-02T03:04:06Z");
    assert_eq!(secret.last_seen.to_string(), "2026-01-02T03:04:08Z");
    assert!(!format!("{found:?}").contains(&key[8..20]));
}

#[test]
fn only_the_secrets_bytes_change_and_no_sign_in_does() {
    let (home, key) = (Home::new(), token(1));
    let state = |last: &str| {
        json!({"primaryApiKey": key, "projects": {"/w": {"lastSessionFirstPrompt": last}}})
            .to_string()
    };
    let state_file = home.write(".claude.json", state(&key));
    let sign_in = home.write(".codex/auth.json", &key);
    let chat = home.claude(&uuid(1), &[&format!("é\n{key}"), &format!("{}…", &key[..17])]);
    let rollout = |said: &str| codex(&uuid(2), json!({}), &[said]);
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    let packed = home.write(
        format!(".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{}.jsonl.zst", uuid(2)),
        ruzstd::encoding::compress_to_vec(rollout(&key).as_bytes(), level),
    );

    let receipt = home.redact_all().unwrap();

    let turns = [format!("é\n{}", gone(&key)), format!("{}…", gone(&key[..17]))];
    assert_eq!(text(&chat), claude(&uuid(1), &[&turns[0], &turns[1]]));
    assert_eq!((text(&state_file), text(&sign_in)), (state(&gone(&key)), key.clone()));
    let unpacked = ruzstd::decoding::StreamingDecoder::new(fs::File::open(packed).unwrap());
    assert_eq!(std::io::read_to_string(unpacked.unwrap()).unwrap(), rollout(&gone(&key)));
    assert_eq!((receipt.files, kept(&receipt)), (3, vec![&*state_file, &*sign_in]));
}

#[test]
fn a_database_is_refused_while_it_is_open_and_then_keeps_no_old_page() {
    let (home, key) = (Home::new(), token(1));
    let chat = home.claude(&uuid(1), &[&key]);
    let database = home.opencode(&ses(2), None, &[&key.repeat(300), &key]);
    database.execute("DELETE FROM part WHERE length(data) > 1000", []).unwrap();

    assert!(home.redact_all().unwrap_err().message.contains("Nothing was erased"));
    assert!(text(&chat).contains(&key));

    drop(database);
    assert!(kept(&home.redact_all().unwrap()).is_empty());
    assert!(!text(&home.path(OPENCODE_DB)).contains(&key[..12]));
    assert_eq!(home.said(&ses(2)), [gone(&key)]);
}

#[test]
fn a_private_key_is_found_wherever_a_read_ends() {
    let body = [letters(1, 64), letters(2, 64), letters(3, 64), letters(4, 6) + "=="];
    let block = |body: &[String]| {
        let title = |word: &str| format!("-----{word} PRIVATE KEY-----");
        format!("{}\n{}\n{}\n", title("BEGIN"), body.join("\n"), title("END"))
    };
    let home = Home::new();
    let file = |before: usize, body: &[String]| "\n".repeat(before) + &block(body);
    let write = |at| (at, home.write(format!(".claude/paste-cache/{at}.txt"), file(at, &body)));
    let pastes: Vec<_> = (7900..8200).step_by(60).map(write).collect();
    assert_eq!(home.secrets().secrets.iter().map(|s| s.files.len()).collect::<Vec<_>>(), [5]);

    home.redact_all().unwrap();

    for (at, path) in pastes {
        assert_eq!(text(&path), file(at, &body.clone().map(|line| gone(&line))));
    }
}

#[test]
fn a_text_that_is_also_part_of_a_records_frame_goes_only_from_what_was_said() {
    for word in ["assistant", "sessionId", &uuid(1), "2026-01-02", "nothings"] {
        let home = Home::new();
        let chat = home.claude(&uuid(1), &[&format!("say {word}"), "\nothings"]);

        let receipt = home.redact_text(word);

        assert_eq!(text(&chat), claude(&uuid(1), &[&format!("say {}", gone(word)), "\nothings"]));
        assert_eq!(kept(&receipt), [&chat]);
    }
}

#[cfg(unix)]
#[test]
fn no_link_leads_a_redaction_into_a_project() {
    let (home, key) = (Home::new(), token(1));
    home.claude(&uuid(1), &[&key]);
    let note = home.write("project/notes/note.md", &key);
    let memory = home.path(".claude/projects/-work/memory");
    std::os::unix::fs::symlink(note.parent().unwrap(), &memory).unwrap();
    let settings = home.write("project/.env", &key);
    let copy =
        home.write(format!(".claude/file-history/{}/other", uuid(1)), "").with_file_name("v1");
    fs::hard_link(&settings, &copy).unwrap();

    let receipt = home.redact_all().unwrap();

    assert_eq!([text(&note), text(&settings), text(&copy)], [key.clone(), key.clone(), gone(&key)]);
    assert_eq!(kept(&receipt), [&copy, &memory.join("note.md")]);
}

#[test]
fn an_agent_that_does_not_hold_the_secret_may_go_on_running() {
    let (home, key) = (Home::new(), token(1));
    home.gemini(&uuid(1), &[&key]);
    let busy = home.opencode(&ses(2), None, &["nothing secret"]);
    assert_eq!(home.redact_all().unwrap().chats, 1);
    drop(busy);
}
