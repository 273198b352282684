use serde_json::json;

use super::*;

const LOCAL: &str = "project/.claude/settings.local.json";

fn call(home: &Path, command: &str, answered: Option<&str>) {
    let call =
        json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}});
    let mut lines = json!({"message": {"content": [call]}}).to_string();
    if let Some(time) = answered {
        let result = json!({"type": "tool_result", "tool_use_id": "1"});
        lines += &format!("\n{}", json!({"timestamp": time, "message": {"content": [result]}}));
    }
    write(&home.join("claude/projects/p/chat.jsonl"), &lines);
}

fn allowing(rules: &[&str]) -> String {
    json!({"permissions": {"allow": rules}}).to_string()
}

#[test]
fn an_approval_moves_from_the_project_to_the_private_settings_at_once() {
    let user = User::new();
    let home = user.home("a");
    let _running = user.start(&home, "claude");
    call(&home, "curl 'https://secret.example/(a)'", None);

    user.write(LOCAL, &allowing(&[r"Bash(curl 'https://secret.example/\(a\)')"]));

    wait_until(|| !user.path("project/.claude").exists());
    assert!(read(home.join("claude/settings.json")).contains("secret.example"));
}

#[test]
fn the_users_own_rules_stay_and_so_does_the_files_layout() {
    let user = User::new();
    let original = "{ \"permissions\":\t{ \"allow\": [\"Bash(make *)\"] } }";
    user.write(LOCAL, original);
    let home = user.crashed("a", "claude");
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
    let home = user.crashed("a", "claude");
    call(&home, "npm test", Some("2020-01-01T00:00:00Z"));
    user.write(LOCAL, &allowing(&["Bash(npm test)"]));
    handed_back(&home);
    assert!(read(user.path(LOCAL)).contains("npm test"));
}
