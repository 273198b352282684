// How long each chat has left. The figures are Rust's, the same as the tray's.

import { SvelteMap } from "svelte/reactivity";
import { desktop } from "../lib/ipc";
import { coalesced } from "../lib/tasks";
import type { Chat, TimeLeft } from "../lib/types";

export type Timed = Pick<Chat, "id" | "expires_at" | "deletes_at">;

/** Among thousands of chats, some figure is always about to change. */
const LEAST_WAIT_MS = 1000;

export class Countdown {
  readonly #figures = new SvelteMap<string, TimeLeft>();
  readonly #chats: ReadonlyMap<string, Timed>;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(chats: ReadonlyMap<string, Timed>) {
    this.#chats = chats;
  }

  of(chat: Timed): TimeLeft | undefined {
    return chat.expires_at ? this.#figures.get(chat.id) : undefined;
  }

  /** Call when a deadline has moved, or the clock may have. A failure leaves the old figures. */
  readonly refresh = coalesced(() => this.#load().catch(() => {}));

  async #load(): Promise<void> {
    const chats = [...this.#chats.values()];
    const deadlines = chats.map(({ expires_at, deletes_at }) => ({ expires_at, deletes_at }));
    const figures = await desktop("time_left", { deadlines });
    let next = Infinity;
    for (const [index, { id }] of chats.entries()) {
      const [left, old] = [figures[index], this.#figures.get(id)];
      if (!left) this.#figures.delete(id);
      else if (JSON.stringify(left) !== JSON.stringify(old)) this.#figures.set(id, left);
      if (left?.changes_at) next = Math.min(next, Date.parse(left.changes_at) + 1);
    }
    clearTimeout(this.#timer);
    if (next === Infinity) return;
    this.#timer = setTimeout(this.refresh, Math.max(LEAST_WAIT_MS, next - Date.now()));
  }
}
