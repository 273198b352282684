//! The rule of expiry.

use jiff::{SignedDuration, Timestamp};

use super::warnings::Audience;
use super::{DAY, LAST_WARNING, LIFETIME, Pace, TICK};
use crate::store::Record;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Wait,
    LastDay,
    Overdue,
    Delete,
}

/// It notes in the record which warnings have been given, and when the last one ends.
pub fn judge(record: &mut Record, pace: Pace, audience: Audience, now: Timestamp) -> Verdict {
    let idle = now.duration_since(record.last_activity);
    if !record.can_expire() || idle < LIFETIME - DAY {
        return Verdict::Wait;
    }
    if idle <= LIFETIME {
        return warn(record, audience, Verdict::LastDay);
    }
    if pace == Pace::AtOnce {
        return Verdict::Delete;
    }
    // It is not marked yet, or was marked before the clock was set back.
    let since = record.overdue_since.filter(|since| *since <= now).unwrap_or_else(|| {
        (record.shown, record.warned) = (SignedDuration::ZERO, false);
        *record.overdue_since.insert(now)
    });
    let to_show = LAST_WARNING - record.shown;
    let mut ends = since + DAY;
    if audience == Audience::Watching || !to_show.is_positive() {
        ends = ends.min(now + to_show);
    }
    if ends <= now && record.spared_until.is_none_or(|until| until < now) {
        return Verdict::Delete;
    }
    record.deletes_at = Some(ends);
    warn(record, audience, Verdict::Overdue)
}

/// A warning is used up only if someone could be given it.
fn warn(record: &mut Record, audience: Audience, warning: Verdict) -> Verdict {
    if audience == Audience::Nobody || std::mem::replace(&mut record.warned, true) {
        Verdict::Wait
    } else {
        warning
    }
}

/// The times at which the verdict may change.
pub fn deadlines(record: &Record) -> impl Iterator<Item = Timestamp> + use<> {
    let expires = record.last_activity + LIFETIME;
    let spared = record.spared_until.map(|until| until + TICK);
    let ends = record.overdue_since.and(record.deletes_at);
    [expires - DAY, expires + TICK].into_iter().chain(ends).chain(spared)
}
