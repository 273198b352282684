//! After `/clear`, Gemini CLI still files its prompts under the first chat's id.

use std::fs;

use serde_json::{Value, json};

use super::forgetting::holding;
use super::{Home, lines, uuid};

const LOG: &str = ".gemini/tmp/work/logs.json";
const CHATS: [&[&str]; 3] = [
    &["Alphaone", "yes", "/clear"],
    &["/model Betamodel", "Betatwo", "yes", "!echo Betashell", "/clear"],
    &["yes", "Gammathree", "/clear", "/quit"],
];

/// One terminal, with a prompt every two seconds. Only the chats in `kept` have a transcript.
fn terminal(kept: &[u32]) -> Home {
    let (home, mut log) = (Home::new(), Vec::new());
    let time =
        |ms: usize| jiff::Timestamp::from_millisecond(1_767_323_045_000 + ms as i64).unwrap();
    for (n, prompts) in (1..).zip(CHATS) {
        let mut records = vec![json!({"sessionId": uuid(n)})];
        for prompt in prompts {
            let (at, text) = (2000 * log.len(), prompt.trim_start_matches('!'));
            log.push(json!({"sessionId": uuid(1), "message": text, "timestamp": time(at)}));
            if !prompt.starts_with(['/', '!']) {
                records.push(json!({"type": "user", "content": text, "timestamp": time(at + 90)}));
            }
        }
        if kept.contains(&n) {
            fs::write(home.gemini(&uuid(n), &[]), lines(records)).unwrap();
        }
    }
    home.write(LOG, format!("{:#}", json!(log)));
    home.write(".gemini/tmp/work/shell_history", "echo Betashell\n");
    home
}

fn logged(home: &Home) -> Vec<String> {
    let rows: Vec<Value> = serde_json::from_slice(&fs::read(home.path(LOG)).unwrap()).unwrap();
    rows.iter().map(|row| row["message"].as_str().unwrap().to_owned()).collect()
}

fn prompts_of(chats: &[u32]) -> Vec<&'static str> {
    let prompts = chats.iter().flat_map(|n| CHATS[*n as usize - 1]);
    prompts.map(|prompt| prompt.trim_start_matches('!')).collect()
}

#[test]
fn a_prompt_after_clear_finds_only_its_own_chat() {
    let home = terminal(&[1, 2, 3]);

    for (text, chat) in [("Alphaone", 1), ("Betatwo", 2), ("Betamodel", 2), ("Gammathree", 3)] {
        assert_eq!(home.ids(Some(text)), [uuid(chat)], "{text}");
    }
}

#[test]
fn in_any_order_each_chat_takes_its_own_prompts_and_no_others() {
    for order in [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]] {
        let (home, mut left) = (terminal(&[1, 2, 3]), vec![1, 2, 3]);
        for chat in order {
            let receipt = home.forget(&uuid(chat)).unwrap();

            left.retain(|other| *other != chat);
            assert_eq!((receipt.chats, receipt.failed, receipt.kept), (1, vec![], vec![]));
            assert_eq!(logged(&home), prompts_of(&left), "{order:?}");
            assert_eq!(holding(&home, "Betashell").len(), if left.contains(&2) { 2 } else { 0 });
            assert!(holding(&home, &uuid(chat)).is_empty());
        }
    }
}

#[test]
fn prompts_of_no_known_chat_stay_and_the_receipt_says_how_to_forget_them() {
    for (chat, left) in [(1, [2, 3]), (3, [1, 2])] {
        let home = terminal(&[1, 3]);
        let found = home.list(Some("Betatwo"));
        assert_eq!((found.total, &found.elsewhere[0].path), (0, &home.path(LOG)));

        let receipt = home.forget(&uuid(chat)).unwrap();

        assert_eq!((receipt.chats, &receipt.kept[0].path), (1, &home.path(LOG)));
        assert_eq!(logged(&home), prompts_of(&left));
        let id = receipt.kept[0].reason.rsplit(' ').next().unwrap();
        assert_eq!(home.forget(id).unwrap().chats, 1);
        assert_eq!(logged(&home), prompts_of(&[4 - chat]));
        assert!(holding(&home, "Beta").is_empty());
    }
}
