use std::collections::HashMap;
use std::fs;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use model::{Chat, ChatId, Event, ExpiryNews, Swept};
use serde_json::{Value, json};

use super::{DAY, LAST_WARNING, LIFETIME, TICK};
use crate::store::Records;
use crate::testing::{App, days, eventually, hours};

fn write_dated(path: &Path, at: Timestamp) {
    fs::write(path, "edited").unwrap();
    os::change::set_modified(path, at.try_into().unwrap()).unwrap();
}

async fn sweep(app: &App) -> Swept {
    app.call("sweep", json!({})).await
}

async fn warnings(app: &App) -> Vec<(usize, bool)> {
    let warning = |event| match event {
        Event::ExpiryWarning { chats, last_hour, .. } => Some((chats, last_hour)),
        _ => None,
    };
    app.events().await.into_iter().filter_map(warning).collect()
}

#[tokio::test]
async fn a_chat_expires_after_more_than_seven_idle_days_and_leaves_no_text() {
    let app = App::new().await;
    let chat = app.chat("canary-week").await;
    app.drift(LIFETIME);
    assert_eq!(sweep(&app).await.deleted.len(), 0);
    assert!(app.holds("canary-week"));

    app.drift(TICK);
    assert_eq!(sweep(&app).await.deleted, [chat]);
    assert!(!app.holds("canary-week") && !app.paths.chat(chat).exists());
    assert!(app.events().await.contains(&Event::ChatDeleted { chat }));
}

#[tokio::test]
async fn the_timed_sweep_sleeps_to_each_deadline_and_warns_once_at_each() {
    let app = App::new().await;
    app.add_desktop().await;
    app.set_on_show(true).await;
    let born = app.now();
    let chats = [app.chat("one").await, app.chat("two").await];
    app.drift(hours(5));
    let mut woke = Vec::new();
    while !app.all().await.is_empty() {
        let pause = app.next_sweep().duration_since(app.now());
        assert!(pause > SignedDuration::ZERO && pause <= days(1));
        app.advance(pause).await;
        woke.push((app.now().duration_since(born), warnings(&app).await));
    }
    let daily = (1..6).map(|day| (days(day), vec![]));
    let deadlines = [
        (days(6), vec![(2, false)]),
        (days(7), vec![]),
        (days(7) + TICK, vec![(2, true)]),
        (days(7) + TICK + LAST_WARNING, vec![]),
    ];
    assert_eq!(woke, daily.chain(deadlines).collect::<Vec<_>>());
    assert!(chats.iter().all(|chat| !app.paths.chat(*chat).exists()));
}

#[tokio::test]
async fn someone_back_from_a_holiday_has_a_working_day_that_a_restart_does_not_renew() {
    let app = App::new().await;
    let [kept, answered, lost] = [app.chat("a").await, app.chat("b").await, app.chat("c").await];
    let app = app.restart(days(14), |_| {}).await;
    app.set_on_show(true).await;
    let deadline = app.now() + LAST_WARNING;
    assert!(app.all().await.iter().all(|chat| chat.deletes_at == Some(deadline)));

    app.call::<Chat>("chat_keep", json!({"chat": kept, "keep": true})).await;
    app.say(answered, "still here").await;
    assert_eq!(app.find(answered).await.unwrap().deletes_at, None);
    app.drift(LAST_WARNING - TICK);
    let app = app.restart(hours(5), |_| {}).await;
    app.set_on_show(true).await;
    assert_eq!(app.all().await.len(), 3);
    app.advance(TICK).await;
    assert!(app.find(lost).await.is_none());
    assert_eq!(app.all().await.len(), 2);
}

#[tokio::test]
async fn warnings_and_the_count_of_expired_chats_wait_for_someone_to_tell() {
    let app = App::new().await;
    app.chat("gone").await;
    app.drift(days(1));
    let overdue = app.chat("overdue").await;
    write_dated(&app.paths.chat(overdue).join("work/file"), app.now());
    let app = app.restart(days(6) + hours(1), |_| {}).await;
    app.advance(DAY - TICK).await;
    assert_eq!((app.all().await.len(), warnings(&app).await), (2, vec![]));

    let app = app.restart(TICK, |_| {}).await;
    app.add_desktop().await;
    let events = app.events().await;
    assert!(events.contains(&Event::ExpiryWarning { chats: 1, with_files: 1, last_hour: true }));
    assert!(events.contains(&Event::Expired { chats: 1 }));
    let news: ExpiryNews = app.call("expiry_news", json!({})).await;
    assert_eq!(news, ExpiryNews { overdue: 1, with_files: 1, expired: 0 });
}

