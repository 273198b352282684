//! For work that may wait, and that has to be done under a lock or with borrowed values.

use tokio::runtime::{Handle, RuntimeFlavor};

/// On an async worker, hands its other tasks to another thread first.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}
