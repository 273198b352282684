import { History, type IconNode, MessageSquare } from "lucide";
import { system } from "./system.svelte";
import { workspace } from "./workspace.svelte";
import { baseName, chatName } from "../lib/format";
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

function details(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function listSaved(chat: Chat, snippet?: string): Listed {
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
      workspace.show({ type: "chat", id: chat.id });
    },
  };
}

export function listEarlier(chat: EarlierChat): Listed {
  return {
    id: chat.id,
    label: chat.title || "Untitled chat",
    detail: details(system.agentTitle(chat.agent), chat.folder && baseName(chat.folder)),
    time: chat.last_activity,
    snippet: chat.snippet,
    icon: History,
    run: () => workspace.show({ type: "watch", id: chat.id }),
  };
}

export function newestFirst(a: Listed, b: Listed): number {
  return Date.parse(b.time) - Date.parse(a.time);
}
