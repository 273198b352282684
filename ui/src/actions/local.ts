// Starts what reaches only the local model in the settings.

import { WifiOff } from "lucide";
import { engine, incognito } from "../lib/ipc";
import type { Action } from "../state/overlays.svelte";
import { system } from "../state/system.svelte";
import { createChat } from "./chats";

export function newLocalChat(): Promise<void> {
  return createChat({ local: "" });
}

export async function newLocalWindow(): Promise<void> {
  await engine("window_incognito", { local: "" });
}

/** None until a model is chosen. An incognito window's tabs are all local, or none is. */
export function localActions(): Action[] {
  if (!system.settings?.local_model) return [];
  const window = { label: "New local incognito window", icon: WifiOff, run: newLocalWindow };
  const chat = { label: "New local chat", icon: WifiOff, run: newLocalChat };
  return incognito ? [window] : [chat, window];
}
