//! Sends each request to the part that serves it.

use std::sync::Arc;

use history::Query;
use home::Profile;
use model::{EngineStatus, Reply, Request, Result, TerminalId};
use tokio::task::spawn_blocking;

use super::forget::Asked;
use super::{Client, settings};
use crate::manager::{NewChat, ToRedact};
use crate::retention::Pace;
use crate::space::layers::Wishes;
use crate::terminal::OpenTerminal;
use crate::{chat, onboarding};

impl Client {
    pub async fn call(&self, request: Request) -> Result<Reply> {
        use Reply as R;
        use Request as Q;
        let spaces = self.spaces();
        self.check_access(&request)?;
        match request {
            Q::Status {} => Ok(R::Status(self.status())),
            Q::Introduce { variables } => {
                self.introduce(&variables.into_iter().collect());
                Ok(R::Introduce(()))
            }
            Q::Subscribe {} => {
                self.subscribe();
                Ok(R::Subscribe(()))
            }
            Q::Events {} => self.events().await.map(R::Events),

            Q::ChatList { all, expiring } => {
                self.list(all == Some(true), expiring == Some(true)).await.map(R::ChatList)
            }
            Q::ChatCreate { put_away, agent, dir, kind, space, local, from } => {
                let new = NewChat {
                    local: spaces.local_model(local, self.variables()).await?,
                    agent,
                    dir,
                    kind: kind.unwrap_or_default(),
                    put_away: put_away == Some(true),
                    space,
                    ..NewChat::default()
                };
                self.create(new, from).await.map(R::ChatCreate)
            }
            Q::ChatPlan { agent, dir, space, from, near } => {
                let new = NewChat { agent, dir, space, ..NewChat::default() };
                self.plan(new, from, near).await.map(R::ChatPlan)
            }
            Q::ChatSwitch { chat, agent, dir, scratch } => {
                let dir = if scratch == Some(true) { Some(None) } else { dir.map(Some) };
                let as_last = self.scope == super::Scope::Main;
                spaces.switch(self.chat(chat)?, agent, dir, as_last).await.map(R::ChatSwitch)
            }
            Q::ChatOpen { chat } => self.chat(chat)?.open().map(R::ChatOpen),
            Q::ChatEntries { chat, start, end } => {
                self.chat(chat)?.entries(start..end).map(R::ChatEntries)
            }
            Q::ChatWake { chat } => self.chat(chat)?.wake().map(R::ChatWake),
            Q::ChatSend { chat, text, attachments, keys, unmasked, near } => {
                let (attachments, unmasked) =
                    (attachments.unwrap_or_default(), unmasked.unwrap_or_default());
                let turn = self.send(chat, text, attachments, keys, unmasked, near).await?;
                if self.is_page() {
                    // The message is on its way, so a failure here must not have it sent again.
                    drop(self.chat(chat).and_then(|chat| chat.set_draft(String::new())));
                }
                Ok(R::ChatSend(turn))
            }
            Q::ChatKeyOffer { chat, text, attachments } => {
                let (chat, attachments) = (self.chat(chat)?, attachments.unwrap_or_default());
                let terms = self.terms(&chat, None).unwrap_or_default();
                let offer = move || chat.key_offer(text, &attachments, &terms.words);
                Ok(R::ChatKeyOffer(spawn_blocking(offer).await?))
            }
            Q::ChatProgress { chat, turn, cursor } => self
                .wait(self.chat(chat)?.progress(turn, cursor.unwrap_or_default()))
                .await?
                .map(R::ChatProgress),
            Q::ChatStop { chat, turn } => {
                self.chat(chat).map(|chat| chat.stop(turn)).map(R::ChatStop)
            }
            Q::ChatRetry { chat } => self.chat_to_continue(chat)?.retry().map(R::ChatRetry),
            Q::ChatUnqueue { chat, turn } => self.chat(chat)?.unqueue(turn).map(R::ChatUnqueue),
            // Its own task, so that a caller who goes away doesn't leave the queue held up.
            Q::ChatSteer { chat, turn } => {
                tokio::spawn(self.chat(chat)?.steer(turn)).await?.map(R::ChatSteer)
            }
            Q::ChatFork { chat, before } => {
                let new = NewChat { before: Some(before), ..NewChat::default() };
                self.create(new, Some(chat.to_string())).await.map(R::ChatFork)
            }
            Q::ChatChanges { chat } => {
                let chat = self.chat(chat)?;
                spawn_blocking(move || chat.changes()).await?.map(R::ChatChanges)
            }
            Q::ChatImage { path, .. } => {
                let file = model::Attachment::Path { path };
                Ok(R::ChatImage(spawn_blocking(move || chat::data_url(&file)).await?))
            }
            Q::ChatSentImage { chat, entry, position } => {
                let chat = self.chat(chat)?;
                Ok(R::ChatSentImage(
                    spawn_blocking(move || chat.sent_image(entry, position)).await?,
                ))
            }
            Q::ChatAnswer { chat, request, answer } => {
                self.chat(chat)?.answer(request, answer).map(R::ChatAnswer)
            }
            Q::ChatSetOption { chat, option, value } => {
                self.set_option(chat, option, value).await.map(R::ChatSetOption)
            }
            Q::ChatSetModel { chat, model } => {
                self.wait(self.chat(chat)?.set_model(&model)).await?.map(R::ChatSetModel)
            }
            Q::ChatSetDraft { chat, text } => self.chat(chat)?.set_draft(text).map(R::ChatSetDraft),
            Q::ChatSeen { chat } => {
                self.chat(chat)?.update(|record| record.unseen = false).map(|_| R::ChatSeen(()))
            }
            Q::ChatRename { chat, name } => self.chat(chat)?.rename(&name).map(R::ChatRename),
            Q::ChatKeep { chat, keep } => self.keep(chat, keep).map(R::ChatKeep),
            Q::ChatArchive { chat, archive } => self.archive(chat, archive).map(R::ChatArchive),
            Q::ChatPutAway { chat, put_away } => self.put_away(chat, put_away).map(R::ChatPutAway),
            Q::ChatResumable { agent, dir, named } => {
                let (spaces, user) = (spaces.clone(), self.variables().unwrap_or_default());
                spawn_blocking(move || spaces.resumable((&agent, &user), &dir, named.as_deref()))
                    .await?
                    .map(R::ChatResumable)
            }
            Q::ChatLend { chat, agent, dir, holder } => {
                self.lend(chat, (agent, dir), holder).await.map(R::ChatLend)
            }
            Q::ChatReturned { chat } => self.returned(chat).await.map(R::ChatReturned),
            Q::ChatExtend { chat } => self.extend(chat).map(R::ChatExtend),
            Q::ChatSave { chat } => self.save(chat).await.map(R::ChatSave),
            Q::ChatDelete { chat } => spaces.purge_chat(self.chat(chat)?).await.map(R::ChatDelete),
            Q::ChatFiles { chat, query } => {
                let folder = self.chat(chat)?.summary()?.folder;
                Ok(R::ChatFiles(
                    spawn_blocking(move || chat::matching_files(&folder, &query)).await?,
                ))
            }
            Q::ChatShow { id, start } => {
                self.show(id, start.unwrap_or_default()).await.map(R::ChatShow)
            }
            Q::ChatExport { id, cursor } => {
                self.export(id, cursor.unwrap_or_default()).await.map(R::ChatExport)
            }
            Q::ChatSearch { text, limit } => {
                let (spaces, space) = (spaces.clone(), self.window_space());
                spawn_blocking(move || spaces.search(space, &text, limit.unwrap_or(50)))
                    .await?
                    .map(R::ChatSearch)
            }
            Q::Sweep {} => self.engine.retention.sweep(Pace::AtOnce).await.map(R::Sweep),
            Q::ExpiryNews {} => self.engine.retention.news().await.map(R::ExpiryNews),

            Q::SpaceOpen { local } => self.open_space(local).await.map(R::SpaceOpen),
            Q::WorkspacePurge { workspace_id } => {
                self.purge(&workspace_id).await.map(R::WorkspacePurge)
            }
            Q::ReceiptList {} => Ok(R::ReceiptList(spaces.receipts.list())),
            Q::ReceiptAdd { receipt } => {
                spaces.receipts.add(&spaces.context, model::ReceiptOf::Command, &receipt);
                Ok(R::ReceiptAdd(()))
            }

            Q::LayerCheck {} => {
                let (user, services) = (
                    spaces.roster.locator.user.of(self.variables()).await,
                    spaces.services.clone(),
                );
                let tried = spawn_blocking(move || services.layers.probe(&user)).await?;
                Ok(R::LayerCheck(tried.err().map(|why| why.message)))
            }
            Q::StartOutside { words, variables, folder } => {
                self.start_outside(words, variables, folder).await.map(R::StartOutside)
            }
            Q::HeldList {} => self.with_held(|held| Ok(held.list())).await.map(R::HeldList),
            Q::HeldDiff { id } => self.with_held(move |held| held.diff(&id)).await.map(R::HeldDiff),
            Q::HeldKeep { ids } => {
                self.review(move |held| held.keep_all(&ids)).await.map(R::HeldKeep)
            }
            Q::HeldDiscard { ids, always } => {
                self.discard_held(ids, always == Some(true)).await.map(R::HeldDiscard)
            }
            Q::HeldLost {} => self.with_held(|held| Ok(held.take_lost())).await.map(R::HeldLost),
            Q::DeleteLeft { path } => self.delete_left(&path).await.map(R::DeleteLeft),
            Q::ChatExported { chat, path } => {
                self.chat(chat)?.space.note_kept(&path, "a chat was exported to it");
                Ok(R::ChatExported(()))
            }

            Q::TerminalOpen { cols, rows, no_layer } => spaces
                .open_terminal(self.own_space()?, cols, rows, no_layer == Some(true))
                .await
                .map(R::TerminalOpen),
            Q::TerminalList {} => Ok(R::TerminalList(
                self.own_space().map(|space| spaces.terminals.list(space)).unwrap_or_default(),
            )),
            Q::TerminalRead { terminal, offset } => {
                self.wait(self.terminal(terminal)?.read(offset)).await.map(R::TerminalRead)
            }
            Q::TerminalWrite { terminal, text } => {
                self.wait(self.terminal(terminal)?.write(text)).await?.map(R::TerminalWrite)
            }
            Q::TerminalResize { terminal, cols, rows } => {
                self.terminal(terminal)?.resize(cols, rows).map(R::TerminalResize)
            }
            Q::TerminalClose { terminal } => {
                spaces.purge_terminal(&*self.terminal(terminal)?).await.map(R::TerminalClose)
            }

            Q::AgentList {} => Ok(R::AgentList(spaces.roster.list(self.variables()).await)),
            Q::AgentCheck { name } => {
                onboarding::check(spaces, &name, self.variables()).await.map(R::AgentCheck)
            }
            Q::AgentOffers {} => Ok(R::AgentOffers(spaces.roster.offers().await)),
            Q::AgentInstall { name } => {
                onboarding::install(spaces, &name).await.map(R::AgentInstall)
            }
            Q::AgentSignIn { name, method } => self
                .wait(onboarding::sign_in(spaces, &name, &method, self.window_space()))
                .await?
                .map(R::AgentSignIn),
            Q::AgentAdd { name, command, home_env, share } => {
                let profile = Profile {
                    name,
                    command,
                    home_env,
                    share: share.unwrap_or_default(),
                    ..Profile::default()
                };
                spaces.context.config.add_agent(&profile).map(R::AgentAdd)
            }
            Q::AgentChatCount { name } => {
                Ok(R::AgentChatCount(settings::quick_chats(spaces, &name)?.len()))
            }
            Q::AgentRemove { name } => {
                settings::remove_agent(spaces, &name).await.map(R::AgentRemove)
            }
            Q::AccountOffers {} => Ok(R::AccountOffers(onboarding::account_offers(spaces).await)),
            Q::AccountAdd { agent, name } => {
                onboarding::add_account(spaces, &agent, &name).await.map(R::AccountAdd)
            }
            Q::FolderRule { dir } => Ok(R::FolderRule(spaces.folder_rule(&dir))),
            Q::FolderSet { dir, agent, incognito } => {
                settings::set_folder(spaces, &dir, agent, incognito).await.map(R::FolderSet)
            }
            Q::FolderRemove { dir } => {
                settings::remove_folder(spaces, &dir).await.map(R::FolderRemove)
            }
            Q::LocalServers {} => spaces.local_servers(self.variables()).await.map(R::LocalServers),
            Q::LocalChoose { model } => {
                spaces.context.config.set_local(&model)?;
                Ok(R::LocalChoose(settings::current(spaces).await))
            }
            Q::SettingsGet {} => Ok(R::SettingsGet(settings::current(spaces).await)),
            Q::SettingsSet {
                theme,
                default_agent,
                quick_shortcut,
                incognito_shortcut,
                watch_secrets,
                stay_on_top,
            } => {
                default_agent
                    .iter()
                    .try_for_each(|name| spaces.context.config.profile(name).map(drop))?;
                spaces.context.config.set(&[
                    ("default_agent", default_agent.map(Into::into)),
                    ("quick_shortcut", quick_shortcut.map(Into::into)),
                    ("incognito_shortcut", incognito_shortcut.map(Into::into)),
                    ("theme", serde_json::to_value(theme)?.as_str().map(Into::into)),
                    ("watch_secrets", watch_secrets.map(Into::into)),
                    ("stay_on_top", stay_on_top.map(Into::into)),
                ])?;
                // The file's watcher would miss a change that is soon undone.
                Ok(R::SettingsSet(settings::announce(spaces).await))
            }

            Q::EarlierList { text, whole_words, limit, skip_open, saved, filter } => {
                let (skip_open, saved) = (skip_open == Some(true), saved == Some(true));
                let query = Query::new(text.as_deref().unwrap_or_default())?;
                let query = query.map(|query| query.whole_words(whole_words == Some(true)));
                self.list_earlier(query, filter.unwrap_or_default(), limit, skip_open, saved)
                    .await
                    .map(R::EarlierList)
            }
            Q::ChatFind { id, text } => self.find_in(id, &text).await.map(R::ChatFind),
            Q::EarlierRead { id, start, end } => {
                let read = move |all: &history::Earlier| {
                    let mut view = all.read(&id, start, end)?;
                    all.add_cleanup_dates(std::slice::from_mut(&mut view.chat));
                    Ok(view)
                };
                self.with_earlier(read).await.map(R::EarlierRead)
            }
            Q::EarlierKeep { id } => self.keep_earlier(id).await.map(R::EarlierKeep),
            Q::EarlierAtRisk {} => self.earlier_at_risk().await.map(R::EarlierAtRisk),
            Q::EarlierStorage {} => {
                self.with_earlier(|all| Ok(all.storage())).await.map(R::EarlierStorage)
            }
            Q::ForgetPlan { ids, dir, agent, by_age } => {
                let asked = Asked { ids, dir, agent, by_age, leave_shared: None };
                self.forget_plan(asked).await.map(R::ForgetPlan)
            }
            Q::Forget { ids, dir, agent, by_age, leave_shared } => {
                let asked = Asked { ids, dir, agent, by_age, leave_shared };
                self.forget(asked).await.map(R::Forget)
            }

            Q::SecretList {} => {
                let (spaces, job) = (spaces.clone(), self.new_job());
                self.with_earlier(move |all| spaces.secrets(all, &job)).await.map(R::SecretList)
            }
            Q::SecretWatch {} => {
                self.wait(crate::secret_watch::run(spaces)).await?.map(R::SecretWatch)
            }
            Q::RedactPlan { ids, text, only } => {
                let (spaces, what) =
                    (spaces.clone(), ToRedact { ids, text, only, job: self.new_job() });
                self.with_earlier(move |all| spaces.redact_plan(all, &what))
                    .await
                    .map(R::RedactPlan)
            }
            Q::Redact { ids, text, only } => {
                let what = ToRedact { ids, text, only, job: self.new_job() };
                let earlier = spaces.earlier.of(self.variables()).await;
                spaces.redact(earlier, what).await.map(R::Redact)
            }
            Q::WorkProgress {} => {
                Ok(R::WorkProgress(self.jobs().first().map(|job| job.progress())))
            }
            Q::WorkStop {} => {
                self.jobs().iter().for_each(|job| job.stop());
                Ok(R::WorkStop(()))
            }

            Q::WindowShow { tray, display } => {
                self.show_window(tray, display).await.map(R::WindowShow)
            }
            Q::WindowLauncher { display } => {
                self.request(super::Window::Launcher, display).await.map(R::WindowLauncher)
            }
            Q::WindowOpen { id, dir, display } => {
                self.open_chat(id, dir, display).await.map(R::WindowOpen)
            }
            Q::WindowIncognito {
                agent,
                dir,
                from,
                terminal,
                no_hooks,
                no_layer,
                sealed,
                local,
                display,
            } => {
                let (no_layer, sealed) = (no_layer == Some(true), sealed == Some(true));
                let local = spaces.local_model(local, self.variables()).await?;
                let first = NewChat { agent, dir, local, ..NewChat::default() };
                self.open_incognito(
                    first,
                    from,
                    terminal == Some(true),
                    Wishes {
                        no_hooks: no_hooks == Some(true),
                        no_layer,
                        sealed,
                        ..Wishes::default()
                    },
                    display,
                )
                .await
                .map(R::WindowIncognito)
            }
            Q::Losses { closing, unsent } => self.losses(closing, unsent).map(R::Losses),
            Q::SpaceIsOpen { space } => Ok(R::SpaceIsOpen(self.engine.space_is_open(space))),
            Q::SetOnShow { on_show } => {
                self.engine.retention.set_on_show(on_show);
                Ok(R::SetOnShow(()))
            }
            Q::Quit {} => Ok(R::Quit(self.engine.shut_down().await)),
        }
    }

