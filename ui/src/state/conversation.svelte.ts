import { engine, messageOf } from "../lib/ipc";
import type { Event, Session } from "../lib/types";
import { ChatChanges } from "./changes.svelte";
import type { Draft } from "./draft.svelte";
import { Entries } from "./entries.svelte";

type Change = Extract<Event, { rev: unknown }>;

/** The chat that is on screen, kept in step with the engine. */
export class Conversation {
  readonly id: string;
  readonly draft: Draft;
  readonly entries: Entries;
  readonly changes: ChatChanges;
  /** Undefined until the chat has loaded. */
  session = $state.raw<Session>();
  problem = $state<string>();
  /** Resolves once the saved draft is in place, or can't be had. */
  readonly opened: Promise<void>;

  #markOpened = () => {};
  #rev = 0;
  #loads = 0;
  /** Changes that came while the chat was loading. */
  #held: Change[] | undefined;
  #woken = false;

  constructor(id: string, draft: Draft) {
    this.id = id;
    this.draft = draft;
    this.opened = new Promise((resolve) => (this.#markOpened = resolve));
    this.changes = new ChatChanges(id);
    this.entries = new Entries((start, end) => engine("chat_entries", { chat: id, start, end }));
  }

  get asksPermission(): boolean {
    return this.session?.requests.some(({ type }) => type === "permission") ?? false;
  }

  async load(): Promise<void> {
    const load = ++this.#loads;
    const held = (this.#held ??= []);
    try {
      const view = await engine("chat_open", { chat: this.id });
      if (load !== this.#loads) return;
      this.#rev = view.rev;
      this.problem = undefined;
      this.session = view.session;
      this.entries.forget();
      this.entries.setTail(view.start, view.entries);
      this.draft.bind(this.id, view.draft);
      this.#held = undefined;
      for (const change of held) this.apply(change);
    } catch (error) {
      this.#held = undefined;
      this.problem = messageOf(error);
    }
    this.#markOpened();
  }

  apply(change: Change): void {
    if (this.#held) {
      this.#held.push(change);
    } else if (change.rev > this.#rev) {
      if (change.type === "entry") this.entries.put(change.index, change.entry);
      else if (change.type === "text") this.entries.append(change.index, change.text);
      else this.#setSession(change.session);
    }
  }

  #setSession(session: Session): void {
    if (session.phase === "ready") this.#woken = false;
    this.session = session;
  }

  /** Starts a stopped agent while the message is still being typed. */
  wake(): void {
    if (this.#woken || this.session?.phase !== "stopped" || this.session.problem) return;
    this.#woken = true;
    // A failure to start arrives as the session's problem.
    engine("chat_wake", { chat: this.id }).catch(() => {});
  }
}