#[tokio::test]
async fn a_jump_of_the_clock_is_neither_idle_time_nor_part_of_the_last_warning() {
    let app = App::new().await;
    let old = app.chat("old").await;
    app.advance(days(6)).await;
    let fresh = app.chat("fresh").await;
    app.advance(days(1) + TICK).await;
    app.jump(days(365)).await;
    app.advance(DAY - TICK).await;
    assert_eq!(app.all().await.len(), 2);
    app.advance(TICK * 2).await;
    assert!(app.find(old).await.is_none());
    app.advance(days(4)).await;
    assert!(app.find(fresh).await.is_some());
    app.advance(days(1)).await;
    assert!(app.find(fresh).await.is_none());
}

#[tokio::test]
async fn protected_chats_stay_and_get_a_whole_week_when_that_is_undone() {
    let app = App::new().await;
    let (kept, archived) = (app.chat("kept").await, app.chat("archived").await);
    app.call::<Chat>("chat_keep", json!({"chat": kept, "keep": true})).await;
    app.call::<Chat>("chat_archive", json!({"chat": archived, "archive": true})).await;
    for kind in ["settings", "automation"] {
        app.call::<Chat>("chat_create", json!({"kind": kind})).await;
    }
    app.drift(days(400));
    assert_eq!(sweep(&app).await, Swept::default());
    assert!(app.all().await.iter().all(|chat| chat.expires_at.is_none()));

    let quick: Chat = app.call("chat_keep", json!({"chat": kept, "keep": false})).await;
    let back: Chat = app.call("chat_archive", json!({"chat": archived, "archive": false})).await;
    assert_eq!([quick.expires_at, back.expires_at], [Some(app.now() + LIFETIME); 2]);
    app.drift(days(8));
    assert_eq!(sweep(&app).await.deleted.len(), 2);
}

#[tokio::test]
async fn a_running_turn_protects_a_chat_but_a_start_that_was_abandoned_does_not() {
    let app = App::new().await;
    let running: Chat = app.call("chat_create", json!({"agent": "silent"})).await;
    let abandoned: Chat = app.call("chat_create", json!({"agent": "silent"})).await;
    app.call::<u64>("chat_send", json!({"chat": running.id, "text": "think"})).await;
    app.drift(days(30));
    assert_eq!(sweep(&app).await.deleted, [abandoned.id]);
    assert!(app.find(running.id).await.unwrap().running);
    app.quit().await;
}

#[tokio::test]
async fn looking_renaming_and_restarting_are_no_activity() {
    let app = App::new().await;
    let chat = app.chat("hello").await;
    let expires = app.find(chat).await.unwrap().expires_at;
    let app = app.restart(days(6), |_| {}).await;
    for method in ["chat_open", "chat_seen", "chat_wake"] {
        app.call::<Value>(method, json!({"chat": chat})).await;
    }
    app.call::<Chat>("chat_rename", json!({"chat": chat, "name": "new"})).await;
    app.call::<Value>("chat_show", json!({"id": chat})).await;
    app.advance(hours(1)).await;
    assert_eq!(app.find(chat).await.unwrap().expires_at, expires);
}

#[tokio::test]
async fn a_live_edit_counts_but_a_read_and_a_linked_folder_do_not() {
    let app = App::new().await;
    let (edited, read) = (app.chat("edited").await, app.chat("read").await);
    let (work, outside) = (|id| app.paths.chat(id).join("work"), app.root.path().join("outside"));
    fs::create_dir(&outside).unwrap();
    app.drift(hours(1));
    fs::write(work(read).join("notes"), "text").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, work(read).join("link")).unwrap();
    let before = app.now();
    eventually(async || app.find(read).await.unwrap().last_activity == before).await;

    app.drift(days(3));
    fs::read(work(read).join("notes")).unwrap();
    fs::write(outside.join("file"), "elsewhere").unwrap();
    fs::create_dir(work(edited).join("src")).unwrap();
    eventually(async || app.find(edited).await.unwrap().last_activity == app.now()).await;
    assert_eq!(app.find(read).await.unwrap().last_activity, before);
}

