//! Lends a saved chat to a terminal, follows it there, and takes it back.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use agents::Agent;
use history::Earlier;
use model::{Chat, ChatId, Code, Error, Holder, Lent, Result};
use os::environment::Environment;
use os::processes;
use tokio::sync::{Notify, oneshot};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::SpaceManager;
use crate::blocking::blocking;
use crate::chat::{Conversation, TerminalTurns, terminal_turns};
use crate::space::{Space, erase};
use crate::store::{Loan, Record, Records};

/// For the clean-up after a terminal that has just ended.
const PATIENCE: Duration = Duration::from_secs(15);
/// The least time between two readings of the agent's records.
const REST: Duration = Duration::from_millis(300);
const RETRY: Duration = Duration::from_secs(10);
const UNREAD: &str = "Some of what was said in the terminal could not be read from the agent's \
                      records. `sennight resume` may still show it.";

impl SpaceManager {
    /// The chats that an agent's own command can mean, latest first: the one that has the session
    /// `named`, or else those in `dir` whose name holds that.
    pub fn resumable(
        &self,
        (agent, user): (&str, &Environment),
        dir: &Path,
        named: Option<&str>,
    ) -> Result<Vec<Chat>> {
        let account = crate::account_folder::chosen_by(user, &self.context.config.profile(agent)?);
        let mut records = self.store()?.list()?;
        records.retain(|record| record.agent == agent && record.entries > 0);
        records.retain(|it| {
            it.details.account_folder.is_none() || it.details.account_folder == account
        });
        let has_session = |record: &&Record| {
            let home = Space::saved(&self.context.paths, record.id).new_home();
            named.is_some_and(|id| {
                record.details.session.as_deref() == Some(id)
                    || home::sessions(&home).iter().any(|session| session.id == id)
            })
        };
        if let Some(record) = records.iter().find(has_session) {
            return Ok(vec![self.describe(record)]);
        }
        let (dir, named) = (os::files::real(dir)?, named.unwrap_or_default().to_lowercase());
        records.retain(|Record { archived, details, .. }| {
            !archived
                && details.folder.as_ref() == Some(&dir)
                && details.name.to_lowercase().contains(&named)
        });
        Ok(records.iter().map(|record| self.describe(record)).collect())
    }

    /// The caller takes the chat's lock before it hangs up, which cancels `hung_up`.
    pub async fn lend(
        self: Arc<Self>,
        chat: Arc<Conversation>,
        (holder, is_new): (Holder, bool),
        hung_up: CancellationToken,
    ) -> Result<Lent> {
        let agent = self.agent_in_terminal(&chat)?;
        let mut may_catch_up = true;
        loop {
            let held = self.purges.hold(chat.id).await;
            self.await_return(&chat).await;
            let no_redaction = self.pool.starts.read().await;
            chat.give_up(&holder).await?;
            drop(no_redaction);
            let begun = blocking(|| self.begin_loan(&chat, agent, (&holder, is_new), may_catch_up));
            let Some(loan) = begun.inspect_err(|_| chat.reclaim())? else {
                chat.reclaim();
                drop(held);
                chat.catch_up().await?;
                may_catch_up = false;
                continue;
            };
            let (lent, session) = (chat.summary(), loan.session.clone());
            let record = chat.record();
            tokio::spawn(async move {
                hung_up.cancelled().await;
                drop(held);
                self.follow(chat, loan, true).await;
            });
            return Ok(Lent {
                chat: lent?,
                session,
                account_folder: record?.details.account_folder,
            });
        }
    }

