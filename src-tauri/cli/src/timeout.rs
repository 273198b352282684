//! `ask --timeout`.

use std::time::Duration;

use jiff::SignedDuration;
use model::Error;

/// A bare number is seconds.
pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let time = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<SignedDuration>().ok().and_then(|time| time.try_into().ok()),
    };
    time.filter(|time| !time.is_zero()).ok_or("give a time above zero, such as 90, 90s or 5m")
}

/// Counts from now, and resolves to what the user is told.
pub fn after(limit: Option<Duration>) -> impl Future<Output = Error> {
    let timer = limit.map(|limit| (limit, tokio::time::sleep(limit)));
    async {
        let Some((limit, timer)) = timer else { return std::future::pending().await };
        timer.await;
        Error::failed(format!("Timed out after {limit:?}, and the turn was stopped."))
    }
}
