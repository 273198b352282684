//! Commands on other programs' chats.

use std::io::IsTerminal;
use std::process::ExitCode;

use engine::socket::Connection;
use jiff::tz::TimeZone;
use model::{EarlierList, Error, ForgetPlan, Request, Result};

use super::output::{Output, confirm, note, table};

pub async fn list(mut engine: Connection, text: Option<String>, out: Output) -> Result<ExitCode> {
    // A search for a secret must find the original of a chat that was continued.
    let skip_open = Some(text.is_none());
    let found: EarlierList =
        engine.call(Request::EarlierList { text, limit: None, skip_open }).await?;
    for file in &found.unreadable {
        note(&format!("Could not read {}: {}", file.path.display(), file.reason));
    }
    out.result(&found.chats, || {
        let zone = TimeZone::system();
        let rows = found.chats.iter().map(|chat| {
            let when =
                chat.last_activity.to_zoned_datetime(zone.clone()).strftime("%F %R").to_string();
            [chat.id.clone(), chat.agent.clone(), when, chat.title.clone()]
        });
        table(&rows.collect::<Vec<_>>())
    })
}

pub async fn forget(mut engine: Connection, id: String, out: Output) -> Result<ExitCode> {
    if std::io::stdin().is_terminal() {
        let plan: ForgetPlan = engine.call(Request::ForgetPlan { id: id.clone() }).await?;
        for place in &plan.erases {
            note(&format!("{}: {}", place.path.display(), place.reason));
        }
        if confirm(&format!("Erase \"{}\" from these for good?", plan.chat.title), false)
            != Some(true)
        {
            return Err(Error::failed("Nothing was erased."));
        }
    }
    out.receipt(&engine.call(Request::Forget { id }).await?)
}
