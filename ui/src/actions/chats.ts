// What a person does to whole chats, tabs and windows.

import { chatName, count } from "../lib/format";
import { desktop, engine, incognito, type Params } from "../lib/ipc";
import type { Chat } from "../lib/types";
import { ask, confirm, toast } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { type Tab, workspace } from "../state/workspace.svelte";
import { startChat } from "./compose";

export async function createChat(params: Params<"chat_create">): Promise<void> {
  const chat = await engine("chat_create", params);
  workspace.add(chat);
  workspace.show({ type: "chat", id: chat.id });
}

/** Nothing would be lost with this chat. A draft that was never loaded may hold anything. */
function isUnused(chat: Chat): boolean {
  return chat.empty && workspace.draftOf(chat.id)?.blank === true;
}

export async function newChat(): Promise<void> {
  const spare = workspace.tabs.find(({ id }) => {
    const chat = workspace.chats.get(id);
    return chat && isUnused(chat);
  });
  if (spare) {
    workspace.show(spare);
    workspace.conversation?.wake();
  } else {
    // Keys typed before the chat exists must not land in the previous one.
    workspace.show({ type: "new" });
    await startChat();
  }
}

export async function newTerminal(): Promise<void> {
  const { id } = await engine("terminal_open", { cols: 80, rows: 24 });
  workspace.terminals = [...workspace.terminals, id];
  workspace.show({ type: "terminal", id });
}

export async function deleteChat(chat: Chat, { alwaysAsk = false } = {}): Promise<void> {
  const ownsFolder = chat.scratch && !incognito;
  const folder = ownsFolder ? "and its scratch folder" : "and the agent's records of it";
  const stays = chat.scratch
    ? " The scratch folder stays until this window closes."
    : " Your project folder stays as it is.";
  const question = {
    title: `Delete “${chatName(chat)}”?`,
    body: `The chat ${folder} will be deleted from this computer. This cannot be undone.${ownsFolder ? "" : stays}`,
    confirm: "Delete",
    danger: true,
  };
  const holdsSomething =
    !isUnused(chat) || (await engine("chat_open", { chat: chat.id })).has_files;
  if ((alwaysAsk || holdsSomething) && !(await confirm(question))) return;
  await engine("chat_delete", { chat: chat.id });
}

async function isTerminalBusy(id?: string): Promise<boolean> {
  const terminals = await engine("terminal_list", {});
  return terminals.some((terminal) => terminal.busy && (!id || terminal.id === id));
}

export async function closeTab(tab: Tab): Promise<void> {
  if (incognito && workspace.tabs.length === 1) return closeWindow();
  const chat = workspace.chats.get(tab.id);
  if (chat) return deleteChat(chat);
  const question = {
    title: "Close this terminal?",
    body: "A command is still running in it, and will be ended.",
    confirm: "Close terminal",
    danger: true,
  };
  if ((await isTerminalBusy(tab.id)) && !(await confirm(question))) return;
  await engine("terminal_close", { terminal: tab.id });
  workspace.remove(tab.id);
}

/** The shell has exited. Its tab goes, but never the window: only a person deletes a space. */
export async function terminalEnded(id: string): Promise<void> {
  workspace.remove(id);
  await engine("terminal_close", { terminal: id }).catch(() => {});
}

export async function closeCurrent(): Promise<void> {
  const { view, tabs } = workspace;
  const tab = tabs.find(({ id }) => id === view.id);
  if (tab) await closeTab(tab);
  else if (view.type === "new" && !tabs.length) await closeWindow();
  else workspace.showTabs();
}

export async function closeWindow({ alwaysAsk = false } = {}): Promise<void> {
  if (incognito) {
    const replying = [...workspace.chats.values()].some((chat) => chat.running || chat.waiting);
    const question = {
      title: "Delete this space?",
      body: `${replying ? "An agent is still working" : "A command is still running"}. Closing stops it, and deletes everything in this window.`,
      confirm: "Delete Space",
      danger: true,
    };
    const busy = alwaysAsk || replying || (await isTerminalBusy());
    if (busy && !(await confirm(question))) return;
  }
  await desktop("close_window", {});
}

export async function quit(): Promise<void> {
  const spaces = system.status?.incognito_spaces ?? 0;
  const question = {
    title: "Quit Sennight?",
    body: `This deletes ${count(spaces, "incognito window")}. Quick chats stay.`,
    confirm: "Quit",
    danger: true,
  };
  if (spaces && !(await confirm(question))) return;
  workspace.draft.save();
  await workspace.draft.inOrder(() => engine("quit", {}));
}

export async function renameChat(chat: Chat): Promise<void> {
  const field = { label: "Name", value: chat.name };
  const name = (await ask({ title: "Rename chat", field, confirm: "Rename" }))?.trim();
  if (name) await engine("chat_rename", { chat: chat.id, name });
}

export async function archiveChat(chat: Chat, archive: boolean): Promise<void> {
  await engine("chat_archive", { chat: chat.id, archive });
  if (!archive) return;
  const action = { label: "Undo", run: () => archiveChat(chat, false) };
  toast({ text: "Archived. Find it in Earlier.", action });
}

export async function exportChat(id: string): Promise<void> {
  const path = await desktop("export", { id });
  if (path) toast({ text: `Exported to ${path}` });
}

export async function saveAsQuickChat(chat: Chat): Promise<void> {
  const question = {
    title: "Save as a quick chat?",
    body: "A copy of this chat's messages is written to disk, and stays after this window closes. Files in the scratch folder are not copied.",
    confirm: "Save a copy",
  };
  if (!(await confirm(question))) return;
  await engine("chat_save", { chat: chat.id });
  toast({ text: "Saved as a quick chat in the main window." });
}
