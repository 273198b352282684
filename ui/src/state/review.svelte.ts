// What closed spaces left for a person to decide on: held changes, and files in a project.

import { engine, incognito, isNotFound } from "../lib/ipc";
import type { HeldChange, PathNote, Receipt } from "../lib/types";

export type Answer = "keep" | "discard" | "always";

class Review {
  held = $state.raw<HeldChange[]>();
  left = $state.raw<PathNote[]>([]);
  /** What the answers did, which is not always what the diff showed. */
  decided = $state.raw<PathNote[]>([]);
  /** What the same windows and runs had saved, removed or left on disk by themselves. */
  unasked = $state.raw<PathNote[]>([]);
  #spaces: string[] = [];
  failed = $state.raw<PathNote[]>([]);
  #loads = 0;

  async load(): Promise<void> {
    const turn = ++this.#loads;
    const [held, past] = incognito
      ? [[], []]
      : await Promise.all([engine("held_list", {}), engine("receipt_list", {})]);
    if (turn !== this.#loads) return;
    this.held = held;
    const receipts = past.map(({ receipt }) => receipt);
    const isShown = (note: PathNote) => this.left.some(({ path }) => path === note.path);
    const asking = [...held, ...receipts.filter(({ left }) => left.some(isShown))];
    this.#spaces = [...new Set([...this.#spaces, ...asking.map(({ space }) => space)])];
    const own = receipts.filter(({ space }) => this.#spaces.includes(space));
    this.unasked = own.flatMap(({ kept }) => kept);
  }

  addLeft(files: PathNote[]): void {
    const known = new Set(this.left.map(({ path }) => path));
    this.left = [...this.left, ...files.filter(({ path }) => !known.has(path))];
  }

  async settle(changes: HeldChange[], answer: Answer): Promise<void> {
    const ids = changes.map(({ id }) => id);
    try {
      if (answer === "keep") this.#note(await engine("held_keep", { ids }));
      else this.#note(await engine("held_discard", { ids, always: answer === "always" }));
    } finally {
      await this.load();
    }
  }

  async deleteLeft(file: PathNote): Promise<void> {
    try {
      this.#note(await engine("delete_left", { path: file.path }));
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
    this.left = this.left.filter((other) => other !== file);
  }

  /** Files that were seen and not deleted are the user's. */
  finish(): void {
    [this.held, this.left, this.failed] = [undefined, [], []];
    [this.decided, this.unasked, this.#spaces] = [[], [], []];
  }

  #note({ kept, failed }: Receipt): void {
    this.decided = [...this.decided, ...kept];
    this.failed = failed;
  }
}

export const review = new Review();
