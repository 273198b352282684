//! The time, passed in so that tests can move it.

use std::time::Duration;

use futures::future::BoxFuture;
use jiff::Timestamp;

pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
    /// Resolves at `deadline`, or sooner if the clock is set or the machine wakes.
    fn sleep_until(&self, deadline: Timestamp) -> BoxFuture<'_, ()>;
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn sleep_until(&self, deadline: Timestamp) -> BoxFuture<'_, ()> {
        let left = Duration::try_from(deadline.duration_since(self.now())).unwrap_or_default();
        Box::pin(async move {
            // Tokio's timer stands still while the machine sleeps; the wall clock's does not.
            tokio::select! {
                () = tokio::time::sleep(left) => {}
                Ok(()) = wall_clock_reaches(deadline) => {}
            }
        })
    }
}

#[cfg(target_os = "linux")]
async fn wall_clock_reaches(deadline: Timestamp) -> std::io::Result<()> {
    use std::os::fd::{AsFd, AsRawFd};

    use nix::sys::time::TimeSpec;
    use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags as Set};
    use tokio::io::{Interest, unix::AsyncFd};

    let timer = TimerFd::new(ClockId::CLOCK_REALTIME, TimerFlags::TFD_CLOEXEC)?;
    let at = TimeSpec::new(deadline.as_second(), deadline.subsec_nanosecond().into());
    // The kernel counts a resume from suspend as setting the clock.
    timer.set(Expiration::OneShot(at), Set::TFD_TIMER_ABSTIME | Set::TFD_TIMER_CANCEL_ON_SET)?;
    // SAFETY: `timer` is dropped after `ready`, so the descriptor stays open and the same.
    let ready =
        unsafe { AsyncFd::register_with_interest(timer.as_fd().as_raw_fd(), Interest::READABLE) }?;
    ready.readable().await.map(drop)
}

/// These systems have no such timer that a sleep doesn't stop, so look at the clock now and then.
#[cfg(not(target_os = "linux"))]
async fn wall_clock_reaches(deadline: Timestamp) -> std::io::Result<()> {
    while Timestamp::now() < deadline {
        tokio::time::sleep(Duration::from_secs(300)).await;
    }
    Ok(())
}
