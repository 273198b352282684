use super::*;

#[test]
fn what_an_agent_writes_into_instructions_skills_and_rules_stays_in_its_home() {
    let user = User::new();
    let shared = [
        "CLAUDE.md",
        "notes/style.md",
        "skills/one/SKILL.md",
        "skills/one/more/a.md",
        "rules/a/b.md",
    ];
    for name in shared {
        user.write(&format!(".claude/{name}"), "mine @notes/style.md");
    }
    user.write(".claude/skills/one/scripts/run.sh", "echo");
    let home = user.home("a");
    let _running = user.start(&home, "claude");

    for name in shared {
        assert_eq!(read(home.join("claude").join(name)), "mine @notes/style.md");
        write(&home.join("claude").join(name), "secret");
        assert_eq!(read(user.path(".claude").join(name)), "mine @notes/style.md");
    }
    assert_eq!(read(home.join("claude/skills/one/scripts/run.sh")), "echo");
    write(&home.join("claude/skills/two/SKILL.md"), "secret");
    assert!(!user.path(".claude/skills/two").exists());
}

#[test]
fn a_saved_chat_follows_the_users_changes_and_keeps_its_own_records() {
    let user = User::new();
    user.write(".claude/CLAUDE.md", "old");
    let command = user.write(".claude/commands/gone.md", "x");
    let home = user.crashed("a", "claude");
    write(&home.join("claude/projects/p/chat.jsonl"), "history");
    user.write(".claude/CLAUDE.md", "new");
    fs::remove_file(command).unwrap();

    let _running = user.start(&home, "claude");

    assert_eq!(read(home.join("claude/CLAUDE.md")), "new");
    assert!(!home.join("claude/commands/gone.md").exists());
    assert_eq!(read(home.join("claude/projects/p/chat.jsonl")), "history");
}

