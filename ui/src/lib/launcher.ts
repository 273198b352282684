import type { Chat, Entry } from "./types";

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
