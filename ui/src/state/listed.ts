import { History, type IconNode, MessageSquare } from "lucide";
import { browsing } from "./browsing.svelte";
import type { Entries } from "./entries.svelte";
import { system } from "./system.svelte";
import { workspace } from "./workspace.svelte";
import { baseName, chatName, dayAhead } from "../lib/format";
import { engine } from "../lib/ipc";
import type { Chat, EarlierChat } from "../lib/types";

/** A saved chat or an Earlier one, as a row of a list. */
export interface Listed {
  id: string;
  label: string;
  detail: string;
  time: string;
  snippet?: string;
  icon: IconNode;
  run: () => void;
}

function details(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

function expiry(time: string): string {
  const day = dayAhead(time, system.now);
  return day ? `Expires ${day}` : "About to be deleted";
}

/** Shows the first entry that holds `text`. Resolves to whether there is one. */
export async function seek(entries: Entries, id: string, text: string): Promise<boolean> {
  const [index] = await engine("chat_find", { id, text });
  if (index !== undefined) entries.found = { index, text, mark: 0 };
  return index !== undefined;
}

export function listSaved(chat: Chat, snippet?: string, query?: string): Listed {
  const kinds = { quick: null, kept: "Kept", settings: null, automation: "Automation" };
  return {
    id: chat.id,
    label: chatName(chat),
    detail: details(
      chat.archived ? "Archived" : kinds[chat.kind],
      system.agentTitle(chat.agent),
      !chat.scratch && baseName(chat.folder),
    ),
    time: chat.last_activity,
    snippet,
    icon: MessageSquare,
    run() {
      workspace.add(chat);
      browsing.opened = { id: chat.id };
      workspace.show({ type: "chat", id: chat.id });
      if (query && workspace.conversation)
        void seek(workspace.conversation.entries, chat.id, query);
    },
  };
}

export function listEarlier(chat: EarlierChat): Listed {
  return listFound(chat);
}

/** A result of the search for `query`, which opens at its match. */
export function listFound(chat: EarlierChat, query?: string): Listed {
  const { id, snippet, found_in: foundIn } = chat;
  const saved = chat.saved && workspace.chats.get(id);
  if (saved) {
    const listed = listSaved(saved, snippet, query);
    return { ...listed, detail: details(saved.tab && "In a tab", listed.detail) };
  }
  return {
    id,
    label: chat.title || "Untitled chat",
    detail: details(
      system.agentTitle(chat.agent),
      chat.account,
      chat.folder && baseName(chat.folder),
      foundIn && `Found in ${foundIn}`,
      chat.cleanup_at && expiry(chat.cleanup_at),
    ),
    time: chat.last_activity,
    snippet,
    icon: History,
    run() {
      browsing.opened = { id, query, snippet, foundIn };
      workspace.show({ type: "watch", id });
    },
  };
}

export function newestFirst(a: Listed, b: Listed): number {
  return Date.parse(b.time) - Date.parse(a.time);
}