    fn terminal(&self, id: TerminalId) -> Result<Arc<OpenTerminal>> {
        self.spaces().terminals.get(id, |viewer| self.may_read(viewer))
    }

    fn status(&self) -> EngineStatus {
        let spaces = self.spaces();
        let unfinished = spaces.purges.unfinished().into_values().filter(|_| self.may_reach(None));
        EngineStatus {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
            quitting: spaces.context.stopping.is_cancelled(),
            store_problem: spaces.store().err().map(|error| error.message),
            unfinished: unfinished.collect(),
            held: if self.may_reach(None) { spaces.held().list().len() } else { 0 },
            sealed: self.window_space().is_some_and(|id| spaces.services.layers.wishes(id).sealed),
            local: self.window_space().and_then(|id| spaces.services.layers.wishes(id).local),
            layer_problem: spaces
                .services
                .layers
                .problem(self.window_space())
                .map(|why| why.message),
            incognito_spaces: spaces
                .incognito_spaces()
                .iter()
                .filter(|space| space.opening.has_window)
                .count(),
            waiting: spaces.conversations().iter().filter(|chat| chat.is_waiting()).count(),
            receipts: if self.may_reach(None) { spaces.receipts.count() } else { 0 },
            add_ons: self.window_space().and_then(|space| spaces.services.add_ons.of(space)),
        }
    }
}
