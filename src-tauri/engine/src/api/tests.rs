use std::ffi::OsString;

use model::{Chat, ChatView, Code, Event, Receipt, Switched, Terminal};
use serde_json::{Value, json};

use super::Scope;
use crate::testing::{App, call};

#[tokio::test]
#[cfg_attr(all(windows, target_env = "gnu"), ignore = "Wine has no PowerShell for its terminal")]
async fn a_page_reaches_only_its_own_windows_chats() {
    let app = App::new().await;
    let [one, two] = [(); 2].map(|()| {
        app.engine
            .spaces
            .open_incognito(crate::manager::Opening { has_window: true, ..Default::default() })
            .unwrap()
            .id
    });
    let pages = [Scope::Main, Scope::Incognito(one), Scope::Incognito(two)]
        .map(|scope| app.engine.client(scope));
    for page in &pages {
        call::<()>(page, "subscribe", json!({})).await.unwrap();
    }
    let mut chats = Vec::new();
    for (number, page) in pages.iter().enumerate() {
        let chat: Chat = call(page, "chat_create", json!({})).await.unwrap();
        app.say(chat.id, &format!("secret-{number}")).await;
        chats.push(chat.id);
    }
    let spaces = [chats[0], one, two];
    let terminal: Terminal =
        call(&pages[2], "terminal_open", json!({"cols": 80, "rows": 24})).await.unwrap();

    for (own, page) in pages.iter().enumerate() {
        let mut seen = String::new();
        for (method, params) in [
            ("events", json!({})),
            ("chat_list", json!({"all": true})),
            ("chat_search", json!({"text": "secret"})),
            ("status", json!({})),
        ] {
            seen += &call::<Value>(page, method, params).await.unwrap().to_string();
        }
        assert!(seen.contains(&format!("secret-{own}")));
        for other in (0..3).filter(|other| *other != own) {
            let (chat, space) = (chats[other], spaces[other]);
            for trace in [format!("secret-{other}"), chat.to_string(), space.to_string()] {
                assert!(!seen.contains(&trace), "page {own} saw {trace}");
            }
            for (method, params) in [
                ("chat_open", json!({"chat": chat})),
                ("chat_send", json!({"chat": chat, "text": "hi"})),
                ("chat_delete", json!({"chat": chat})),
                ("chat_save", json!({"chat": chat})),
                ("chat_show", json!({"id": chat})),
                ("chat_export", json!({"id": chat})),
                ("chat_create", json!({"from": chat})),
                ("chat_create", json!({"space": space})),
                ("window_incognito", json!({"from": chat})),
                ("workspace_purge", json!({"workspaceId": space})),
            ] {
                let refused = call::<Value>(page, method, params).await.unwrap_err();
                assert_eq!(refused.code, Code::NotFound, "page {own}, {method}: {refused}");
            }
        }
        let resized = call::<()>(
            page,
            "terminal_resize",
            json!({"terminal": terminal.id, "cols": 9, "rows": 9}),
        )
        .await;
        assert_eq!(resized.is_ok(), own == 2);
    }
    assert!(app.holds("secret-0") && !app.holds("secret-1"));
    let receipt: Receipt =
        call(&pages[1], "workspace_purge", json!({"workspaceId": one})).await.unwrap();
    assert_eq!(receipt.chats, 1);
    assert!(app.paths.space(two).exists());
    app.quit().await;
}

#[tokio::test]
async fn picking_another_agent_while_the_first_starts_purges_it_and_keeps_what_was_typed() {
    let app = App::new().await;
    let first: Chat = app.call("chat_create", json!({"agent": "silent"})).await;
    app.call::<u64>("chat_send", json!({"chat": first.id, "text": "sent"})).await;
    app.call::<()>("chat_set_draft", json!({"chat": first.id, "text": "typed"})).await;

    let Switched { chat: second, .. } =
        app.call("chat_switch", json!({"chat": first.id, "agent": "absent"})).await;

    let view: ChatView = app.call("chat_open", json!({"chat": second.id})).await;
    assert_eq!(
        (view.draft.as_str(), view.entries[0].message().unwrap().text.as_str()),
        ("typed", "sent")
    );
    assert!(app.events().await.contains(&Event::ChatDeleted { chat: first.id }));
    assert!(!app.paths.chat(first.id).exists());
}

#[tokio::test]
async fn queued_messages_come_back_in_the_draft_after_a_restart() {
    let app = App::new().await;
    let chat: Chat = app.call("chat_create", json!({"agent": "silent"})).await;
    for text in ["running", "second", "third"] {
        app.call::<u64>("chat_send", json!({"chat": chat.id, "text": text})).await;
    }
    app.call::<()>("chat_set_draft", json!({"chat": chat.id, "text": "typed"})).await;
    let app = app.restart(jiff::SignedDuration::ZERO, |_| {}).await;
    let view: ChatView = app.call("chat_open", json!({"chat": chat.id})).await;
    assert_eq!(view.draft, "second\n\nthird\n\ntyped");
}

#[tokio::test]
async fn a_chat_that_nobody_uses_leaves_memory_and_comes_back_whole() {
    let app = App::new().await;
    let variables: Vec<(OsString, OsString)> = vec![("MINE".into(), "yes".into())];
    app.call::<()>("introduce", json!({"variables": variables})).await;
    let id = app.chat("hello").await;
    let before: ChatView = app.call("chat_open", json!({"chat": id})).await;
    let spaces = &app.engine.spaces;
    assert_eq!(spaces.conversations().len(), 1);

    tokio::time::pause();
    tokio::time::sleep(std::time::Duration::from_secs(601)).await;
    assert!(spaces.conversations().is_empty());

    app.call::<Chat>("chat_rename", json!({"chat": id, "name": "Back"})).await;
    let after: ChatView = app.call("chat_open", json!({"chat": id})).await;
    assert_eq!(after.entries, before.entries);
    assert!(spaces.conversation(id).unwrap().unstored().caller.unwrap().get("MINE").is_some());
}
