//! The time, passed in so that tests can move it.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use jiff::Timestamp;

/// How long the machine has been on, asleep or not. Setting the clock doesn't change it.
pub struct Uptime {
    /// Two uptimes can be compared only if this is the same.
    pub boot: String,
    pub elapsed: Duration,
}

pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
    fn uptime(&self) -> Option<Uptime>;
    /// Grows only while this process runs, and not while the machine sleeps.
    fn running_time(&self) -> Duration;
    /// Resolves at `deadline`, or sooner if the clock is set or the machine wakes.
    fn sleep_until(&self, deadline: Timestamp) -> BoxFuture<'_, ()>;
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn uptime(&self) -> Option<Uptime> {
        uptime()
    }

    fn running_time(&self) -> Duration {
        running_time()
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

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

#[cfg(unix)]
fn running_time() -> Duration {
    START.elapsed()
}

/// `Instant` runs on through sleep here.
#[cfg(windows)]
fn running_time() -> Duration {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn QueryUnbiasedInterruptTime(tenths_of_microseconds: &mut u64) -> i32;
    }
    let mut time = 0;
    // SAFETY: it writes one integer.
    unsafe { QueryUnbiasedInterruptTime(&mut time) };
    Duration::from_micros(time / 10)
}

#[cfg(target_os = "linux")]
fn uptime() -> Option<Uptime> {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(Uptime { boot, elapsed: nix::time::ClockId::CLOCK_BOOTTIME.now().ok()?.into() })
}

/// With no boot id to read, a jump is noticed only within one run of the app.
#[cfg(not(target_os = "linux"))]
fn uptime() -> Option<Uptime> {
    static RUN: LazyLock<uuid::Uuid> = LazyLock::new(uuid::Uuid::new_v4);
    #[cfg(windows)]
    let elapsed = START.elapsed();
    #[cfg(unix)]
    let elapsed = {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it writes one valid struct. On macOS this clock runs on through sleep.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    Some(Uptime { boot: RUN.to_string(), elapsed })
}

#[cfg(target_os = "linux")]
async fn wall_clock_reaches(deadline: Timestamp) -> std::io::Result<()> {
    use std::os::fd::{AsFd, AsRawFd};

    use nix::sys::time::TimeSpec;
    use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags as Set};
    use tokio::io::Interest;
    use tokio::io::unix::AsyncFd;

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