    fn agent_in_terminal(&self, chat: &Conversation) -> Result<&'static dyn Agent> {
        if chat.space.incognito {
            return Err(Error::invalid("An incognito chat stays in its window."));
        }
        let profile = self.context.config.profile(&chat.record()?.agent)?;
        agents::of(&profile).filter(|agent| agent.resuming().is_some()).ok_or_else(|| {
            Error::invalid(format!(
                "Only a chat with a built-in agent opens in a terminal, and this one is with {}.",
                agents::title(&profile)
            ))
        })
    }

    /// `None`: the agent has no session with the chat's messages, and should be given them first.
    fn begin_loan(
        &self,
        chat: &Conversation,
        agent: &dyn Agent,
        (holder, is_new): (&Holder, bool),
        may_catch_up: bool,
    ) -> Result<Option<Loan>> {
        let record = chat.record()?;
        let records = (!is_new).then(|| agents::chats_in(&chat.home, agent, || {})).flatten();
        let seen = records.as_ref().map(terminal_turns::seen).transpose()?.unwrap_or_default();
        let session = record.details.session.filter(|session| seen.contains_key(session));
        if session.is_none() && chat.has_answer()? {
            let why =
                "The agent could not be given this chat's history, so it stays in the window.";
            return if may_catch_up { Ok(None) } else { Err(Error::failed(why)) };
        }
        let loan = Loan { holder: holder.clone(), is_new, start: record.entries, session, seen };
        self.store()?.set_live(chat.id, true)?;
        let now = self.context.clock.now();
        chat.update(|record| {
            record.touch(now);
            record.unseen = false;
            record.details.loan = Some(loan.clone());
        })?;
        Ok(Some(loan))
    }

    /// If its terminal has just ended, waits until the chat is back.
    pub async fn await_return(&self, chat: &Conversation) {
        let Some(Holder { process, .. }) = chat.holder() else { return };
        if processes::is_ending(process) || !chat.space.is_in_terminal() {
            drop(timeout(PATIENCE, chat.reclaimed()).await);
        }
    }

    /// Nothing is deleted from under a terminal.
    pub(super) async fn check_not_in_terminal(&self, id: ChatId) -> Result<()> {
        let Some(chat) = self.chats.lock().get(id) else { return Ok(()) };
        self.await_return(&chat).await;
        let holder = chat.holder().filter(|_| chat.space.is_in_terminal());
        holder.map_or(Ok(()), |holder| Err(holder.has_it()))
    }

    /// At a start: whether the last engine had lent this chat, which is then followed again.
    pub(super) async fn follow_again(self: &Arc<Self>, id: ChatId) -> bool {
        let is_out = Space::saved(&self.context.paths, id).is_in_terminal();
        let loan = self.store().and_then(|store| store.get(id)).map(|record| record.details.loan);
        let Ok(Some(loan)) = loan else { return is_out };
        let Ok(chat) = self.conversation(id) else { return is_out };
        tokio::spawn(self.clone().follow(chat.clone(), loan, is_out));
        self.await_return(&chat).await;
        true
    }

    /// Runs until the chat is back. `is_out`: the terminal has it now, so its end is activity.
    async fn follow(self: Arc<Self>, chat: Arc<Conversation>, loan: Loan, is_out: bool) {
        let (space, (tell, mut ended)) = (chat.space.clone(), oneshot::channel());
        // Not on the runtime's own threads: a terminal may stay for longer than the engine.
        std::thread::spawn(move || {
            space.wait_for_terminal();
            tell.send(())
        });
        let changed = Arc::new(Notify::new());
        let notify = changed.clone();
        changed.notify_one();
        // A profile that has been removed no longer says which agent it was.
        let agent = self.agent_in_terminal(&chat).ok();
        let records =
            agent.and_then(|it| agents::chats_in(&chat.home, it, move || notify.notify_one()));
        let (mut shown, mut rest) = (TerminalTurns::default(), Duration::ZERO);
        loop {
            tokio::select! {
                biased;
                () = self.context.stopping.cancelled() => return,
                _ = &mut ended => break,
                () = async { sleep(rest).await; changed.notified().await } => {}
            }
            let began = Instant::now();
            // What fails here is tried again at the next change, and at the end.
            drop(blocking(|| {
                let turns = read(records.as_ref(), &loan)?;
                if !turns.is_partial && turns.entries != shown.entries {
                    chat.show_terminal_turns(&loan, (&turns, &shown), |_| {})?;
                    shown = turns;
                }
                Result::<()>::Ok(())
            }));
            // A long chat is followed less closely, rather than with a whole core.
            rest = REST.max(began.elapsed() * 20);
        }
        // If the terminal's process was killed, its agent may still run, or hold a new sign-in.
        let space = chat.space.clone();
        let cleaned = spawn_blocking(move || erase::abandoned(&space)).await;
        let is_clean = cleaned.is_ok_and(|receipt| receipt.failed.is_empty());
        let turns = blocking(|| read(records.as_ref(), &loan));
        drop(records);
        let turns = turns.unwrap_or(TerminalTurns { is_partial: true, ..Default::default() });
        let is_unused = loan.is_new && turns.entries.is_empty() && !turns.is_partial;
        if is_unused && is_clean && self.discard_unused(&chat).await {
            return;
        }
        while let Err(error) = blocking(|| self.end_loan(&chat, &loan, (&turns, &shown), is_out)) {
            if error.code == Code::NotFound {
                break;
            }
            tracing::warn!(%error, "could not save what was said in a terminal");
            if self.context.stopping.run_until_cancelled(sleep(RETRY)).await.is_none() {
                return;
            }
        }
        if is_clean {
            drop(self.store().and_then(|store| store.set_live(chat.id, false)));
        }
        chat.reclaim();
    }

    fn end_loan(
        &self,
        chat: &Conversation,
        loan: &Loan,
        turns: (&TerminalTurns, &TerminalTurns),
        was_out: bool,
    ) -> Result<()> {
        let now = self.context.clock.now();
        chat.show_terminal_turns(loan, turns, |record| {
            record.details.loan = None;
            if was_out {
                record.touch(now);
            }
        })?;
        if turns.0.is_partial {
            drop(chat.add_notice(UNREAD));
        }
        Ok(())
    }

    /// A command such as `--version` leaves no chat, unless the user has since put something in it.
    async fn discard_unused(self: &Arc<Self>, chat: &Conversation) -> bool {
        let is_as_made = |it: Record| it.can_expire() && !it.details.renamed;
        let is_marked = !chat.holds_text()
            && !chat.has_files()
            && chat.record().is_ok_and(is_as_made)
            && self.store().and_then(|store| store.mark_closing(chat.id, None)) == Ok(true);
        if is_marked {
            chat.reclaim();
            drop(self.purge(chat.id).await);
        }
        is_marked
    }
}

fn read(records: Option<&Earlier>, loan: &Loan) -> Result<TerminalTurns> {
    TerminalTurns::read(records.ok_or_else(|| Error::failed("Its agent is unknown."))?, loan)
}
