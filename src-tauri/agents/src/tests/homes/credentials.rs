use serde_json::json;

use super::*;

const REAL: &str = ".gemini/oauth_creds.json";
const PRIVATE: &str = "gemini/.gemini/oauth_creds.json";

fn token(generation: u64) -> String {
    format!(r#"{{"refresh_token":"r{generation}","expiry_date":{generation}}}"#)
}

#[test]
fn a_token_saved_by_rename_reaches_the_real_file_at_once_and_then_the_other_space() {
    let user = User::new();
    let kept_with_dotfiles = user.write("dotfiles/creds", &token(0));
    fs::create_dir(user.path(".gemini")).unwrap();
    std::os::unix::fs::symlink(&kept_with_dotfiles, user.path(REAL)).unwrap();
    let homes = [user.home("a"), user.home("b")];
    let _running = homes.each_ref().map(|home| user.start(home, "gemini"));

    for generation in 1..20 {
        let (mine, other) = (&homes[generation % 2], &homes[(generation + 1) % 2]);
        let new = token(generation as u64);
        replace(&mine.join(PRIVATE), &new, SystemTime::now());
        wait_until(|| read(other.join(PRIVATE)) == new && mine.join(PRIVATE).is_symlink());
    }

    assert_eq!(read(kept_with_dotfiles), token(19));
    assert!(user.path(REAL).is_symlink());
}

#[test]
#[cfg(target_os = "linux")]
fn a_home_whose_manifest_cannot_be_read_just_now_is_kept_for_another_try() {
    let user = User::new();
    user.write(REAL, &token(0));
    let home = user.crashed("a", "gemini");
    replace(&home.join(PRIVATE), &token(1), SystemTime::now());
    let (manifest, aside) = (home.join("manifest.json"), home.join("aside"));
    fs::rename(&manifest, &aside).unwrap();
    // Reading its start gives an I/O error.
    std::os::unix::fs::symlink("/proc/self/mem", &manifest).unwrap();

    let mut receipt = Receipt::default();
    assert_eq!(hand_back(&RECIPES, &home, &mut receipt), [home.as_path()]);
    assert_eq!(receipt.failed.len(), 1);

    fs::rename(&aside, &manifest).unwrap();
    assert!(handed_back(&home).failed.is_empty());
    assert_eq!(read(user.path(REAL)), token(1));
}

#[test]
fn whatever_the_order_of_refreshes_and_purges_the_newest_token_is_the_one_that_stays() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let user = User::new();
        let start = SystemTime::now() - Duration::from_secs(1000);
        // Without stamps, only the files' times can tell.
        let stamped = random.bool();
        let token = |n| if stamped { token(n) } else { format!("opaque {n}") };
        replace(&user.path(REAL), &token(0), start);
        let mut homes = ["a", "b", "c"].map(|name| user.crashed(name, "gemini"));

        let last = random.u64(1..8);
        for generation in 1..=last {
            let time = start + Duration::from_secs(generation);
            let place = homes.get(random.usize(..4)).map(|home| home.join(PRIVATE));
            replace(&place.unwrap_or(user.path(REAL)), &token(generation), time);
            if random.bool() {
                handed_back(&homes[random.usize(..3)]);
            }
        }
        random.shuffle(&mut homes);
        for home in &homes {
            assert!(handed_back(home).failed.is_empty());
        }

        assert_eq!(read(user.path(REAL)), token(last), "seed {seed}");
    }
}

#[test]
fn a_spent_token_that_is_saved_late_loses_and_so_does_half_a_file() {
    let user = User::new();
    user.write(REAL, &token(1));
    let home = user.crashed("a", "gemini");
    replace(&user.path(REAL), &token(2), SystemTime::now() + Duration::from_secs(1));

    for late in [&token(1), r#"{"refresh_token":"r"#, ""] {
        replace(&home.join(PRIVATE), late, SystemTime::now() + Duration::from_secs(9));
        assert!(handed_back(&home).failed.is_empty());
        assert_eq!(read(user.path(REAL)), token(2));
    }
}

