import type { Chat, Entry } from "./types";

const IN_USE_MS = 5 * 60_000;

/** Whether the global shortcut returns to a chat, instead of giving a fresh question. */
export function isInUse(
  chat: Pick<Chat, "running" | "waiting" | "last_activity">,
  { hasDraft = false, pickedAt = 0, now = Date.now() },
): boolean {
  const usedAt = Math.max(Date.parse(chat.last_activity), pickedAt);
  return chat.running || chat.waiting || hasDraft || now - usedAt < IN_USE_MS;
}

/** What the agent last said, without what it said before or between its tool calls. */
export function lastAnswer(entries: Entry[]): string {
  const end = entries.findLastIndex(({ type }) => type === "agent") + 1;
  const start = entries.slice(0, end).findLastIndex(({ type }) => ["user", "tool"].includes(type));
  const said = entries.slice(start + 1, end).filter((entry) => entry.type === "agent");
  return said.map(({ text }) => text.trim()).join("\n\n");
}

/** They come from the chats themselves, so a folder's name goes when its last chat does. */
export function recentFolders(
  chats: Iterable<Pick<Chat, "folder" | "scratch" | "tab" | "last_activity">>,
): string[] {
  const latest = [...chats]
    .filter(({ scratch, tab }) => tab && !scratch)
    .sort((a, b) => Date.parse(b.last_activity) - Date.parse(a.last_activity));
  return [...new Set(latest.map(({ folder }) => folder))].slice(0, 5);
}
