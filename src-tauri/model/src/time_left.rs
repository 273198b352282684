//! The one rule for how long a chat has left. Windows, tray and command line only word it.

use jiff::{SignedDuration, Timestamp};

use crate::text::counted;

/// A chat with less than this left is "expiring soon".
pub const SOON: SignedDuration = SignedDuration::from_hours(48);

crate::data! {
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum TimeUnit {
        Minute,
        Hour,
        Day,
    }

    /// A chat's two deadlines, as in `Chat`.
    #[derive(Copy)]
    pub struct Deadlines {
        #[ts(type = "string | null")]
        pub expires_at: Option<Timestamp>,
        #[ts(type = "string | null")]
        pub deletes_at: Option<Timestamp>,
    }

    #[derive(Copy)]
    pub struct TimeLeft {
        #[ts(type = "string")]
        pub until: Timestamp,
        /// Zero in the last minute, and after it.
        pub amount: usize,
        pub unit: TimeUnit,
        pub soon: bool,
        /// All this holds up to that moment, and changes just after.
        #[ts(type = "string | null")]
        pub changes_at: Option<Timestamp>,
    }
}

impl Deadlines {
    /// The one that counts. `None` for a chat that never expires.
    pub fn due(self) -> Option<Timestamp> {
        self.deletes_at.or(self.expires_at)
    }
}

impl crate::Chat {
    pub fn due(&self) -> Option<Timestamp> {
        Deadlines { expires_at: self.expires_at, deletes_at: self.deletes_at }.due()
    }
}

impl TimeLeft {
    /// Once it is soon it rounds down, so that it never promises more time than there is.
    /// Until then it gives the nearest day, so that a new chat has its seven.
    pub fn new(until: Timestamp, now: Timestamp) -> Self {
        let left = until.duration_since(now);
        let soon = left < SOON;
        let (amount, unit, least) = match (left.as_hours(), left.as_mins().max(0)) {
            (hours, _) if !soon => {
                let days = (hours + 12) / 24;
                (days, TimeUnit::Day, SignedDuration::from_hours(days * 24 - 12).max(SOON))
            }
            (hours @ 1.., _) => (hours, TimeUnit::Hour, SignedDuration::from_hours(hours)),
            (_, minutes) => (minutes, TimeUnit::Minute, SignedDuration::from_mins(minutes)),
        };
        let changes_at = (amount > 0).then(|| until - least);
        Self { until, amount: amount as usize, unit, soon, changes_at }
    }

    /// Such as "3 hours left". `None` once it is due.
    pub fn in_words(&self) -> Option<String> {
        let (one, many) = match self.unit {
            TimeUnit::Minute => ("minute", "minutes"),
            TimeUnit::Hour => ("hour", "hours"),
            TimeUnit::Day => ("day", "days"),
        };
        (self.amount > 0).then(|| counted(self.amount, one, many) + " left")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUE: Timestamp = Timestamp::constant(1_800_000_000, 0);

    #[test]
    fn the_last_two_days_round_down() {
        let words =
            |minutes| TimeLeft::new(DUE, DUE - SignedDuration::from_mins(minutes)).in_words();
        assert_eq!(words(7 * 24 * 60 - 1).unwrap(), "7 days left");
        assert_eq!(words(48 * 60).unwrap(), "2 days left");
        assert_eq!(words(48 * 60 - 1).unwrap(), "47 hours left");
        assert_eq!(words(119).unwrap(), "1 hour left");
        assert_eq!(words(59).unwrap(), "59 minutes left");
        assert_eq!((words(0), words(-500)), (None, None));
    }

    #[test]
    fn a_figure_holds_exactly_until_it_says_it_changes() {
        let mut left = TimeLeft::new(DUE, DUE - SignedDuration::from_hours(7 * 24));
        while let Some(moment) = left.changes_at {
            assert_eq!(TimeLeft::new(DUE, moment), left);
            let next = TimeLeft::new(DUE, moment + SignedDuration::from_millis(1));
            assert_ne!(next.in_words(), left.in_words());
            left = next;
        }
    }
}