#[tokio::test]
async fn an_edit_made_while_the_app_was_off_counts_unless_it_is_dated_in_the_future() {
    let app = App::new().await;
    let (edited, future, born) = (app.chat("a").await, app.chat("b").await, app.now());
    let app = app
        .restart(days(9), |paths| {
            write_dated(&paths.chat(edited).join("work/file"), born + days(5));
            write_dated(&paths.chat(future).join("work/file"), born + days(900));
        })
        .await;
    assert_eq!(sweep(&app).await.deleted, [future]);
    assert_eq!(app.find(edited).await.unwrap().last_activity, born + days(5));
}

#[tokio::test]
async fn a_message_or_a_delete_between_the_query_and_the_purge_is_respected() {
    let app = App::new().await;
    let first = app.chat("first").await;
    app.drift(hours(1));
    let (saved, vanished, due) = (app.chat("a").await, app.chat("b").await, app.chat("c").await);
    app.drift(days(8));
    // The sweep queries, then waits here at its first candidate.
    let held = app.engine.spaces.purges.hold(first).await;
    let meanwhile = async {
        eventually(async || app.engine.spaces.purges.is_awaited(first)).await;
        app.say(saved, "just in time").await;
        app.call::<Value>("chat_delete", json!({"chat": vanished})).await;
        drop(held);
    };
    let (swept, ()) = tokio::join!(sweep(&app), meanwhile);
    assert_eq!(swept, Swept { deleted: vec![first, due], failed: vec![] });
    assert!(app.find(saved).await.is_some());
}

#[tokio::test]
async fn a_failed_query_deletes_nothing() {
    let app = App::new().await;
    let chat = app.chat("hello").await;
    let other = rusqlite::Connection::open(app.paths.database()).unwrap();
    other.execute("ALTER TABLE details RENAME TO broken", []).unwrap();
    app.advance(days(8)).await;
    app.advance(days(1)).await;
    assert!(app.try_call::<Swept>("sweep", json!({})).await.is_err());
    assert!(app.next_sweep() <= app.now() + super::RETRY);

    other.execute("ALTER TABLE broken RENAME TO details", []).unwrap();
    assert!(app.find(chat).await.is_some() && app.paths.chat(chat).exists());
}

#[tokio::test]
async fn one_failed_delete_is_retried_and_the_rest_go_on() {
    let app = App::new().await;
    let (stuck, other) = (app.chat("stuck").await, app.chat("other").await);
    let db = rusqlite::Connection::open(app.paths.database()).unwrap();
    let trigger = format!(
        "CREATE TRIGGER stuck BEFORE DELETE ON chats WHEN old.id = '{stuck}' BEGIN SELECT raise(FAIL, 'no'); END"
    );
    db.execute(&trigger, []).unwrap();
    app.advance(days(8)).await;
    app.advance(DAY).await;
    assert!(!app.paths.chat(other).exists());
    assert_eq!(app.next_sweep(), app.now() + super::RETRY);
    assert_eq!(sweep(&app).await, Swept { deleted: vec![], failed: vec![stuck] });

    db.execute("DROP TRIGGER stuck", []).unwrap();
    app.advance(super::RETRY).await;
    assert_eq!(app.engine.spaces.store().unwrap().ids().unwrap().len(), 0);
    assert!(app.engine.spaces.purges.unfinished().is_empty());
}

#[tokio::test]
async fn a_clock_set_back_deletes_nothing_and_gives_back_the_last_warning() {
    let app = App::new().await;
    let chat = app.chat("hello").await;
    app.advance(days(8)).await;
    app.jump(days(-400)).await;
    app.say(chat, "said under a wrong clock").await;
    assert_eq!(sweep(&app).await, Swept::default());
    app.jump(days(393)).await;
    assert_eq!(app.find(chat).await.unwrap().deletes_at, None);
    app.advance(days(8)).await;
    assert_eq!(app.find(chat).await.unwrap().deletes_at, Some(app.now() + DAY));
}

#[tokio::test]
async fn folders_whose_database_was_lost_come_back_as_tabs() {
    let app = App::new().await;
    let chat = app.chat("hello").await;
    let stray = app.paths.chat(ChatId::new_v4());
    let app = app
        .restart(days(30), |paths| {
            fs::remove_file(paths.database()).unwrap();
            fs::create_dir(&stray).unwrap();
        })
        .await;
    assert_eq!(sweep(&app).await, Swept::default());
    assert_eq!(app.all().await.iter().map(|chat| chat.id).collect::<Vec<_>>(), [chat]);
    assert!(stray.exists());
}

/// What the test knows of a chat, kept apart from what the engine says.
struct Known {
    /// The date of its scratch folder, which reads as an edit.
    born: Timestamp,
    active: Timestamp,
    /// Activity that a sweep found to be in the future.
    ahead: Option<Timestamp>,
    kept: bool,
    archived: bool,
    /// When a timed sweep first saw it overdue.
    overdue: Option<Timestamp>,
    shown: SignedDuration,
}

