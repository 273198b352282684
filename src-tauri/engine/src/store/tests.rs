use std::collections::BTreeSet;
use std::fs;

use jiff::Timestamp;
use model::{ChatId, EngineStatus, Entry};
use os::paths::Paths;
use serde_json::{Value, json};

use super::{Draft, Record, Records, Store};
use crate::testing::{App, days};

/// Fills and deletes chats at random. Returns how many deleted ones left text in the file.
fn leaks(seed: u64, schema: Option<&str>) -> usize {
    let root = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let paths = Paths { config: "".into(), data: root.path().into(), runtime: "".into() };
    if let Some(schema) = schema {
        let db = rusqlite::Connection::open(paths.database()).unwrap();
        db.execute_batch(&format!("{schema}; PRAGMA user_version = 1")).unwrap();
    }
    let store = Store::open(&paths).unwrap();
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut living, mut deleted) = (Vec::new(), BTreeSet::new());
    for step in 0..4000 {
        let pick = random.usize(..living.len().max(1));
        match (random.u8(..100), living.get_mut(pick)) {
            (..5, _) | (_, None) => {
                let id = ChatId::from_u128(random.u128(..));
                store
                    .insert(
                        &Record::new(id, "agent", Timestamp::UNIX_EPOCH),
                        &mut std::iter::empty(),
                    )
                    .unwrap();
                living.push((id, step, 0));
            }
            (..9, _) => {
                let (id, number, _) = living.swap_remove(pick);
                assert!(store.mark_closing(id, None).unwrap());
                store.erase(id, true).unwrap();
                deleted.insert(number);
            }
            (action, Some((id, number, last))) => {
                let text = format!("canary{number}x ").repeat(random.usize(1..60));
                *last += usize::from(random.bool());
                match action {
                    ..20 => store.set_draft(*id, &Draft { text, queued: Vec::new() }).unwrap(),
                    20..30 => drop(
                        store
                            .write(*id, &[], &mut |record| record.details.name.clone_from(&text))
                            .unwrap(),
                    ),
                    _ => drop(
                        store.write(*id, &[(*last, &Entry::Agent { text })], &mut |_| {}).unwrap(),
                    ),
                }
            }
        }
    }
    let log = paths.database().with_extension("db-wal");
    let bytes = [fs::read(paths.database()).unwrap(), fs::read(log).unwrap()].concat();
    let canaries = regex::bytes::Regex::new(r"canary(\d+)x").unwrap();
    let found = canaries
        .captures_iter(&bytes)
        .map(|found| str::from_utf8(&found[1]).unwrap().parse().unwrap());
    found.collect::<BTreeSet<usize>>().intersection(&deleted).count()
}

#[test]
fn deleted_text_leaves_the_databases_bytes_where_secure_delete_alone_would_miss_some() {
    let unpadded =
        include_str!("migrations/001_chats.sql").replace("zeroblob(1024)", "zeroblob(0)");
    assert!((0..3).any(|seed| leaks(seed, Some(&unpadded)) > 0), "the control found nothing");
    assert_eq!((0..3).map(|seed| leaks(seed, None)).sum::<usize>(), 0);
}

#[tokio::test]
async fn a_damaged_or_newer_database_is_left_untouched_and_so_are_the_folders() {
    type Harm = fn(&std::path::Path);
    let harms: [(Harm, &str); 4] = [
        (
            |path| fs::write(path, "not a database, but long enough to be taken for one").unwrap(),
            "damaged",
        ),
        (|path| fs::write(path, "").unwrap(), "empty"),
        (
            |path| {
                let mut bytes = fs::read(path).unwrap();
                bytes[2048..].fill(0x55);
                fs::write(path, bytes).unwrap();
            },
            "damaged",
        ),
        (
            |path| {
                rusqlite::Connection::open(path)
                    .unwrap()
                    .pragma_update(None, "user_version", 99)
                    .unwrap()
            },
            "newer",
        ),
    ];
    for (harm, said) in harms {
        let app = App::new().await;
        let chat = app.chat("hello").await;
        let mut harmed = Vec::new();
        let app = app
            .restart(days(30), |paths| {
                harm(&paths.database());
                harmed = fs::read(paths.database()).unwrap();
            })
            .await;
        let status: EngineStatus = app.call("status", json!({})).await;
        assert!(status.store_problem.unwrap().contains(said));
        assert!(app.try_call::<Value>("sweep", json!({})).await.is_err());
        assert!(
            app.try_call::<Value>("workspace_purge", json!({"workspaceId": chat})).await.is_err()
        );
        let space: Value = app.call("space_open", json!({})).await;
        app.call::<Value>("chat_create", json!({"space": space})).await;

        let (paths, _root) = (app.paths.clone(), app.root.clone());
        app.quit().await;
        assert_eq!(fs::read(paths.database()).unwrap(), harmed);
        assert!(paths.chat(chat).join("work").exists());
    }
}
