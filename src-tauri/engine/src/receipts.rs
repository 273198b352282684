//! The receipts that can be read again. They name paths, so they are never written down.

use std::collections::VecDeque;

use model::{Event, PastReceipt, Receipt, ReceiptOf};
use parking_lot::Mutex;

use crate::bus::Topic;
use crate::context::Context;

/// A script can close thousands of chats while the engine runs.
const MOST: usize = 500;

#[derive(Default)]
pub struct Receipts(Mutex<VecDeque<PastReceipt>>);

impl Receipts {
    pub fn add(&self, context: &Context, of: ReceiptOf, receipt: &Receipt) {
        let mut all = self.0.lock();
        // A purge that keeps failing is tried again and again.
        all.retain(|past| past.receipt.failed.is_empty() || past.receipt != *receipt);
        all.push_front(PastReceipt { of, at: context.clock.now(), receipt: receipt.clone() });
        if all.len() > MOST {
            let oldest = all.iter().rposition(|past| past.receipt.what_stayed().is_empty());
            all.remove(oldest.filter(|index| *index > 0).unwrap_or(MOST));
        }
        drop(all);
        context.bus.publish(Topic::App, Event::StatusChanged);
    }

    /// Newest first.
    pub fn list(&self) -> Vec<PastReceipt> {
        self.0.lock().iter().cloned().collect()
    }

    pub fn count(&self) -> usize {
        self.0.lock().len()
    }
}