#[tokio::test]
async fn nothing_protected_or_recently_active_is_ever_deleted_and_all_else_is() {
    let mut deletions = 0;
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut app = App::new().await;
        let mut known: Vec<(ChatId, Known)> = Vec::new();
        let mut on_show = false;
        for step in 0..80 {
            let (now, pick) = (app.now(), random.usize(..known.len().max(1)));
            let (mut timed, mut at_once) = (false, false);
            match (random.u8(..14), known.get_mut(pick)) {
                (0..2, _) | (_, None) => {
                    let chat = Known {
                        born: now,
                        active: now,
                        ahead: None,
                        kept: false,
                        archived: false,
                        overdue: None,
                        shown: SignedDuration::ZERO,
                    };
                    known.push((app.chat("hello").await, chat));
                }
                (action @ 2..6, Some((id, chat))) => {
                    let was_protected = chat.kept || chat.archived;
                    match action {
                        2 => app.say(*id, "more").await,
                        3 => drop(app.call::<Chat>("chat_extend", json!({"chat": id})).await),
                        4 => {
                            chat.kept ^= true;
                            app.call::<Chat>("chat_keep", json!({"chat": id, "keep": chat.kept}))
                                .await;
                        }
                        _ => {
                            chat.archived ^= true;
                            app.call::<Chat>(
                                "chat_archive",
                                json!({"chat": id, "archive": chat.archived}),
                            )
                            .await;
                        }
                    }
                    if action < 4 || (was_protected && !chat.kept && !chat.archived) {
                        chat.active = chat.active.max(now);
                    }
                    chat.overdue = None;
                }
                (6, _) => at_once = sweep(&app).await.failed.is_empty(),
                (12.., _) => {
                    on_show ^= true;
                    app.set_on_show(on_show).await;
                    timed = true;
                }
                (action, _) => {
                    let minutes = [
                        random.i64(-20_000..0),
                        random.i64(0..90),
                        random.i64(0..9_000),
                        random.i64(0..30_000),
                    ];
                    let jump = SignedDuration::from_mins(minutes[random.usize(..4)]);
                    if action == 7 {
                        app = app.restart(jump, |_| {}).await;
                        on_show = false;
                    } else if jump.is_negative() {
                        app.jump(jump).await;
                    } else {
                        app.advance(jump).await;
                        known
                            .iter_mut()
                            .filter(|_| on_show)
                            .for_each(|(_, chat)| chat.shown += jump);
                    }
                    timed = true;
                }
            }

            let now = app.now();
            let listed: HashMap<_, _> =
                app.all().await.into_iter().map(|chat| (chat.id, chat)).collect();
            known.retain_mut(|(id, chat)| {
                let protected = chat.kept || chat.archived;
                if timed || at_once {
                    if !protected && chat.active > now + SignedDuration::from_mins(1) {
                        chat.ahead = chat.ahead.max(Some(std::mem::replace(&mut chat.active, now)));
                    }
                    let reached = chat.ahead.take_if(|ahead| *ahead <= now);
                    chat.active = chat.active.max(reached.unwrap_or(chat.active));
                    let is_reviewed = !protected && now > chat.active + LIFETIME - super::SOON;
                    if is_reviewed && chat.active < chat.born && chat.born <= now {
                        (chat.active, chat.overdue) = (chat.born, None);
                    }
                }
                let overdue = !protected && now > chat.active + LIFETIME;
                if (timed || at_once) && chat.overdue.is_none_or(|since| since > now) {
                    (chat.overdue, chat.shown) = (Some(now), SignedDuration::ZERO);
                }
                let warned = chat
                    .overdue
                    .is_some_and(|since| now >= since + DAY || chat.shown >= LAST_WARNING);
                let stays = !(overdue && (at_once || (timed && warned)));
                assert_eq!(listed.contains_key(id), stays, "seed {seed}, step {step}");
                assert_eq!(app.paths.chat(*id).exists(), stays, "seed {seed}, step {step}");
                chat.overdue = chat.overdue.filter(|_| overdue);
                deletions += usize::from(!stays);
                stays
            });
        }
        assert_eq!(app.engine.spaces.store().unwrap().list().unwrap().len(), known.len());
        app.quit().await;
    }
    assert!(deletions > 30, "only {deletions} deletions were exercised");
}
