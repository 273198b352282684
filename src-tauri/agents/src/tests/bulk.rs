//! Forgetting many chats at once.

use super::forgetting::{files, write_chats};
use super::*;

#[test]
fn any_choice_of_chats_goes_as_if_they_had_never_been() {
    let mut random = fastrand::Rng::with_seed(13);
    for _ in 0..3 {
        let (home, without) = (Home::new(), Home::new());
        let mut chosen = Vec::new();
        for n in (10..70).step_by(10) {
            let text = format!("question {n} of a few");
            write_chats(&home, n, &text);
            if n > 10 && random.bool() {
                chosen.extend([uuid(n), uuid(n + 1), uuid(n + 2), ses(n)]);
            } else {
                write_chats(&without, n, &text);
            }
        }
        random.shuffle(&mut chosen);

        let receipt = home.forget_all(&chosen).unwrap();

        assert_eq!((receipt.chats, receipt.kept, receipt.failed), (chosen.len(), vec![], vec![]));
        assert!(files(&home).into_values().eq(files(&without).into_values()));
    }
}

#[test]
fn one_wrong_id_stops_them_all_and_a_busy_agent_only_its_own() {
    let home = Home::new();
    home.claude(&uuid(0x11), &["one"]);
    home.claude(&uuid(0x12), &["two"]);
    let owner = home.opencode(&ses(3), None, &["three"]);

    for (other, why) in [("nobody", "no chat"), ("", "no chat"), ("0000001", "several")] {
        let refusal = home.forget_all(&[uuid(0x11), other.into()]).unwrap_err();
        assert!(refusal.message.contains(why), "{refusal}");
    }

    assert_eq!(home.ids(None).len(), 3);
    let receipt = home.forget_all(&["00000011".into(), uuid(0x11), "ses_".into()]).unwrap();
    assert_eq!((receipt.space, receipt.failed.len()), (uuid(0x11), 1));
    assert!(receipt.failed[0].reason.contains(&ses(3)));
    drop(owner);
    assert_eq!(home.forget("ses_").unwrap().chats, 1);
    assert_eq!(home.ids(None), [uuid(0x12)]);
}

#[test]
fn a_chat_that_a_fork_reads_from_goes_only_with_that_fork() {
    let home = Home::new();
    let base = |n| json!({"history_base": {"thread_id": uuid(n), "end_byte_offset": 9999}});
    home.codex(&uuid(1), json!({}), &["first"]);
    home.codex(&uuid(2), base(1), &["its fork"]);
    home.codex(&uuid(3), base(2), &["that one's fork"]);
    home.codex(&uuid(4), json!({}), &["unrelated"]);

    let receipt = home.forget_all(&[1, 2, 4].map(uuid)).unwrap();

    assert_eq!((receipt.chats, receipt.failed.len()), (1, 2));
    assert_eq!(home.said(&uuid(3)), ["first", "its fork", "that one's fork"]);
    assert_eq!(home.forget_all(&[1, 2, 3].map(uuid)).unwrap().chats, 3);
}

#[test]
fn after_a_failure_each_chat_stays_listed_and_can_be_finished_alone() {
    let home = Home::new();
    let ids = [1, 2].map(uuid);
    ids.iter().for_each(|id| drop(home.gemini(id, &["go"])));
    let log = json!(ids.clone().map(|id| json!({"sessionId": id}))).to_string();
    let log = home.write(".gemini/tmp/work/logs.json", log.trim_end_matches(']'));
    // As the first release left it.
    home.write(
        format!(".gemini/sennight-forgetting-{}.json", uuid(3)),
        json!([uuid(3)]).to_string(),
    );

    assert_eq!(home.forget_all(&ids).unwrap().chats, 0);

    append(&log, "]");
    for n in 1..=3 {
        assert_eq!(home.ids(None), Vec::from_iter((n..=3).map(uuid)));
        assert_eq!(home.forget(&uuid(n)).unwrap().chats, 1);
    }
    assert_eq!(fs::read_dir(home.path(".gemini")).unwrap().count(), 1);
}
