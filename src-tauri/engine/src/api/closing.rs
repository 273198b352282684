//! The one rule for every way of closing: ask first if work would be destroyed.

use model::{Closing, Error, Losses, Result};
use os::processes;

use super::Client;
use crate::blocking::blocking;
use crate::chat::Conversation;
use crate::seat;
use crate::space::Space;

impl Client {
    /// What closing would destroy, or `None` if there is no need to ask.
    /// `unsent`: a page holds a draft for it that the engine has not been given.
    pub fn losses(&self, closing: Closing, unsent: bool) -> Result<Option<Losses>> {
        let spaces = self.spaces();
        let mut losses = Losses { draft: unsent, ..Losses::default() };
        match closing {
            Closing::Chat { id } => {
                let chat = self.chat(id)?;
                end_agent(&mut losses, &chat);
                losses.draft |= chat.has_draft();
                losses.files = chat.has_files();
                losses.messages = chat.has_messages();
            }
            Closing::Terminal { id } => {
                let terminal = spaces.terminals.get(id, |viewer| self.may_reach(viewer))?;
                losses.command = terminal.is_busy();
                losses.programs = terminal.tools();
            }
            Closing::Space { id } if self.may_reach(Some(id)) => {
                self.add_space(&spaces.incognito(id)?.space, &mut losses);
            }
            // A saved chat keeps its draft and its files.
            Closing::App if self.may_reach(None) => {
                for incognito in spaces.incognito_spaces() {
                    self.add_space(&incognito.space, &mut losses);
                }
                let live = blocking(processes::marked_spaces);
                let saved = spaces.conversations().into_iter().filter(|chat| !chat.space.incognito);
                saved
                    .filter(|chat| chat.is_running() || live.contains(&chat.space.mark()))
                    .for_each(|chat| end_agent(&mut losses, &chat));
            }
            Closing::Space { .. } | Closing::App => {
                return Err(Error::not_found("A window can close only what is its own."));
            }
        }
        losses.command |= !losses.programs.is_empty();
        Ok((losses != Losses::default()).then_some(losses))
    }

    fn add_space(&self, space: &Space, losses: &mut Losses) {
        let spaces = self.spaces();
        for chat in spaces.conversations().iter().filter(|chat| chat.space.id == space.id) {
            losses.turn |= is_at_work(chat);
            losses.draft |= chat.has_draft();
        }
        losses.command |= spaces.terminals.list(space.id).iter().any(|terminal| terminal.busy);
        losses.programs.extend(seat::tools(Some(space.mark())));
        losses.files |= space.holds_files();
    }
}

fn end_agent(losses: &mut Losses, chat: &Conversation) {
    losses.turn |= is_at_work(chat);
    losses.programs.extend(chat.tools());
}

fn is_at_work(chat: &Conversation) -> bool {
    chat.is_running() || chat.is_waiting()
}
