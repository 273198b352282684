use serde_json::json;

use super::*;

const LOCAL: &str = "project/.claude/settings.local.json";

const LONG_AGO: &str = "2020-01-01T00:00:00Z";

/// A call in the transcripts of `folder`, with the times that it was made and answered.
fn transcript(folder: &Path, command: &str, made: &str, answered: Option<&str>) {
    let record = |time, block| json!({"timestamp": time, "message": {"content": [block]}});
    let call =
        json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}});
    let mut lines = record(made, call).to_string();
    if let Some(time) = answered {
        lines += &format!("\n{}", record(time, json!({"type": "tool_result", "tool_use_id": "1"})));
    }
    write(&folder.join("projects/p/chat.jsonl"), &lines);
}

fn call(home: &Path, command: &str, answered: Option<&str>) {
    transcript(&home.join("claude"), command, LONG_AGO, answered);
}

fn crashed(user: &User) -> PathBuf {
    let home = user.home("a");
    drop(user.run(&home));
    home
}

fn allowing(rules: &[&str]) -> String {
    json!({"permissions": {"allow": rules}}).to_string()
}

#[test]
fn an_approval_moves_from_the_project_to_the_private_settings_at_once() {
    let user = User::new();
    let home = user.home("a");
    let _running = user.run(&home);
    call(&home, "curl 'https://secret.example/(a)'", None);

    user.write(LOCAL, &allowing(&[r"Bash(curl 'https://secret.example/\(a\)')"]));

    wait_until(|| !user.path("project/.claude").exists());
    wait_until(|| read(home.join("claude/settings.json")).contains("secret.example"));
}

#[test]
fn the_users_own_rules_stay_and_so_does_the_files_layout() {
    let user = User::new();
    let original = "{ \"permissions\":\t{ \"allow\": [\"Bash(make *)\"] } }";
    user.write(LOCAL, original);
    let home = crashed(&user);
    call(&home, "make all && deploy secret", None);

    user.write(LOCAL, &allowing(&["Bash(make *)", "Bash(deploy secret *)"]));
    handed_back(&home);
    assert_eq!(read(user.path(LOCAL)), original);

    user.write(LOCAL, &allowing(&["Bash(make *)", "Bash(deploy *)", "Bash(ls *)"]));
    handed_back(&home);
    let now = read(user.path(LOCAL));
    assert!(now.contains("make") && now.contains("ls") && !now.contains("deploy"), "{now}");
}

#[test]
fn a_rule_that_the_user_saves_later_for_the_same_command_is_theirs() {
    let user = User::new();
    let home = crashed(&user);
    call(&home, "npm test", Some(LONG_AGO));
    user.write(LOCAL, &allowing(&["Bash(npm test)"]));
    handed_back(&home);
    assert!(read(user.path(LOCAL)).contains("npm test"));
}

#[test]
fn a_rule_that_was_there_before_the_call_stays_though_its_file_is_written_again() {
    let user = User::new();
    let home = crashed(&user);
    let earlier = SystemTime::now() - Duration::from_secs(60);
    replace(&user.path(LOCAL), &allowing(&["Bash(npm test)"]), earlier);
    handed_back(&home);
    transcript(&home.join("claude"), "npm test", &jiff::Timestamp::now().to_string(), None);
    user.write(LOCAL, &allowing(&["Bash(npm test)", "Bash(ls)"]));

    assert!(handed_back(&home).kept.is_empty());
    assert!(read(user.path(LOCAL)).contains("npm test"));
}

#[test]
fn a_rule_that_the_users_own_session_was_also_waiting_on_stays_and_is_listed() {
    let user = User::new();
    let home = crashed(&user);
    call(&home, "npm test", None);
    transcript(&user.path(".claude"), "npm test", LONG_AGO, None);
    user.write(LOCAL, &allowing(&["Bash(npm test)"]));

    assert!(handed_back(&home).kept[0].path.ends_with(LOCAL));
    assert!(read(user.path(LOCAL)).contains("npm test"));
}
