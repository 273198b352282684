//! Forgetting a folder, with what the agents have named after it.

use super::forgetting::files;
use super::*;

fn forget_folder(home: &Home, dir: &Path, ids: &[String]) -> Receipt {
    let choice = Choice { dir: Some(dir), ..Choice::of(ids) };
    let plan = home.earlier.forget_plan(&choice, &Job::default()).unwrap();
    let receipt = home.earlier.forget(&choice, &Job::default()).unwrap();
    assert_eq!((receipt.files, &receipt.failed), (plan.files, &vec![]));
    receipt
}

fn chat_in(home: &Home, n: u32, folder: &str) {
    let record = json!({"type": "user", "cwd": folder, "message": "go"});
    let project = folder.replace('/', "-");
    home.write(format!(".claude/projects/{project}/{}.jsonl", uuid(n)), lines([record]));
    home.write(format!(".claude/projects/{project}/memory/MEMORY.md"), "a note");
}

#[test]
fn only_a_folder_that_is_known_to_be_the_projects_goes() {
    let home = Home::new();
    let state = |projects: &[&str]| {
        let projects = Value::from_iter(projects.iter().map(|path| (*path, json!({}))));
        home.write(".claude.json", format!("{:#}", json!({"projects": projects})));
    };
    chat_in(&home, 1, "/c/globex-two");
    chat_in(&home, 2, "/c/globex/unticked");
    let unknown = home.write(".claude/projects/-c-globex-who/memory/MEMORY.md", "whose?");
    let either = home.write(".claude/projects/-c-globex-a/memory/MEMORY.md", "whose?");
    let staying = ["/c/globex-two", "/c/globex/unticked", "/c/globex-a"];
    state(&staying);
    let before = files(&home);
    chat_in(&home, 3, "/c/globex/infra");
    home.write(".claude/projects/-c-globex-old/memory/MEMORY.md", "its chats are gone");
    state(&[&staying[..], &["/c/globex/infra", "/c/globex/old", "/c/globex/a"]].concat());

    let receipt = forget_folder(&home, "/c/globex".as_ref(), &[uuid(3)]);

    assert_eq!(files(&home), before);
    for note in [unknown, either] {
        assert!(receipt.kept.iter().any(|kept| note.starts_with(&kept.path)), "{note:?}");
    }
}

#[test]
fn a_folder_that_is_not_trusted_stays_so() {
    let home = Home::new();
    let entry =
        |path: &str, level: &str| format!("[projects.\"{path}\"]\ntrust_level = \"{level}\"\n");
    let staying = format!("# Mine\nmodel = \"a\"\n{}", entry("/c/globex/b", "untrusted"));
    let config =
        home.write(".codex/config.toml", staying.clone() + &entry("/c/globex/a", "trusted"));
    let trust = json!({"/c/globex/a": "TRUST_FOLDER", "/c/globex/b": "DO_NOT_TRUST"});
    let trust = home.write(".gemini/trustedFolders.json", trust.to_string());

    let receipt = forget_folder(&home, "/c/globex".as_ref(), &[]);

    assert_eq!(fs::read_to_string(&config).unwrap(), staying);
    let left: Value = serde_json::from_slice(&fs::read(&trust).unwrap()).unwrap();
    assert_eq!(left, json!({"/c/globex/b": "DO_NOT_TRUST"}));
    assert_eq!(Vec::from_iter(receipt.kept.into_iter().map(|note| note.path)), [config, trust]);
}
