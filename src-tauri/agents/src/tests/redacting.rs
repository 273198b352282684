use std::fs;
use std::path::Path;

use history::{Job, NoRows, Redaction, Saved};
use model::{Receipt, Result, SecretList};
use serde_json::json;

use super::{Home, OPENCODE_DB, claude, codex, ses, uuid};

fn nothing_saved() -> Saved<'static> {
    Saved { chats: Vec::new(), rows: &NoRows, database: "none".into() }
}

impl Home {
    fn secrets(&self) -> SecretList {
        self.earlier.secrets(&nothing_saved(), &Job::default()).unwrap().list()
    }

    fn redact_all(&self) -> Result<Receipt> {
        let ids: Vec<_> = self
            .secrets()
            .secrets
            .into_iter()
            .filter(|it| !it.doubtful)
            .map(|secret| secret.id)
            .collect();
        let values =
            self.earlier.secrets(&nothing_saved(), &Job::default()).unwrap().values(&ids)?;
        self.earlier.redact(&Redaction::of(&values), &nothing_saved(), None, &Job::default())
    }

    fn redact_text(&self, text: &str) -> Receipt {
        self.earlier
            .redact(&Redaction::of_text(text).unwrap(), &nothing_saved(), None, &Job::default())
            .unwrap()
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
fn a_database_waits_while_it_is_open_and_then_keeps_no_old_page() {
    let (home, key) = (Home::new(), token(1));
    let chat = home.claude(&uuid(1), &[&key]);
    let database = home.opencode(&ses(2), None, &[&key.repeat(300), &key]);
    database.execute("DELETE FROM part WHERE length(data) > 1000", []).unwrap();

    let receipt = home.redact_all().unwrap();
    assert_eq!((receipt.chats, &receipt.failed[0].path), (1, &home.path(OPENCODE_DB)));
    assert!(!text(&chat).contains(&key));
    assert!(home.redact_all().unwrap_err().message.contains("Nothing was erased"));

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

#[test]
fn a_password_stays_recognisable_while_a_busy_agent_has_a_bare_copy() {
    let (home, password, key) = (Home::new(), format!("7{}x7", letters(5, 16)), token(1));
    let turns = [format!("DB_PASSWORD={password}"), format!("so {password} and {key}")];
    let chat = home.claude(&uuid(1), &[&turns[0], &turns[1]]);
    let busy = home.opencode(&ses(2), None, &[&format!("log in with {password}")]);

    let receipt = home.redact_all().unwrap();

    let rest = format!("so {} and {}", gone(&password), gone(&key));
    assert_eq!(text(&chat), claude(&uuid(1), &[&turns[0], &rest]));
    assert!(receipt.kept.iter().any(|it| it.path == chat && it.reason.contains("next run")));
    drop(busy);
    assert!(kept(&home.redact_all().unwrap()).is_empty());
    assert!(super::forgetting::holding(&home, &password).is_empty());
}

#[test]
fn a_value_that_could_be_a_word_goes_only_where_it_is_recognised_and_is_named_elsewhere() {
    let home = Home::new();
    let named = home.claude(&uuid(1), &["DB_PASSWORD=falcon77"]);
    let bare = home.claude(&uuid(2), &["ssh falcon77"]);

    let (saved, job) = (nothing_saved(), Job::default());
    let ids = [home.secrets().secrets.remove(0).id];
    let picked = home.earlier.secrets(&saved, &job).unwrap().values(&ids).unwrap();

    let receipt = home.earlier.redact(&Redaction::of(&picked), &saved, None, &job).unwrap();

    assert_eq!(text(&named), claude(&uuid(1), &["DB_PASSWORD=REDACTED"]));
    assert_eq!(text(&bare), claude(&uuid(2), &["ssh falcon77"]));
    assert_eq!((receipt.chats, kept(&receipt)), (1, vec![&*bare]));
}

#[test]
fn only_the_ticked_chats_change_even_in_a_file_that_they_share() {
    let (home, key) = (Home::new(), token(1));
    let [_, spared] = [1, 2].map(|n| home.claude(&uuid(n), &[&format!("use {key} now")]));
    let history = |first: &str| {
        let said = [(1, first), (2, &*key)];
        super::lines(said.map(|(n, text)| json!({"display": text, "sessionId": uuid(n)})))
    };
    let shared = home.write(".claude/history.jsonl", history(&key));
    let stray = home.write(".claude/shell-snapshots/bash.sh", &key);
    let (redaction, only) = (Redaction::of_text(&key).unwrap(), [uuid(1)]);
    let (saved, job) = (nothing_saved(), Job::default());

    let plan = home.earlier.redact_plan(&redaction, &saved, Some(&only), &job).unwrap();
    let receipt = home.earlier.redact(&redaction, &saved, Some(&only), &job).unwrap();

    let [chat] = &plan.chats[..] else { panic!("{plan:?}") };
    assert_eq!((chat.snippet.as_deref(), chat.places), (Some("use •••• now"), Some(2)));
    assert_eq!((plan.files.len(), receipt.files, receipt.chats), (2, 2, 1));
    assert_eq!(text(&shared), history(&gone(&key)));
    assert_eq!(kept(&receipt), [&shared, &spared, &stray]);
}

#[test]
fn a_job_that_is_stopped_before_it_writes_changes_nothing() {
    let (home, key, job) = (Home::new(), token(1), Job::default());
    let chat = home.claude(&uuid(1), &[&key]);
    job.stop();

    let redacted =
        home.earlier.redact(&Redaction::of_text(&key).unwrap(), &nothing_saved(), None, &job);
    let forgotten = home.earlier.forget(&history::Choice::of(&[uuid(1)]), &job);

    assert!(
        [redacted, forgotten].iter().all(|it| it
            .as_ref()
            .unwrap_err()
            .message
            .starts_with("Stopped"))
    );
    assert_eq!(text(&chat), claude(&uuid(1), &[&key]));
}

#[test]
fn a_copy_in_a_store_whose_format_has_changed_is_named() {
    let (home, key) = (Home::new(), token(1));
    home.write(format!(".qwen/projects/-work/{}.jsonl", uuid(1)), claude(&uuid(1), &[&key, "ok"]));
    let log = home.write(".qwen/logs/run.log", &key);

    assert_eq!(kept(&home.redact_all().unwrap()), [&home.path(".qwen"), &log]);
}
