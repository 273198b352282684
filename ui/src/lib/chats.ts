import type { Chat } from "./types";

/** It is in All chats, with a tab or without. */
export function isListed({ tab, put_away }: Pick<Chat, "tab" | "put_away">): boolean {
  return tab || put_away;
}
