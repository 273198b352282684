// What closed spaces left for a person to decide on: held changes, and files in a project.

import { engine, incognito, isNotFound } from "../lib/ipc";
import type { HeldChange, PathNote, Receipt } from "../lib/types";

class Review {
  held = $state.raw<HeldChange[]>();
  left = $state.raw<PathNote[]>([]);
  /** What keeping did, which is not always what the diff showed. */
  kept = $state.raw<PathNote[]>([]);
  failed = $state.raw<PathNote[]>([]);
  #loads = 0;

  async load(): Promise<void> {
    const turn = ++this.#loads;
    const held = incognito ? [] : await engine("held_list", {});
    if (turn === this.#loads) this.held = held;
  }

  addLeft(files: PathNote[]): void {
    const known = new Set(this.left.map(({ path }) => path));
    this.left = [...this.left, ...files.filter(({ path }) => !known.has(path))];
  }

  async settle(changes: HeldChange[], keep: boolean): Promise<void> {
    const ids = changes.map(({ id }) => id);
    try {
      this.#note(await engine(keep ? "held_keep" : "held_discard", { ids }));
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
    [this.held, this.left, this.kept, this.failed] = [undefined, [], [], []];
  }

  #note({ kept, failed }: Receipt): void {
    this.kept = [...this.kept, ...kept];
    this.failed = failed;
  }
}

export const review = new Review();
