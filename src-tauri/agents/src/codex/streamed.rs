//! Codex's terminal interface logs each reply as it streams, with no thread. Those rows are the
//! chat's if its own terminal wrote them while the chat ran.

use std::collections::BTreeMap;
use std::path::Path;

use history::{Residue, Target, sqlite};
use model::{Entry, Result};

/// Each such row from the chat's time, and whether its process ran this chat, or any.
const DURING: &str = "
    WITH ran AS (SELECT process_uuid, min(ts) AS began, max(ts) + 2 AS ended FROM logs
                 WHERE thread_id = ?1 GROUP BY process_uuid)
    SELECT id, ifnull(process_uuid, ''), ifnull(feedback_log_body, ''),
        (process_uuid IN (SELECT process_uuid FROM ran)) IS TRUE,
        (process_uuid IN (SELECT process_uuid FROM logs WHERE thread_id IS NOT NULL)) IS TRUE
    FROM logs
    WHERE thread_id IS NULL AND target GLOB 'codex_tui*'
        AND EXISTS (SELECT 1 FROM ran WHERE ts BETWEEN began AND ended)
    ORDER BY id";
/// The log keeps only a process's latest rows, so a reply is known by its end.
const ENDING_BYTES: usize = 64;
/// A shorter reply could well be another chat's too.
const DISTINCTIVE_BYTES: usize = 16;
const IN_DOUBT: &str =
    "a reply that a terminal logged while the chat ran, which may be another chat's";

#[derive(Default)]
struct Terminal {
    rows: Vec<i64>,
    /// The text that it showed, escaped as it was logged.
    shown: String,
    ran_this_chat: bool,
    /// Otherwise Codex's server ran its chats, and only their text tells which they were.
    ran_chats: bool,
}

/// The chat's rows. If no terminal is known to be the chat's, one that could be is reported.
pub fn rows(log: &Path, target: &Target, residue: &mut Residue) -> Vec<i64> {
    let Ok(terminals) = terminals(log, target) else {
        residue.keep(log, IN_DOUBT);
        return Vec::new();
    };
    let endings = if terminals.is_empty() { Vec::new() } else { endings(target) };
    let (own, others): (Vec<_>, Vec<_>) = terminals.into_values().partition(|terminal| {
        terminal.ran_this_chat
            || !terminal.ran_chats && endings.iter().any(|end| terminal.shown.contains(end))
    });
    let could_be = |terminal: &Terminal| !terminal.ran_chats && !terminal.shown.is_empty();
    if own.is_empty() && others.iter().any(could_be) {
        residue.keep(log, IN_DOUBT);
    }
    own.into_iter().flat_map(|terminal| terminal.rows).collect()
}

fn terminals(log: &Path, target: &Target) -> Result<BTreeMap<String, Terminal>> {
    let database = sqlite::open_to_read(log)?;
    let mut query = database.prepare(DURING)?;
    let mut terminals = BTreeMap::<String, Terminal>::new();
    let mut logged = database.prepare("SELECT 1 FROM logs WHERE thread_id = ?1")?;
    for id in target.ids.all().filter(|id| logged.exists([id]).unwrap_or(true)) {
        let mut rows = query.query([id])?;
        while let Some(row) = rows.next()? {
            let terminal = terminals.entry(row.get(1)?).or_default();
            terminal.rows.push(row.get(0)?);
            let body: String = row.get(2)?;
            let delta = body.split_once("push_delta: \"").and_then(|(_, d)| d.strip_suffix('"'));
            terminal.shown.extend(delta);
            terminal.ran_this_chat |= row.get::<_, bool>(3)?;
            terminal.ran_chats = row.get(4)?;
        }
    }
    Ok(terminals)
}

/// The end of each reply, escaped as it would be logged.
fn endings(target: &Target) -> Vec<String> {
    let mut endings = target.picked(|entry| {
        let Entry::Agent { text } = entry else { return None };
        let reply = text.trim();
        let start = reply.ceil_char_boundary(reply.len().saturating_sub(ENDING_BYTES));
        (!reply.is_empty()).then(|| reply[start..].to_owned())
    });
    if endings.iter().any(|ending| ending.len() >= DISTINCTIVE_BYTES) {
        endings.retain(|ending| ending.len() >= DISTINCTIVE_BYTES);
    }
    let quoted = endings.iter().map(|ending| format!("{ending:?}"));
    quoted.map(|quoted| quoted[1..quoted.len() - 1].to_owned()).collect()
}
