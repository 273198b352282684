import { innerWidth } from "svelte/reactivity/window";
import { engine, messageOf } from "../lib/ipc";
import { coalesced } from "../lib/tasks";
import type { Changes } from "../lib/types";
import { sidebar } from "./sidebar.svelte";

const PAUSE_MS = 300;
/** The narrowest windows with room for the chat and its changes, side by side. */
const ROOM_PX = { alone: 800, withSidebar: 1100 };

/** What a chat has done to its folder. */
export class ChatChanges {
  found = $state.raw<Changes>();
  problem = $state<string>();
  /** It is on screen, beside the conversation or in its place. */
  shown = $state(false);
  readonly refresh: () => void;

  constructor(chat: string) {
    this.refresh = coalesced(async () => {
      try {
        this.found = await engine("chat_changes", { chat });
        this.problem = undefined;
      } catch (error) {
        this.problem = messageOf(error);
      }
    }, PAUSE_MS);
  }

  get beside(): boolean {
    const room = sidebar.shown ? ROOM_PX.withSidebar : ROOM_PX.alone;
    return this.shown && (innerWidth.current ?? 0) >= room;
  }

  get covering(): boolean {
    return this.shown && !this.beside;
  }

  get total(): { added: number; removed: number } {
    const sum = (key: "added" | "removed") =>
      this.found?.files.reduce((lines, file) => lines + file[key], 0) ?? 0;
    return { added: sum("added"), removed: sum("removed") };
  }
}
