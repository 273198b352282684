// What a person does to several chats at once.

import { chatName, count, describeLosses } from "../lib/format";
import { desktop, engine, isNotFound } from "../lib/ipc";
import type { Chat, Losses } from "../lib/types";
import { confirm, report, toast } from "../state/overlays.svelte";
import { sidebar } from "../state/sidebar.svelte";
import { workspace } from "../state/workspace.svelte";
import { showKept } from "./receipts";

export function showChatList(): void {
  if (sidebar.fits) sidebar.wanted = true;
  else workspace.show({ type: "chats" });
  sidebar.called = true;
}

/** One that fails does not stop the others. The chat on show goes last, so no other is opened. */
async function forEach(chats: Chat[], change: (id: string) => Promise<unknown>): Promise<void> {
  const isShown = (id: string) => Number(id === workspace.view.id);
  for (const id of chats.map(({ id }) => id).sort((a, b) => isShown(a) - isShown(b))) {
    await change(id).catch((error: unknown) => isNotFound(error) || report(error));
  }
}

export function keepAll(chats: Chat[], keep: boolean): Promise<void> {
  return forEach(chats, (chat) => engine("chat_keep", { chat, keep }));
}

export function extendAll(chats: Chat[]): Promise<void> {
  const expiring = chats.filter(({ expires_at }) => expires_at);
  return forEach(expiring, (chat) => engine("chat_extend", { chat }));
}

export async function archiveAll(chats: Chat[]): Promise<void> {
  const set = (archive: boolean) =>
    forEach(chats, (chat) => engine("chat_archive", { chat, archive }));
  await set(true);
  const action = { label: "Undo", run: () => set(false) };
  toast({ text: `Archived ${count(chats.length, "chat")} to Earlier.`, action });
}

export async function deleteAll(chats: Chat[]): Promise<void> {
  await workspace.draft.saved();
  const losses = new Map<string, Losses | null>();
  await forEach(chats, async (id) => {
    const unsent = workspace.draftOf(id)?.blank === false;
    losses.set(id, await desktop("losses", { closing: { type: "chat", id }, unsent }));
  });
  // A chat of which nothing could be learnt stays.
  const known = chats.filter(({ id }) => losses.has(id));
  const lost = ({ id }: Chat) => [losses.get(id) ?? []].flat().flatMap(describeLosses);
  const paths = known
    .map((chat) => ({ path: chatName(chat), reason: lost(chat).join(" ") }))
    .sort((a, b) => b.reason.length - a.reason.length);
  const question = {
    title: `Delete ${count(known.length, "chat")}?`,
    body: "Their messages and scratch folders will be deleted from this computer. This cannot be undone. Your project folders stay as they are.",
    warnings: [...new Set(known.flatMap(lost))],
    notes: [{ title: "Chats", paths, plain: true }],
    confirm: "Delete",
    danger: true,
  };
  if (!known.length || !(await confirm(question))) return;
  await forEach(known, async (chat) =>
    showKept("Chat deleted.", await engine("chat_delete", { chat })),
  );
}
