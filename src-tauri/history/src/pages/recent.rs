//! The transcripts that stay ready for their next page.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Transcript;

const MAX_OPEN: usize = 8;

/// The most recently read is last.
type Recent = Mutex<Vec<Read>>;

struct Read {
    id: String,
    /// With the time at which it leaves memory. The id stays, as a window may still show the chat.
    loaded: Option<(Arc<Mutex<Transcript>>, Instant)>,
}

pub struct OpenTranscripts {
    recent: Arc<Recent>,
    patience: Duration,
}

impl OpenTranscripts {
    /// A transcript is let go when nobody has read it for `patience`.
    pub fn new(patience: Duration) -> Self {
        Self { recent: Arc::default(), patience }
    }

    pub fn get(&self, id: &str) -> Arc<Mutex<Transcript>> {
        let mut recent = self.recent.lock();
        let known = recent.extract_if(.., |read| read.id == id).next().and_then(|read| read.loaded);
        let transcript = known.map_or_else(Arc::default, |(transcript, _)| transcript);
        if recent.len() == MAX_OPEN {
            recent.remove(0);
        }
        let loaded = Some((transcript.clone(), Instant::now() + self.patience));
        recent.push(Read { id: id.to_owned(), loaded });
        // The one weak reference is the sweeping thread's.
        if Arc::weak_count(&self.recent) == 0 {
            let recent = Arc::downgrade(&self.recent);
            std::thread::spawn(move || sweep(recent));
        }
        transcript
    }

    pub fn retain(&self, mut keep: impl FnMut(&str) -> bool) {
        self.recent.lock().retain(|read| keep(&read.id));
    }
}

/// Runs for as long as any transcript is loaded.
fn sweep(weak: Weak<Recent>) {
    while let Some(shared) = weak.upgrade() {
        let mut recent = shared.lock();
        let now = Instant::now();
        recent.iter_mut().for_each(|read| drop(read.loaded.take_if(|(_, due)| *due <= now)));
        let Some(next) = recent.iter().find_map(|read| Some(read.loaded.as_ref()?.1)) else {
            // Under the lock, so that the next reader starts another thread.
            return drop(weak);
        };
        drop(recent);
        drop(shared);
        std::thread::sleep(next - now);
    }
}

#[test]
fn a_transcript_that_nobody_reads_leaves_memory_and_is_still_followed() {
    let open = OpenTranscripts::new(Duration::from_millis(20));
    for _ in 0..2 {
        let transcript = Arc::downgrade(&open.get("chat"));
        let gone = |_| {
            std::thread::sleep(Duration::from_millis(20));
            transcript.upgrade().is_none()
        };
        assert!((0..1500).any(gone));
    }
    assert_eq!(open.recent.lock()[0].id, "chat");
}
