//! Lets a terminal follow one turn at its own pace. Nothing is queued for it, so nothing is lost.

use model::limits::ENTRY_BYTES;
use model::{Cursor, Entry, Error, Progress, Result};

use super::{Conversation, State};

const ENTRIES_PER_CALL: usize = 200;

impl Conversation {
    pub async fn progress(&self, turn: u64, cursor: Cursor) -> Result<Progress> {
        self.wait_for(|state| self.news(state, turn, cursor).transpose()).await
    }

    fn news(&self, state: &mut State, number: u64, mut cursor: Cursor) -> Result<Option<Progress>> {
        let (entries, asked, result) = match (&mut state.turn, state.outcomes.get(&number)) {
            (_, Some(outcome)) => {
                (outcome.entries.clone(), outcome.requests.clone(), Some(outcome.result.clone()))
            }
            (Some(turn), _) if turn.number == number => {
                turn.followed = true;
                (turn.first..state.transcript.len(), state.earlier_requests + 1..u64::MAX, None)
            }
            _ if state.queue.iter().any(|(queued, _)| *queued == number) => return Ok(None),
            _ => return Err(Error::not_found(format!("The chat has no turn {number}."))),
        };
        if state.life.is_closed() && self.record().is_err() {
            return Err(Error::failed("The chat was deleted during the turn."));
        }
        cursor.entry = cursor.entry.max(entries.start);
        let end = entries.end.min(cursor.entry.saturating_add(ENTRIES_PER_CALL));
        let (mut text, mut notes) = (String::new(), Vec::new());
        let before = cursor;
        for entry in self.read(state, cursor.entry..end)? {
            if let Entry::Agent { text: said } = &entry {
                if std::mem::take(&mut cursor.gap) {
                    text += "\n\n";
                }
                text += &state.masks.restore(said.get(cursor.byte..).unwrap_or_default(), |_| true);
                cursor.byte = said.len();
            }
            // The last entry of a running turn may still grow.
            if result.is_none() && cursor.entry + 1 == entries.end && entry.notice().is_none() {
                break;
            }
            match entry {
                Entry::Agent { text } => cursor.gap = text.len() < ENTRY_BYTES,
                Entry::Tool(tool) => notes.push(tool.title),
                Entry::Notice { text } => notes.push(text),
                _ => {}
            }
            cursor = Cursor { entry: cursor.entry + 1, byte: 0, ..cursor };
        }
        // Steps that run side by side end after they were told of, so these come last.
        if let Some(outcome) = state.outcomes.get(&number)
            && cursor.entry == entries.end
        {
            notes.extend(outcome.cautions.iter().cloned());
            cursor.entry += 1;
        }
        let open = state.session.requests.iter().filter(|request| asked.contains(&request.id()));
        let requests: Vec<_> =
            open.filter(|request| request.id() > before.request).cloned().collect();
        cursor.request = requests.last().map_or(cursor.request, |request| request.id());

        let told_something = !text.is_empty() || !notes.is_empty();
        let stop_reason = match result {
            // What came before a failure is told first.
            Some(Err(_)) if told_something => None,
            Some(result) if cursor.entry >= entries.end => Some(result?),
            _ => None,
        };
        let is_news = cursor != before || stop_reason.is_some();
        Ok(is_news.then_some(Progress { text, notes, requests, cursor, stop_reason }))
    }
}
