// The named chats that other programs are about to delete.

import { SvelteMap } from "svelte/reactivity";
import { engine, incognito } from "../lib/ipc";
import { coalesced } from "../lib/tasks";
import type { EarlierChat } from "../lib/types";
import { Countdown, type Timed } from "./countdown.svelte";

/** An agent at work changes its chat many times a second. */
const PAUSE_MS = 1000;

class AtRisk {
  readonly #chats = new SvelteMap<string, EarlierChat & Timed>();
  readonly #countdown = new Countdown(this.#chats);

  /** Soonest first. */
  readonly soon = $derived(
    [...this.#chats.values()].flatMap((chat) => {
      const left = this.#countdown.of(chat);
      return left?.soon ? [{ chat, left }] : [];
    }),
  );

  /** A failure leaves the old list. */
  readonly refresh = coalesced(() => this.#load().catch(() => {}), PAUSE_MS);

  async #load(): Promise<void> {
    if (incognito) return;
    const chats = await engine("earlier_at_risk", {});
    this.#chats.clear();
    for (const chat of chats) {
      this.#chats.set(chat.id, { ...chat, expires_at: chat.cleanup_at ?? null, deletes_at: null });
    }
    if (chats.length) this.#countdown.refresh();
  }
}

export const atRisk = new AtRisk();
