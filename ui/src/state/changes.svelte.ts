import { engine, messageOf } from "../lib/ipc";
import { coalesced } from "../lib/tasks";
import type { Changes } from "../lib/types";

const PAUSE_MS = 300;

/** What a chat has done to its folder. */
export class ChatChanges {
  found = $state.raw<Changes>();
  problem = $state<string>();
  /** It is on screen, in place of the conversation. */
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

  get total(): { added: number; removed: number } {
    const sum = (key: "added" | "removed") =>
      this.found?.files.reduce((lines, file) => lines + file[key], 0) ?? 0;
    return { added: sum("added"), removed: sum("removed") };
  }
}
