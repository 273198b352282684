//! A title is what the person asked, and each message shows once, in its own role.

use model::Role::{self, Agent, User};

use super::*;

fn title(home: &Home) -> String {
    let [chat] = &home.list(None).chats[..] else { panic!("there is not just one chat") };
    chat.title.clone()
}

#[track_caller]
fn assert_messages(home: &Home, expected: &[(Role, &str)]) {
    let entries = home.pages(&home.ids(None)[0]).concat();
    let messages: Vec<_> = entries.iter().filter_map(Entry::message).collect();
    assert_eq!(Vec::from_iter(messages.iter().map(|m| (m.role, m.text.as_str()))), expected);
}

#[test]
fn what_codex_and_its_editors_wrap_a_request_in_is_not_the_users() {
    let editor = "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nRound it\n";
    let shell = "<user_shell_command>\n<command>\npwd\n</command>\n<result>\n/work\n</result>\n</user_shell_command>";
    let goal = "<codex_internal_context source=\"user_goal\">\nUser set the goal: \"Tidy\"\n</codex_internal_context>";
    let nudge = "<codex_internal_context source=\"goal\">\nGo on.\n</codex_internal_context>";
    for (first, second, asked) in
        [(editor, nudge, "Round it"), (shell, "Here?", "Here?"), (goal, nudge, "/goal Tidy")]
    {
        let home = Home::new();
        home.codex(&uuid(1), json!({}), &[first, "", second]);
        assert_eq!(title(&home), asked);
        assert_messages(&home, &[(User, asked)]);
    }

    let home = Home::new();
    let message = json!({
        "type": "message", "role": "user", "content": [{"text": "<new>a</new>"}, {"text": "<b>c</b>"}],
        "internal_chat_message_metadata_passthrough": {"content_item_kinds": ["new.kind", "user.text"]},
    });
    append(&home.codex(&uuid(1), json!({}), &[]), lines([message]));
    assert_eq!(title(&home), "<b>c</b>");
}

#[test]
fn a_summary_is_the_title_only_of_the_chat_that_it_sums_up() {
    let home = Home::new();
    let summary =
        |text, leaf| lines([json!({"type": "summary", "summary": text, "leafUuid": leaf})]);
    let chat = summary("Another's", "elsewhere") + &claude(&uuid(1), &["Asked", "ok"]);
    let path = home.write(format!(".claude/projects/-work/{}.jsonl", uuid(1)), chat);
    assert_eq!(title(&home), "Asked");

    append(&path, summary("Its own", "u1") + &summary("A third's", "elsewhere"));
    assert_eq!(title(&home), "Its own");
}

#[test]
fn claude_codes_replayed_joined_and_sub_agents_records_show_once_in_their_own_role() {
    let home = Home::new();
    let path = home.claude(&uuid(1), &["Name a river", "Tay"]);
    let record = |role, id, text, aside| json!({"type": role, "uuid": id, "isSidechain": aside, "message": {"content": text}});
    append(
        &path,
        lines([record("user", "a", "Look it up", true), record("assistant", "b", "Found", true)]),
    );
    append(&path, claude(&uuid(1), &["Name a river", "Tay"]));
    append(
        &path,
        format!(
            "{}{}\n",
            record("user", "c", "Name a river", false),
            record("assistant", "d", "Dee", false)
        ),
    );

    assert_messages(
        &home,
        &[(User, "Name a river"), (Agent, "Tay"), (User, "Name a river"), (Agent, "Dee")],
    );
}

#[test]
fn gemini_clis_thinking_and_shell_records_are_not_messages() {
    let home = Home::new();
    let shell = "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na\n```";
    let path = home.gemini(&uuid(1), &[shell, "", "Name a river", "Tay"]);
    let parts = json!([{"text": "A short one.", "thought": true}, {"text": "Tay"}]);
    append(
        &path,
        lines([json!({"$set": {"messages": [{"id": "m3", "type": "gemini", "content": parts}]}})]),
    );

    assert_eq!(title(&home), "Name a river");
    assert_messages(&home, &[(User, "Name a river"), (Agent, "Tay")]);
}

#[test]
fn an_approval_review_is_no_chat_and_goes_with_the_one_that_it_quotes() {
    let (home, asked) = (Home::new(), "Deploy the shop today");
    home.codex(&uuid(1), json!({}), &[asked]);
    home.codex(&uuid(2), json!({}), &[&format!("{asked} or tomorrow")]);
    let review = |n, text: String| {
        home.codex(&uuid(n), json!({"source": {"subagent": {"other": "guardian"}}}), &[&text])
    };
    let reviews = [
        review(11, format!("A history\nReviewed Codex session id: {}\n", uuid(1))),
        review(12, format!("[1] user: {asked}\n[2] tool")),
        review(13, format!("[1] user: {asked} or tomorrow\n[2] tool")),
    ];
    assert_eq!(home.ids(None), [uuid(1), uuid(2)]);

    home.forget(&uuid(1)).unwrap();

    assert_eq!(reviews.map(|path| path.exists()), [false, false, true]);
}
