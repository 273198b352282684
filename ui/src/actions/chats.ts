// What a person does to whole chats and tabs.

import { tick } from "svelte";
import { copyText } from "../lib/clipboard";
import { desktop, engine, type Params } from "../lib/ipc";
import { catchingKeys } from "../lib/typeAhead";
import type { Chat } from "../lib/types";
import { ask, confirm, toast } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { workspace } from "../state/workspace.svelte";
import { startChat } from "./compose";
import { clear } from "./plan";

export async function createChat(params: Params<"chat_create">): Promise<void> {
  if (!(await clear(params))) return;
  const chat = await engine("chat_create", params);
  workspace.add(chat);
  workspace.show({ type: "chat", id: chat.id });
}

/** Nothing would be lost with this chat. A draft that was never loaded may hold anything. */
function isUnused(chat: Chat): boolean {
  return chat.empty && !chat.terminal && workspace.draftOf(chat.id)?.blank === true;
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

export async function newTerminal({ no_layer = false } = {}): Promise<void> {
  let terminal = "";
  const text = await catchingKeys(async () => {
    const opened = await engine("terminal_open", { cols: 80, rows: 24, no_layer });
    terminal = opened.id;
    workspace.addTerminal(opened);
    workspace.show({ type: "terminal", id: terminal });
    // Its screen takes the focus once its code has loaded.
    await tick();
    await import("../pages/TerminalView.svelte");
    await new Promise((resolve) => setTimeout(resolve));
  });
  if (text) await engine("terminal_write", { terminal, text });
}

/** An agent can't unload them, and this window's chats stay as they are. */
export async function startWithoutHooks(): Promise<void> {
  const chat = workspace.chat ?? [...workspace.chats.values()].at(-1);
  const dir = chat && !chat.scratch ? chat.folder : undefined;
  await engine("window_incognito", {
    no_hooks: true,
    sealed: system.status?.sealed,
    local: system.status?.local?.name,
    agent: chat?.agent,
    dir,
    terminal: !chat,
  });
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

export async function putAway(chat: Chat, put_away: boolean): Promise<void> {
  await engine("chat_put_away", { chat: chat.id, put_away });
  if (!put_away) return workspace.show({ type: "chat", id: chat.id });
  const action = { label: "Undo", run: () => putAway(chat, false) };
  toast({ text: "Put away. Find it in All chats.", action });
}

export async function continueInTerminal({ id }: Chat): Promise<void> {
  if (await desktop("open_terminal", { chat: id })) return;
  const command = `sennight resume ${id.slice(0, 8)}`;
  const action = { label: "Copy", run: () => copyText(command) };
  toast({ text: `No terminal program was found. In yours, run: ${command}`, action });
}

export async function exportChat(id: string): Promise<void> {
  const path = await desktop("export", { id });
  if (path) toast({ text: `Exported to ${path}` });
}

export async function saveAsQuickChat(chat: Chat): Promise<void> {
  const why = !chat.scratch && (await engine("folder_rule", { dir: chat.folder })).incognito;
  if (why) {
    await ask({ title: "This chat can't be saved", body: system.short(why) });
    return;
  }
  const question = {
    title: "Save as a quick chat?",
    body: "A copy of this chat's messages is written to disk, and stays after this window closes. Files in the scratch folder are not copied.",
    confirm: "Save a copy",
  };
  if (!(await confirm(question))) return;
  await engine("chat_save", { chat: chat.id });
  toast({ text: "Saved as a quick chat in the main window." });
}