#[test]
fn a_first_sign_in_outlives_the_space_that_it_was_made_in() {
    let user = User::new();
    let home = user.crashed("a", "gemini");
    assert!(!user.path(".gemini").exists());
    write(&home.join(PRIVATE), &token(1));
    let settings = r#"{"security":{"auth":{"selectedType":"oauth-personal"}},"note":"secret"}"#;
    write(&home.join("gemini/.gemini/settings.json"), settings);

    assert!(handed_back(&home).failed.is_empty());

    assert_eq!(read(user.path(REAL)), token(1));
    let mode = std::os::unix::fs::MetadataExt::mode(&user.path(REAL).metadata().unwrap());
    assert_eq!(mode & 0o077, 0);
    let settings = read(user.path(".gemini/settings.json"));
    assert!(settings.contains("oauth-personal") && !settings.contains("secret"));
}

#[test]
fn signing_out_inside_a_space_leaves_the_user_signed_in() {
    let user = User::new();
    user.write(REAL, &token(1));
    let home = user.crashed("a", "gemini");
    fs::remove_file(home.join(PRIVATE)).unwrap();
    handed_back(&home);
    assert_eq!(read(user.path(REAL)), token(1));
}

#[test]
fn a_token_that_cannot_be_handed_back_is_reported_and_kept_for_another_try() {
    let user = User::new();
    let home = user.crashed("a", "gemini");
    write(&home.join(PRIVATE), &token(1));
    let obstacle = user.write(".gemini", "a file where the folder should be");

    assert_eq!(handed_back(&home).failed[0].path, user.path(REAL));

    fs::remove_file(obstacle).unwrap();
    assert!(handed_back(&home).failed.is_empty());
    assert_eq!(read(user.path(REAL)), token(1));
}

#[test]
fn a_spent_token_loses_even_if_it_is_saved_last_and_has_no_stamp() {
    let user = User::new();
    user.write(REAL, "first");
    let home = user.crashed("a", "gemini");
    let later = |seconds| SystemTime::now() + Duration::from_secs(seconds);
    replace(&home.join(PRIVATE), "second", later(1));
    handed_back(&home);
    replace(&user.path(REAL), "third", later(2));

    for spent in ["first", "second"] {
        replace(&home.join(PRIVATE), spent, later(3));
        handed_back(&home);
        assert_eq!(read(user.path(REAL)), "third");
    }
}

#[test]
fn a_sign_in_is_added_to_settings_without_touching_their_comments_and_is_listed() {
    let user = User::new();
    let real = user.write(".gemini/settings.json", "\u{feff}{\r\n\t// mine\r\n\t\"a\": 1\r\n}");
    let home = user.crashed("a", "gemini");
    let settings = r#"{"security":{"auth":{"selectedType":"oauth-personal"}}}"#;
    let later = SystemTime::now() + Duration::from_secs(1);
    replace(&home.join("gemini/.gemini/settings.json"), settings, later);

    assert_eq!(handed_back(&home).kept[0].path, real);

    let text = read(real);
    assert!(text.starts_with("\u{feff}{\r\n\t// mine\r\n") && text.contains("oauth-personal"));
}

#[test]
fn each_agent_tells_when_its_own_token_expires() {
    let jwt = "a.eyJleHAiOjEwMDB9.c";
    let expiry =
        |agent, sign_in| (crate::of(&profile(agent))?.recipe().renewed?.expires_ms)(&sign_in);
    for (agent, sign_in) in [
        (
            "claude",
            json!({"claudeAiOauth": {"expiresAt": 1_000_000}, "mcpOAuth": {"a": {"expiresAt": 1}}}),
        ),
        ("codex", json!({"tokens": {"access_token": jwt}})),
        ("opencode", json!({"one": {"type": "api", "key": "k"}, "two": {"expires": 1_000_000}})),
    ] {
        assert_eq!(expiry(agent, sign_in), Some(1_000_000), "{agent}");
    }
    assert_eq!(expiry("codex", json!({"OPENAI_API_KEY": "k", "tokens": null})), None);
}
