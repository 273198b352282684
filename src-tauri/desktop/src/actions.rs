//! Carries out what the user asks for from outside a window.

use model::{Chat, Closing, Request, Result};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::protocol::WindowCommand;
use crate::shell::{Action, Shell};
use crate::{app_windows, notifications};

pub async fn serve(shell: Shell, mut actions: UnboundedReceiver<Action>) {
    while let Some(action) = actions.recv().await {
        let shell = shell.clone();
        tauri::async_runtime::spawn(async move {
            if let Err(error) = perform(&shell, action).await {
                notifications::action_failed(&shell, &error);
            }
        });
    }
}

async fn perform(shell: &Shell, action: Action) -> Result<()> {
    let show = |space, command| app_windows::show(shell, space, command, None);
    let call = async |request| shell.engine.call_for_json(request).await.map(drop);
    match action {
        Action::Open => show(None, WindowCommand::FocusComposer).await,
        Action::Summon => app_windows::summon(shell, None).await,
        Action::RaiseIncognito => app_windows::raise_next_incognito(shell).await,
        Action::ExtendAll => {
            let expiring = Request::ChatList { all: None, expiring: Some(true) };
            let mut outcome = Ok(());
            for chat in shell.engine.call::<Vec<Chat>>(expiring).await? {
                // One that fails must not cost the others their week.
                outcome = call(Request::ChatExtend { chat: chat.id }).await.and(outcome);
            }
            outcome
        }
        Action::NewChat => show(None, WindowCommand::NewChat).await,
        Action::Show { chat, space } => show(space, WindowCommand::ShowChat { chat }).await,
        Action::ShowExpiring => show(None, WindowCommand::ShowExpiring).await,
        Action::ReviewHeld => show(None, WindowCommand::Review { left: Vec::new() }).await,
        Action::ShowReceipts => show(None, WindowCommand::ShowReceipts).await,
        Action::ShowSecrets { chat } => show(None, WindowCommand::ShowSecrets { chat }).await,
        Action::ShowEarlier(id) => show(None, WindowCommand::ShowEarlier { id }).await,
        Action::KeepEarlier(id) => call(Request::EarlierKeep { id }).await,
        Action::Delete(chat) => show(None, WindowCommand::ConfirmDelete { chat }).await,
        Action::Keep(chat) => call(Request::ChatKeep { chat, keep: true }).await,
        Action::Extend(chat) => call(Request::ChatExtend { chat }).await,
        Action::Quit => {
            match shell.should_ask(Closing::App, None, &WindowCommand::ConfirmQuit).await {
                true => show(None, WindowCommand::ConfirmQuit).await,
                false => call(Request::Quit {}).await,
            }
        }
        Action::NewIncognito => {
            let (agent, dir, from, terminal, display) = Default::default();
            call(Request::WindowIncognito {
                agent,
                dir,
                from,
                terminal,
                no_hooks: None,
                no_layer: None,
                sealed: None,
                display,
            })
            .await
        }
    }
}
