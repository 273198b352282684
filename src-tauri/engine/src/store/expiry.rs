//! The database's part in expiry.

use jiff::{SignedDuration, Timestamp};
use model::Result;
use rusqlite::{Connection, params};

use super::sqlite::select;
use super::{DAY, LIFETIME, Record, Store};
use crate::clock::Uptime;

const CAN_EXPIRE: &str = "kind = 'quick' AND NOT archived AND NOT closing";
/// Clocks that differ by less than this many milliseconds agree.
const SLACK: i64 = 60_000;

fn ms(duration: SignedDuration) -> i64 {
    duration.as_millis() as i64
}

impl Store {
    /// Quick chats with no activity since `cutoff`, oldest first. It reads no other row.
    pub fn idle_since(&self, cutoff: Timestamp) -> Result<Vec<Record>> {
        let rest = format!("AND {CAN_EXPIRE} AND last_activity < ? ORDER BY last_activity");
        self.read(|db| select(db, &rest, [cutoff.as_millisecond()]))
    }

    /// Makes up for a clock that has been set. Returns whether a chat's dates have changed.
    pub fn follow_clock(&self, now: Timestamp, uptime: Option<Uptime>) -> Result<bool> {
        let now = now.as_millisecond();
        self.transact(|db| {
            uptime.map(|uptime| spare_after_a_jump(db, now, &uptime)).transpose()?;
            let sql = "UPDATE chats SET spared_until = ?1 WHERE spared_until > ?1";
            db.execute(sql, [now + ms(LIFETIME)])?;
            // The clock may be what is wrong, so the date is put by and not forgotten.
            let sql = format!(
                "UPDATE chats SET ahead = max(ifnull(ahead, 0), last_activity), last_activity = ?1
                 WHERE {CAN_EXPIRE} AND last_activity > ?2"
            );
            let mut changed = db.execute(&sql, [now, now + SLACK])?;
            let sql = "UPDATE chats SET last_activity = max(last_activity, ahead), ahead = NULL
                 WHERE ahead <= ?";
            changed += db.execute(sql, [now])?;
            let sql = "UPDATE chats SET overdue_since = NULL, warned = 0
                 WHERE overdue_since NOT NULL AND last_activity >= ?";
            Ok(changed + db.execute(sql, [now - ms(LIFETIME)])? > 0)
        })
    }

    /// The warning of every overdue chat has been on show for this much longer.
    pub fn add_shown(&self, time: SignedDuration) -> Result<()> {
        let sql = "UPDATE chats SET shown = shown + ? WHERE overdue_since NOT NULL";
        self.transact(|db| Ok(db.execute(sql, [ms(time)]).map(drop)?))
    }

    pub fn count_expired(&self) -> Result<()> {
        self.transact(|db| Ok(db.execute("UPDATE expiry SET untold = untold + 1", []).map(drop)?))
    }

    /// How many chats have expired since the last call.
    pub fn take_expired(&self) -> Result<usize> {
        self.transact(|db| {
            let untold: u32 = db.query_row("SELECT untold FROM expiry", [], |row| row.get(0))?;
            db.execute("UPDATE expiry SET untold = 0 WHERE untold", [])?;
            Ok(untold as usize)
        })
    }
}

/// If the boot now seems to have begun later than it did, the clock has skipped that much time.
fn spare_after_a_jump(db: &Connection, now: i64, uptime: &Uptime) -> Result<()> {
    let booted = now - uptime.elapsed.as_millis() as i64;
    let (boot, before): (String, i64) =
        db.query_row("SELECT boot, booted FROM expiry", [], |row| row.try_into())?;
    let jump = (boot == uptime.boot).then_some(booted - before);
    if let Some(jump) = jump.filter(|jump| *jump > SLACK) {
        let sql = format!(
            "UPDATE chats SET spared_until = ?1 + max(
                 ifnull(spared_until, 0), last_activity + ?2, ifnull(overdue_since + ?3, 0)
             ) WHERE {CAN_EXPIRE} AND last_activity <= ?4"
        );
        db.execute(&sql, [jump, ms(LIFETIME), ms(DAY), now - jump + SLACK])?;
    }
    if jump.is_none_or(|jump| jump.abs() > SLACK) {
        db.execute("UPDATE expiry SET boot = ?, booted = ?", params![uptime.boot, booted])?;
    }
    Ok(())
}