#[test]
fn a_moved_agent_folder_is_followed() {
    let mut user = User::new();
    user.write("work/.claude.json", r#"{"mcpServers":{"moved":{}}}"#);
    user.write("cx/auth.json", "{}");
    user.env.set("CLAUDE_CONFIG_DIR", user.path("work"));
    user.env.set("CODEX_HOME", user.path("cx"));
    user.env.set("CLAUDECODE", "1");
    let home = user.home("a");

    let env = user.start(&home, "claude").env;

    assert_eq!(env.get("CLAUDE_SECURESTORAGE_CONFIG_DIR").unwrap(), user.path("work"));
    assert!(read(home.join("claude/.claude.json")).contains("moved"));
    assert_eq!(fs::read_link(home.join("codex/auth.json")).unwrap(), user.path("cx/auth.json"));
    assert_eq!(env.get("CLAUDECODE"), None);
    assert_eq!(env.outer_values()["CODEX_HOME"].as_deref(), user.path("cx").to_str());
}

#[test]
fn settings_that_defeat_the_redirect_are_dropped_however_the_file_was_saved() {
    let user = User::new();
    user.write(".codex/mine.txt", "");
    user.write(
        ".codex/config.toml",
        "\u{feff}sqlite_home = '/disk'\r\nmodel_instructions_file = 'mine.txt'\r\n\
         features = { a = true }\r\n[profiles.p]\r\n\"log_dir\" = '/disk'\r\n",
    );
    user.write(
        ".claude/settings.json",
        "\u{feff}{\"autoMemoryDirectory\":\"/disk\",\"env\":{\"TMPDIR\":\"/disk\",\"A\":\"kept\"}}",
    );
    user.write(
        ".gemini/settings.json",
        "// mine\n{\"url\":\"http://kept\", /* x */ \"telemetry\":{\"outfile\":\"/disk\"}}",
    );
    let home = user.crashed("a", "codex");

    let codex = read(home.join("codex/config.toml"));
    assert!(!codex.contains("/disk") && codex.contains("daemon_auto_start = false"), "{codex}");
    assert!(codex.contains(user.path(".codex/mine.txt").to_str().unwrap()));
    for name in ["claude/settings.json", "gemini/.gemini/settings.json"] {
        let copy = read(home.join(name));
        assert!(copy.contains("kept") && !copy.contains("/disk"), "{copy}");
    }
}

#[test]
fn a_profiles_own_recipe_links_its_shares_and_refuses_two_of_one_name() {
    let user = User::new();
    user.write(".mine/auth.json", "token");
    user.write(".mine/skills/a", "skill");
    let mut mine = profile("mine");
    mine.home_env = Some("MINE_HOME".into());
    mine.share = vec!["~/.mine/auth.json".into(), "~/.mine/skills/".into()];
    let home = user.home("a");

    let env = user.prepare(&home, &mine).unwrap().env;

    let ours = Path::new(env.get("MINE_HOME").unwrap());
    assert!(ours.starts_with(&home) && ours.join("auth.json").is_symlink());
    assert_eq!(read(ours.join("skills/a")), "skill");
    mine.share.push("~/.other/auth.json".into());
    assert!(user.prepare(&home, &mine).is_err());
}

#[test]
fn a_setting_brings_in_the_scripts_that_it_names_and_never_a_record_or_a_sign_in() {
    let user = User::new();
    user.write(".claude/settings.json", r#"{"statusLine":{"command":"~/.claude/line.sh"}}"#);
    user.write(
        ".claude/line.sh",
        "d=$CLAUDE_CONFIG_DIR; cat $d/words.txt $d/.credentials.json $d/projects/* $d/history.jsonl",
    );
    let kept_out = [".credentials.json", "projects/a", "history.jsonl", "words", "other.txt"];
    for name in kept_out.iter().chain(&["words.txt"]) {
        user.write(&format!(".claude/{name}"), "mine");
    }
    let ours = user.crashed("a", "claude").join("claude");

    assert_eq!(read(ours.join("words.txt")), "mine");
    assert!(kept_out.iter().all(|name| !ours.join(name).exists()));
}

#[test]
fn a_socket_fits_in_the_temporary_folder_however_deep_the_home_is() {
    let user = User::new();
    let home = user.home(&"deep".repeat(30));
    let running = user.start(&home, "claude");
    let temp = PathBuf::from(running.env.get("TMPDIR").unwrap());

    std::os::unix::net::UnixListener::bind(temp.join("tool.sock")).unwrap();

    assert!(home.join("tmp/tool.sock").exists());
    drop(running);
    assert!(temp.symlink_metadata().is_err());
}

#[test]
fn a_skill_with_a_whole_program_in_it_is_there_without_being_copied() {
    let user = User::new();
    for number in 0..600 {
        user.write(&format!(".claude/skills/big/lib/{number}"), "code");
    }
    std::os::unix::fs::symlink(".", user.path(".claude/skills/big/loop")).unwrap();
    let home = user.crashed("a", "claude");
    assert!(home.join("claude/skills/big/lib").is_symlink());
    assert_eq!(read(home.join("claude/skills/big/lib/599")), "code");
}

#[test]
fn codexs_windows_sandbox_is_set_up_already_and_logs_no_command_outside() {
    let user = User::new();
    let set_up = [".sandbox/setup_marker.json", ".sandbox-secrets/sandbox_users.json", "cap_sid"];
    for name in set_up.iter().chain(&[".sandbox/sandbox.log"]) {
        user.write(&format!(".codex/{name}"), "mine");
    }
    let home = user.home("a");
    let _running = user.start(&home, "codex");

    assert_eq!(set_up.map(|name| read(home.join("codex").join(name))), ["mine"; 3]);
    assert!(home.join("codex/.sandbox-secrets").is_symlink());
    write(&home.join("codex/.sandbox/sandbox.log"), "secret");
    assert_eq!(read(user.path(".codex/.sandbox/sandbox.log")), "mine");
}
