// Every way of closing something. The engine says what would be lost, and so whether to ask.

import { chatName, count, describeLosses } from "../lib/format";
import { desktop, engine, incognito, isNotFound } from "../lib/ipc";
import type { Chat, Closing } from "../lib/types";
import { confirm, type Question } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { type Tab, workspace } from "../state/workspace.svelte";
import { showKept } from "./receipts";

async function mayClose(
  closing: Closing,
  question: Question,
  { unsent = false, alwaysAsk = false } = {},
): Promise<boolean> {
  await workspace.draft.saved();
  const losses = await desktop("losses", { closing, unsent });
  if (!losses && !alwaysAsk) return true;
  return confirm({ ...question, warnings: losses ? describeLosses(losses) : [], danger: true });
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
  };
  const unsent = workspace.draftOf(chat.id)?.blank === false;
  if (!(await mayClose({ type: "chat", id: chat.id }, question, { unsent, alwaysAsk }))) return;
  showKept("Chat deleted.", await engine("chat_delete", { chat: chat.id }));
}

async function closeTerminal(id: string): Promise<void> {
  const question = { title: "Close this terminal?", confirm: "Close terminal" };
  try {
    if (!(await mayClose({ type: "terminal", id }, question))) return;
    workspace.remove(id);
    showKept("Terminal closed.", await engine("terminal_close", { terminal: id }));
  } catch (error) {
    if (!isNotFound(error)) throw error;
    workspace.remove(id);
  }
}

/** The shell has exited. Its tab goes, but never the window: only a person deletes a space. */
export async function terminalEnded(id: string): Promise<void> {
  if (workspace.terminals.includes(id)) await closeTerminal(id);
}

export async function closeTab(tab: Tab): Promise<void> {
  if (incognito && workspace.tabs.length === 1) return closeWindow();
  const chat = workspace.chats.get(tab.id);
  return chat ? deleteChat(chat) : closeTerminal(tab.id);
}

export async function closeCurrent(): Promise<void> {
  const { view, tabs } = workspace;
  const tab = tabs.find(({ id }) => id === view.id);
  if (tab) await closeTab(tab);
  else if (view.type === "new" && !tabs.length) await closeWindow();
  else workspace.showTabs();
}

export async function closeWindow(): Promise<void> {
  const space = incognito ? (system.info ?? (await desktop("info", {}))).space : null;
  const question = {
    title: "Close this incognito window?",
    body: "Closing deletes everything in this window.",
    confirm: "Close and delete",
  };
  const { unsent } = workspace;
  if (space && !(await mayClose({ type: "space", id: space }, question, { unsent }))) return;
  await desktop("close_window", {});
}

export async function quit(): Promise<void> {
  const spaces = (await engine("status", {})).incognito_spaces;
  const deletes = spaces ? `This deletes ${count(spaces, "incognito window")}. ` : "";
  const question = {
    title: "Quit Sennight?",
    body: `${deletes}Quick chats stay.`,
    confirm: "Quit",
  };
  if (await mayClose({ type: "app" }, question, { unsent: workspace.unsent }))
    await engine("quit", {});
}
