import { SvelteMap, SvelteSet } from "svelte/reactivity";
import type { Entry } from "../lib/types";

const PAGE = 50;

/** A conversation's entries, of which only the pages that were looked at are loaded. */
export class Entries {
  total = $state(0);
  /** Counts requests to scroll to the end. */
  endRequests = $state(0);
  /** The search result on show. `mark` counts the matches in its row, from the end if negative. */
  found = $state.raw<{ index: number; text: string; mark: number }>();
  /** These are set by whatever is on screen. A step of -1 is up. */
  turnPage?: (step: number) => void;
  show?: (element: Element) => void;
  /** Rows that the reader has unfolded. A row forgets its own state when it scrolls away. */
  readonly unfolded = new SvelteSet<number>();

  readonly #loaded = new SvelteMap<number, Entry>();
  readonly #pagesInFlight = new SvelteMap<number, Promise<void>>();
  readonly #fetch: (start: number, end: number) => Promise<Entry[]>;

  constructor(fetch: (start: number, end: number) => Promise<Entry[]>) {
    this.#fetch = fetch;
  }

  at(index: number): Entry | undefined {
    return this.#loaded.get(index);
  }

  get last(): Entry | undefined {
    return this.at(this.total - 1);
  }

  /** An agent has said or done something here, or may have in a page that is not loaded. */
  get answered(): boolean {
    const ours = ["user", "notice", "error"];
    const loaded = [...this.#loaded.values()];
    return loaded.length < this.total || loaded.some(({ type }) => !ours.includes(type));
  }

  /** Takes the conversation's last entries. Older ones are kept unless it has shrunk. */
  setTail(start: number, entries: Entry[]): void {
    if (start + entries.length < this.total) this.#loaded.clear();
    entries.forEach((entry, offset) => this.#loaded.set(start + offset, entry));
    this.total = start + entries.length;
  }

  forget(): void {
    this.#loaded.clear();
  }

  put(index: number, entry: Entry): void {
    this.#loaded.set(index, entry);
    this.total = Math.max(this.total, index + 1);
  }

  append(index: number, text: string): void {
    const entry = this.at(index);
    if (entry && "text" in entry) this.#loaded.set(index, { ...entry, text: entry.text + text });
  }

  loadAround(index: number): Promise<void> {
    const start = index - (index % PAGE);
    const loading = this.#pagesInFlight.get(start) ?? this.#loadPage(start);
    this.#pagesInFlight.set(start, loading);
    return loading;
  }

  async #loadPage(start: number): Promise<void> {
    try {
      const entries = await this.#fetch(start, Math.min(start + PAGE, this.total));
      entries.forEach((entry, offset) => {
        // An event that came meanwhile is at least as new.
        if (!this.#loaded.has(start + offset)) this.#loaded.set(start + offset, entry);
      });
    } finally {
      this.#pagesInFlight.delete(start);
    }
  }
}
