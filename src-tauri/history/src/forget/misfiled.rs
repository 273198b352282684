//! Takes chats out of a prompt history whose rows may be filed under another chat's id.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use serde_json::Value;

use super::edit::Edit;
use super::residue::Residue;
use crate::disk::text_of;
use crate::misfiled::{Typed, Whose, is_beside};
use crate::prompts::{self, Prompt};

impl Residue<'_> {
    /// Adds the chats' rows in `log`, and their `!` commands in `shell_history`. The other rows of
    /// their terminals are filed under their own chats, so that no forgotten id stays. Those of
    /// no known chat are named, unless the whole folder `goes`.
    pub fn misfiled_prompts(&mut self, log: &Path, shell_history: &Path, goes: bool) {
        let (target, text) = (self.target, text_of(log));
        let ids = &target.ids;
        let is_named = ids.occur_in(&text) || ids.all().any(|id| text.contains(id));
        if !is_named && !target.sources.iter().any(|source| is_beside(log, source)) {
            return;
        }
        let typed = Typed::beside(log, target.agent, target.sources.iter().chain(&target.others));
        let quoted = |prompt: &String| text.contains(&Value::from(prompt.as_str()).to_string());
        let is_mentioned = is_named || target.prompts.iter().any(quoted);
        // Each row's chat, if its terminal may have had one of ours.
        let sort = move |rows: &[Prompt]| -> Vec<Option<Whose>> {
            let whose = typed.whose(rows);
            let may_be_ours = |(row, whose): &(&Prompt, &Whose)| {
                ids.contains(&row.session)
                    || ids.contains(&whose.session)
                    || !whose.is_known && typed.is_near(row, |chat| ids.contains(chat))
            };
            let ours = rows.iter().zip(&whose).filter(may_be_ours);
            let terminals: HashSet<_> = ours.map(|(row, _)| &row.session).collect();
            let rows = rows.iter().zip(whose);
            rows.map(|(row, whose)| terminals.contains(&row.session).then_some(whose)).collect()
        };

        let mut rows = prompts::rows(&text);
        let (mut unknown, mut is_changed) = (BTreeSet::new(), false);
        for (whose, row) in sort(&rows).into_iter().zip(&mut rows) {
            let Some(Whose { session, is_known }) = whose else { continue };
            unknown.extend((!is_known).then(|| session.clone()));
            (row.session, is_changed) = (session, true);
        }
        if !unknown.is_empty() && !goes {
            let reason = format!(
                "prompts from the same terminal that no transcript has, so their chat is not \
                 known. Afterwards `sennight show` and `sennight forget` take them as {}",
                Vec::from_iter(unknown).join(" ")
            );
            self.keep(log, &reason);
        }
        self.commands_among(shell_history.into(), rows);

        let change = move |log: &mut Value| {
            let sorted = sort(&prompts::rows(&log.to_string()));
            let (Value::Array(rows), mut sorted) = (log, sorted.into_iter()) else { return };
            rows.retain_mut(|row| match sorted.next().flatten() {
                Some(whose) if ids.contains(&whose.session) => false,
                Some(whose) => {
                    row["sessionId"] = whose.session.into();
                    true
                }
                None => true,
            });
        };
        let what = "its lines in the prompt history";
        self.edit(Edit::json(log.into(), what, move |_| is_mentioned || is_changed, change));
    }
}
